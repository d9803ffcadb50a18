"""Chooses the repairs for a cause, and applies them to a workload and to its files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

from seatrial.core.finding import Cause, Repair
from seatrial.kube.manifests.edit import rewrite
from seatrial.kube.manifests.read import Manifest, Tree
from seatrial.kube.manifests.rearrange import add_files, remove
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.repairs import correction, edit, storage
from seatrial.kube.repairs.context import AnsweredCause, RepairContext
from seatrial.kube.repairs.fit import misfit
from seatrial.kube.repairs.rules import (
    autoscaled,
    budget,
    claim,
    deployment,
    graceful_stop,
    liveness,
    memory,
    readiness,
    readiness_delay,
    replicas,
    rolling_update,
    rollout_room,
    spread,
    startup,
    zone_spread,
)
from seatrial.kube.source import edits as source
from seatrial.kube.system.fields import Body, unshared
from seatrial.kube.system.graph import System
from seatrial.kube.system.workload import Workload


class RepairSpec(Protocol):
    """A module under `rules`."""

    ANSWERS: list[AnsweredCause]

    def propose(self, context: RepairContext) -> Repair | None:
        """The next step to try, or None if this repair has no more."""

    def apply(self, workload: Workload, params: Body) -> None:
        """Changes the workload in place, by the parameters of a proposed step."""


# In the order in which they are applied.
KINDS: dict[str, RepairSpec] = {
    "deployment": deployment,
    "replicas": replicas,
    "autoscaled": autoscaled,
    "rolling-update": rolling_update,
    "rollout-room": rollout_room,
    "readiness-delay": readiness_delay,
    "readiness": readiness,
    "startup": startup,
    "liveness": liveness,
    "memory": memory,
    "graceful-stop": graceful_stop,
    "spread": spread,
    "zone-spread": zone_spread,
    "budget": budget,
    claim.KIND: claim,
}
_NO_SURGE = "no_surge"


def kinds_for(cause: Cause, replicas: int | None) -> list[str]:
    """The kinds of repair that answer the cause, in the order in which to try them."""
    answers = {kind: one for kind, spec in KINDS.items() for one in spec.ANSWERS if one.cause.id == cause.id}
    for_one_replica = [kind for kind, answer in answers.items() if answer.with_one_replica]
    if replicas == 1 and for_one_replica:
        return for_one_replica
    others = (kind for kind in answers if kind not in for_one_replica)
    return sorted(others, key=lambda kind: answers[kind].fallback)


def next_repairs(
    system: System,
    original: Workload,
    found: Sequence[Cause],
    so_far: Sequence[Repair],
    baseline: KubeBaseline,
) -> list[Repair] | None:
    """Takes one step for each cause that has one left. None if no cause has."""
    workload = repaired(original, so_far)
    corrections = [repair for repair in so_far if repair.kind == correction.KIND]
    edits = [repair for repair in so_far if repair.is_free_edit]
    previous = {repair.kind: repair for repair in so_far if repair.kind in KINDS}

    def in_order(steps: dict[str, Repair]) -> list[Repair]:
        return [*corrections, *(steps[kind] for kind in KINDS if kind in steps), *edits]

    def fits(steps: dict[str, Repair]) -> bool:
        return not misfit(original, repaired(original, in_order(steps)), baseline)

    chosen = dict(previous)
    for cause in found:
        kinds = kinds_for(cause, workload.replicas)
        for index, kind in enumerate(kinds):
            context = RepairContext(kind, original, workload, previous.get(kind), baseline, system)
            step = KINDS[kind].propose(context)
            if not step:
                continue
            # The cheaper answers did not help, so they have no place in the patch.
            kept = {k: r for k, r in chosen.items() if k not in kinds[:index]}
            step = _with_suspected_defects(step, workload)
            forms = [step]
            if rollout_room.is_possible(repaired(original, in_order(kept | {kind: step}))):
                forms.append(_without_surge(step))
            if fitting := next((form for form in forms if fits(kept | {kind: form})), None):
                chosen = kept | {kind: fitting}
                break
    return None if chosen == previous else in_order(chosen)


def why_no_repair(system: System, target: str, cause: Cause) -> str:
    """What speaks against the cause's repair, where the cause's own advice does not say. Otherwise empty."""
    if target in system.workloads and claim.KIND in kinds_for(cause, 1):
        return storage.doubt(system, system.workloads[target])
    return ""


def _with_suspected_defects(step: Repair, workload: Workload) -> Repair:
    """A repair is of no use to a workload that does not run, or does not answer."""
    suspected = [
        f"{defect.subject} {defect.cause.id}"
        for defect in workload.defects
        if not defect.certain and defect.effect in ("never-starts", "no-answer")
    ]
    if not suspected:
        return step
    premise = (
        f"{step.premise} The workload runs and answers, despite what is suspected: {', '.join(suspected)}."
    )
    return step.model_copy(update={"premise": premise})


def _without_surge(step: Repair) -> Repair:
    """For a step that leaves no room for a rollout's extra pod. The two stand or fall together."""
    if step.kind == "rolling-update":
        summary, cost = rollout_room.SUMMARY, rollout_room.COST
    else:
        summary, cost = f"{step.summary}, and {rollout_room.SUMMARY}", f"{step.cost}; {rollout_room.COST}"
    premise = f"{step.premise} {rollout_room.PREMISE}"
    params = step.params | {_NO_SURGE: True}
    return step.model_copy(update={"summary": summary, "cost": cost, "premise": premise, "params": params})


def repaired(original: Workload, repairs: Sequence[Repair]) -> Workload:
    """Corrections come first and free edits last. Edits of other workloads' objects are passed over."""
    body, autoscaler, rollout, canary = unshared(
        [original.body, original.autoscaler, original.rollout, original.canary]
    )
    workload = replace(
        original,
        body=body,
        autoscaler=autoscaler,
        rollout=rollout,
        canary=canary,
        budgets=list(original.budgets),
        added=[],
        edited={},
        source_edits=[repair for repair in repairs if repair.kind == source.KIND],
    )
    for repair in (repair for repair in repairs if repair.kind == correction.KIND):
        correction.apply(workload, repair.params)
    for repair in (
        repair for repair in repairs if repair.kind != correction.KIND and not repair.is_free_edit
    ):
        KINDS[repair.kind].apply(workload, {k: v for k, v in repair.params.items() if k != _NO_SURGE})
    if any(repair.params.get(_NO_SURGE) for repair in repairs):
        rollout_room.apply(workload, {})
    for repair in (repair for repair in repairs if repair.kind == edit.KIND):
        edit.apply(workload, repair)
    return workload


def by_target(repairs: Sequence[Repair]) -> dict[str, list[Repair]]:
    found: dict[str, list[Repair]] = {}
    for repair in repairs:
        found.setdefault(repair.target, []).append(repair)
    return found


def by_changed_workload(system: System, repairs: Iterable[Repair]) -> dict[str, list[Repair]]:
    """For each workload, the repairs that change it. An edit may repair one workload by changing another."""
    found: dict[str, list[Repair]] = {}
    for repair in sorted(repairs, key=lambda repair: repair.target):
        hosts = [repair.target]
        if repair.kind == edit.KIND:
            hosts = edit.hosts(system, repair)
        elif repair.kind == source.KIND:
            hosts = [one.workload for one in system.sources.users_of(str(repair.params["file"]))]
        elif repair.kind == correction.KIND:
            hosts = correction.hosts(repair)
        for host in hosts:
            found.setdefault(host, []).append(repair)
    return found


def repaired_tree(system: System, repairs: Sequence[Repair]) -> Tree:
    changed: dict[int, tuple[Manifest, Body | None]] = {}
    added: list[tuple[Manifest, Body]] = []
    files: dict[str, list[Body]] = {}
    for host, host_repairs in by_changed_workload(system, repairs).items():
        workload = repaired(system.workloads[host], host_repairs)
        bodies = [
            (workload.manifest, workload.body),
            (workload.autoscaler_manifest, workload.autoscaler),
            (workload.rollout_manifest, workload.rollout),
            (workload.canary_manifest, workload.canary),
        ]
        for name, body in workload.edited.items():
            kind, _, plain = name.partition("/")
            manifest = workload.correctable.get(name) or system.named(kind, workload.manifest.home, plain)
            bodies.append((manifest, body))
        changed |= {id(m): (m, body) for m, body in bodies if m and body != m.body}
        wanted = edit.files_wanted(host_repairs)
        for body in workload.added:
            if file := wanted.get(edit.name_of(body)):
                files.setdefault(file, []).append(body)
            else:
                added.append((workload.manifest, body))
    tree = rewrite(system.tree, [(m, body) for m, body in changed.values() if body], added)
    return add_files(remove(tree, [m for m, body in changed.values() if not body]), files)
