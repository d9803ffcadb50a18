"""What the cycle asks of a method of experiment."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal

from seatrial.core.history import History
from seatrial.core.methods import repeats
from seatrial.core.methods.proof import ProofTerms
from seatrial.core.plan import Plan
from seatrial.core.verdict import Decision, JudgedTrial, Judgement

Schedule = Literal["overlap-then-repeat", "batches", "one-by-one"]
"""How the experiment phase runs a plan's scenarios."""


class Method(ABC):
    """Judges the trials of one plan, and says how many are needed.

    A method is pure: it runs nothing and keeps no state. So a saved run can be judged again.
    Unless a docstring says otherwise, `trials` are those of one scenario on one system, in order.
    """

    schedule: ClassVar[Schedule]
    reaches_users: ClassVar[bool]
    """Real users meet each trial. The cycle then runs no trial twice, and rechecks no other target."""
    prunes_repairs: ClassVar[bool]
    """Trials are cheap enough to test whether each step of a proven repair is needed."""
    proof_tries: ClassVar[int]
    """A proof gives up on a trial after this many inconclusive tries in a row."""
    retries_alone: ClassVar[bool]
    """When an inconclusive proof is tried again, each of its trials runs alone."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan

    @abstractmethod
    def judge(self, history: History) -> Judgement:
        """Gives the verdict on one trial."""

    @abstractmethod
    def is_settled(self, history: History) -> bool:
        """Whether a trial that is still running may end now."""

    @abstractmethod
    def decide(self, trials: Sequence[JudgedTrial], *, passes: int = 1) -> Decision:
        """Says what the trials show so far. `passes` is the user's minimum number of held trials."""

    def decide_recheck(self, trials: Sequence[JudgedTrial]) -> Decision:
        """Like `decide`, for a scenario that held before and is tried again with the patch."""
        return self.decide(trials)

    def beyond_chance(
        self, trials: Sequence[JudgedTrial], every: Sequence[JudgedTrial]
    ) -> Sequence[JudgedTrial]:
        """The trials of one scenario that say why it broke. `every` has those of the whole run."""
        return trials

    def broken_states(self, history: History) -> set[str]:
        """The steady states that broke in a trial. Empty if the method judges a trial only as a whole."""
        return set()

    def must_run_alone(self, trials: Sequence[JudgedTrial]) -> bool:
        """Whether the next trial must not overlap with any other."""
        return repeats.needs_quiet(trials)

    def batch_size(self, trials: Sequence[JudgedTrial]) -> int:
        """How many more trials can start together, with none of them wasted."""
        return 1

    @abstractmethod
    def proof_terms(self, trials: Sequence[JudgedTrial], experiment: Sequence[JudgedTrial]) -> ProofTerms:
        """What proves a repair of a scenario that broke.

        `trials` ran on the unrepaired system. `experiment` holds such trials of every scenario.
        """

    @abstractmethod
    def recheck_terms(self, experiment: Sequence[JudgedTrial]) -> ProofTerms:
        """What shows that a repair does not break a scenario that held before."""
