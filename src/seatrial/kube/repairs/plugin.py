"""A plugin's repair is a function that changes a manifest. Its changes become free edits."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

from seatrial.core import extensions
from seatrial.core.documents import pointer_to
from seatrial.core.errors import InputError
from seatrial.core.finding import UNKNOWN_PREMISE, Cause, Repair
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.repairs import correction, edit
from seatrial.kube.repairs.catalogue import next_repairs, repaired
from seatrial.kube.repairs.limits import check_repairs
from seatrial.kube.system.graph import System


def next_of_all(
    system: System, target: str, causes: Sequence[Cause], so_far: Sequence[Repair], baseline: KubeBaseline
) -> list[Repair] | None:
    """The catalogue's next step, or else that of the first extension that has one."""
    workload = system.workloads[target]
    corrections = correction.propose(system, target, causes, so_far)
    if steps := next_repairs(system, workload, causes, [*corrections, *so_far], baseline):
        return steps
    if corrections:
        return [*corrections, *so_far]
    for name, extension in extensions.of("kube_repair").items():
        is_used = any(repair.summary.startswith(f"{name}: ") for repair in so_far)
        if is_used or not set(extension.causes) & {cause.id for cause in causes}:
            continue
        before = repaired(workload, so_far).body
        summary = extension.text(after := copy.deepcopy(before))
        edits = [
            Repair(
                kind=edit.KIND,
                target=target,
                params={"object": target} | change,
                summary=f"{name}: {summary}",
                cost="your own repair, whose cost is not known",
                premise=UNKNOWN_PREMISE,
                unconfirmed=target in baseline.substituted,
                proposed_by="user",
            )
            for change in (_changes(before, after, "") if summary else ())
        ]
        if edits:
            try:
                check_repairs(system, target, [*so_far, *edits])
            except InputError as error:
                raise InputError(f"the extension {name} may not do that: {error}") from None
            return [*so_far, *edits]
    return None


def _changes(old: Any, new: Any, path: str) -> Iterator[dict[str, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        yield from ({"action": "remove", "path": path + pointer_to(key)} for key in old if key not in new)
        for key, value in new.items():
            yield from _changes(old.get(key), value, path + pointer_to(key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) <= len(new):
        for place, value in enumerate(new):
            yield from _changes(old[place] if place < len(old) else None, value, path + pointer_to(place))
    elif old != new:
        yield {"action": "set", "path": path, "value": new}
