"""What the cycle needs of its components. `capabilities` has what only some environments can do."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from seatrial.core.finding import Cause, Finding, Repair, Withheld
from seatrial.core.history import History
from seatrial.core.plan import Plan, Scenario
from seatrial.core.verdict import JudgedTrial

Measured = TypeVar("Measured", covariant=True)
Given = TypeVar("Given", contravariant=True)

IsSettled = Callable[[History], bool]
"""Whether nothing that the trial may yet record can make it `held`."""


class ReservedTrial(Protocol):
    """A healthy copy of the system, reserved for one trial."""

    async def run(self, is_settled: IsSettled) -> History:
        """Takes a control, injects, undoes, and waits for recovery. May end once `is_settled` says so.

        A failure of the trial itself goes into the history's `problems`; it is not raised.
        """


@dataclass
class CompletedTrial:
    """A reserved trial with nothing left to run: it was simulated, or could not begin."""

    history: History

    async def run(self, is_settled: IsSettled) -> History:
        return self.history


@dataclass
class DeferredTrial:
    """A trial that reserves nothing until the limiter lets it run."""

    trial: Callable[[IsSettled], Awaitable[History]]

    async def run(self, is_settled: IsSettled) -> History:
        return await self.trial(is_settled)


@dataclass
class Omissions:
    """What the environment found that it could not try. See the record's fields of the same names."""

    skipped: dict[str, str] = field(default_factory=dict)
    unsupported: list[str] = field(default_factory=list)
    inapplicable: dict[str, str] = field(default_factory=dict)


class Environment(Protocol[Measured]):
    """Where trials run. The cycle calls `deploy`, `check` and `prepare` once, before the first trial.

    tests/contract checks these promises on every environment.
    """

    async def deploy(self, targets: Collection[str]) -> None:
        """Returns when the targets can be tried. It starts a copy of the system, if trials need one."""

    async def baseline(self) -> Measured:
        """Measures the healthy system for the planner. A run of a saved plan does not call it."""

    def check(self, plan: Plan) -> None:
        """Raises InputError if the plan asks for what this environment cannot or may not do.

        A saved plan is checked before `deploy`, so that a refusal costs nothing.
        """

    async def prepare(self, plan: Plan) -> None:
        """Gets the deployed system ready for the plan. Raises InputError if only now it proves unfit."""

    def reserve_trial(
        self, plan: Plan, scenario: Scenario, attempt: int
    ) -> AbstractAsyncContextManager[ReservedTrial]:
        """Reserves a copy on which no other trial can disturb this one. Victims rotate with `attempt`.

        The environment stays usable if the trial is cancelled.
        """

    async def adopt(self, target: str, repairs: Sequence[Repair]) -> None:
        """From now on the target carries exactly these repairs, and each history's `variant` says so."""


class Workspace(Protocol):
    """The user's files, to which the proven repairs are delivered as a patch."""

    def undeliverable(self, repairs: Sequence[Repair]) -> dict[str, str]:
        """The targets whose repairs cannot be written into the files, each with the reason."""

    def deliver(self, repairs: Sequence[Repair], folder: Path) -> dict[str, str] | None:
        """Writes `fixes.patch` and `fixed/`. If targets also get a patch each, gives their file names."""


class AltAssumptions(Protocol):
    """The system under other plausible assumptions, carrying the same repairs."""

    def __call__(
        self, plan: Plan, scenario: Scenario, attempt: int
    ) -> AbstractAsyncContextManager[ReservedTrial]: ...


class Forecaster(Protocol):
    """A quick simulation of a slow environment. It decides what is tried first, and never a verdict."""

    def __call__(self, plan: Plan, scenario: Scenario, repairs: Sequence[Repair]) -> list[History]:
        """How the trial may go, across what is plausible, if its target carries these repairs."""


class RiskGate(Protocol):
    """For an environment whose trials reach users."""

    def __call__(self, plan: Plan, scenario: Scenario) -> Withheld | None:
        """Why the unrepaired system must not meet this scenario, given all that is known by now."""


class Planner(Protocol[Given]):
    def plan(self, baseline: Given, seed: int) -> Plan: ...

    def diagnose(self, scenario: Scenario, history: History, repairs: Sequence[Repair]) -> list[Cause]:
        """At least one cause for a broken trial of a target that carried `repairs`."""

    def repair(self, target: str, causes: Sequence[Cause], repairs: Sequence[Repair]) -> list[Repair] | None:
        """The cheapest safe set to try after `repairs` left `causes` standing, or None if there is none."""


class Adviser(Protocol[Given]):
    """A slow and fallible planner, such as a language model. Every answer that it gives has been checked."""

    @property
    def repairs_first(self) -> bool:
        """Whether it proposes repairs before the rules do. If not, it gets only what they leave open."""

    async def survey(self) -> None: ...

    async def plan(self, baseline: Given, rules: Plan) -> Plan: ...

    async def analyse(self) -> None: ...

    async def repair(self, baseline: Given, findings: Sequence[Finding]) -> list[Repair] | None:
        """For one target's findings. What was tried is in the record."""

    async def follow_up(self, plan: Plan, baseline: Given, patch: Sequence[Repair]) -> list[Scenario]:
        """More scenarios for the repaired system, on the plan's own steady states."""

    async def summarise(self) -> None: ...


class Reviewer(Protocol):
    """A person, who gives back what was proposed, their own version of it, or None to reject it."""

    async def plan(self, plan: Plan) -> Plan | None: ...

    async def repair(self, target: str, repairs: list[Repair]) -> list[Repair] | None: ...


class Observer(Protocol):
    def phase(self, name: str) -> None: ...

    def say(self, text: str) -> None: ...

    def tell(self, text: str) -> None:
        """Unlike `say`, this is shown at every level of detail."""

    def began(self, scenario: str) -> None: ...

    def judged(self, trial: JudgedTrial) -> None: ...
