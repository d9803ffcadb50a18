"""The rules' choice of steady states and scenarios."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from seatrial.core.documents import parse
from seatrial.core.errors import InputError
from seatrial.core.plan import Fault, LaterFault, Occasion, Plan, Scenario, SteadyState
from seatrial.kube.baseline import Baseline
from seatrial.kube.faults import CHOOSABLE, KINDS, Aim
from seatrial.kube.fields import dig
from seatrial.kube.probes.choice import Probe
from seatrial.kube.settings import Settings
from seatrial.kube.system import System
from seatrial.kube.workload import Workload

GAUGE_RATE = 5
SLACK = 30
NODE_LOSS_SECONDS = 360
"""By default a lost node is noticed within a minute, and its pods are given up five minutes later."""
# One fault for each way of losing a pod: without warning, to a new version, and with its node.
# Of each row the first that applies is taken.
BATTERY = [("crash", "forced-delete"), ("rolling-restart",), ("drain", "eviction", "graceful-delete")]


class Blow(NamedTuple):
    target: str
    kind: str
    after: float = 0.0


def choose_plan(
    system: System, baseline: Baseline, settings: Settings, seed: int, more: Sequence[SteadyState] = ()
) -> Plan:
    blows = [
        [Blow(target, kind)]
        for target in baseline.targets
        for kind in usual_faults(system.workloads[target], baseline, settings)
    ]
    if not blows:
        raise InputError("nothing to try: the chosen workloads have no replicas, or no chosen fault applies")
    return Composer(system, baseline, settings, more).plan(blows, seed)


def check_plan(plan: Plan) -> None:
    """For a plan that a person may have edited."""
    for scenario in plan.scenarios:
        for _, fault in scenario.timed_faults:
            if fault.kind not in KINDS:
                raise InputError(f"{fault.kind!r} is not a fault; choose from {', '.join(KINDS)}")
            if fault.kind == "deploy" and scenario.then:
                raise InputError(f"scenario {scenario.name!r}: deploy cannot be combined with other faults")
            parse(Aim, fault.params, f"scenario {scenario.name!r}: fault.params")
    for state in plan.steady_states:
        probe = parse(Probe, state.probe, f"steady state {state.name!r}: probe")
        scripted = probe.type in ("k6", "python")
        if probe.type != "ready" and (bool(probe.script) != scripted or not (scripted or probe.port)):
            needs = "a script" if scripted else "a port, and no script"
            raise InputError(f"steady state {state.name!r}: a probe of type {probe.type} needs {needs}")


def name_of(blows: Sequence[Blow]) -> str:
    first, *later = blows
    words = [f"{first.target} {first.kind}"]
    for blow in later:
        target = "" if blow.target == first.target else f"{blow.target} "
        words.append(f"{target}{blow.kind} at {blow.after:g} s")
    return ", ".join(words)


class Composer:
    """Gives faults their steady states and their deadline."""

    def __init__(
        self, system: System, baseline: Baseline, settings: Settings, more: Sequence[SteadyState] = ()
    ) -> None:
        """Each of `more` is watched whenever its Service is. One named as a Service replaces the usual."""
        self._system, self._baseline, self._settings, self._more = system, baseline, settings, more
        self._states = {state.name: state for state in more}

    def plan(self, sequences: Iterable[Sequence[Blow]], seed: int) -> Plan:
        return self.assemble([self._scenario(blows) for blows in sequences], seed)

    def assemble(self, scenarios: Sequence[Scenario], seed: int) -> Plan:
        """For scenarios that this composer has made."""
        watched = dict.fromkeys(name for scenario in scenarios for name in scenario.steady_states)
        return Plan(
            seed=seed, steady_states=tuple(self._states[n] for n in watched), scenarios=tuple(scenarios)
        )

    def _scenario(self, blows: Sequence[Blow]) -> Scenario:
        first, *later = blows
        targets = list(dict.fromkeys(blow.target for blow in blows))
        occasions = [KINDS[blow.kind].occasion for blow in blows]
        occasion: Occasion = "sudden" if "sudden" in occasions else occasions[0]
        probes = [probe for target in targets for probe in self._probes(target)]
        names = [*map(self._answers, probes), *map(self._stays_ready, targets)]
        names += [
            state.name for state in self._more if state.probe["target"] in names and occasion != "start"
        ]
        return Scenario(
            name=name_of(blows),
            fault=Fault(kind=first.kind, target=first.target),
            then=tuple(LaterFault(kind=b.kind, target=b.target, after=b.after) for b in later),
            occasion=occasion,
            steady_states=tuple(dict.fromkeys(names)),
            deadline=min(86_400, math.ceil(SLACK + blows[-1].after + sum(map(self._seconds, blows)))),
        )

    def _probes(self, target: str) -> list[Probe]:
        silent, probes = self._baseline.silent, self._baseline.probes
        own = [silent[s.subject] for s in self._system.workloads[target].services if s.subject in silent]
        return own or [probes[s.subject] for s in self._system.dependants(target) if s.subject in probes]

    def _answers(self, probe: Probe) -> str:
        if probe.target not in self._states:
            budgets = self._settings.budgets
            self._states[probe.target] = SteadyState(
                name=probe.target,
                probe=probe.model_dump(exclude_none=True),
                rate=self._settings.rate,
                sudden=budgets.sudden,
                planned=budgets.planned,
            )
        return probe.target

    def _stays_ready(self, target: str) -> str:
        if (name := f"{target} ready") not in self._states:
            gauge = Probe(type="ready", target=target).model_dump(exclude_none=True)
            self._states[name] = SteadyState(name=name, probe=gauge, rate=GAUGE_RATE, at_least=1)
        return name

    def _seconds(self, blow: Blow) -> float:
        """Time for pods to be replaced one by one. The bar cannot move, so it allows for added replicas."""
        workload = self._system.workloads[blow.target]
        start = max(self._baseline.start_seconds[blow.target], workload.declared_delay)
        if blow.kind == "deploy":
            return start
        pods = max(workload.replicas or self._baseline.nodes, 2) + 1 if blow.kind == "rolling-restart" else 2
        return pods * (start + workload.grace) + NODE_LOSS_SECONDS * (blow.kind == "node-loss")


def possible_faults(workload: Workload, baseline: Baseline) -> list[str]:
    if workload.replicas == 0 or any(service.subject in baseline.silent for service in workload.services):
        return []
    return [kind for kind in CHOOSABLE if kind in baseline.faults and _applies(workload, kind)]


def usual_faults(workload: Workload, baseline: Baseline, settings: Settings) -> list[str]:
    if any(service.subject in baseline.silent for service in workload.services):
        return ["deploy"]
    possible = possible_faults(workload, baseline)
    if settings.faults:
        chosen = [kind for kind in possible if kind in settings.faults or "all" in settings.faults]
    else:
        # Every way of losing the only pod of a store is the same finding, and each costs a rebuild.
        rows = BATTERY[:1] if workload.holds_state and workload.replicas == 1 else BATTERY
        chosen = [kind for row in rows for kind in [one for one in row if one in possible][:1]]
    return chosen + ["deploy"] * (workload.subject in baseline.may_not_start)


def _applies(workload: Workload, kind: str) -> bool:
    if kind == "rolling-restart":
        strategy = dig(workload.body, "spec", "updateStrategy")
        return not (dig(strategy, "type") == "OnDelete" or dig(strategy, "rollingUpdate", "partition"))
    return not (workload.kind == "DaemonSet" and kind in ("drain", "eviction"))
