"""A proof: a number of trials fixed beforehand, which one break fails unless the app is known to be noisy."""

import asyncio
from collections.abc import Callable, Mapping

from seatrial.core.decide import MOST_BAD_CONTROLS, MOST_INCONCLUSIVE, Leeway, needs_quiet
from seatrial.core.plan import Scenario
from seatrial.core.tasks import stop
from seatrial.core.verdict import Trial
from seatrial.cycle.bench import Bench


async def prove(bench: Bench, sizes: Mapping[str, int], counts: Callable[[Trial], bool]) -> list[Trial]:
    """Runs the trials that are still owed, and returns those that stand against the repair.

    Earlier trials that `counts` accepts are part of the proof. What comes back is empty for a proof,
    and otherwise holds broken trials or, if there are none, inconclusive ones.
    """
    so_far = {name: list(filter(counts, bench.record.trials_of(name, "proof"))) for name in sizes}
    leeway = {name: bench.record.leeway.get(name, Leeway()) for name in sizes}
    if broken := [trial for name in sizes for trial in leeway[name].against(so_far[name])]:
        return broken
    owed = [
        (place, bench.plan.scenario(name))
        for name, size in sizes.items()
        for place in range(size - sum(trial.verdict != "inconclusive" for trial in so_far[name]))
    ]
    # One of each comes first, to fail early and for every reason; then the longest, to finish soonest.
    owed.sort(key=lambda item: (item[0] > 0, -item[1].deadline))

    most_tries = 1 if bench.plan.blocks else MOST_BAD_CONTROLS if bench.plan.sampling else MOST_INCONCLUSIVE
    against: list[Trial] = []
    waiting: set[asyncio.Task[object] | None] = set()

    async def settle(scenario: Scenario) -> None:
        me = asyncio.current_task()
        tries: list[Trial] = []
        while not against:
            waiting.add(me)
            trial = await bench.trial(
                scenario, "proof", alone=needs_quiet(tries), on_start=lambda: waiting.discard(me)
            )
            tries.append(trial)
            so_far[scenario.name].append(trial)
            if trial.verdict != "inconclusive":
                breaks = leeway[scenario.name].against(so_far[scenario.name])
                if trial not in breaks:
                    return
                against.extend(one for one in breaks if one not in against)
            elif len(tries) == most_tries:
                against.append(trial)
        # Trials under way finish, since their causes guide the next repair. The rest need not start.
        while waiting:
            if task := waiting.pop():
                task.cancel()

    tasks = [asyncio.create_task(settle(scenario)) for _, scenario in owed]
    try:
        if tasks:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
            for task in done:
                if not task.cancelled():
                    task.result()
    finally:
        await stop(tasks)
    return [trial for trial in against if trial.verdict == "broken"] or against
