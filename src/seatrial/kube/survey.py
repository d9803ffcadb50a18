"""What was read, and the weaknesses that it suggests. Only a trial can confirm one."""

from collections.abc import Iterator

from seatrial.core.finding import Cause, Finding
from seatrial.core.record import Part, Survey
from seatrial.kube import causes
from seatrial.kube.checks import LONG_DELAY
from seatrial.kube.data import data_of
from seatrial.kube.fields import dig
from seatrial.kube.system import System
from seatrial.kube.workload import Workload


def survey(system: System) -> Survey:
    workloads = system.workloads.values()
    findings = [Finding.suspect(w.subject, cause) for w in workloads for cause in _suspicions(w)]
    for subject, service in system.services.items():
        if service.spec.get("selector") and not (service.backends or service.meant_for):
            findings.append(finding := Finding.suspect(subject, causes.SELECTS_NOTHING))
            finding.file, finding.line = system.tree.origin(service.manifest)
    return Survey(
        workloads=[
            Part(
                kind=workload.kind,
                name=workload.manifest.name,
                namespace=workload.manifest.namespace,
                replicas=workload.replicas,
                subject=workload.subject,
                file=file,
                line=line,
                serves=[service.subject for service in workload.services],
                calls=[service.subject for service in workload.calls],
                holds_state=workload.holds_state,
                must_be_single=workload.must_be_single,
            )
            for workload in workloads
            for file, line in [system.tree.origin(workload.manifest)]
        ],
        findings=findings,
        entry_points=system.entry_points,
        unmeasured=[
            w.subject for w in workloads if not any(s.tcp_ports for s in (*w.services, *w.missed_by))
        ],
        notes=[f"Skipped {skipped}" for skipped in system.tree.skipped] + list(system.tree.notes),
    )


def _suspicions(workload: Workload) -> Iterator[Cause]:
    if workload.kind == "Pod":
        yield causes.BARE_POD
    if workload.replicas == 0:
        return
    yield from [causes.selects_nothing(service, workload) for service in workload.missed_by][:1]
    yield from filter(None, [causes.wrong_port(workload)])
    if (data := data_of(workload)) and not data.lasts:
        yield causes.data_lost(data)
    if workload.autoscaler and (dig(workload.body, "spec", "replicas") or workload.peak) < workload.peak:
        yield causes.APPLY_SHRINKS
    recreates = dig(workload.body, "spec", "strategy", "type") == "Recreate"
    if workload.single_writer and workload.kind == "Deployment" and not recreates:
        yield causes.VOLUME_IN_USE
    if not workload.services:
        return
    if workload.readiness_delay >= LONG_DELAY:
        yield causes.READINESS_DELAY
    if workload.replicas == 1:
        yield causes.unless_single(causes.SINGLE_REPLICA, workload)
        if workload.holds_state:
            return
    if not workload.has_readiness_probe:
        yield causes.NO_READINESS
    if not workload.pauses_before_stopping:
        yield causes.ABRUPT_STOP
    if recreates:
        yield causes.unless_single(causes.ROLLOUT_EMPTIES, workload)
