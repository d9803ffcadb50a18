"""How a run reaches its user. `seatrial.cli` implements these for a terminal, and `silent` for a program."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

from seatrial.app.prepared import PreparedRun
from seatrial.core.comparison import Comparison
from seatrial.core.finding import Repair
from seatrial.core.plan import Plan
from seatrial.core.record import Record
from seatrial.cycle.protocols import Adviser, Observer, Reviewer
from seatrial.lab.progress import LabObserver
from seatrial.store.run_folder import RunFolder

Detail = Literal["phases", "steps", "trials"]
"""The finest events that come slowly enough to be read."""


class RunProgress(Observer, Protocol):
    def live(self) -> AbstractContextManager[None]:
        """Within it, a terminal shows what is running."""

    def paused(self) -> AbstractContextManager[None]:
        """Within it, nothing is drawn over a question."""


class RunObserver(Protocol):
    def progress(self, detail: Detail, redact: Callable[[str], str] = str) -> RunProgress: ...

    def lab_progress(self) -> LabObserver: ...

    def result(self, record: Record, folder: RunFolder) -> None:
        """The reports have been written, and `record` has been redacted."""


class PodObserver(RunObserver, Protocol):
    """An exported pod goes on after its run, and has more to show."""

    def comparison(self, comparison: Comparison) -> None: ...

    def error(self, message: str) -> None: ...


class ReviewTools(NamedTuple):
    """What a review needs of the system under test. The checks raise InputError."""

    check_plan: Callable[[Plan], None]
    diff: Callable[[Sequence[Repair]], bytes]
    check_repairs: Callable[[str, Sequence[Repair]], None]


class UserReviewer(Reviewer, Protocol):
    """The questions that come while trials are running."""

    async def consent(self, question: str, details: str = "") -> bool: ...

    def describe(self, target: str, repairs: list[Repair]) -> str:
        """The repairs as the user would be shown them."""


class Prompts(Protocol):
    @property
    def can_ask(self) -> bool: ...

    def confirm(self, question: str) -> bool:
        """False if there is nobody to ask."""

    def wait_for_enter(self, prompt: str) -> None:
        """Returns at once if there is nobody to ask."""

    def reviewer(self, tools: ReviewTools, progress: RunProgress, *, yes: bool) -> UserReviewer: ...


@runtime_checkable
class BringsAdviser(Protocol):
    """A capability of prompts that lead to a coding agent. It advises in place of a language model."""

    def adviser(self, prepared: PreparedRun) -> Adviser[Any]: ...


class StopSignals(Protocol):
    def __call__(self) -> AbstractContextManager[None]:
        """Within it, a request to stop raises KeyboardInterrupt, so that the run cleans up."""
