"""Takes out of a proven repair the steps that no finding needs, or marks them."""

from collections.abc import Iterator, Mapping, Sequence

from seatrial.core.finding import Cause, Repair, keys_of
from seatrial.cycle.candidates import adopt_vetted
from seatrial.cycle.proof import holds_throughout, prove
from seatrial.cycle.runner import TrialRunner

MOST_LEFT_OUT = 6


async def prune(runner: TrialRunner, target: str, causes: Sequence[Cause], sizes: Mapping[str, int]) -> None:
    """Leaves out each step that can be spared, or else goes back to an earlier, smaller form of it.

    Corrections and free edits stay. `causes` are all that the planner was asked about.
    """
    kept = runner.repairs(target)
    # A repair may only make sense as a whole if a person approved it or wrote it.
    if runner.components.reviewer or any(repair.proposed_by == "user" for repair in kept):
        return
    # The last step goes first, since it may rest on the earlier ones.
    for step in [repair for repair in reversed(kept) if not (repair.corrects or repair.is_free_edit)]:
        for smaller in _smaller(runner, kept, step, causes):
            if await _holds(runner, target, smaller, sizes):
                runner.components.observer.say(f"{target}: no finding needs it to {step.summary}")
                kept = smaller
                break
    if runner.repairs(target) != kept:
        await runner.adopt(target, kept)


async def mark_unproven(
    runner: TrialRunner, target: str, standing: list[Repair], scenarios: list[str]
) -> None:
    """Marks each free edit, of those added to `standing`, that no trial of these scenarios is seen to need.

    Such an edit is not taken out: a lock or a clean-up may be right though no trial shows it.
    """
    proven = runner.repairs(target)
    added = [repair for repair in proven if repair not in standing]
    edits = [repair for repair in added if repair.is_free_edit] if len(added) > 1 else []
    unproven = []
    for number, edit in enumerate(edits):
        is_tried = runner.method.prunes_repairs and number < MOST_LEFT_OUT
        if not is_tried or await _holds_once(runner, target, [r for r in proven if r != edit], scenarios):
            unproven.append(edit)
    if edits:
        await runner.adopt(
            target, [r.model_copy(update={"unproven": r.unproven or r in unproven}) for r in proven]
        )


async def _holds_once(runner: TrialRunner, target: str, repairs: list[Repair], scenarios: list[str]) -> bool:
    keys = keys_of(repairs)
    if await adopt_vetted(runner, target, repairs, runner.repairs(target), fully=False):
        return False
    return await holds_throughout(runner, dict.fromkeys(scenarios, 1), lambda trial: trial.repairs == keys)


def _smaller(
    runner: TrialRunner, kept: list[Repair], step: Repair, causes: Sequence[Cause]
) -> Iterator[list[Repair]]:
    rest = [repair for repair in kept if repair != step]
    if rest and _can_be_planned(runner, rest, step, causes):
        yield rest
    if any(repair.kind == step.kind and not repair.corrects for repair in rest):
        return
    earlier: list[Repair] = []
    for repair in (repair for attempt in runner.record.rejected for repair in attempt.repairs):
        if repair.key == step.key:
            break
        is_like = (repair.target, repair.kind, repair.proposed_by) == (step.target, step.kind, "rules")
        if is_like and not repair.corrects and repair.key not in keys_of(earlier):
            earlier.append(repair)
    for lesser in earlier:
        yield [lesser if repair == step else repair for repair in kept]


def _can_be_planned(
    runner: TrialRunner, rest: list[Repair], without: Repair, causes: Sequence[Cause]
) -> bool:
    """Whether the planner comes to each of the other steps without that one.

    Only the planner knows what rests on what: a bare Pod, for one, can have no replicas.
    """
    reached = [repair for repair in rest if repair.corrects or repair.is_free_edit]
    while len(reached) < len(rest):
        offered: set[str] = set()
        for cause in causes:
            offer = runner.components.planner.repair(without.target, [cause], reached) or []
            kinds = {repair.kind for repair in offer if repair not in reached}
            # Steps that answer one cause together belong together.
            if without.kind not in kinds:
                offered |= kinds
        more = [repair for repair in rest if repair in reached or repair.kind in offered]
        if more == reached:
            return False
        reached = more
    return True


async def _holds(runner: TrialRunner, target: str, repairs: list[Repair], sizes: Mapping[str, int]) -> bool:
    if any(_is_sure_to_break(runner, name, repairs) for name in sizes):
        return False
    keys = keys_of(repairs)
    await runner.adopt(target, repairs)
    return not await prove(runner, sizes, lambda trial: trial.repairs == keys)


def _is_sure_to_break(runner: TrialRunner, name: str, repairs: list[Repair]) -> bool:
    """Asks the simulator, to save real trials. A wrong forecast only leaves the patch larger."""
    forecaster, plan = runner.components.forecaster, runner.plan
    if any(repair.is_free_edit for repair in repairs):
        return False
    histories = forecaster(plan, plan.scenario(name), repairs) if forecaster else []
    passed = {"complaints": dict.fromkeys(plan.checks, "")}
    verdicts = {runner.method.judge(history.model_copy(update=passed)).verdict for history in histories}
    return verdicts == {"broken"}
