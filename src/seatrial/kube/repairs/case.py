"""What a repair has to go on."""

from dataclasses import dataclass

from pydantic import JsonValue

from seatrial.core.finding import Repair
from seatrial.kube.baseline import Baseline
from seatrial.kube.workload import Workload


@dataclass(frozen=True)
class Case:
    kind: str
    original: Workload
    workload: Workload
    """With the repairs so far."""
    previous: Repair | None
    """This kind's last step, which was not enough."""
    baseline: Baseline

    @property
    def substituted(self) -> bool:
        return self.workload.subject in self.baseline.substituted

    def repair(self, summary: str, *, cost: str, behavioural: bool = False, **params: JsonValue) -> Repair:
        """`behavioural` says that whether it works depends on the program in the image."""
        return Repair(
            kind=self.kind,
            target=self.workload.subject,
            params=params,
            summary=summary,
            cost=cost,
            unconfirmed=behavioural and self.substituted,
        )
