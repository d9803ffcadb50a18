"""What the trials so far amount to. The sample is the trial, never the request."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from seatrial.core.verdict import Trial

Decision = Literal["finding", "clear", "more", "unrepeated", "inconclusive"]
"""The last two say that more trials will not be tried: a lone break, and no usable evidence."""

MOST_INCONCLUSIVE = 3
MOST_REPEATS = 3


def decide(trials: Sequence[Trial], *, passes: int = 1) -> Decision:
    """Looks at one scenario's trials on one system, in order. `passes` held trials clear it."""
    counts = Counter(trial.verdict for trial in trials)
    first_break = next((i for i, trial in enumerate(trials) if trial.verdict == "broken"), None)
    out_of_tries = _inconclusive_in_a_row(trials, MOST_INCONCLUSIVE)
    if first_break is None:
        if counts["held"] >= passes:
            return "clear"
        return "inconclusive" if out_of_tries else "more"
    repeats = Counter(trial.verdict for trial in trials[first_break + 1 :] if trial.alone)
    if repeats["broken"]:
        return "finding"
    return "unrepeated" if repeats["held"] >= MOST_REPEATS or out_of_tries else "more"


def needs_quiet(trials: Sequence[Trial]) -> bool:
    """Whether the next trial must run with no other: to repeat a break, or as a last try."""
    broke = any(trial.verdict == "broken" for trial in trials)
    return broke or _inconclusive_in_a_row(trials, MOST_INCONCLUSIVE - 1)


def _inconclusive_in_a_row(trials: Sequence[Trial], count: int) -> bool:
    return [trial.verdict for trial in trials[-count:]] == ["inconclusive"] * count


def proves(trials: Sequence[Trial], size: int) -> bool:
    counts = Counter(trial.verdict for trial in trials)
    return counts["held"] >= size and not counts["broken"]
