"""What memory adds to a plan: known breaks that it lacks, and a few scenarios that no run has covered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile
from typing import Literal

from seatrial.core.plan import Plan, SteadyState
from seatrial.cycle.memory.recall import Extended
from seatrial.kube.explore.space import FaultSequence, Space, horizon
from seatrial.kube.faults.catalogue import KINDS, LOSSES, TimedFault
from seatrial.kube.faults.families.maintenance import DRAIN, EVICTION, NODE_ROTATION, ROLLING_RESTART
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.planning.scenarios import PlanBuilder, name_of
from seatrial.kube.planning.selection import possible_faults, possible_losses
from seatrial.kube.planning.targets import PlannedTarget
from seatrial.kube.settings import Settings
from seatrial.kube.system.graph import System
from seatrial.store.memory import KnownFinding, Results

Where = Literal["model", "lab", "cluster"]

NEW_SHARE = 4
"""At most one new scenario for so many of the plan's own, and always one."""
MOST_NEW: dict[Where, int] = {"model": 12, "lab": 3, "cluster": 3}
_ORDERLY = (ROLLING_RESTART.name, EVICTION.name, DRAIN.name)
"""Kubernetes has the means to keep these from overlapping harmfully. No manifest survives any two crashes."""


@dataclass(frozen=True, kw_only=True)
class Additions:
    system: System
    settings: Settings
    scripts: Sequence[SteadyState]
    where: Where
    wants_new: bool

    def __call__(self, plan: Plan, rules: Plan, baseline: KubeBaseline, results: Results) -> Extended:
        builder = PlanBuilder(self.system, baseline, self.settings, self.scripts)
        most = min(MOST_NEW[self.where], max(1, len(plan.scenarios) // NEW_SHARE)) if self.wants_new else 0
        planned, unplanned = {scenario.name for scenario in plan.scenarios}, []
        for finding in results.findings:
            if finding.target not in baseline.targets or planned & finding.scenarios.keys():
                continue
            if more := self._repeating(finding, rules, builder, baseline):
                plan = _joined(plan, more)
                planned.add(more.scenarios[0].name)
            else:
                unplanned.append(finding.key)
        candidates = ((name_of(faults), faults) for faults in self._candidates(plan, baseline, results))
        untried = (one for one in candidates if one[0] not in planned and one[0] not in results.covered)
        if new := dict(islice(untried, most)):
            plan = _joined(plan, builder.plan(new.values(), plan.seed))
        return Extended(plan, list(new), unplanned)

    def _repeating(
        self, finding: KnownFinding, rules: Plan, builder: PlanBuilder, baseline: KubeBaseline
    ) -> Plan | None:
        """One scenario is enough to see whether a finding is still there. All would grow with every run."""
        if usual := [scenario for scenario in rules.scenarios if scenario.name in finding.scenarios]:
            return rules.narrowed(usual[:1])
        for name, known in finding.scenarios.items():
            faults = tuple(TimedFault(*fault) for fault in known.faults)
            if name == name_of(faults) and self._may_repeat(faults, baseline):
                return builder.plan([faults], rules.seed)
        return None

    def _may_repeat(self, faults: FaultSequence, baseline: KubeBaseline) -> bool:
        """The user may have named its faults once. On a real cluster that is no consent for later runs."""
        if any(fault.target not in baseline.targets for fault in faults):
            return False
        if self.where == "cluster":
            return len(faults) == 1 and faults[0].kind in self._mild_losses(faults[0].target, baseline)
        return all(
            fault._replace(after=0.0) in possible_faults(self.system, fault.target, baseline, self.settings)
            for fault in faults
        )

    def _candidates(self, plan: Plan, baseline: KubeBaseline, results: Results) -> Iterator[FaultSequence]:
        """The workloads take turns. One that is new or has changed gets only the usual plan."""
        seen = {target for targets in results.covered.values() for target in targets}
        kinds = {
            t: self._mild_losses(t, baseline) for t in baseline.targets if t in seen and t in plan.by_target
        }
        horizons = {target: horizon(self.system, target, baseline) for target in kinds}
        singles = takewhile(lambda one: len(one) == 1, Space(self.system, kinds, horizons, plan.seed))
        if self.where == "cluster":
            return singles
        # Two faults show nothing more where one is known or suspected to break.
        broken = {finding.target for finding in results.findings if finding.scenarios} | {*results.suspected}
        orderly = {
            t: [kind for kind in some if kind in _ORDERLY] for t, some in kinds.items() if t not in broken
        }
        on_one_workload = takewhile(
            lambda one: len(one) <= 2 and one[0].target == one[-1].target,
            Space(self.system, orderly, horizons, plan.seed),
        )
        return chain(singles, (one for one in on_one_workload if len(one) == 2 and self._is_ordered(one)))

    def _is_ordered(self, pair: FaultSequence) -> bool:
        """Two evictions wait for each other only under a disruption budget."""
        has_budget = bool(self.system.workloads[pair[0].target].budgets)
        return has_budget or any(fault.kind == ROLLING_RESTART.name for fault in pair)

    def _mild_losses(self, target: str, baseline: KubeBaseline) -> list[str]:
        """The faults that the usual plan chooses among for this workload. A drain is part of a rotation."""
        planned, possible = (
            PlannedTarget(self.system, baseline, target),
            possible_losses(self.system, target, baseline),
        )
        mild = {kind for kind in possible if (default := KINDS[kind].by_default) and default.when(planned)}
        if self.where == "cluster":
            mild = {kind for kind in mild if not KINDS[kind].cordons}
        elif NODE_ROTATION.name in mild and DRAIN.name in possible:
            mild.add(DRAIN.name)
        return [kind for kind in LOSSES if kind in mild]


def _joined(plan: Plan, more: Plan) -> Plan:
    """Where both name a steady state, the plan's own stands."""
    own = {state.name for state in plan.steady_states}
    states = (*plan.steady_states, *(state for state in more.steady_states if state.name not in own))
    return plan.with_(steady_states=states, scenarios=(*plan.scenarios, *more.scenarios))
