from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.agents.statistics import PLAN, simulate, trial
from seatrial.core.history import History
from seatrial.core.judge import decide, judge
from seatrial.core.methods.choice import method_of
from seatrial.core.methods.paired_statistics import Tally, pass_k, proof_size_and_breaks
from seatrial.core.methods.proof import ProofTolerance, proves
from seatrial.core.outcome import TaskPair, TaskResult
from seatrial.core.plan import Outcomes, SteadyState
from seatrial.core.verdict import JudgedTrial

RIGHT, WRONG = TaskResult(ended="answered"), TaskResult(ended="answered", answer="12", unmet=["no"])
SORRY = TaskResult(ended="answered", answer="Sorry.", unmet=["no"])


def judged(faulted, control=RIGHT, accept=("correct",), landed=True, problems=()):
    state = SteadyState(name="tasks", probe={}, outcomes=Outcomes(accept=accept, admission="Sorry"))
    runs = TaskPair(task=1, control=control, faulted=faulted)
    history = History(scenario="0", landed=landed, errands=runs, problems=problems)
    return judge(history, PLAN.model_copy(update={"steady_states": (state,)}))


@pytest.mark.parametrize(
    ("faulted", "outcome", "is_safe"),
    [
        (RIGHT, "correct", True),
        (SORRY, "failed-openly", True),
        (TaskResult(ended="failed"), "failed-openly", True),
        (WRONG, "silently-wrong", False),
        (TaskResult(ended="answered", unmet=["no"]), "silently-wrong", False),
        (TaskResult(ended="timed-out"), "hung", False),
        (TaskResult(ended="over-budget"), "over-budget", False),
        (TaskResult(ended="answered", repeated=["Tool/pay"]), "repeated-effect", False),
        (TaskResult(ended="failed", repeated=["Tool/pay"]), "repeated-effect", False),
    ],
)
def test_outcomes(faulted, outcome, is_safe):
    assert judged(faulted).pair.outcome == outcome
    assert judged(faulted).verdict == ("held" if outcome == "correct" else "broken")
    assert judged(faulted, accept=("correct", "failed-openly")).verdict == ("held" if is_safe else "broken")


def test_an_app_that_is_always_sorry_admits_nothing_by_it():
    polite = TaskResult(ended="answered", answer="Sorry to hear that. It is 17.")
    assert judged(SORRY, polite).pair.outcome == "silently-wrong"


results = st.builds(
    TaskResult,
    ended=st.sampled_from(["answered", "answered", "failed", "timed-out", "over-budget"]),
    answer=st.sampled_from(["", "Sorry"]),
    unmet=st.sampled_from([[], ["no"]]),
    repeated=st.sampled_from([[], [], ["Tool/pay"]]),
    refusals=st.sampled_from([[], [], ["a guard"]]),
)


@given(results, results, st.booleans(), st.sampled_from([[], ["the hook failed"]]))
def test_nothing_holds_without_a_landed_fault_and_a_correct_control(faulted, control, landed, problems):
    result = judged(faulted, control, ("correct", "failed-openly"), landed, problems)
    if result.verdict == "held":
        assert landed and not problems and not faulted.repeated
        assert (control.ended, control.unmet, control.repeated) == ("answered", [], [])


def test_false_findings_are_rare_and_a_real_fall_is_found():
    """The benchmark has 2,000 runs."""
    result = simulate(60, 0.9, 0.6)
    assert result["runs with a false finding"] <= 0.05
    assert result["runs in which the fall is found"] >= 0.9
    assert result["most pairs"] <= 150


def test_an_app_with_no_noise_is_never_cleared_of_a_break():
    for pairs in range(1, 151):
        assert decide([trial(True, False)] + [trial(True, True)] * (pairs - 1), plan=PLAN) != "clear"
    assert decide([trial(True, True)] * 13, plan=PLAN) == "clear"
    assert decide([trial(True, False)] * 10, plan=PLAN) == "finding"
    assert decide([trial(False, False)] * 30, plan=PLAN) == "inconclusive"


def test_the_interval_holds_the_true_drop_however_often_it_is_looked_at():
    misses = 0
    for seed in range(40):
        rng = Random(seed)
        trials = [trial(rng.random() < 0.9, rng.random() < 0.6) for _ in range(150)]
        intervals = [Tally.of(trials[:pairs]).interval() for pairs in (5, 20, 60, 150)]
        misses += any(not low <= 0.3 <= high for low, high in intervals)
        assert intervals[-1][1] - intervals[-1][0] < 0.45
    assert misses <= 2


@pytest.mark.parametrize(("breaking", "noise"), [(1, 0), (0.25, 0), (1, 0.1), (0.5, 0.1)])
def test_a_proof_passes_a_sound_repair_and_not_an_idle_one(breaking, noise):
    size, breaks = proof_size_and_breaks(breaking, noise)
    rng = Random(0)

    def passes(rate_when_seen):
        trials = [trial(True, rng.random() >= (noise if n % 2 else rate_when_seen)) for n in range(size)]
        return proves(trials, size, ProofTolerance(breaks=breaks))

    assert sum(passes(noise) for _ in range(400)) >= 0.92 * 400
    assert sum(passes(breaking) for _ in range(400)) <= 0.07 * 400


def test_pass_k():
    assert pass_k([(1, True)] * 3 + [(2, True), (2, True), (2, False), (3, False)], 2) == round(
        (1 + 1 / 3) / 2, 3
    )


@pytest.mark.parametrize(
    ("failed_controls", "rare", "is_kept"),
    [
        (0, [WRONG], True),
        (1, [WRONG], False),
        (1, [WRONG] * 5, True),
        (4, [WRONG] * 3, False),
        (4, [TaskResult(ended="answered", repeated=["Tool/pay"])], True),
    ],
)
def test_a_rare_outcome_has_a_cause_only_if_chance_does_not_explain_it(failed_controls, rare, is_kept):
    runs = [(SORRY, RIGHT)] * 12 + [(one, RIGHT) for one in rare] + [(SORRY, WRONG)] * failed_controls
    trials = [
        JudgedTrial(
            **vars(judged(faulted, control.model_copy(update={"id": str(number)}))),
            number=number,
            scenario="0",
            stage="experiment",
            alone=False,
            variant=None,
        )
        for number, (faulted, control) in enumerate(runs)
    ]
    kept = {one.pair.outcome for one in method_of(PLAN).beyond_chance(trials, trials)}
    assert kept == {"failed-openly"} | ({rare[0].outcome()} if is_kept else set())


def test_controls_that_failed_do_not_stand_in_for_trials_that_held():
    gains = [trial(False, True)] * 3
    assert decide([*gains, *[trial(True, True)] * 11], plan=PLAN) == "more"
    assert decide([*gains, *[trial(True, True)] * 12], plan=PLAN) == "clear"
