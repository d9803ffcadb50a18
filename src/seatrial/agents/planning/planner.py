"""The rule-based planner for agent apps."""

from collections.abc import Sequence

from seatrial.agents.app_files import AppFiles
from seatrial.agents.faults.catalogue import KINDS
from seatrial.agents.faults.causes import FALSE_ALARM
from seatrial.agents.faults.fault import AgentFault
from seatrial.agents.guards.policy import CrossCheck
from seatrial.agents.planning.repairs import (
    EDIT,
    as_repair,
    extension_repair,
    guards_in,
    guards_to_try,
    slot,
    with_safeguard,
)
from seatrial.agents.planning.scenarios import plan_for
from seatrial.agents.settings import Agents
from seatrial.agents.topology.identifier import AgentIdentifier
from seatrial.agents.topology.survey import AgentBaseline
from seatrial.core import extensions
from seatrial.core.errors import InputError
from seatrial.core.finding import Cause, Repair, keys_of
from seatrial.core.history import History
from seatrial.core.plan import Plan, Scenario

AROUND_THE_FUNCTION = (
    "The fault was put around the tool's function, so any handling inside that function was not tried."
)


class AgentPlanner:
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

    def plan(self, baseline: Sequence[AgentFault], seed: int) -> Plan:
        return plan_for(baseline, self._settings, self._baseline.seconds, seed)

    def diagnose(self, scenario: Scenario, history: History, repairs: Sequence[Repair]) -> list[Cause]:
        assert history.errands
        control, faulted, fault = history.errands.control, history.errands.faulted, scenario.fault
        if control.outcome() != "correct":
            return [FALSE_ALARM]
        self._repeated.setdefault(fault.target, set()).update(faulted.repeated)
        outcome = faulted.outcome(self._settings.admission, control)
        spec, node = KINDS[fault.kind], self._baseline.graph.nodes.get(fault.target)
        cause = spec.cause_of(fault.target.partition("/")[0], outcome)
        if spec.inside and node and node.is_reached:
            cause = cause.model_copy(update={"advice": f"{cause.advice} {AROUND_THE_FUNCTION}"})
        return [cause]

    def repair(self, target: str, causes: Sequence[Cause], repairs: Sequence[Repair]) -> list[Repair] | None:
        before = {slot(guard): guard for guard in guards_in(repairs)}
        guards, taken = dict(before), {*before, *map(slot, self._source.given.guards)}
        for cause in causes:
            if cause.id == FALSE_ALARM.id:
                for key, guard in before.items():
                    if isinstance(guard, CrossCheck):
                        guards[key] = guard.model_copy(update={"trust_repeats": True})
                continue
            repeated = self._repeated.get(target, ())
            steps = guards_to_try(
                cause.id, target, self._baseline.graph, self._identifier, self._settings, repeated
            )
            if step := next((step for step in steps if slot(step) not in taken), None):
                guards |= {slot(guard): guard for guard in with_safeguard(step, self._baseline.graph)}
        if guards == before:
            return self._by_an_extension(target, causes, repairs)
        kept = {slot(guards_in([r])[0]): r for r in repairs if r.kind != EDIT}
        made = [
            kept[key] if before.get(key) == guard else as_repair(guard, target)
            for key, guard in guards.items()
        ]
        return made + [repair for repair in repairs if repair.kind == EDIT]

    def _by_an_extension(
        self, target: str, causes: Sequence[Cause], so_far: Sequence[Repair]
    ) -> list[Repair] | None:
        for name, extension in extensions.of("agent_repair").items():
            if not set(extension.causes) & {cause.id for cause in causes}:
                continue
            try:
                offered = [extension_repair(name, target, step) for step in extension(target) or ()]
                if more := [repair for repair in offered if repair.key not in keys_of(so_far)]:
                    self._source.check([*so_far, *more])
                    return [*so_far, *more]
            except (InputError, TypeError, ValueError) as error:
                raise InputError(f"the extension {name} must give guards or edits: {error}") from None
        return None
