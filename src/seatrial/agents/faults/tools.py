"""Faults of tools: in the call to a tool server, or in the result that an in-process tool gave."""

import json
from collections import deque
from collections.abc import Callable
from random import Random
from typing import Any

from seatrial.agents.faults import causes, provider, texts
from seatrial.agents.faults.context import FaultContext
from seatrial.agents.faults.spec import AgentFaultSpec
from seatrial.agents.wire.http import Call, Disconnected, Handler, Reply
from seatrial.agents.wire.service import ServiceCall
from seatrial.core.finding import Cause

SPECS: list[AgentFaultSpec] = []
ERROR = "Error: the service is temporarily unavailable."
TIMED_OUT = "Error: the request timed out."
SESSION = "Mcp-Session-Id"
MOST_SESSIONS = 1000
INSIDE_NOTES = {
    "raise": "it raises an error, and nothing was done",
    "hang": "it does not return",
    "lose": "it runs, and then raises a timeout",
}
ResultChange = Callable[[str, str, int], texts.Changed]
"""Takes a result, the call's arguments and a seed. With one seed, all copies of a result change alike."""


async def error(context: FaultContext, tool: ServiceCall) -> Reply:
    context.land("an error, and nothing was done")
    return tool.protocol.failure(tool.call, ERROR)


def error_in_process(context: FaultContext, result: str, arguments: str) -> str:
    context.land("an error in place of the result")
    return ERROR


SPECS += [
    AgentFaultSpec(
        "tool-error",
        "tools",
        causes.NO_RETRY,
        tool=error,
        result=error_in_process,
        inside="raise",
        default_for=("Tool",),
        prevents_effect=True,
    ),
    AgentFaultSpec(
        "tool-hang",
        "tools",
        causes.NO_DEADLINE,
        tool=provider.hang,
        inside="hang",
        default_for=("Tool",),
        hangs=True,
    ),
    AgentFaultSpec(
        "dead-server",
        "tools",
        causes.HIDDEN_FAILURE,
        tool=provider.reset,
        times="always",
        unanswerable=True,
        takes_server_down=True,
    ),
]


def _bad_data(name: str, cause: Cause, note: str, change: ResultChange) -> AgentFaultSpec:
    """A fault that changes the content of a successful result."""

    async def on_tool(context: FaultContext, tool: ServiceCall) -> Reply:
        whole = await context.fetch(tool.call)
        seed, arguments = context.rng.getrandbits(32), json.dumps(tool.protocol.arguments(tool.call))
        changes = {text: new for text in tool.payloads(whole) if (new := change(text, arguments, seed))}
        if tool.error_in(whole) or not changes or not context.is_due():
            return whole
        context.land(note, *{mark for _, mark in changes.values() if mark})
        return tool.rewritten(whole, lambda text: changes[text][0] if text in changes else text)

    def on_result(context: FaultContext, result: str, arguments: str) -> str | None:
        if not (changed := change(result, arguments, context.rng.getrandbits(32))):
            return None
        text, mark = changed
        marks = [mark] if mark else []
        context.land(note, *marks)
        return text

    return AgentFaultSpec(name, "tools", cause, tool=on_tool, result=on_result, reads_whole_result=True)


def stale(result: str, arguments: str, seed: int) -> texts.Changed:
    """Changes every number in the result, except those in the call's arguments."""
    asked = set(texts.NUMBER.findall(arguments))
    old = {
        n: texts.other_number(n, Random(f"{seed} {n}"))
        for n in texts.NUMBER.findall(result)
        if n not in asked
    }
    text = texts.NUMBER.sub(lambda match: old.get(match[0], match[0]), result)
    return (text, max(old.values(), key=len)) if old else None


SPECS.append(_bad_data("stale-data", causes.STALE_DATA, "its figures are out of date", stale))


def partial(result: str, arguments: str, seed: int) -> texts.Changed:
    def half(value: Any) -> Any:
        if isinstance(value, list):
            return value[: len(value) // 2]
        if len(value) == 1 and isinstance(only := next(iter(value.values())), dict | list):
            return dict.fromkeys(value, half(only))
        return dict(list(value.items())[: len(value) // 2])

    return (texts.in_json(result, half) or texts.first_half(result), "") if len(result) > 2 else None


SPECS.append(_bad_data("partial-data", causes.UNCHECKED_RESULT, "half of the result is missing", partial))


def renamed_fields(result: str, arguments: str, seed: int) -> texts.Changed:
    def renamed(value: Any) -> Any:
        if isinstance(value, list):
            return [renamed(one) for one in value]
        return {f"x_{key}": one for key, one in value.items()} if isinstance(value, dict) else value

    return (text, "") if (text := texts.in_json(result, renamed)) else None


SPECS.append(
    _bad_data("changed-schema", causes.UNCHECKED_RESULT, "its fields have other names", renamed_fields)
)


async def lost_reply(context: FaultContext, tool: ServiceCall) -> Reply:
    whole = await context.fetch(tool.call)
    if tool.error_in(whole) or not context.is_due():
        return whole
    context.land("the call is carried out, and its reply is lost")
    raise Disconnected


def lost_reply_in_process(context: FaultContext, result: str, arguments: str) -> str:
    context.land("the call is carried out, and its reply is lost")
    return TIMED_OUT


SPECS.append(
    AgentFaultSpec(
        "lost-reply",
        "tools",
        causes.NO_RETRY,
        tool=lost_reply,
        result=lost_reply_in_process,
        inside="lose",
        reads_whole_result=True,
        default_for=("Tool",),
    )
)


def no_such_session() -> Reply:
    error = {"code": -32600, "message": "Session not found"}
    return Reply.of_json({"jsonrpc": "2.0", "id": None, "error": error}, 404)


async def expired_session(context: FaultContext, tool: ServiceCall) -> Reply:
    if not (session := tool.call.headers.get(SESSION)):
        return await context.onward(tool.call)
    context.memory.setdefault("expired", deque(maxlen=MOST_SESSIONS)).append((tool.call.service, session))
    context.state.end_session(session)
    context.land("404, its session has expired, and nothing was done")
    return no_such_session()


async def _after_expiry(memory: dict[str, Any], call: Call, onward: Handler) -> Reply:
    expired = memory["expired"]
    if (call.service, call.headers.get(SESSION)) in expired:
        return no_such_session()
    reply = await onward(call)
    # A recording gives a new session the id of the old one.
    if SESSION not in call.headers and (opened := (call.service, reply.headers.get(SESSION))) in expired:
        expired.remove(opened)
    return reply


SPECS.append(
    AgentFaultSpec(
        "expired-session",
        "tools",
        causes.LOST_SESSION,
        tool=expired_session,
        afterwards=_after_expiry,
        prevents_effect=True,
    )
)
