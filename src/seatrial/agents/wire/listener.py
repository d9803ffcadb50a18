"""The side of the proxy that the app talks to."""

import asyncio
import logging
import socket
import struct
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass

from aiohttp import web
from multidict import CIMultiDict

from seatrial.agents.wire.http import Call, Disconnected, Handler, Reply, refusal
from seatrial.core.errors import InputError

LARGEST_REQUEST = 512 << 20
_QUIET = logging.getLogger("seatrial.wire")
"""aiohttp would log a malformed request with its headers, and so with its key."""
_QUIET.disabled = True


@dataclass
class Drain:
    """How a listener ends without cutting a call. The times are in seconds."""

    accept: float = 0.0
    """It first goes on accepting connections, until load balancers have stopped sending them."""
    idle: float = 0.0
    """A client may be sending on a connection that looks idle, so that is closed only after this silence."""
    finish: float = 0.0
    """The most that it waits after it has stopped accepting."""
    has_begun: bool = False
    _under_way: int = 0
    _quiet_since: float = 0.0

    async def serve(self, request: web.BaseRequest, handler: Handler) -> web.StreamResponse:
        self._under_way += 1
        try:
            return await _serve(request, handler, self)
        finally:
            self._under_way -= 1
            if self.has_begun:
                self._quiet_since = time.monotonic()

    async def run(self, site: web.TCPSite, server: web.Server) -> None:
        self.has_begun = True
        await asyncio.sleep(self.accept)
        await site.stop()
        self._quiet_since = time.monotonic()
        end = self._quiet_since + self.finish
        while (now := time.monotonic()) < end:
            # The pause comes first, so that a connection which was just accepted is counted.
            await asyncio.sleep(0.02)
            is_quiet = now - self._quiet_since >= self.idle and not self._under_way
            if not server.connections or (is_quiet and not any(map(_is_writing, server.connections))):
                break


def _is_writing(connection: web.RequestHandler) -> bool:
    return bool(connection.transport and connection.transport.get_write_buffer_size())


@asynccontextmanager
async def listening(
    handler: Handler, host: str = "127.0.0.1", port: int = 0, *, drain: Drain | None = None
) -> AsyncIterator[str]:
    """Serves the handler, and yields its address. When a client disconnects, its call is cancelled.

    With `drain`, an orderly end lets the calls finish. An exception or a cancellation does not.
    """
    server = web.Server(
        lambda request: drain.serve(request, handler) if drain else _serve(request, handler),
        handler_cancellation=True,
        auto_decompress=False,
        access_log=None,
        logger=_QUIET,
        max_line_size=65536,
        max_field_size=65536,
    )
    runner = web.ServerRunner(server, shutdown_timeout=0.05)
    await runner.setup()
    try:
        try:
            await (site := web.TCPSite(runner, host, port, backlog=1024)).start()
        except OSError as error:
            raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
        if drain:
            await drain.run(site, server)
    finally:
        await runner.cleanup()


async def _serve(
    request: web.BaseRequest, handler: Handler, drain: Drain | None = None
) -> web.StreamResponse:
    try:
        reply = await _answer(request, handler)
        response: web.StreamResponse
        if reply.stream is None:
            response = web.Response(status=reply.status, headers=reply.headers, body=reply.body or None)
        else:
            response = web.StreamResponse(status=reply.status, headers=reply.headers)
        if drain and drain.has_begun:
            # The reply says `Connection: close`, so the client sends its next call on a new connection.
            response.force_close()
        if reply.stream is None:
            return response
        async with aclosing(reply.stream) as stream:
            await response.prepare(request)
            async for chunk in stream:
                await response.write(chunk)
        return response
    except (Disconnected, ConnectionError):
        _reset(request)
        return web.Response()


async def _answer(request: web.BaseRequest, handler: Handler) -> Reply:
    if request.headers.get("Upgrade", "").lower() == "websocket":
        return refusal(501, "WebSockets do not pass through the proxy")
    if not request.raw_path.startswith("/"):
        return refusal(400, "this is a reverse proxy: use its address as the base URL")
    if request.headers.get("Expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.writer.output_size = 0
    body = bytearray()
    while chunk := await request.content.readany():
        body += chunk
        if len(body) > LARGEST_REQUEST:
            return refusal(413, f"the request is larger than {LARGEST_REQUEST >> 20} MB")
    try:
        return await handler(
            Call(request.method, request.raw_path, CIMultiDict(request.headers), bytes(body))
        )
    except (Disconnected, ConnectionError):
        raise
    except Exception as error:
        return refusal(500, f"the proxy failed: {type(error).__name__}")


def _reset(request: web.BaseRequest) -> None:
    if request.transport is not None:
        with suppress(OSError):
            # Without this option, the client would see an orderly close and not a reset.
            raw = request.transport.get_extra_info("socket")
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        request.transport.abort()
