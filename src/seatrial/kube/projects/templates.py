"""Guesses edits of a chart's template, which is no YAML. Only rendering can confirm one."""

import re
from collections.abc import Iterator
from typing import Any

from seatrial.kube.fields import Body
from seatrial.kube.manifests.source import Source, Splice
from seatrial.kube.manifests.style import Style
from seatrial.kube.projects.changes import Gap, at

MOST_GUESSES = 12
_OPENS, _CLOSES = (
    re.compile(rf"\{{\{{-?\s*(?:{words})\b") for words in ("if|with|range|define|block", "end")
)


def as_template(value: Any, column: int, release: str) -> str:
    """Each line has a break before it. The user's braces stay text, and the release's name stays open."""
    text = Style.of(Source("", ""), []).block(value, column).replace("{{", '{{ "{{" }}')
    label = rf"(?m)^(\s*(?:app\.kubernetes\.io/instance|release): ){re.escape(release)}$"
    return re.sub(label, r"\1{{ .Release.Name }}", text)


def new_template(body: Body, release: str) -> bytes:
    text = as_template(body, 0, release).lstrip("\n") + "\n"
    return re.sub(
        rf"(?m)^(  name: ){re.escape(release)}(?=-|$)", r"\1{{ .Release.Name }}", text, count=1
    ).encode()


def edits(gap: Gap, now: Body, data: bytes, release: str) -> Iterator[bytes]:
    """Outside any condition first, so that the repair does not hang on some other value."""
    source, key, parent = Source.decode(data, ""), gap.steps[-1], at(now, gap.steps[:-1])
    if not isinstance(key, str) or not isinstance(parent, dict) or gap.wanted is None:
        return
    found = []
    for name in [key] if gap.now is not None else reversed(parent):
        for line in re.finditer(rf"(?m)^( *)(- +)?{re.escape(name)}:( +)?(.*?)( +#.*)?(?=\r?$)", source.text):
            before = source.text[: line.start()]
            depth = len(_OPENS.findall(before)) - len(_CLOSES.findall(before))
            block = (
                as_template({key: gap.wanted}, len(line[1]), release)
                .lstrip("\n")
                .replace("\n", source.newline)
            )
            if gap.now is None and not line[2]:
                found.append((depth, line.start(), line.start(), block + source.newline))
            # What a template works out is a knob that we did not find, and is not ours to fix in place.
            elif gap.now is not None and line[4] and "{{" not in line[4] and "\n" not in block:
                found.append((depth, *line.span(4), block.partition(": ")[2]))
    for _, start, end, text in sorted(found, key=lambda guess: guess[0])[:MOST_GUESSES]:
        yield source.spliced([Splice(start, end, text)]).encode()
