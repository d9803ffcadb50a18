"""Proposes repairs from the catalogue, free edits, or both. The prompt lists what was already tried."""

from collections.abc import Sequence
from typing import Literal

from seatrial.core.errors import InputError
from seatrial.core.finding import UNKNOWN_PREMISE, Finding, Repair, keys_of
from seatrial.kube.manifests.read import load_yaml
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.repairs import edit
from seatrial.kube.repairs.catalogue import KINDS, repaired
from seatrial.kube.repairs.context import RepairContext
from seatrial.kube.repairs.limits import check_repairs
from seatrial.kube.system.secrets import HIDDEN
from seatrial.llm.loop import Answer, AnswerLoop, Role, data
from seatrial.llm.prompt_context import PromptContext

ROLE = Role("improvement", "improvement")
MOST_EDITS = 12


class ManifestEdit(Answer):
    summary: str
    action: Literal["set", "remove", "replace", "create", "delete"]
    object: str
    path: str = ""
    old: str = ""
    value: str = ""
    file: str = ""


class Proposal(Answer):
    reasoning: str = ""
    catalogue: tuple[str, ...] = ()
    edits: tuple[ManifestEdit, ...] = ()
    read: tuple[str, ...] = ()

    def said(self) -> str:
        return self.reasoning


async def propose(
    loop: AnswerLoop, context: PromptContext, baseline: KubeBaseline, findings: Sequence[Finding]
) -> list[Repair]:
    target, system = findings[0].target, context.system
    tried = [a for a in context.record.rejected if a.repairs and a.repairs[0].target == target]

    async def accept(answer: Proposal) -> list[Repair]:
        if len(answer.edits) > MOST_EDITS:
            raise InputError(f"give at most {MOST_EDITS} edits")
        repairs = [
            *_from_catalogue(answer.catalogue, context, baseline, target),
            *(_edit(e, baseline, target) for e in answer.edits),
        ]
        if repairs:
            check_repairs(system, target, repairs)
        if any(keys_of(attempt.repairs) == keys_of(repairs) for attempt in tried):
            raise InputError("exactly that was tried")
        return [repair.model_copy(update={"proposed_by": "llm"}) for repair in repairs]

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
        await loop.ask(ROLE, target, f"Repair {target}.\n{data(chr(10).join(lines))}", Proposal, accept) or []
    )


def _from_catalogue(
    steps: Sequence[str], context: PromptContext, baseline: KubeBaseline, target: str
) -> list[Repair]:
    original = context.system.workloads[target]
    chosen: dict[str, Repair] = {}
    if unknown := [kind for kind in steps if kind not in KINDS]:
        raise InputError(f"{unknown[0]!r} is not in the catalogue, which has {', '.join(KINDS)}")
    for kind in sorted(steps, key=list(KINDS).index):
        so_far = repaired(original, list(chosen.values()))
        case = RepairContext(kind, original, so_far, chosen.get(kind), baseline, context.system)
        if not (step := KINDS[kind].propose(case)):
            why = f": {original.must_be_single}" if original.must_be_single else ""
            raise InputError(f"{kind} is not safe or has no further step for {target}{why}")
        chosen[kind] = step
    return list(chosen.values())


def _edit(given: ManifestEdit, baseline: KubeBaseline, target: str) -> Repair:
    if HIDDEN in given.value or HIDDEN in given.old:
        raise InputError(f"{HIDDEN} stands for hidden text; replace only the text around it")
    # A ConfigMap holds only text, however much that text looks like YAML.
    is_text = given.action == "replace" or (
        given.object.startswith("ConfigMap/") and given.path.startswith("/data/")
    )
    value = given.value if is_text else load_yaml(given.value.encode(errors="replace"), "value")
    one = edit.ObjectEdit(**given.model_dump(exclude={"summary", "value"}), value=value)
    where = f"{one.action} {one.object} {one.path}".strip()
    return Repair(
        kind=edit.KIND,
        target=target,
        params=one.model_dump(exclude_defaults=True),
        summary=f"{' '.join(given.summary.split())[:200]} ({where})",
        cost="a free edit, whose cost is not known: review it",
        premise=UNKNOWN_PREMISE,
        unconfirmed=bool({target, one.object} & baseline.substituted)
        or (one.object.startswith("ConfigMap/") and bool(baseline.substituted)),
    )
