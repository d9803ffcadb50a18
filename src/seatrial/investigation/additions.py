"""Adds scenarios to a plan that has been tried. What the plan has stays exactly as it is."""

from collections.abc import Sequence

from seatrial.core.concurrency import together
from seatrial.core.errors import InputError
from seatrial.core.finding import Finding
from seatrial.core.plan import Plan, Scenario, SteadyState
from seatrial.cycle.phases.analysis import add_findings
from seatrial.cycle.runner import TrialRunner
from seatrial.cycle.sensitivity import doubt_findings
from seatrial.investigation.context import KubeContext
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.planning.program_checks import WITHOUT_OPTIONAL
from seatrial.kube.planning.scenarios import PlanBuilder

_DERIVED = (" recovery", WITHOUT_OPTIONAL)


def builder_for(
    context: KubeContext, baseline: KubeBaseline, plan: Plan, more: Sequence[SteadyState] = ()
) -> PlanBuilder:
    """A builder that keeps the plan's own requests and limits. It derives the other steady states itself."""
    own = [
        state
        for state in plan.steady_states
        if not (state.is_gauge or state.probe.get("journey") or state.name.endswith(_DERIVED))
    ]
    return PlanBuilder(context.system, baseline, context.settings, [*own, *more])


def extended(plan: Plan, more: Plan) -> Plan:
    """The plan with those scenarios of `more` that try or watch something new.

    A scenario that the plan has, and that would now watch more, is added under another name. One that needs a
    steady state of the plan to differ is left out.
    """
    frozen = {state.name: state for state in plan.steady_states}
    scenarios, states = {one.name: one for one in plan.scenarios}, dict(frozen)
    for scenario in more.scenarios:
        watched = more.states_of(scenario)
        if any(frozen.get(state.name, state).probe != state.probe for state in watched):
            continue
        if earlier := scenarios.get(scenario.name):
            if not (new := [name for name in scenario.steady_states if name not in earlier.steady_states]):
                continue
            scenario = scenario.model_copy(update={"name": f"{scenario.name}, watching {new[0]}"})
        if scenarios.setdefault(scenario.name, scenario) is scenario:
            states |= {state.name: state for state in watched if state.name not in frozen}
    return plan.with_(steady_states=tuple(states.values()), scenarios=tuple(scenarios.values()))


def refuse_if_fixed(runner: TrialRunner) -> None:
    if runner.baseline is None or runner.record.shard:
        raise InputError("this run repeats a saved plan, or a shard of one, so nothing can be added to it")
    if runner.patch:
        raise InputError("new scenarios are tried on the unrepaired system, and it carries repairs now")


async def adopt_plan(context: KubeContext, plan: Plan) -> list[Scenario]:
    """Takes on a plan from `extended`, and gives its new scenarios."""
    runner = context.runner
    components, earlier = runner.components, runner.plan
    if plan == earlier:
        return []
    if not (reviewed := await components.reviewer.plan(plan) if components.reviewer else plan):
        raise InputError("the user rejected it")
    parts = ((earlier.scenarios, reviewed.scenarios), (earlier.steady_states, reviewed.steady_states))
    if any(one not in now for was, now in parts for one in was):
        raise InputError("the scenarios and steady states that were tried cannot change")
    components.environment.check(reviewed)
    if context.running_system:
        await context.running_system.check_probes(reviewed)
    runner.plan = reviewed
    runner.folder.save_plan(reviewed)
    return [scenario for scenario in reviewed.scenarios if scenario not in earlier.scenarios]


async def try_until_decided(runner: TrialRunner, scenarios: Sequence[Scenario]) -> list[Finding]:
    """For scenarios that belong to no finding yet. Gives the findings that they join."""
    record, method = runner.record, runner.method

    async def decide(scenario: Scenario) -> None:
        while method.decide(trials := record.before(scenario.name), passes=record.passes) == "more":
            await runner.trial(scenario, "experiment", alone=method.must_run_alone(trials))

    try:
        await together(map(decide, scenarios))
    finally:
        # As in the analysis, trials replace what the survey suspected of their targets.
        tried = {
            s.fault.target
            for s in scenarios
            if any(t.verdict != "inconclusive" for t in record.before(s.name))
        }
        record.findings = [
            f for f in record.findings if f.scenarios or f.from_files or f.certain or f.target not in tried
        ]
        findings = add_findings(runner, scenarios)
    await doubt_findings(runner, findings)
    return findings
