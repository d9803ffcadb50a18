"""Availability: steady load runs through one fault, and the failed requests are held to a budget."""

from collections import Counter
from collections.abc import Sequence

from seatrial.core.history import History
from seatrial.core.methods import availability_judge
from seatrial.core.methods.interface import Method
from seatrial.core.methods.proof import ProofTerms, ProofTolerance
from seatrial.core.methods.repeats import MOST_INCONCLUSIVE, MOST_REPEATS, decide_by_repeats
from seatrial.core.verdict import Decision, JudgedTrial, Judgement

SMALLEST_PROOF = 3
FALSE_PROOF_CHANCE = 0.05
LUCKY_REPEATS_CHANCE = 0.001


class Availability(Method):
    """The statistical sample is the trial, never the request."""

    schedule = "overlap-then-repeat"
    reaches_users = False
    prunes_repairs = True
    proof_tries = MOST_INCONCLUSIVE
    retries_alone = True

    def judge(self, history: History) -> Judgement:
        return availability_judge.judge(history, self.plan)

    def is_settled(self, history: History) -> bool:
        return availability_judge.is_settled(history, self.plan)

    def broken_states(self, history: History) -> set[str]:
        return availability_judge.broken_states(history, self.plan)

    def decide(self, trials: Sequence[JudgedTrial], *, passes: int = 1) -> Decision:
        return decide_by_repeats(trials, passes)

    def proof_terms(self, trials: Sequence[JudgedTrial], experiment: Sequence[JudgedTrial]) -> ProofTerms:
        counts = Counter(trial.verdict for trial in trials)
        broken, held = counts["broken"], counts["held"]
        tolerance = ProofTolerance(repeats=repeats_after_a_break(broken, held))
        return ProofTerms(proof_size(broken, held), tolerance)

    def recheck_terms(self, experiment: Sequence[JudgedTrial]) -> ProofTerms:
        return ProofTerms(1, ProofTolerance(repeats=MOST_REPEATS))


def proof_size(broken: int, held: int) -> int:
    """How many trials in a row the unrepaired system would pass less than 5% of the time."""
    size = SMALLEST_PROOF
    while broken and (held / (broken + held)) ** size >= FALSE_PROOF_CHANCE:
        size += 1
    return size


def repeats_after_a_break(broken: int, held: int) -> int:
    """How many trials in a row must hold after a break, for a proof to pass all the same.

    The unrepaired system then has two ways to pass: with no break, or with a break and then these repeats.
    Together the two must stay under 5%.
    """
    passing = held / (broken + held) if broken else 0.0
    with_no_break = passing ** proof_size(broken, held)
    # Two breaks in two trials do not show that it always breaks. This is Laplace's estimate.
    at_worst = max(passing, (held + 1) / (broken + held + 2)) if broken else 0.0
    allowed = min(LUCKY_REPEATS_CHANCE, FALSE_PROOF_CHANCE - with_no_break)
    repeats = SMALLEST_PROOF
    while at_worst**repeats >= allowed:
        repeats += 1
    return repeats
