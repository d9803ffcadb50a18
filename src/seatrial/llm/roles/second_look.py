"""Once the plan has been tried, adds what its results show to be missing. Nothing in it can be loosened."""

from seatrial.core.errors import InputError
from seatrial.core.plan import Plan, Scenario
from seatrial.investigation import additions, briefing
from seatrial.investigation.context import MOST_LINES, KubeContext
from seatrial.investigation.journeys import ProposedJourney, journeys_in, use_journeys, vetted
from seatrial.investigation.stories import allowed_kinds
from seatrial.kube.journeys import Journey
from seatrial.kube.planning.selection import left_untried
from seatrial.llm.loop import AnswerLoop, Inquiry, Role, data
from seatrial.llm.roles.hypothesis import InvestigatedHypothesis, looser_limits, plan_of, steady_states_of

ROLE = Role("second_look", "analysis")


async def look_again(loop: AnswerLoop, context: KubeContext, inquiry: Inquiry, survey: str) -> None:
    runner, record = context.runner, context.record
    # A resumed run has the journeys of its first part only in its plan.
    standing = journeys_in(runner.plan) | context.system.settings.journeys

    async def accept(answer: InvestigatedHypothesis) -> list[Scenario]:
        if not (answer.steady_states or answer.journeys or answer.standard or answer.stories):
            return []
        states = steady_states_of(answer, context, context.baseline)
        if looser := next(looser_limits(states, context), None):
            raise InputError(f"{looser}, and nothing can be loosened once there are results")
        frozen = {state.name: state for state in runner.plan.steady_states}
        if changed := [state.name for state in states if frozen.get(state.name, state) != state]:
            raise InputError(
                f"the steady state {changed[0]} is frozen; add one with a path and a name of its own"
            )
        # A resumed run meets this answer again, with what it added already in the plan.
        new = [one for one in answer.journeys if not _is_among(one, standing)]
        baseline = await use_journeys(context, context.baseline, await vetted(context, new, standing))
        builder = additions.builder_for(
            context, baseline, runner.plan, [s for s in states if s.name not in frozen]
        )
        plan = additions.extended(runner.plan, plan_of(answer, builder, context, baseline, runner.plan.seed))
        watched = {*(state.name for state in plan.steady_states), *journeys_in(plan)}
        names = [*(state.name for state in states), *(journey.name for journey in new)]
        if unwatched := [name for name in names if name not in watched]:
            raise InputError(
                f"no new scenario would watch {unwatched[0]}; name a workload behind it in `standard`"
            )
        return await additions.adopt_plan(context, plan)

    await use_journeys(context, context.baseline, standing)
    lines = [
        survey,
        context.map(),
        *briefing.journeys(context),
        f"Watched: {'; '.join(_requests(runner.plan))}",
        *_results(context)[:MOST_LINES],
        *left_untried(context.system, context.baseline, context.settings),
    ]
    kinds = ", ".join(allowed_kinds(context, context.baseline))
    question = f"{data(chr(10).join(filter(None, lines)))}\nFaults: {kinds}."
    added = await loop.ask(ROLE, "", question, InvestigatedHypothesis, accept, inquiry)
    if not added:
        await use_journeys(context, context.baseline, standing)
        return
    record.notes.append(
        f"Added by the model after the first results: {'; '.join(one.name for one in added)}."
    )
    await additions.try_until_decided(runner, added)


def _is_among(proposed: ProposedJourney, journeys: dict[str, Journey]) -> bool:
    known = journeys.get(proposed.name)
    return bool(known and known.steps == proposed.steps and known.verify == proposed.verify)


def _requests(plan: Plan) -> list[str]:
    requests = (state for state in plan.steady_states if not state.is_gauge)
    return [f"{state.name} {state.probe.get('path', '')}".strip() for state in requests][:MOST_LINES]


def _results(context: KubeContext) -> list[str]:
    record, lines = context.record, []
    for target, scenarios in context.runner.plan.by_target.items():
        decided = (
            f"{s.name.removeprefix(f'{target} ')}: {record.decisions.get(s.name, 'not tried')}"
            for s in scenarios
        )
        causes = ", ".join(one.cause for one in record.findings if one.target == target and one.scenarios)
        lines.append(f"{target}: {'; '.join(decided)}. Causes: {causes or 'none'}")
    return lines
