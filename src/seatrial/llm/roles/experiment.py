"""Schedules the validation of each scenario; after a repair, proposes new faults for what it changed."""

from collections.abc import Sequence

from seatrial.core.errors import InputError
from seatrial.core.finding import Repair
from seatrial.core.plan import Plan, Scenario
from seatrial.investigation.context import MOST_LINES, KubeContext
from seatrial.investigation.stories import Story, allowed_kinds, scenarios_of
from seatrial.kube.faults.catalogue import CHECKS, KINDS, params_of
from seatrial.kube.faults.params import seconds_of
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.planning.scenarios import PlanBuilder
from seatrial.llm.loop import Answer, AnswerLoop, Role, data

SCHEDULE = Role("experiment", "hypothesis")
FOLLOW_UP = Role("follow_up", "improvement")
LONGEST_WATCH = 300
SLACK = 10
MOST_FOLLOW_UPS = 2


class Timing(Answer):
    scenario: int
    before: float | None = None
    during: float | None = None
    after: float | None = None
    skip: bool = False


class Schedule(Answer):
    changes: tuple[Timing, ...] = ()

    def said(self) -> str:
        return f"Changed the schedule of {len(self.changes)} scenarios." if self.changes else ""


class FollowUp(Answer):
    stories: tuple[Story, ...] = ()

    def said(self) -> str:
        return " ".join(f"Story: {story.title}." for story in self.stories)


async def schedule(loop: AnswerLoop, context: KubeContext, baseline: KubeBaseline, plan: Plan) -> Plan | None:
    async def accept(answer: Schedule) -> Plan:
        scenarios = dict(enumerate(plan.scenarios, 1))
        notes = []
        for change in answer.changes:
            if change.scenario not in scenarios:
                raise InputError(f"there is no scenario {change.scenario} left to change")
            scenario = scenarios[change.scenario]
            if change.skip:
                notes.append(f"The model left out {scenarios.pop(change.scenario).name}.")
                continue
            scenarios[change.scenario] = _retimed(scenario, change, baseline)
            if (change.during or 0) > scenario.deadline:
                looser = (
                    f"{scenario.name}: a deadline of {change.during:g} s, in place of {scenario.deadline:g} s"
                )
                notes.append(await context.loosen(looser))
        if not scenarios:
            raise InputError("that leaves nothing to try")
        context.record.notes += notes
        return plan.narrowed(list(scenarios.values()))

    lines = [f"{n}. {s.name}: {s.deadline:g}" for n, s in enumerate(plan.scenarios[: 3 * MOST_LINES], 1)]
    question = f"Each has before 2 and after 0. With `during`:\n{data(chr(10).join(lines))}"
    return await loop.ask(SCHEDULE, "", question, Schedule, accept)


def _retimed(scenario: Scenario, change: Timing, baseline: KubeBaseline) -> Scenario:
    before, during, after = (
        usual if given is None else given
        for given, usual in (
            (change.before, scenario.before),
            (change.during, scenario.deadline),
            (change.after, scenario.after),
        )
    )
    # A deadline that no healthy start could meet would give a false finding.
    least = SLACK + max(
        at + seconds_of(params_of(fault)) + baseline.start_seconds[fault.target]
        for at, fault in scenario.timed_faults
    )
    # A check of calls takes as long as its requests do, which only its own deadline allows for.
    if scenario.fault.kind in CHECKS and KINDS[scenario.fault.kind].on_link:
        least = scenario.deadline
    if not (2 <= before <= LONGEST_WATCH and 0 <= after <= LONGEST_WATCH):
        raise InputError(f"`before` is from 2 to {LONGEST_WATCH} s, and `after` from 0")
    if not min(least, scenario.deadline) <= during <= 86_400:
        raise InputError(
            f"scenario {change.scenario} needs at least {least:.0f} s; skip it if that is too long"
        )
    return scenario.model_copy(update={"before": before, "deadline": during, "after": after})


async def follow_up(
    loop: AnswerLoop, context: KubeContext, baseline: KubeBaseline, plan: Plan, patch: Sequence[Repair]
) -> list[Scenario]:
    async def accept(answer: FollowUp) -> list[Scenario]:
        if len(answer.stories) > MOST_FOLLOW_UPS:
            raise InputError(f"give at most {MOST_FOLLOW_UPS} stories")
        frozen = {state.name for state in plan.steady_states}
        journeys = [state for state in plan.steady_states if not state.is_gauge]
        builder = PlanBuilder(context.system, baseline, context.settings, journeys)
        new = {}
        for scenario in scenarios_of(answer.stories, context, baseline, builder):
            watched = tuple(name for name in scenario.steady_states if name in frozen)
            if not watched:
                raise InputError(f"none of the plan's steady states would notice {scenario.name}")
            new[scenario.name] = scenario.model_copy(update={"steady_states": watched})
        return [scenario for name, scenario in new.items() if name not in {s.name for s in plan.scenarios}]

    if not (kinds := allowed_kinds(context, baseline)):
        return []
    lines = [
        f"{target}: {', '.join(s.name.removeprefix(f'{target} ') for s in some)}"
        for target, some in plan.by_target.items()
    ]
    repairs = [f"{repair.target}: {repair.summary}" for repair in patch]
    listed = "\n".join(["Scenarios:", *lines[:MOST_LINES], "Repairs:", *repairs[:MOST_LINES]])
    question = f"{data(listed)}\nFaults: {', '.join(kinds)}."
    return await loop.ask(FOLLOW_UP, "", question, FollowUp, accept) or []
