"""The findings that a team lives with for now, so that `check` fails only on new ones."""

from typing import Literal

from seatrial.core.comparison import confirmed
from seatrial.core.finding import Known
from seatrial.core.plan import Frozen
from seatrial.core.record import Record

FILE = "seatrial-baseline.yaml"


class KnownFindings(Frozen):
    format: Literal[1] = 1
    findings: tuple[Known, ...] = ()

    @classmethod
    def of(cls, record: Record) -> "KnownFindings":
        """With those of the run's own baseline that were not seen to be mended."""
        found = {
            (f.subject, f.cause): Known(
                subject=f.subject, cause=f.cause, places=tuple(sorted(f.places)), scenarios=tuple(f.scenarios)
            )
            for f in confirmed(record)
            if not f.accepted
        }
        gone = mended(record)
        present = {part.subject for part in record.workloads}
        kept = {(k.subject, k.cause): k for k in record.baseline if k.subject in present and k not in gone}
        return cls(findings=tuple(known for _, known in sorted((kept | found).items())))


def mended(record: Record) -> list[Known]:
    """Those of its baseline whose scenarios all held."""
    return [
        known
        for known in record.baseline
        if known.scenarios and all(record.decisions.get(name) == "clear" for name in known.scenarios)
    ]
