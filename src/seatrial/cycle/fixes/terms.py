"""What a fix must show. All of it comes from the earlier run, and is fixed before the first trial."""

from collections.abc import Callable, Sequence

from seatrial.core.documents import near
from seatrial.core.errors import InputError
from seatrial.core.finding import Finding
from seatrial.core.fix_proof import AskedFinding, FixProof
from seatrial.core.methods.choice import method_of
from seatrial.core.methods.proof import TRIALS_PER_FAILED_TRY, ProofTerms
from seatrial.core.plan import Plan
from seatrial.core.record import Record


def ask(
    earlier: Record, plan: Plan, run: str, only: Sequence[str], figures: Callable[[Finding], str]
) -> FixProof:
    """`only` narrows the findings. Every scenario that held is tried again, whatever it says."""
    chosen = _chosen(earlier, only)
    asked, not_asked = [], {}
    for finding in earlier.findings:
        if finding not in chosen:
            not_asked[finding.key] = "--only leaves it out"
        elif finding.accepted:
            not_asked[finding.key] = "it was accepted"
        elif finding.status == "suspected":
            not_asked[finding.key] = "it was only suspected"
        else:
            asked.append(_asked(earlier, plan, finding, figures(finding)))
    if not asked:
        reasons = "; ".join(f"{finding.key}: {not_asked[finding.key]}" for finding in chosen[:5])
        raise InputError(f"{run} has no finding to prove fixed" + (f" ({reasons})" if reasons else ""))
    not_asked |= dict.fromkeys(earlier.unsettled, "it was not settled")
    proven = {name for one in asked for name in one.scenarios}
    held = [
        name for name, decision in earlier.decisions.items() if decision == "clear" and name not in proven
    ]
    starts = [scenario.name for scenario in plan.scenarios if scenario.occasion == "start"]
    return FixProof(run=run, findings=asked, held=held, starts=starts, not_asked=not_asked)


def _chosen(earlier: Record, only: Sequence[str]) -> list[Finding]:
    serves = {part.subject: part.serves for part in earlier.workloads}

    def names(finding: Finding) -> set[str]:
        subjects = (finding.subject, finding.target, *serves.get(finding.target, ()))
        short = (subject.split("/", 1)[-1] for subject in subjects)
        return {name.lower() for name in (*subjects, *short, finding.cause, finding.key)}

    known = {name for finding in earlier.findings for name in names(finding)}
    wanted = {name.lower() for name in only}
    if unknown := sorted(wanted - known):
        subjects = ", ".join(dict.fromkeys(finding.subject for finding in earlier.findings)) or "nothing"
        raise InputError(
            f"--only {unknown[0]} names no finding{near(unknown[0], known)}. It has findings in {subjects}"
        )
    return [finding for finding in earlier.findings if not wanted or wanted & names(finding)]


def _asked(earlier: Record, plan: Plan, finding: Finding, before: str) -> AskedFinding:
    broke = [name for name in finding.scenarios if any(t.verdict == "broken" for t in earlier.before(name))]
    needs_one_of = [[name] for name in finding.seen_in]
    # Nothing is called fixed on a workload that was not seen to work.
    if not (broke or needs_one_of) and (own := plan.by_target.get(finding.target)):
        needs_one_of = [[scenario.name for scenario in own]]
    return AskedFinding(finding=finding, before=before, scenarios=broke, needs_one_of=needs_one_of)


def set_terms(
    record: Record, proof: FixProof, earlier: Record, plan: Plan, *, least: int, failed_tries: int
) -> None:
    """The sizes and tolerances that `run` would give a repair of its own, with `least` trials or more."""
    method = method_of(plan)
    experiment = [trial for trial in earlier.trials if trial.stage == "experiment"]
    terms: dict[str, ProofTerms] = dict.fromkeys(proof.held, method.recheck_terms(experiment))
    for name in (name for asked in proof.findings for name in asked.scenarios):
        usual = method.proof_terms(earlier.before(name), experiment)
        terms[name] = usual._replace(size=usual.size + TRIALS_PER_FAILED_TRY * failed_tries)
    record.command, record.proof = "prove", proof
    record.proof_sizes = {name: max(one.size, least) for name, one in terms.items()}
    record.leeway = {name: one.tolerance for name, one in terms.items() if one.tolerance}
    # To accept a finding afterwards is not to fix it.
    record.accepted = earlier.accepted
