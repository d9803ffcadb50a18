"""Proposes repairs from the catalogue, free edits, or both. The prompt lists what was already tried."""

from collections.abc import Sequence

from seatrial.core.errors import InputError
from seatrial.core.finding import Finding, Repair, keys_of
from seatrial.investigation.context import KubeContext
from seatrial.investigation.proposal import Proposal, repairs_of
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.llm.loop import Answer, AnswerLoop, Role, data

ROLE = Role("improvement", "improvement")


class ProposedRepair(Proposal, Answer):
    reasoning: str = ""
    read: tuple[str, ...] = ()

    def said(self) -> str:
        return self.reasoning


async def propose(
    loop: AnswerLoop, context: KubeContext, baseline: KubeBaseline, findings: Sequence[Finding]
) -> list[Repair]:
    target, system = findings[0].target, context.system
    tried = [a for a in context.record.rejected if a.repairs and a.repairs[0].target == target]

    async def accept(answer: ProposedRepair) -> list[Repair]:
        repairs = repairs_of(answer, context, baseline, target)
        if any(keys_of(attempt.repairs) == keys_of(repairs) for attempt in tried):
            raise InputError("exactly that was tried")
        return repairs

    lines = [context.map([target, *system.callers_of(target)])]
    for finding in findings:
        trial = context.record.first_break(finding)
        shown = f"{trial.scenario}: {trial.reason}" if trial else finding.explanation
        lines.append(f"Finding {finding.cause}: {shown}. {finding.analysis[:400]}")
    lines += [
        f"Tried: {'; '.join(r.summary for r in attempt.repairs)}. Rejected: {attempt.reason[:300]}"
        for attempt in tried
    ]
    return (
        await loop.ask(ROLE, target, f"Repair {target}.\n{data(chr(10).join(lines))}", ProposedRepair, accept)
        or []
    )
