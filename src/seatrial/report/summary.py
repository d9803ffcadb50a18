"""A few lines of Markdown, for a pull request."""

from collections.abc import Iterator

from seatrial.core.ranking import group_findings
from seatrial.core.record import Record
from seatrial.report import facts
from seatrial.report.markup import bullets, escaped, fenced, table

MOST_ROWS = 15
LONGEST_CELL = 300
LONGEST_PATCH = 20_000
"""With these limits it fits a GitHub comment, of 65,536 characters."""


def render(record: Record, patch: str) -> str:
    return "\n\n".join(_blocks(record, patch)) + "\n"


def _blocks(record: Record, patch: str) -> Iterator[str]:
    yield f"### Seatrial: {escaped(facts.verdict(record))}"
    yield escaped(f"{record.source[:LONGEST_CELL]}. {facts.headline(record)} {facts.evidence(record)}"[:2000])
    if groups := group_findings(record):
        rows = (
            [
                group.cause,
                group.status,
                facts.some([finding.subject for finding in group.findings], 3),
                *facts.before_and_after(record, group.findings),
                facts.remedy(record, group.findings[0]),
            ]
            for group in groups[:MOST_ROWS]
        )
        head = ["Cause", "Status", "Where", *facts.figure_titles(record), "Fix"]
        yield table(head, ([cell[:LONGEST_CELL] for cell in row] for row in rows))
        yield from [f"And {len(groups) - MOST_ROWS} more, in the report."] * (len(groups) > MOST_ROWS)
    stand_ins = sorted({one.subject for one in record.substitutions if one.kind == "stand-in"})
    notes = [
        *(f"Not settled: {line}" for line in [*facts.lost_shards(record), *facts.unsettled(record)]),
        *(f"Skipped {line}" for line in facts.skipped(record)),
        *(f"Not run on users: {line}" for line in facts.withheld(record)),
        *(f"Mended, so it can leave the baseline: {one}" for one in facts.left_the_baseline(record)),
    ]
    notes[MOST_ROWS:] = [f"And {len(notes) - MOST_ROWS} more."] * (len(notes) > MOST_ROWS)
    notes += [f"Stand-ins ran in place of {facts.some(stand_ins, 5)}."] * bool(stand_ins)
    if notes:
        yield bullets(note[:LONGEST_CELL] for note in notes)
    if len(patch) > LONGEST_PATCH:
        yield "The patch is too long to show here. It is `fixes.patch`, in the run folder."
    elif patch:
        yield f"<details><summary>The patch</summary>\n\n{fenced(patch, 'diff')}\n\n</details>"
