"""What the cycle relies on, tested on every environment. See `Environment` in cycle/protocols.py."""

import asyncio
import time

import pytest

from seatrial.core.errors import InputError
from seatrial.core.finding import variant_of
from seatrial.core.judge import judge
from seatrial.core.methods.choice import method_of
from seatrial.cycle import capabilities
from tests.contract.environments import with_fault

pytestmark = pytest.mark.asyncio(loop_scope="module")

LONGEST_TRIAL = 180
CAPABILITIES = {
    "simulator": {"ReportsFacts", "ReportsLimits"},
    "agents": {"ObservesBehaviour", "ReportsSubstitutions", "VetsFixes"},
    "replay": {"ObservesBehaviour", "ReportsSubstitutions", "VetsFixes"},
    "cluster": {
        "FitsLoad",
        "Inspector",
        "MeasuresTrials",
        "ReportsFacts",
        "ReportsLimits",
        "ReportsSubstitutions",
        "VetsFixes",
        "VetsRepairs",
    },
    "live": {"ReportsLimits", "ReportsSubstitutions", "RestrictsRepairs"},
}


async def trial(environment, plan, is_settled=None):
    (scenario,) = plan.scenarios
    async with asyncio.timeout(LONGEST_TRIAL), environment.reserve_trial(plan, scenario, 0) as reserved:
        return await reserved.run(is_settled or method_of(plan).is_settled)


async def abort_a_trial(opened):
    shown = None

    def never_settled(history):
        nonlocal shown
        shown = history
        return False

    running = asyncio.create_task(trial(opened.environment, opened.plan, never_settled))
    await asyncio.sleep(0)
    while not (running.done() or opened.is_under_way(shown)):
        await asyncio.sleep(0.01)
    assert running.cancel(), f"the trial ended before it could be cancelled: {running.result().problems}"
    with pytest.raises(asyncio.CancelledError):
        await running


async def test_it_has_the_capabilities_that_it_names(shared):
    """The cycle finds a capability by its methods' names, so a rename could switch one off unseen."""
    environment = (await shared.opened()).environment
    protocols = [
        one
        for one in vars(capabilities).values()
        if isinstance(one, type) and one.__module__ == capabilities.__name__
    ]
    found = {one.__name__ for one in protocols if isinstance(environment, one)}
    named = {one.__name__ for one in protocols if one in type(environment).__mro__}
    assert found == named == CAPABILITIES[shared.name]


async def test_a_plan_that_it_cannot_run_is_refused(shared):
    opened = await shared.opened()
    with pytest.raises(InputError, match=r"no-such-fault|on live traffic it has one fault"):
        opened.environment.check(with_fault(opened.plan, kind="no-such-fault"))
    opened.environment.check(opened.plan)


async def test_a_trial_gives_a_history_of_its_scenario_that_can_be_judged(shared):
    opened = await shared.opened()
    history = await trial(opened.environment, opened.plan)
    assert (history.scenario, history.variant) == (opened.plan.scenarios[0].name, "")
    assert (history.landed, history.problems) == (True, [])
    judged = judge(history, opened.plan)
    assert judged.verdict != "inconclusive", judged.reason
    # A saved run is judged again from its files.
    assert judge(type(history).model_validate_json(history.model_dump_json()), opened.plan) == judged


async def test_a_history_names_the_adopted_repairs_and_adopting_none_restores_the_system(shared):
    opened = await shared.opened()

    async def variant_with(repairs):
        await opened.environment.adopt(opened.repair.target, repairs)
        # The verdict does not matter here, so the trial may end at once.
        history = await trial(opened.environment, opened.plan, lambda _: True)
        return history.variant, history.problems

    repaired, restored = await variant_with([opened.repair]), await variant_with([])
    assert repaired == (variant_of([opened.repair]), [])
    assert restored == ("", [])


@pytest.mark.safety
async def test_an_aborted_trial_leaves_it_usable(shared):
    opened = await shared.opened()
    await abort_a_trial(opened)
    history = await trial(opened.environment, opened.plan)
    assert (history.landed, history.problems) == (True, [])


async def test_a_trial_that_fails_records_a_problem_and_raises_nothing(shared):
    opened = await shared.opened()
    try:
        with opened.obstructed() as plan:
            history = await trial(opened.environment, plan)
    finally:
        # After any failure, an environment that reaches users runs no more trials.
        if method_of(opened.plan).reaches_users:
            await shared.close()
    assert history.scenario == plan.scenarios[0].name and history.problems
    assert judge(history, plan).verdict == "inconclusive"


@pytest.mark.safety
async def test_closing_it_leaves_nothing_behind_even_after_an_abort(shared):
    opened = await shared.opened()
    await abort_a_trial(opened)
    assert opened.resources() or shared.name == "simulator"
    await shared.close()
    deadline = time.monotonic() + opened.collection_seconds
    while opened.resources() and time.monotonic() < deadline:
        await asyncio.sleep(0.5)
    assert opened.resources() == []
