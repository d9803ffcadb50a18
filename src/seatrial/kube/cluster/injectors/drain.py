"""Cordons a node and evicts the target's pods from it, as `kubectl drain --pod-selector` does."""

import asyncio

from seatrial.core.tasks import together
from seatrial.kube.cluster.injectors.eviction import evict
from seatrial.kube.cluster.injectors.scene import Scene
from seatrial.kube.cluster.waiting import until

SCHEDULER_LAG = 0.2
PLACEMENT_SECONDS = 5


async def inject(scene: Scene) -> None:
    copy, subject = scene.copy, scene.workload.subject
    victim = scene.victim()
    pods = scene.neighbours(victim)

    def placed_elsewhere() -> bool:
        return sum(bool(pod.node) and not pod.stopping for pod in copy.pods.of(subject)) >= copy.wanted(
            subject
        )

    # The cordon stops other people's pods too, so it ends as soon as it has decided where ours go.
    async with scene.keeper.cordon(victim.node):
        scene.recorder.note("cordoned", victim.node)
        await asyncio.sleep(SCHEDULER_LAG)
        await together(evict(scene, pod) for pod in pods)
        if scene.workload.kind == "StatefulSet":
            await scene.gone(pods)
        if scene.workload.kind != "Pod":
            await until(placed_elsewhere, PLACEMENT_SECONDS)
    scene.recorder.note("uncordoned", victim.node)
    await scene.gone(pods)
