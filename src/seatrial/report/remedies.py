"""What fixes a finding: the repair with its cost and its premise, or else the advice."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from seatrial.core.finding import Finding, Repair
from seatrial.core.ranking import FindingGroup, group_findings
from seatrial.core.record import Footprint, Record
from seatrial.report import facts


class RepairDetails(NamedTuple):
    """The joint description, cost and premise of repairs that were proven together."""

    fix: str
    cost: str
    premise: str

    @classmethod
    def of(cls, repairs: Sequence[Repair]) -> "RepairDetails":
        costs = _joined(repair.cost for repair in repairs if repair.cost != "none")
        return cls(_joined(map(facts.describe, repairs)), costs or "none", _joint_premise(repairs))

    def conditions(self, subjects: int = 1) -> list[str]:
        cost = f"Cost for each: {self.cost}." if subjects > 1 else f"Cost: {self.cost}."
        return [cost, f"Premise: {self.premise}"] if self.premise else [cost]


def _joint_premise(repairs: Iterable[Repair]) -> str:
    """Gives each sentence once, since the premises of different repairs can share one."""
    # A premise may begin with a container's name, so its first letter is not capitalised.
    text = " ".join(f"{repair.premise.removesuffix('.')}." for repair in repairs if repair.premise)
    return " ".join(dict.fromkeys(re.split(r"(?<=\.) ", text)))


def _joined(texts: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(text.removesuffix(".") for text in texts if text))


def details_of(record: Record, finding: Finding) -> RepairDetails | None:
    repairs = facts.repairs_for(record, finding)
    return RepairDetails.of(repairs) if repairs else None


def remedy(record: Record, finding: Finding) -> str:
    """Its proven repairs, or else the advice."""
    details = details_of(record, finding)
    return facts.sentence(details.fix) if details else finding.advice


def in_full(record: Record, finding: Finding) -> str:
    """The remedy with its cost and premise, or with the reason why no repair was proven."""
    if details := details_of(record, finding):
        return " ".join([facts.sentence(details.fix), *details.conditions()])
    if finding.why_open:
        return f"{finding.advice} Left open: {finding.why_open.removesuffix('.')}."
    return finding.advice


def with_the_reason(record: Record, finding: Finding) -> str:
    """The remedy. A finding from the files gets its explanation first, since its cause's name says little."""
    text = remedy(record, finding)
    tried = {repair.target for attempt in record.rejected for repair in attempt.repairs}
    if record.evidence == "agents" and finding.target in tried and not details_of(record, finding):
        text += " The report says which guards were tried, and why they were not kept."
    return f"{finding.explanation} {text}" if finding.certain or finding.from_files else text


def of_the_patch(record: Record) -> dict[RepairDetails, list[str]]:
    """The targets that share each set of repairs, at the same cost and on the same premise."""
    by_target: dict[str, list[Repair]] = {}
    for repair in record.repairs:
        by_target.setdefault(repair.target, []).append(repair)
    targets: dict[RepairDetails, list[str]] = {}
    for target, repairs in by_target.items():
        targets.setdefault(RepairDetails.of(repairs), []).append(target)
    return targets


def total(record: Record) -> str:
    """What the whole patch asks of a cluster. Empty if that is nothing."""
    parts = record.footprints.values()
    added = Footprint(
        pods=sum(part.pods for part in parts),
        cpu=sum(part.cpu for part in parts),
        memory=sum(part.memory for part in parts),
    )
    return "" if added == Footprint() else f"In all, the patch requests {facts.footprint(added)}."


def rows(record: Record) -> list[FindingGroup]:
    """The ranked groups, split so that whatever a row says is true of each finding in it."""

    def said_of(finding: Finding) -> tuple[str, ...]:
        return finding.explanation, finding.quote, in_full(record, finding), finding.accepted

    return [row for group in group_findings(record) for row in group.split(said_of)]
