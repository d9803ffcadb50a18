"""Our own pods in the cluster. Each ends by itself soon after our heartbeat does."""

import asyncio
import secrets
from importlib import resources

from seatrial.core.errors import SeatrialError
from seatrial.kube.cluster import marks
from seatrial.kube.cluster.agent import Agent
from seatrial.kube.cluster.api import Api
from seatrial.kube.cluster.pods import Pod, Pods
from seatrial.kube.cluster.process import Process
from seatrial.kube.cluster.waiting import until
from seatrial.kube.fields import Body
from seatrial.kube.probes import scripts

SCRIPTS = "/opt/seatrial"
START_SECONDS = 180
ORPHANED_AFTER = 20

# The first beat cannot come before every image is pulled, so it gets longer.
_WHILE_WANTED = f"""
trap 'exit 0' TERM
last=$(( $(date +%s) + {START_SECONDS} ))
while [ $(( $(date +%s) - last )) -lt {ORPHANED_AFTER} ]; do
  sleep 3 & wait $!
  last=$(stat -c %Y /run/seatrial/beat 2>/dev/null || echo $last)
done
"""


def container(name: str, image: str, *, cpu: str, memory: str, finally_run: str = "") -> Body:
    return {
        "name": name,
        "image": image,
        "command": ["sh", "-c", _WHILE_WANTED + finally_run],
        "env": [{"name": "K6_NO_USAGE_REPORT", "value": "true"}],
        "resources": {"requests": {"cpu": cpu, "memory": memory}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": [
            {"name": "scripts", "mountPath": SCRIPTS},
            {"name": "beat", "mountPath": "/run/seatrial"},
        ],
    }


class HelperPod:
    """Its spec must have a container named "python", where the agent runs."""

    def __init__(self, api: Api, pods: Pods, role: str, metadata: Body, spec: Body) -> None:
        self._api, self._pods, self._role = api, pods, role
        self._metadata = metadata | {"labels": metadata["labels"] | {marks.HELPER: role}}
        self._spec = spec
        self._starting = asyncio.Lock()
        self._agent: Agent | None = None
        self._pod: Pod | None = None

    @property
    def pod(self) -> Pod:
        assert self._pod is not None, "the agent comes first"
        return self._pod

    async def agent(self) -> Agent:
        """Starts the pod if there is none, or if the last one was lost."""
        async with self._starting:
            if self._agent is None or not self._agent.alive:
                await self.remove()
                await self._start()
                self._agent = Agent(await self.run("python", "python3", "-I", f"{SCRIPTS}/agent.py"))
                await self._agent.ask("beat", {})
            return self._agent

    async def run(self, container_name: str, *command: str) -> Process:
        return Process(await self._api.execute(self.pod.path, container_name, command))

    async def close(self) -> None:
        if self._agent:
            await self._agent.close()

    async def remove(self) -> None:
        await self.close()
        if self._pod:
            await self._api.delete(self._pod.path)

    async def _start(self) -> None:
        metadata = self._metadata | {"name": f"seatrial-{self._role}-{secrets.token_hex(3)}"}
        files = resources.files(scripts)
        data = {name: (files / name).read_text() for name in ("agent.py", "uncordon.py", "load.js")}
        await self._api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
        spec = {
            "restartPolicy": "OnFailure",
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "nodeSelector": {"kubernetes.io/os": "linux"},
            "securityContext": {
                "runAsNonRoot": True,
                "runAsUser": 65532,
                "seccompProfile": {"type": "RuntimeDefault"},
            },
            "volumes": [
                {"name": "scripts", "configMap": {"name": metadata["name"]}},
                {"name": "beat", "emptyDir": {}},
            ],
        } | self._spec
        made = Pod(
            await self._api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
        )
        await until(lambda: (pod := self._pods.now(made)) and (pod.ready or pod.hopeless), START_SECONDS)
        self._pod = self._pods.now(made) or made
        if not self._pod.ready:
            raise SeatrialError(
                f"the helper Pod/{made.name} did not start: {self._pod.trouble}. "
                "Its images can be set under `images` in seatrial.yaml."
            )
