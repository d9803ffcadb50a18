"""Carries a pod's redirected connections on to where they were going, and can slow or answer them."""

import asyncio
import re
import socket
import struct
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

MARK = 0x5EA70000
"""On the relay's own sockets, which the rules let through."""
_ORIGINAL_DESTINATION = 80
_REQUEST = re.compile(rb"[A-Z]+ (?:https?://[^/ ]*)?(\S*) HTTP/1\.\d\r\n")
_METHODS = (b"GET ", b"HEAD ", b"POST ", b"PUT ", b"PATCH ", b"DELETE ", b"OPTIONS ")
_TICK = 0.1
_CHUNK = 1 << 16

Reader = asyncio.StreamReader
Writer = asyncio.StreamWriter


class Relay:
    def __init__(self, fault: dict[str, Any]) -> None:
        self._fault = fault
        self._free_at = 0.0
        self._carried: set[asyncio.Task[Any] | None] = set()
        self.until = self.lag = 0.0
        self.felt = 0
        """How often the program's own traffic has met the fault."""

    def _does(self, kind: str) -> bool:
        return self._fault["kind"] == kind and time.monotonic() < self.until

    async def watch_itself(self) -> None:
        """An ephemeral container is the first to starve on a busy node, and then adds a delay of its own."""
        while True:
            due = time.monotonic() + _TICK
            await asyncio.sleep(_TICK)
            self.lag = max(self.lag, time.monotonic() - due) if due < self.until else self.lag

    async def carry(self, caller: Reader, to_caller: Writer) -> None:
        self._carried.add(asyncio.current_task())
        near = to_caller.get_extra_info("socket")
        far, to_callee, pumps = socket.socket(near.family), None, []
        try:
            far.setblocking(False)
            far.setsockopt(socket.SOL_SOCKET, socket.SO_MARK, MARK)
            far.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().sock_connect(far, _destination(near))
            callee, to_callee = await asyncio.open_connection(sock=far)
            is_http = self._fault["kind"].startswith("http")
            requests = self._requests(caller, to_caller) if is_http else _chunks(caller)
            pumps = [self._pump(requests, to_callee), self._pump(self._late(callee), to_caller)]
            async with asyncio.TaskGroup() as group:
                for pump in pumps:
                    group.create_task(pump)
        except* (OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            # A refusal or a reset must not reach the program as an orderly end.
            with suppress(OSError):
                near.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        finally:
            to_caller.close()
            (to_callee or far).close()
            self._carried.discard(asyncio.current_task())

    async def _pump(self, chunks: AsyncIterator[bytes], writer: Writer) -> None:
        async for chunk in chunks:
            while chunk:
                size = await self._turn(len(chunk)) if self._does("network-bandwidth") else len(chunk)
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

    async def _hold(self, due: float) -> None:
        """Nothing is held past the fault's end."""
        self.felt += 1
        await asyncio.sleep(min(due, self.until) - time.monotonic())

    async def _late(self, reader: Reader) -> AsyncIterator[bytes]:
        """Reads on while earlier chunks wait, so that a delay is no limit on bandwidth."""
        waiting: asyncio.Queue[tuple[float, bytes | OSError]] = asyncio.Queue(256)

        async def read() -> None:
            try:
                async for chunk in _chunks(reader):
                    due = time.monotonic() + self._fault["delay"] if self._does("network-delay") else 0
                    await waiting.put((due, chunk))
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

    async def _requests(self, reader: Reader, answer: Writer) -> AsyncIterator[bytes]:
        """Follows HTTP/1 from one request to the next. Anything else passes untouched."""
        while head := await reader.read(1):
            # Only HTTP is waited on for a whole line: another protocol may have none.
            while any(m.startswith(head) and m != head for m in _METHODS) and (more := await reader.read(1)):
                head += more
            if head not in _METHODS:
                yield head
                break
            head += await reader.readline()
            if not (request := _REQUEST.fullmatch(head)):
                yield head
                break
            while not head.endswith(b"\r\n\r\n"):
                head += await reader.readuntil(b"\n")
            if request[1].startswith(self._fault["path"].encode()):
                if self._does("http-error"):
                    self.felt += 1
                    ending = b"Content-Length: 0\r\nConnection: close\r\n\r\n"
                    answer.write(b"HTTP/1.1 %d Injected\r\n%s" % (self._fault["status"], ending))
                    # To close with its body unread would reset the connection, and lose the answer.
                    async for _ in _chunks(reader):
                        pass
                    return
                if self._does("http-delay"):
                    await self._hold(time.monotonic() + self._fault["delay"])
            yield head
            if re.search(rb"(?im)^upgrade:", head):
                break
            async for chunk in _body(reader, head):
                yield chunk
        async for chunk in _chunks(reader):
            yield chunk


async def _chunks(reader: Reader) -> AsyncIterator[bytes]:
    while chunk := await reader.read(_CHUNK):
        yield chunk


async def _body(reader: Reader, head: bytes) -> AsyncIterator[bytes]:
    async def take(left: int) -> AsyncIterator[bytes]:
        while left:
            if not (chunk := await reader.read(min(left, _CHUNK))):
                raise EOFError
            left -= len(chunk)
            yield chunk

    if not re.search(rb"(?im)^transfer-encoding:.*chunked", head):
        length = re.search(rb"(?im)^content-length:\s*(\d+)", head)
        async for chunk in take(int(length[1]) if length else 0):
            yield chunk
        return
    size = 1
    while size:
        yield (line := await reader.readuntil(b"\n"))
        size = int(line.partition(b";")[0], 16)
        async for chunk in take(size and size + 2):
            yield chunk
    while line.strip():
        yield (line := await reader.readuntil(b"\n"))


def _destination(near: socket.socket) -> tuple[str, int]:
    if near.family == socket.AF_INET:
        raw = near.getsockopt(socket.IPPROTO_IP, _ORIGINAL_DESTINATION, 16)
        return socket.inet_ntop(near.family, raw[4:8]), int.from_bytes(raw[2:4])
    raw = near.getsockopt(socket.IPPROTO_IPV6, _ORIGINAL_DESTINATION, 28)
    return socket.inet_ntop(near.family, raw[8:24]), int.from_bytes(raw[2:4])
