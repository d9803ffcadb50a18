"""Takes the edits of a project's tree back to the user's own files."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from seatrial.kube.manifests.edit import EditError, rewrite_document
from seatrial.kube.manifests.objects import may_run_pods
from seatrial.kube.manifests.read import Manifest, Tree, parse_readable
from seatrial.kube.projects import origins
from seatrial.kube.projects.changes import at, differences, identity
from seatrial.kube.projects.charts.chart import Chart
from seatrial.kube.projects.draft import Draft
from seatrial.kube.projects.gitops import applying, undoing
from seatrial.kube.projects.gitops.deployers import is_deployer
from seatrial.kube.projects.kustomize.kustomization import (
    HEAD,
    NAMES,
    Kustomization,
    helm_charts,
    is_generated,
)
from seatrial.kube.projects.plain_file import PlainFile
from seatrial.kube.projects.units import Unit
from seatrial.kube.system.fields import Body
from seatrial.workspace.patch import Files


class _SideEffect(EditError):
    """An edit for one system would change another."""


@dataclass(frozen=True)
class ProjectFiles:
    start: Draft
    names: Mapping[Unit, str]
    """The name of each unit's file in the tree."""

    @cached_property
    def _rendered(self) -> dict[str, Unit]:
        return {name: unit for unit, name in self.names.items() if not unit.is_plain}

    def files(self, before: Tree, after: Tree) -> tuple[Files, Files]:
        """The real files, as they were read and as they should be."""
        root, edits = self.start.root, {}
        changed = [name for name, data in after.files.items() if data != before.files.get(name)]
        plain = [name for name in changed if name not in self._rendered]
        generated = [name for name in plain if is_generated(before.files.get(name, b""))]
        for name in (name for name in plain if name not in generated):
            if name not in before.files and any(
                (root / name).is_relative_to(part.folder)
                for unit in self.names
                if not isinstance(part := unit.target.part, PlainFile)
            ):
                raise EditError(f"{name} would lie in a chart or a kustomization, and not be deployed")
            edits[root / name] = after.files[name]
        wanted = {
            unit: [m.body for m in parse_readable(root, {name: after.files[name]}).manifests]
            for unit, name in self.names.items()
            if name in changed
        }
        try:
            draft = self._repaired(replace(self.start, edits=edits), wanted, shared=frozenset())
        except _SideEffect:
            uses = Counter(unit.path for unit in self.names)
            shared = {path for path, count in uses.items() if count > 1}
            draft = self._repaired(replace(self.start, edits=edits), wanted, shared=shared)
        if generated:
            draft = self._overlay(draft, after, generated[0])
        old = {draft.name(path): draft.seen[path] for path in draft.edits if path in draft.seen}
        return Files(root, old), Files(root, {draft.name(path): data for path, data in draft.edits.items()})

    def _repaired(self, draft: Draft, wanted: Mapping[Unit, list[Body]], *, shared: Container[Path]) -> Draft:
        """Starts with the deepest unit, since its repair may go into the object that deploys it."""
        todo = {unit: list(bodies) for unit, bodies in wanted.items() if not unit.is_plain}
        editors = {unit.path: {unit} for unit in wanted if unit.is_plain}
        while todo:
            unit = max(todo, key=lambda one: len(one.lineage))
            bodies, edits = todo.pop(unit), draft.edits
            if unit.parent and unit.owner:
                beside = todo.get(unit.parent, unit.parent.bodies)
                owner = next(body for body in beside if identity(body) == identity(unit.owner.body))
                draft, new = undoing.with_repairs(
                    unit.target, draft, owner, unit.bodies, bodies, shared=unit.path in shared
                )
                if new != [owner]:
                    todo[unit.parent] = [one for body in beside for one in (new if body is owner else [body])]
            elif unit.is_as_written and not unit.is_plain:
                draft = unit.target.part.with_repairs(draft, unit.bodies, bodies)
            else:
                draft, _ = undoing.with_repairs(unit.target, draft, {}, unit.bodies, bodies, shared=False)
            for path in (path for path, data in draft.edits.items() if data != edits.get(path)):
                editors.setdefault(path, set()).add(unit)
        for unit in self.names:
            others = [path for path, units in editors.items() if units != {unit}]
            if others and any(map(may_run_pods, unit.bodies)):
                files = set(unit.files(self.start))
                if file := next((p for p in others if p in files or not files.isdisjoint(p.parents)), None):
                    self._refuse_side_effects(draft, unit, wanted.get(unit, unit.bodies), draft.name(file))
        return draft

    def _refuse_side_effects(self, draft: Draft, unit: Unit, wanted: Sequence[Body], shared: str) -> None:
        """A file that two systems share may change only if the trials of both have proven the change."""
        if unproven := next(self._unproven(draft, unit, wanted), None):
            raise _SideEffect(
                f"an edit of {shared} would also change {unproven} of "
                f"{draft.name(unit.path)}{unit.deployed_by}, where it is not proven; make it by hand"
            )

    def side_effects(self, before: Tree, after: Tree, edited: Files) -> dict[str, list[str]]:
        """For each chart's file in the tree: what its values change beyond the repairs, as a chart may."""
        root = self.start.root
        draft = replace(self.start, edits={root / name: data for name, data in edited.files.items()})
        found = {}
        for name, unit in self._rendered.items():
            if isinstance(unit.target.part, Chart) and after.files.get(name) != before.files.get(name):
                wanted = [m.body for m in parse_readable(root, {name: after.files[name]}).manifests]
                found[name] = list(self._unproven(draft, unit, wanted))
                found[name] += (
                    f"its own budget in {file}, for all who enable it"
                    for file, data in edited.files.items()
                    if (root / file).is_relative_to(unit.path)
                    and root / file in self.start.seen
                    and b"kind: PodDisruptionBudget" in data
                    and not any(body["kind"] == "PodDisruptionBudget" for body in unit.bodies)
                )
        return found

    def _unproven(self, draft: Draft, unit: Unit, wanted: Sequence[Body]) -> Iterator[str]:
        """The objects that the draft adds, or changes in a field, where no repair does."""
        before, after = (
            {identity(b): b for b in applying.output(unit.target, d)} for d in (self.start, draft)
        )
        read, goals = ({identity(b): b for b in bodies} for bodies in (unit.bodies, wanted))
        new_kinds = {of[0] for of in goals.keys() - read.keys()}
        for of, body in after.items():
            if of not in before:
                if of[0] not in new_kinds:
                    yield f"{of[0]}/{of[2]} (new)"
            elif not is_deployer(Manifest(body, "", 0)):
                random = {steps for steps, _, _ in differences(read.get(of), before[of])}
                fields = [
                    [step for step in steps if isinstance(step, str)][-1]
                    for steps, old, _ in differences(before[of], body)
                    if steps not in random and at(goals.get(of), steps) == old
                ]
                if fields:
                    yield f"{of[0]}/{of[2]} ({', '.join(dict.fromkeys(fields))})"

    def origin(self, tree: Tree, manifest: Manifest) -> tuple[str, int]:
        unit = self._rendered.get(manifest.file)
        if unit is None:
            return manifest.file, manifest.line
        part, written = unit.target.part, unit.as_written(manifest) or manifest
        if isinstance(part, PlainFile):
            return part.name(self.start), written.line
        return origins.origin(self.start, part, unit.output, written)

    def replica_warning(self, tree: Tree, manifest: Manifest) -> str:
        unit = self._rendered.get(manifest.file)
        if unit is None or (written := unit.as_written(manifest)) is None:
            return ""
        part, draft = applying.with_inline_values(unit.target, self.start)
        return part.replica_warning(draft, written) if isinstance(part, Chart) else ""

    def is_from_a_chart(self, manifest: Manifest) -> bool:
        """Any object of a kustomization that inflates a chart is taken to be the chart's."""
        unit = self._rendered.get(manifest.file)
        if unit is None or isinstance(unit.target.part, Chart):
            return unit is not None
        return any(helm_charts(self.start, file) for file in unit.files(self.start) if file.name in NAMES)

    def _overlay(self, draft: Draft, after: Tree, generated: str) -> Draft:
        """An edit of a generated file would be lost, so a kustomization of the plain files gets a patch."""
        if any(draft.has(draft.root / name) for name in NAMES):
            raise EditError(f"{generated} is generated, and its folder has a kustomization; pass that folder")
        files = [unit for unit in self.names if unit.objects and isinstance(unit.target.part, PlainFile)]
        if any(m.scope for m in after.manifests) or any(u.parent or not u.is_plain for u in files):
            raise EditError(f"{generated} is generated, so an edit would be lost; change what generates it")
        names = [name for name in after.files if name not in self._rendered]
        draft = draft.with_file(
            draft.root / NAMES[0], rewrite_document(b"", NAMES[0], HEAD | {"resources": names})
        )
        return Kustomization(draft.root).with_repairs(
            draft, [], [m.body for m in after.manifests if m.file in names]
        )
