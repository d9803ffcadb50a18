"""What the healthy copy showed."""

from dataclasses import dataclass, field

from seatrial.kube.probes.choice import Probe
from seatrial.kube.settings import minor_version
from seatrial.kube.system.workload import Workload


@dataclass(frozen=True, kw_only=True)
class KubeBaseline:
    targets: list[str]
    probes: dict[str, Probe]
    """For each Service that answered, the probe that it answered."""
    silent: dict[str, Probe]
    """For each Service that did not, the last probe tried."""
    start_seconds: dict[str, float]
    substituted: set[str]
    """Workloads that did not run their own images."""
    faults: set[str]
    """The faults that this environment can run."""
    nodes: int
    may_not_start: frozenset[str] = frozenset()
    """Workloads that started, but under other assumptions would not."""
    unstarted: frozenset[str] = frozenset()
    """Workloads that their manifests, or those of what they call, kept from starting."""
    stand_ins: frozenset[str] = frozenset()
    """Workloads of which not even the program was the real one."""
    used_links: frozenset[tuple[str, str]] | None = None
    """Each caller and Service between which the probes cause traffic. None on the simulator."""
    unusable_journeys: frozenset[str] = frozenset()
    """Those that cannot work here, for a stand-in or for a workload that is down."""
    only_by_relay: frozenset[str] = frozenset()
    """The faults that need a relay behind the called Service, since NET_ADMIN cannot be had."""
    relay_obstacles: dict[str, str] = field(default_factory=dict)
    """For each Service, why it cannot have such a relay, if it cannot."""
    zones: int = 1
    rate: float | None = None
    """Requests a second, if the probes could not keep up the rate of the settings."""
    kube_version: str | None = None
    """The version of the cluster that the repairs are for. None means a current version."""

    def is_down(self, workload: Workload) -> bool:
        services = (*workload.services, *workload.missed_by)
        return workload.subject in self.unstarted or any(s.subject in self.silent for s in services)

    def obstacle(self, kind: str, link: str) -> str:
        """Why the fault cannot be done on the link to this Service, though it can on others."""
        why = self.relay_obstacles.get(link) if kind in self.only_by_relay else ""
        return f"NET_ADMIN is refused, and {why}" if why else ""

    def has(self, minor: int) -> bool:
        return self.kube_version is None or minor_version(self.kube_version) >= minor
