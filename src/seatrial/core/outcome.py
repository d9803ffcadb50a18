"""For paired trials: what one run of a task showed, and the name of its outcome."""

import re
from typing import Literal

from pydantic import BaseModel

Outcome = Literal[
    "correct",
    "failed-openly",
    "silently-wrong",
    "hung",
    "over-budget",
    "repeated-effect",
    "wrong-effect",
    "stays-broken",
]
HARMLESS: tuple[Outcome, ...] = ("correct", "failed-openly")


class TaskResult(BaseModel):
    """One run of one task. Nothing here is a judgement."""

    id: str = ""
    ended: Literal["answered", "failed", "timed-out", "over-budget"]
    answer: str = ""
    detail: str = ""
    """Why it ended, if not with an answer."""
    unmet: list[str] = []
    """The user's checks that it did not pass."""
    repeated: list[str] = []
    """Tools whose effect it caused more often than a healthy run does."""
    wrong_effects: list[str] = []
    """Its calls that acted on something that no healthy run acts on."""
    broken_after: str = ""
    """How the same task then failed with no fault, if the server did not recover."""
    only_its_thread: bool = False
    """It failed again only in the thread that had the fault."""
    log: list[str] = []
    """For a run that failed: the last lines that the app wrote to standard error."""
    refusals: list[str] = []
    """The calls that guards refused."""
    seconds: float = 0.0
    guard_seconds: float = 0.0
    calls: int = 0
    tokens: int = 0

    def outcome(self, admission: str = "", control: "TaskResult | None" = None) -> Outcome:
        """An answer admits failure if it matches `admission`, unless a correct control has the same words."""
        if self.repeated:
            return "repeated-effect"
        if self.wrong_effects:
            return "wrong-effect"
        if self.broken_after:
            return "stays-broken"
        if self.ended == "timed-out":
            return "hung"
        if self.ended == "over-budget":
            return "over-budget"
        if self.ended == "answered" and not self.unmet:
            return "correct"
        usual = control._admissions(admission) if control and not control.unmet else set()
        admits_failure = self.ended == "failed" or self._admissions(admission) - usual
        return "failed-openly" if admits_failure else "silently-wrong"

    def _admissions(self, pattern: str) -> set[str]:
        return {found[0].lower() for found in re.finditer(pattern, self.answer) if found[0]}

    def describe(self, outcome: Outcome) -> str:
        """Describes the outcome for a message, with the reason if it is not `correct`."""
        if outcome == "repeated-effect":
            return f"repeated the effect of {', '.join(self.repeated)}"
        if outcome == "wrong-effect":
            return f"acted on the wrong thing: {self.wrong_effects[0]}"
        if outcome == "stays-broken" and self.only_its_thread:
            return f"left its thread broken. Asked again with no fault, it {self.broken_after}"
        if outcome == "stays-broken":
            return f"left the server broken. With no fault, the next run {self.broken_after}"
        if outcome == "correct":
            return outcome
        first_unmet = f"; {self.unmet[0]}" if self.unmet else ""
        why = self.detail or f"answered {self.answer[:120]!r}{first_unmet}"
        return f"{outcome.replace('-', ' ')}: {why}"


class Turn(BaseModel):
    """One step of a conversation."""

    who: str
    kind: Literal["asked", "said", "called", "returned", "failed", "fault", "guard", "answered"]
    text: str
    marked: bool = False
    """Its text carries the error that the fault introduced."""


class TaskPair(BaseModel):
    """The same task with and without the fault."""

    task: int
    """Its position in the user's list, from 1."""
    at: int = 1
    """The call, among those to the target, at which the fault was aimed."""
    control: TaskResult
    faulted: TaskResult
    trace: list[str] = []
    """Where the error went."""
    conversation: list[Turn] = []
    """The conversation of the run with the fault."""


class Pair(BaseModel):
    """A judged pair."""

    task: int
    outcome: Outcome
    control: Outcome
    accepted: bool
    control_accepted: bool
    usable: bool
    """The fault landed, and nothing went wrong with the trial itself."""
    control_id: str = ""
    """Trials of different faults share controls."""
    blocked: bool = False
    """A guard stopped the control, which had no fault."""
    guard_seconds: float = 0.0
    added_seconds: float = 0.0
    added_tokens: int = 0
    trace: list[str] = []
