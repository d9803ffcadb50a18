"""Which faults each workload gets."""

from collections.abc import Iterable, Iterator

from seatrial.cycle.protocols import Omissions
from seatrial.kube.faults.catalogue import CHECKS, CHOOSABLE, KINDS, LOSSES, TimedFault
from seatrial.kube.faults.doubts import SHALLOW, STAND_IN, needs_deep_probe, needs_real_program
from seatrial.kube.faults.families.deployment import DEPLOY
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.planning.checks import checks_for
from seatrial.kube.planning.program_checks import placements, showing_recovery, usable_journeys
from seatrial.kube.planning.targets import PlannedTarget
from seatrial.kube.scaling.state import store_run_by
from seatrial.kube.settings import Settings
from seatrial.kube.system.graph import System
from seatrial.kube.system.workload import Workload

UNSEEN_RECOVERY = (
    "Only restarts of the caller were watched, since no probe or journey would show whether it works again "
    "after its dependency restarts"
)
UNUSED_LINK = (
    "Timeouts, retries and answers were not checked where no journey or real request was seen to use the link"
)
NEEDED_STORE = "the dependency is a store, which is taken to be needed unless it is marked as optional"
_LASTING = [kind for kind in CHOOSABLE if KINDS[kind].lasts]


def possible_losses(system: System, target: str, baseline: KubeBaseline) -> list[str]:
    """The faults that can take the workload's pods away here."""
    if not _is_up(system.workloads[target], baseline):
        return []
    planned = PlannedTarget(system, baseline, target)
    return [kind for kind in LOSSES if kind in baseline.faults and KINDS[kind].applies(planned)]


def possible_faults(
    system: System, target: str, baseline: KubeBaseline, settings: Settings
) -> list[TimedFault]:
    """All that a planner may choose from."""
    losses = [TimedFault(target, kind) for kind in possible_losses(system, target, baseline)]
    lasting = _lasting(system, target, baseline, settings, _LASTING)
    return losses + [fault for fault, why_not in lasting if not why_not]


def usual_faults(system: System, target: str, baseline: KubeBaseline, settings: Settings) -> list[TimedFault]:
    """Losses of pods, checks, and then the faults that last."""
    workload = system.workloads[target]
    if baseline.is_down(workload):
        return [] if _blocker(system, target, baseline) else [TimedFault(target, DEPLOY.name)]
    possible = possible_losses(system, target, baseline)
    if settings.faults:
        chosen = [kind for kind in possible if {kind, "all"} & set(settings.faults)]
    else:
        chosen = _defaults(possible, PlannedTarget(system, baseline, target))
    faults = [TimedFault(target, kind) for kind in chosen]
    faults += _planned_checks(system, target, baseline, settings)
    if target in baseline.may_not_start:
        faults.append(TimedFault(target, DEPLOY.name))
    lasting = [fault for fault, why_not in _wanted_lasting(system, target, baseline, settings) if not why_not]
    return faults + lasting


def left_untried(system: System, baseline: KubeBaseline, settings: Settings) -> list[str]:
    """Notes on what the plan had to leave out."""
    left: dict[str, list[str]] = {}
    for target in baseline.targets:
        workload = system.workloads[target]
        if not baseline.is_down(workload):
            for name in _checks(system, workload, settings):
                if why := _hindrance(name, target, baseline):
                    left.setdefault(f"The check {name} {why}, so it was not tried on", []).append(target)
            for fault in _planned_checks(system, target, baseline, settings):
                if fault.kind == "dependency-restart" and not showing_recovery(system, baseline, fault):
                    left.setdefault(UNSEEN_RECOVERY, []).append(f"{target} to {fault.dependency}")
            for why, link in _links_without_checks(system, target, baseline, settings):
                left.setdefault(why, []).append(f"{target} to {link}")
            for fault, why in _wanted_lasting(system, target, baseline, settings):
                where = f"{target} to {fault.dependency}" if fault.dependency else target
                if why:
                    left.setdefault(f"{fault.kind} was not tried where {why}", []).append(where)
        elif blocker := _blocker(system, target, baseline):
            left.setdefault(f"Not tried, since they are down while {blocker} is", []).append(target)
        else:
            left.setdefault("Down before any fault, so run again once they are mended", []).append(target)
    return [f"{lead}: {', '.join(targets)}." for lead, targets in left.items()]


def unplanned(system: System, baseline: KubeBaseline, settings: Settings) -> Omissions:
    """The workloads that are down because another is, and the named faults that apply nowhere."""
    down = (target for target in baseline.targets if baseline.is_down(system.workloads[target]))
    skipped = {t: f"it is down while {other} is" for t in down if (other := _blocker(system, t, baseline))}
    planned = {fault.kind for t in baseline.targets for fault in usual_faults(system, t, baseline, settings)}
    missing = [kind for kind in settings.faults if kind != "all" and kind not in planned]
    return Omissions(
        skipped, [f"{kind}: it was asked for, and applies to no workload here" for kind in missing]
    )


def _is_up(workload: Workload, baseline: KubeBaseline) -> bool:
    return workload.replicas != 0 and not baseline.is_down(workload)


def _defaults(possible: Iterable[str], target: PlannedTarget) -> list[str]:
    """The preferred fault of each group, in the order of the groups."""
    ranked = sorted(
        (default.group, default.preference, kind)
        for kind in possible
        if (default := KINDS[kind].by_default) and default.when(target)
    )
    chosen: dict[int, str] = {}
    for group, _, kind in ranked:
        chosen.setdefault(group, kind)
    return list(chosen.values())


def _wanted_lasting(
    system: System, target: str, baseline: KubeBaseline, settings: Settings
) -> Iterator[tuple[TimedFault, str]]:
    if "all" in settings.faults:
        kinds = _LASTING
    elif settings.faults:
        kinds = [kind for kind in settings.faults if kind in _LASTING]
    else:
        possible = (kind for kind in _LASTING if kind in baseline.faults)
        kinds = _defaults(possible, PlannedTarget(system, baseline, target))
    return _lasting(system, target, baseline, settings, kinds)


def _lasting(
    system: System, target: str, baseline: KubeBaseline, settings: Settings, kinds: Iterable[str]
) -> Iterator[tuple[TimedFault, str]]:
    """Gives each fault with the reason to leave it out, if there is one."""
    if not _is_up(system.workloads[target], baseline):
        return
    scripted = {f"Service/{script.service}" for script in settings.scripts}
    for kind in kinds:
        if kind not in baseline.faults:
            continue
        for fault in _placements(system, target, kind, baseline):
            # A fault that the user named is always tried: it cannot pass, but it may still break.
            why = "" if kind in settings.faults else _why_no_pass(system, fault, baseline, scripted)
            if not (why or settings.faults) and _calls_a_store(system, fault):
                why = NEEDED_STORE
            yield fault, baseline.obstacle(kind, fault.dependency) or why


def _calls_a_store(system: System, fault: TimedFault) -> bool:
    """Every caller of a store would fail, and each get a finding for what is one weakness, the store's."""
    called = system.dependencies(fault.target, fault.dependency) if fault.dependency else []
    return any(store_run_by(c) for subject in called for c in system.workloads[subject].containers)


def _placements(system: System, target: str, kind: str, baseline: KubeBaseline) -> list[TimedFault]:
    """One for each link, if the fault is on links. None if the workload has nothing for it to act on."""
    spec = KINDS[kind]
    links = [service.subject for service in system.links(target)] if spec.on_link else [""]
    if spec.needs_http:
        links = [link for link in links if link in baseline.probes and baseline.probes[link].type == "http"]
    return [
        TimedFault(target, kind, dependency=link)
        for link in links
        if spec.applies(PlannedTarget(system, baseline, target, link))
    ]


def _why_no_pass(system: System, fault: TimedFault, baseline: KubeBaseline, scripted: set[str]) -> str:
    """Why the fault's trial could not end in a pass. `scripted` are the Services with a script."""
    watched = [s.subject for s in system.dependants(fault.target) if s.subject in baseline.probes]
    if not watched:
        return "no probe would see its effect"
    if fault.target in baseline.stand_ins and needs_real_program(fault.kind):
        return STAND_IN
    if not needs_deep_probe(fault.kind) or scripted & set(watched):
        return ""
    has_journey = any(probe.target in watched for probe in usable_journeys(system, baseline).values())
    if not has_journey and all(baseline.probes[service].is_shallow for service in watched):
        return f"{SHALLOW}; give a real request under `services`"
    used = baseline.used_links
    if fault.dependency and used is not None and (fault.target, fault.dependency) not in used:
        return "no probe's request was seen to use the link; give one that does under `services`"
    return ""


def _checks(system: System, workload: Workload, settings: Settings) -> list[str]:
    if workload.replicas == 0:
        return []
    wanted = set(settings.faults or ["all"])
    return [name for name in checks_for(system, workload) if {name, "all"} & wanted]


def _planned_checks(
    system: System, target: str, baseline: KubeBaseline, settings: Settings
) -> list[TimedFault]:
    names = _checks(system, system.workloads[target], settings)
    possible = (name for name in names if not _hindrance(name, target, baseline))
    placed = (fault for name in possible for fault in placements(system, baseline, target, name))
    return [fault for fault in placed if not baseline.obstacle(CHECKS[fault.kind].fault, fault.dependency)]


def _links_without_checks(
    system: System, target: str, baseline: KubeBaseline, settings: Settings
) -> list[tuple[str, str]]:
    """Each reason for which a check of calls or of writes on a link was left out, with the link."""
    found = []
    for name in _checks(system, system.workloads[target], settings):
        check = CHECKS[name]
        if check.needs_traffic and not _hindrance(name, target, baseline):
            placed = [fault.dependency for fault in placements(system, baseline, target, name)]
            for link in (service.subject for service in system.links(target)):
                if link not in placed and check.of_calls:
                    found.append((UNUSED_LINK, link))
                elif link in placed and (why := baseline.obstacle(check.fault, link)):
                    found.append((f"The checks of calls and of writes were not tried where {why}", link))
    return list(dict.fromkeys(found))


def _hindrance(name: str, target: str, baseline: KubeBaseline) -> str:
    check = CHECKS[name]
    if check.needs_cluster and baseline.used_links is None:
        return "needs a cluster"
    if check.fault not in baseline.faults:
        return "is not allowed here"
    if check.needs_program and target in baseline.stand_ins:
        return "needs the real program"
    return ""


def _blocker(system: System, target: str, baseline: KubeBaseline) -> str | None:
    """A workload that the target needs, that is down too, and that is tried in the target's place."""
    for other in sorted(system.reach([target]) & set(baseline.targets) - {target}):
        if baseline.is_down(system.workloads[other]) and target not in system.reach([other]):
            return other
    return None
