"""Vets a fix, and runs the trials of its proof."""

from datetime import UTC, datetime
from pathlib import Path

from seatrial.core.concurrency import together
from seatrial.core.errors import InputError
from seatrial.core.fix_proof import FixProof
from seatrial.core.plan import Plan
from seatrial.core.record import Record
from seatrial.cycle.capabilities import VetsFixes
from seatrial.cycle.fixes.verdict import judge_fix
from seatrial.cycle.proof import prove
from seatrial.cycle.runner import TrialRunner
from seatrial.store.run_folder import RunFolder


def plan_for(record: Record, proof: FixProof, plan: Plan) -> Plan | None:
    """The part of the earlier run's plan that the proof needs, and that can still be tried."""
    then = {part.subject: part for part in RunFolder(Path(proof.run)).record().workloads}
    now = {part.subject: part for part in record.workloads}
    came = {(part.name, part.namespace): subject for subject, part in now.items() if subject not in then}
    gone = {subject: (part.name, part.namespace) for subject, part in then.items() if subject not in now}
    # A fix can change a workload's kind, as from a Pod to a Deployment. An agent is never a tool.
    if record.evidence != "agents":
        proof.renamed = {subject: came[name] for subject, name in gone.items() if name in came}
    absent = gone.keys() - proof.renamed.keys()
    needed = {*record.proof_sizes, *(n for one in proof.findings for some in one.needs_one_of for n in some)}
    scenarios = [scenario for scenario in plan.scenarios if scenario.name in needed]
    proof.missing = {
        **{s.name: f.target for s in scenarios for _, f in s.timed_faults if f.target in absent},
        **{one.finding.key: one.finding.target for one in proof.findings if one.finding.target in absent},
    }
    left = [scenario for scenario in scenarios if scenario.name not in proof.missing]
    if scenarios and not left:
        raise InputError(
            f"{record.source} lacks {', '.join(sorted(set(proof.missing.values())))}, so nothing that "
            f"{proof.run} tried can be tried again. To remove or rename something does not prove it fixed"
        )
    return plan.narrowed(left) if left else None


def refuse(record: Record, proof: FixProof, folder: RunFolder, objections: list[str]) -> None:
    """Closes the record of a proof that ends before its cycle could begin."""
    proof.objections += objections
    judge_fix(record, proof)
    record.started, record.state = datetime.now(UTC).isoformat(timespec="seconds"), "done"
    folder.create()
    folder.save_record(record)


async def try_the_fix(runner: TrialRunner, proof: FixProof) -> None:
    record, environment = runner.record, runner.components.environment
    if isinstance(environment, VetsFixes):
        findings = [asked.finding for asked in proof.findings]
        vetting = await environment.vet_fix(runner.plan, findings, RunFolder(Path(proof.run)))
        proof.objections += vetting.objections
        proof.notes += vetting.notes
        proof.doubts += vetting.doubts
    if proof.objections:
        return
    # Each scenario has a proof of its own, so that one that still breaks hides nothing about the others.
    await together(
        prove(runner, {name: size}, lambda trial: True)
        for name, size in record.proof_sizes.items()
        if name not in proof.missing
    )
    for names in (names for asked in proof.findings for names in asked.needs_one_of):
        await _until_conclusive(runner, [name for name in names if name not in proof.missing])


async def _until_conclusive(runner: TrialRunner, names: list[str]) -> None:
    for name in names * runner.method.proof_tries:
        if any(trial.verdict != "inconclusive" for one in names for trial in runner.record.before(one)):
            return
        alone = runner.method.must_run_alone(runner.record.before(name))
        await runner.trial(runner.plan.scenario(name), "proof", alone=alone)
