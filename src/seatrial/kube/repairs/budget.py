"""A disruption budget, so that evictions take one pod at a time."""

from seatrial.core.finding import Repair
from seatrial.kube.fields import Body
from seatrial.kube.repairs.case import Case
from seatrial.kube.workload import Workload


def propose(case: Case) -> Repair | None:
    # A pod under two budgets cannot be evicted at all.
    if case.workload.budgets or (case.workload.replicas or 0) < 2:
        return None
    return case.repair("add a disruption budget of one pod", cost="a drain waits for each replacement")


def apply(workload: Workload, params: Body) -> None:
    metadata = workload.body["metadata"]
    budget = {
        "apiVersion": "policy/v1",
        "kind": "PodDisruptionBudget",
        "metadata": {key: metadata[key] for key in ("name", "namespace") if metadata.get(key)},
        "spec": {"maxUnavailable": 1, "selector": workload.body["spec"]["selector"]},
    }
    workload.budgets.append(budget)
    workload.added.append(budget)
