"""Paired: each trial runs one task twice, with the fault and without, and compares the outcomes."""

from collections import Counter
from collections.abc import Sequence

from seatrial.core.history import History
from seatrial.core.methods.interface import Method
from seatrial.core.methods.paired_judge import judge_pair
from seatrial.core.methods.paired_statistics import Tally, fewest_more, most_by_chance, proof_size_and_breaks
from seatrial.core.methods.proof import ProofTerms, ProofTolerance
from seatrial.core.methods.repeats import MOST_INCONCLUSIVE, MOST_REPEATS, decide_by_repeats
from seatrial.core.plan import Plan, Sampling
from seatrial.core.verdict import Decision, JudgedTrial, Judgement

MOST_BAD_CONTROLS = 8
"""An app whose answers vary always has some unhealthy controls."""


class Paired(Method):
    schedule = "batches"
    reaches_users = False
    # Each trial spends the user's tokens.
    prunes_repairs = False
    proof_tries = MOST_BAD_CONTROLS
    retries_alone = False

    def __init__(self, plan: Plan, sampling: Sampling) -> None:
        super().__init__(plan)
        self._sampling = sampling

    def judge(self, history: History) -> Judgement:
        return judge_pair(history, self.plan)

    def is_settled(self, history: History) -> bool:
        """A task has no outcome until it ends."""
        return False

    def decide(self, trials: Sequence[JudgedTrial], *, passes: int = 1) -> Decision:
        sampling = self._sampling
        tally, counts = Tally.of(trials), Counter(trial.verdict for trial in trials)
        if counts["broken"] and tally.shows_a_drop(sampling.false_alarms / len(self.plan.scenarios)):
            return "finding"
        unusable, conclusive = len(trials) - tally.pairs, counts["held"] + counts["broken"]
        out_of_tries = tally.pairs >= sampling.most_pairs or unusable >= MOST_INCONCLUSIVE + 2 * tally.pairs
        # Losses are no finding if noise explains them and they stay under the margin to the end.
        only_noise = out_of_tries and tally.gained and tally.rules_out(sampling.margin)
        # A pair whose control failed can be a gain, but it must not stand in for a trial that held.
        enough_held = counts["held"] >= max(passes, MOST_REPEATS) and Tally(tied=counts["held"]).rules_out(
            sampling.margin
        )
        if (tally.is_clear(sampling.margin) or only_noise) and enough_held:
            return "clear"
        if out_of_tries or tally.pairs >= MOST_BAD_CONTROLS * (conclusive + 1):
            return "unrepeated" if counts["broken"] else "inconclusive"
        return "more"

    def decide_recheck(self, trials: Sequence[JudgedTrial]) -> Decision:
        """One pair that holds is enough. A whole sample is needed only once a pair has broken."""
        if any(trial.verdict == "broken" for trial in trials):
            return self.decide(trials)
        return decide_by_repeats(trials)

    def beyond_chance(
        self, trials: Sequence[JudgedTrial], every: Sequence[JudgedTrial]
    ) -> Sequence[JudgedTrial]:
        """An outcome that is no more common than failed controls gets no finding of its own."""
        outcomes = Counter(trial.pair.outcome for trial in trials if trial.pair and trial.verdict == "broken")
        if not (noise := _noise([trial for trial in every if trial.stage == "experiment"])):
            return trials
        by_chance = most_by_chance(len(trials), noise)
        rare = {outcome for outcome, count in outcomes.most_common()[1:] if count <= max(by_chance, 1)}
        # A model's slip is no likely reason for these, unless a control has had them too.
        rare -= {"repeated-effect", "stays-broken"} - {trial.pair.control for trial in every if trial.pair}
        return [trial for trial in trials if not (trial.pair and trial.pair.outcome in rare)]

    def must_run_alone(self, trials: Sequence[JudgedTrial]) -> bool:
        """Each pair has its own control, so overlap matters only while no task could be run at all."""
        return not any(trial.pair for trial in trials) and super().must_run_alone(trials)

    def batch_size(self, trials: Sequence[JudgedTrial]) -> int:
        tally = Tally.of(trials)
        if not tally.pairs:
            # The first batch is small, so that a fault that cannot land costs little.
            return MOST_INCONCLUSIVE
        return fewest_more(tally, self._sampling, len(self.plan.scenarios))

    def proof_terms(self, trials: Sequence[JudgedTrial], experiment: Sequence[JudgedTrial]) -> ProofTerms:
        counts = Counter(trial.verdict for trial in trials)
        break_rate = counts["broken"] / (counts["broken"] + counts["held"])
        size, breaks = proof_size_and_breaks(break_rate, _noise(experiment))
        return ProofTerms(size, ProofTolerance(breaks=breaks))

    def recheck_terms(self, experiment: Sequence[JudgedTrial]) -> ProofTerms:
        noise = _noise(experiment)
        if not noise:
            return ProofTerms(1)
        size, breaks = proof_size_and_breaks(1, noise)
        return ProofTerms(size, ProofTolerance(breaks=breaks))


def _noise(experiment: Sequence[JudgedTrial]) -> float:
    """The share of runs that fail with no fault. A control that several pairs share counts once."""
    controls = {trial.pair.control_id: trial.pair.control for trial in experiment if trial.pair}
    return sum(outcome != "correct" for outcome in controls.values()) / max(len(controls), 1)
