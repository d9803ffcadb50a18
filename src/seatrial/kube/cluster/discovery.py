"""Finds, on the healthy copy, the probe that each Service answers."""

import asyncio
import time

from seatrial.kube.cluster.agent import aim
from seatrial.kube.cluster.berth import Berth
from seatrial.kube.cluster.copy import Copy
from seatrial.kube.cluster.pods import Pod
from seatrial.kube.probes.choice import Probe

PAUSE = 0.3


async def discover(berth: Berth, options: list[Probe], patience: float) -> Probe | None:
    """The best option that answers. A lesser one must win twice, lest it only beat a server's start."""
    copy = berth.copy
    host = copy.hosts[options[0].target]
    deadline = time.monotonic() + patience
    previous = None
    while True:
        best, speaks_http = None, False
        for option in options:
            result = await copy.prober.ask("knock", aim(option, host))
            speaks_http |= result == "failing"
            if result == "ok":
                best = option
                break
        # It may need something that the manifests do not mention, and that is still starting.
        late = time.monotonic() > deadline and berth.calm(copy.system.workloads)
        warming_up = speaks_http and best is not None and best.type == "tcp"
        if late or best == options[0] or (best and best == previous and not warming_up):
            return best
        previous = best
        await asyncio.sleep(PAUSE)


async def ask_pod(copy: Copy, probes: dict[str, Probe], subject: str, pod: Pod) -> str:
    """Sends one pod the probes that its Services answered at baseline. Gives "ok", or the first failure."""
    workload = copy.workloads[subject]
    for service in workload.services:
        probe = probes.get(service.subject)
        port = service.port(probe.port) if probe else None
        if probe and port and pod.ip and (number := workload.endpoint(port)[1]):
            result = await copy.prober.ask("knock", aim(probe, pod.ip, number))
            if result != "ok":
                return result
    return "ok"


async def answers(copy: Copy, probes: dict[str, Probe], subject: str) -> bool:
    """Whether the workload is whole and each of its pods answers, which readiness does not promise."""
    if not copy.whole(subject):
        return False
    results = [await ask_pod(copy, probes, subject, pod) for pod in copy.pods.of(subject) if pod.ready]
    return set(results) <= {"ok"} and copy.whole(subject)


async def serving(copy: Copy, probes: dict[str, Probe], subject: str) -> None:
    while not await answers(copy, probes, subject):
        await asyncio.sleep(PAUSE)
