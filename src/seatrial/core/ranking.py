"""Findings grouped by cause, and ranked by what they do to the entry points."""

from collections.abc import Collection
from dataclasses import dataclass, field

from seatrial.core.finding import Finding
from seatrial.core.record import Record, Survey


@dataclass
class Group:
    cause: str
    status: str
    findings: list[Finding] = field(default_factory=list)
    entry_losses: list[float] = field(default_factory=list)
    """Lost seconds, for each finding that was seen to reach an entry point. The others still may."""


def ways_in(survey: Survey) -> set[str]:
    """The entry points; where none is exposed, whatever is served and not known to be called."""
    called = {name for part in survey.workloads for name in part.calls}
    served = {name for part in survey.workloads for name in part.serves}
    return set(survey.entry_points) or served - called


def entry_loss(record: Record, finding: Finding, entries: Collection[str]) -> float:
    broken = (trial for trial in record.shown_by(finding) if trial.verdict == "broken")
    return max(
        (m.lost_seconds for t in broken for name, m in t.measures.items() if name in entries), default=0
    )


def group_findings(record: Record) -> list[Group]:
    """Confirmed before suspected or accepted; then the worst first, among groups and within each."""
    entries = ways_in(record)
    losses = [(entry_loss(record, finding, entries), finding) for finding in record.findings]
    groups: dict[tuple[str, str], Group] = {}
    for loss, finding in sorted(losses, key=lambda pair: (-pair[0], pair[1].subject)):
        status = finding.standing
        group = groups.setdefault((finding.cause, status), Group(finding.cause, status))
        group.findings.append(finding)
        group.entry_losses += [loss] if loss else []
    return sorted(
        groups.values(),
        key=lambda g: (
            g.status in ("suspected", "accepted", "known"),
            -sum(g.entry_losses),
            -len(g.findings),
            g.cause,
        ),
    )
