"""The checks of calls: harms a link through its relays, and records what single requests then do."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from seatrial.core.concurrency import together
from seatrial.core.events import EventKind
from seatrial.core.history import LinkState, Request
from seatrial.core.methods.calls import usual_calls
from seatrial.kube.cluster.helpers.channel import ANSWER_SECONDS, request_for
from seatrial.kube.cluster.injectors.context import (
    FaultNotApplied,
    InjectionContext,
    LinkUnused,
    RequestFails,
    arms,
)
from seatrial.kube.cluster.injectors.network import addresses_of, order_for, relays_in
from seatrial.kube.cluster.injectors.registry import Inject
from seatrial.kube.cluster.injectors.relays import Relays
from seatrial.kube.cluster.observe.logs import scrubbed
from seatrial.kube.faults.families.calls import (
    BACKGROUND_SECONDS,
    DEPENDENCY_ERRORS,
    DEPENDENCY_SLOWDOWN,
    DEPENDENCY_TIMEOUT,
    IDLE_SECONDS,
    REPEATS,
)
from seatrial.kube.faults.params import LinkParams
from seatrial.kube.probes.scripts.request import TIMEOUT

HEALTHY_RUNS = 5
WARM_UP = 15.0
LATE_CALLS = 0.05
"""A program may answer first, and make its call just after."""
POLL = 0.25
MARGIN = 2.0
"""The fault outlasts a request by this long, so that its end is not what answers the request."""
NOT_CLOSED = (
    "stale-connection was not looked for in {}, since this kernel cannot end the connections that it had "
    "before the relay."
)


class _Link:
    def __init__(self, context: InjectionContext[LinkParams], relays: Relays) -> None:
        self._context, self.relays = context, relays
        self.history = context.recorder.history
        self.users: list[str] = []
        """The requests that make calls on the link."""
        self.carries_all = True
        """False if connections from before the relay are left. They fail at their next use, by our doing."""

    async def send(self, name: str, link: LinkState, seconds: float) -> Request:
        context, probe = self._context, self._context.requests[name]
        copy, channel = context.copy, await context.prober.channel()
        order = request_for(probe, copy.hosts[probe.target]) | {"timeout": seconds}
        before = await self.relays.counts()
        answer = await channel.result("timed", order, seconds + ANSWER_SECONDS)
        await asyncio.sleep(LATE_CALLS)
        after = await self.relays.counts()
        return Request(
            name=name,
            service=probe.target,
            hops=copy.system.hops(probe.target, context.workload.subject),
            link=link,
            seconds=round(answer["seconds"], 3),
            result=answer["result"],
            seen=scrubbed(copy, answer["seen"]),
            calls=after.calls - before.calls,
            connections=after.connections - before.connections,
        )

    async def count_healthy_calls(self) -> None:
        for name, probe in self._context.requests.items():
            steps = len(probe.journey.steps) if probe.journey else 1
            deadline, good = time.monotonic() + WARM_UP + HEALTHY_RUNS * steps, list[Request]()
            while len(good) < HEALTHY_RUNS:
                request = await self.send(name, "healthy", TIMEOUT * steps)
                good = [*good, request] if request.result == "ok" else []
                if not good and time.monotonic() > deadline:
                    raise RequestFails(probe.target, f"{name} fails before it: {request.seen}")
            self.history.requests += good
        self.users = [name for name in self._context.requests if usual_calls(self.history, name)]
        if not self.users:
            raise LinkUnused

    async def land_if_felt(self) -> None:
        if felt := (await self.relays.counts()).felt:
            self._context.landed(self._context.spec.evidence.format(count=felt))

    async def lift(self) -> None:
        await self.relays.end()
        if not self.history.landed:
            raise FaultNotApplied("no call was seen to meet it")
        self._context.recorder.note(EventKind.LIFTED, self._context.params.dependency or "")


@asynccontextmanager
async def _watched(context: InjectionContext[LinkParams]) -> AsyncIterator[_Link]:
    copy, pods = context.copy, context.candidates()
    async with AsyncExitStack() as stack:
        if context.relays:
            link = _Link(context, Relays(context.relays))
            await link.relays.aim_at(pods)
        else:
            fault = order_for(context.kind, context.params, addresses_of(copy, context.links))
            channels = await relays_in(stack, copy, pods, fault)
            link = _Link(context, Relays(channels))
            link.carries_all = not any(await together(one.result("left", {}) for one in channels))
        await link.count_healthy_calls()
        yield link
        if not link.relays.alive:
            context.recorder.problem("a relay ended before the trial did")


@arms(DEPENDENCY_ERRORS)
@asynccontextmanager
async def dependency_errors(context: InjectionContext[LinkParams]) -> AsyncIterator[Inject]:
    """Closes the idle connections, then resets every call, and then answers every HTTP call with 503."""
    seconds = context.params.seconds

    async def after_idle() -> list[Request]:
        if not link.carries_all:
            context.copy.capabilities.notes.append(NOT_CLOSED.format(context.workload.subject))
            return []
        if not (closed := await link.relays.close_connections()):
            return []
        context.landed(f"{closed} of its idle connections were closed")
        await asyncio.sleep(IDLE_SECONDS)
        return [await link.send(name, "closed", seconds) for name in link.users for _ in range(REPEATS)]

    async def under(state: LinkState, name: str) -> list[Request]:
        """A request that made more calls than usual is repeated, since they may have been another's."""
        sent: list[Request] = []
        while len(sent) < REPEATS and (not sent or sent[-1].calls > (usual_calls(link.history, name) or 0)):
            await link.relays.start(seconds + BACKGROUND_SECONDS + MARGIN, state)
            sent.append(request := await link.send(name, state, seconds))
            before = await link.relays.counts()
            await asyncio.sleep(BACKGROUND_SECONDS)
            request.background = ((await link.relays.counts()).calls - before.calls) / BACKGROUND_SECONDS
            await link.land_if_felt()
        return sent

    async def inject() -> None:
        sent = await after_idle()
        states: list[LinkState] = ["error", "reset"] if (await link.relays.counts()).http_calls else ["reset"]
        for state in states:
            for name in link.users:
                sent += await under(state, name)
        await link.lift()
        # All at once, so that the first bad reading does not end the trial and hide the others.
        link.history.requests += sent

    async with _watched(context) as link:
        yield inject


@arms(DEPENDENCY_TIMEOUT)
@asynccontextmanager
async def dependency_timeout(context: InjectionContext[LinkParams]) -> AsyncIterator[Inject]:
    """Holds every reply until the caller gives up. There is no load, so no request waits in a queue."""

    async def inject() -> None:
        # A journey may come to its call only after other steps.
        seconds = context.params.seconds + max(one.seconds for one in link.history.requests)
        await link.relays.start(seconds + MARGIN, "silent")
        deadline = time.monotonic() + seconds
        sent = await together(link.send(name, "silent", seconds) for name in link.users)
        held = (await link.relays.counts()).held
        # If the caller was not asked itself, only its connections show when it gives up.
        while all(one.hops for one in sent) and not all(call.abandoned for call in held):
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(POLL)
            held = (await link.relays.counts()).held
        await link.land_if_felt()
        await link.lift()
        link.history.requests += sent
        link.history.held_calls = held

    async with _watched(context) as link:
        yield inject


@arms(DEPENDENCY_SLOWDOWN)
@asynccontextmanager
async def dependency_slowdown(context: InjectionContext[LinkParams]) -> AsyncIterator[Inject]:
    """Holds every reply for a set time, under the steady states' load."""

    async def inject() -> None:
        await link.relays.start(context.params.seconds, "silent")
        deadline = time.monotonic() + context.params.seconds
        while time.monotonic() < deadline:
            await asyncio.sleep(POLL)
            await link.land_if_felt()
        await link.lift()

    async with _watched(context) as link:
        yield inject
