"""What changed between two runs. A finding is mended only if its scenarios were tried again, and held."""

from typing import Literal

from pydantic import BaseModel

from seatrial.core.finding import Finding
from seatrial.core.record import Record


class Change(BaseModel):
    subject: str
    cause: str
    detail: str


class Side(BaseModel):
    source: str
    started: str
    evidence: str

    @classmethod
    def of(cls, record: Record) -> "Side":
        return cls(
            source=record.source, started=record.started, evidence="live" if record.live else record.evidence
        )


class Comparison(BaseModel):
    format: Literal[1] = 1
    earlier: Side | None
    later: Side
    newly_broken: list[Change] = []
    mended: list[Change] = []
    still_broken: list[Change] = []
    unknown: list[Change] = []
    """They broke before, and the later run shows neither that they still do nor that they are mended."""
    gaps: list[str] = []
    """What the later run left undecided."""

    @property
    def is_news(self) -> bool:
        return bool(self.newly_broken or self.mended or self.unknown or self.gaps)

    @property
    def exit_status(self) -> int:
        return 1 if self.newly_broken else 3 if self.gaps else 0


def confirmed(record: Record) -> list[Finding]:
    """Of the system as it was given: one that a patch fixes has broken all the same."""
    return [finding for finding in record.findings if finding.status != "suspected"]


def compare(earlier: Record | None, later: Record) -> Comparison:
    result = Comparison(
        earlier=Side.of(earlier) if earlier else None, later=Side.of(later), gaps=_gaps(later)
    )
    renamed = _renamed(earlier, later) if earlier else {}
    before = {
        (renamed.get(f.subject, f.subject), f.cause): f for f in (confirmed(earlier) if earlier else ())
    }
    for finding in confirmed(later):
        trial = later.first_break(finding)
        detail = f"{trial.scenario}: {trial.reason}" if trial else finding.explanation
        old = before.pop((finding.subject, finding.cause), None)
        if old and set(finding.places) <= set(old.places):
            result.still_broken.append(Change(subject=finding.subject, cause=finding.cause, detail=detail))
        elif not finding.accepted:
            is_new = earlier is None or any(
                earlier.decisions.get(n) in ("clear", "finding") for n in finding.scenarios
            )
            detail += "" if is_new else " (the earlier run did not settle it)"
            result.newly_broken.append(Change(subject=finding.subject, cause=finding.cause, detail=detail))
    doubted = {(finding.subject, finding.cause) for finding in later.findings if finding.scenarios}
    for (subject, cause), finding in before.items():
        names = [name.replace(finding.subject, subject) for name in finding.scenarios]
        open_ = [name for name in names if later.decisions.get(name) != "clear"]
        if (subject, cause) in doubted:
            result.unknown.append(Change(subject=subject, cause=cause, detail="it is still suspected"))
        elif open_:
            why = _WHY.get(later.decisions.get(open_[0], ""), "was not settled")
            result.unknown.append(Change(subject=subject, cause=cause, detail=f"{open_[0]} {why}"))
        else:
            result.mended.append(Change(subject=subject, cause=cause, detail=f"held: {', '.join(names)}"))
    return result


_WHY = {"": "was not tried", "finding": "now breaks for another cause", "withheld": "was not run on users"}


def _renamed(earlier: Record, later: Record) -> dict[str, str]:
    """A repair can change a part's kind."""
    then, now = ({part.subject: part for part in record.workloads} for record in (earlier, later))
    came = {(part.name, part.namespace): subject for subject, part in now.items() if subject not in then}
    gone = ((subject, (part.name, part.namespace)) for subject, part in then.items() if subject not in now)
    return {subject: came[name] for subject, name in gone if name in came}


def _gaps(record: Record) -> list[str]:
    unfinished = [f"it did not finish: {record.error or record.state}"] * (record.state != "done")
    skipped = [f"{subject} could not be started" for subject in record.skipped]
    return [*unfinished, *skipped, *(f"{name} was not settled" for name in record.unsettled)]
