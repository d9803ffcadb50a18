"""Scales all that the target calls to nothing, for a while. Claims stay, and so does the data on them."""

import asyncio

from seatrial.core.tasks import together
from seatrial.kube.cluster.injectors.scene import Missed, Scene
from seatrial.kube.cluster.kubelet_events import killed_by_probe
from seatrial.kube.cluster.waiting import until


async def inject(scene: Scene) -> None:
    copy, pods = scene.copy, scene.candidates()
    if not (needed := copy.system.dependencies(scene.workload.subject)):
        raise Missed(f"{scene.workload.subject} is not known to call anything")
    await together(copy.scale(subject, 0) for subject in needed)
    await until(lambda: not any(map(copy.pods.of, needed)))
    scene.landed(f"no pod is left of {', '.join(needed)}")
    await asyncio.sleep(scene.aim.seconds)
    await together(copy.scale(subject, copy.wanted(subject)) for subject in needed)
    await until(lambda: all(map(copy.whole, needed)))
    # A container that the kubelet is still stopping has not been counted as restarted yet.
    doomed = [pod for pod in pods if not pod.restarts and await killed_by_probe(copy.api, pod, surely=True)]
    await until(lambda: all((now := copy.pods.now(pod)) is None or now.restarts for pod in doomed))
