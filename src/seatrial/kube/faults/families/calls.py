"""The faults of the checks of calls. A relay does them, and counts what the caller does about them."""

from pydantic import Field

from seatrial.kube.faults import rights
from seatrial.kube.faults.params import LinkParams
from seatrial.kube.faults.spec import FROM_EVIDENCE, FaultSpec
from seatrial.kube.faults.target import usual_recovery

POSITION = 35
MOST_REQUESTS = 6
"""The journeys and probes that one check sends."""
REPEATS = 2
IDLE_SECONDS = 6
"""Long enough for a client that connects again by itself, which some do only every 5 s."""
BACKGROUND_SECONDS = 0.5


class ErrorsParams(LinkParams):
    seconds: float = Field(default=5, ge=1, le=3600)
    """How long each request is waited for."""


class TimeoutParams(LinkParams):
    seconds: float = Field(default=33, ge=1, le=3600)


def _all_requests_seconds(params: ErrorsParams) -> float:
    """Each request is repeated after the idle time, under resets, and under errors."""
    return IDLE_SECONDS + 3 * MOST_REQUESTS * REPEATS * (params.seconds + BACKGROUND_SECONDS)


DEPENDENCY_ERRORS = FaultSpec(
    name="dependency-errors",
    params=ErrorsParams,
    cause=FROM_EVIDENCE,
    recovery_seconds=lambda target, params: usual_recovery(target, params) + _all_requests_seconds(params),
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    by_relay="preferred",
    evidence="{count} of its calls were failed",
)
DEPENDENCY_TIMEOUT = FaultSpec(
    name="dependency-timeout",
    params=TimeoutParams,
    cause=FROM_EVIDENCE,
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    by_relay="preferred",
    evidence="{count} of its replies were held",
)
DEPENDENCY_SLOWDOWN = FaultSpec(
    name="dependency-slowdown",
    params=LinkParams,
    cause=FROM_EVIDENCE,
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    by_relay="preferred",
    evidence="{count} of its replies were held",
)
