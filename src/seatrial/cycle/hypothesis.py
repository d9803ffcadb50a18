"""Hypothesis: deploy, measure, and freeze the plan before the first fault."""

from collections.abc import Collection
from typing import TypeVar

from seatrial.core.errors import InputError
from seatrial.core.plan import Plan
from seatrial.cycle.protocols import Planner, Subject

B = TypeVar("B")


async def propose(subject: Subject[B], planner: Planner[B], targets: Collection[str], seed: int) -> Plan:
    await subject.deploy(targets)
    plan = planner.plan(await subject.baseline(), seed)
    subject.check(plan)
    return plan


async def repeat(subject: Subject[B], plan: Plan, targets: Collection[str] | None) -> Plan:
    """Readies a saved plan, narrowed to `targets` if there are any. Its thresholds stand as saved."""
    scenarios = tuple(s for s in plan.scenarios if targets is None or s.fault.target in targets)
    if not scenarios:
        raise InputError("--only leaves none of the plan's scenarios")
    plan = plan.narrowed(scenarios)
    subject.check(plan)
    await subject.deploy(list(dict.fromkeys(f.target for s in scenarios for _, f in s.timed_faults)))
    return plan
