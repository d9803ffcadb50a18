"""Replicas go to different nodes."""

from typing import Any

from seatrial.core.finding import Repair
from seatrial.kube.fields import Body, dig, items
from seatrial.kube.repairs.case import Case
from seatrial.kube.workload import Workload

HOSTNAME = "kubernetes.io/hostname"
_NEWER = {"nodeTaintsPolicy": 26, "matchLabelKeys": 27}
"""The minor version from which each field is on by default."""


def propose(case: Case) -> Repair | None:
    workload, spec = case.workload, case.workload.pod_spec
    pinned = spec.get("nodeName") or dig(spec, "nodeSelector", HOSTNAME)
    spread = any(rule.get("topologyKey") == HOSTNAME for rule in items(spec, "topologySpreadConstraints"))
    if pinned or spread or case.baseline.nodes < 2 or workload.kind not in ("Deployment", "StatefulSet"):
        return None
    lacking = [name for name, since in _NEWER.items() if not case.baseline.has(since)]
    params: dict[str, Any] = {"without": lacking} if lacking else {}
    return case.repair(
        "spread the pods across nodes", cost="a pod waits if only a crowded node has room", **params
    )


def apply(workload: Workload, params: Body) -> None:
    rule = {
        "maxSkew": 1,
        "topologyKey": HOSTNAME,
        "whenUnsatisfiable": "DoNotSchedule",
        # Otherwise a cordoned node counts as empty, and holds up every pod that could even it out.
        "nodeTaintsPolicy": "Honor",
        "labelSelector": workload.body["spec"]["selector"],
    }
    if workload.kind == "Deployment":
        # Otherwise a rollout counts the old pods, and can leave the new ones together.
        rule["matchLabelKeys"] = ["pod-template-hash"]
    rule = {name: value for name, value in rule.items() if name not in params.get("without", ())}
    spec = workload.pod_spec
    spec["topologySpreadConstraints"] = [*items(spec, "topologySpreadConstraints"), rule]
