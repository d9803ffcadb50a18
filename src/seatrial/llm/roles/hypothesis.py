"""Adds steady states, journeys and stories to the rules' plan. A looser threshold needs consent."""

from collections.abc import Iterator

from seatrial.core.errors import InputError
from seatrial.core.plan import Budget, Plan, SteadyState
from seatrial.investigation import briefing
from seatrial.investigation.context import MOST_LINES, KubeContext
from seatrial.investigation.journeys import ProposedJourney, use_journeys, vetted
from seatrial.investigation.stories import Story, allowed_kinds, scenarios_of
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.planning.scenarios import PlanBuilder
from seatrial.kube.planning.selection import usual_faults
from seatrial.kube.probes.choice import LONGEST_SCRIPT, Probe
from seatrial.llm.loop import Answer, AnswerLoop, Inquiry, Role, data

ROLE = Role("hypothesis", "hypothesis")
JOURNEY_RATE = 10
MOST_STATES = 6
MOST_STORIES = 3
LONGEST_RESPONSE = 160
_PATH_SETTINGS_CLEARED = dict.fromkeys(("method", "body", "contains", "shallow"))
"""The user's settings for one path do not apply to another, so a journey's probe clears them."""


class State(Answer):
    name: str
    service: str
    path: str = ""
    k6: str = ""
    python: str = ""
    sudden_outage: float | None = None
    sudden_lost: float | None = None
    planned_lost: float | None = None


class Hypothesis(Answer):
    steady_states: tuple[State, ...] = ()
    standard: tuple[str, ...] = ()
    stories: tuple[Story, ...] = ()
    read: tuple[str, ...] = ()

    def said(self) -> str:
        journeys = [f"Watches {state.name}." for state in self.steady_states]
        return " ".join([*journeys, *(f"Story: {story.title}." for story in self.stories)])


class InvestigatedHypothesis(Hypothesis):
    journeys: tuple[ProposedJourney, ...] = ()

    def said(self) -> str:
        return " ".join([*(f"Journey: {one.name}." for one in self.journeys), super().said()]).strip()


async def hypothesise(
    loop: AnswerLoop,
    context: KubeContext,
    baseline: KubeBaseline,
    purpose: str,
    seed: int,
    inquiry: Inquiry | None,
) -> Plan | None:
    async def accept(answer: Hypothesis) -> Plan:
        states = steady_states_of(answer, context, baseline)
        proposed = answer.journeys if isinstance(answer, InvestigatedHypothesis) else ()
        measured = await use_journeys(
            context, baseline, await vetted(context, proposed, context.settings.journeys)
        )
        builder = PlanBuilder(context.system, measured, context.settings, [*context.scripts, *states])
        plan = plan_of(answer, builder, context, measured, seed)
        notes = [await context.loosen(looser) for looser in looser_limits(states, context)]
        if context.running_system:
            await context.running_system.check_probes(plan)
        context.record.notes += notes
        if left_out := [target for target in baseline.targets if target not in answer.standard]:
            context.record.notes.append(
                f"The model's plan leaves out the usual faults for: {', '.join(left_out)}."
            )
        return plan

    budgets, narrowed = context.settings.budgets, len(baseline.targets) < len(context.system.workloads)
    lines = [purpose, context.map(), "Healthy now:", *await _baseline(context, baseline)]
    if inquiry:
        lines += [
            *briefing.journeys(context),
            *briefing.code(context, _entry_points_first(context, baseline)),
        ]
    question = (
        f"{data(chr(10).join(filter(None, lines)))}\n"
        f"Targets: {', '.join(baseline.targets) if narrowed else 'all'}. "
        f"Faults: {', '.join(allowed_kinds(context, baseline))}.\n"
        f"Default limits: sudden_outage {budgets.sudden.outage}, sudden_lost {budgets.sudden.lost_seconds}, "
        f"planned_lost {budgets.planned.lost_seconds}."
    )
    shape = InvestigatedHypothesis if inquiry else Hypothesis
    if not (plan := await loop.ask(ROLE, "", question, shape, accept, inquiry)):
        await use_journeys(context, baseline, context.settings.journeys)
    return plan


def _entry_points_first(context: KubeContext, baseline: KubeBaseline) -> list[str]:
    system = context.system
    entries = {
        b
        for name, one in system.services.items()
        if name in context.record.entry_points
        for b in one.backends
    }
    involved = system.reach(baseline.targets) | system.leading_to(baseline.targets)
    return sorted(involved & system.workloads.keys(), key=lambda subject: (subject not in entries, subject))


def steady_states_of(answer: Hypothesis, context: KubeContext, baseline: KubeBaseline) -> list[SteadyState]:
    if len(answer.steady_states) > MOST_STATES or len(answer.stories) > MOST_STORIES:
        raise InputError(f"give at most {MOST_STATES} steady states and {MOST_STORIES} stories")
    states = [_steady_state(state, context, baseline) for state in answer.steady_states]
    if len({state.name for state in states}) < len(states):
        raise InputError("two steady states have one name, or set the limits of one Service")
    return states


async def _baseline(context: KubeContext, baseline: KubeBaseline) -> list[str]:
    lines = []
    for service, probe in list(baseline.probes.items())[:MOST_LINES]:
        start = max(
            (baseline.start_seconds.get(b, 0) for b in context.system.services[service].backends), default=0
        )
        response = ""
        if context.running_system:
            response = context.secrets.scrub(await context.running_system.sample_response(service))
        answer = " ".join(response.split())[:LONGEST_RESPONSE]
        lines.append(f"{service} {probe.type} {probe.path or ''} starts in {start:.0f}s {answer}".strip())
    return lines + [f"{service} does not answer" for service in baseline.silent]


def _steady_state(state: State, context: KubeContext, baseline: KubeBaseline) -> SteadyState:
    usual = baseline.probes.get(state.service) or baseline.probes.get(f"Service/{state.service}")
    if usual is None:
        raise InputError(f"{state.service} is not among {', '.join(list(baseline.probes)[:40])}")
    script, name = state.k6 or state.python, " ".join(state.name.split())[:60]
    if sum(map(bool, (state.path, state.k6, state.python))) > 1 or len(script) > LONGEST_SCRIPT:
        raise InputError(f"{name}: give one of path, k6 and python, of at most {LONGEST_SCRIPT} characters")
    if state.path and (
        not state.path.startswith("/") or len(state.path.split()) != 1 or not usual.type.startswith("http")
    ):
        raise InputError(f"{name}: a path starts with /, has no space, and needs a Service that speaks HTTP")
    if (script or state.path) and (not name or "/" in name or name in {one.name for one in context.scripts}):
        raise InputError(f"a journey needs a name of its own, with no slash; not {name!r}")
    limits = (state.sudden_outage, state.sudden_lost, state.planned_lost)
    if any(limit is not None and limit < 0 for limit in limits):
        raise InputError(f"{name}: a limit cannot be negative")

    def budget(default: Budget, **given: float | None) -> Budget:
        return default.model_copy(update={key: value for key, value in given.items() if value is not None})

    if script:
        probe = Probe(type="k6" if state.k6 else "python", target=usual.target, script=script)
    elif state.path:
        probe = usual.model_copy(
            update={"path": state.path.strip(), "status_below": 400} | _PATH_SETTINGS_CLEARED
        )
    else:
        probe = usual
    return SteadyState(
        name=name if script or state.path else usual.target,
        probe=probe.written(),
        rate=JOURNEY_RATE if script else baseline.rate or context.settings.rate,
        sudden=budget(
            context.settings.budgets.sudden, outage=state.sudden_outage, lost_seconds=state.sudden_lost
        ),
        planned=budget(context.settings.budgets.planned, lost_seconds=state.planned_lost),
    )


def plan_of(
    answer: Hypothesis, builder: PlanBuilder, context: KubeContext, baseline: KubeBaseline, seed: int
) -> Plan:
    if unknown := [target for target in answer.standard if target not in baseline.targets]:
        raise InputError(
            f"the fault hits nothing: {unknown[0]} is not among {', '.join(baseline.targets[:40])}"
        )
    usual = [
        [fault]
        for target in dict.fromkeys(answer.standard)
        for fault in usual_faults(context.system, target, baseline, context.settings)
    ]
    scenarios = [*(builder.plan(usual, seed).scenarios if usual else ())]
    scenarios += scenarios_of(answer.stories, context, baseline, builder)
    if not scenarios:
        raise InputError("there is nothing to try: name workloads in `standard`, or give a story")
    return builder.assemble(list({scenario.name: scenario for scenario in scenarios}.values()), seed)


def looser_limits(states: list[SteadyState], context: KubeContext) -> Iterator[str]:
    for state in states:
        for occasion, default in context.settings.budgets:
            for measure in ("outage", "lost_seconds"):
                limit, usual = getattr(getattr(state, occasion), measure), getattr(default, measure)
                if usual is not None and limit > usual:
                    yield f"{state.name}: {occasion} {measure} of {limit:g} s, in place of {usual:g} s"
