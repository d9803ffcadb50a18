"""The closing table, and the survey, in the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from seatrial.core.record import Record, Survey
from seatrial.report import facts

COLOURS = {"fixed": "green", "open": "red", "suspected": "yellow", "held": "green", "broken": "red"}


def say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(facts.plain(text), style), soft_wrap=True)


def _table(console: Console, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for title in head:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*(Text(facts.plain(cell), COLOURS.get(cell, "")) for cell in row))
    console.print(table)


def show_record(console: Console, record: Record) -> None:
    if record.findings:
        rows = ([f.subject, f.cause, f.status, *facts.before_and_after(record, f)] for f in record.findings)
        _table(console, ["Subject", "Cause", "Status", "Before", "After"], rows)
    for target in dict.fromkeys(repair.target for repair in record.repairs):
        repairs = "; ".join(facts.describe(repair) for repair in record.repairs if repair.target == target)
        say(console, f"Repair of {target}: {repairs}")
    for finding in record.findings:
        if finding.status == "open":
            say(console, f"Advice for {finding.subject}: {finding.advice}")
    for line in facts.unsettled(record):
        say(console, f"Not settled: {line}", "yellow")
    for kind in dict.fromkeys(substitution.kind for substitution in record.substitutions):
        images = dict.fromkeys(s.original for s in record.substitutions if s.kind == kind)
        say(console, f"Substituted ({kind}): {', '.join(images)}")
    say(console, f"{facts.headline(record)} {facts.EVIDENCE[record.evidence]}", "bold")


def show_survey(console: Console, survey: Survey) -> None:
    rows = (
        [
            part.subject,
            "per node" if part.replicas is None else str(part.replicas),
            ", ".join(part.serves),
            ", ".join(part.calls),
            part.holds_state or "",
        ]
        for part in survey.workloads
    )
    _table(console, ["Workload", "Replicas", "Behind", "Calls", "Holds state, since"], rows)
    say(console, f"Entry points: {', '.join(survey.entry_points) or 'none exposed'}")
    if survey.findings:
        _table(
            console,
            ["Subject", "Suspected", "Why"],
            ([f.subject, f.cause, f.explanation] for f in survey.findings),
        )
    for note in survey.notes:
        say(console, note)
    say(console, "Read from the files alone: nothing was tried, so nothing is confirmed.", "bold")
