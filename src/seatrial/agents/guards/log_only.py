"""A policy that only reports. Calls and replies pass untouched, and are checked once they are over."""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, replace

from seatrial.agents.guards.context import GuardContext, task_of
from seatrial.agents.guards.dry_run import Exchange, dry_run, needs_a_model
from seatrial.agents.guards.enforcer import in_order, is_listing, note_listing
from seatrial.agents.guards.policy import Deadline, Fallback, Guard, Limits, Once, Policy, Retry, Validate
from seatrial.agents.guards.state import LARGEST_REPLY
from seatrial.agents.guards.targets import guards_for, request_of
from seatrial.agents.wire import mcp, plain
from seatrial.agents.wire.http import LARGEST_BODY, Call, Disconnected, Handler, Reply, Stream
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import AnyCall, ServiceCall, documents

MOST_WAITING = 1000
"""The calls that may wait for their check, as they do while Redis is slow."""
MOST_HELD = 128 << 20
"""The bytes of all replies together that are held for a check."""


@dataclass
class _Held:
    size: int = 0


def _bytes_read_by(guard: Guard, request: AnyCall, head: Reply) -> int:
    """How much of the reply's body the guard's verdict depends on."""
    protocol = request.protocol if isinstance(request, ServiceCall) else None
    match guard:
        case Once():
            return LARGEST_REPLY
        case Deadline():
            reads = protocol is mcp and head.is_events
        case Limits():
            reads = bool(guard.tokens and task_of(request.call))
        case Retry() | Fallback():
            reads = not (head.ok and protocol in (None, plain))
        case Validate() if isinstance(request, ServiceCall) and protocol is plain:
            reads = bool(request.to_peer or guard.fields)
        case _:
            reads = True
    return LARGEST_BODY if reads else 0


def _needs_whole_reply(guard: Guard, exchange: Exchange) -> bool:
    if isinstance(guard, Retry | Fallback) and isinstance(exchange.request, ModelCall):
        return not (exchange.reply and exchange.reply.ok)
    return not isinstance(guard, Deadline | Limits | Once)


class LogOnly:
    def __init__(self, policy: Policy, context: GuardContext, unchecked: Callable[[str], object]) -> None:
        """`unchecked` is told why a call was not checked by all of its guards."""
        self._guards = in_order([one for one in dict.fromkeys(policy.guards) if not needs_a_model(one)])
        self._context, self._unchecked = context, unchecked
        self._checks: set[asyncio.Task[None]] = set()
        self._held = _Held()

    async def close(self) -> None:
        if self._checks:
            await asyncio.wait(self._checks, timeout=2)

    async def layer(self, call: Call, onward: Handler) -> Reply:
        request = request_of(call, self._guards)
        if request is None or not (guards := guards_for(request, self._guards)):
            reply = await onward(call)
            if is_listing(call):
                return reply.observed(lambda whole, _: note_listing(self._context, call, whole))
            return reply
        watch = _Watch(request, guards, self._held, lambda watch: self._start_check(guards, watch))
        return await watch.pass_on(onward)

    def _start_check(self, guards: list[Guard], watch: "_Watch") -> None:
        if len(self._checks) >= MOST_WAITING:
            self._unchecked("too many calls wait for their check")
            watch.release()
            return
        task = asyncio.create_task(self._check(guards, watch))
        self._checks.add(task)
        task.add_done_callback(self._checks.discard)

    async def _check(self, guards: list[Guard], watch: "_Watch") -> None:
        try:
            exchange, gap = await watch.exchange()
            if gap and any(_needs_whole_reply(guard, exchange) for guard in guards):
                self._unchecked(gap)
                guards = [guard for guard in guards if not _needs_whole_reply(guard, exchange)]
            for guard in guards:
                if action := await dry_run(guard, self._context, exchange):
                    self._context.acted(guard.guard, action.reason, action.stops)
        except Exception as error:
            self._unchecked(f"a guard failed: {type(error).__name__}")
        finally:
            watch.release()


class _Watch:
    """Notes what comes back for one call, and how long the upstream keeps the app waiting."""

    def __init__(
        self, request: AnyCall, guards: list[Guard], held: _Held, over: Callable[["_Watch"], object]
    ) -> None:
        self._request, self._guards, self._all_held, self._over = request, guards, held, over
        self._head: Reply | None = None
        self._chunks: list[bytes] = []
        self._wanted = self._size = self._held = 0
        self._ended = self._is_cut = self._had_no_room = False
        self._longest = self._total = 0.0

    async def pass_on(self, onward: Handler) -> Reply:
        since, source = time.monotonic(), None
        try:
            reply = await onward(self._request.call)
            self._head, source = Reply(reply.status, reply.headers.copy()), reply.stream
            self._wanted = max(_bytes_read_by(guard, self._request, reply) for guard in self._guards)
            self._keep(reply.body)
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
                    self._keep(chunk)
                    yield chunk
            self._ended = True
        except Disconnected:
            self._is_cut = True
            raise
        finally:
            self._over(self)

    def _keep(self, chunk: bytes) -> None:
        self._size += len(chunk)
        if not self._wanted or self._held > self._wanted or self._had_no_room:
            return
        if self._all_held.size + len(chunk) > MOST_HELD:
            self._had_no_room = True
            self.release()
            return
        self._chunks.append(chunk)
        self._held += len(chunk)
        self._all_held.size += len(chunk)

    def release(self) -> None:
        self._all_held.size -= self._held
        self._chunks, self._held = [], 0

    def _waited(self, since: float) -> None:
        seconds = time.monotonic() - since
        self._longest, self._total = max(self._longest, seconds), self._total + seconds

    async def exchange(self) -> tuple[Exchange, str]:
        """Also says why the reply cannot be checked, if it cannot."""
        request, head = self._request, self._head
        body, self._chunks = b"".join(self._chunks), []
        whole = await replace(head, body=body).whole_up_to(0) if head else None
        is_model_stream = isinstance(request, ModelCall) and whole is not None and request.is_stream(whole)
        wait = self._longest if is_model_stream else self._total
        exchange = Exchange(request, whole, self._is_cut, None if _waited_for_app(request, whole) else wait)
        if self._size > LARGEST_BODY:
            return exchange, "a reply is too large"
        if self._had_no_room:
            return exchange, "too much of other replies is held for their check"
        if whole and self._wanted and "Content-Encoding" in whole.headers:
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
    return whole is not None and mcp.has_request(documents(whole))


def _has_last_event(request: AnyCall, whole: Reply) -> bool:
    """A client may hang up on a stream as soon as it has seen the last event."""
    if isinstance(request, ModelCall):
        return (output := request.parse_reply(whole)) is not None and output.ending != "cut"
    return request.protocol is mcp and any("method" not in one for one in documents(whole))
