"""Advises the cycle on a Kubernetes system, by asking the language model in each of its roles."""

from collections.abc import Sequence

from seatrial.core.finding import Finding, Repair
from seatrial.core.plan import Plan, Scenario
from seatrial.cycle.runner import TrialRunner
from seatrial.investigation.context import KubeContext
from seatrial.investigation.kube_toolbox import kube_toolbox
from seatrial.investigation.toolbox import Toolbox
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.llm.loop import AnswerLoop, Inquiry
from seatrial.llm.roles import analysis, experiment, hypothesis, improvement, second_look, summary, survey

_FILES = ("list_source", "search_source", "read_source", "read_object")
_EVIDENCE = ("list_trials", "read_trial", "read_logs", "read_events")
TOOLS = {
    "survey": _FILES,
    "hypothesis": (*_FILES, "read_logs", "send_request", "vet_journey"),
    "second_look": (*_FILES, *_EVIDENCE, "send_request", "vet_journey", "run_trial"),
    "analysis": (*_FILES, *_EVIDENCE),
    "improvement": (*_FILES, *_EVIDENCE, "send_request", "try_patch"),
}
"""Each role gets only the tools that it can use, since their schemas are sent with every request."""


class LanguageModel:
    repairs_first = True

    def __init__(self, loop: AnswerLoop, context: KubeContext) -> None:
        self._loop, self._context = loop, context
        self._toolbox = kube_toolbox(context) if loop.with_tools else None
        self._survey = ""

    def attach(self, runner: TrialRunner) -> None:
        self._context.attach(runner)

    def _tools(self, role: str) -> Toolbox | None:
        return self._toolbox.only(TOOLS[role]) if self._toolbox else None

    def _inquiry(self, role: str) -> Inquiry | None:
        return Inquiry(tools) if (tools := self._tools(role)) else None

    async def survey(self) -> None:
        context = self._context
        self._survey = await survey.survey(self._loop, context.record, context.map(), self._inquiry("survey"))

    async def plan(self, baseline: KubeBaseline, rules: Plan) -> Plan:
        loop, context, inquiry = self._loop, self._context, self._inquiry("hypothesis")
        plan = (
            await hypothesis.hypothesise(loop, context, baseline, self._survey, rules.seed, inquiry) or rules
        )
        return await experiment.schedule(loop, context, context.later_baseline or baseline, plan) or plan

    async def analyse(self) -> None:
        context = self._context
        may_add = context.runner.baseline and not (context.record.shard or context.record.live)
        if may_add and (inquiry := self._inquiry("second_look")):
            await second_look.look_again(self._loop, context, inquiry, self._survey)
        await analysis.analyse(self._loop, context, self._tools("analysis"))

    async def repair(self, baseline: KubeBaseline, findings: Sequence[Finding]) -> list[Repair] | None:
        return await improvement.propose(
            self._loop, self._context, baseline, findings, self._tools("improvement")
        )

    async def follow_up(self, plan: Plan, baseline: KubeBaseline, patch: Sequence[Repair]) -> list[Scenario]:
        return await experiment.follow_up(self._loop, self._context, self._context.baseline, plan, patch)

    async def summarise(self) -> None:
        await summary.summarise(self._loop, self._context.record)


class RepairsOnly(LanguageModel):
    """Explains findings and proposes repairs, but leaves the plan to the rules."""

    async def plan(self, baseline: KubeBaseline, rules: Plan) -> Plan:
        return rules

    async def follow_up(self, plan: Plan, baseline: KubeBaseline, patch: Sequence[Repair]) -> list[Scenario]:
        return []
