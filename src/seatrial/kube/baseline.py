"""What the healthy copy showed."""

from dataclasses import dataclass

from seatrial.kube.probes.choice import Probe


@dataclass(frozen=True, kw_only=True)
class Baseline:
    targets: list[str]
    probes: dict[str, Probe]
    """For each Service that answered, the probe that it answered."""
    silent: dict[str, Probe]
    """For each Service that did not, the last probe tried."""
    start_seconds: dict[str, float]
    substituted: set[str]
    """Workloads that did not run their own images."""
    faults: set[str]
    """Those that this place can run."""
    nodes: int
    may_not_start: frozenset[str] = frozenset()
    """Workloads that started, but under other assumptions would not."""
