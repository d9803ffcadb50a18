"""The patch is the smallest that holds, and nothing is fixed by luck or on a system that never worked."""

import random

import pytest

from seatrial.core.finding import Cause, Repair
from seatrial.core.history import Sample
from seatrial.core.methods.availability import proof_size, repeats_after_a_break
from seatrial.core.methods.proof import ProofTolerance, proves
from seatrial.cycle.phases import analysis
from tests.cycle import conftest
from tests.cycle.conftest import Office
from tests.cycle.test_run import needs, patch, statuses
from tests.stories import trials


def verdicts(some):
    return "".join(t.verdict[0].upper() if t.alone else t.verdict[0] for t in some)


@pytest.mark.parametrize(
    ("marks", "is_proof"),
    [
        ("hhh", True),
        ("hhb", False),
        ("hhbHH", False),
        ("hhbHHH", True),
        ("hhbhhh", False),
        ("bHIHH", True),
        ("bbHHH", True),
        ("hbHB", False),
        ("bHHHBHHH", False),
    ],
)
def test_a_break_is_forgiven_only_once_it_has_failed_to_repeat_alone(marks, is_proof):
    assert proves(trials(marks), 3, ProofTolerance(repeats=3)) == is_proof


@pytest.mark.parametrize(("broken", "held"), [(2, 1), (2, 2), (2, 3), (3, 1), (2, 6), (7, 4)])
def test_the_unrepaired_system_passes_a_proof_under_one_time_in_twenty(broken, held):
    dice, passed, rounds = random.Random(broken * 100 + held), 0, 8000
    size, tolerance = proof_size(broken, held), ProofTolerance(repeats=repeats_after_a_break(broken, held))
    holding, breaking = trials("HB")
    for _ in range(rounds):
        so_far = []
        while not (tolerance.against(so_far) or proves(so_far, size, tolerance)):
            so_far.append(holding if dice.random() < held / (broken + held) else breaking)
        passed += proves(so_far, size, tolerance)
    # Two standard errors, since a proof is the shortest that will do and so comes close to the limit.
    assert passed / rounds < 0.05 + 2 * (0.05 * 0.95 / rounds) ** 0.5


def test_the_two_ways_to_pass_by_luck_add_up_to_under_five_percent():
    for broken, held in ((broken, held) for broken in range(1, 20) for held in range(20)):
        passing, size = held / (broken + held), proof_size(broken, held)
        assert passing**size + (1 - passing**size) * passing ** repeats_after_a_break(broken, held) < 0.05


async def test_a_break_that_does_not_repeat_rejects_nothing_and_lengthens_the_proof(cycle, folder):
    record = await cycle(["ann"], lambda c, fault, has, n: fault == "busy-line" and (not has[c] or n == 4))
    assert (patch(folder), record.rejected, statuses(record)) == (
        {"ann": 1},
        [],
        {("ann", "busy-line"): "fixed"},
    )
    assert verdicts(record.after("ann busy-line")) == "hhbHHHHH"


async def test_a_break_that_repeats_rejects_the_repair(cycle, folder):
    await cycle(["ann"], lambda c, fault, has, n: fault == "busy-line" and (not has[c] or n in (4, 7)))
    assert patch(folder) == {"ann": 2}


async def test_a_lone_break_of_what_held_before_rejects_nothing(cycle, folder):
    await cycle(["ann"], lambda c, fault, has, n: not has[c] if fault == "busy-line" else n == 1)
    assert patch(folder) == {"ann": 1}


async def test_an_inconclusive_proof_is_tried_again(cycle, folder):
    def loses(clerk, fault, retries, attempt):
        if fault == "no-answer":
            return None if attempt in (1, 2, 3) else False
        return not retries[clerk]

    record = await cycle(["ann"], loses)
    assert (patch(folder), verdicts(record.after("ann no-answer"))) == ({"ann": 1}, "iiIH")


async def test_one_inconclusive_scenario_does_not_hold_up_another_finding(cycle):
    record = await cycle(
        ["ann"], lambda c, fault, has, _: None if has[c] and fault == "no-answer" else not has[c]
    )
    assert statuses(record) == {("ann", "busy-line"): "fixed", ("ann", "no-answer"): "open"}


async def test_an_open_finding_that_another_targets_repair_answers_is_fixed(cycle, folder):
    record = await cycle(["ann", "stone"], lambda _, fault, has, __: fault == "busy-line" and has["ann"] < 3)
    assert (set(statuses(record).values()), patch(folder)) == ({"fixed"}, {"ann": 3})
    assert len(record.after("stone busy-line")) == 6
    assert not any(finding.why_open for finding in record.findings)
    assert "gives-up-on-busy-line in stone is fixed by the other repairs." in record.notes


async def test_a_finding_whose_tasks_still_fail_openly_is_not_said_to_be_fixed(cycle, monkeypatch):
    monkeypatch.setattr(analysis, "fails_openly", lambda trial: trial.scenario == "stone busy-line")
    record = await cycle(["ann", "stone"], lambda _, fault, has, __: fault == "busy-line" and has["ann"] < 3)
    assert {one.subject: one.standing for one in record.findings} == {"ann": "fixed", "stone": "contained"}
    assert not [note for note in record.notes if "is fixed" in note]


async def test_an_open_finding_that_still_breaks_costs_one_trial(cycle):
    record = await cycle(["ann", "stone"], needs(1))
    assert verdicts(record.after("stone busy-line")) == "B"


@pytest.fixture
def steps(cycle, monkeypatch):
    """Runs a clerk whose planner answers each cause with one more of the step of that name.

    `breaks(has)` gives the causes of a break, if any. A step in `after` is only offered on top of another.
    """

    async def run(breaks, after=None):
        def has(repairs):
            return {repair.kind: repair.params["count"] for repair in repairs}

        def repair(self, target, causes, repairs):
            counts = has(repairs)
            for cause in causes:
                base = (after or {}).get(cause.id)
                kind = base if base and base not in has(repairs) else cause.id
                counts[kind] = has(repairs).get(kind, 0) + 1
            return [
                Repair(kind=kind, target=target, params={"count": n}, summary=kind, cost="")
                for kind, n in counts.items()
            ]

        def diagnose(self, scenario, history, repairs):
            return [Cause(id=name, text="", advice="") for name in breaks(has(repairs))]

        def loses(clerk, fault, retries, attempt):
            carried = has(cycle.office.repairs.get(clerk, []))
            assert all(base in carried for kind, base in (after or {}).items() if kind in carried)
            return fault == "busy-line" and bool(breaks(carried))

        monkeypatch.setattr(Office, "repair", repair)
        monkeypatch.setattr(Office, "diagnose", diagnose)
        record = await cycle(["ann"], loses)
        assert set(statuses(record).values()) == {"fixed"}
        return has(record.repairs)

    return run


async def test_a_step_that_no_finding_needs_is_taken_out(steps):
    assert await steps(lambda has: [] if "pause" in has else ["replicas", "pause"]) == {"pause": 1}


async def test_a_step_that_was_raised_in_vain_is_lowered_again(steps):
    def breaks(has):
        return [] if has.get("replicas") and has.get("pause", 0) >= 3 else ["replicas", "pause"]

    assert await steps(breaks) == {"replicas": 1, "pause": 3}


async def test_a_step_on_which_another_rests_is_never_left_out(steps):
    found = await steps(lambda has: [] if "replicas" in has else ["replicas"], {"replicas": "deployment"})
    assert found == {"deployment": 1, "replicas": 1}


@pytest.mark.parametrize(("starts_with", "status"), [(2, "fixed"), (9, "open")])
async def test_nothing_is_fixed_on_a_target_that_does_not_start(cycle, monkeypatch, starts_with, status):
    def plan(self, baseline, seed):
        usual = usual_plan(self, baseline, seed)
        return usual.with_(
            scenarios=(usual.scenarios[0], usual.scenarios[1].model_copy(update={"occasion": "start"}))
        )

    def run_with(scenario, lost):
        history = story(scenario, lost)
        if scenario.occasion == "start" and lost:
            history.recovered_at, history.ended_at = None, 12
            history.samples = {"ann": [Sample(i / 10, False) for i in range(121)]}
        return history

    usual_plan, story = Office.plan, conftest.story
    monkeypatch.setattr(Office, "plan", plan)
    monkeypatch.setattr(conftest, "story", run_with)
    record = await cycle(
        ["ann"], lambda c, fault, has, _: has[c] < (1 if fault == "busy-line" else starts_with)
    )
    assert statuses(record) == {("ann", "busy-line"): status, ("ann", "no-answer"): status}
    assert bool(record.repairs) == (status == "fixed")
