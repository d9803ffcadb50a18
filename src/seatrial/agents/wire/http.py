"""A request and its reply, as they pass through the proxy's layers. MCP over stdio takes this form too."""

import json
import zlib
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from multidict import CIMultiDict

from seatrial.agents.wire.questions import Questions

LARGEST_BODY = 64 << 20
"""The limit for a reply that a layer reads. A reply that only passes through may be of any size."""
SEATRIAL_HEADER = "x-seatrial"
"""Marks a reply that the proxy made itself. The header's value gives the reason."""

Role = Literal["model", "tool", "peer", "any"]
Stream = AsyncGenerator[bytes, None]


class Disconnected(Exception):
    """The connection ends abruptly, before the reply or in the middle of it."""


def parse_json(text: str | bytes) -> Any:
    """Returns None if the text is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def dump_json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


@dataclass
class Call:
    method: str
    path: str
    """The path below the upstream's base URL, with its query, exactly as it was sent."""
    headers: CIMultiDict[str]
    body: bytes
    role: Role = "any"
    service: str = ""
    """The user's name for the tool server or peer."""
    agent: str = ""
    """For a call to a language model: the name of the agent that makes it."""
    questions: Questions | None = field(default=None, compare=False)
    """For a call to an MCP server: what the server asks the app in the meantime."""

    @cached_property
    def json(self) -> Any:
        return parse_json(self.body) if self.body else None

    @cached_property
    def route(self) -> str:
        return self.path.partition("?")[0].rstrip("/")

    def with_json(self, value: Any) -> "Call":
        return replace(self, body=dump_json(value))


@dataclass
class Reply:
    status: int
    headers: CIMultiDict[str] = field(default_factory=CIMultiDict)
    body: bytes = b""
    stream: Stream | None = None
    """The body as it arrives, in place of `body`."""
    _observers: tuple[Stream, list[Callable[["Reply", bool], None]]] | None = field(
        default=None, compare=False
    )
    """A stream that is being observed, and by whom. Further observers share the one copy of its body."""

    @classmethod
    def of_json(cls, value: Any, status: int = 200, headers: Iterable[tuple[str, str]] = ()) -> "Reply":
        return cls(status, CIMultiDict([("Content-Type", "application/json"), *headers]), dump_json(value))

    @classmethod
    def of_events(cls, events: Iterable[bytes]) -> "Reply":
        async def stream() -> Stream:
            for event in events:
                yield event

        return cls(200, CIMultiDict({"Content-Type": "text/event-stream"}), stream=stream())

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_events(self) -> bool:
        return self.headers.get("Content-Type", "").startswith("text/event-stream")

    def with_body(self, body: bytes) -> "Reply":
        """A copy with another body, which must not be compressed."""
        headers = self.headers.copy()
        for name in ("Content-Encoding", "Content-Length"):
            headers.popall(name, None)
        if self.stream or body != self.body:
            headers.popall("ETag", None)
        return Reply(self.status, headers, body)

    async def whole(self) -> "Reply":
        """Reads the reply to its end, and decompresses it. Raises Disconnected if it is cut or too large."""
        body = bytearray(self.body)
        if self.stream:
            async with aclosing(self.stream) as stream:
                async for chunk in stream:
                    body += chunk
                    if len(body) > LARGEST_BODY:
                        raise Disconnected
        return self._unpacked(bytes(body))

    async def whole_up_to(self, size: int) -> "Reply":
        """Like `whole`, but a reply of more than `size` bytes is given back as a stream, from its start."""
        if (source := self.stream) is None:
            return self._unpacked(self.body)
        start = bytearray()
        async for chunk in source:
            start += chunk
            if len(start) > size:
                break
        else:
            return self._unpacked(bytes(start))

        async def stream() -> Stream:
            async with aclosing(source):
                yield bytes(start)
                async for chunk in source:
                    yield chunk

        return replace(self, stream=stream())

    def observed(self, seen: Callable[["Reply", bool], None]) -> "Reply":
        """Passes the reply on, unchanged and undelayed.

        Afterwards `seen` is called with what arrived, and with whether that was the whole reply.
        """
        source = self.stream
        if source is None:
            seen(self._unpacked(self.body), True)
            return self
        if self._observers and self._observers[0] is source:
            self._observers[1].append(seen)
            return self
        observers = [seen]

        async def stream() -> Stream:
            body, ended = bytearray(), False
            try:
                async with aclosing(source):
                    async for chunk in source:
                        if len(body) <= LARGEST_BODY:
                            body += chunk
                        yield chunk
                ended = len(body) <= LARGEST_BODY
            finally:
                whole = self._unpacked(bytes(body))
                for observer in observers:
                    observer(whole, ended)

        observed = stream()
        return replace(self, stream=observed, _observers=(observed, observers))

    def _unpacked(self, body: bytes) -> "Reply":
        encoding = self.headers.get("Content-Encoding", "identity").lower()
        if encoding not in ("identity", "gzip", "x-gzip", "deflate"):
            return Reply(self.status, self.headers, body)
        if encoding != "identity":
            try:
                body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, LARGEST_BODY)
            except zlib.error:
                return Reply(self.status, self.headers, body)
        # The content is the same, so it keeps the ETag that the app needs for If-Match.
        return Reply(self.status, self.headers, body).with_body(body)


Handler = Callable[[Call], Awaitable[Reply]]
Layer = Callable[[Call, Handler], Awaitable[Reply]]


def stacked(layers: Iterable[Layer], last: Handler) -> Handler:
    """Chains layers into one handler. The first layer is the nearest to the app."""

    def wrap(layer: Layer, onward: Handler) -> Handler:
        return lambda call: layer(call, onward)

    for layer in reversed(list(layers)):
        last = wrap(layer, last)
    return last


def refusal(status: int, message: str) -> Reply:
    """An error from the proxy itself, which the providers' SDKs show and do not retry."""
    error = {"type": "error", "error": {"type": "seatrial", "message": f"seatrial: {message}"}}
    return Reply.of_json(error, status, [("x-should-retry", "false"), (SEATRIAL_HEADER, "refused")])


async def readable(call: Call, onward: Handler) -> Reply:
    """Narrows Accept-Encoding to what the proxy can decompress, so that later layers can read the reply."""
    if offered := call.headers.get("Accept-Encoding"):
        known = [one for one in offered.split(",") if one.strip().startswith(("gzip", "identity"))]
        call.headers["Accept-Encoding"] = ",".join(known).strip() or "identity"
    return await onward(call)
