"""Sends a call on, and gives back the reply exactly as it comes."""

import urllib.request
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from seatrial.agents.wire.address import checked_url, is_loopback, shown
from seatrial.agents.wire.http import SEATRIAL_HEADER, Call, Disconnected, Reply, Stream, refusal
from seatrial.core.errors import InputError

HOP_BY_HOP = frozenset(
    "connection keep-alive proxy-connection proxy-authorization te trailer transfer-encoding upgrade".split()  # noqa: SIM905
)
_NOT_SENT_ON = HOP_BY_HOP | {"host", "content-length", "expect"}
NOT_AZURE = (
    "a client for Azure took its address from OPENAI_BASE_URL or OPENAI_API_BASE, which lead to OpenAI. "
    'Under agents.env, set AZURE_OPENAI_ENDPOINT, and set OPENAI_API_KEY to ""'
)
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE")
READ_AT_ONCE = 256 << 10
CONNECT_SECONDS = 30
IDLE_SECONDS = 4
"""Common servers close an idle connection after 5 s. Closing it sooner avoids a race with its reuse."""


@asynccontextmanager
async def session() -> AsyncIterator[aiohttp.ClientSession]:
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=IDLE_SECONDS),
        timeout=aiohttp.ClientTimeout(total=None, sock_connect=CONNECT_SECONDS),
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
        max_line_size=65536,
        max_field_size=65536,
    ) as client:
        yield client


class Upstream:
    def __init__(self, client: aiohttp.ClientSession, url: str, *, refuses_azure: bool = False) -> None:
        """With `refuses_azure`, a call that carries a key for Azure is not sent on."""
        try:
            parts = urlsplit(checked_url(url))
        except ValueError as error:
            raise InputError(f"the upstream: {error}") from None
        self._client, self.url, self._refuses_azure = client, url, refuses_azure
        self._base, self._query = f"{parts.scheme}://{parts.netloc}{parts.path}", parts.query
        host = parts.hostname or ""
        direct = is_loopback(host) or urllib.request.proxy_bypass(host)
        self._proxy = None if direct else urllib.request.getproxies().get(parts.scheme)

    def _address(self, path: str) -> URL:
        route, mark, query = path.partition("?")
        query = "&".join(filter(None, (self._query, query)))
        whole = self._base.rstrip("/") + route if route else self._base
        return URL(whole + ("?" if query else mark) + query, encoded=True)

    async def __call__(self, call: Call) -> Reply:
        if self._refuses_azure and ("api-key" in call.headers or "api-version=" in call.path):
            return refusal(400, NOT_AZURE)
        headers = [(name, value) for name, value in call.headers.items() if name.lower() not in _NOT_SENT_ON]
        try:
            response = await self._client.request(
                call.method,
                self._address(call.path),
                headers=CIMultiDict(headers),
                data=call.body or None,
                allow_redirects=False,
                proxy=self._proxy,
                middlewares=None if call.method in _SAFE_METHODS else (_never_again,),
            )
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            why = getattr(error, "strerror", None) or "no answer"
            problem = {"type": "seatrial", "message": f"seatrial: cannot reach {shown(self.url)}: {why}"}
            return Reply.of_json({"type": "error", "error": problem}, 502, [(SEATRIAL_HEADER, "unreachable")])
        except (aiohttp.ClientError, OSError):
            raise Disconnected from None
        kept = [(name, value) for name, value in response.headers.items() if name.lower() not in HOP_BY_HOP]
        reply = Reply(response.status, CIMultiDict(kept))
        if response.content.is_eof() or (response.content_length or READ_AT_ONCE) < READ_AT_ONCE:
            reply.body = b"".join([chunk async for chunk in _body(response)])
        else:
            reply.stream = _body(response)
        return reply


async def _never_again(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """After these errors aiohttp would send a PUT or DELETE again, and no guard would see it."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise Disconnected from None


async def _body(response: aiohttp.ClientResponse) -> Stream:
    try:
        async for chunk in response.content.iter_any():
            yield chunk
    except (aiohttp.ClientError, OSError):
        raise Disconnected from None
    finally:
        # This closes the connection if the body was not read to its end.
        response.release()
