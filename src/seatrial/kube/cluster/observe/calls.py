"""Finds the calls that programs make, by the sockets of their pods. Most name their dependencies in code."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from seatrial.core.concurrency import together
from seatrial.core.errors import SeatrialError
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.helpers.channel import request_for
from seatrial.kube.cluster.observe.sockets import Sockets, read_sockets
from seatrial.kube.probes.choice import Probe
from seatrial.kube.system.graph import System
from seatrial.kube.system.workload import Service

REQUESTS = 5
MOST_PODS = 3


def calls_in(
    system: System, hosts: Mapping[str, str], owners: Mapping[str, str], tables: list[tuple[str, Sockets]]
) -> list[tuple[str, Service]]:
    """Each caller with the Service that it calls. `owners` gives the workload of each pod's address.

    A connection that has ended stays only in the table of the side that closed it, so both sides are read.
    """
    by_address = {host: system.services[subject] for subject, host in hosts.items()}
    found = [
        (subject, by_address[address])
        for subject, sockets in tables
        for address, port in sorted(sockets.outgoing)
        if address in by_address and by_address[address].port(port)
    ]
    for caller, callee, port in _between_pods(owners, tables):
        workload = system.workloads[callee]
        services = [s for s in workload.services if any(workload.endpoint(p)[1] == port for p in s.tcp_ports)]
        is_known = any(s in system.workloads[caller].calls or (caller, s) in found for s in services)
        if services and caller != callee and not is_known:
            # A fault on a Service's link covers its pods' addresses too, so one with an address covers more.
            found.append((caller, min(services, key=lambda service: service.spec.get("clusterIP") == "None")))
    return [(caller, service) for caller, service in dict.fromkeys(found) if not service.metrics_only]


def _between_pods(
    owners: Mapping[str, str], tables: list[tuple[str, Sockets]]
) -> Iterator[tuple[str, str, int]]:
    for subject, sockets in tables:
        yield from ((subject, owners[to], port) for to, port in sorted(sockets.outgoing) if to in owners)
        yield from ((owners[by], subject, port) for by, port in sorted(sockets.incoming) if by in owners)


async def observe_calls(copy: Copy, probes: list[Probe]) -> tuple[list[tuple[str, Service]], list[str]]:
    """Sends the requests, and gives the calls that were seen and the workloads that could not be read."""
    # A stand-in makes only the calls that the manifests declare.
    real = {
        subject: [pod for pod in copy.pods.of(subject) if pod.ready and not pod.serves_by_stand_in(workload)]
        for subject, workload in copy.workloads.items()
    }
    if not any(real.values()) or len(copy.workloads) < 2:
        return [], []
    tables: list[tuple[str, Sockets]] = []

    async def send(probe: Probe) -> None:
        for _ in range(REQUESTS):
            if await copy.prober.ask("knock", request_for(probe, copy.hosts[probe.target])) == "silent":
                return

    async def read(subject: str, pod: WatchedPod) -> None:
        with suppress(SeatrialError):
            tables.append((subject, await read_sockets(copy, subject, pod)))

    await together(map(send, probes))
    await together(read(subject, pod) for subject, pods in real.items() for pod in pods[:MOST_PODS])
    owners = {pod.ip: subject for subject in copy.workloads for pod in copy.pods.of(subject) if pod.ip}
    tables.sort(key=lambda table: table[0])
    unread = {subject for subject, pods in real.items() if pods} - {subject for subject, _ in tables}
    return calls_in(copy.system, copy.hosts, owners, tables), sorted(unread)
