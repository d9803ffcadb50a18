"""Statistics of paired trials, which stay valid however often they are looked at.

Each test is a bet against a hypothesis. If the hypothesis is true, the chance that the bet ever multiplies
its stake by 1 / risk is at most `risk` (Ville's inequality). The stakes depend only on counts, so the order
in which overlapping trials end does not matter.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from seatrial.core.plan import Sampling
from seatrial.core.verdict import JudgedTrial

RISK = 0.05
SMALL_DROP = 0.1
"""A fault under which more pairs were lost than gained is clear once a drop of this size is ruled out."""
LARGEST_PROOF = 150
_BETS = ((1.0, 0.6), (0.6, 0.25), (0.25, 0.15))
"""Shares of the stake that are put at risk, each with its weight. The boldest suits an app with no noise."""


class Tally(NamedTuple):
    lost: int = 0
    """Pairs in which only the control was acceptable."""
    gained: int = 0
    """Pairs in which only the run with the fault was acceptable."""
    tied: int = 0

    @classmethod
    def of(cls, trials: Iterable[JudgedTrial]) -> "Tally":
        pairs = (trial.pair for trial in trials if trial.pair and trial.pair.usable)
        counts = Counter(pair.control_accepted - pair.accepted for pair in pairs)
        return cls(counts[1], counts[-1], counts[0])

    @property
    def pairs(self) -> int:
        return sum(self)

    def _stake(self, drop: float, side: int) -> float:
        """The stake now held by a bet that the true drop is above (`side` 1) or below (-1) this one."""
        stake = 0.0
        for share, weight in _BETS:
            size = share / (1 + side * drop)
            factors = (max(1 + size * side * (result - drop), 0.0) for result in (1, -1, 0))
            logs = (n * math.log(f) if f else -math.inf for f, n in zip(factors, self, strict=True) if n)
            stake += weight * math.exp(min(sum(logs), 700))
        return stake

    def shows_a_drop(self, risk: float) -> bool:
        return self._stake(0, 1) * risk >= 1

    def rules_out(self, drop: float) -> bool:
        return self._stake(drop, -1) * RISK >= 1

    def is_clear(self, margin: float) -> bool:
        """A net loss can be cleared only if some pair was gained, which shows that the app is noisy."""
        if self.lost <= self.gained:
            return self.rules_out(margin)
        return bool(self.gained) and self.rules_out(min(margin, SMALL_DROP))

    def interval(self) -> tuple[float, float]:
        """The 95% confidence interval of the drop."""
        kept = [
            drop
            for drop in (step / 100 for step in range(-99, 100))
            if max(self._stake(drop, 1), self._stake(drop, -1)) * RISK / 2 < 1
        ] or [(self.lost - self.gained) / self.pairs]
        return round(max(kept[0] - 0.01, -1), 2), round(min(kept[-1] + 0.01, 1), 2)


def fewest_more(tally: Tally, sampling: Sampling, faults: int) -> int:
    """The fewest further pairs that could give an answer. That many can run at once with no waste."""
    for more in range(1, sampling.most_pairs - tally.pairs):
        worst, calm = tally._replace(lost=tally.lost + more), tally._replace(tied=tally.tied + more)
        if worst.shows_a_drop(sampling.false_alarms / faults) or calm.is_clear(sampling.margin):
            return more
    return max(sampling.most_pairs - tally.pairs, 1)


def pass_k(results: Sequence[tuple[int, bool]], k: int) -> float | None:
    """The chance that k tries of a task all succeed, averaged over the tasks that were tried that often."""
    tried, passed = Counter(task for task, _ in results), Counter(task for task, ok in results if ok)
    chances = [math.comb(passed[task], k) / math.comb(n, k) for task, n in tried.items() if n >= k]
    return round(sum(chances) / len(chances), 3) if chances else None


def _at_most(count: int, tries: int, chance: float) -> float:
    return sum(math.comb(tries, n) * chance**n * (1 - chance) ** (tries - n) for n in range(count + 1))


def most_by_chance(tries: int, chance: float) -> int:
    """The most failures that this many tries have, 95 times in 100."""
    return next(count for count in range(tries + 1) if _at_most(count, tries, chance) >= 1 - RISK)


def proof_size_and_breaks(breaking: float, noise: float) -> tuple[int, int]:
    """The size of a proof, and the breaks that it may have.

    The app fails with no fault at the rate `noise`. A sound repair must pass 95 times in 100, and a useless
    one must fail as often. Half of the trials are on unseen tasks, which are not assumed to break at all.
    """
    unrepaired, allowed = (max(breaking, noise) + noise) / 2, 0
    for size in range(3, LARGEST_PROOF + 1):
        while _at_most(allowed, size, noise) < 1 - RISK:
            allowed += 1
        if _at_most(allowed, size, unrepaired) < RISK:
            return size, allowed
    # The drop is too small to tell apart. It is better to reject a sound repair than to pass a useless one.
    while allowed and _at_most(allowed, LARGEST_PROOF, unrepaired) >= RISK:
        allowed -= 1
    return LARGEST_PROOF, allowed
