"""One more replica, set on the autoscaler where there is one."""

from seatrial.core.finding import Repair
from seatrial.kube.fields import Body, dig, insert_before
from seatrial.kube.quantities import describe_requests
from seatrial.kube.repairs.case import Case
from seatrial.kube.workload import Workload

MOST_ADDED = 3


def propose(case: Case) -> Repair | None:
    workload = case.workload
    count = (workload.replicas or 0) + 1
    added = count - (case.original.replicas or 0)
    if workload.kind not in ("Deployment", "StatefulSet") or workload.must_be_single or added > MOST_ADDED:
        return None
    summary = f"raise the autoscaler's minimum to {count}" if workload.autoscaler else f"run {count} replicas"
    cost = f"{added} more pod{'s' * (added > 1)}{describe_requests(workload.pod_spec, added)}"
    return case.repair(summary, cost=cost, count=count)


def apply(workload: Workload, params: Body) -> None:
    count, spec = params["count"], workload.body["spec"]
    if not workload.autoscaler:
        insert_before(spec, next(iter(spec)), "replicas", count)
        return
    scaler = workload.autoscaler["spec"]
    insert_before(scaler, "maxReplicas", "minReplicas", count)
    scaler["maxReplicas"] = max(scaler["maxReplicas"], count)
    # Left lower, it would undercut the new minimum at every apply.
    if (dig(spec, "replicas") or count) < count:
        spec["replicas"] = count
