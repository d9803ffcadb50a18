"""A kustomization. Its own files are edited; what it takes from a base gets a patch."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seatrial.core.documents import pointer_to
from seatrial.core.errors import InputError
from seatrial.kube.fields import Body, strings
from seatrial.kube.manifests.edit import EditError, rewrite, rewrite_document
from seatrial.kube.manifests.read import parse_tree
from seatrial.kube.manifests.source import Source
from seatrial.kube.projects import tools
from seatrial.kube.projects.changes import Gap, Goal, bodies_in, with_value
from seatrial.kube.projects.draft import Draft, within

NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
HEAD = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization"}
_GENERATED = re.compile(r"do not (manually )?edit|auto-?generated|generated (by|with|from)", re.IGNORECASE)


def is_generated(data: bytes) -> bool:
    """By the comments at its top."""
    head = re.match(r"(?:\s*(?:#.*|---))*", Source.decode(data, "").text[:5000])
    return bool(head and _GENERATED.search(head[0]))


def file_in(draft: Draft, folder: Path) -> Path | None:
    return next((folder / name for name in NAMES if draft.has(folder / name)), None)


def references(draft: Draft, folder: Path) -> list[Path]:
    """The kustomization's file, and every local file and folder that it or its bases name."""
    found, todo = list[Path](), [folder]
    while todo:
        here = todo.pop()
        if (file := file_in(draft, here)) and file not in found:
            found.append(file)
            # A generator's entry may be KEY=FILE. A name or a label is no path, whatever lies beside it.
            fields = {key: value for key, value in draft.mapping(file).items() if not _is_no_path(key)}
            for text in (text.rpartition("=")[2] for text in strings(fields) if 0 < len(text) < 250):
                with suppress(OSError, ValueError):
                    path = Path(os.path.normpath(here / text))
                    if text and not os.path.isabs(text) and draft.has(path) and path not in found:  # noqa: PTH117
                        (todo if path.is_dir() else found).append(path)
    return found


def _is_no_path(key: str) -> bool:
    return key in ("namespace", "namePrefix", "nameSuffix", "images", "replicas", "labels", "commonLabels")


@dataclass(frozen=True)
class Kustomization:
    folder: Path

    def name(self, draft: Draft) -> str:
        return f"{draft.name(self.folder / NAMES[0])} (rendered)"

    def render(self, draft: Draft) -> bytes:
        with draft.scratch(references(draft, self.folder)) as scratch:
            return tools.kustomize(draft.name(self.folder / NAMES[0]), within(scratch, self.folder), scratch)

    def mend(self, draft: Draft, read: Sequence[Body], wanted: Sequence[Body]) -> Draft:
        goal = Goal(lambda one: bodies_in(self.render(one), self.name(one)), draft, wanted)
        Patcher(goal, self.folder).close()
        return goal.reached(self.name(draft))


class Patcher:
    def __init__(self, goal: Goal, folder: Path, *, own_files: bool = True) -> None:
        self._goal, self._folder, self._own_files = goal, folder, own_files
        self._file = file_in(goal.draft, folder) or folder / NAMES[0]

    def close(self) -> None:
        if self._goal.draft.may_edit(self._file):
            for way in (self._replica_count, self._own_file, self._patch):
                self._goal.close(way)

    @property
    def _settings(self) -> dict[str, Any]:
        return self._goal.draft.mapping(self._file)

    def _own_name(self, name: str) -> str:
        """Before this kustomization's prefix and suffix."""
        prefix, suffix = (str(self._settings.get(key) or "") for key in ("namePrefix", "nameSuffix"))
        return name.removeprefix(prefix).removesuffix(suffix)

    def _listing(self, draft: Draft, key: str, entry: Any) -> Draft:
        return draft.with_mapping(
            self._file, self._settings | {key: [*(self._settings.get(key) or []), entry]}
        )

    def _replica_count(self, gap: Gap) -> Iterator[Draft]:
        """It is applied after the patches, and would undo one."""
        for index in (
            range(len(self._settings.get("replicas") or [])) if gap.steps == ("spec", "replicas") else ()
        ):
            changed = with_value(self._settings, ("replicas", index, "count"), gap.wanted)
            yield self._goal.draft.with_mapping(self._file, changed)

    def _own_file(self, gap: Gap) -> Iterator[Draft]:
        draft = self._goal.draft
        for entry in (self._settings.get("resources") or []) if gap.steps and self._own_files else ():
            path = Path(os.path.normpath(self._folder / str(entry)))
            if not (path.is_file() and draft.may_edit(path)) or is_generated(draft.read(path)):
                continue
            with suppress(EditError, InputError):
                tree = parse_tree(draft.root, {draft.name(path): draft.read(path)})
                for manifest in tree.manifests:
                    if (manifest.kind, manifest.name) == (gap.of[0], self._own_name(gap.of[2])):
                        edited = rewrite(tree, [(manifest, with_value(manifest.body, gap.steps, gap.wanted))])
                        yield draft.with_file(path, edited.files[manifest.file])

    def _patch(self, gap: Gap) -> Iterator[Draft]:
        goal, (kind, namespace, name) = self._goal, gap.of
        name = self._own_name(name)
        stem = re.sub(r"[^\w.-]", "-", f"{name}-{kind}".lower())
        if not gap.steps and gap.wanted:
            file = goal.draft.free_name(self._folder, stem)
            text = rewrite_document(b"", file.name, with_value(gap.wanted, ("metadata", "name"), name))
            yield self._listing(goal.draft.with_file(file, text), "resources", file.name)
            return
        if gap.of not in goal.now:
            return
        now, own = goal.now[gap.of], [one for one in goal.gaps if one.of == gap.of]
        head = {"apiVersion": now["apiVersion"], "kind": kind, "metadata": {"name": name}}
        patches: list[Any] = [
            head | (_merge_patch(now, goal.wanted[gap.of]) if gap.steps else {"$patch": "delete"})
        ]
        patches += [list(map(_operation, own))] * bool(gap.steps)
        file = goal.draft.free_name(self._folder, f"{stem}-patch")
        for target in ({"kind": kind, "name": name}, {"kind": kind, "name": name, "namespace": namespace}):
            for patch in patches:
                draft = goal.draft.with_file(file, rewrite_document(b"", file.name, patch))
                yield self._listing(draft, "patches", {"path": file.name, "target": target})


def _merge_patch(now: Any, wanted: Any) -> Any:
    """A strategic merge patch, in which containers go by their names."""
    if isinstance(now, dict) and isinstance(wanted, dict):
        keys = (key for key in {**wanted, **now} if now.get(key) != wanted.get(key))
        return {key: _merge_patch(now.get(key), wanted.get(key)) for key in keys}
    names = [
        [one.get("name") if isinstance(one, dict) else None for one in v]
        for v in (now, wanted)
        if isinstance(v, list)
    ]
    if len(names) == 2 and names[0] == names[1] and all(names[0]):
        return [{"name": a["name"]} | _merge_patch(a, b) for a, b in zip(now, wanted, strict=True) if a != b]
    return wanted


def _operation(gap: Gap) -> dict[str, Any]:
    path = pointer_to(*gap.steps)
    if gap.wanted is None:
        return {"op": "remove", "path": path}
    return {"op": "add" if gap.now is None else "replace", "path": path, "value": gap.wanted}
