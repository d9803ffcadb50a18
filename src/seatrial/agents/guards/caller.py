"""Identifies the sender of a call. Every part of the call counts, except those known to change in a retry."""

import hashlib
import re
from typing import Any

from seatrial.agents.wire import a2a, mcp
from seatrial.agents.wire.http import Reply
from seatrial.agents.wire.service import ServiceCall
from seatrial.agents.wire.types import dict_at

_PER_ATTEMPT = frozenset(
    (
        # The connection, and how the body is sent.
        *("accept-encoding", "connection", "content-length", "date", "expect", "keep-alive"),
        # It names the replica that was called, and is not sent on.
        "host",
        *("proxy-connection", "te", "transfer-encoding"),
        # Headers in which SDKs and proxies give the attempt's number, or the time that is left.
        *("amz-sdk-request", "retry-attempt", "x-retry-count", "x-stainless-retry-count"),
        *("x-stainless-read-timeout", "x-stainless-timeout", "x-request-start"),
        *("x-envoy-attempt-count", "x-envoy-expected-rq-timeout-ms"),
        # Spans whose trace is named in another header.
        *("x-b3-parentspanid", "x-b3-spanid", "x-datadog-parent-id"),
        # MCP clients derive this from the request's id.
        "progresstoken",
    )
)
_SPANS = {
    "traceparent": r"-[0-9a-f]{16}-\w\w$",
    "b3": r"-.*",
    "sentry-trace": r"-.*",
    "uber-trace-id": r"(:|%3A).*",
    "x-amzn-trace-id": r";?(Parent|Self)=[^;]*",
    "x-cloud-trace-context": r"/.*",
    "tracestate": r"(?<=[=;])p:[0-9a-f]{16}",
}
"""A retry is a new span of the same trace. These match the span's part of each header."""
_CREDENTIALS = re.compile(r"cookie|session|token|auth|csrf|xsrf|jwt|secret|api-?key", re.IGNORECASE)


def caller_of(request: ServiceCall) -> list[Any]:
    """Returns plain data that differs for any two calls whose callers can be told apart."""
    call = request.call
    # The path counts too, since it may hold a session id or a key.
    return [call.method, call.path, _stable_fields(list(call.headers.items())), _in_body(request)]


def without_credentials(whole: Reply) -> Reply:
    """Removes credentials from a reply that is kept for reuse.

    Two callers who send identical calls cannot be told apart, so one must not get the other's credentials.
    """
    shared = whole.with_body(whole.body)
    for name in whole.headers:
        if _CREDENTIALS.search(name):
            shared.headers.popall(name, None)
    return shared


def _in_body(request: ServiceCall) -> Any:
    """The parts of the body that may identify the caller. The id of the single message is left out."""
    if request.protocol is mcp:
        return _stable_fields(list(dict_at(dict_at(request.call.json, "params"), "_meta").items()))
    if request.protocol is a2a:
        params = dict_at(request.call.json, "params") or request.call.json
        message = {
            k: v for k, v in dict_at(params, "message").items() if k not in ("messageId", "message_id")
        }
        return [request.call.json.get("method"), params | {"message": message}]
    # `arguments` reads a body as text, in which different bytes can look the same.
    return hashlib.sha256(request.call.body).hexdigest() if request.call.json is None else None


def _stable_fields(fields: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    kept = []
    for written, value in fields:
        name = written.lower()
        if name in _SPANS and isinstance(value, str):
            kept.append((name, re.sub(_SPANS[name], "", value)))
        elif name not in _PER_ATTEMPT:
            kept.append((name, value))
    return sorted(kept, key=lambda field: field[0])
