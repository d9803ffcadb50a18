"""Faults of a link, of DNS, and of a whole zone's network. `scripts/net_helper.py` does the work."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from seatrial.core.concurrency import together
from seatrial.core.events import EventKind
from seatrial.kube.client.api import Api
from seatrial.kube.client.pods import PodWatch, WatchedPod
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.helpers.channel import HelperChannel
from seatrial.kube.cluster.helpers.ephemeral import NETWORK_RIGHTS, beside
from seatrial.kube.cluster.injectors.context import AnyContext, InjectionContext, LinkUnused, arms
from seatrial.kube.cluster.injectors.registry import Armed, Inject
from seatrial.kube.cluster.injectors.reinjection import CHECK_INTERVAL, reinjecting
from seatrial.kube.cluster.injectors.relays import Relays, refuse_lag
from seatrial.kube.faults.catalogue import KINDS
from seatrial.kube.faults.families.connectivity import DNS_FAILURE, ZONE_LOSS
from seatrial.kube.faults.families.links import (
    CONNECTION_RESET,
    FIRST_TRY_FAILS,
    HTTP_DELAY,
    HTTP_ERROR,
    LOST_REPLY,
    NETWORK_BANDWIDTH,
    NETWORK_DELAY,
    NETWORK_LOSS,
    NETWORK_PARTITION,
)
from seatrial.kube.faults.params import FaultParams, LastingParams, LinkParams, PerPodParams
from seatrial.kube.system.fields import Body, dig
from seatrial.kube.system.sidecars import proxies_in
from seatrial.kube.system.workload import Service


@arms(NETWORK_DELAY)
@arms(NETWORK_LOSS)
@arms(NETWORK_BANDWIDTH)
@arms(NETWORK_PARTITION)
@arms(LOST_REPLY)
@arms(CONNECTION_RESET)
@arms(FIRST_TRY_FAILS)
@arms(HTTP_ERROR)
@arms(HTTP_DELAY)
@arms(DNS_FAILURE)
def network_fault(context: InjectionContext[PerPodParams]) -> Armed:
    return _behind_the_service(context) if context.relays else reinjecting(context, _pod_fault)


@asynccontextmanager
async def _behind_the_service(context: InjectionContext[PerPodParams]) -> AsyncIterator[Inject]:
    relays, seconds = Relays(context.relays), context.params.seconds
    victims = None if context.spec.takes_all_pods(context.params) else [context.victim()]

    async def inject() -> None:
        await relays.aim_at(victims or context.selected())
        await relays.start(seconds)
        deadline, felt = time.monotonic() + seconds, 0
        for pod in victims or context.selected():
            context.hit(pod, f"{context.kind}, by a relay behind the Service")
        while time.monotonic() < deadline:
            await asyncio.sleep(CHECK_INTERVAL)
            await relays.aim_at(victims or context.selected())
            if felt := (await relays.counts()).felt:
                context.landed(f"its traffic met the fault {felt} times in the relay")
        if not felt:
            raise LinkUnused
        context.recorder.note(EventKind.LIFTED, context.workload.subject)

    yield inject


@arms(ZONE_LOSS)
@asynccontextmanager
async def zone_loss(context: InjectionContext[LastingParams]) -> AsyncIterator[Inject]:
    zone = await context.victim_zone()

    def pods_in_zone() -> list[WatchedPod]:
        return [pod for pod in context.copy.pods.all() if pod.group and pod.node in zone]

    async with reinjecting(context, _pod_fault, pods_in_zone) as inject:
        yield inject


def addresses_of(copy: Copy, links: list[Service]) -> list[str]:
    """Includes the pods' addresses. A headless Service has no other, and some proxies connect to pods."""
    services = [host for link in links if not (host := copy.hosts[link.subject]).endswith(".svc")]
    pods = (pod for link in links for backend in link.backends for pod in copy.pods.of(backend))
    return services + sorted({pod.ip for pod in pods if pod.ip and not pod.ended})


def order_for(kind: str, params: FaultParams, addresses: list[str]) -> Body:
    """What the network helper is told. It needs none of the parameters that choose pods or set the time."""
    settings = params.model_dump(exclude={*LinkParams.model_fields, "container"})
    return settings | {"kind": kind, "addresses": addresses}


@asynccontextmanager
async def net_helper(
    api: Api, pods: PodWatch, image: str, pod: WatchedPod, fault: Body
) -> AsyncIterator[tuple[HelperChannel, str]]:
    """Starts the network helper beside the pod. Gives its channel, and the mechanism that it will use."""
    proxies = [user for proxy in proxies_in(pod.body) if (user := dig(proxy, "securityContext", "runAsUser"))]
    async with beside(api, pods, pod, "net_helper", image=image, securityContext=NETWORK_RIGHTS) as helper:
        yield helper, await helper.ask("arm", fault | {"proxies": proxies})


async def relays_in(
    stack: AsyncExitStack, copy: Copy, pods: list[WatchedPod], fault: Body
) -> list[HelperChannel]:
    helpers = (net_helper(copy.api, copy.pods, copy.images.network, pod, fault) for pod in pods)
    return [channel for channel, _ in await together(map(stack.enter_async_context, helpers))]


@dataclass
class _NetworkFault:
    helper: HelperChannel
    mechanism: str
    fault: Body
    addresses: Callable[[], list[str]]

    async def start(self, seconds: float) -> str:
        await self._follow_the_dependency()
        await self.helper.ask("start", {"seconds": seconds})
        return self.mechanism

    async def effect(self) -> str:
        await self._follow_the_dependency()
        # Counting runs a program in the pod, so once is enough.
        count = self.fault["count"] = self.fault.get("count") or await self.helper.result("felt", {})
        refuse_lag(await self.helper.result("lag", {}))
        return KINDS[self.fault["kind"]].evidence.format(**self.fault) if count else ""

    async def end(self) -> None:
        await self.helper.ask("start", {"seconds": 0})

    async def _follow_the_dependency(self) -> None:
        if (now := self.addresses()) != self.fault["addresses"]:
            self.fault["addresses"] = now
            await self.helper.ask("aim", {"addresses": now})


@asynccontextmanager
async def _pod_fault(context: AnyContext, pod: WatchedPod) -> AsyncIterator[_NetworkFault]:
    links = context.links if context.spec.on_link else []
    copy = context.copy
    fault = order_for(context.kind, context.params, addresses_of(copy, links))
    async with net_helper(copy.api, copy.pods, copy.images.network, pod, fault) as (helper, mechanism):
        yield _NetworkFault(helper, mechanism, fault, lambda: addresses_of(copy, links))
