"""A few lines of Markdown, for a pull request."""

from collections.abc import Iterator, Sequence

from seatrial.core.record import Record
from seatrial.report import facts, fixes, remedies, shared_patch, untried
from seatrial.report.markup import bullets, escaped, fenced, table

MOST_ROWS = 30
LONGEST_CELL = 600
LONGEST_TABLE = 24_000
LONGEST_LIST = 8_000
LONGEST_PATCH = 20_000
LONGEST = 65_000
"""It must fit a GitHub comment, of 65,536 characters."""
_PATCH_TOO_LONG = "The patch is too long to show here. It is `fixes.patch`, in the run folder."


def render(record: Record, patch: str) -> str:
    """`patch` is the copy that may be shared."""
    blocks = list(_blocks(record))
    if patch:
        note = f"{shared_patch.NOTE}\n\n" if shared_patch.hides(patch) else ""
        shown = f"<details><summary>The patch</summary>\n\n{note}{fenced(patch, 'diff')}\n\n</details>"
        fits = len(patch) <= LONGEST_PATCH and len("\n\n".join([*blocks, shown])) <= LONGEST
        blocks.append(shown if fits else _PATCH_TOO_LONG)
    return "\n\n".join(blocks) + "\n"


def _cut(text: str) -> str:
    return text if len(text) <= LONGEST_CELL else f"{text[:LONGEST_CELL]}..."


def _list(lines: Sequence[str]) -> Iterator[str]:
    """As many whole lines as fit, since half of a premise would mislead."""
    shown: list[str] = []
    for line in lines[:MOST_ROWS]:
        if len(bullets([*shown, line])) > LONGEST_LIST:
            break
        shown.append(line)
    if len(shown) < len(lines):
        shown.append(f"And {len(lines) - len(shown)} more, in the report.")
    if shown:
        yield bullets(shown)


def _findings(record: Record) -> Iterator[str]:
    groups, head = remedies.rows(record), ["Cause", "Status", "Where", *facts.figure_titles(record), "Fix"]
    rows: list[list[str]] = []
    for group in groups[:MOST_ROWS]:
        row = [
            group.cause,
            group.status,
            facts.some([finding.subject for finding in group.findings], 3),
            *facts.figure_cells(record, group.findings),
            remedies.with_the_reason(record, group.findings[0]),
        ]
        row = [_cut(cell) for cell in row]
        if len(table(head, [*rows, row])) > LONGEST_TABLE:
            break
        rows.append(row)
    if rows:
        yield table(head, rows)
    if len(rows) < len(groups):
        yield f"And {len(groups) - len(rows)} more, in the report."


def _blocks(record: Record) -> Iterator[str]:
    yield f"### Seatrial: {escaped(facts.verdict(record))}"
    yield escaped(f"{_cut(record.source)}. {facts.headline(record)} {facts.evidence(record)}"[:2000])
    if record.proof:
        yield from _list([_cut(line) for line, _ in fixes.lines(record, record.proof)])
    yield from _list([_cut(line) for line in untried.lines(record, 5)])
    yield from _findings(record)
    if record.repairs:
        yield f"**Repairs.** {escaped(remedies.total(record))}".rstrip()
        if record.patch_folder:
            yield escaped(f"The patch applies in {facts.where_to_apply(record)}.")
        yield from _list(
            [
                " ".join([f"{facts.some(targets, 5)}: {details.fix}.", *details.conditions(len(targets))])
                for details, targets in remedies.of_the_patch(record).items()
            ]
        )
    stand_ins = sorted({one.subject for one in record.substitutions if one.kind == "stand-in"})
    notes = [
        *(f"Not settled: {line}" for line in [*facts.lost_shards(record), *facts.unsettled(record)]),
        *(f"Not run on users: {line}" for line in facts.withheld(record)),
        *(f"Mended, so it can leave the baseline: {one}" for one in facts.left_the_baseline(record)),
    ]
    if stand_ins:
        notes.insert(0, f"Stand-ins ran in place of {facts.some(stand_ins, 5)}.")
    if notes and record.repairs:
        yield "**Notes.**"
    yield from _list([_cut(note) for note in notes])
