"""What an investigator may do with a copy whose programs really run."""

from typing import Protocol, runtime_checkable

from seatrial.core.history import History
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.probes.choice import Probe


class CopyAccess(Protocol):
    """Secrets are hidden in all that it gives."""

    async def logs(self, workload: str, container: str, lines: int) -> list[str]:
        """The end of each pod's log, and of the run before it if the container has restarted."""

    def kept_logs(self, history: History) -> dict[str, list[str]]:
        """By workload, the logs as they were at the end of a trial. Empty if nothing failed in it."""

    async def events(self, workload: str) -> list[str]:
        """Kubernetes' events about the workload and its pods, the oldest first."""

    async def send(self, request: Probe) -> str:
        """The status and the start of the body. Empty if no answer came."""

    async def vet_journey(self, name: str, journey: Probe) -> None:
        """Raises InputError if it fails with no fault, or its `verify` cannot tell a write from none."""

    async def use_journeys(self, journeys: dict[str, Probe]) -> KubeBaseline:
        """From now on these are the system's journeys. Sees the calls that they cause."""


@runtime_checkable
class OffersCopyAccess(Protocol):
    """A capability of an environment."""

    @property
    def copy_access(self) -> CopyAccess: ...
