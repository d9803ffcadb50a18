"""What the healthy copy showed."""

from dataclasses import dataclass

from seatrial.kube.probes.choice import Probe
from seatrial.kube.settings import minor_version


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
    kube_version: str | None = None
    """Of the cluster that the repairs are for. With none, a current one."""

    def has(self, minor: int) -> bool:
        return self.kube_version is None or minor_version(self.kube_version) >= minor
