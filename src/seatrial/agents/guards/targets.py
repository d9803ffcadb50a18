"""Which of a policy's guards apply to a call."""

from collections.abc import Sequence
from dataclasses import replace

from seatrial.agents.guards.policy import Guard, Once, Retry, Validate
from seatrial.agents.wire import plain
from seatrial.agents.wire.http import Call
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import AnyCall, ServiceCall

MODEL = "Provider/model"


def target_of(guard: Guard) -> str:
    return getattr(guard, "target", MODEL)


def request_of(call: Call, guards: Sequence[Guard]) -> AnyCall | None:
    """A call that only looks like a model call is a tool's, if a guard names its route."""
    if (request := ModelCall.of(call)) is None:
        return ServiceCall.of(call)
    tool = ServiceCall.of(replace(call, role="tool")) if call.role == "any" and _has_routes(guards) else None
    return tool if tool and any(_fits(guard, tool) for guard in guards) else request


def _has_routes(guards: Sequence[Guard]) -> bool:
    """Saves parsing a model call's body a second time."""
    return any(target_of(guard).startswith("Tool/POST ") for guard in guards)


def guards_for(request: AnyCall, guards: Sequence[Guard]) -> list[Guard]:
    if isinstance(request, ModelCall):
        return [guard for guard in guards if target_of(guard) == MODEL]
    # A guard that names `/orders/search` takes that route from one of its kind that names `/orders/ID`.
    named = {guard.guard for guard in guards if target_of(guard) == request.target}
    exact = (request.target, "Peer/*" if request.to_peer else "Tool/*")
    found = [
        guard
        for guard in guards
        if target_of(guard) in exact or (guard.guard not in named and _fits(guard, request))
    ]
    if not (onces := [guard for guard in found if isinstance(guard, Once)]):
        return found
    # A second `once` would wait for the first, which waits for it.
    longest = max(onces, key=lambda guard: guard.seconds)
    found = [guard for guard in found if guard is longest or not isinstance(guard, Once)]
    if all(guard.target == exact[1] for guard in onces):
        return found
    # A tool that `once` names has an effect, and `once` does not see the retries behind it.
    return [
        guard.model_copy(update={"idempotent": False}) if isinstance(guard, Retry | Validate) else guard
        for guard in found
    ]


def _fits(guard: Guard, request: ServiceCall) -> bool:
    return request.protocol is plain and not request.to_peer and plain.fits(target_of(guard), request.target)
