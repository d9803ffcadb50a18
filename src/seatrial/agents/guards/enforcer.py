"""Applies a policy as one layer of the proxy, in trials and in production alike."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from seatrial.agents.guards import cross_check, limits, once, retries, validation
from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.mcp_relay import McpRelay
from seatrial.agents.guards.policy import Guard, Policy
from seatrial.agents.guards.repeats import runs_remote_tools
from seatrial.agents.guards.targets import guards_for, request_of
from seatrial.agents.wire import mcp
from seatrial.agents.wire.http import Call, Handler, Reply, stacked
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import AnyCall, ServiceCall, documents, is_rpc

_GUARDS: dict[str, Callable[[Any, GuardContext, Any, Handler], Awaitable[Reply]]] = {
    "limits": limits.limits,
    "once": once.once,
    "inspector": cross_check.inspector,
    "cross-check": cross_check.cross_check,
    "validate": validation.validate,
    "fallback": retries.fallback,
    "retry": retries.retry,
    "deadline": retries.deadline,
}
"""Guards apply in this order from the app outward, whatever the file's order, so each retry has a deadline.
"""


def in_order(guards: list[Guard]) -> list[Guard]:
    return sorted(guards, key=lambda guard: list(_GUARDS).index(guard.guard))


async def apply(guard: Guard, context: GuardContext, request: AnyCall, call: Call, onward: Handler) -> Reply:
    if isinstance(request, ModelCall):
        # An outer guard may have replaced the call, as `fallback` does.
        if call is not request.call:
            request = ModelCall(call, request.dialect)
        if guard.guard in ("inspector", "cross-check") and runs_remote_tools(request):
            onward = _sending_once(onward)
    return await _GUARDS[guard.guard](guard, context, request, onward)


def _sending_once(onward: Handler) -> Handler:
    """A check that asks again gets the same answer, since the provider would run its tools again."""
    first: list[Reply] = []

    async def send(call: Call) -> Reply:
        if not ((request := ModelCall.of(call)) and runs_remote_tools(request)):
            return await onward(call)
        if not first:
            first.append(await (await onward(call)).whole())
        return first[0]

    return send


def is_listing(call: Call) -> bool:
    return is_rpc(call) and call.json.get("method") == "tools/list"


def note_listing(context: GuardContext, call: Call, whole: Reply) -> None:
    for tool, idempotent in mcp.declared_idempotence(documents(whole)):
        context.idempotent[call.service, tool] = idempotent


class Enforcer:
    def __init__(self, policy: Policy, context: GuardContext) -> None:
        self._guards, self._context = in_order(list(dict.fromkeys(policy.guards))), context
        self._relay = McpRelay()

    async def layer(self, call: Call, onward: Handler) -> Reply:
        if (request := request_of(call, self._guards)) is None:
            if is_listing(call):
                reply = await onward(call)
                return reply.observed(lambda whole, _: note_listing(self._context, call, whole))
            if is_rpc(call) and "method" not in call.json:
                self._relay.note_answer(call)
            return await onward(call)
        layers = [
            partial(apply, guard, self._context, request) for guard in guards_for(request, self._guards)
        ]
        is_mcp = isinstance(request, ServiceCall) and request.protocol is mcp
        if layers and is_mcp and "text/event-stream" in call.headers.get("Accept", ""):
            return await self._relay.around(partial(stacked, layers), call, onward)
        return await stacked(layers, onward)(call)
