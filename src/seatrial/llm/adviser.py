"""Advises the cycle on a Kubernetes system, by asking the language model in each of its roles."""

from collections.abc import Sequence

from seatrial.core.finding import Finding, Repair
from seatrial.core.plan import Plan, Scenario
from seatrial.investigation.context import KubeContext
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.llm.loop import AnswerLoop
from seatrial.llm.roles import analysis, experiment, hypothesis, improvement, summary, survey


class LanguageModel:
    repairs_first = True

    def __init__(self, loop: AnswerLoop, context: KubeContext) -> None:
        self._loop, self._context = loop, context
        self._purpose = ""

    async def survey(self) -> None:
        self._purpose = await survey.survey(self._loop, self._context.record, self._context.map())

    async def plan(self, baseline: KubeBaseline, rules: Plan) -> Plan:
        plan = (
            await hypothesis.hypothesise(self._loop, self._context, baseline, self._purpose, rules.seed)
            or rules
        )
        return await experiment.schedule(self._loop, self._context, baseline, plan) or plan

    async def analyse(self) -> None:
        await analysis.analyse(self._loop, self._context)

    async def repair(self, baseline: KubeBaseline, findings: Sequence[Finding]) -> list[Repair] | None:
        return await improvement.propose(self._loop, self._context, baseline, findings)

    async def follow_up(self, plan: Plan, baseline: KubeBaseline, patch: Sequence[Repair]) -> list[Scenario]:
        return await experiment.follow_up(self._loop, self._context, baseline, plan, patch)

    async def summarise(self) -> None:
        await summary.summarise(self._loop, self._context.record)


class RepairsOnly(LanguageModel):
    """Explains findings and proposes repairs, but leaves the plan to the rules."""

    async def plan(self, baseline: KubeBaseline, rules: Plan) -> Plan:
        return rules

    async def follow_up(self, plan: Plan, baseline: KubeBaseline, patch: Sequence[Repair]) -> list[Scenario]:
        return []
