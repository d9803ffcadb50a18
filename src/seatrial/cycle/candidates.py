"""Adopts a candidate that no rule wrote, unless it only pretends to repair."""

from collections.abc import Sequence

from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.finding import INCONCLUSIVE_PROOF, Repair
from seatrial.core.verdict import JudgedTrial
from seatrial.cycle.capabilities import ObservesBehaviour, RestrictsRepairs, VetsRepairs
from seatrial.cycle.runner import TrialRunner


async def adopt_vetted(
    runner: TrialRunner, target: str, candidate: list[Repair], base: list[Repair], *, fully: bool = True
) -> str:
    """Adopts the candidate and gives "". Or else gives the reason for refusing it, and adopts `base`.

    A repair could make the system always answer success, and would then hold every trial.
    """
    if all(repair.proposed_by == "rules" for repair in candidate):
        await runner.adopt(target, candidate)
        return ""
    # Targets are compared one at a time. Otherwise one's faked answers could be another's "before".
    async with runner.comparing:
        try:
            refusal = await _adopt_and_compare(runner, target, candidate, base, fully=fully)
        except SeatrialError as error:
            refusal = f"the system could not be seen to work with it: {error}"
        if refusal:
            await runner.adopt(target, base)
    return refusal


async def _adopt_and_compare(
    runner: TrialRunner, target: str, candidate: list[Repair], base: list[Repair], *, fully: bool
) -> str:
    environment = runner.components.environment
    if isinstance(environment, RestrictsRepairs):
        environment.check_repairs(candidate)
    if isinstance(environment, VetsRepairs):
        try:
            await environment.admit(candidate)
        except InputError as error:
            return f"it was not tried: {error}"
        try:
            if not environment.has_observed(candidate):
                await runner.adopt(target, base)
                await environment.observe_before(runner.plan, candidate)
            await runner.adopt(target, candidate)
            return "; ".join(await environment.vet(runner.plan, candidate, fully=fully))
        except SeatrialError as error:
            return f"{INCONCLUSIVE_PROOF} (its answers could not be compared: {error})"
    if not isinstance(environment, ObservesBehaviour):
        await runner.adopt(target, candidate)
        return ""
    await runner.adopt(target, base)
    before = await environment.observe_behaviour(runner.plan, candidate)
    await runner.adopt(target, candidate)
    after = await environment.observe_behaviour(runner.plan, candidate)
    changes = [
        f"{what}: {was}, now {after.get(what)}" for what, was in before.items() if after.get(what) != was
    ]
    return f"it changes what the system does: {'; '.join(changes)}" if changes else ""


def mended_by(runner: TrialRunner, trials: Sequence[JudgedTrial]) -> list[str]:
    """What broke without a candidate and held in all of these trials of it.

    That is whole scenarios, and single steady states of the scenarios that still break.
    """
    mended = []
    for name in dict.fromkeys(trial.scenario for trial in trials):
        before = [trial for trial in runner.record.before(name) if trial.verdict == "broken"]
        after = [trial for trial in trials if trial.scenario == name and trial.verdict != "inconclusive"]
        if not before or not after:
            continue
        still_broken = [trial for trial in after if trial.verdict == "broken"]
        if not still_broken:
            mended.append(name)
        else:
            states = _broken_states(runner, before) - _broken_states(runner, still_broken)
            mended += [f"{state}, in {name}" for state in sorted(states)]
    return mended


def _broken_states(runner: TrialRunner, trials: Sequence[JudgedTrial]) -> set[str]:
    histories = (runner.folder.history(trial.number) for trial in trials)
    return {state for history in histories for state in runner.method.broken_states(history)}
