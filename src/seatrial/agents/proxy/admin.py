"""The sidecar's health and Prometheus metrics, which are served on a port of their own."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace

from multidict import CIMultiDict
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from seatrial.agents.wire import a2a
from seatrial.agents.wire.http import Call, Disconnected, Handler, Reply, Stream
from seatrial.agents.wire.service import is_rpc

_BUCKETS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)
_FAILURES = {asyncio.CancelledError: "abandoned", GeneratorExit: "abandoned", Disconnected: "lost"}
_MODELS_LAST_EVENT = re.compile(
    rb"\ndata: ?\[DONE]|\nevent: ?(?:message_stop|response\.(?:completed|incomplete|failed))"
)
_MCPS_LAST_EVENT = re.compile(rb'"(?:result|error)": ?\{')


class _Progress:
    """A client may hang up as soon as it has the last event or byte, and has then abandoned nothing."""

    def __init__(self, call: Call, head: Reply) -> None:
        self.is_complete, self._tail, self._size = False, b"\n", 0
        self._length, self._last_event = head.headers.get("Content-Length"), None
        if head.is_events:
            is_mcp = b'"jsonrpc"' in call.body and is_rpc(call) and not a2a.is_message(call)
            self._last_event = _MCPS_LAST_EVENT if is_mcp else _MODELS_LAST_EVENT

    def note(self, chunk: bytes) -> None:
        self._size += len(chunk)
        self.is_complete |= str(self._size) == self._length
        if self._last_event and not self.is_complete:
            text = self._tail + chunk
            self.is_complete, self._tail = bool(self._last_event.search(text)), text[-40:]


class Admin:
    """No label comes from a call's path or content, so the number of series is bounded."""

    def __init__(self) -> None:
        self.is_ready: Callable[[], bool] = lambda: False
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._calls = Counter("seatrial_calls", "Calls that have ended.", ["status"], registry=registry)
        self._under_way = Gauge("seatrial_calls_under_way", "Calls that have not ended.", registry=registry)
        self._seconds = Histogram(
            "seatrial_call_seconds", "Time to the end of the reply.", buckets=_BUCKETS, registry=registry
        )
        self.actions = Counter(
            "seatrial_guard_actions", "What the guards did.", ["guard", "action", "mode"], registry=registry
        )
        self.unchecked = Counter(
            "seatrial_unchecked_calls", "Calls that --log-only could not check.", registry=registry
        )
        self.redis_errors = Counter("seatrial_redis_errors", "Commands that failed.", registry=registry)

    async def answer(self, call: Call) -> Reply:
        match call.route:
            case "/metrics":
                headers = CIMultiDict({"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})
                return Reply(200, headers, generate_latest(self._registry))
            case "/healthz":
                return _text(200, "alive")
            case "/readyz":
                return _text(200, "ready") if self.is_ready() else _text(503, "not ready")
        return _text(404, "this port serves /healthz, /readyz and /metrics")

    async def layer(self, call: Call, onward: Handler) -> Reply:
        began = time.monotonic()

        def ended(status: str) -> None:
            self._under_way.dec()
            self._calls.labels(status).inc()
            self._seconds.observe(time.monotonic() - began)

        async def counted(source: Stream, head: Reply) -> Stream:
            status, progress = str(head.status), _Progress(call, head)
            try:
                async with aclosing(source):
                    yield b""
                    async for chunk in source:
                        progress.note(chunk)
                        yield chunk
            except BaseException as error:
                if (failure := _FAILURES.get(type(error), "lost")) == "lost" or not progress.is_complete:
                    status = failure
                raise
            finally:
                ended(status)

        self._under_way.inc()
        try:
            reply = await onward(call)
        except BaseException as error:
            ended(_FAILURES.get(type(error), "500"))
            raise
        if reply.stream is None:
            ended(str(reply.status))
            return reply
        # The generator is started here, so that the call is counted even if the app never reads from it.
        await anext(stream := counted(reply.stream, reply))
        return replace(reply, stream=stream)


def _text(status: int, text: str) -> Reply:
    return Reply(status, CIMultiDict({"Content-Type": "text/plain"}), f"{text}\n".encode())
