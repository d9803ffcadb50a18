"""Hypothesis: deploy, measure, and freeze the plan before the first fault."""

from collections.abc import Callable, Collection
from typing import Any

from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.plan import Plan
from seatrial.cycle.capabilities import FitsLoad
from seatrial.cycle.components import Components

PlanFilter = Callable[[Plan], Plan]
"""Gives the part of a plan that this process runs: all of it, or one shard."""


async def propose(
    components: Components,
    targets: Collection[str],
    seed: int,
    frozen: Plan | None,
    part: PlanFilter,
    *,
    is_shard: bool,
) -> tuple[Plan, Any]:
    """Gives the plan and the baseline. A run that is resumed keeps the plan that it has `frozen`."""
    await components.environment.deploy(targets)
    # Shards must all come to the same plan, however busy their machines are.
    if isinstance(components.environment, FitsLoad) and not (frozen or is_shard):
        await components.environment.fit_load()
    baseline = await components.environment.baseline()
    rules = components.planner.plan(baseline, seed)
    plan = frozen or part(await _choose(components, baseline, rules))
    components.environment.check(plan)
    await components.environment.prepare(plan)
    return plan, baseline


async def _choose(components: Components, baseline: Any, rules: Plan) -> Plan:
    advised = await components.adviser.plan(baseline, rules) if components.adviser else rules
    if components.recall:
        extended = components.recall.extend(advised, rules, baseline)
        advised, rules = extended, extended if advised == rules else rules
    if components.reviewer is None:
        return advised
    offers = [advised] if advised == rules else [advised, rules]
    for offer in offers:
        if plan := await components.reviewer.plan(offer):
            return plan
    raise SeatrialError("the plan was rejected, so nothing was tried")


async def repeat(
    components: Components, plan: Plan, targets: Collection[str] | None, part: PlanFilter
) -> Plan:
    """Prepares a saved plan, narrowed to `targets` if there are any. Its thresholds stand as saved."""
    scenarios = [s for s in plan.scenarios if targets is None or s.fault.target in targets]
    if not scenarios:
        raise InputError("--only leaves none of the plan's scenarios")
    plan = part(plan.narrowed([scenario.model_copy(update={"follow_up": False}) for scenario in scenarios]))
    components.environment.check(plan)
    await components.environment.deploy(
        list(dict.fromkeys(f.target for s in plan.scenarios for _, f in s.timed_faults))
    )
    await components.environment.prepare(plan)
    return plan
