"""Deploys the workload afresh. It is the trial for a system that is broken before any fault."""

from seatrial.kube.cluster.injectors.scene import Scene
from seatrial.kube.cluster.waiting import until


async def inject(scene: Scene) -> None:
    await scene.copy.rebuild(scene.workload)
    await until(lambda: scene.copy.pods.of(scene.workload.subject))
    scene.landed("its new pods were created")
