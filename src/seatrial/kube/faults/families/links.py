"""Faults between a workload and a Service that it calls."""

import math
from typing import Annotated

from pydantic import Field

from seatrial.core.finding import Cause
from seatrial.kube.faults import rights
from seatrial.kube.faults.chaos_form import ChaosForm, ChaosTarget, Inexpressible, duration
from seatrial.kube.faults.params import FaultParams, LinkParams
from seatrial.kube.faults.spec import ByDefault, FaultSpec, OnLiveTraffic
from seatrial.kube.faults.target import FaultTarget, dependency_rounds, replacement_seconds, usual_recovery
from seatrial.kube.system.fields import Body

POSITION = 30

SLOW_DEPENDENCY = Cause(
    id="slow-dependency",
    text="When its link to {links} is slow, its own requests fail.",
    advice="Give its calls to {links} a timeout well under a second, and an answer to fall back on.",
)
LOSSY_LINK = Cause(
    id="lossy-link",
    text="When its link to {links} loses packets, its own requests fail.",
    advice="Keep connections to {links} open, and give each call a short timeout and one retry.",
)
NARROW_LINK = Cause(
    id="narrow-link",
    text="When its link to {links} has little bandwidth, its own requests fail.",
    advice="Fetch less from {links} for each request, or cache it.",
)
HARD_DEPENDENCY = Cause(
    id="hard-dependency",
    text="Its requests fail whenever its calls to {links} do.",
    advice="Have it answer without {links}, from a cache or in part; or accept this finding.",
)

REPLY_LOST = Cause(
    id="lost-reply",
    text="When a reply from {links} never comes, its own request fails.",
    advice="Give its calls to {links} a short timeout, and repeat those that are safe to repeat.",
)
RESET = Cause(
    id="connection-reset",
    text="When a connection to {links} is reset, its own request fails.",
    advice="Have it connect to {links} again, and repeat the calls that are safe to repeat.",
)
NO_RETRY = Cause(
    id="no-retry",
    text="When one call to {links} fails and the next would succeed, its own request fails.",
    advice="Try a call to {links} once more, where that is safe to repeat.",
)

PathPrefix = Annotated[str, Field(pattern=r"^/[!-~]*$")]
"""The fault takes the requests whose path starts with this."""


class DelayParams(LinkParams):
    delay: float = Field(default=2, ge=0.001, le=600)


class PacketLossParams(LinkParams):
    percent: float = Field(default=30.0, ge=1, le=100)


class ReplyParams(LinkParams):
    percent: float = Field(default=20.0, ge=1, le=100)
    """The share of calls. Most retries then succeed, as they would after a passing fault."""


class BandwidthParams(LinkParams):
    kbps: float = Field(default=256, ge=8, le=10_000_000)


class HttpErrorParams(LinkParams):
    path: PathPrefix = "/"
    status: int = Field(default=503, ge=400, le=599)


class HttpDelayParams(DelayParams):
    path: PathPrefix = "/"


class DependencyOffParams(LinkParams):
    """A class of its own, so that other faults can be compared with this one."""


def _network_chaos(target: ChaosTarget, action: str, settings: Body | None = None) -> Body:
    assert target.link
    called = {"selector": target.link.selector, "mode": "all"}
    spec = target.pods | {"action": action, "direction": "to", "target": called}
    if target.link.address:
        spec["externalTargets"] = [target.link.address]
    if settings:
        spec[action] = settings
    return spec


def _bandwidth_chaos(target: ChaosTarget, params: BandwidthParams) -> Body:
    # Chaos Mesh's "bps" is bytes a second. The buffer must hold a whole packet.
    rate = math.ceil(params.kbps * 125)
    limit, buffer = min(max(rate, 65_536), 1 << 30), max(rate // 100, 10_000)
    return _network_chaos(target, "bandwidth", {"rate": f"{rate}bps", "limit": limit, "buffer": buffer})


def _http_chaos(target: ChaosTarget, path: str, harm: Body) -> Body:
    assert target.link
    if not target.link.port:
        raise Inexpressible("the port on the dependency's pods is not known")
    return {
        "selector": target.link.selector,
        "mode": "all",
        "port": target.link.port,
        "path": f"{path}*",
    } | harm


def _path(params: FaultParams) -> str:
    return params.path if isinstance(params, HttpErrorParams | HttpDelayParams) else "/"


def _delays_as_much(ours: DelayParams, earlier: FaultParams) -> bool:
    covers = _path(earlier).startswith(_path(ours))
    return covers and isinstance(earlier, DelayParams) and ours.delay >= earlier.delay


def _refuses_as_much(ours: HttpErrorParams, earlier: FaultParams) -> bool:
    """A caller that cannot bear a slow link may still bear one that fails at once."""
    return _path(earlier).startswith(ours.path) and isinstance(earlier, HttpErrorParams | DependencyOffParams)


def _recovery_with_dependency(target: FaultTarget, params: DependencyOffParams) -> float:
    slowest = max((2 * replacement_seconds(one) for one in target.dependencies), default=0)
    return (usual_recovery(target, params) + slowest) * dependency_rounds(target)


NETWORK_DELAY = FaultSpec(
    name="network-delay",
    params=DelayParams,
    cause=SLOW_DEPENDENCY,
    # A slow dependency shows all that a lost one does, and a missing timeout too. The simulator takes
    # every call to be needed, so there the fault would only report that assumption.
    by_default=ByDefault(group=60, when=lambda target: target.on_cluster),
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    by_relay="possible",
    evidence="{count} of its packets or replies were held for {delay:g} s",
    chaos_mesh=ChaosForm(
        "NetworkChaos",
        lambda target, params: _network_chaos(target, "delay", {"latency": duration(params.delay)}),
    ),
    live=OnLiveTraffic(severity=10, by_default=True, simulated_as="delay", is_no_milder=_delays_as_much),
)
NETWORK_LOSS = FaultSpec(
    name="network-loss",
    params=PacketLossParams,
    cause=LOSSY_LINK,
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    evidence="{count} packets on their way to it were dropped",
    chaos_mesh=ChaosForm(
        "NetworkChaos", lambda target, params: _network_chaos(target, "loss", {"loss": f"{params.percent:g}"})
    ),
    live=OnLiveTraffic(
        severity=40,
        is_no_milder=lambda ours, earlier: (
            isinstance(earlier, PacketLossParams) and ours.percent >= earlier.percent
        ),
    ),
)
NETWORK_BANDWIDTH = FaultSpec(
    name="network-bandwidth",
    params=BandwidthParams,
    cause=NARROW_LINK,
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    by_relay="possible",
    evidence="its traffic waited {count} times for a link of {kbps:g} kbit/s",
    chaos_mesh=ChaosForm("NetworkChaos", _bandwidth_chaos),
    live=OnLiveTraffic(
        severity=30,
        is_no_milder=lambda ours, earlier: isinstance(earlier, BandwidthParams) and ours.kbps <= earlier.kbps,
    ),
)
NETWORK_PARTITION = FaultSpec(
    name="network-partition",
    params=LinkParams,
    cause=HARD_DEPENDENCY,
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    by_relay="possible",
    evidence="{count} of its packets were dropped",
    chaos_mesh=ChaosForm("NetworkChaos", lambda target, _: _network_chaos(target, "partition")),
    # A caller that cannot bear some other fault on the link cannot bear a dead link.
    live=OnLiveTraffic(severity=60, by_default=True, simulated_as="cut", is_no_milder=lambda *_: True),
)
LOST_REPLY = FaultSpec(
    name="lost-reply",
    params=ReplyParams,
    cause=REPLY_LOST,
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    by_relay="possible",
    evidence="{count} of its connections went silent as a reply came",
)
CONNECTION_RESET = FaultSpec(
    name="connection-reset",
    params=ReplyParams,
    cause=RESET,
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    by_relay="possible",
    evidence="{count} of its connections were reset in place of a reply",
)
FIRST_TRY_FAILS = FaultSpec(
    name="first-try-fails",
    params=LinkParams,
    cause=NO_RETRY,
    # It fails few calls, and one more try would mend each, so it gets the stricter budget.
    occasion="planned",
    planned_params=lambda _: {"seconds": 20},
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    by_relay="possible",
    evidence="{count} of its calls were reset before they were delivered",
)
HTTP_ERROR = FaultSpec(
    name="http-error",
    params=HttpErrorParams,
    cause=HARD_DEPENDENCY,
    needs_http=True,
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    by_relay="possible",
    evidence="{count} of its requests got {status}",
    chaos_mesh=ChaosForm(
        "HTTPChaos",
        lambda target, params: _http_chaos(
            target, params.path, {"target": "Response", "replace": {"code": params.status}}
        ),
        at_server=True,
    ),
    live=OnLiveTraffic(severity=50, by_default=True, simulated_as="cut", is_no_milder=_refuses_as_much),
)
HTTP_DELAY = FaultSpec[HttpDelayParams](
    name="http-delay",
    params=HttpDelayParams,
    cause=SLOW_DEPENDENCY,
    needs_http=True,
    rights=rights.EPHEMERAL_CONTAINERS,
    needs_net_admin=True,
    by_relay="possible",
    evidence="{count} of its requests were held for {delay:g} s",
    chaos_mesh=ChaosForm(
        "HTTPChaos",
        lambda target, params: _http_chaos(
            target, params.path, {"target": "Request", "delay": duration(params.delay)}
        ),
        at_server=True,
    ),
    live=OnLiveTraffic(severity=20, simulated_as="delay", is_no_milder=_delays_as_much),
)
DEPENDENCY_OFF = FaultSpec(
    name="dependency-off",
    params=DependencyOffParams,
    cause=HARD_DEPENDENCY,
    applies=lambda target: target.dependencies,
    recovery_seconds=_recovery_with_dependency,
    stops_dependency=True,
)
