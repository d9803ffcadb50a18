"""Experiment: try every scenario on the unrepaired system, on the schedule that the method asks for."""

from collections.abc import Awaitable, Callable

from seatrial.core.concurrency import together
from seatrial.core.finding import Cause
from seatrial.core.methods.interface import Schedule
from seatrial.core.plan import Scenario
from seatrial.core.verdict import Decision
from seatrial.cycle.forecast import predict
from seatrial.cycle.runner import TrialRunner

NOT_HELD_ALONE = "one of the faults did not hold alone"
_URGENCY = {"broken": 0, "either": 1, None: 1, "held": 2}


async def experiment(runner: TrialRunner) -> None:
    schedules: dict[Schedule, Callable[[TrialRunner], Awaitable[None]]] = {
        "overlap-then-repeat": _overlap_then_repeat,
        "batches": _in_batches,
        "one-by-one": _one_by_one,
    }
    if runner.components.recall:
        runner.components.recall.save(runner.folder)
    await schedules[runner.method.schedule](runner)


def _rank(runner: TrialRunner, scenario: Scenario) -> int:
    return runner.components.recall.rank(scenario) if runner.components.recall else 0


async def _in_batches(runner: TrialRunner) -> None:
    scenarios = sorted(runner.plan.scenarios, key=lambda scenario: _rank(runner, scenario))
    runner.components.observer.say(f"Scenarios: {len(scenarios)}. Each takes about a dozen runs, or more.")
    await together(_until_decided(runner, scenario) for scenario in scenarios)


async def _overlap_then_repeat(runner: TrialRunner) -> None:
    """Tries all scenarios side by side, and then repeats the breaks one at a time."""
    expected = runner.record.predictions = await predict(runner)
    # Known breaks first, then likely ones. Among equals the longest, so that the short ones fill its time.
    planned = [scenario for scenario in runner.plan.scenarios if not scenario.follow_up]
    order = sorted(planned, key=lambda s: (_rank(runner, s), _URGENCY[expected.get(s.name)], -s.deadline))
    await together(_until_first_break(runner, scenario) for scenario in order if not scenario.combines)
    not_held = {s.name for s in order if not s.combines and _decision(runner, s) != "clear"}
    if needless := [s.name for s in planned if not_held.intersection(s.combines)]:
        runner.record.inapplicable |= dict.fromkeys(needless, NOT_HELD_ALONE)
        runner.record.notes.append(
            f"Combinations that were left out, since {NOT_HELD_ALONE}: {len(needless)}."
        )
    combined = (s for s in planned if s.combines and s.name not in needless)
    await together(_until_first_break(runner, scenario) for scenario in combined)
    await together(_repeat_breaks(runner, scenarios) for scenarios in runner.plan.by_target.values())


async def _one_by_one(runner: TrialRunner) -> None:
    """Keeps the plan's order, since each result may show that the next scenario is not safe."""
    risk_gate = runner.components.risk_gate
    for scenario in runner.plan.scenarios:
        if _decision(runner, scenario) != "more":
            continue
        withheld = risk_gate(runner.plan, scenario) if risk_gate else None
        if withheld:
            runner.record.withheld[scenario.name] = withheld
            runner.components.observer.say(f"Not run on users: {scenario.name}: {withheld.reason}")
        else:
            await runner.trial(scenario, "experiment", alone=True)


def _decision(runner: TrialRunner, scenario: Scenario) -> Decision:
    return runner.method.decide(runner.record.before(scenario.name), passes=runner.record.passes)


async def _try(runner: TrialRunner, scenario: Scenario) -> None:
    alone = runner.method.must_run_alone(runner.record.before(scenario.name))
    await runner.trial(scenario, "experiment", alone=alone)


async def _until_decided(runner: TrialRunner, scenario: Scenario) -> None:
    while _decision(runner, scenario) == "more":
        size = runner.method.batch_size(runner.record.before(scenario.name))
        await together(_try(runner, scenario) for _ in range(size))
    trials = len(runner.record.before(scenario.name))
    runner.components.observer.say(f"{scenario.name}: {_decision(runner, scenario)}, after {trials} trials")


async def _until_first_break(runner: TrialRunner, scenario: Scenario) -> None:
    while _decision(runner, scenario) == "more" and not runner.causes(runner.record.before(scenario.name)):
        await _try(runner, scenario)


async def _repeat_breaks(runner: TrialRunner, scenarios: list[Scenario]) -> None:
    """Repeats run alone, which is slow. So a break whose cause is already confirmed is not repeated."""
    confirmed: set[Cause] = set()

    def causes(scenario: Scenario) -> set[Cause]:
        return set(runner.causes(runner.record.before(scenario.name)))

    for scenario in scenarios:
        if not causes(scenario):
            continue
        while _decision(runner, scenario) == "more" and not causes(scenario) <= confirmed:
            await _try(runner, scenario)
        if _decision(runner, scenario) == "finding":
            confirmed |= causes(scenario)
