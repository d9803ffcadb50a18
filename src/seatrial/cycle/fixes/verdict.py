"""Derives the verdict on a fix from the record, so that it can claim no more than the trials do."""

from seatrial.core.finding import Finding, names_of
from seatrial.core.fix_proof import AskedFinding, FixOutcome, FixProof
from seatrial.core.methods.proof import ProofTolerance, proves
from seatrial.core.record import Record
from seatrial.core.redaction.secrets import hide_credentials
from seatrial.core.verdict import Decision, JudgedTrial


def decide(record: Record, scenario: str) -> Decision:
    """For a scenario that has a proof."""
    if _against(record, scenario):
        return "finding"
    is_proven = proves(record.before(scenario), record.proof_sizes[scenario], record.leeway.get(scenario))
    return "clear" if is_proven else "inconclusive"


def judge_fix(record: Record, proof: FixProof) -> None:
    for asked in proof.findings:
        asked.outcome, asked.detail = _outcome(record, proof, asked)
    decisions = {name: decide(record, name) for name in proof.held if not proof.objections}
    proof.newly_broken = [_break(record, name) for name, one in decisions.items() if one == "finding"]
    proof.unsettled = [_gap(record, proof, name) for name, one in decisions.items() if one == "inconclusive"]


def _outcome(record: Record, proof: FixProof, asked: AskedFinding) -> tuple[FixOutcome, str]:
    finding = asked.finding
    if proof.objections:
        return "inconclusive", "not tried, since the fix was refused"
    again = _same_finding(record, proof, finding)
    if finding.certain and again and (again.certain or not finding.from_files):
        return "still breaks", hide_credentials(again.explanation)
    decisions = {name: decide(record, name) for name in asked.scenarios}
    if broken := [name for name, decision in decisions.items() if decision == "finding"]:
        causes = [other.cause for other in record.findings if broken[0] in other.scenarios]
        other_cause = f" (the cause is now {', '.join(causes)})" if causes and not again else ""
        return "still breaks", _break(record, broken[0]) + other_cause
    if gone := proof.missing.get(finding.key):
        return "inconclusive", f"{gone} is gone, and to remove or rename it does not prove it fixed"
    if undecided := [name for name, decision in decisions.items() if decision != "clear"]:
        return "inconclusive", _gap(record, proof, undecided[0])
    for names in asked.needs_one_of:
        if not any(_shows_it_works(record, proof, name) for name in names):
            return "inconclusive", _gap(record, proof, names[0])
    if proof.doubts:
        return "inconclusive", "it did not break, but on weaker evidence than showed it"
    if held := [trial for name in asked.scenarios for trial in record.before(name)]:
        conclusive = [trial.verdict for trial in held if trial.verdict != "inconclusive"]
        return "fixed", f"held {conclusive.count('held')}/{len(conclusive)}"
    return "fixed", "the files no longer have it" if finding.from_files else "its trials no longer show it"


def _same_finding(record: Record, proof: FixProof, finding: Finding) -> Finding | None:
    subjects = {finding.subject, proof.renamed.get(finding.subject)}
    same = (
        one for one in record.findings if one.subject in subjects and finding.cause in names_of(one.cause)
    )
    return next(same, None)


def _shows_it_works(record: Record, proof: FixProof, scenario: str) -> bool:
    """A trial is conclusive only if the system was healthy before its fault. A start has no "before"."""
    return any(
        trial.verdict == "held" or (trial.verdict == "broken" and scenario not in proof.starts)
        for trial in record.before(scenario)
    )


def _against(record: Record, scenario: str) -> list[JudgedTrial]:
    return record.leeway.get(scenario, ProofTolerance()).against(record.before(scenario))


def _break(record: Record, scenario: str) -> str:
    return f"{scenario}: {_against(record, scenario)[0].reason.removesuffix('.')}"


def _gap(record: Record, proof: FixProof, scenario: str) -> str:
    if gone := proof.missing.get(scenario):
        return f"{scenario}: {gone} is gone"
    trials = record.before(scenario)
    unusable = [trial.reason for trial in trials if trial.verdict != "held"]
    return f"{scenario}: {unusable[-1] if unusable else 'too few trials' if trials else 'not tried'}"
