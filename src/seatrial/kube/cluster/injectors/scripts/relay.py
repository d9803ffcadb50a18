"""Carries a caller's connections on to its dependency. It can slow, cut or answer them, and counts calls."""

import asyncio
import math
import random
import re
import socket
import struct
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from seatrial.kube.cluster.injectors.scripts.http_stream import (
    METHODS,
    REQUEST_LINE,
    Reader,
    Writer,
    answer_with,
    body_of,
    chunks_of,
)
from seatrial.kube.probes.scripts.commands import Jobs, Order

MARK = 0x5EA70000
"""On the relay's own sockets, which the rules let through."""
_ORIGINAL_DESTINATION = 80
_TICK = 0.1
_NEXT_CALL = 0.02
"""Bytes after a pause this long are a new call, even if the last had no reply."""
_BETWEEN_FIRST_TRIES = 1.0
_MOST_HELD = 100


@dataclass(eq=False)
class _Connection:
    peer: str
    to_caller: Writer
    called_at: float = field(default_factory=time.monotonic)
    sent_at: float = 0
    awaits_reply: bool = True
    """A new connection does too, since some servers speak first."""
    is_http: bool = False
    left_at: float = 0
    """When the caller closed it."""


class Relay:
    def __init__(self, fault: dict[str, Any]) -> None:
        self._fault, self._mode = fault, fault["kind"]
        self._callers: list[str] | None = None
        self._carried: dict[_Connection, asyncio.Task[Any] | None] = {}
        self._held: dict[_Connection, float] = {}
        """Since when each has waited for a reply that is held."""
        self._free_at = self._started_at = self._next_first_try = 0.0
        self._calls = self._http_calls = self._connections = 0
        self._turn_of = [0, 1]
        """Which of how many relays this is, behind one Service."""
        self.until = self.lag = 0.0
        self.felt = 0
        """How often the program's own traffic has met the fault."""

    @property
    def jobs(self) -> Jobs:
        return {"start": self.start, "counts": self.counts, "close": self.close, "callers": self.callers}

    async def start(self, order: Order) -> str:
        """For so many seconds; with none, it ends. A check of calls names the `mode`."""
        self._mode, self._started_at = order.get("mode", self._fault["kind"]), time.monotonic()
        self._turn_of = order.get("turn", self._turn_of)
        self.until = self._started_at + order["seconds"]
        return "ok"

    async def callers(self, order: Order) -> str:
        """Behind a Service, the connections of other pods are only carried."""
        self._callers = order["addresses"]
        return "ok"

    async def counts(self, order: Order) -> Order:
        now = time.monotonic()
        held = [
            {
                # A caller that sends again on a shared connection may have given up on the earlier call.
                "seconds": one.left_at - since if one.left_at else now - max(since, one.sent_at),
                "abandoned": bool(one.left_at),
                "is_http": one.is_http,
            }
            for one, since in self._held.items()
        ]
        return {
            "calls": self._calls,
            "http": self._http_calls,
            "connections": self._connections,
            "held": held,
            "felt": self.felt,
            "lag": self.lag,
        }

    async def close(self, order: Order) -> int:
        """Closes the caller's connections, as a server does when it restarts. Gives their number."""
        theirs = [one for one in self._carried if self._is_callers(one) and not one.left_at]
        for connection in theirs:
            connection.to_caller.close()
        return len(theirs)

    async def watch_itself(self) -> None:
        """An ephemeral container is the first to starve on a busy node, and then adds a delay of its own."""
        while True:
            due = time.monotonic() + _TICK
            await asyncio.sleep(_TICK)
            self.lag = max(self.lag, time.monotonic() - due) if due < self.until else self.lag

    async def carry(self, caller: Reader, to_caller: Writer, to: tuple[str, int] | None = None) -> None:
        """Without `to`, the connection was redirected here, and goes on to where it was going."""
        connection = _Connection((to_caller.get_extra_info("peername") or [""])[0], to_caller)
        self._carried[connection] = asyncio.current_task()
        near = to_caller.get_extra_info("socket")
        far, to_callee = socket.socket(near.family), None
        try:
            far.setblocking(False)
            if not to:
                far.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, MARK)
            far.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().sock_connect(far, to or _destination(near))
            callee, to_callee = await asyncio.open_connection(sock=far)
            follows_http = self._fault["kind"].startswith("http")
            requests = (self._http_requests if follows_http else self._requests)(caller, connection)
            async with asyncio.TaskGroup() as group:
                group.create_task(self._pump(requests, to_callee, connection))
                group.create_task(self._pump(self._replies(callee, connection), to_caller, connection))
        except* (OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            # A refusal or a reset must not reach the program as an orderly end.
            with suppress(OSError):
                near.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        finally:
            connection.left_at = connection.left_at or time.monotonic()
            to_caller.close()
            (to_callee or far).close()
            del self._carried[connection]

    def _is_callers(self, connection: _Connection) -> bool:
        return self._callers is None or connection.peer in self._callers

    def _does(self, mode: str, connection: _Connection) -> bool:
        return self._mode == mode and time.monotonic() < self.until and self._is_callers(connection)

    def _by_chance(self, mode: str, connection: _Connection) -> bool:
        return self._does(mode, connection) and random.random() * 100 < self._fault["percent"]

    async def _pump(self, chunks: AsyncIterator[bytes], writer: Writer, connection: _Connection) -> None:
        async for chunk in chunks:
            while chunk:
                is_narrow = self._does("network-bandwidth", connection)
                size = await self._turn(len(chunk)) if is_narrow else len(chunk)
                writer.write(chunk[:size])
                await writer.drain()
                chunk = chunk[size:]
        writer.write_eof()

    async def _turn(self, wanted: int) -> int:
        """All connections share the link, in slices short enough that none is starved."""
        rate = self._fault["kbps"] * 125
        size = min(wanted, max(1, int(rate / 20)))
        self._free_at = max(self._free_at, time.monotonic()) + size / rate
        await self._hold(self._free_at)
        return size

    async def _hold(self, due: float = math.inf) -> None:
        """Nothing is held past the fault's end, which may be brought forward."""
        self.felt += 1
        while (left := min(due, self.until) - time.monotonic()) > 0:
            await asyncio.sleep(min(left, _TICK))

    async def _requests(self, reader: Reader, connection: _Connection) -> AsyncIterator[bytes]:
        async for chunk in chunks_of(reader):
            self._count(chunk, connection)
            if self._does("reset", connection) or self._is_first_try(connection):
                self.felt += 1
                raise ConnectionResetError
            if self._does("error", connection) and REQUEST_LINE.match(chunk):
                self.felt += 1
                await answer_with(503, reader, connection.to_caller)
                break
            if self._does("network-partition", connection):
                await self._hold()
            yield chunk
        connection.left_at = time.monotonic()

    def _count(self, chunk: bytes, connection: _Connection) -> None:
        now, is_http = time.monotonic(), bool(REQUEST_LINE.match(chunk))
        if not (connection.awaits_reply and connection.sent_at):
            connection.called_at, connection.is_http = now, is_http
        is_new = not connection.awaits_reply or now - connection.sent_at > _NEXT_CALL
        if is_new and self._is_callers(connection):
            self._calls += 1
            self._http_calls += is_http
            self._connections += not (is_http or connection.sent_at)
        connection.awaits_reply, connection.sent_at = True, now

    def _is_first_try(self, connection: _Connection) -> bool:
        """No call fails for a while after one has, so a second try gets through, whatever the protocol."""
        if not self._does("first-try-fails", connection) or time.monotonic() < self._next_first_try:
            return False
        # A second try may reach another pod. So their relays take turns, with a quiet second between.
        number, relays = self._turn_of
        if relays > 1 and int(time.time() / _BETWEEN_FIRST_TRIES) % (2 * relays) != 2 * number:
            return False
        self._next_first_try = time.monotonic() + _BETWEEN_FIRST_TRIES
        return True

    async def _replies(self, reader: Reader, connection: _Connection) -> AsyncIterator[bytes]:
        async for chunk in self._late(reader, connection):
            if self._by_chance("connection-reset", connection):
                self.felt += 1
                raise ConnectionResetError
            if self._does("silent", connection):
                self._note_held(connection)
                await self._hold()
            elif self._does("network-partition", connection) or self._by_chance("lost-reply", connection):
                await self._hold()
            connection.awaits_reply = False
            yield chunk

    def _note_held(self, connection: _Connection) -> None:
        """A message that the server pushes, as on a WebSocket, is not one that the caller waits for."""
        is_recent = max(connection.called_at, connection.sent_at) >= self._started_at
        if connection.awaits_reply and is_recent and len(self._held) < _MOST_HELD:
            self._held.setdefault(connection, max(connection.called_at, self._started_at))

    async def _late(self, reader: Reader, connection: _Connection) -> AsyncIterator[bytes]:
        """Reads on while earlier chunks wait, so that a delay is no limit on bandwidth."""
        waiting: asyncio.Queue[tuple[float, bytes | OSError]] = asyncio.Queue(256)

        async def read() -> None:
            try:
                async for chunk in chunks_of(reader):
                    is_slow = self._does("network-delay", connection)
                    await waiting.put((time.monotonic() + self._fault["delay"] if is_slow else 0, chunk))
                await waiting.put((0, b""))
            except OSError as error:
                await waiting.put((0, error))

        reading = asyncio.create_task(read())
        try:
            while (item := await waiting.get())[1]:
                due, chunk = item
                if isinstance(chunk, OSError):
                    raise chunk
                if due:
                    await self._hold(due)
                yield chunk
        finally:
            reading.cancel()

    async def _http_requests(self, reader: Reader, connection: _Connection) -> AsyncIterator[bytes]:
        """Follows HTTP/1 from one request to the next. Anything else passes untouched."""
        while head := await reader.read(1):
            # Only HTTP is waited on for a whole line: another protocol may have none.
            while any(m.startswith(head) and m != head for m in METHODS) and (more := await reader.read(1)):
                head += more
            if head not in METHODS:
                yield head
                break
            head += await reader.readline()
            if not (request := REQUEST_LINE.fullmatch(head)):
                yield head
                break
            while not head.endswith(b"\r\n\r\n"):
                head += await reader.readuntil(b"\n")
            if request[1].startswith(self._fault["path"].encode()):
                if self._does("http-error", connection):
                    self.felt += 1
                    await answer_with(self._fault["status"], reader, connection.to_caller)
                    return
                if self._does("http-delay", connection):
                    await self._hold(time.monotonic() + self._fault["delay"])
            yield head
            if re.search(rb"(?im)^upgrade:", head):
                break
            async for chunk in body_of(reader, head):
                yield chunk
        async for chunk in chunks_of(reader):
            yield chunk


def _destination(near: socket.socket) -> tuple[str, int]:
    if near.family == socket.AF_INET:
        raw = near.getsockopt(socket.IPPROTO_IP, _ORIGINAL_DESTINATION, 16)
        return socket.inet_ntop(near.family, raw[4:8]), int.from_bytes(raw[2:4])
    raw = near.getsockopt(socket.IPPROTO_IPV6, _ORIGINAL_DESTINATION, 28)
    return socket.inet_ntop(near.family, raw[8:24]), int.from_bytes(raw[2:4])
