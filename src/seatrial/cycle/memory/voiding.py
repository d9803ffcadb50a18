"""Takes out of the remembered results whatever depended on something that has changed."""

from collections.abc import Iterable, Mapping

from pydantic import BaseModel

from seatrial.store.memory import Fingerprints, Results


class Voided(BaseModel):
    changed: list[str] = []
    """The workloads that changed or are gone. Empty if something changed that all results depend on."""
    targets: list[str] = []
    """Those whose coverage was voided."""
    scenarios: int = 0
    rejected: int = 0


def void(results: Results, now: Fingerprints) -> Voided:
    """Afterwards `results` holds for the system as it is now."""
    then, results.fingerprints = results.fingerprints, now
    everything = then.shared != now.shared
    changed = {subject for subject, mark in then.workloads.items() if now.workloads.get(subject) != mark}
    callers: dict[str, list[str]] = {}
    for caller, called in results.calls.items():
        for subject in called:
            callers.setdefault(subject, []).append(caller)
    affected = _reached(changed, callers)
    # A repair is judged at its callers' Services too, so a caller's change may have made it good.
    judged_by = affected | _reached(changed, results.calls)

    covered = {n: targets for n, targets in results.covered.items() if everything or affected & set(targets)}
    rejected = [one for one in results.rejected if not everything and one.target not in judged_by]
    voided = Voided(
        changed=[] if everything else sorted(changed),
        targets=sorted({targets[0] for targets in covered.values() if targets}),
        scenarios=len(covered),
        rejected=len(results.rejected) - len(rejected),
    )
    results.covered = {name: targets for name, targets in results.covered.items() if name not in covered}
    results.rejected = rejected
    results.suspected = [one for one in results.suspected if not everything and one not in affected]
    results.calls = {caller: called for caller, called in results.calls.items() if caller not in changed}
    for finding in results.findings:
        targets = {fault.target for known in finding.scenarios.values() for fault in known.faults}
        finding.is_void |= everything or bool(affected & {finding.subject, finding.target, *targets})
    return voided


def _reached(start: Iterable[str], edges: Mapping[str, list[str]]) -> set[str]:
    found = set(start)
    todo = list(found)
    while todo:
        more = set(edges.get(todo.pop(), ())) - found
        found |= more
        todo += more
    return found
