"""A proof: a number of trials fixed beforehand, of which one break is enough to fail."""

import asyncio
from collections.abc import Callable, Mapping

from seatrial.core.decide import MOST_INCONCLUSIVE, needs_quiet
from seatrial.core.plan import Scenario
from seatrial.core.tasks import stop
from seatrial.core.verdict import Trial
from seatrial.cycle.bench import Bench


async def prove(bench: Bench, sizes: Mapping[str, int], counts: Callable[[Trial], bool]) -> list[Trial]:
    """Runs the trials that are still owed, and returns those that stand against the repair.

    Earlier trials that `counts` accepts are part of the proof. What comes back is empty for a proof,
    and otherwise holds broken trials or, if there are none, inconclusive ones.
    """
    earlier = [trial for name in sizes for trial in bench.record.trials_of(name, "proof") if counts(trial)]
    if broken := [trial for trial in earlier if trial.verdict == "broken"]:
        return broken
    owed = [
        (place, bench.plan.scenario(name))
        for name, size in sizes.items()
        for place in range(size - sum(t.scenario == name and t.verdict == "held" for t in earlier))
    ]
    # One of each comes first, to fail early and for every reason; then the longest, to finish soonest.
    owed.sort(key=lambda item: (item[0] > 0, -item[1].deadline))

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
            if trial.verdict == "held":
                return
            if trial.verdict == "broken" or len(tries) == MOST_INCONCLUSIVE:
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
