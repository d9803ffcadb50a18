"""What one run knows from earlier runs. It decides what is tried and in which order, and never a verdict."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from seatrial.core.documents import parse
from seatrial.core.plan import Plan, Scenario
from seatrial.cycle.memory.voiding import Voided
from seatrial.store.memory import Measurement, Results
from seatrial.store.run_folder import RunFolder

FILE = "memory.json"


class Recalled(BaseModel):
    """A run folder keeps it, so that --resume and --replay start from what the first attempt knew."""

    format: Literal[1] = 1
    results: Results = Results()
    measurements: list[Measurement] = []
    voided: Voided = Voided()
    new: list[str] = []
    """The scenarios that were added because no earlier run covered them."""
    unplanned: list[str] = []
    """The keys of the known findings of this run's targets whose scenarios cannot be tried."""

    @classmethod
    def of(cls, folder: RunFolder) -> "Recalled":
        is_there = (folder.path / FILE).exists()
        return parse(cls, folder.read(FILE), str(folder.path / FILE)) if is_there else cls()

    @property
    def is_empty(self) -> bool:
        results, voided = self.results, self.voided
        held = (results.covered, results.findings, results.rejected, self.measurements)
        return not (any(held) or voided.scenarios or voided.rejected)


class Extended(NamedTuple):
    plan: Plan
    new: list[str]
    unplanned: list[str]


Extender = Callable[[Plan, Plan, Any, Results], Extended]
"""Adds to a plan, given the rules' own plan, the baseline, and what is remembered."""


@dataclass
class Recall:
    recalled: Recalled
    extender: Extender | None = None

    def extend(self, plan: Plan, rules: Plan, baseline: Any) -> Plan:
        if self.extender:
            recalled = self.recalled
            plan, recalled.new, recalled.unplanned = self.extender(plan, rules, baseline, recalled.results)
        return plan

    def rank(self, scenario: Scenario) -> int:
        """Known breaks come first, and new scenarios last."""
        return 0 if scenario.name in self._known_breaks else 2 if scenario.name in self.recalled.new else 1

    def save(self, folder: RunFolder) -> None:
        if not self.recalled.is_empty:
            folder.write(FILE, self.recalled.model_dump_json() + "\n")

    @cached_property
    def _known_breaks(self) -> set[str]:
        return {name for finding in self.recalled.results.findings for name in finding.scenarios}
