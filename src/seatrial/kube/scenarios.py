"""The rules' choice of steady states and scenarios."""

import math

from seatrial.core.errors import InputError
from seatrial.core.plan import Fault, Plan, Scenario, SteadyState
from seatrial.kube.baseline import Baseline
from seatrial.kube.faults import CHOOSABLE, KINDS
from seatrial.kube.fields import dig
from seatrial.kube.probes.choice import Probe
from seatrial.kube.settings import Settings
from seatrial.kube.system import System
from seatrial.kube.workload import Workload

GAUGE_RATE = 5
SLACK = 30
# One fault for each way of losing a pod: without warning, to a new version, and with its node.
# Of each row the first that applies is taken.
BATTERY = [("crash", "forced-delete"), ("rolling-restart",), ("drain", "eviction", "graceful-delete")]


def choose_plan(system: System, baseline: Baseline, settings: Settings, seed: int) -> Plan:
    states: dict[str, SteadyState] = {}
    scenarios = []

    def service_state(probe: Probe) -> str:
        states[probe.target] = SteadyState(
            name=probe.target,
            probe=probe.model_dump(exclude_none=True),
            rate=settings.rate,
            sudden=settings.budgets.sudden,
            planned=settings.budgets.planned,
        )
        return probe.target

    for workload in (system.workloads[target] for target in baseline.targets):
        silent = [baseline.silent[s.subject] for s in workload.services if s.subject in baseline.silent]
        answering = [
            baseline.probes[s.subject]
            for s in system.dependants(workload.subject)
            if s.subject in baseline.probes
        ]
        for kind in ["deploy"] if silent else _faults(workload, baseline, settings):
            ready = f"{workload.subject} ready"
            gauge = Probe(type="ready", target=workload.subject).model_dump(exclude_none=True)
            names = [service_state(probe) for probe in silent or answering]
            states[ready] = SteadyState(name=ready, probe=gauge, rate=GAUGE_RATE, at_least=1)
            scenarios.append(
                Scenario(
                    name=f"{workload.subject} {kind}",
                    fault=Fault(kind=kind, target=workload.subject),
                    occasion=KINDS[kind].occasion,
                    steady_states=(*names, ready),
                    deadline=_deadline(workload, kind, baseline),
                )
            )
    if not scenarios:
        raise InputError("nothing to try: the chosen workloads have no replicas, or no chosen fault applies")
    return Plan(seed=seed, steady_states=tuple(states.values()), scenarios=tuple(scenarios))


def _faults(workload: Workload, baseline: Baseline, settings: Settings) -> list[str]:
    if workload.replicas == 0:
        return []
    possible = [kind for kind in CHOOSABLE if kind in baseline.faults and _applies(workload, kind)]
    if settings.faults:
        return [kind for kind in possible if kind in settings.faults or "all" in settings.faults]
    # Every way of losing the only pod of a store is the same finding, and each costs a rebuild.
    rows = BATTERY[:1] if workload.holds_state and workload.replicas == 1 else BATTERY
    return [kind for row in rows for kind in [one for one in row if one in possible][:1]]


def _applies(workload: Workload, kind: str) -> bool:
    if kind == "rolling-restart":
        strategy = dig(workload.body, "spec", "updateStrategy")
        return not (dig(strategy, "type") == "OnDelete" or dig(strategy, "rollingUpdate", "partition"))
    return not (workload.kind == "DaemonSet" and kind in ("drain", "eviction"))


def _deadline(workload: Workload, kind: str, baseline: Baseline) -> int:
    """Time for the pods to be replaced one by one. The bar cannot move, so it allows for added replicas."""
    start = max(baseline.start_seconds[workload.subject], workload.declared_delay)
    if kind == "deploy":
        return math.ceil(SLACK + start)
    pods = max(workload.replicas or baseline.nodes, 2) + 1 if kind == "rolling-restart" else 2
    return math.ceil(SLACK + pods * (start + workload.grace))
