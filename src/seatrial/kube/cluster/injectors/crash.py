"""SIGKILL for every process of one container, from an ephemeral container beside it.

From inside its own process namespace a container's first process ignores SIGKILL, which is why the copy's
pods share theirs. Nothing is to be undone: the kubelet restarts the container, if it is ever going to.
"""

import secrets

from seatrial.kube.cluster.injectors.scene import Missed, Scene
from seatrial.kube.cluster.pods import Pod
from seatrial.kube.cluster.waiting import until
from seatrial.kube.fields import Body, dig, items

# A process's cgroup names its container, so sidecars and the sandbox are spared.
_KILL = 'kill -9 $(grep -l "$1" /proc/[0-9]*/cgroup 2>/dev/null | cut -d/ -f3)'


async def inject(scene: Scene) -> None:
    pod = scene.victim()
    name = scene.aim.container or scene.workload.serving[0]["name"]
    before = pod.status_of(name)
    if not before.get("containerID"):
        raise Missed(f"it selects no container: {pod.name} runs none named {name}")
    killer = {
        "name": f"seatrial-crash-{secrets.token_hex(3)}",
        "image": scene.images.python,
        "command": ["sh", "-c", _KILL, "sh", before["containerID"].rpartition("/")[2]],
        "securityContext": _rights(pod, name),
    }
    change = {"spec": {"ephemeralContainers": [killer]}}
    await scene.copy.api.call(
        "PATCH", f"{pod.path}/ephemeralcontainers", change, media="strategic-merge-patch+json"
    )
    scene.hit(pod, f"SIGKILL for container {name}")

    def evidence() -> str:
        status = (scene.copy.pods.now(pod) or pod).status_of(name)
        if status.get("restartCount", 0) > before["restartCount"]:
            return f"the restart count of {name} rose to {status['restartCount']}"
        never_restarts = pod.body["spec"]["restartPolicy"] == "Never"
        if never_restarts and dig(status, "state", "terminated", "exitCode") == 137:
            return f"{name} was killed, and its policy is never to restart"
        return ""

    await until(evidence)
    scene.landed(evidence())


def _rights(pod: Pod, name: str) -> Body:
    """The target's own user needs no privilege to kill it. Where that is not declared, root it is."""
    spec = pod.body["spec"]
    target = next((c for c in items(spec, "containers") if c["name"] == name), None)
    user = dig(target, "securityContext", "runAsUser")
    if user is None:
        user = dig(spec, "securityContext", "runAsUser")
    return {
        "runAsUser": user or 0,
        "runAsNonRoot": bool(user),
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"], "add": [] if user else ["KILL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    }
