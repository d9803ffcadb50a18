"""The user's manifests as a workspace. It delivers a patch, whichever environment proved it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from seatrial.core.errors import InputError
from seatrial.core.finding import Cause, Repair, variant_of
from seatrial.core.plan import Plan
from seatrial.core.record import Footprint
from seatrial.cycle.capabilities import ExplainsRefusals, ReportsFootprints, WritesValidation
from seatrial.cycle.protocols import Workspace
from seatrial.kube.manifests.edit import EditError
from seatrial.kube.probes.choice import Probe
from seatrial.kube.probes.validation import validation_files
from seatrial.kube.repairs.catalogue import (
    by_changed_workload,
    by_target,
    repaired,
    repaired_tree,
    why_no_repair,
)
from seatrial.kube.settings import Settings
from seatrial.kube.system import service_map
from seatrial.kube.system.graph import System
from seatrial.kube.system.quantities import requested
from seatrial.store.run_folder import file_for
from seatrial.workspace.patch import Files, unified_diff, write_copy

MOST_REREAD = 1 << 20
"""Each target's own patch reads all the files again, so a very large system gets only a few."""


class ManifestWorkspace(Workspace, ExplainsRefusals, ReportsFootprints):
    def __init__(self, source: Path, system: System, *, preface: bytes = b"") -> None:
        """`preface` stands above a patch that is not empty. `git apply` and `patch` skip it."""
        self._source, self._system, self._preface = source, system, preface
        self._last: tuple[str, tuple[Files, Files]] | None = None

    def undeliverable(self, repairs: Sequence[Repair]) -> dict[str, str]:
        """Editing reads every file again, so the patch is tried whole, and halved only if that fails."""
        try:
            self._fixed(repairs)
        except (EditError, InputError) as error:
            targets = list(by_target(repairs))
            first = set(targets[: len(targets) // 2])
            found: dict[str, str] = {}
            if first:
                found |= self.undeliverable([repair for repair in repairs if repair.target in first])
                found |= self.undeliverable([repair for repair in repairs if repair.target not in first])
            return found or {targets[-1]: str(error)}
        return {}

    def why_no_repair(self, target: str, cause: Cause) -> str:
        return why_no_repair(self._system, target, cause)

    def deliver(self, repairs: Sequence[Repair], folder: Path) -> dict[str, str]:
        before, after = self._fixed(repairs)
        (folder / "fixes.patch").write_bytes(self._patch(before, after))
        write_copy(self._source, after, folder / "fixed")
        targets, tree, written = by_target(repairs), self._system.tree, dict[str, str]()
        for target in list(targets)[: max(MOST_REREAD // (sum(map(len, tree.files.values())) + 1), 1)]:
            name = file_for(target, "patches/{}.patch", written.values(), longest=200)
            # One target's repairs may be written only together with another's.
            with suppress(EditError, InputError):
                patch = self._patch(*self._fixed(targets[target]))
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_bytes(patch)
                written[target] = name
        return written

    def footprints(self, repairs: Sequence[Repair]) -> dict[str, Footprint]:
        found, tree = {}, self._system.tree
        side_effects: dict[str, list[str]] = {}
        if repairs and tree.project:
            after = repaired_tree(self._system, repairs)
            side_effects = tree.project.side_effects(tree, after, self._fixed(repairs)[1])
        for host, hosted in by_changed_workload(self._system, repairs).items():
            both = (before := self._system.workloads[host], repaired(before, hosted))
            was, now = (w.replicas or 1 for w in both)
            cpu, memory = (
                now * requested(both[1].pod_spec, resource) - was * requested(before.pod_spec, resource)
                for resource in ("cpu", "memory")
            )
            found[host] = Footprint(pods=now - was, cpu=round(cpu, 4), memory=round(memory))
            found[host].side_effects = side_effects.pop(before.manifest.file, [])
        return found

    def _patch(self, before: Files, after: Files) -> bytes:
        patch = unified_diff(before, after)
        return self._preface + patch if patch else b""

    def _fixed(self, repairs: Sequence[Repair]) -> tuple[Files, Files]:
        if self._last is None or self._last[0] != variant_of(repairs):
            self._last = (variant_of(repairs), repaired_files(self._system, repairs))
        return self._last[1]


class ProbedWorkspace(ManifestWorkspace, WritesValidation):
    """For steady states that are probes. Those of a live run are queries, and need no script."""

    def __init__(self, source: Path, system: System, settings: Settings, *, preface: bytes = b"") -> None:
        super().__init__(source, system, preface=preface)
        self._images, self._user = settings.helper_images, settings.helpers.user

    def validation_files(self, plan: Plan) -> Iterator[tuple[str, str]]:
        probes = (Probe.model_validate(state.probe) for state in reversed(plan.steady_states))
        found = service_map.ServiceMap.of(
            self._system, self._images, {p.target: p.port for p in probes if p.port}, self._user
        )
        yield service_map.FILE, found.model_dump_json() + "\n"
        yield from validation_files(found, plan)


def repaired_files(system: System, repairs: Sequence[Repair]) -> tuple[Files, Files]:
    """The user's own files, before and after."""
    return system.tree.on_disk(repaired_tree(system, repairs))
