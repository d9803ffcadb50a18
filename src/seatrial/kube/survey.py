"""What was read, and the weaknesses that it suggests. Only a trial can confirm one."""

from collections.abc import Iterator

from seatrial.core.finding import Cause, Finding
from seatrial.core.record import Part, Survey
from seatrial.kube import causes
from seatrial.kube.fields import dig
from seatrial.kube.system import System
from seatrial.kube.workload import Workload


def survey(system: System) -> Survey:
    workloads = system.workloads.values()
    findings = [Finding.suspect(w.subject, cause) for w in workloads for cause in _suspicions(w)]
    findings += [
        Finding.suspect(subject, causes.SELECTS_NOTHING)
        for subject, service in system.services.items()
        if service.spec.get("selector") and not service.backends
    ]
    return Survey(
        workloads=[
            Part(
                kind=workload.kind,
                name=workload.manifest.name,
                namespace=workload.manifest.namespace,
                replicas=workload.replicas,
                subject=workload.subject,
                serves=[service.subject for service in workload.services],
                calls=[service.subject for service in workload.calls],
                holds_state=workload.holds_state,
            )
            for workload in workloads
        ],
        findings=findings,
        entry_points=system.entry_points,
        notes=[f"Skipped {skipped}" for skipped in system.tree.skipped] + list(system.tree.notes),
    )


def _suspicions(workload: Workload) -> Iterator[Cause]:
    if workload.kind == "Pod":
        yield causes.BARE_POD
    if not workload.services or workload.replicas == 0:
        return
    if workload.replicas == 1:
        yield causes.single_replica(workload)
        if workload.holds_state:
            return
    if not workload.has_readiness_probe:
        yield causes.NO_READINESS
    if not workload.pauses_before_stopping:
        yield causes.ABRUPT_STOP
    if dig(workload.body, "spec", "strategy", "type") == "Recreate":
        yield causes.ROLLOUT_EMPTIES
