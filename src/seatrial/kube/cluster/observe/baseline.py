"""Waits for the healthy copies, and measures them."""

import asyncio
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from seatrial.core.concurrency import together
from seatrial.core.errors import InputError, SeatrialError
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.copies.provisioner import CopyProvisioner
from seatrial.kube.cluster.helpers.channel import request_for
from seatrial.kube.cluster.observe.calls import observe_calls
from seatrial.kube.cluster.observe.discovery import PAUSE, answers_only_by_service, discover, for_a_stand_in
from seatrial.kube.cluster.observe.link_use import used_by
from seatrial.kube.cluster.observe.startup_check import StartupCheck
from seatrial.kube.cluster.observe.writes import vet_journey
from seatrial.kube.faults.families.links import NETWORK_PARTITION
from seatrial.kube.probes.choice import Probe, candidates
from seatrial.kube.probes.journeys import involved_in, journey_probes
from seatrial.kube.system.workload import Service

MOST_PROBES = 3
OTHERS_START = 10
"""Seconds for workloads outside --only to start, before calls are looked for."""
CONNECTS_AGAIN = 2
"""Seconds for a caller that was refused to try again."""
UNREAD_SOCKETS = "The sockets of {} could not be read, so calls that the manifests do not name may be missed."
ONLY_BY_SERVICE = (
    "The pods of {} do not answer at their own addresses, as under a mesh's strict mutual TLS. So recovery "
    "went by readiness and the Service's answers, and a loss was put down to each defence that the pods lack."
)


class BaselineCollector:
    def __init__(self, provisioner: CopyProvisioner, say: Callable[[str], None]) -> None:
        self._provisioner, self._say = provisioner, say
        self._system, self._settings = provisioner.system, provisioner.capabilities.settings
        self.probes: dict[str, Probe] = {}
        self.silent: dict[str, Probe] = {}
        self.start_seconds: dict[str, float] = {}
        self.journeys = journey_probes(self._system, self._settings)
        self.calls: list[tuple[str, str]] = []
        """The calls that were seen, and are not declared."""
        self.has_looked = False
        self.measured_at = 0.0
        self.starts = StartupCheck(provisioner)
        self.unstarted = self.starts.unstarted

    async def measure(self, targets: Collection[str]) -> None:
        """Waits for the targets and all that their trials touch, finds their probes, and sees their calls."""
        await self._start_and_probe(targets)
        touched = self._touched(targets)
        await self._observe_calls()
        # Under --only, a call that was seen can bring in workloads that were not waited for.
        if self._touched(targets) != touched:
            await self._start_and_probe(targets)

    def _watched(self, targets: Collection[str]) -> list[Service]:
        provisioner, system = self._provisioner, self._system
        services = {s.subject: s for one in provisioner.startable(targets) for s in system.dependants(one)}
        for probe in self.journeys.values():
            if involved_in(system, probe.target) & set(targets):
                services[probe.target] = system.services[probe.target]
        return [services[subject] for subject in provisioner.startable(services)]

    def _touched(self, targets: Collection[str]) -> tuple[set[str], set[str]]:
        """The Services that the targets' trials watch, and the workloads that they need."""
        watched = {service.subject for service in self._watched(targets)}
        return watched, self._system.reach([*self._provisioner.startable(targets), *watched])

    async def _observe_calls(self) -> None:
        system, slot = self._system, self._provisioner.slots[0]
        await until(lambda: slot.undisturbed(system.workloads), OTHERS_START)
        # Services that no trial watches are asked too, since they may turn out to call a target.
        others = (s for name, s in system.services.items() if name not in self.probes | self.silent)
        guesses = [found[0] for s in others if (found := candidates(system, s, self._settings))]
        await _wait_until_listening(slot.copy, guesses)
        asked = [*self.probes.values(), *guesses, *self.journeys.values()]
        up = [one for one in asked if one.target in slot.copy.hosts and not one.is_shallow]
        has_workers = any(not workload.services for workload in system.workloads.values())
        # A worker makes its calls only once it has taken a job, which it has when the write shows.
        for name, journey in self.journeys.items():
            if journey.verifies and journey.target in self.probes and has_workers:
                with suppress(InputError):
                    await vet_journey(slot.copy, name, journey)
        await self.look_for_calls(slot.copy, up)

    async def look_for_calls(self, copy: Copy, probes: list[Probe]) -> None:
        """Sends the requests, and adds the calls that the pods' sockets show."""
        provisioner, system = self._provisioner, self._system
        seen, unread = await observe_calls(copy, probes)
        self.calls += [
            (caller, service.subject)
            for caller, service in seen
            # A caller works without a dependency that is down, or it would be down too.
            if not system.reach([service.subject]) & {*provisioner.skipped, *self.unstarted}
            and system.add_call(system.workloads[caller], service)
        ]
        if unread and not self.has_looked:
            provisioner.notes.append(UNREAD_SOCKETS.format(", ".join(unread)))
        self.has_looked = True

    async def _start_and_probe(self, targets: Collection[str]) -> None:
        provisioner, system, slots = self._provisioner, self._system, self._provisioner.slots
        needed = sorted(self._touched(targets)[1])
        delay = max((system.workloads[subject].declared_delay for subject in needed), default=0)
        waits = f"; the manifests delay readiness by up to {delay} s" if delay >= 10 else ""
        if not self.measured_at:
            self._say(f"Starting {len(slots)} {'copies' if len(slots) > 1 else 'copy'}{waits}")
        await self.starts.wait_for(needed, targets)
        for subject in needed:
            self.start_seconds.setdefault(subject, max(slot.start_seconds.get(subject, 0) for slot in slots))
        ready_at, ready_after = time.monotonic(), dict(self.start_seconds)

        async def find(options: list[Probe]) -> None:
            service = system.services[options[0].target]
            backends = filter(None, map(system.find, service.backends or service.meant_for))
            stands_in = any(
                p.serves_by_stand_in(w) for w in backends for p in slots[0].copy.pods.of(w.subject)
            )
            # What the user asked for is never given up for something less.
            if stands_in and not self._settings.has_request_for(service.plain_name):
                options = for_a_stand_in(options)
            probe, answered = options[-1], False
            if set(service.backends) - self.unstarted:
                probe, answered = await discover(slots[0], options, self._settings.start_timeout)
            if answered:
                self.probes[service.subject] = probe
                for backend in set(service.backends) & set(needed):
                    self.start_seconds[backend] = ready_after[backend] + time.monotonic() - ready_at
                if await answers_only_by_service(slots[0].copy, probe):
                    provisioner.capabilities.only_by_service.add(service.subject)
            else:
                self.silent[service.subject] = probe

        services = self._watched(targets) + [
            s for target in provisioner.startable(targets) for s in system.workloads[target].missed_by
        ]
        services = [service for service in services if service.subject not in self.probes | self.silent]
        await together(find(options) for s in services if (options := candidates(system, s, self._settings)))
        if names := sorted(provisioner.capabilities.only_by_service):
            provisioner.notes.append(ONLY_BY_SERVICE.format(", ".join(names)))
        await self.starts.examine(needed, targets, self.silent)
        self.mark_unstarted_as_silent()
        await self.starts.explain_fallbacks(self.probes)
        self.measured_at = time.monotonic()
        for found in (self.probes, self.silent):
            for name in set(found) - set(provisioner.startable(found)):
                del found[name]

    def mark_unstarted_as_silent(self) -> None:
        """A workload that keeps crashing may have answered between two crashes."""
        for name in list(self.probes):
            if set(self._system.services[name].backends) <= self.unstarted:
                self.silent[name] = self.probes.pop(name)

    async def used_links(self, callers: Collection[str]) -> frozenset[tuple[str, str]]:
        """A link that cannot be watched counts as used, and its trial will tell."""

        async def of(caller: str) -> list[tuple[str, str]]:
            return [
                (caller, link.subject)
                for link in self._system.links(caller)
                if await self._is_used(caller, link)
            ]

        return frozenset(link for links in await together(map(of, callers)) for link in links)

    async def _is_used(self, caller: str, link: Service) -> bool:
        copy, capabilities = self._provisioner.slots[0].copy, self._provisioner.capabilities
        watched = [service.subject for service in self._system.dependants(caller)]
        probes = [
            self.probes[one] for one in watched if one in self.probes and not self.probes[one].is_shallow
        ]
        journeys = [one for one in self.journeys.values() if caller in involved_in(self._system, one.target)]
        probes = journeys + probes[:MOST_PROBES]
        pods = [pod for pod in copy.pods.of(caller) if pod.ready]
        scripted = any(f"Service/{script.service}" in watched for script in self._settings.scripts)
        if not pods or scripted or NETWORK_PARTITION.name in capabilities.hindrances:
            return True
        if not probes:
            return False
        absences, was_watched_by_rules = copy.api.absences, not capabilities.only_by_relay
        try:
            return await used_by(copy, caller, link, probes)
        except SeatrialError as error:
            # For example, the helper's image cannot be pulled, or the kernel has no nftables.
            is_up = absences == copy.api.absences and (now := copy.pods.now(pods[0])) and now.ready
            if is_up and was_watched_by_rules:
                capabilities.rule_out_network_faults(f"needs a helper that does not work here: {error}")
                return await self._is_used(caller, link)
            return True


async def _wait_until_listening(copy: Copy, probes: list[Probe]) -> None:
    """A database with no readiness probe counts as ready while it starts, and nothing can call it yet."""
    deadline = time.monotonic() + OTHERS_START

    async def was_late(probe: Probe) -> bool:
        request, tries = request_for(probe, copy.hosts[probe.target]) | {"type": "tcp", "contains": ""}, 0
        while await copy.prober.ask("knock", request) != "ok":
            if time.monotonic() > deadline:
                return False
            tries += 1
            await asyncio.sleep(PAUSE)
        return tries > 0

    def is_ready(probe: Probe) -> bool:
        backends = copy.system.services[probe.target].backends
        return probe.target in copy.hosts and any(pod.ready for one in backends for pod in copy.pods.of(one))

    if any(await together(map(was_late, filter(is_ready, probes)))):
        await asyncio.sleep(CONNECTS_AGAIN)
