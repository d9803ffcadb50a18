"""Traces a rendered object back to the file that a person would open."""

import re
from pathlib import Path

from seatrial.kube.manifests.read import Manifest
from seatrial.kube.projects.chart import Chart
from seatrial.kube.projects.draft import Draft
from seatrial.kube.projects.kustomization import Kustomization, references

_SOURCE = re.compile(r"^# Source: [^/\n]+/(.+)$", re.MULTILINE)
_DOCUMENT = re.compile(r"(?s)(?:\A|(?<=\n)---).*?(?=(?<=\n)---|\Z)")


def origin(draft: Draft, part: Chart | Kustomization, rendered: bytes, manifest: Manifest) -> tuple[str, int]:
    """Failing that, the file that heads its chart or kustomization."""
    if isinstance(part, Chart):
        above = "\n".join(rendered.decode(errors="replace").split("\n")[: manifest.line])
        files = [part.path / name for name in _SOURCE.findall(above)[-1:]]
        head = part.path / "Chart.yaml" if part.path.is_dir() else part.path
    else:
        head, *files = references(draft, part.folder)
    # An overlay may add to a name, and its patches repeat it, so a whole object with the longest name wins.
    found = [
        (("image:" in text, len(name)), draft.name(file), line)
        for file in files
        for name, line, text in _documents(draft, file, manifest.kind)
        if isinstance(part, Chart) or name in manifest.name
    ]
    return max(found, key=lambda one: one[0])[1:] if found else (draft.name(head), 1)


def _documents(draft: Draft, file: Path, kind: str) -> list[tuple[str, int, str]]:
    """The name, line and text of each of this kind. A template is no YAML, so none is parsed."""
    text = draft.read(file).decode(errors="replace") if file.is_file() else ""
    found = []
    for document in _DOCUMENT.finditer(text):
        if said := re.search(rf"(?m)^kind: *[\"']?{kind}\b", document[0]):
            name = re.search(r"(?m)^ +name: *[\"']?([^\s\"']+)", document[0])
            line = text.count("\n", 0, document.start() + said.start()) + 1
            found.append((name[1] if name else "", line, document[0]))
    return found
