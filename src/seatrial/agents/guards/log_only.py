"""A policy that only reports. Calls and replies pass untouched, and are checked once they are over."""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace

from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.dry_run import Exchange, dry_run, needs_a_model
from seatrial.agents.guards.enforcer import in_order, is_listing, note_listing
from seatrial.agents.guards.policy import Deadline, Guard, Limits, Once, Policy
from seatrial.agents.guards.targets import guards_for
from seatrial.agents.wire import mcp
from seatrial.agents.wire.http import LARGEST_BODY, Call, Disconnected, Handler, Reply, Stream
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import AnyCall, ServiceCall, documents

MOST_WAITING = 1000
"""The calls that may wait for their check, as they do while Redis is slow."""
_NEED_NO_REPLY = (Deadline, Limits, Once)


class LogOnly:
    def __init__(self, policy: Policy, context: GuardContext, unchecked: Callable[[str], object]) -> None:
        """`unchecked` is told why a call was not checked by all of its guards."""
        self._guards = in_order([one for one in dict.fromkeys(policy.guards) if not needs_a_model(one)])
        self._context, self._unchecked = context, unchecked
        self._checks: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        if self._checks:
            await asyncio.wait(self._checks, timeout=2)

    async def layer(self, call: Call, onward: Handler) -> Reply:
        request = ModelCall.of(call) or ServiceCall.of(call)
        if request is None or not (guards := guards_for(request, self._guards)):
            reply = await onward(call)
            if is_listing(call):
                return reply.observed(lambda whole, _: note_listing(self._context, call, whole))
            return reply
        watch = _Watch(request, lambda watch: self._start_check(guards, watch))
        return await watch.pass_on(onward)

    def _start_check(self, guards: list[Guard], watch: "_Watch") -> None:
        if len(self._checks) >= MOST_WAITING:
            self._unchecked("too many calls wait for their check")
            return
        task = asyncio.create_task(self._check(guards, watch))
        self._checks.add(task)
        task.add_done_callback(self._checks.discard)

    async def _check(self, guards: list[Guard], watch: "_Watch") -> None:
        try:
            exchange, gap = await watch.exchange()
            if gap and any(not isinstance(guard, _NEED_NO_REPLY) for guard in guards):
                self._unchecked(gap)
                guards = [guard for guard in guards if isinstance(guard, _NEED_NO_REPLY)]
            for guard in guards:
                if action := await dry_run(guard, self._context, exchange):
                    self._context.acted(guard.guard, action.reason, action.stops)
        except Exception as error:
            self._unchecked(f"a guard failed: {type(error).__name__}")


class _Watch:
    """Notes what comes back for one call, and how long the upstream keeps the app waiting."""

    def __init__(self, request: AnyCall, over: Callable[["_Watch"], object]) -> None:
        self._request, self._over = request, over
        self._head: Reply | None = None
        self._body, self._ended, self._is_cut = bytearray(), False, False
        self._longest = self._total = 0.0

    async def pass_on(self, onward: Handler) -> Reply:
        since, source = time.monotonic(), None
        try:
            reply = await onward(self._request.call)
            self._head, source = Reply(reply.status, reply.headers.copy(), reply.body), reply.stream
            self._ended = source is None
        except Disconnected:
            self._is_cut = True
            raise
        finally:
            self._waited(since)
            if source is None:
                self._over(self)
        return replace(reply, stream=self._stream(source)) if source else reply

    async def _stream(self, source: Stream) -> Stream:
        try:
            async with aclosing(source):
                while True:
                    since = time.monotonic()
                    try:
                        chunk = await anext(source, None)
                    finally:
                        self._waited(since)
                    if chunk is None:
                        break
                    if len(self._body) <= LARGEST_BODY:
                        self._body += chunk
                    yield chunk
            self._ended = True
        except Disconnected:
            self._is_cut = True
            raise
        finally:
            self._over(self)

    def _waited(self, since: float) -> None:
        seconds = time.monotonic() - since
        self._longest, self._total = max(self._longest, seconds), self._total + seconds

    async def exchange(self) -> tuple[Exchange, str]:
        """Also says why the reply cannot be checked, if it cannot."""
        request, head = self._request, self._head
        whole = await replace(head, body=head.body + self._body).whole_up_to(0) if head else None
        is_model_stream = isinstance(request, ModelCall) and whole is not None and whole.is_events
        wait = self._longest if is_model_stream else self._total
        exchange = Exchange(request, whole, self._is_cut, None if _waited_for_app(request, whole) else wait)
        if len(self._body) > LARGEST_BODY:
            return exchange, "a reply is too large"
        if whole and "Content-Encoding" in whole.headers:
            return exchange, "a reply is compressed with something other than gzip"
        if not (self._ended or self._is_cut or (whole and _has_last_event(request, whole))):
            return replace(exchange, is_cut=True), "the app hung up before the reply had ended"
        return exchange, ""


def _waited_for_app(request: AnyCall, whole: Reply | None) -> bool:
    """A deadline does not count the time in which an MCP server waits for the app's answer."""
    if not (isinstance(request, ServiceCall) and request.protocol is mcp):
        return False
    if request.call.questions:
        return request.call.questions.any_asked
    return whole is not None and any("method" in one and "id" in one for one in documents(whole))


def _has_last_event(request: AnyCall, whole: Reply) -> bool:
    """A client may hang up on a stream as soon as it has seen the last event."""
    if isinstance(request, ModelCall):
        return (output := request.parse_reply(whole)) is not None and output.ending != "cut"
    return request.protocol is mcp and any("method" not in one for one in documents(whole))
