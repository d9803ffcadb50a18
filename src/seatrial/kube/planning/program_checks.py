"""The checks of how real programs treat each other: where each applies, and what it watches."""

from seatrial.kube.faults.catalogue import CHECKS, KINDS, TimedFault
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.probes.choice import Probe
from seatrial.kube.probes.journeys import involved_in, journey_probes, unverified
from seatrial.kube.system.graph import System

RECOVERY_SECONDS = 60
"""A circuit breaker commonly stays open for up to a minute."""
DEPENDENCY_AWAY = 5
WITHOUT_OPTIONAL = " fallback"
"""Ends the name of a steady state that must hold without an optional dependency."""
STUCK_AFTER = 20
"""A check of writes waits this long for its journey to work again, and then redeploys the callers."""


def usable_journeys(system: System, baseline: KubeBaseline) -> dict[str, Probe]:
    journeys = journey_probes(system, system.settings).items()
    return {name: probe for name, probe in journeys if name not in baseline.unusable_journeys}


def verified_through(system: System, journeys: dict[str, Probe], target: str) -> dict[str, Probe]:
    """The journeys that have `verify`, and whose writes may pass through the workload."""
    return {
        name: probe
        for name, probe in journeys.items()
        if probe.verifies and target in involved_in(system, probe.target)
    }


def placements(system: System, baseline: KubeBaseline, target: str, name: str) -> list[TimedFault]:
    """Where a check is made: on the workload, or on each of its links."""
    check = CHECKS[name]
    if check.judges_writes and not verified_through(system, usable_journeys(system, baseline), target):
        return []
    if not check.on_each_link:
        return [TimedFault(target, name)]
    links = [service.subject for service in system.links(target)]
    if KINDS[check.fault].stops_dependency:
        links = [link for link in links if system.dependencies(target, link)]
    elif baseline.used_links is not None:
        links = [link for link in links if (target, link) in baseline.used_links]
    if check.of_calls and not requests_through(system, baseline, target):
        return []
    if check.for_optional:
        links = [link for link in links if doing_without(system, baseline, target, link)]
    return [TimedFault(target, name, dependency=link) for link in links]


def requests_through(system: System, baseline: KubeBaseline, target: str) -> dict[str, Probe]:
    """The journeys and then the real requests that lead to the workload, the nearest first.

    One that passes a stand-in on its way is left out, since it would show the stand-in's timeouts.
    """
    services = [
        service.subject for service in system.dependants(target) if service.subject in baseline.probes
    ]
    on_the_way = system.leading_to([target]) & baseline.stand_ins
    real = [service for service in services if not on_the_way & system.reach([service])]
    journeys = usable_journeys(system, baseline).items()
    found = {
        f"journey {n}": unverified(one) for service in real for n, one in journeys if one.target == service
    }
    return found | {name: baseline.probes[name] for name in real if not baseline.probes[name].is_shallow}


def marks_any_optional(system: System) -> bool:
    settings = system.settings
    return any(one.optional for one in settings.services.values()) or any(
        one.optional for one in settings.journeys.values()
    )


def doing_without(system: System, baseline: KubeBaseline, target: str, link: str) -> dict[str, Probe]:
    """The requests through the workload for which the user has marked the called Service as optional."""
    name = system.services[link].plain_name
    for_all = name in system.settings.services and system.settings.services[name].optional
    return {
        state: probe
        for state, probe in requests_through(system, baseline, target).items()
        if for_all or (probe.journey and name in (probe.journey.optional or ()))
    }


def showing_recovery(system: System, baseline: KubeBaseline, fault: TimedFault) -> dict[str, Probe]:
    """The requests that show whether the caller works again, by the names of their steady states.

    A request that may reach the dependency through another caller too is left out, since its failure could be
    the other's. So is the probe of a Service further up, if the caller can be asked itself.
    """
    stopped = system.dependencies(fault.target, fault.dependency)
    others = {caller for one in stopped for caller in system.callers_of(one)} - {fault.target, *stopped}
    probes = {f"journey {name}": probe for name, probe in usable_journeys(system, baseline).items()}
    leading_here = [service.subject for service in system.dependants(fault.target)]
    found = {
        name: probe
        for name, probe in (baseline.probes | probes).items()
        if probe.target in leading_here
        and probe.target in baseline.probes
        and not (probe.is_shallow or others & system.reach([probe.target]))
    }
    own = {service.subject for service in system.workloads[fault.target].services}
    if not any(probe.target in own for probe in found.values()):
        return found
    return {name: probe for name, probe in found.items() if probe.journey or probe.target in own}
