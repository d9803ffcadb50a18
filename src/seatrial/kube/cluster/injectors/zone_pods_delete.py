"""A forced delete of all the target's pods in one zone. The nodes stay up, so it is no zone outage."""

from seatrial.kube.cluster.capacity import zones_of_nodes
from seatrial.kube.cluster.injectors.forced_delete import force
from seatrial.kube.cluster.injectors.scene import Missed, Scene


async def inject(scene: Scene) -> None:
    zones = await zones_of_nodes(scene.copy.api)
    victim = scene.victim()
    if not (zone := zones.get(victim.node)):
        raise Missed(f"node {victim.node} is in no zone")
    await force(scene, [pod for pod in scene.candidates() if zones.get(pod.node) == zone])
