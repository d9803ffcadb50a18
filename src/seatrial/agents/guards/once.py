"""Lets a tool call take effect once, however often it is sent."""

from seatrial.agents.guards.caller import caller_of, without_credentials
from seatrial.agents.guards.context import GuardContext, key_of
from seatrial.agents.guards.policy import Once
from seatrial.agents.guards.repeats import is_turned_away
from seatrial.agents.guards.state import LARGEST_REPLY, UNKNOWN, Outcome, StateUnavailable
from seatrial.agents.wire import mcp
from seatrial.agents.wire.http import SEATRIAL_HEADER, Handler, Reply
from seatrial.agents.wire.service import ServiceCall, as_reply_to, documents

_SEND_AGAIN = (307, 308)
"""With 4xx, the statuses which say that the call was not carried out. A 303 says that it was."""


async def once(guard: Once, context: GuardContext, request: ServiceCall, onward: Handler) -> Reply:
    call = request.call
    key = key_of(call.service, request.name, request.protocol.arguments(call), caller_of(request))
    try:
        earlier = await context.state.begin(key, guard.seconds)
    except StateUnavailable as error:
        return context.refuse("once", request, f"it cannot tell whether this is a repeat, since {error}")
    if earlier is not None:
        return _answer_to_repeat(context, request, earlier)
    outcome: Outcome | None = UNKNOWN
    try:
        reply = await (await onward(call)).whole_up_to(LARGEST_REPLY)
        outcome = _outcome(request, reply)
        return reply
    finally:
        context.state.end(key, guard.seconds, outcome)


def _answer_to_repeat(context: GuardContext, request: ServiceCall, earlier: Outcome) -> Reply:
    if not earlier.is_known:
        return context.refuse("once", request, "the same call was sent before, and may have been carried out")
    if earlier.reply is None:
        return context.refuse("once", request, "the same call was carried out before; its reply is not kept")
    context.acted("once", f"a repeat of {request.name} gets the first call's reply", False)
    reply = as_reply_to(earlier.reply, request.call)
    if session := request.call.headers.get("Mcp-Session-Id"):
        reply.headers["Mcp-Session-Id"] = session
    return reply


def _outcome(request: ServiceCall, reply: Reply) -> Outcome | None:
    """None if the server turned the call down, so that it may be sent again."""
    if from_proxy := reply.headers.get(SEATRIAL_HEADER):
        return None if from_proxy == "unreachable" else UNKNOWN
    if reply.status in _SEND_AGAIN or 400 <= reply.status < 500:
        return None
    if reply.status >= 500:
        return None if is_turned_away(reply) else UNKNOWN
    if reply.stream:
        return Outcome(is_known=True)
    if reply.ok and request.protocol is mcp:
        found = documents(reply)
        if not any("result" in document or "error" in document for document in found):
            return UNKNOWN
        if mcp.asks_the_same_again(request.call, found):
            return None
    if reply.ok and request.error_in(reply):
        return None
    return Outcome(is_known=True, reply=without_credentials(reply))
