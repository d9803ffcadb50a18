"""An edit of one source file. Each refers to the file as the user gave it, so any of them can be left out."""

from collections.abc import Iterable, Sequence

from seatrial.core.documents import parse
from seatrial.core.errors import InputError
from seatrial.core.finding import UNKNOWN_PREMISE, Repair
from seatrial.core.plan import Frozen

KIND = "source"


class SourceEdit(Frozen):
    file: str
    old: str
    """It stands exactly once in the file. It is empty for a new file."""
    new: str


def source_repair(target: str, edit: SourceEdit, summary: str) -> Repair:
    return Repair(
        kind=KIND,
        target=target,
        params=edit.model_dump(),
        summary=f"{' '.join(summary.split())[:200]} ({edit.file})",
        cost="an edit of the source, whose cost is not known: review it",
        premise=UNKNOWN_PREMISE,
    )


def edits_in(repairs: Iterable[Repair]) -> list[SourceEdit]:
    """Each once, since two targets may need the same edit."""
    edits = (parse(SourceEdit, dict(one.params), "edit") for one in repairs if one.kind == KIND)
    return list(dict.fromkeys(edits))


def applied(original: str | None, edits: Sequence[SourceEdit]) -> str:
    """The text of one file after its edits. `original` is None if the file does not exist."""
    name = edits[0].file
    if original is None:
        if len(edits) > 1 or edits[0].old:
            raise InputError(f"{name} does not exist. To create it, give one edit whose `old` is empty")
        return edits[0].new
    text, end = "", 0
    for start, old, new in sorted(_located(original, edit) for edit in edits):
        if start < end:
            raise InputError(f"{name}: two edits change the same text, at {old[:60]!r}. Join them into one")
        text += original[end:start] + new
        end = start + len(old)
    return text + original[end:]


def _located(original: str, edit: SourceEdit) -> tuple[int, str, str]:
    old, new = edit.old, edit.new
    if original.count("\r\n") == original.count("\n") > 0:
        old, new = (text.replace("\r\n", "\n").replace("\n", "\r\n") for text in (old, new))
    if not old and original:
        raise InputError(f"{edit.file} exists, so `old` must be some of its text")
    if (start := original.find(old)) < 0:
        raise InputError(
            f"{edit.file} does not have the text {edit.old[:60]!r}. Copy it exactly from the original file: "
            "edits do not build on each other"
        )
    if start != original.rfind(old):
        raise InputError(f"{edit.file} has the text {edit.old[:60]!r} more than once. Add lines around it")
    return start, old, new
