"""Checks the form of a reply, and asks again. A stream is held back until it has been checked."""

from typing import Any

from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.policy import Validate
from seatrial.agents.guards.repeats import risk_of_repeating
from seatrial.agents.wire import mcp
from seatrial.agents.wire.http import Disconnected, Handler, Reply, parse_json
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import AnyCall, ServiceCall, documents

_UNFINISHED = {
    "length": "the answer was cut at the token limit",
    "filtered": "a content filter cut the answer",
    "cut": "the stream ended before the answer did",
    "error": "the answer ended in an error",
}


async def validate(guard: Validate, context: GuardContext, request: AnyCall, onward: Handler) -> Reply:
    for tries_left in reversed(range(guard.tries)):
        reply = await onward(request.call)
        if not reply.ok:
            return reply
        quoted = ""
        try:
            whole = await reply.whole()
            flaw = (
                _flaw_in_model_reply(request, whole)
                if isinstance(request, ModelCall)
                else _flaw_in_service_reply(guard, request, whole)
            )
            if flaw and isinstance(request, ServiceCall):
                quoted = request.error_in(whole)
        except Disconnected:
            flaw = "the connection was lost in the middle of the answer"
        if not flaw:
            return whole
        if tries_left and (risk := risk_of_repeating(guard, context, request, reply)):
            why = f"{flaw}; it is not sent again, since {risk}"
            return context.refuse("validate", request, why, quoted)
        if tries_left:
            context.acted("validate", f"{flaw}, so it is asked again", False)
    return context.refuse("validate", request, flaw, quoted)


def _flaw_in_model_reply(request: ModelCall, whole: Reply) -> str:
    if (output := request.parse_reply(whole)) is None:
        return "the answer cannot be read"
    if output.refusal:
        return ""  # The provider says so plainly, and the app may handle that.
    if output.ending != "stop":
        return _UNFINISHED[output.ending]
    if not (
        output.text.strip() or output.calls or output.opaque_items or request.call.json.get("background")
    ):
        return "the answer is empty"
    for call in output.calls:
        if call.name not in request.prompt.tools and not request.prompt.may_have_more_tools:
            return f"there is no tool {call.name}"
        if flaw := _flaw_in_arguments(call.arguments, request.prompt.tools.get(call.name)):
            return f"the arguments of {call.name} {flaw}"
    return ""


def _flaw_in_arguments(text: str, schema: Any) -> str:
    from jsonschema import Draft202012Validator
    from referencing import Registry

    if not isinstance(schema, dict):
        return ""
    if not isinstance(arguments := parse_json(text or "{}"), dict):
        return "are not a JSON object"
    try:
        # With an empty registry, a schema's references are never fetched.
        error = next(Draft202012Validator(schema, registry=Registry()).iter_errors(arguments), None)
    except Exception:  # A mistake in the app's own schema is no reason to stop a call.
        return ""
    return f"break its schema at {error.json_path} ({error.validator})" if error else ""


def _flaw_in_service_reply(guard: Validate, service: ServiceCall, whole: Reply) -> str:
    if service.protocol is mcp and not mcp.is_final(documents(whole)):
        return ""
    if service.error_in(whole):
        # The language model can read a tool's error. A peer's error is easily taken for an empty success.
        return "the peer reported an error" if service.to_peer else ""
    payloads = service.payloads(whole)
    if service.to_peer:
        return "its answer is garbled" if any("\ufffd" in payload for payload in payloads) else ""
    results = [found for payload in payloads if isinstance(found := parse_json(payload), dict)]
    missing = [field for field in guard.fields if not any(field in result for result in results)]
    return f"the result lacks {', '.join(missing)}" if missing else ""
