"""A disruption budget, so that evictions take one pod at a time."""

from seatrial.core.finding import Repair
from seatrial.kube.fields import Body
from seatrial.kube.quantities import kept_by
from seatrial.kube.repairs.case import Case
from seatrial.kube.repairs.edit import name_of
from seatrial.kube.workload import Workload

_COST = "a drain waits for each replacement"


def propose(case: Case) -> Repair | None:
    budgets, replicas = case.workload.budgets, case.workload.replicas or 0
    if replicas < 2 or len(budgets) > 1:
        return None
    if not budgets:
        return case.repair("add a disruption budget of one pod", cost=_COST)
    # A pod under two budgets cannot be evicted at all, so one that keeps all or none is changed.
    if 0 < (kept_by(budgets[0], replicas) or 0) < replicas:
        return None
    return case.repair("have its disruption budget allow one pod down", cost=_COST)


def apply(workload: Workload, params: Body) -> None:
    if workload.budgets:
        old = workload.budgets[0]
        rest = {k: v for k, v in old["spec"].items() if k not in ("minAvailable", "maxUnavailable")}
        workload.budgets[0] = workload.edited[name_of(old)] = old | {"spec": {"maxUnavailable": 1} | rest}
        return
    metadata = workload.body["metadata"]
    budget = {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {key: metadata[key] for key in ("name", "namespace") if metadata.get(key)},
        "spec": {"maxUnavailable": 1, "selector": workload.body["spec"]["selector"]},
    }
    workload.budgets.append(budget)
    workload.added.append(budget)
