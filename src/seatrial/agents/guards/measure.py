"""Measures a policy on recorded traffic: what each guard, taken alone, would have stopped."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist

from seatrial.agents.guards.context import GuardContext, task_of
from seatrial.agents.guards.dry_run import Action, dry_run, needs_a_model
from seatrial.agents.guards.enforcer import in_order, is_listing, note_listing
from seatrial.agents.guards.policy import (
    CrossCheck,
    Deadline,
    Fallback,
    Guard,
    Limits,
    Once,
    Policy,
    Retry,
    Validate,
)
from seatrial.agents.guards.state import LocalState
from seatrial.agents.guards.targets import MODEL, guards_for, request_of, target_of
from seatrial.agents.guards.traffic import Recorded, Traffic
from seatrial.agents.wire.model import ModelCall

SHOWN = 5
_Z = NormalDist().inv_cdf(0.975)


@dataclass
class Measurement:
    guard: Guard
    stopped: list[tuple[int, int]] = field(default_factory=list)
    """For each conversation that it checked: the calls that it would stop, and those that it checked."""
    acted: list[tuple[int, int]] = field(default_factory=list)
    """The same, for whatever else it would do, such as ask again."""
    examples: dict[bool, list[str]] = field(default_factory=lambda: {True: [], False: []})
    """By whether the call would be stopped."""
    notes: dict[str, None] = field(default_factory=dict)

    def add(self, conversation: Sequence[tuple[str, Action | None]]) -> None:
        actions = [(place, action) for place, action in conversation if action]
        stops = sum(action.stops for _, action in actions)
        self.stopped.append((stops, len(conversation)))
        self.acted.append((len(actions) - stops, len(conversation)))
        for place, action in actions:
            if len(examples := self.examples[action.stops]) < SHOWN:
                examples.append(f"{place}: {action.reason}")


async def measure(policy: Policy, traffic: Traffic) -> list[Measurement]:
    guards = in_order(list(dict.fromkeys(policy.guards)))
    found = {_same_slot(guard): Measurement(guard) for guard in guards}
    shared = GuardContext(lambda *_: None)
    for calls in traffic.calls():
        # Nothing in a record may tell two users apart, so no state passes between conversations.
        context = replace(shared, state=LocalState(lambda: 0))
        seen: dict[str, list[tuple[str, Action | None]]] = {}
        for recorded in calls:
            if recorded.exchange:
                recorded.exchange.request = request_of(recorded.call, guards) or recorded.exchange.request
            if recorded.reply and is_listing(recorded.call):
                note_listing(context, recorded.call, recorded.reply)
            for guard in guards_for(recorded.exchange.request, guards) if recorded.exchange else ():
                slot = _same_slot(guard)
                if why := _why_not_measured(guard, recorded):
                    found[slot].notes[why] = None
                elif recorded.exchange and _is_its_agent(guard, recorded):
                    found[slot].notes |= dict.fromkeys(_caveats(guard, recorded))
                    action = await dry_run(guard, context, recorded.exchange)
                    if action and isinstance(guard, Once):
                        # A repeat that gets the first reply does not reach the tool either.
                        action = action._replace(stops=True)
                    seen.setdefault(slot, []).append((recorded.place, action))
        for slot, conversation in seen.items():
            found[slot].add(conversation)
    return list(found.values())


def _same_slot(guard: Guard) -> str:
    """`guards_for` may give a copy of a guard, with `idempotent` set."""
    return guard.model_dump_json(exclude={"idempotent"})


def _is_its_agent(guard: Guard, recorded: Recorded) -> bool:
    request = recorded.exchange.request if recorded.exchange else None
    return not isinstance(request, ModelCall) or getattr(guard, "prompt", "") in request.prompt.system


def _why_not_measured(guard: Guard, recorded: Recorded) -> str:
    assert recorded.exchange
    request = recorded.exchange.request
    if needs_a_model(guard):
        return "It asks a language model, and nothing is sent."
    if isinstance(guard, Deadline) and recorded.exchange.longest_wait is None:
        return "It needs pairs with `seconds`, and cannot measure the pauses in a stream."
    if isinstance(guard, Retry | Fallback) and recorded.is_from_messages:
        return "A conversation does not hold the calls that failed. It needs pairs."
    if isinstance(guard, Limits) and not (guard.calls or guard.repeats) and recorded.is_from_messages:
        return "A conversation has no counts of tokens. It needs pairs."
    if isinstance(guard, CrossCheck) and isinstance(request, ModelCall) and request.prompt.held_remotely:
        return "It does not check calls whose history the provider holds."
    return ""


def _caveats(guard: Guard, recorded: Recorded) -> Iterator[str]:
    if isinstance(guard, Once):
        yield f"Times are not known, so each repeat in a conversation counts as within {guard.seconds:g} s."
        if recorded.is_alone:
            yield "A pair that names no `conversation` stands alone, so it is never seen to be a repeat."
    if isinstance(guard, Limits) and (guard.calls or guard.tokens) and not task_of(recorded.call):
        yield "Where no task is named, `calls` counts since the last answer, and `tokens` is not measured."
    if isinstance(guard, Validate | CrossCheck):
        yield "A call counts as stopped if it would be refused when a second try gets the same reply."
    if recorded.is_from_messages and target_of(guard) == MODEL:
        if isinstance(guard, Validate):
            yield "A conversation does not show whether a reply was cut off."
        if isinstance(guard, Validate) and recorded.lacks_tools:
            yield "Where a line has no `tools`, unknown tools and broken schemas are not seen."
        if isinstance(guard, CrossCheck) and recorded.lacks_tools:
            yield "Where a line has no `tools`, what their descriptions say counts as unsupported."


def interval(groups: Sequence[tuple[int, int]]) -> tuple[float, float]:
    """Wilson's 95% interval of a share, from the hits and the size of each group.

    The calls of one conversation are alike. So the sample's size is divided by the design effect (Kish).
    """
    total = sum(size for _, size in groups)
    share, size = sum(hits for hits, _ in groups) / total, float(total)
    if share in (0, 1) or len(groups) == 1:
        # The data cannot show how alike they are, so each conversation counts once.
        size = len(groups)
    elif squares := sum((hits - share * count) ** 2 for hits, count in groups):
        size = min(size, share * (1 - share) * total**2 / squares)
    middle = share + _Z**2 / (2 * size)
    spread = _Z * math.sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2))
    return max((middle - spread) / (1 + _Z**2 / size), 0), min((middle + spread) / (1 + _Z**2 / size), 1)


def lines_of(measurements: Sequence[Measurement]) -> Iterator[tuple[int, str]]:
    """The report, with each line's depth."""
    yield 0, "Each guard is taken alone. The ranges are 95% intervals."
    for one in measurements:
        target = getattr(one.guard, "prompt", "") or target_of(one.guard)
        yield 0, ""
        yield 0, f"{one.guard.guard} on {target}"
        if not one.stopped:
            yield 1, f"Not measured. {' '.join(one.notes) or 'It applies to no recorded call.'}"
            continue
        never_stops = isinstance(one.guard, Retry | Fallback)
        for stops, verb, groups in ((True, "stop", one.stopped), (False, "step in on", one.acted)):
            if stops != never_stops or one.examples[stops]:
                yield 1, f"Would {verb} {_share(groups, 'calls')},"
                yield 1, f"in {_share([(min(hits, 1), 1) for hits, _ in groups], 'conversations')}."
                yield from ((2, example) for example in one.examples[stops])
        yield from ((1, note) for note in one.notes)


def _share(groups: Sequence[tuple[int, int]], unit: str) -> str:
    hits, total = sum(hits for hits, _ in groups), sum(size for _, size in groups)
    low, high = interval(groups)
    return f"{hits:,} of {total:,} {unit} ({hits / total:.1%}; {low:.1%} to {high:.1%})"
