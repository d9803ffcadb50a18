"""Which repair answers which cause, and how repairs are put on a workload and into its files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

from seatrial.core.finding import Cause, Repair
from seatrial.kube import causes
from seatrial.kube.baseline import Baseline
from seatrial.kube.fields import Body, unshared
from seatrial.kube.manifests.edit import rewrite
from seatrial.kube.manifests.read import Manifest, Tree
from seatrial.kube.manifests.rearrange import add_files, remove
from seatrial.kube.repairs import (
    autoscaled,
    budget,
    deployment,
    edit,
    graceful_stop,
    liveness,
    memory,
    readiness,
    readiness_delay,
    replicas,
    rolling_update,
    spread,
    startup,
    zone_spread,
)
from seatrial.kube.repairs.case import Case
from seatrial.kube.system import System
from seatrial.kube.workload import Workload


class Kind(Protocol):
    def propose(self, case: Case) -> Repair | None: ...

    def apply(self, workload: Workload, params: Body) -> None: ...


# In the order in which they are applied.
KINDS: dict[str, Kind] = {
    "deployment": deployment,
    "replicas": replicas,
    "autoscaled": autoscaled,
    "rolling-update": rolling_update,
    "readiness-delay": readiness_delay,
    "readiness": readiness,
    "startup": startup,
    "liveness": liveness,
    "memory": memory,
    "graceful-stop": graceful_stop,
    "spread": spread,
    "zone-spread": zone_spread,
    "budget": budget,
}
# Cheapest first.
ANSWERS = {
    causes.BARE_POD.id: ["deployment"],
    causes.SINGLE_REPLICA.id: ["replicas"],
    causes.TOO_FEW_REPLICAS.id: ["replicas"],
    causes.OVERLOADED.id: ["replicas"],
    causes.BUDGET_BLOCKS.id: ["budget"],
    causes.NO_BUDGET.id: ["budget"],
    causes.NO_READINESS.id: ["readiness"],
    causes.ABRUPT_STOP.id: ["graceful-stop"],
    causes.ONE_NODE.id: ["spread", "budget"],
    causes.ONE_ZONE.id: ["zone-spread"],
    causes.ROLLOUT_EMPTIES.id: ["rolling-update"],
    causes.LIVENESS_NEEDS_CALLS.id: ["liveness"],
    causes.KILLED_STARTING.id: ["startup"],
    causes.APPLY_SHRINKS.id: ["autoscaled"],
    causes.MEMORY_LIMIT.id: ["memory"],
    causes.READINESS_DELAY.id: ["readiness-delay"],
}


def next_repairs(
    original: Workload, found: Sequence[Cause], so_far: Sequence[Repair], baseline: Baseline
) -> list[Repair] | None:
    """Takes one step for each cause that has one left. None if no cause has."""
    workload = repaired(original, so_far)
    previous = {repair.kind: repair for repair in so_far if repair.kind != edit.KIND}
    chosen = dict(previous)
    for cause in found:
        # To let the only pod go would trade a stalled drain for an outage.
        is_alone = cause.id == causes.BUDGET_BLOCKS.id and workload.replicas == 1
        ladder = ["replicas"] if is_alone else ANSWERS.get(cause.id, [])
        for rung, kind in enumerate(ladder):
            if step := KINDS[kind].propose(Case(kind, original, workload, previous.get(kind), baseline)):
                # The cheaper answers did not help, so they have no place in the patch.
                chosen = {k: r for k, r in chosen.items() if k not in ladder[:rung]} | {kind: step}
                break
    edits = [repair for repair in so_far if repair.kind == edit.KIND]
    return None if chosen == previous else [*(chosen[kind] for kind in KINDS if kind in chosen), *edits]


def repaired(original: Workload, repairs: Sequence[Repair]) -> Workload:
    """Free edits come last, and those of other workloads' objects are passed over."""
    body, autoscaler = unshared([original.body, original.autoscaler])
    workload = replace(
        original, body=body, autoscaler=autoscaler, budgets=list(original.budgets), added=[], edited={}
    )
    for repair in (repair for repair in repairs if repair.kind != edit.KIND):
        KINDS[repair.kind].apply(workload, repair.params)
    for repair in (repair for repair in repairs if repair.kind == edit.KIND):
        edit.apply(workload, repair)
    return workload


def by_target(repairs: Sequence[Repair]) -> dict[str, list[Repair]]:
    found: dict[str, list[Repair]] = {}
    for repair in repairs:
        found.setdefault(repair.target, []).append(repair)
    return found


def by_host(system: System, repairs: Iterable[Repair]) -> dict[str, list[Repair]]:
    """For each workload, the repairs that change it. An edit may mend one by changing another."""
    found: dict[str, list[Repair]] = {}
    for repair in sorted(repairs, key=lambda repair: repair.target):
        for host in edit.hosts(system, repair) if repair.kind == edit.KIND else [repair.target]:
            found.setdefault(host, []).append(repair)
    return found


def repaired_tree(system: System, repairs: Sequence[Repair]) -> Tree:
    changed: dict[int, tuple[Manifest, Body | None]] = {}
    added: list[tuple[Manifest, Body]] = []
    files: dict[str, list[Body]] = {}
    for host, its_own in by_host(system, repairs).items():
        workload = repaired(system.workloads[host], its_own)
        bodies = [(workload.manifest, workload.body), (workload.autoscaler_manifest, workload.autoscaler)]
        for name, body in workload.edited.items():
            kind, _, plain = name.partition("/")
            bodies.append((system.named(kind, system.home(workload.manifest), plain), body))
        changed |= {id(m): (m, body) for m, body in bodies if m and body != m.body}
        wanted = edit.files_wanted(its_own)
        for body in workload.added:
            if file := wanted.get(edit.name_of(body)):
                files.setdefault(file, []).append(body)
            else:
                added.append((workload.manifest, body))
    tree = rewrite(system.tree, [(m, body) for m, body in changed.values() if body], added)
    return add_files(remove(tree, [m for m, body in changed.values() if not body]), files)
