"""Why a trial broke, from its events and the workload as it was tried."""

from seatrial.core.finding import Cause
from seatrial.core.history import History
from seatrial.core.plan import Scenario
from seatrial.kube import causes
from seatrial.kube.faults import KINDS
from seatrial.kube.workload import Workload


def diagnose(workload: Workload, scenario: Scenario, history: History) -> list[Cause]:
    fault = scenario.fault.kind
    late = (history.recovered_at or history.ended_at) - history.injected_at > scenario.deadline
    if fault == "deploy":
        return [causes.NEVER_ANSWERS]
    if late and history.happened("eviction-refused"):
        return [causes.BUDGET_BLOCKS]
    if workload.kind == "Pod":
        return [causes.BARE_POD]
    if late:
        return [causes.NO_RECOVERY]

    surges = fault == "rolling-restart" and workload.kind == "Deployment"
    if workload.replicas == 1 and not surges:
        return [causes.single_replica(workload)]
    if history.happened("none-ready"):
        if KINDS[fault].whole_node:
            return [causes.ONE_NODE]
        if fault == "rolling-restart":
            return [causes.ROLLOUT_EMPTIES]

    # These two come from asking the pods themselves, since in a rollout their losses coincide.
    found = []
    if history.happened("ready-but-closed") or history.happened("ready-but-failing"):
        found.append(causes.NO_READINESS)
    planned = scenario.occasion == "planned"
    if planned and (history.happened("closed-early") or (not found and history.happened("stopping"))):
        found.append(causes.ABRUPT_STOP)
    return found or [causes.UNEXPLAINED if planned else causes.TOO_FEW_REPLICAS]
