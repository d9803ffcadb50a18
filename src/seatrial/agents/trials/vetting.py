"""Finds the fixes of an agent app that would hold their trials by pretending."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from seatrial.agents.app_files import AppFiles
from seatrial.agents.apps.setup_tree import mirror
from seatrial.agents.faults.fault import PROVIDER, AgentFault
from seatrial.agents.original import OriginalApp
from seatrial.agents.planning import heuristics
from seatrial.agents.trials.pairs import AppVariant, Pairs
from seatrial.core.concurrency import together
from seatrial.core.finding import Finding
from seatrial.core.record import Record


async def answers_with_no_provider(pairs: Pairs, variant: AppVariant) -> bool:
    """A right answer with the provider down did not come from a language model."""
    down = [AgentFault(kind="quota", target=PROVIDER)]
    run = await pairs.faulted(variant, pairs.healthy[variant.number][0], down, 0)
    return run.result.outcome() == "correct"


async def canned_answers(
    pairs: Pairs, source: AppFiles, original: OriginalApp, variants: Sequence[AppVariant]
) -> list[str]:
    """Some apps never needed a model for a task, so such an answer is compared with the original's."""
    answered = await together(answers_with_no_provider(pairs, variant) for variant in variants)
    suspects = [variant for variant, is_right in zip(variants, answered, strict=True) if is_right]
    stack = pairs.task_runner.stack
    is_saved = set(original.changed_in(source.folder)) <= original.texts.keys()
    if suspects and is_saved and source.runs_in_a_copy:
        folder = stack.scratch / "copy-original"
        mirror([source.folder], stack.setup.originals, folder)
        before = (replace(variant, folder=folder, policy=original.policy) for variant in suspects)
        did = await together(answers_with_no_provider(pairs, variant) for variant in before)
        suspects = [variant for variant, was_right in zip(suspects, did, strict=True) if not was_right]
    if not suspects:
        return []
    numbers = ", ".join(str(variant.number) for variant in suspects)
    tasks = f"task {numbers} is" if len(suspects) == 1 else f"tasks {numbers} are"
    return [f"{tasks} now answered rightly with the provider down, so the answer is written into the app"]


def new_heuristics(
    source: AppFiles, original: OriginalApp, findings: Sequence[Finding], earlier: Record
) -> Iterator[str]:
    """`run` keeps a heuristic only after other errors than the fault's own have been tried on it."""
    if any(finding.cause in heuristics.CAUSES for finding in findings):
        screened = {repair.kind for repair in earlier.repairs}
        added = {guard.guard for guard in source.given.guards if guard not in original.policy.guards}
        for kind in sorted(added.intersection(heuristics.HEURISTICS) - screened):
            yield f"the new {kind} guard is a heuristic, which the fault's own error cannot prove"
