"""Tries a candidate's guards before they join the patch: on healthy runs, and heuristics on other errors."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from seatrial.agents.faults.corruptions import Corruption
from seatrial.agents.faults.fault import AgentFault
from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.cross_check import NO_OPINION
from seatrial.agents.guards.enforcer import Enforcer
from seatrial.agents.guards.policy import Policy
from seatrial.agents.planning import heuristics
from seatrial.agents.planning.repairs import EDIT, guard_that_refused, guards_in
from seatrial.agents.planning.scenarios import faults_of, landing_points
from seatrial.agents.trials.pairs import AppVariant, Pairs
from seatrial.agents.trials.spending import Spending
from seatrial.agents.trials.task_run import TaskRun
from seatrial.agents.wire.http import Disconnected
from seatrial.core.concurrency import together
from seatrial.core.events import EventKind
from seatrial.core.finding import Challenge, Finding, Repair
from seatrial.core.methods import rates
from seatrial.core.outcome import HARMLESS
from seatrial.core.plan import Plan, Scenario
from seatrial.cycle.objections import Objection, Screened

MOST_TASKS = 20
COUNTED, MOST_TRIES = 4, 12
"""Runs of each scenario with each corruption. Only an error that is caught, or that does harm, counts."""


@dataclass
class Screening:
    pairs: Pairs
    spending: Spending
    plan: Plan
    variant: Callable[[int, Sequence[Repair]], AppVariant]
    """A task on the app with only these guards added."""
    tasks_for: Callable[[AgentFault], Awaitable[list[int]]]

    async def screen(self, repairs: Sequence[Repair], findings: Sequence[Finding]) -> Screened:
        screened, objections = [], []
        for repair in repairs:
            if repair.heuristic and not repair.challenges:
                repair, found = await self._heuristic(repair, findings)
                objections += found
            elif repair.kind != EDIT:
                blocked = await self._blocked(repair, await self._doubtful_tasks(repair))
                objections += [Objection(repair, reason) for reason in blocked[:1]]
            screened.append(repair)
        return Screened(screened, objections)

    async def _heuristic(self, repair: Repair, findings: Sequence[Finding]) -> tuple[Repair, list[Objection]]:
        tasks = list(dict.fromkeys([*await self._doubtful_tasks(repair), *self.pairs.healthy]))[:MOST_TASKS]
        blocked = await self._blocked(repair, tasks)
        healthy = f"With no fault, it stopped {rates.described(len(blocked), len(tasks), 'task')}."
        if blocked:
            return repair, [Objection(repair, heuristics.as_advice(repair, blocked[0], healthy))]
        objections, kept = [], []
        for finding in (finding for finding in findings if finding.cause in heuristics.CAUSES):
            challenges = await together(
                self._challenge(repair, self.plan.scenario(name), corruption)
                for name in finding.scenarios
                for corruption in heuristics.corruptions_for(finding.cause)
            )
            if why := heuristics.ADVICE_ONLY.get(repair.kind) or heuristics.shortfall(challenges):
                advice = heuristics.as_advice(
                    repair, why, f"{heuristics.results(challenges)} {healthy}".strip()
                )
                tried = repair.model_copy(update={"challenges": tuple(challenges)})
                objections.append(Objection(tried, advice, finding.cause))
            else:
                kept += challenges
        if not kept and not objections:
            why = "no finding has errors to try it on"
            objections.append(Objection(repair, heuristics.as_advice(repair, why, healthy)))
        premise = f"{repair.premise} {heuristics.results(kept)} {healthy}"
        return repair.model_copy(update={"challenges": tuple(kept), "premise": premise}), objections

    async def _doubtful_tasks(self, repair: Repair) -> list[int]:
        """The tasks whose recorded healthy runs the guard would refuse. Finding them costs no call."""
        if repair.kind not in ("validate", "cross-check"):
            return []
        policy = Policy(guards=tuple(guards_in([repair])))
        return [number for number, runs in self.pairs.healthy.items() if await _refuses(policy, runs[0])]

    async def _control(self, variant: AppVariant) -> TaskRun:
        self.spending.keep_within_limit()
        control = await self.pairs.shared_control(variant, 1)
        self.spending.book()
        return control

    async def _blocked(self, repair: Repair, tasks: Sequence[int]) -> list[str]:
        controls = await together(self._control(self.variant(number, [repair])) for number in tasks)
        scrub = self.pairs.task_runner.stack.router.secrets.scrub
        return [
            f"task {number}, with no fault, was stopped by {scrub(control.result.refusals[0])}"
            for number, control in zip(tasks, controls, strict=True)
            if control.result.outcome() != "correct" and guard_that_refused(control.result) == repair.kind
        ]

    async def _challenge(self, repair: Repair, scenario: Scenario, corruption: Corruption) -> Challenge:
        fault, rng = faults_of(scenario)[0], Random(f"{self.plan.seed} {scenario.name} {corruption}")
        tasks = await self.tasks_for(fault)
        stack, caught, misses = self.pairs.task_runner.stack, 0, list[str]()
        has_landed = False
        for tried, number in enumerate((rng.sample(tasks, len(tasks)) * MOST_TRIES)[:MOST_TRIES]):
            if caught + len(misses) == COUNTED or (tried == COUNTED and not has_landed):
                break
            variant = self.variant(number, [repair])
            control = await self._control(variant)
            if control.result.outcome() != "correct":
                continue
            points = await landing_points(fault, control.session, self.pairs.baseline.graph)
            aim = {"at": rng.choice(points or [1]), "times": "always" if corruption == "repeated" else 1}
            run = await self.pairs.faulted(
                variant, control, [fault.model_copy(update=aim)], rng.getrandbits(32), corruption
            )
            self.spending.book()
            if run.session.problems or not run.session.landings:
                continue
            has_landed = True
            if run.result.outcome(stack.settings.admission, control.result) not in HARMLESS:
                landing = run.session.landings[0][1]
                misses.append(stack.router.secrets.scrub(f"in task {number}, {landing.note}"))
            # An error that does no harm anyway says nothing about the guard.
            elif _has_objected(repair.kind, run):
                caught += 1
        return Challenge(
            scenario=scenario.name,
            corruption=corruption,
            caught=caught,
            missed=len(misses),
            example=misses[0] if misses else "",
        )


def _has_objected(guard: str, run: TaskRun) -> bool:
    return any(
        event.kind == EventKind.GUARD and event.about == guard and event.text != NO_OPINION
        for event in run.session.events
    )


async def _refuses(policy: Policy, run: TaskRun) -> bool:
    refusals: list[bool] = []
    enforcer = Enforcer(policy, GuardContext(lambda _guard, _what, refused: refusals.append(refused)))
    for exchange in run.session.exchanges:
        with suppress(Disconnected):
            await (await enforcer.layer(exchange.call, exchange.reply_again)).whole()
    return any(refusals)
