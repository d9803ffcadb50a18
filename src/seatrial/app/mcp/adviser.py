"""An adviser with no advice, for those that take part in only one step of the cycle."""

from collections.abc import Sequence
from typing import Any

from seatrial.core.finding import Finding, Repair
from seatrial.core.plan import Plan, Scenario


class PassiveAdviser:
    repairs_first = False

    async def survey(self) -> None: ...

    async def plan(self, baseline: Any, rules: Plan) -> Plan:
        return rules

    async def analyse(self) -> None: ...

    async def repair(self, baseline: Any, findings: Sequence[Finding]) -> list[Repair] | None:
        return None

    async def follow_up(self, plan: Plan, baseline: Any, patch: Sequence[Repair]) -> list[Scenario]:
        return []

    async def summarise(self) -> None: ...
