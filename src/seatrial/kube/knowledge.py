"""What is known beyond the manifests: from `seatrial.yaml`, and from measurements, which replace it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from seatrial.core import extensions
from seatrial.core.documents import near
from seatrial.core.errors import InputError
from seatrial.core.finding import Acceptance
from seatrial.core.record import NOT_TRIED, Fact, Record
from seatrial.kube.diagnosis import causes, stop_order
from seatrial.kube.references.catalogue import CAUSE_IDS
from seatrial.kube.settings import Assumptions, Settings
from seatrial.kube.system.graph import System
from seatrial.kube.system.names import Names
from seatrial.kube.system.untried import list_untried
from seatrial.store.memory import Measurement, Memory

CLUSTER = "cluster"
EVERY = "every workload"
"""Subjects of facts that are about no one workload."""


def facts_set(system: System, assumptions: Assumptions) -> list[Fact]:
    """Raises InputError for a name that the system lacks."""
    general = assumptions.model_dump(exclude_none=True, exclude={"workloads"})
    found = [
        (EVERY if name.endswith("_seconds") else CLUSTER, name, value) for name, value in general.items()
    ]
    workloads, services = Names(system.workloads), Names(system.services)
    for name, given in assumptions.workloads.items():
        place = f"seatrial.yaml: assumptions.workloads.{name}"
        subject = workloads.one(name, f"{place}: no such workload")
        found += [(subject, *pair) for pair in given.model_dump(exclude_none=True, exclude={"calls"}).items()]
        found += [(subject, "calls", services.one(s, f"{place}.calls: no Service {s}")) for s in given.calls]
    return [Fact(subject=subject, name=name, value=value, source="set") for subject, name, value in found]


def facts_measured(system: System, record: Record, where: str) -> tuple[list[Fact], list[str]]:
    """What a saved run measured that holds for this system, and notes on what does not.

    A simulated run passes on the measurements that it took from memory.
    """
    is_real = record.evidence in ("lab", "cluster")
    facts = [fact for fact in record.facts if is_real or fact.source == "remembered"]
    if not (is_real or facts):
        raise InputError(f"--measured {where}: that run was not made on a cluster, so it measured nothing")
    if not any(system.find(part.subject) for part in record.workloads):
        raise InputError(f"--measured {where}: that run has none of these workloads")
    stand_ins = sorted({one.subject for one in record.substitutions if one.kind == "stand-in"})

    def usable() -> Iterator[Fact]:
        for fact in facts:
            workload = system.find(fact.subject)
            if fact.name != "calls" and not (
                isinstance(fact.value, float) and fact.value >= (fact.name == "nodes")
            ):
                raise InputError(f"--measured {where}: {fact.subject}: {fact.name} cannot be {fact.value!r}")
            # The lab's size says nothing of the user's cluster. A stand-in says nothing of their program.
            if fact.subject == CLUSTER and record.evidence == "cluster":
                yield fact
            elif workload and fact.subject not in stand_ins:
                yield fact.model_copy(update={"subject": workload.subject})

    left = f"Measured only as stand-ins in {where}, so still assumed: {', '.join(stand_ins)}."
    return list(usable()), [left] if stand_ins else []


def remember_facts(system: System, programs: Mapping[str, str], memory: Memory, record: Record) -> None:
    """Adds what a run on a cluster measured of the real programs. `programs` has their fingerprints.

    The number of nodes is left out, since no fingerprint would show that it has changed.
    """
    if record.evidence not in ("lab", "cluster"):
        return
    stand_ins = {one.subject for one in record.substitutions if one.kind == "stand-in"}
    measured = [
        Measurement.model_validate(
            fact.model_dump(include={"subject", "name", "value"})
            | {"evidence": record.evidence, "program": programs[fact.subject]}
        )
        for fact in record.facts
        if fact.source == "measured" and fact.subject in programs and fact.subject not in stand_ins
    ]
    every = [*still_true(system, memory.measurements, programs), *measured]
    latest = {(one.subject, one.name, one.value if one.name == "calls" else ""): one for one in every}
    memory.measurements = list(latest.values())


def still_true(
    system: System, measurements: Iterable[Measurement], programs: Mapping[str, str]
) -> list[Measurement]:
    """Those of the programs as they are now. A bare Pod's also hold once it is made a Deployment."""
    found = ((one, system.find(one.subject)) for one in measurements)
    return [
        one.model_copy(update={"subject": workload.subject})
        for one, workload in found
        if workload and programs[workload.subject] == one.program
    ]


def not_given(
    system: System, measurements: Iterable[Measurement], given: Sequence[Fact]
) -> list[Measurement]:
    """What the user has set stands above what is only remembered."""
    taken = {(fact.subject, fact.name) for fact in given}
    return [
        one
        for one in measurements
        if (
            one.value in system.services
            if one.name == "calls"
            else not taken & {(one.subject, one.name), (EVERY, one.name)}
        )
    ]


def add_calls(system: System, facts: Iterable[Fact]) -> None:
    for fact in facts:
        if fact.name == "calls" and fact.value in system.services:
            system.add_call(system.workloads[fact.subject], system.services[str(fact.value)])


def acceptances(system: System, settings: Settings) -> list[Acceptance]:
    """What was not tried, and any other object with a finding, is named as a workload is."""
    others = [*(one.subject for one in list_untried(system)), *(defect.subject for defect in system.defects)]
    workloads, every = Names(system.workloads), Names(dict.fromkeys([*system.workloads, *others]))
    known = sorted({*causes.IDS, *CAUSE_IDS, stop_order.CAUSE_ID, NOT_TRIED, *extensions.of("kube_check")})
    found = []
    for name, given in settings.workloads.items():
        place = f"seatrial.yaml: workloads.{name}"
        subject = (workloads if name in workloads else every).one(name, f"{place}: no such workload")
        for cause, reason in given.accept.items():
            if cause not in known:
                raise InputError(
                    f"{place}.accept: no cause {cause!r}{near(cause, known)}; choose from {', '.join(known)}"
                )
            found.append(Acceptance(subject=subject, cause=cause, reason=reason))
    return found
