"""A rollout that adds a pod before it stops one."""

from seatrial.core.finding import Repair
from seatrial.kube.fields import Body, insert_before
from seatrial.kube.repairs.case import Case
from seatrial.kube.workload import Workload


def propose(case: Case) -> Repair | None:
    workload = case.workload
    if workload.kind != "Deployment" or workload.must_be_single or case.previous:
        return None
    return case.repair(
        "roll out with no pod unavailable",
        cost="during a rollout there are more pods, and two versions run side by side",
    )


def apply(workload: Workload, params: Body) -> None:
    spec = workload.body["spec"]
    strategy = spec.get("strategy") or {}
    rolling = (strategy.get("rollingUpdate") or {}) | {"maxUnavailable": 0}
    if rolling.get("maxSurge") in (0, "0%"):
        rolling["maxSurge"] = 1
    kind = {"type": "RollingUpdate"} if strategy.get("type") else {}
    insert_before(spec, "template", "strategy", strategy | kind | {"rollingUpdate": rolling})
