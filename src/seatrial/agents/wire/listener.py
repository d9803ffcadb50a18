"""The side of the proxy that the app talks to."""

import logging
import socket
import struct
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress

from aiohttp import web
from multidict import CIMultiDict

from seatrial.agents.wire.http import Call, Disconnected, Handler, Reply, refusal
from seatrial.core.errors import InputError

LARGEST_REQUEST = 512 << 20
_QUIET = logging.getLogger("seatrial.wire")
"""aiohttp would log a malformed request with its headers, and so with its key."""
_QUIET.disabled = True


@asynccontextmanager
async def listening(
    handler: Handler, host: str = "127.0.0.1", port: int = 0, *, finish_within: float = 0.05
) -> AsyncIterator[str]:
    """Serves the handler, and yields its address. When a client disconnects, its call is cancelled.

    At the end it takes no new calls, and gives those under way `finish_within` seconds.
    """
    server = web.Server(
        lambda request: _serve(request, handler),
        handler_cancellation=True,
        auto_decompress=False,
        access_log=None,
        logger=_QUIET,
        max_line_size=65536,
        max_field_size=65536,
    )
    runner = web.ServerRunner(server, shutdown_timeout=finish_within)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=1024).start()
        except OSError as error:
            raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


async def _serve(request: web.BaseRequest, handler: Handler) -> web.StreamResponse:
    try:
        reply = await _answer(request, handler)
        if reply.stream is None:
            return web.Response(status=reply.status, headers=reply.headers, body=reply.body or None)
        response = web.StreamResponse(status=reply.status, headers=reply.headers)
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
