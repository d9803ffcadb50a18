"""A proposed repair of one workload: steps of the catalogue, edits of manifests, and edits of source."""

from collections.abc import Sequence
from typing import Literal

from seatrial.core.errors import InputError
from seatrial.core.finding import UNKNOWN_PREMISE, Repair, each_once
from seatrial.investigation.context import KubeContext
from seatrial.investigation.toolbox import Arguments
from seatrial.kube.manifests.read import load_yaml
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.repairs import edit
from seatrial.kube.repairs.catalogue import KINDS, repaired
from seatrial.kube.repairs.context import RepairContext
from seatrial.kube.repairs.limits import check_repairs
from seatrial.kube.source.edits import SourceEdit, source_repair
from seatrial.kube.system.secrets import HIDDEN

MOST_EDITS = 12
FORM = (
    f"`catalogue` steps, each repeatable: {', '.join(KINDS)}. "
    "`edits` change a manifest: `object` is Kind/name, `path` a JSON Pointer and `value` YAML; `replace` "
    "puts the text `value` in place of `old` in the string at `path`. `source_edits` put `new` in place of "
    "`old`, which is exact text of the original `file` and stands in it once; an empty `old` creates the "
    "file."
)


class ManifestEdit(Arguments):
    summary: str
    action: Literal["set", "remove", "replace", "create", "delete"]
    object: str
    path: str = ""
    old: str = ""
    value: str = ""
    file: str = ""


class FileEdit(Arguments):
    summary: str
    file: str
    old: str
    new: str


class ManifestProposal(Arguments):
    catalogue: tuple[str, ...] = ()
    edits: tuple[ManifestEdit, ...] = ()


class Proposal(ManifestProposal):
    source_edits: tuple[FileEdit, ...] = ()


def repairs_of(proposal: Proposal, context: KubeContext, baseline: KubeBaseline, target: str) -> list[Repair]:
    """Raises InputError, with the reason, for a proposal that passes the limits on repairs."""
    target = context.workload(target).subject
    if max(len(proposal.edits), len(proposal.source_edits)) > MOST_EDITS:
        raise InputError(f"give at most {MOST_EDITS} edits")
    repairs = [
        *_from_catalogue(proposal.catalogue, context, baseline, target),
        *(_edit(one, baseline, target) for one in proposal.edits),
        *(
            source_repair(target, SourceEdit(file=one.file, old=one.old, new=one.new), one.summary)
            for one in proposal.source_edits
        ),
    ]
    if repairs := each_once(repairs):
        check_repairs(context.system, target, repairs)
    return [repair.model_copy(update={"proposed_by": "llm"}) for repair in repairs]


def _from_catalogue(
    steps: Sequence[str], context: KubeContext, baseline: KubeBaseline, target: str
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
