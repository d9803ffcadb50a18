"""Tells the proxy where else the app connects, so that the survey can warn of calls that go past it."""

from __future__ import annotations

import functools

from . import proxy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MOST_HOSTS = 200
_LOOKUPS = frozenset(("socket.getaddrinfo", "socket.gethostbyname"))
_MODEL_ROUTES = (
    "/chat/completions",
    "/v1/responses",
    "/v1/messages",
    ":generateContent",
    ":streamGenerateContent",
)
_told: set[tuple[str, str, str]] = set()


def _report(host: str, how: str) -> None:
    # The proxy hears nothing between a server's tasks, so a host is reported until it has answered.
    key = (proxy.address()[1], host, how)
    if key not in _told and len(_told) < MOST_HOSTS and proxy.tell({"host": host, "how": how}).get("noted"):
        _told.add(key)


def on_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _LOOKUPS:
        return
    host = arguments[0].decode(errors="replace") if isinstance(arguments[0], bytes) else arguments[0]
    # A report looks up the proxy's own host, which must not be reported in turn.
    if isinstance(host, str) and "." in host and host not in proxy.address()[0]:
        _report(host, "lookup")


def _httpx(module: Any) -> None:
    """The providers' SDKs use httpx. It shows what no lookup does: a gateway, or a call by HTTPS_PROXY."""

    def note(request: Any) -> None:
        host = request.url.netloc.decode()
        is_model_call = request.method == "POST" and request.url.path.endswith(_MODEL_ROUTES)
        if is_model_call and host != proxy.address()[0]:
            _report(host, "model call")

    def noting(send: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(send)
        def plain(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
            note(request)
            return send(client, request, *args, **kwargs)

        return plain

    def noting_async(send: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(send)
        async def awaited(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
            note(request)
            return await send(client, request, *args, **kwargs)

        return awaited

    module.Client.send = noting(module.Client.send)
    module.AsyncClient.send = noting_async(module.AsyncClient.send)


PATCHES = {"httpx._client": _httpx, "httpx2._client": _httpx}
