"""The record of a run, `result.json`. Every report is a view of it."""

from typing import Literal

from pydantic import BaseModel

from seatrial.core.decide import Decision
from seatrial.core.finding import Attempt, Finding, Repair, variant_of
from seatrial.core.verdict import Trial


class Part(BaseModel):
    """A part of the system that can be a fault's target."""

    kind: str
    name: str
    namespace: str | None = None
    replicas: int | None = None
    subject: str
    serves: list[str] = []
    calls: list[str] = []
    holds_state: str | None = None
    """Why we think so."""


class Survey(BaseModel):
    format: Literal[1] = 1
    workloads: list[Part]
    findings: list[Finding] = []
    entry_points: list[str] = []
    notes: list[str] = []


class Substitution(BaseModel):
    subject: str
    part: str
    original: str
    kind: str
    detail: str = ""


class Cost(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float = 0.0


class Record(Survey):
    evidence: Literal["model", "lab", "cluster", "agents"]
    command: Literal["run", "check"]
    source: str
    state: Literal["running", "done", "out of time", "interrupted", "failed"] = "running"
    error: str = ""
    started: str = ""
    seconds: float = 0.0
    passes: int = 1
    decisions: dict[str, Decision] = {}
    """For each scenario of the plan, on the unrepaired system."""
    proof_sizes: dict[str, int] = {}
    repairs: list[Repair] = []
    """The proven patch."""
    rejected: list[Attempt] = []
    substitutions: list[Substitution] = []
    trials: list[Trial] = []
    cost: Cost = Cost()

    def before(self, scenario: str) -> list[Trial]:
        return [t for t in self.trials if t.scenario == scenario and t.stage == "experiment"]

    def proofs(self, scenario: str, variant: list[str]) -> list[Trial]:
        return [t for t in self.trials if (t.scenario, t.stage, t.variant) == (scenario, "proof", variant)]

    def after(self, scenario: str) -> list[Trial]:
        """The scenario's trials on the whole patch."""
        return self.proofs(scenario, variant_of(self.repairs)) if self.repairs else []

    @property
    def unsettled(self) -> list[str]:
        """Scenarios that neither held nor belong to a confirmed finding."""
        explained = {name for f in self.findings if f.status != "suspected" for name in f.scenarios}
        return [name for name, said in self.decisions.items() if said != "clear" and name not in explained]

    @property
    def exit_status(self) -> int:
        broke = any(finding.status != "suspected" for finding in self.findings)
        if broke and self.command == "check":
            return 1
        return 3 if self.state != "done" or (self.unsettled and not broke) else 0
