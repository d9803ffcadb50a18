"""Experiment: try every scenario on the unrepaired system, then repeat the breaks one at a time."""

from seatrial.core.decide import Decision, decide, needs_quiet
from seatrial.core.plan import Scenario
from seatrial.core.tasks import together
from seatrial.cycle.bench import Bench


async def experiment(bench: Bench) -> None:
    scenarios = bench.plan.scenarios
    # Longest first, so that the short ones fill the time that they take.
    await together(_until_first_break(bench, s) for s in sorted(scenarios, key=lambda s: -s.deadline))
    targets = dict.fromkeys(scenario.fault.target for scenario in scenarios)
    await together(_repeat_breaks(bench, [s for s in scenarios if s.fault.target == t]) for t in targets)


def _decision(bench: Bench, scenario: Scenario) -> Decision:
    return decide(bench.record.before(scenario.name), passes=bench.record.passes)


async def _try(bench: Bench, scenario: Scenario) -> None:
    await bench.trial(scenario, "experiment", alone=needs_quiet(bench.record.before(scenario.name)))


async def _until_first_break(bench: Bench, scenario: Scenario) -> None:
    while _decision(bench, scenario) == "more" and not bench.causes(bench.record.before(scenario.name)):
        await _try(bench, scenario)


async def _repeat_breaks(bench: Bench, scenarios: list[Scenario]) -> None:
    """Quiet trials cannot overlap, so a break whose cause is already confirmed is not repeated."""
    confirmed: set[str] = set()

    def causes(scenario: Scenario) -> set[str]:
        return {cause.id for cause in bench.causes(bench.record.before(scenario.name))}

    for scenario in scenarios:
        while _decision(bench, scenario) == "more" and not causes(scenario) <= confirmed:
            await _try(bench, scenario)
        if _decision(bench, scenario) == "finding":
            confirmed |= causes(scenario)
