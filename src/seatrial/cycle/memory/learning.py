"""Adds what a run showed to the remembered results."""

from collections.abc import Callable, Collection

from seatrial.core.earlier import LONGEST_REASON, EarlierAttempt, digest_of, proposed_in
from seatrial.core.finding import Finding
from seatrial.core.plan import Plan, Scenario
from seatrial.core.record import Record
from seatrial.cycle.memory.changes import compare
from seatrial.store.memory import KnownBreak, KnownFinding, Results, StoredFault

MOST_REJECTED = 8
"""For each target, the latest. They are all put to the language model."""


def learn(
    results: Results, record: Record, plan: Plan, unplanned: Collection[str], hide: Callable[[str], str]
) -> None:
    """`results` must have been voided for the system that the run tried. `hide` takes secrets out of text.

    `unplanned` has the keys of the known findings for which no scenario could be planned.
    """
    _learn_calls(results, record)
    for scenario in plan.scenarios:
        # A break whose cause is already confirmed is not repeated, and so stays undecided.
        verdicts = {trial.verdict for trial in record.before(scenario.name)}
        if "broken" in verdicts or (verdicts and record.decisions.get(scenario.name, "more") != "more"):
            results.covered[scenario.name] = list(dict.fromkeys(f.target for _, f in scenario.timed_faults))
    changes = compare(results.findings, record, plan)
    known = {finding.key: finding for finding in results.findings}
    for finding in changes.gone:
        del known[finding.key]
    # These were found in an older system, and no later run would settle them either.
    hopeless = {*unplanned, *(finding.key for finding in record.findings if record.state == "done")}
    for finding in changes.unsettled:
        if finding.is_void and finding.key in hopeless:
            del known[finding.key]
    for shown in (*changes.still_there, *changes.new):
        known[shown.key] = _as_known(shown, plan)
    results.findings = list(known.values())
    doubted = {f.target for f in record.findings if f.status == "suspected" and f.scenarios}
    results.suspected = sorted(doubted.union(results.suspected))
    _learn_rejections(results, record, hide)


def _learn_calls(results: Results, record: Record) -> None:
    behind: dict[str, list[str]] = {}
    for part in record.workloads:
        for service in part.serves:
            behind.setdefault(service, []).append(part.subject)
    for part in record.workloads:
        if called := {subject for service in part.calls for subject in behind.get(service, ())}:
            results.calls[part.subject] = sorted(called.union(results.calls.get(part.subject, ())))


def _as_known(finding: Finding, plan: Plan) -> KnownFinding:
    names = {*finding.scenarios, *finding.seen_in}
    scenarios = [one for one in plan.scenarios if one.name in names] if names else []
    return KnownFinding(
        subject=finding.subject,
        cause=finding.cause,
        target=finding.target,
        scenarios={one.name: _as_break(one) for one in scenarios},
        needs_no_fault=finding.from_files or all(one.occasion == "start" for one in scenarios),
    )


def _as_break(scenario: Scenario) -> KnownBreak:
    faults = [
        StoredFault(fault.target, fault.kind, after, str(fault.params.get("dependency") or ""))
        for after, fault in scenario.timed_faults
    ]
    return KnownBreak(faults=faults, steady_states=list(scenario.steady_states))


def _learn_rejections(results: Results, record: Record, hide: Callable[[str], str]) -> None:
    attempts = {one.digest: one for one in results.rejected}
    for attempt in record.rejected:
        if attempt.repairs and attempt.tried and not attempt.was_inconclusive:
            digest = digest_of(attempt.repairs)
            attempts.pop(digest, None)
            # An agent app's answer is its user's data, and the right one must not reach the language model.
            reason = (
                attempt.reason.partition(": answered")[0] if record.evidence == "agents" else attempt.reason
            )
            attempts[digest] = EarlierAttempt(
                target=attempt.repairs[0].target,
                digest=digest,
                summary=hide("; ".join(repair.summary for repair in proposed_in(attempt.repairs))),
                reason=hide(reason)[:LONGEST_REASON],
                mended=attempt.mended,
            )
    # What failed for several findings at once may then have been proven for some of them.
    for target in {repair.target for repair in record.repairs}:
        attempts.pop(digest_of(record.repairs_of(target)), None)
    by_target: dict[str, list[EarlierAttempt]] = {}
    for one in attempts.values():
        by_target.setdefault(one.target, []).append(one)
    results.rejected = [one for some in by_target.values() for one in some[-MOST_REJECTED:]]
