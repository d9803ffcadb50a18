"""Runs a scenario of the plan again, or adds a new one."""

from seatrial.core.documents import near
from seatrial.core.errors import InputError
from seatrial.core.plan import Scenario
from seatrial.investigation import additions, trial_text
from seatrial.investigation.context import KubeContext
from seatrial.investigation.stories import ProposedFault, Story, scenarios_of
from seatrial.investigation.toolbox import Arguments


class RunTrial(Arguments):
    scenario: str = ""
    faults: tuple[ProposedFault, ...] = ()


async def run_trial(context: KubeContext, given: RunTrial) -> str:
    runner = context.runner
    record = runner.record
    if bool(given.scenario) == bool(given.faults):
        raise InputError("give either `scenario` or `faults`")
    scenario = await _added(context, given) if given.faults else _planned(context, given.scenario)
    earlier, findings = len(record.trials), []
    if runner.patch or any(scenario.name in finding.scenarios for finding in record.findings):
        # More trials must not be able to talk a finding away, so this one is no part of the experiment.
        await runner.trial(scenario, "proof", alone=False)
    else:
        await runner.trial(scenario, "experiment", alone=False)
        findings = await additions.try_until_decided(runner, [scenario])
    trials = [t for t in record.trials[earlier:] if t.scenario == scenario.name and t.stage != "doubt"]
    lines = [trial_text.summary(runner, trials[0]), *map(trial_text.headline, trials[1:])]
    lines += [f"Finding {one.cause} in {one.subject}: {one.status}." for one in findings]
    return context.secrets.scrub("\n".join(lines))


def _planned(context: KubeContext, name: str) -> Scenario:
    plan = context.runner.plan
    if name not in (names := [scenario.name for scenario in plan.scenarios]):
        raise InputError(f"the plan has no scenario {name!r}{near(name, names)}; it has: {'; '.join(names)}")
    return plan.scenario(name)


async def _added(context: KubeContext, given: RunTrial) -> Scenario:
    runner = context.runner
    additions.refuse_if_fixed(runner)
    builder = additions.builder_for(context, context.baseline, runner.plan)
    (wanted,) = scenarios_of([Story(title="", faults=list(given.faults))], context, context.baseline, builder)
    plan = additions.extended(runner.plan, builder.assemble([wanted], runner.plan.seed))
    added = await additions.adopt_plan(context, plan)
    return added[0] if added else _planned(context, wanted.name)
