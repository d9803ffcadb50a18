"""Proposes repairs: from the catalogue, as edits of manifests or, with tools, as edits of source."""

from collections.abc import Sequence
from dataclasses import replace

from seatrial.core.earlier import AlreadyTried
from seatrial.core.errors import InputError
from seatrial.core.finding import Attempt, Finding, Repair, keys_of
from seatrial.cycle.combining import added_to
from seatrial.investigation import briefing
from seatrial.investigation.context import KubeContext
from seatrial.investigation.kube_toolbox import TryPatch
from seatrial.investigation.proposal import ManifestProposal, Proposal, repairs_of
from seatrial.investigation.toolbox import Toolbox
from seatrial.investigation.tools.patches import standing_repairs
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.repairs.limits import check_repairs
from seatrial.llm.loop import Answer, AnswerLoop, Inquiry, Role, data

ROLE = Role("improvement", "improvement")


class ProposedRepair(ManifestProposal, Answer):
    reasoning: str = ""
    read: tuple[str, ...] = ()

    def said(self) -> str:
        return self.reasoning


class InvestigatedRepair(ProposedRepair, Proposal):
    as_tried: bool = False
    """The patch is that of the last call of `try_patch`. Writing it out again could change it."""


class TryOwnPatch(Proposal):
    scenarios: tuple[str, ...] = ()


async def propose(
    loop: AnswerLoop,
    context: KubeContext,
    baseline: KubeBaseline,
    findings: Sequence[Finding],
    toolbox: Toolbox | None,
) -> list[Repair]:
    target = findings[0].target
    tried = [a for a in context.record.rejected if a.repairs and a.repairs[0].target == target]
    standing = standing_repairs(context.runner, target)
    earlier = AlreadyTried(context.record.rejected_earlier, target)
    inquiry = Inquiry(_only_for(target, findings, toolbox)) if toolbox else None

    async def accept(answer: ProposedRepair) -> list[Repair]:
        proposal = Proposal(**{name: value for name, value in answer if name in Proposal.model_fields})
        if inquiry and isinstance(answer, InvestigatedRepair) and answer.as_tried:
            if proposal != Proposal():
                raise InputError("give either `as_tried` or a patch")
            proposal = inquiry.last_arguments("try_patch", TryOwnPatch)
        repairs = repairs_of(proposal, context, baseline, target)
        whole = added_to(standing, repairs)
        if repairs and any(repair.is_free_edit for repair in standing):
            check_repairs(context.system, target, whole)
        if repairs and any(
            keys_of(one.repairs) == keys_of(whole) for one in tried if not one.was_inconclusive
        ):
            raise InputError("exactly that was tried")
        if repairs and (objection := earlier.objection(whole)):
            raise InputError(objection)
        return repairs

    lines = (_in_full if inquiry else _in_short)(context, findings, tried) + earlier.lines()
    question = f"Repair {target}.\n{data(chr(10).join(lines))}"
    if inquiry and not (context.copy and context.system.sources):
        question += "\nThis run can try no `source_edits`."
    shape = InvestigatedRepair if inquiry else ProposedRepair
    return await loop.ask(ROLE, target, question, shape, accept, inquiry) or []


def _only_for(target: str, findings: Sequence[Finding], toolbox: Toolbox) -> Toolbox:
    """Other targets' searches run meanwhile, so this one must not change what they carry."""
    if not any(tool.name == "try_patch" for tool in toolbox.tools):
        return toolbox
    tool, broke = toolbox.tool("try_patch"), tuple(name for one in findings for name in one.scenarios)

    async def run(given: TryOwnPatch) -> str:
        chosen = {"target": target, "scenarios": given.scenarios or broke}
        return await tool.run(TryPatch.model_validate(dict(given) | chosen))

    description = (
        "Checks and deploys a patch, in the form of the answer, runs each scenario that broke once (or only "
        "`scenarios`), and takes it off again. Says what it mended, and why the rest broke."
    )
    return toolbox.with_(replace(tool, description=description, arguments=TryOwnPatch, run=run))


def _in_short(context: KubeContext, findings: Sequence[Finding], tried: Sequence[Attempt]) -> list[str]:
    target = findings[0].target
    lines = [context.map([target, *context.system.callers_of(target)])]
    for finding in findings:
        trial = context.record.first_break(finding)
        shown = f"{trial.scenario}: {trial.reason}" if trial else finding.explanation
        lines.append(f"Finding {finding.cause}: {shown}. {finding.analysis[:400]}")
    for attempt in tried:
        mended = f" It did mend: {'; '.join(attempt.mended)}" if attempt.mended else ""
        summaries = "; ".join(repair.summary for repair in attempt.repairs)
        lines.append(f"Tried: {summaries}. Rejected: {attempt.reason[:300]}{mended}")
    return lines


def _in_full(context: KubeContext, findings: Sequence[Finding], tried: Sequence[Attempt]) -> list[str]:
    target, system = findings[0].target, context.system
    subjects = [one.subject for one in findings if one.subject in system.workloads]
    near = list(dict.fromkeys([*subjects, target, *system.callers_of(target), *system.dependencies(target)]))
    standing = standing_repairs(context.runner, target)
    return [
        context.map(near),
        *briefing.journeys(context),
        *briefing.findings(context, findings),
        *briefing.standing(standing),
        *briefing.attempts(context, tried, standing),
        *(f"=== {one}\n{context.whole_object(one).rstrip()}" for one in dict.fromkeys([*subjects, target])),
        # In the simulator, neither source nor a ConfigMap has any effect.
        *(briefing.code(context, near) if context.record.evidence != "model" else ()),
    ]
