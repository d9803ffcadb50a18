"""A workload's manifest as the numbers that the model runs on, with Kubernetes' defaults filled in."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from seatrial.core.errors import InputError
from seatrial.kube.fields import Body, dig, items, selects
from seatrial.kube.model import timings
from seatrial.kube.model.placement import Placement
from seatrial.kube.quantities import pods_meant, requested
from seatrial.kube.system import System
from seatrial.kube.workload import Workload, pause_of

MOST_REPLICAS = 1000
_PROBES = ("startup", "readiness", "liveness")
_UNREACHABLE = "node.kubernetes.io/unreachable"


class Probing(NamedTuple):
    """When the kubelet runs one of a container's probes, and how many results in a row count."""

    delay: int
    period: int
    successes: int
    failures: int


class Program(NamedTuple):
    name: str
    startup: Probing | None
    readiness: Probing | None
    liveness: Probing | None
    pause: float


class Claim(NamedTuple):
    """A volume that only one node can have."""

    name: str
    each_pod: bool = False
    one_pod: bool = False


class Blueprint:
    def __init__(self, system: System, workload: Workload) -> None:
        _refuse_as_the_api_would(workload)
        spec, pod = workload.body["spec"], workload.pod_spec
        if max(workload.replicas or 0, spec.get("replicas") or 0) > MOST_REPLICAS:
            limit = f"the model runs at most {MOST_REPLICAS:,} replicas of a workload"
            raise InputError(f"{workload.manifest.where}: {workload.subject}: {limit}")
        self.workload, self.subject, self.kind = workload, workload.subject, workload.kind
        self.home, self.grace = system.home(workload.manifest), workload.grace
        self.programs = [_program(container) for container in workload.containers]
        self.init_steps = len(items(pod, "initContainers"))
        self.restarts = pod.get("restartPolicy") != "Never"
        self.min_ready: int = spec.get("minReadySeconds") or 0
        self.requests = (requested(pod, "cpu"), requested(pod, "memory"))
        self.placement = Placement(system, workload)
        self.claims = list(_claims(system, workload))
        self.tolerated = _tolerated(workload)

        strategy = spec.get("strategy" if self.kind == "Deployment" else "updateStrategy")
        self.strategy: str = dig(strategy, "type") or "RollingUpdate"
        self.partition: int = dig(strategy, "rollingUpdate", "partition") or 0
        self.in_order = spec.get("podManagementPolicy") != "Parallel"
        self._rolling: Body = dig(strategy, "rollingUpdate") or {}

    def limits(self, replicas: int) -> tuple[int, int]:
        """How many pods a rollout may add, and how many it may go without."""
        is_deployment = self.kind == "Deployment"
        surge, missing = self._rolling.get("maxSurge"), self._rolling.get("maxUnavailable")
        if surge is None:
            surge = "25%" if is_deployment else 0
        if missing is None:
            missing = "25%" if is_deployment else 1
        surge = pods_meant(surge, replicas, math.ceil)
        missing = pods_meant(missing, replicas, math.floor if is_deployment else math.ceil)
        return surge, min(replicas, missing if surge else max(missing, 1))

    @property
    def start_allowed(self) -> float:
        """The slowest start that is sure to outlive its probes."""
        probings = [probing for program in self.programs if (probing := program.startup or program.liveness)]
        return min((p.delay + (p.failures - 1) * p.period for p in probings), default=math.inf)


def _program(container: Body) -> Program:
    startup, readiness, liveness = (_probing(container.get(f"{kind}Probe")) for kind in _PROBES)
    return Program(container["name"], startup, readiness, liveness, pause_of(container))


def _probing(probe: Body | None) -> Probing | None:
    if not probe:
        return None
    return Probing(
        delay=probe.get("initialDelaySeconds") or 0,
        period=probe.get("periodSeconds") or 10,
        successes=probe.get("successThreshold") or 1,
        failures=probe.get("failureThreshold") or 3,
    )


def _claims(system: System, workload: Workload) -> Iterator[Claim]:
    home = system.home(workload.manifest)
    for volume in items(workload.pod_spec, "volumes"):
        if name := dig(volume, "persistentVolumeClaim", "claimName"):
            modes = system.access_modes(workload, str(name))
            if not any(mode.endswith("Many") for mode in modes):
                yield Claim(f"{home}/{name}", one_pod="ReadWriteOncePod" in modes)
    for number, template in enumerate(items(workload.body, "spec", "volumeClaimTemplates")):
        if not any(mode.endswith("Many") for mode in items(template, "spec", "accessModes")):
            yield Claim(f"{workload.subject}/{number}", each_pod=True)


def _tolerated(workload: Workload) -> float:
    """How long its pods stay on a node that is known to be lost."""
    own = [
        one.get("tolerationSeconds")
        for one in items(workload.pod_spec, "tolerations")
        if one.get("key") in (None, "", _UNREACHABLE) and one.get("effect") in (None, "", "NoExecute")
    ]
    if workload.kind == "DaemonSet" or own[:1] == [None]:
        return math.inf
    return float(max(own[0], 0) if own else timings.NODE_TOLERATED)


def _refuse_as_the_api_would(workload: Workload) -> None:
    """With no API server to say so, a prediction would be of something that cannot exist."""
    spec = workload.body["spec"]
    rolling = dig(spec, "strategy", "rollingUpdate") or {}
    if workload.kind == "Pod":
        return
    if not selects(spec["selector"], workload.labels):
        complaint = "its selector does not match its template's labels"
    elif workload.pod_spec.get("restartPolicy") not in (None, "Always"):
        complaint = "its restartPolicy must be Always"
    elif any(
        (dig(c, "lifecycle", "preStop", "sleep", "seconds") or 0) > workload.grace
        for c in workload.containers
    ):
        complaint = "its preStop sleep is longer than its grace period"
    elif all(rolling.get(limit) in (0, "0%") for limit in ("maxSurge", "maxUnavailable")):
        complaint = "maxSurge and maxUnavailable cannot both be 0"
    else:
        return
    raise InputError(f"{workload.manifest.where}: a cluster would refuse {workload.subject}: {complaint}")
