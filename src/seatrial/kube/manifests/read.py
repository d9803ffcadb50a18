"""Read a file or a folder of manifests the way Kubernetes would."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, Protocol

from seatrial.core import baseline
from seatrial.core.errors import InputError
from seatrial.kube.manifests.objects import read_objects
from seatrial.kube.manifests.source import FileText
from seatrial.kube.manifests.syntax import parse
from seatrial.kube.system.fields import unshared
from seatrial.workspace.patch import Files

_SUFFIXES = (".yaml", ".yml", ".json")
_TEMPLATE_SUFFIXES = (
    ".tpl",
    ".tmpl",
    ".template",
    ".gotmpl",
    ".j2",
    ".jinja",
    ".erb",
    ".envsubst",
    ".in",
    ".tftpl",
)
_WORKLOAD = re.compile(rb"(?m)^kind: *[\"']?(Pod|Deployment|StatefulSet|DaemonSet|Rollout)\b")
OUR_FILES = ("seatrial.yaml", "seatrial.schema.json", baseline.FILE)
LARGEST_FILE = 64 << 20
_MOST_REASONS = 10


@dataclass(frozen=True)
class Manifest:
    body: dict[str, Any]
    file: str
    line: int
    document: int = 0  # among the file's documents that are not empty
    path: tuple[str | int, ...] = ()  # within the document: ("items", 2) for the third item of a List
    scope: str = ""
    """Which system it belongs to, if the input has several with the same names, as overlays do."""
    applied_to: str = ""
    """If it has no namespace: the namespace inferred from the other objects."""

    @property
    def kind(self) -> str:
        return str(self.body["kind"])

    @property
    def name(self) -> str:
        metadata = self.body["metadata"]
        return str(metadata.get("name") or metadata["generateName"])

    @property
    def namespace(self) -> str | None:
        return self.body["metadata"].get("namespace") or None

    @property
    def home(self) -> str:
        """Its namespace, prefixed by its scope if it has one. Names resolve only within one home."""
        namespace = self.namespace or self.applied_to or "default"
        return f"{self.scope}/{namespace}" if self.scope else namespace

    @property
    def group(self) -> str:
        return str(self.body["apiVersion"]).rpartition("/")[0]

    @property
    def identity(self) -> tuple[str, str, str, str]:
        """The group, kind, namespace and name, which are unique within a cluster."""
        return self.group, self.kind, self.namespace or "", self.name

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}"


class Project(Protocol):
    """Maps rendered manifests back to the charts, kustomizations and files that they come from."""

    def files(self, before: "Tree", after: "Tree") -> tuple[Files, Files]: ...

    def side_effects(self, before: "Tree", after: "Tree", edited: Files) -> dict[str, list[str]]: ...

    def origin(self, tree: "Tree", manifest: Manifest) -> tuple[str, int]: ...

    def replica_warning(self, tree: "Tree", manifest: Manifest) -> str: ...

    def is_from_a_chart(self, manifest: Manifest) -> bool: ...


@dataclass(frozen=True)
class Tree:
    """Everything that was read from the input: its files, their objects, and what could not be read."""

    root: Path
    files: Mapping[str, bytes]
    manifests: tuple[Manifest, ...]
    skipped: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    project: Project | None = None
    """If set, some of `files` may be the output of a chart or a kustomization."""
    untried: Mapping[str, str] = field(default_factory=dict)
    """Each object, file or folder that may run pods but is not in `manifests`, with the reason."""
    hooks: tuple[Manifest, ...] = ()
    """The hooks of its Helm charts. They are not in `manifests`."""
    followed: frozenset[tuple[str, str, str]] = frozenset()
    """The kind, home and name of each object, such as a HelmRelease, whose output is among the manifests."""

    def replica_warning(self, manifest: Manifest) -> str:
        """What its chart says against more replicas, with the file and line. Empty if it says nothing."""
        return self.project.replica_warning(self, manifest) if self.project else ""

    def origin(self, manifest: Manifest) -> tuple[str, int]:
        """The file and line in the user's sources that the manifest comes from."""
        return self.project.origin(self, manifest) if self.project else (manifest.file, manifest.line)

    def on_disk(self, after: "Tree") -> tuple[Files, Files]:
        """The user's source files, before and after the edits that turn this tree into `after`."""
        if self.project:
            return self.project.files(self, after)
        return Files(self.root, self.files), Files(self.root, after.files)


def load_yaml(data: bytes, name: str, *, last_wins: bool = False) -> Any:
    """The one document in `data`, or None if it is empty."""
    source = FileText.decode(data, name)
    roots = parse(source, last_wins=last_wins)
    if len(roots) > 1:
        raise source.error(roots[1].start, "a second document starts here; this file must hold only one")
    return unshared(roots[0].value) if roots else None


def contents_of(
    root: Path, found: Sequence[Path], *, any_name: bool = False
) -> tuple[dict[str, bytes], dict[str, str]]:
    """Reads the files that may hold manifests.

    Returns their contents by name, and the reason for each file that cannot be read.
    """
    contents, unreadable = {}, {}
    for entry in found:
        try:
            if not (any_name or entry.is_dir() or may_hold_manifests(entry)):
                _refuse_a_template(root, entry)
                continue
            if name := entry.name if any_name else _real_name(root, entry):
                contents[name] = _read(root, name)
        except InputError as error:
            unreadable[entry.relative_to(root).as_posix()] = str(error)
    return contents, unreadable


def _refuse_a_template(root: Path, file: Path) -> None:
    """Raises for a template of a workload, so that the workload is reported instead of ignored."""
    is_a_template = file.suffix.lower() in _TEMPLATE_SUFFIXES
    if is_a_template and (name := _real_name(root, file)) and _WORKLOAD.search(_read(root, name)):
        raise InputError(f"{name}:1: this is a template of a workload; fill it in, and give the result")


def may_hold_manifests(file: Path) -> bool:
    return file.suffix.lower() in _SUFFIXES and file.name not in OUR_FILES


def parse_tree(root: Path, contents: Mapping[str, bytes]) -> Tree:
    """Parses these files into a tree. Raises if anything is unreadable or defined twice."""
    tree = parse_readable(root, contents)
    if tree.untried:
        raise InputError(next(iter(tree.untried.values())))
    refuse_duplicates(tree.manifests)
    return tree


def parse_readable(root: Path, contents: Mapping[str, bytes]) -> Tree:
    """Like `parse_tree`, but lists unreadable files in `untried` and allows duplicate objects."""
    files: dict[str, bytes] = {}
    manifests: list[Manifest] = []
    skipped: list[str] = []
    untried: dict[str, str] = {}
    for name in sorted(contents, key=PurePosixPath):
        read = read_objects(name, contents[name])
        if read.objects:
            files[name] = contents[name]
        manifests += (Manifest(one.body, name, one.line, one.document, one.path) for one in read.objects)
        skipped += [f"{name}: {reason}" for reason in read.skipped]
        if read.errors:
            untried[name] = "; ".join(map(str, read.errors))
    return Tree(root, files, tuple(manifests), tuple(skipped), untried=untried)


def refuse_duplicates(manifests: Iterable[Manifest]) -> None:
    seen: dict[tuple[str, ...], Manifest] = {}
    for manifest in manifests:
        first = seen.setdefault((manifest.scope, *manifest.identity), manifest)
        if first is not manifest and manifest.body["metadata"].get("name"):
            raise InputError(
                f"{manifest.where}: {manifest.kind}/{manifest.name} is defined twice, first at {first.where}"
            )


def nothing_usable(untried: Mapping[str, str]) -> InputError:
    reasons = list(untried.values())
    more = [f"and {len(reasons) - _MOST_REASONS} more"] if len(reasons) > _MOST_REASONS else []
    return InputError("\n".join(reasons[:_MOST_REASONS] + more))


def _real_name(root: Path, entry: Path) -> str | None:
    """The file's path with symbolic links resolved, so that each file is read and edited only once."""
    real = Path(os.path.realpath(entry))
    if not real.is_relative_to(root):
        raise InputError(
            f"{entry.relative_to(root).as_posix()}:1: this link leads outside the folder; "
            "copy its target in, or pass a folder that holds both"
        )
    return None if real.is_dir() else real.relative_to(root).as_posix()


def _read(root: Path, name: str) -> bytes:
    try:
        if not (root / name).is_file():
            raise InputError(f"{name}:1: this is not a regular file, nor a link to one")
        if (root / name).stat().st_size > LARGEST_FILE:
            raise InputError(f"{name}:1: this file is larger than {LARGEST_FILE >> 20} MB")
        return (root / name).read_bytes()
    except OSError as error:
        raise InputError(f"{name}:1: cannot be read: {error.strerror}") from None
