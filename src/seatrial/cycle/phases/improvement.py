"""Improvement: for each target the cheapest repair that is proven, and then the whole patch again."""

import asyncio
from collections.abc import Sequence

from seatrial.core.concurrency import together
from seatrial.core.finding import Finding, variant_of
from seatrial.core.methods.repeats import MOST_REPEATS
from seatrial.core.plan import Scenario
from seatrial.cycle.advised_search import AdvisedSearch
from seatrial.cycle.phases.analysis import add_findings, conclude
from seatrial.cycle.proof import holds_throughout, prove_on_patch
from seatrial.cycle.repair_search import RepairSearch
from seatrial.cycle.runner import TrialRunner
from seatrial.cycle.sensitivity import doubt_findings
from seatrial.cycle.working import NEVER_WORKED, failed_starts, works

UNAIMED_PROOF = 2
"""An open finding's proof is this many times longer. No repair was aimed at it, so it may hold by luck."""


async def improve(runner: TrialRunner) -> None:
    searches = await _search_for_repairs(runner, runner.record.findings)
    given_up: list[Finding] = []
    await _add_follow_ups(runner)
    while runner.patch:
        given_up += [f for search in searches for f in search.given_up if f not in given_up]
        searches = [search for search in searches if search.answered]
        if not await _repairs_hold_together(runner, searches):
            continue
        variant, down = variant_of(runner.patch), await _still_down(runner, searches)
        if variant != variant_of(runner.patch):
            continue
        if not (lapsed := await _no_longer_holding(runner, searches)):
            runner.record.repairs, runner.record.variant = runner.patch, variant
            _note_first_starts(runner, [search.target for search in searches if search.target not in down])
            await _try_open_findings(runner, searches, [f for f in given_up if f.target not in down])
            return
        missed = await _try_unrepaired(runner, searches, lapsed)
        await _withdraw_suspects(searches, [s for s in lapsed if runner.record.decisions[s.name] == "clear"])
        # A target has one search, which starts afresh if it gains a finding.
        gained = {f.target for f in missed if f.status == "open" and not f.why_open and not f.accepted}
        missed += [f for s in searches if s.target in gained for f in s.answered if f not in missed]
        searches = [search for search in searches if search.target not in gained]
        searches += await _search_for_repairs(runner, missed)


async def _add_follow_ups(runner: TrialRunner) -> None:
    plan, adviser = runner.plan, runner.components.adviser
    if adviser and runner.patch and not any(scenario.follow_up for scenario in plan.scenarios):
        more = await adviser.follow_up(plan, runner.baseline, runner.patch)
        scenarios = (*plan.scenarios, *(scenario.model_copy(update={"follow_up": True}) for scenario in more))
        runner.plan = plan.with_(scenarios=scenarios)
        runner.folder.save_plan(runner.plan)


async def _search_for_repairs(runner: TrialRunner, findings: Sequence[Finding]) -> list[RepairSearch]:
    confirmed: dict[str, list[Finding]] = {}
    for finding in findings:
        if (finding.certain or finding.status != "suspected") and not (finding.why_open or finding.accepted):
            confirmed.setdefault(finding.target, []).append(finding)
    adviser = runner.components.adviser
    searches = [
        AdvisedSearch(runner, *one, adviser) if adviser else RepairSearch(runner, *one)
        for one in confirmed.items()
    ]
    await together(search.begin() for search in searches)
    return searches


async def _repairs_hold_together(runner: TrialRunner, searches: list[RepairSearch]) -> bool:
    """Proves the whole patch. If that fails, changes the patch and gives False."""
    workspace = runner.components.workspace
    # Mapping a repair into a chart is slow. It runs in a thread, so that helper pods still get heartbeats.
    if workspace and (refused := await asyncio.to_thread(workspace.undeliverable, runner.patch)):
        await together(s.withdraw(refused[s.target]) for s in searches if s.target in refused)
        return False
    variant = variant_of(runner.patch)
    runner.components.observer.say("Proving the whole patch")
    failures = await together(prove_on_patch(runner, search.sizes, variant) for search in searches)
    await together(s.escalate(against) for s, against in zip(searches, failures, strict=True) if against)
    return not any(failures)


async def _still_down(runner: TrialRunner, searches: list[RepairSearch]) -> set[str]:
    """The targets that do not work even with the patch. They keep only their corrections."""
    working = await together(works(runner, search.target) for search in searches)
    down = [search for search, is_up in zip(searches, working, strict=True) if not is_up]
    await together(search.keep_only_corrections(NEVER_WORKED) for search in down)
    return {search.target for search in down}


def _note_first_starts(runner: TrialRunner, targets: list[str]) -> None:
    for target in targets:
        if len(failed_starts(runner, target)) == len(runner.plan.by_target.get(target, [])) > 0:
            runner.record.notes.append(
                f"{target} works only with the patch, so it met no fault. Apply the patch and run again."
            )


async def _try_open_findings(
    runner: TrialRunner, searches: list[RepairSearch], findings: list[Finding]
) -> None:
    """Tries the open findings with the patch, since the repairs of other findings may have fixed them."""
    record = runner.record
    if runner.method.reaches_users:
        # Users should not meet an experiment twice.
        return
    proven = {name for search in searches for name in search.sizes}
    by_target: dict[str, list[Finding]] = {}
    for finding in findings:
        if finding.why_open and not finding.certain:
            by_target.setdefault(finding.target, []).append(finding)
    for name in {name for some in by_target.values() for f in some for name in f.scenarios} - proven:
        record.proof_sizes[name] *= UNAIMED_PROOF
        record.leeway[name].open_failures = False
    held: list[Finding] = []

    async def try_again(target: str) -> None:
        starts = failed_starts(runner, target)
        for finding in by_target[target]:
            sizes = {name: record.proof_sizes.get(name, 1) for name in (*starts, *finding.scenarios)}
            if await holds_throughout(runner, sizes, lambda trial: record.counts(trial, record.variant)):
                held.append(finding)

    await together(map(try_again, by_target))
    # Trials that hold may still leave a finding only contained.
    conclude(record, runner.plan)
    for finding in held:
        if finding.is_repaired:
            finding.why_open = ""
        if finding.status == "fixed":
            record.notes.append(f"{finding.cause} in {finding.subject} is fixed by the other repairs.")


async def _no_longer_holding(runner: TrialRunner, searches: list[RepairSearch]) -> list[Scenario]:
    """Tries the follow-ups, and the unrepaired targets' scenarios that held. Gives those that now fail."""
    if runner.method.reaches_users:
        # Only a target's own groups ever carry its repairs, so the others would meet nothing new.
        return []
    repaired, variant = {search.target for search in searches}, variant_of(runner.patch)
    decisions = runner.record.decisions
    others = [
        scenario
        for scenario in runner.plan.scenarios
        if (scenario.name not in decisions and scenario.name not in runner.record.inapplicable)
        or (scenario.fault.target not in repaired and decisions.get(scenario.name) == "clear")
    ]

    async def holds(scenario: Scenario) -> bool:
        trials = [t for t in runner.record.trials_of(scenario.name, "proof") if t.variant == variant]
        # An earlier attempt that came to nothing is no reason to give up this one.
        trials = [trial for trial in trials if trial.verdict != "inconclusive"]
        while (decision := runner.method.decide_recheck(trials)) == "more":
            trials.append(await runner.trial(scenario, "proof", alone=runner.method.must_run_alone(trials)))
        return decision in ("clear", "unrepeated") and any(
            trial.verdict == "held" and trial.variant == variant for trial in trials
        )

    still = await together(map(holds, others))
    return [scenario for scenario, held in zip(others, still, strict=True) if not held]


async def _try_unrepaired(
    runner: TrialRunner, searches: list[RepairSearch], lapsed: list[Scenario]
) -> list[Finding]:
    """Tries the lapsed scenarios without the patch, and gives the findings that the experiment missed.

    A scenario may have held by luck the first time. The patch is then not to blame.
    """

    async def try_again(scenario: Scenario) -> None:
        passes = MOST_REPEATS + sum(t.verdict == "held" for t in runner.record.before(scenario.name))
        while runner.method.decide(trials := runner.record.before(scenario.name), passes=passes) == "more":
            await runner.trial(scenario, "experiment", alone=runner.method.must_run_alone(trials))

    carried = {search.target: runner.repairs(search.target) for search in searches}
    await together(runner.adopt(target, []) for target in carried)
    await together(map(try_again, lapsed))
    missed = add_findings(runner, lapsed)
    await doubt_findings(runner, missed)
    await together(runner.adopt(target, repairs) for target, repairs in carried.items())
    return missed


async def _withdraw_suspects(searches: list[RepairSearch], broken_by_the_patch: list[Scenario]) -> None:
    if not broken_by_the_patch:
        return
    scenario = broken_by_the_patch[0]
    # The repairs that share a steady state with it are withdrawn. If none does, any could be to blame.
    near = [search for search in searches if search.steady_states & set(scenario.steady_states)]
    for search in near or searches:
        await search.withdraw(f"with the repair, {scenario.name} was no longer seen to hold")
