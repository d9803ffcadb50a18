"""Why a trial broke, from its events and the workload as it was tried."""

from seatrial.core.finding import Cause
from seatrial.core.history import History
from seatrial.core.plan import Scenario
from seatrial.kube import causes
from seatrial.kube.faults import KINDS
from seatrial.kube.workload import Workload

_STUCK = {
    "eviction-refused": causes.BUDGET_BLOCKS,
    "volume-in-use": causes.VOLUME_IN_USE,
    "probe-killed": causes.KILLED_STARTING,
    "unschedulable": causes.CANNOT_SCHEDULE,
}


def diagnose(workload: Workload, scenario: Scenario, history: History) -> list[Cause]:
    fault = scenario.fault.kind
    late = (history.recovered_at or history.ended_at) - history.injected_at > scenario.deadline
    if any(one.kind == "node-loss" for _, one in scenario.timed_faults):
        return [causes.NODE_LOSS]
    if late and (stuck := [cause for event, cause in _STUCK.items() if history.happened(event)]):
        return stuck[:1]
    if fault == "deploy":
        return [causes.NEVER_ANSWERS]
    # It is a finding apart, so that a repair for single faults need not withstand any number of them.
    if scenario.then:
        return [causes.FAULTS_COMBINE]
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
    if KINDS[fault].everyone and workload.calls and not history.happened("ready-early"):
        return [causes.CALLEE_LOST]

    # These two come from asking the pods themselves, since in a rollout their losses coincide.
    planned = scenario.occasion == "planned"
    found = [causes.NO_READINESS] if history.happened("ready-early") else []
    if planned and history.happened("closed-early"):
        found.append(causes.ABRUPT_STOP)
    if found or not planned:
        return found or [causes.TOO_FEW_REPLICAS]

    # No pod was caught in the act, so the suspects are the defences that it lacks.
    if history.happened("stopping") and not workload.pauses_before_stopping:
        return [causes.ABRUPT_STOP]
    if history.happened("ready") and not workload.has_readiness_probe:
        return [causes.NO_READINESS]
    return [causes.ABRUPT_STOP if history.happened("stopping") else causes.UNEXPLAINED]
