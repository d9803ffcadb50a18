"""Why a trial broke, from its events and the workload as it was tried."""

from seatrial.core.events import EventKind
from seatrial.core.finding import Cause
from seatrial.core.history import History
from seatrial.core.plan import Fault, Scenario
from seatrial.kube.diagnosis import causes, programs
from seatrial.kube.faults.catalogue import KINDS
from seatrial.kube.planning.checks import gauge_name, gauges_of
from seatrial.kube.planning.program_checks import WITHOUT_OPTIONAL
from seatrial.kube.probes.gauges import failing_for
from seatrial.kube.system.data import data_of
from seatrial.kube.system.fields import dig
from seatrial.kube.system.locality import serves_own_node
from seatrial.kube.system.workload import Workload

_STUCK = {
    EventKind.EVICTION_REFUSED: causes.BUDGET_BLOCKS,
    EventKind.QUOTA_EXCEEDED: causes.QUOTA_BLOCKS,
    EventKind.VOLUME_IN_USE: causes.VOLUME_IN_USE,
    EventKind.PROBE_KILLED: causes.KILLED_STARTING,
    EventKind.UNSCHEDULABLE: causes.CANNOT_SCHEDULE,
}


def diagnose(workload: Workload, scenario: Scenario, history: History) -> list[Cause]:
    late = (history.recovered_at or history.ended_at) - history.injected_at > scenario.deadline
    if of_writes := programs.causes_of_writes(scenario.fault, history):
        return of_writes
    for _, fault in scenario.timed_faults:
        spec = KINDS[fault.kind]
        if spec.cause and spec.cause_overrides:
            return [spec.cause]
    if history.happened(EventKind.OUT_OF_MEMORY):
        return [causes.MEMORY_LIMIT]
    if cause := _written_in_the_files(workload, scenario, history):
        return [cause]
    if cause := _shown_by_a_gauge(workload, scenario, history, late=late):
        return [cause]
    if all(name.endswith(WITHOUT_OPTIONAL) for name in scenario.steady_states):
        return [causes.on_links(causes.NEEDS_OPTIONAL, str(scenario.fault.params.get("dependency")))]
    if not (scenario.then or gauges_of(scenario)) and (cause := _cause_of_the_fault(workload, scenario)):
        return [cause]
    if late and (stuck := [cause for event, cause in _STUCK.items() if history.happened(event)]):
        return stuck[:1]
    if KINDS[scenario.fault.kind].is_start:
        silencing = (d for d in workload.defects if d.service or d.effect in ("never-starts", "no-answer"))
        likeliest = max(silencing, key=lambda defect: defect.certain, default=None)
        return [causes.of_defect(likeliest) if likeliest else causes.NEVER_ANSWERS]
    # This is a separate finding, so that a repair for single faults need not withstand any number of them.
    if scenario.then:
        links = [str(fault.params.get("dependency") or "") for _, fault in scenario.timed_faults]
        return [
            causes.on_links(causes.LINKS_COMBINE, " and ".join(links))
            if all(links)
            else causes.FAULTS_COMBINE
        ]
    if workload.kind == "Pod":
        return [causes.BARE_POD]
    members = history.samples.get(gauge_name(workload.subject, "quorum"), [])
    if not late and any(one.ok and one.value < workload.majority for one in members):
        return [causes.QUORUM_LOST]
    return [causes.NO_RECOVERY] if late else _lost_requests(workload, scenario, history)


def _written_in_the_files(workload: Workload, scenario: Scenario, history: History) -> Cause | None:
    """A certain defect says more than the event that it causes."""
    for defect in workload.defects:
        if not defect.certain:
            continue
        stops_start = defect.effect == "never-starts" and KINDS[scenario.fault.kind].is_start
        if stops_start or (defect.cause.id == "two-budgets" and history.happened(EventKind.EVICTION_REFUSED)):
            return causes.of_defect(defect)
    return None


def cause_on_link(fault: Fault, every_link: str = "") -> Cause:
    cause = KINDS[fault.kind].cause or causes.UNEXPLAINED
    return causes.on_links(cause, str(fault.params.get("dependency") or every_link))


def _cause_of_the_fault(workload: Workload, scenario: Scenario) -> Cause | None:
    fault = scenario.fault
    if KINDS[fault.kind].on_link and KINDS[fault.kind].cause:
        return cause_on_link(fault, " and ".join(service.subject for service in workload.calls))
    return KINDS[fault.kind].cause


def _shown_by_a_gauge(
    workload: Workload, scenario: Scenario, history: History, *, late: bool
) -> Cause | None:
    gauges, by_probe = gauges_of(scenario), history.happened(EventKind.PROBE_KILLED)
    if "restarts" in gauges and history.happened(EventKind.RESTARTED):
        if KINDS[scenario.fault.kind].is_start:
            return causes.KILLED_STARTING if by_probe else causes.UNEXPLAINED
        return causes.LIVENESS_NEEDS_CALLS if by_probe else programs.exits_without(scenario.fault)
    if "failing-for" in gauges and failing_for(history):
        return programs.stays_failing(scenario.fault, history)
    if "stops" in gauges and history.happened(EventKind.STOPPING):
        return causes.APPLY_SHRINKS
    if history.happened(EventKind.DATA_LOST) and (data := data_of(workload)):
        return causes.data_lost(data)
    return causes.READINESS_DELAY if "held-back" in gauges and not late else None


def _ready_early(workload: Workload, history: History) -> bool:
    """Where the pods could not be asked, the lack of the defence stands in for their answer."""
    if history.happened(EventKind.NOT_ASKED):
        return bool(history.happened(EventKind.READY)) and not workload.has_readiness_probe
    return bool(history.happened(EventKind.READY_EARLY))


def _closed_early(workload: Workload, history: History) -> bool:
    if history.happened(EventKind.NOT_ASKED):
        served_on = workload.pauses_before_stopping or history.happened(EventKind.STOP_TIMED_OUT)
        return bool(history.happened(EventKind.STOPPING)) and not served_on
    return bool(history.happened(EventKind.CLOSED_EARLY))


def _lost_requests(workload: Workload, scenario: Scenario, history: History) -> list[Cause]:
    spec, emptied = KINDS[scenario.fault.kind], history.happened(EventKind.NONE_READY)
    if serves_own_node(workload) and not (spec.whole_node or spec.whole_zone):
        has_surge = dig(workload.strategy, "rollingUpdate", "maxSurge") not in (None, 0, "0%")
        if not (spec.rolls_out and has_surge):
            return [causes.NODE_LOCAL]
    # A rollout can add a pod first, unless there must never be two.
    surges = spec.rolls_out and workload.kind == "Deployment"
    if workload.replicas == 1 and (not surges or (emptied and workload.must_be_single)):
        return [causes.unless_single(causes.SINGLE_REPLICA, workload)]
    if emptied and spec.whole_zone:
        return [causes.ONE_ZONE]
    if emptied and spec.rolls_out:
        return [causes.unless_single(causes.ROLLOUT_EMPTIES, workload)]
    if emptied and spec.whole_node:
        if not any(moved.at <= emptied[0].at for moved in history.happened(EventKind.NEXT_NODE)):
            return [causes.ONE_NODE]
        # A pause also slows the rotation, and may be all that it lacks.
        if workload.pauses_before_stopping or not _closed_early(workload, history):
            return [causes.NO_BUDGET]
    if spec.hits_other_workloads and workload.calls and not history.happened(EventKind.READY_EARLY):
        return [causes.CALLEE_LOST]

    # These two come from asking the pods themselves, since in a rollout their losses coincide.
    planned = scenario.occasion == "planned"
    found = [causes.NO_READINESS] if _ready_early(workload, history) else []
    if planned and _closed_early(workload, history):
        found.append(causes.ABRUPT_STOP)
    if found or not planned:
        return found or [causes.unless_single(causes.TOO_FEW_REPLICAS, workload)]

    # No pod was seen to be ready early or to close early, so blame the defence that the workload lacks.
    # A pod that had to be killed served to the end of its grace period, so a pause would change nothing.
    timed_out = history.happened(EventKind.STOP_TIMED_OUT)
    if history.happened(EventKind.STOPPING) and not (workload.pauses_before_stopping or timed_out):
        return [causes.ABRUPT_STOP]
    if history.happened(EventKind.READY) and not workload.has_readiness_probe:
        return [causes.NO_READINESS]
    if timed_out:
        return [causes.STOP_TIMES_OUT]
    return [causes.ABRUPT_STOP if history.happened(EventKind.STOPPING) else causes.UNEXPLAINED]
