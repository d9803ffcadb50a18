"""The rule-based planner for agent apps."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from seatrial.agents.app_files import AppFiles
from seatrial.agents.faults.catalogue import KINDS
from seatrial.agents.faults.causes import BROKEN_THREAD, FALSE_ALARM, HIDDEN_FAILURE, NO_RETRY
from seatrial.agents.faults.fault import AgentFault
from seatrial.agents.planning import heuristics
from seatrial.agents.planning.repairs import (
    CROSS_CHECKED,
    EDIT,
    as_repair,
    extension_repair,
    guard_that_refused,
    guards_in,
    guards_to_try,
    slot,
    with_safeguard,
)
from seatrial.agents.planning.scenarios import plan_for
from seatrial.agents.planning.tool_advice import with_wrapper
from seatrial.agents.settings import Agents
from seatrial.agents.topology.identifier import AgentIdentifier
from seatrial.agents.topology.survey import AgentBaseline
from seatrial.core import extensions
from seatrial.core.errors import InputError
from seatrial.core.finding import Cause, Repair, keys_of
from seatrial.core.history import History
from seatrial.core.plan import Plan, Scenario
from seatrial.cycle.objections import Objection, RulesOutRepairs

_OTHER_LANGUAGES = ("node", "npm", "npx", "bun", "deno", "tsx", "java", "go", "ruby", "cargo", "dotnet")


class AgentPlanner(RulesOutRepairs):
    def __init__(
        self, settings: Agents, baseline: AgentBaseline, identifier: AgentIdentifier, source: AppFiles
    ) -> None:
        self._settings, self._baseline, self._identifier, self._source = (
            settings,
            baseline,
            identifier,
            source,
        )
        self._repeated: dict[str, set[str]] = {}
        """For each target, the tools whose effects were repeated under its faults."""
        self._ruled_out: set[tuple[str, str]] = set()
        """A repair's key, with the cause that it is not offered for. An empty cause stands for all."""

    @cached_property
    def _has_python(self) -> bool:
        if self._baseline.graph.reached:
            return True
        command = self._settings.own_command
        if command and Path(command[0]).name in _OTHER_LANGUAGES:
            return False
        return any(name.endswith(".py") for name in self._source.editable())

    def plan(self, baseline: Sequence[AgentFault], seed: int) -> Plan:
        return plan_for(baseline, self._settings, self._baseline.seconds, seed)

    def diagnose(self, scenario: Scenario, history: History, repairs: Sequence[Repair]) -> list[Cause]:
        assert history.errands
        control, faulted, fault = history.errands.control, history.errands.faulted, scenario.fault
        if control.outcome() != "correct":
            return [FALSE_ALARM.model_copy(update={"place": guard_that_refused(control)})]
        self._repeated.setdefault(fault.target, set()).update(faulted.repeated)
        outcome = faulted.outcome(self._settings.admission, control)
        spec, graph, fields = KINDS[fault.kind], self._baseline.graph, self._settings.effect_fields
        cause = spec.cause_of(fault.target.partition("/")[0], outcome)
        if outcome == "stays-broken" and faulted.only_its_thread:
            cause = BROKEN_THREAD
        elif outcome == "silently-wrong" and cause.id == NO_RETRY.id:
            cause = cause.model_copy(update={"advice": f"{cause.advice} {HIDDEN_FAILURE.advice}"})
        if self._has_python:
            cause = with_wrapper(
                cause, fault.target, graph, faulted.repeated, fields, landed_inside=bool(spec.inside)
            )
        if cause.id in CROSS_CHECKED and fault.target.startswith("Agent/"):
            cause = cause.model_copy(update={"advice": f"{cause.advice} {heuristics.CROSS_CHECK_ADVICE}"})
        return [cause]

    def repair(self, target: str, causes: Sequence[Cause], repairs: Sequence[Repair]) -> list[Repair] | None:
        before = {slot(guard): guard for guard in guards_in(repairs)}
        guards, taken = dict(before), {*before, *map(slot, self._source.given.guards)}
        for cause in causes:
            repeated = self._repeated.get(target, ())
            steps = guards_to_try(
                cause.id, target, self._baseline.graph, self._identifier, self._settings, repeated
            )
            for step in (step for step in steps if slot(step) not in taken):
                together = with_safeguard(step, self._baseline.graph)
                if all(self._is_offered(as_repair(guard, target), cause.id) for guard in together):
                    guards |= {slot(guard): guard for guard in together}
                    break
        if guards == before:
            return self._by_an_extension(target, causes, repairs)
        kept = {slot(guards_in([r])[0]): r for r in repairs if r.kind != EDIT}
        made = [
            kept[key] if before.get(key) == guard else as_repair(guard, target)
            for key, guard in guards.items()
        ]
        return made + [repair for repair in repairs if repair.kind == EDIT]

    def objections(self, cause: Cause, repairs: Sequence[Repair], reason: str) -> list[Objection]:
        if cause.id == FALSE_ALARM.id:
            blamed = [Objection(repair, reason) for repair in repairs if repair.kind == cause.place]
        else:
            # Other guards may need a further one to work, as a deadline needs a retry.
            failed = repairs if cause.id in heuristics.CAUSES else ()
            blamed = [Objection(repair, reason, cause.id) for repair in failed if repair.heuristic]
        return [
            one._replace(reason=heuristics.as_advice(one.repair, reason)) if one.repair.heuristic else one
            for one in blamed
        ]

    def rule_out(self, objection: Objection) -> None:
        self._ruled_out.add((objection.repair.key, objection.cause))

    def _is_offered(self, repair: Repair, cause: str) -> bool:
        return not self._ruled_out & {(repair.key, ""), (repair.key, cause)}

    def _by_an_extension(
        self, target: str, causes: Sequence[Cause], so_far: Sequence[Repair]
    ) -> list[Repair] | None:
        for name, extension in extensions.of("agent_repair").items():
            if not (answered := set(extension.causes) & {cause.id for cause in causes}):
                continue
            try:
                offered = [extension_repair(name, target, step) for step in extension(target) or ()]
                offered = [one for one in offered if any(self._is_offered(one, id) for id in answered)]
                if more := [repair for repair in offered if repair.key not in keys_of(so_far)]:
                    self._source.check([*so_far, *more])
                    return [*so_far, *more]
            except (InputError, TypeError, ValueError) as error:
                raise InputError(f"the extension {name} must give guards or edits: {error}") from None
        return None
