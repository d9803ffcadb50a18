"""Who takes part in a run. All but the first three are optional."""

from dataclasses import dataclass
from typing import Any

from seatrial.cycle.protocols import (
    Adviser,
    Caution,
    Forecaster,
    Observer,
    Planner,
    Reviewer,
    Staging,
    Subject,
)


@dataclass(frozen=True)
class Crew:
    subject: Subject[Any]
    planner: Planner[Any]
    observer: Observer
    otherwise: Staging | None = None
    """For a subject that rests on assumptions."""
    forecaster: Forecaster | None = None
    caution: Caution | None = None
    adviser: Adviser[Any] | None = None
    reviewer: Reviewer | None = None
