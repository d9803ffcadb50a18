"""What a repair declares, and what it is given to propose a step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from seatrial.core.finding import Cause, Repair
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.system.fields import Body
from seatrial.kube.system.graph import System
from seatrial.kube.system.workload import Workload


class AnsweredCause(NamedTuple):
    """A cause that a repair can remove."""

    cause: Cause
    fallback: bool = False
    """Try this repair only after the cause's other repairs."""
    with_one_replica: bool = False
    """Try it only on a workload with one replica, and there in place of the cause's other repairs."""


@dataclass(frozen=True)
class RepairContext:
    kind: str
    original: Workload
    workload: Workload
    """The original with the repairs so far applied."""
    previous: Repair | None
    """This kind's last step, which was not enough."""
    baseline: KubeBaseline
    system: System

    @property
    def substituted(self) -> bool:
        return self.workload.subject in self.baseline.substituted

    def containers(self, fits: Callable[[Body], object]) -> list[str]:
        """The containers to change: first the serving ones, then all that fit. Empty once that adds none."""
        every = [c["name"] for c in self.original.running_containers if fits(c)]
        if self.previous:
            return every if self.previous.params["containers"] != every else []
        return [c["name"] for c in self.original.serving if fits(c)] or every

    def repair(
        self, summary: str, *, cost: str, premise: str, behavioural: bool = False, **params: Any
    ) -> Repair:
        """`behavioural` says that whether it works depends on the program in the image."""
        return Repair(
            kind=self.kind,
            target=self.workload.subject,
            params=params,
            summary=summary,
            cost=cost,
            premise=premise,
            unconfirmed=behavioural and self.substituted,
        )


def chosen(workload: Workload, params: Body) -> list[Body]:
    return [one for one in workload.running_containers if one["name"] in params["containers"]]
