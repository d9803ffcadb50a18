"""A forced delete of all the target's pods in one zone. The nodes stay up, so it is no zone outage."""

from seatrial.kube.cluster.capacity import zone_of
from seatrial.kube.cluster.injectors.forced_delete import force
from seatrial.kube.cluster.injectors.scene import Missed, Scene


async def inject(scene: Scene) -> None:
    zones = {node["metadata"]["name"]: zone_of(node) for node in await scene.copy.api.every("/api/v1/nodes")}
    victim = scene.victim()
    if not (zone := zones.get(victim.node)):
        raise Missed(f"node {victim.node} is in no zone")
    await force(scene, [pod for pod in scene.candidates() if zones.get(pod.node) == zone])
