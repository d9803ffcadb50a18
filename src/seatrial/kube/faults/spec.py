"""`FaultSpec`: all that Seatrial knows about a fault, except how to inject it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, NamedTuple, TypeVar

from pydantic import JsonValue

from seatrial.core.finding import Cause
from seatrial.core.plan import Occasion
from seatrial.kube.faults.chaos_form import ChaosForm
from seatrial.kube.faults.params import FaultParams, LastingParams, LinkParams, PerPodParams
from seatrial.kube.faults.target import FaultTarget, usual_recovery

P = TypeVar("P", bound=FaultParams)

FROM_EVIDENCE = None
"""The `cause` of a fault that can expose several weaknesses. The trial's events then tell which."""


def always(_: FaultTarget) -> bool:
    return True


def no_params(_: FaultTarget) -> dict[str, JsonValue]:
    return {}


class ByDefault(NamedTuple):
    """Says that a fault is planned when the user names none."""

    group: int
    """Faults of one group show the same weakness, so a workload gets only one. Groups run in this order."""
    preference: int = 0
    """Of a group's faults that are possible, the one with the lowest number is planned."""
    when: Callable[[FaultTarget], object] = always


@dataclass(frozen=True, kw_only=True)
class OnLiveTraffic(Generic[P]):
    """Says that `--live` may use a fault."""

    severity: int
    """Milder faults run first."""
    by_default: bool = False
    simulated_as: Literal["delay", "cut"] | None = None
    """How the simulator predicts the experiment, before users meet it."""
    is_no_milder: Callable[[P, FaultParams], bool]
    """Whether the fault is sure to harm a caller that an earlier fault on the same link harmed."""


@dataclass(frozen=True, kw_only=True, eq=False)
class FaultSpec(Generic[P]):
    name: str
    params: type[P]
    """Its base class says whether the fault lasts, and whether it is on a link."""
    cause: Cause | None
    """What a break shows. For a fault on a link, the texts may hold `{links}`."""
    occasion: Occasion = "sudden"
    """Chooses the budget. A `planned` fault is held to the stricter one."""

    # Planning.
    applies: Callable[[FaultTarget], object] = always
    """Whether the fault can be planned for a workload."""
    by_default: ByDefault | None = None
    """When `run` and `check` plan it though it was not named."""
    planned_params: Callable[[FaultTarget], dict[str, JsonValue]] = no_params
    """Values that the planner writes in place of the defaults."""
    recovery_seconds: Callable[[FaultTarget, P], float] = usual_recovery
    """The deadline for the workload to be whole again, before slack is added."""

    # What it reaches.
    whole_node: bool = False
    """It takes every pod of the target that shares the victim's node."""
    many_nodes: bool = False
    """It reaches the target's pods on more than one node."""
    whole_zone: bool = False
    """It takes every pod of the target in the victim's zone."""
    hits_other_workloads: bool = False
    """It also hits the copy's other pods on the same nodes."""
    cordons: bool = False
    """It cordons a node, which needs the user's consent on a real cluster."""
    rolls_out: bool = False
    """It has the controller replace the pods, by the workload's strategy."""
    stops_dependency: bool = False
    """It stops the called pods, and leaves the target's alone."""
    cuts_calls: bool = False
    """It is not on a link, but makes calls fail. So only a request that needs a call can pass it."""
    alters_workload: bool = False
    """The workload must be deployed again afterwards. That is assumed of every lasting fault."""

    # What it needs.
    rights: tuple[tuple[str, str], ...] = ()
    """The permissions that it needs beyond those of every run."""
    needs_spare_node: bool = False
    """Emptying the only node leaves the pods nowhere to go, which says nothing about the manifests."""
    needs_shared_processes: bool = False
    """It kills the target container's processes. If PID 1 survives, the next trial's pods share theirs."""
    needs_net_admin: bool = False
    """Its helper container changes the pod's network."""
    by_relay: Literal["possible", "preferred"] | None = None
    """A relay behind the called Service can do it with no NET_ADMIN.

    That is preferred where the reset of the caller's open connections, which the other way needs, could
    change the result.
    """
    needs_http: bool = False
    """It is only for links that carry plain HTTP."""
    works_on_stand_in: bool = False
    """The fault lasts, but its result does not depend on the real program."""

    # How it is reported and exported.
    cause_overrides: bool = False
    """`cause` explains a break whatever else happened, even among other faults."""
    evidence: str = ""
    """For a fault of the network: what shows that it landed. It may hold `{count}` and parameters."""
    chaos_mesh: ChaosForm[P] | None = None
    live: OnLiveTraffic[P] | None = None

    @property
    def lasts(self) -> bool:
        return issubclass(self.params, LastingParams)

    @property
    def on_link(self) -> bool:
        return issubclass(self.params, LinkParams)

    @property
    def is_start(self) -> bool:
        """Whether it deploys the workload, so that there is no healthy control before it."""
        return self.occasion == "start"

    def takes_all_pods(self, params: FaultParams) -> bool:
        if isinstance(params, PerPodParams) and params.pods:
            return params.pods == "all"
        return self.needs_net_admin
