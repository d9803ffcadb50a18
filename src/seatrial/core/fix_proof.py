"""What `seatrial prove` asks of a fix, and what it found. The sizes of its proofs are in the record."""

from typing import Literal

from pydantic import BaseModel

from seatrial.core.finding import Finding

FixOutcome = Literal["fixed", "still breaks", "inconclusive"]


class AskedFinding(BaseModel):
    """A finding of the earlier run, which the fix must mend."""

    finding: Finding
    """As the earlier run recorded it."""
    before: str
    """What that run saw, in figures."""
    scenarios: list[str] = []
    """Each must pass its proof."""
    needs_one_of: list[list[str]] = []
    """For a finding that broke no trial. From each list, some scenario must have a conclusive trial."""
    outcome: FixOutcome = "inconclusive"
    detail: str = "not tried"


class FixProof(BaseModel):
    run: str
    """The earlier run's folder."""
    findings: list[AskedFinding]
    held: list[str] = []
    """The scenarios that held in the earlier run, and must hold again."""
    starts: list[str] = []
    """The scenarios that try a start. One of these that breaks does not show that its target works."""
    not_asked: dict[str, str] = {}
    """That run's other findings, and the scenarios that it did not settle, each with the reason."""
    renamed: dict[str, str] = {}
    """The present subject of each workload whose kind has changed."""
    missing: dict[str, str] = {}
    """For each scenario or finding that cannot be tried again, the workload that is gone."""
    objections: list[str] = []
    """Why the fix is refused, whatever trials would show."""
    notes: list[str] = []
    """How it was set up, and what could not be compared with the earlier run."""
    doubts: list[str] = []
    """Where the evidence is weaker than the earlier run's. With any, nothing counts as fixed."""
    new_findings: list[str] = []
    """What is certain now, and was not in the earlier run."""
    newly_broken: list[str] = []
    """The scenarios of `held` that broke, each with the reason."""
    unsettled: list[str] = []
    """The scenarios of `held` that neither held nor broke, each with the reason."""

    def with_outcome(self, outcome: FixOutcome) -> list[AskedFinding]:
        return [asked for asked in self.findings if asked.outcome == outcome]

    @property
    def has_failed(self) -> bool:
        return bool(
            self.objections or self.new_findings or self.newly_broken or self.with_outcome("still breaks")
        )

    @property
    def is_inconclusive(self) -> bool:
        return bool(self.doubts or self.unsettled or self.with_outcome("inconclusive"))
