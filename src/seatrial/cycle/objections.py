"""Objections to single repairs of a candidate, so that the search can go on with the others."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from seatrial.core.finding import Cause, Finding, Repair
from seatrial.core.plan import Plan


class Objection(NamedTuple):
    repair: Repair
    reason: str
    cause: str = ""
    """The cause that it does not mend. Empty if it must not be used for any."""


class Screened(NamedTuple):
    repairs: list[Repair]
    """The same repairs, with what was learned about them."""
    objections: list[Objection]


@runtime_checkable
class ScreensRepairs(Protocol):
    """A capability of an environment."""

    async def screen_repairs(
        self, plan: Plan, repairs: Sequence[Repair], findings: Sequence[Finding]
    ) -> Screened:
        """Tries one target's repairs apart from the patch, where they cannot spoil another target's proof."""


@runtime_checkable
class RulesOutRepairs(Protocol):
    """A capability of a planner."""

    def objections(self, cause: Cause, repairs: Sequence[Repair], reason: str) -> list[Objection]:
        """The repairs that are to blame for a trial that did harm with them, or whose control was stopped."""

    def rule_out(self, objection: Objection) -> None:
        """The repair is not offered again for that cause."""
