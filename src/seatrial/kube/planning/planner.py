"""The rules planner for Kubernetes."""

from collections.abc import Sequence

from seatrial.core.finding import Cause, Repair
from seatrial.core.history import History
from seatrial.core.plan import Plan, Scenario, SteadyState
from seatrial.kube.diagnosis.calls import causes_of_calls
from seatrial.kube.diagnosis.causes import UNEXPLAINED
from seatrial.kube.diagnosis.programs import with_emptied_store
from seatrial.kube.diagnosis.trials import diagnose
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.planning.scenarios import choose_plan
from seatrial.kube.repairs.catalogue import repaired
from seatrial.kube.repairs.plugin import next_of_all
from seatrial.kube.settings import Settings
from seatrial.kube.system.graph import System


class KubePlanner:
    def __init__(self, system: System, settings: Settings, scripts: Sequence[SteadyState] = ()) -> None:
        self._system, self._scripts = system, scripts
        self._settings = settings
        self._baseline: KubeBaseline | None = None

    def plan(self, baseline: KubeBaseline, seed: int) -> Plan:
        self._baseline = baseline
        return choose_plan(self._system, baseline, self._settings, seed, self._scripts)

    def diagnose(self, scenario: Scenario, history: History, repairs: Sequence[Repair]) -> list[Cause]:
        workload = self._system.find(scenario.fault.target)
        if not workload:
            return [UNEXPLAINED]
        fault = scenario.fault.model_copy(update={"target": workload.subject})
        if of_calls := causes_of_calls(self._system, fault, history):
            return of_calls
        found = diagnose(repaired(workload, repairs), scenario, history)
        return [with_emptied_store(self._system, fault, cause) for cause in found]

    def repair(self, target: str, causes: Sequence[Cause], repairs: Sequence[Repair]) -> list[Repair] | None:
        assert self._baseline is not None, "repairs follow a plan"
        if target not in self._system.workloads:
            return None
        return next_of_all(self._system, target, causes, repairs, self._baseline)
