"""Runs an app's own tests in a pod that is like its workload's, inside the copy."""

import posixpath
import secrets
from collections.abc import Iterable
from contextlib import AsyncExitStack

from pydantic import BaseModel

from seatrial.core.errors import SeatrialError
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.observe.logs import read_log
from seatrial.kube.cluster.source.overlay import lay_over
from seatrial.kube.pod_programs import literal
from seatrial.kube.source.files import Sources, WorkloadSource
from seatrial.kube.system.fields import Body, dig, items, unshared

LOG_LINES = 25
_NOT_FOR_TESTS = ("args", "ports", "lifecycle", "readinessProbe", "livenessProbe", "startupProbe")
_POD_FIELDS = ("serviceAccountName", "securityContext", "imagePullSecrets", "nodeSelector", "tolerations")


class AppTests(BaseModel):
    """As the original tree has them."""

    container: str
    command: str
    folder: str
    """Where the command runs, in the image."""
    files: dict[str, str]
    """By their paths in the image, which often leaves tests out."""
    seconds: float


def tests_of(sources: Sources, workloads: Iterable[str]) -> dict[str, AppTests]:
    """For those of the workloads that have a command for their tests."""
    return {
        source.workload: AppTests(
            container=source.container,
            command=source.settings.test,
            folder=source.work_folder,
            files={place_of_test(source, name): text for name, text in sources.tests_of(source).items()},
            seconds=source.settings.test_timeout,
        )
        for source in map(sources.of.__getitem__, workloads)
        if source.settings.test
    }


def place_of_test(source: WorkloadSource, name: str) -> str:
    return source.place_of(name) or posixpath.join(source.work_folder, name)


async def run_tests(copy: Copy, workload: Body, tests: AppTests) -> str:
    """Empty if they pass. Otherwise how they ended, with the end of their output."""
    name = f"seatrial-tests-{secrets.token_hex(4)}"
    namespace = workload["metadata"]["namespace"]
    # It has none of the workload's labels, so that no Service sends it requests.
    metadata = {"name": name, "namespace": namespace, "labels": copy.isolation.labels}
    spec = _spec(workload, tests)
    bodies = lay_over(spec, spec["containers"], tests.files, metadata)
    bodies.append({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})

    def state() -> Body:
        """Of the container, since a mesh's sidecar would keep the pod running."""
        return dict(dig(pod.status_of(tests.container), "state") or {}) if (pod := its_pod()) else {}

    def its_pod() -> WatchedPod | None:
        return next((pod for pod in copy.pods.all() if pod.name == name), None)

    async with AsyncExitStack() as stack:
        for body in bodies:
            await stack.enter_async_context(copy.for_a_while(body))
        await until(
            lambda: state().keys() & {"running", "terminated"}, copy.capabilities.settings.start_timeout
        )
        await until(lambda: "running" not in state(), tests.seconds)
        if "running" in state():
            return f"they did not end within {tests.seconds:g} s"
        code = dig(state(), "terminated", "exitCode")
        if not (pod := its_pod()) or code is None:
            raise SeatrialError(
                f"the pod for the app's tests did not run: {pod.trouble if pod else 'it is gone'}"
            )
        lines = await read_log(copy, pod, tests.container, LOG_LINES) if code else []
    return "\n".join([f"`{tests.command}` ended with exit code {code}", *(lines or ())]) if code else ""


def _spec(workload: Body, tests: AppTests) -> Body:
    given = unshared(dig(workload, "spec", "template", "spec") or workload["spec"])
    found = [one for one in items(given, "containers") if one["name"] == tests.container]
    if not found:
        raise SeatrialError(f"it no longer has the container {tests.container}, in which its tests run")
    container = {key: value for key, value in found[0].items() if key not in _NOT_FOR_TESTS}
    container |= {"command": ["sh", "-c", literal(tests.command)], "workingDir": tests.folder}
    # A claim may allow only one pod, and tests must not change the copy's data on disk.
    volumes = {one["name"]: one for one in items(given, "volumes") if not one.get("persistentVolumeClaim")}
    mounted = dict.fromkeys(one["name"] for one in items(container, "volumeMounts"))
    return {key: given[key] for key in _POD_FIELDS if key in given} | {
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 0,
        "automountServiceAccountToken": False,
        "containers": [container],
        "volumes": [volumes.get(name, {"name": name, "emptyDir": {}}) for name in mounted],
    }
