"""Every fault, built in or from a plugin, and the checks that are made with them."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from seatrial.core import extensions
from seatrial.core.documents import parse
from seatrial.core.plan import Fault, Plan
from seatrial.kube.faults import families
from seatrial.kube.faults.params import ContainerFaultParams, FaultParams
from seatrial.kube.faults.registry import modules_of
from seatrial.kube.faults.spec import FROM_EVIDENCE, FaultSpec


def _built_in() -> dict[str, FaultSpec[Any]]:
    found: dict[str, FaultSpec[Any]] = {}
    for family in sorted(modules_of(families.__name__), key=lambda one: getattr(one, "POSITION", math.inf)):
        for spec in vars(family).values():
            if isinstance(spec, FaultSpec) and found.setdefault(spec.name, spec) is not spec:
                raise ValueError(f"two faults are named {spec.name}")
    return found


KINDS = _built_in()
PLUGINS = extensions.of("kube_fault", taken=[*KINDS, "all"])
KINDS |= {
    name: FaultSpec(
        name=name,
        params=ContainerFaultParams,
        cause=FROM_EVIDENCE,
        occasion="planned" if plugin.planned else "sudden",
        alters_workload=True,
    )
    for name, plugin in PLUGINS.items()
}


class Check(NamedTuple):
    """A scenario that is judged by a gauge or its writes, since failed requests would not show its harm."""

    fault: str
    gauge: str = ""
    at_most: float = 0
    needs_cluster: bool = False
    needs_program: bool = False
    """A stand-in keeps no data and passes every probe, so the check could not fail on one."""
    outlasts_liveness: bool = False
    """The fault goes on until the target's liveness probes would give up."""
    on_each_link: bool = False
    judges_recovery: bool = False
    """The target's requests must succeed again once the fault is over."""
    judges_writes: bool = False
    of_calls: tuple[str, ...] = ()
    """The gauges of `core.methods.calls` that judge it."""
    for_optional: bool = False
    """Only the requests for which the user marked the dependency as optional are watched."""

    @property
    def needs_traffic(self) -> bool:
        """Whether it is planned only on the links that a probe or a journey was seen to use."""
        return self.on_each_link and not KINDS[self.fault].stops_dependency


def _of_calls(fault: str, *gauges: str, judges_recovery: bool = False) -> Check:
    return Check(
        fault,
        "restarts",
        needs_cluster=True,
        needs_program=True,
        on_each_link=True,
        judges_recovery=judges_recovery,
        of_calls=gauges,
    )


def _of_writes(fault: str) -> Check:
    on_link = KINDS[fault].on_link
    return Check(fault, needs_cluster=True, needs_program=True, on_each_link=on_link, judges_writes=True)


CHECKS = {
    "needless-restart": Check(
        "dependency-off", "restarts", needs_cluster=True, needs_program=True, outlasts_liveness=True
    ),
    "reapply": Check("reapply", "stops"),
    "recovery-time": Check("graceful-delete", "held-back", at_most=30),
    "data-loss": Check("graceful-delete", "lost-data", needs_program=True),
    "dependency-restart": Check(
        "dependency-off",
        "restarts",
        needs_cluster=True,
        needs_program=True,
        on_each_link=True,
        judges_recovery=True,
    ),
    "dependency-errors": _of_calls(
        "dependency-errors", "failures-after-idle", "tries-per-call", "wrong-answers"
    ),
    "dependency-timeout": _of_calls(
        "dependency-timeout", "waits-for", "waits-beyond-callers", "wrong-answers"
    ),
    "dependency-slowdown": _of_calls("dependency-slowdown", "unrelated-outage", judges_recovery=True),
    "optional-dependency": Check(
        "network-partition", needs_cluster=True, needs_program=True, on_each_link=True, for_optional=True
    ),
    "writes-in-crash": _of_writes("crash"),
    "writes-on-lost-reply": _of_writes("lost-reply"),
    "writes-on-reset": _of_writes("connection-reset"),
}
CHOOSABLE = [name for name, spec in KINDS.items() if not spec.is_start and name not in CHECKS]
"""The faults that a planner can choose and combine."""
LOSSES = [name for name in CHOOSABLE if not KINDS[name].lasts]
"""The faults that take pods away, and are over once those are replaced."""
_KNOWN_PARAMS = {name for spec in KINDS.values() for name in spec.params.model_fields}


class TimedFault(NamedTuple):
    target: str
    kind: str
    after: float = 0.0
    dependency: str = ""


def runnable(faults: Iterable[str], nodes: int) -> set[str]:
    """Those that make sense on so many nodes."""
    return {name for name in faults if nodes > 1 or not KINDS[name].needs_spare_node}


def stray_params(fault: Fault) -> list[str]:
    """The parameters that belong to other faults. Saved plans may have them, so they are only ignored."""
    own = KINDS[fault.kind].params.model_fields
    return [name for name in fault.params if name in _KNOWN_PARAMS and name not in own]


def params_of(fault: Fault, where: str = "fault.params") -> FaultParams:
    """A parameter that no fault knows is an error. One that is null takes its default."""
    ignored = stray_params(fault) + [name for name in _KNOWN_PARAMS if fault.params.get(name) is None]
    given = {name: value for name, value in fault.params.items() if name not in ignored}
    params: FaultParams = parse(KINDS[fault.kind].params, given, where)
    return params


def stray_param_warnings(plan: Plan) -> list[str]:
    return [
        f"{scenario.name}: the plan's parameter `{name}` was ignored, since {fault.kind} does not take it"
        for scenario in plan.scenarios
        for _, fault in scenario.timed_faults
        for name in stray_params(fault)
    ]
