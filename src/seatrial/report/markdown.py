"""The Markdown report."""

import re
from collections.abc import Iterable, Iterator, Sequence

from seatrial.core.record import Record
from seatrial.report import facts

LEGEND = (
    "*Out* is the longest stretch in which every request failed. *Lost* is failed requests divided by the "
    "request rate, less the control's loss. Figures are the median of the broken trials, or the worst of "
    "the held ones; ≥ marks trials that ended, already broken, before the system recovered."
)


def render(record: Record) -> str:
    return "\n\n".join(_blocks(record)) + "\n"


def _text(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~#!$])", r"\\\1", facts.plain(str(text)))


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *([_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_text(line)}" for line in lines)


def _blocks(record: Record) -> Iterator[str]:
    yield f"# Seatrial: {_text(record.source)}"
    yield f"{_text(facts.headline(record))} {facts.EVIDENCE[record.evidence]}"
    if record.findings:
        yield "## Findings"
        rows = ([f.subject, f.cause, f.status, *facts.before_and_after(record, f)] for f in record.findings)
        yield _table(["Subject", "Cause", "Status", "Before", "After"], rows)
        yield LEGEND
    for finding in record.findings:
        yield f"### {_text(finding.subject)}: {_text(finding.cause)} ({finding.status})"
        yield _text(finding.explanation)
        breaks = [t for name in finding.scenarios for t in record.before(name) if t.verdict == "broken"]
        if breaks:
            yield _list(f"Trial {trial.number}, {trial.scenario}: {trial.reason}." for trial in breaks)
        if finding.why_open:
            yield f"Left open: {_text(finding.why_open)}."
        if finding.status != "fixed":
            yield f"Advice: {_text(finding.advice)}"
    if record.repairs:
        yield "## The patch"
        yield "Apply `fixes.patch` with `git apply` or `patch -p1`, in the folder of the manifests."
        yield _table(
            ["Subject", "Repair", "Cost"], ([r.target, facts.describe(r), r.cost] for r in record.repairs)
        )
    if record.rejected:
        yield "## Repairs that were rejected"
        rows = (
            [a.repairs[0].target, "; ".join(r.summary for r in a.repairs), a.reason] for a in record.rejected
        )
        yield _table(["Subject", "Repair", "Why"], rows)
    if record.unsettled:
        yield "## Not settled"
        yield _list(facts.unsettled(record))
    if record.decisions:
        yield "## Scenarios"
        rows = (
            [n, facts.figures(record.before(n)), facts.figures(record.after(n))] for n in record.decisions
        )
        yield _table(["Scenario", "As given", "With the whole patch"], rows)
    if record.substitutions:
        yield "## Substitutes"
        yield "These containers did not run their own images. A stand-in is not the real program."
        rows = ([s.subject, s.part, s.original, s.kind, s.detail] for s in record.substitutions)
        yield _table(["Subject", "Container", "Image", "Ran as", "Detail"], rows)
    if record.notes:
        yield "## Notes"
        yield _list(record.notes)
    if record.trials:
        yield "## Trials"
        rows = (
            [str(t.number), t.scenario, t.stage + ", alone" * t.alone, t.verdict, t.reason]
            for t in record.trials
        )
        yield _table(["Trial", "Scenario", "Stage", "Verdict", "Why"], rows)
