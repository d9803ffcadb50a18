"""A container beside the target's, with its user and no privilege."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from seatrial.kube.cluster.agent import Agent
from seatrial.kube.cluster.ephemeral import NOBODY, beside, declared, rights
from seatrial.kube.cluster.injectors.scene import Scene
from seatrial.kube.cluster.pods import Pod
from seatrial.kube.fields import Body


def container_id(scene: Scene, pod: Pod) -> str:
    return str(pod.status_of(scene.container["name"]).get("containerID", "")).rpartition("/")[2]


async def user_of(scene: Scene, pod: Pod) -> tuple[int, int]:
    """And its group. What only the image says is read from the running process."""
    user, group = (declared(pod, scene.container["name"], setting) for setting in ("runAsUser", "runAsGroup"))
    if user is not None and group is not None:
        return user, group
    async with _as(scene, pod, rights(NOBODY)) as scout:
        found = await scout.result("user", {"container": container_id(scene, pod)})
    return found[0], found[1]


@asynccontextmanager
async def visit(scene: Scene, pod: Pod, **more: object) -> AsyncIterator[Agent]:
    async with _as(scene, pod, rights(*await user_of(scene, pod)), **more) as agent:
        yield agent


def _as(scene: Scene, pod: Pod, who: Body, **more: object) -> AbstractAsyncContextManager[Agent]:
    copy, target = scene.copy, scene.container["name"]
    return beside(
        copy.api,
        copy.pods,
        pod,
        "visitor",
        image=copy.images.python,
        securityContext=who,
        targetContainerName=target,
        **more,
    )
