"""Decides whether a guard may send a call a second time. In doubt it may not."""

import re

from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.policy import Fallback, Retry, Validate
from seatrial.agents.wire import gemini, mcp, plain
from seatrial.agents.wire.http import SEATRIAL_HEADER, Reply
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import AnyCall, ServiceCall
from seatrial.agents.wire.types import dicts

_IDEMPOTENT_METHODS = ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY", "PUT", "DELETE")
_SEARCH = re.compile(r"/_?(search|query|lookup|find)$")


def risk_of_repeating(
    guard: Retry | Validate | Fallback, context: GuardContext, request: AnyCall, reply: Reply | None
) -> str:
    """Why a second call could have a second effect. Empty if it cannot. `reply` is None if it was lost."""
    stated, target = (None, "") if isinstance(guard, Fallback) else (guard.idempotent, guard.target)
    is_named = isinstance(request, ServiceCall) and request.target == target
    if reply and _shows_nothing_was_done(reply, is_named and stated is not False):
        return ""
    if stated is False:
        return "the policy says that it has an effect, and it may have been carried out"
    if isinstance(request, ModelCall):
        risk = "" if stated or not runs_remote_tools(request) else "the provider calls MCP tools for it"
    else:
        risk = "" if stated and is_named else _effect_of(request, context, is_named)
    return risk and f"{risk}, and it may have been carried out"


def runs_remote_tools(request: ModelCall) -> bool:
    """Whether the provider itself calls the app's MCP servers, in the course of this call."""
    body = request.call.json
    if request.dialect is gemini:
        return gemini.has_mcp_servers(body)
    return bool(body.get("mcp_servers")) or any(
        tool.get("type") == "mcp" for tool in dicts(body.get("tools"))
    )


def is_turned_away(reply: Reply) -> bool:
    """Gateways also answer 503, with no Retry-After, when they stop waiting for a call that goes on."""
    return reply.status == 503 and "Retry-After" in reply.headers


def _shows_nothing_was_done(reply: Reply, trusts_any_503: bool) -> bool:
    if SEATRIAL_HEADER in reply.headers:
        return reply.headers[SEATRIAL_HEADER] == "unreachable"
    return reply.status in (408, 429) or is_turned_away(reply) or (reply.status == 503 and trusts_any_503)


def _effect_of(request: ServiceCall, context: GuardContext, is_named: bool) -> str:
    """Where the call shows nothing either way, a guard that names its target vouches for it."""
    call = request.call
    if request.protocol is plain and call.headers.get("Idempotency-Key"):
        return ""
    if request.to_peer:
        return "" if is_named else "it is a message to a peer"
    if request.protocol is mcp:
        idempotent = context.idempotent.get((call.service, request.name))
        if idempotent is None:
            return "" if is_named else f"no listing says that {request.name} is read-only or idempotent"
        return "" if idempotent else f"its server says that {request.name} has an effect"
    if call.method in _IDEMPOTENT_METHODS or (is_named and _SEARCH.search(call.route)):
        return ""
    return f"it is a {call.method} with no Idempotency-Key"
