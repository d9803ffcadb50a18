"""What a fault did to the tasks, and what the guards cost, in figures."""

from collections import Counter
from collections.abc import Sequence
from statistics import mean, median

from pydantic import BaseModel

from seatrial.core.methods import rates
from seatrial.core.methods.paired_statistics import Tally, pass_k
from seatrial.core.outcome import Outcome
from seatrial.core.verdict import JudgedTrial

LARGEST_K = 3


class Impact(BaseModel):
    pairs: int
    outcomes: dict[Outcome, int]
    drop: float
    """The fall in the share of acceptable runs, compared with the controls."""
    interval: tuple[float, float]
    k: int
    pass_k: float | None
    control_pass_k: float | None
    added_seconds: float
    added_tokens: float

    @classmethod
    def of(cls, trials: Sequence[JudgedTrial]) -> "Impact | None":
        if not (pairs := [trial.pair for trial in trials if trial.pair and trial.pair.usable]):
            return None
        tally, k = Tally.of(trials), min(LARGEST_K, max(Counter(pair.task for pair in pairs).values()))
        return cls(
            pairs=len(pairs),
            outcomes=dict(Counter(pair.outcome for pair in pairs).most_common()),
            drop=round((tally.lost - tally.gained) / len(pairs), 3),
            interval=tally.interval(),
            k=k,
            pass_k=pass_k([(pair.task, pair.outcome == "correct") for pair in pairs], k),
            control_pass_k=pass_k([(pair.task, pair.control == "correct") for pair in pairs], k),
            added_seconds=round(mean(pair.added_seconds for pair in pairs), 3),
            added_tokens=round(mean(pair.added_tokens for pair in pairs), 1),
        )


class GuardOverhead(BaseModel):
    """What the guards of the proven patch cost on runs that had no fault."""

    healthy_runs: int
    blocked: int
    interval: tuple[float, float] | None = None
    """The 95% interval of the share of healthy runs that are blocked. Every guard was on in each run."""
    tasks: int = 0
    """Runs of one task are much alike, so this says more than their number. It is 0 in older records."""
    blocked_tasks: int = 0
    added_seconds: float
    """The median time that a run's calls spent in the guards, beyond their first try."""

    @classmethod
    def of(cls, trials: Sequence[JudgedTrial]) -> "GuardOverhead | None":
        if not (controls := {trial.pair.control_id: trial.pair for trial in trials if trial.pair}.values()):
            return None
        blocked = [pair.task for pair in controls if pair.blocked]
        low, high = rates.interval(len(blocked), len(controls))
        return cls(
            healthy_runs=len(controls),
            blocked=len(blocked),
            interval=(round(low, 3), round(high, 3)),
            tasks=len({pair.task for pair in controls}),
            blocked_tasks=len(set(blocked)),
            added_seconds=round(median(pair.guard_seconds for pair in controls), 4),
        )
