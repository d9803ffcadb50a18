"""Finds out whether the probes' requests cause traffic on a link."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from seatrial.core.concurrency import together
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.helpers.channel import request_for
from seatrial.kube.cluster.helpers.unprivileged import beside_workload
from seatrial.kube.cluster.injectors.network import addresses_of, net_helper
from seatrial.kube.probes.choice import Probe
from seatrial.kube.system.workload import Service

REQUESTS_PER_POD = 12
"""Sent for each replica, because only one replica is watched."""
RISES = 4
"""A link is used once this many requests were followed by new traffic on it.

Fewer could be a health check's.
"""
MOST_WATCHED = 3

PacketCount = Callable[[], Awaitable[int]]


async def used_by(copy: Copy, caller: str, link: Service, probes: list[Probe]) -> bool:
    """Raises SeatrialError if the link cannot be watched."""
    pods = [pod for pod in copy.pods.of(caller) if pod.ready]
    counter = _received_by(copy, link) if copy.capabilities.only_by_relay else _sent_by(copy, pods[0], link)
    async with counter as packets:
        for probe in probes:
            rises, seen = 0, await packets()
            for _ in range(REQUESTS_PER_POD * len(pods)):
                await copy.prober.ask("knock", request_for(probe, copy.hosts[probe.target]))
                before, seen = seen, await packets()
                if seen > before:
                    rises += 1
                if rises == RISES:
                    return True
    return False


@asynccontextmanager
async def _sent_by(copy: Copy, pod: WatchedPod, link: Service) -> AsyncIterator[PacketCount]:
    watch = {"kind": "watch", "addresses": addresses_of(copy, [link])}
    async with net_helper(copy.api, copy.pods, copy.images.network, pod, watch) as (channel, _):
        await channel.ask("start", {"seconds": 600})
        yield lambda: channel.result("felt", {})


@asynccontextmanager
async def _received_by(copy: Copy, link: Service) -> AsyncIterator[PacketCount]:
    """Needs no privilege, but cannot tell one caller's packets from another's."""
    pods = [(one, pod) for one in link.backends for pod in copy.pods.of(one) if pod.ready][:MOST_WATCHED]
    async with AsyncExitStack() as stack:
        helpers = await together(
            stack.enter_async_context(beside_workload(copy, *pair, "exec_helper")) for pair in pods
        )

        async def packets() -> int:
            return sum(await together(helper.result("segments", {}) for helper in helpers))

        yield packets
