"""Finds what a guard would have done about a call that is already over. Nothing is sent."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.enforcer import apply
from seatrial.agents.guards.policy import Deadline, Guard, InspectorGuard
from seatrial.agents.wire.http import Call, Disconnected, Reply, Stream
from seatrial.agents.wire.service import AnyCall


@dataclass
class Exchange:
    request: AnyCall
    reply: Reply | None = None
    """What arrived of the reply. None if nothing did."""
    is_cut: bool = False
    """The connection was lost in the middle of the reply."""
    longest_wait: float | None = None
    """The seconds that a deadline would have applied to, if they are known."""


class Action(NamedTuple):
    reason: str
    stops: bool
    """The call would be refused, if a second try got the same reply."""


def needs_a_model(guard: Guard) -> bool:
    return isinstance(guard, InspectorGuard)


async def dry_run(guard: Guard, context: GuardContext, exchange: Exchange) -> Action | None:
    """Runs the guard's own code, and answers each of its tries with the reply that really came."""
    if isinstance(guard, Deadline):
        is_late = (exchange.longest_wait or 0) > guard.seconds
        return Action(f"no answer within {guard.seconds:g} s", stops=True) if is_late else None
    actions: list[Action] = []

    async def recorded(call: Call) -> Reply:
        if (reply := exchange.reply) is None:
            raise Disconnected
        if exchange.is_cut:
            return Reply(reply.status, reply.headers.copy(), stream=_cut_after(reply.body))
        return replace(reply, headers=reply.headers.copy())

    quiet = replace(context, acted=lambda _, what, stops: actions.append(Action(what, stops)), sleep=_no_wait)
    with suppress(Disconnected):
        await apply(guard, quiet, exchange.request, exchange.request.call, recorded)
    return max(actions, key=lambda action: action.stops, default=None)


async def _cut_after(body: bytes) -> Stream:
    yield body
    raise Disconnected


async def _no_wait(seconds: float) -> None:
    return
