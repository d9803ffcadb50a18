"""Waits for the healthy copies, and measures them."""

import time
from collections.abc import Callable, Collection

from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.tasks import together
from seatrial.kube.cluster.agent import aim
from seatrial.kube.cluster.discovery import discover
from seatrial.kube.cluster.injectors.network import addresses_of, tap
from seatrial.kube.cluster.kubelet_events import killed_by_probe, waits_for_volume
from seatrial.kube.cluster.pods import Pod
from seatrial.kube.cluster.waiting import until
from seatrial.kube.cluster.yard import Yard
from seatrial.kube.probes.choice import Probe, candidates
from seatrial.kube.workload import Service

KNOCKS = 12
"""For each replica, of which only one is watched."""
RISES = 4
"""Knocks after which there must be new traffic on a link. Fewer could be a health check's."""
MOST_PROBES = 3


class Muster:
    def __init__(self, yard: Yard, say: Callable[[str], None]) -> None:
        self._yard, self._system, self._settings, self._say = yard, yard.system, yard.ground.settings, say
        self.probes: dict[str, Probe] = {}
        self.silent: dict[str, Probe] = {}
        self.start_seconds: dict[str, float] = {}
        self.unstarted: set[str] = set()

    async def measure(self, targets: Collection[str]) -> None:
        """Waits for the targets and all that their trials touch, and finds a probe for each Service."""
        yard, system, berths = self._yard, self._system, self._yard.berths

        def watched() -> list[Service]:
            services = {s.subject: s for target in yard.startable(targets) for s in system.dependants(target)}
            return [services[subject] for subject in yard.startable(services)]

        def skip(subject: str, error: SeatrialError) -> None:
            yard.skipped[subject] = str(error)
            if isinstance(error, InputError) or not yard.startable(targets):
                raise error

        async def start(subject: str) -> SeatrialError | None:
            try:
                return await self._start(subject)
            except SeatrialError as error:
                skip(subject, error)
                return None

        needed = sorted(system.reach([*yard.startable(targets), *(service.subject for service in watched())]))
        delay = max((system.workloads[subject].declared_delay for subject in needed), default=0)
        waits = f"; the manifests delay readiness by up to {delay} s" if delay >= 10 else ""
        self._say(f"Starting {len(berths)} {'copies' if len(berths) > 1 else 'copy'}{waits}")
        errors = dict(zip(needed, await together(map(start, needed)), strict=True))
        self.start_seconds.update({s: max(berth.start_seconds.get(s, 0) for berth in berths) for s in needed})
        ready_at, ready_after = time.monotonic(), dict(self.start_seconds)

        async def find(options: list[Probe]) -> None:
            service = system.services[options[0].target]
            can_answer = set(service.backends) - self.unstarted
            if can_answer and (probe := await discover(berths[0], options, self._settings.start_timeout)):
                self.probes[service.subject] = probe
                for backend in set(service.backends) & set(needed):
                    self.start_seconds[backend] = ready_after[backend] + time.monotonic() - ready_at
            else:
                self.silent[service.subject] = options[-1]

        services = watched() + [
            s for target in yard.startable(targets) for s in system.workloads[target].missed_by
        ]
        await together(find(options) for s in services if (options := candidates(system, s, self._settings)))
        # One that fails for no reason of its own is excused only by another that is tried in its place.
        silent = (system.services[name] for name in self.silent)
        down = {subject for service in silent for subject in service.backends + service.meant_for}
        explained = ((down | self.unstarted) - {s for s in needed if errors[s]}) & set(
            yard.startable(targets)
        )
        for subject, error in errors.items():
            if error and not system.reach([subject]) & explained:
                skip(subject, error)
        for found in (self.probes, self.silent):
            for name in set(found) - set(yard.startable(found)):
                del found[name]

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
        copy, ground = self._yard.berths[0].copy, self._yard.ground
        watched = [service.subject for service in self._system.dependants(caller)]
        probes = [
            self.probes[one] for one in watched if one in self.probes and not self.probes[one].is_shallow
        ]
        pods = [pod for pod in copy.pods.of(caller) if pod.ready]
        scripted = any(f"Service/{script.service}" in watched for script in self._settings.scripts)
        if not pods or scripted or "network-partition" in ground.hindrances:
            return True
        if not probes:
            return False
        absences, watch = copy.api.absences, {"kind": "watch", "addresses": addresses_of(copy, [link])}
        try:
            async with tap(copy.api, copy.pods, copy.images.network, pods[0], watch) as (agent, _):
                await agent.ask("start", {"seconds": 600})
                for probe in probes[:MOST_PROBES]:
                    rises, seen = 0, await agent.result("felt", {})
                    for _ in range(KNOCKS * len(pods)):
                        await copy.prober.ask("knock", aim(probe, copy.hosts[probe.target]))
                        before, seen = seen, await agent.result("felt", {})
                        if (rises := rises + (seen > before)) == RISES:
                            return True
        except SeatrialError as error:
            # Its image cannot be had, say, or the kernel has no nftables.
            if absences == copy.api.absences and (now := copy.pods.now(pods[0])) and now.ready:
                ground.rule_out_taps(f"needs a helper that does not work here: {error}")
            return True
        return False

    async def _start(self, subject: str) -> SeatrialError | None:
        """A failure that the manifests cause is for a trial to show. Gives one that a callee may explain."""
        berths = self._yard.berths
        try:
            await together(berth.started(subject) for berth in berths)
        except SeatrialError as error:
            pods = [pod for berth in berths for pod in berth.copy.pods.of(subject)]
            if not pods or any(pod.hopeless for pod in pods):
                raise
            await until(lambda: not any(berth.renewing(subject) for berth in berths))
            self.unstarted.add(subject)
            if all([await self._is_self_inflicted(berth.copy.pods.of(subject)) for berth in berths]):
                return None
            if not self._system.workloads[subject].calls:
                raise
            return error
        return None

    async def _is_self_inflicted(self, pods: list[Pod]) -> bool:
        """What kills a stand-in says nothing of the real program."""
        api = self._yard.berths[0].copy.api
        for pod in (pod for pod in pods if not pod.ready):
            killed = pod.restarts and (pod.out_of_memory or await killed_by_probe(api, pod))
            if (killed and not pod.stand_ins) or await waits_for_volume(api, pod):
                return True
        return False
