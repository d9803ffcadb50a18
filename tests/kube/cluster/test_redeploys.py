"""The old program is gone before the new one is checked, on the lab."""

import asyncio
import secrets

import psutil
import pytest

from seatrial.core.finding import Repair
from seatrial.kube.client.api import ClusterAddress
from seatrial.kube.cluster.environment import on_cluster
from seatrial.kube.settings import Settings
from tests.systems import service, system, workload

WEB = "Deployment/web"
pytestmark = pytest.mark.usefixtures("lab")


def running(marker):
    return {one.pid for one in psutil.process_iter(["cmdline"]) if marker in (one.info["cmdline"] or ())}


async def test_the_old_program_has_exited_before_a_repair_is_deployed(tmp_path, lab):
    # As PID 1 with no handler, it ignores SIGTERM, as many programs do.
    marker = f"--directory=/{secrets.token_hex(8)}"
    web = workload(
        "web",
        image="python:3.12-slim",
        command=["python", "-m", "http.server", "8000", marker],
        ports=[{"containerPort": 8000}],
        readinessProbe={"tcpSocket": {"port": 8000}, "periodSeconds": 1},
    )
    found = system(tmp_path, web, service("web", port={"port": 8000}))
    address, settings = (
        ClusterAddress(str(lab.kubeconfig), lab.context),
        Settings(copies=1, allow_egress=True),
    )
    async with on_cluster(tmp_path, found, settings, address, print, tidy=True) as subject:
        await subject.deploy([WEB])
        (slot,), old = subject._provisioner.slots, running(marker)
        assert old
        old_pods, made = {pod.uid for pod in slot.copy.pods.of(WEB)}, asyncio.Queue()

        def note(before, pod):
            if pod and not before and pod.uid not in old_pods:
                made.put_nowait(running(marker))

        slot.copy.pods.listeners.append(note)
        await slot.adopt(WEB, [Repair(kind="replicas", target=WEB, params={"count": 2}, summary="", cost="")])
        await slot.started(WEB)
        assert not old & made.get_nowait()
