"""A `RunSpec` whose files have been read and checked. Nothing has run yet."""

from dataclasses import dataclass, field

from seatrial.app.memory import RunMemory
from seatrial.app.spec import RunSpec
from seatrial.core.plan import Plan
from seatrial.core.record import Record
from seatrial.store.run_folder import RunFolder


@dataclass(frozen=True, kw_only=True)
class PreparedRun:
    spec: RunSpec
    record: Record
    folder: RunFolder
    plan: Plan | None
    resumed_plan: Plan | None
    memory: RunMemory = field(default_factory=RunMemory)

    def clear_folder(self) -> None:
        """Call it once nothing stands in the run's way, so that a refusal does not cost an earlier run."""
        if not self.spec.resume:
            self.folder.empty()
