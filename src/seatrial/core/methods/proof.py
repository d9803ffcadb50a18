"""How many trials prove a repair, and which breaks a proof forgives."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from seatrial.core.outcome import HARMLESS
from seatrial.core.verdict import JudgedTrial

TRIALS_PER_FAILED_TRY = 2
"""There is no end to the edits that can be proposed, and one of them would at last pass by luck."""


class ProofTolerance(BaseModel):
    """The breaks that a proof forgives."""

    breaks: int = 0
    """The number of breaks allowed, for an app that sometimes fails with no fault."""
    open_failures: bool = False
    """Open failures are allowed. The proof then claims only that the harm is contained."""
    repeats: int = 0
    """For trials that are not paired: a break is forgiven if this many then hold, each running alone."""

    def counted(self, trials: Sequence[JudgedTrial]) -> int:
        """How many of the proof's trials are done."""
        counts = Counter(trial.verdict for trial in trials)
        return counts["held"] + (0 if self.repeats else counts["broken"])

    def repeats_owed(self, trials: Sequence[JudgedTrial]) -> int:
        """How many more trials must hold before the last break is forgiven."""
        held = 0
        for trial in reversed(trials):
            if trial.verdict == "broken":
                return max(self.repeats - held, 0)
            if trial.verdict == "held" and trial.alone:
                held += 1
        return 0

    def against(self, trials: Sequence[JudgedTrial]) -> list[JudgedTrial]:
        """Gives the broken trials if there are too many to forgive, and otherwise none."""
        broken = [trial for trial in trials if trial.verdict == "broken"]
        if self.open_failures:
            broken = [trial for trial in broken if not fails_openly(trial)]
        if self.repeats:
            return broken if any(trial.alone for trial in broken[1:]) else []
        return broken if len(broken) > self.breaks else []


class ProofTerms(NamedTuple):
    """What one scenario must show in a proof. The terms are fixed before the proof's first trial."""

    size: int
    """The number of trials."""
    tolerance: ProofTolerance | None = None
    """None forgives nothing."""


def fails_openly(trial: JudgedTrial) -> bool:
    """Whether the trial's task failed and said so, and no guard blocked its control."""
    return bool(trial.pair and trial.pair.outcome == "failed-openly" and not trial.pair.blocked)


def does_harm(trial: JudgedTrial) -> bool:
    """Whether the trial's task ended in something worse than an open failure."""
    return bool(trial.pair and trial.pair.outcome not in HARMLESS)


def proves(trials: Sequence[JudgedTrial], size: int, tolerance: ProofTolerance | None = None) -> bool:
    tolerance = tolerance or ProofTolerance()
    is_complete = tolerance.counted(trials) >= size and not tolerance.repeats_owed(trials)
    return is_complete and not tolerance.against(trials)
