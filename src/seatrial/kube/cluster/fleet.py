"""All the copies of one run: brought up, measured, and handed out to trials."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.history import History
from seatrial.core.plan import Plan, Scenario
from seatrial.core.tasks import together
from seatrial.cycle.protocols import Finished, Stage
from seatrial.kube.cluster.api import Api
from seatrial.kube.cluster.berth import Berth
from seatrial.kube.cluster.capacity import room_for_copies
from seatrial.kube.cluster.copy import Copy
from seatrial.kube.cluster.discovery import discover, serving
from seatrial.kube.cluster.isolation import Isolation
from seatrial.kube.cluster.keeper import Keeper
from seatrial.kube.cluster.kubelet_events import killed_by_probe, waits_for_volume
from seatrial.kube.cluster.ledger import Entry
from seatrial.kube.cluster.pace import TRIAL, Pace
from seatrial.kube.cluster.pods import Listener, Pod
from seatrial.kube.cluster.trial import Trial
from seatrial.kube.cluster.waiting import POLL, until
from seatrial.kube.cluster.witnesses import Witnesses
from seatrial.kube.faults import KINDS
from seatrial.kube.fields import Body
from seatrial.kube.probes.choice import Probe, candidates
from seatrial.kube.settings import Settings
from seatrial.kube.system import System
from seatrial.kube.workload import HOSTNAME, ZONE

ADMISSION_SECONDS = 60
SERVING_SLACK = 15


class Fleet:
    def __init__(
        self, api: Api, entry: Entry, system: System, settings: Settings, say: Callable[[str], None]
    ) -> None:
        self._api, self._entry, self._system, self._settings, self._say = api, entry, system, settings, say
        self._keeper = Keeper(api, entry, settings)
        self._pace = Pace()
        self._witnesses: dict[Berth, Witnesses] = {}
        self._queue: list[Callable[[], Berth | None]] = []
        self.berths: list[Berth] = []
        self.probes: dict[str, Probe] = {}
        self.silent: dict[str, Probe] = {}
        self.start_seconds: dict[str, float] = {}
        self.unstarted: set[str] = set()
        self.after_failures: Callable[[Copy, str], Awaitable[None]] | None = None
        """Shown the copy as a trial with failed requests left it."""

    async def launch(self, nodes: list[Body], listener: Listener, *, share_processes: bool) -> None:
        """Makes the copies. No workload is made until its copy is fenced in."""
        settings = self._settings

        async def add_copy() -> Berth:
            name = f"seatrial-{self._entry.run}-{'abcdefghijklmnop'[len(self.berths)]}"
            isolation = Isolation(self._system, self._entry.run, name, share_processes=share_processes)
            berth = Berth(
                Copy(self._api, self._system, isolation, settings), self._pace, settings.start_timeout
            )
            berth.copy.pods.listeners.append(listener)
            self.berths.append(berth)
            self._witnesses[berth] = Witnesses(berth, self.probes)
            await berth.copy.open()
            return berth

        async def fill(berth: Berth) -> None:
            await berth.copy.furnish()
            for subject in self._system.workloads:
                berth.renew(subject)

        async def another() -> None:
            berth = await add_copy()
            await berth.copy.fence()
            await together([fill(berth), berth.copy.prober.agent()])

        first = await add_copy()
        needs_keeper = settings.allow_node_faults or not settings.allow_egress
        await together([first.copy.prober.agent(), *([self._keeper.start()] if needs_keeper else [])])
        await self._fence_and_test(first.copy)
        await fill(first)
        if settings.copies > 1:
            pods = first.copy.pods
            await until(
                lambda: all(pods.of(s) or not first.renewing(s) for s in self._system.workloads),
                ADMISSION_SECONDS,
            )
            room = await room_for_copies(self._api, nodes, pods.all())
            await together(another() for _ in range(1, min(room, settings.copies)))

    async def measure(self, targets: Collection[str]) -> None:
        """Waits for the targets and all that their trials touch, and finds a probe for each Service."""
        system = self._system
        services = list(dict.fromkeys(s for target in targets for s in system.dependants(target)))
        needed = sorted(system.reach([*targets, *(service.subject for service in services)]))
        delay = max((system.workloads[subject].declared_delay for subject in needed), default=0)
        waits = f"; the manifests delay readiness by up to {delay} s" if delay >= 10 else ""
        self._say(f"Starting {len(self.berths)} {'copies' if len(self.berths) > 1 else 'copy'}{waits}")
        errors = dict(zip(needed, await together(map(self._start, needed)), strict=True))
        self.start_seconds = {s: max(berth.start_seconds[s] for berth in self.berths) for s in needed}
        ready_at, ready_after = time.monotonic(), dict(self.start_seconds)

        async def find(options: list[Probe]) -> None:
            service = system.services[options[0].target]
            can_answer = set(service.backends) - self.unstarted
            if can_answer and (
                probe := await discover(self.berths[0], options, self._settings.start_timeout)
            ):
                self.probes[service.subject] = probe
                for backend in set(service.backends) & set(needed):
                    self.start_seconds[backend] = ready_after[backend] + time.monotonic() - ready_at
            else:
                self.silent[service.subject] = options[-1]

        services += [service for target in targets for service in system.workloads[target].missed_by]
        await together(find(options) for s in services if (options := candidates(system, s, self._settings)))
        # One that fails for no reason of its own is excused only by another that is tried in its place.
        silent = (system.services[name] for name in self.silent)
        down = {subject for service in silent for subject in service.backends + service.meant_for}
        explained = ((down | self.unstarted) - {s for s in needed if errors[s]}) & set(targets)
        for subject, error in errors.items():
            if error and not system.reach([subject]) & explained:
                raise error

    async def _start(self, subject: str) -> SeatrialError | None:
        """A failure that the manifests cause is for a trial to show. Gives one that a callee may explain."""
        try:
            await together(berth.started(subject) for berth in self.berths)
        except SeatrialError as error:
            pods = [pod for berth in self.berths for pod in berth.copy.pods.of(subject)]
            if not pods or any(pod.hopeless for pod in pods):
                raise
            await until(lambda: not any(berth.renewing(subject) for berth in self.berths))
            self.unstarted.add(subject)
            if all([await self._is_self_inflicted(berth.copy.pods.of(subject)) for berth in self.berths]):
                return None
            if not self._system.workloads[subject].calls:
                raise
            return error
        return None

    async def _is_self_inflicted(self, pods: list[Pod]) -> bool:
        """What kills a stand-in says nothing of the real program."""
        for pod in (pod for pod in pods if not pod.ready):
            killed = pod.restarts and (pod.out_of_memory or await killed_by_probe(self._api, pod))
            if (killed and not pod.has_stand_in) or await waits_for_volume(self._api, pod):
                return True
        return False

    @asynccontextmanager
    async def stage(self, plan: Plan, scenario: Scenario, attempt: int) -> AsyncIterator[Stage]:
        system, faults = self._system, [fault for _, fault in scenario.timed_faults]
        targets = {f.target: workload.subject for f in faults if (workload := system.find(f.target))}
        if absent := [fault.target for fault in faults if fault.target not in targets]:
            problem = f"the fault selects nothing: the system has no {absent[0]}"
            yield Finished(History(scenario=scenario.name, problems=[problem]))
            return
        states = plan.states_of(scenario)
        probed = [str(state.probe["target"]) for state in states]
        hits_all = any(KINDS[fault.kind].everyone for fault in faults)
        victims = set(system.workloads if hits_all else targets.values())
        for fault in (fault for fault in faults if fault.kind == "dependency-off"):
            victims.update(system.dependencies(targets[fault.target]))
        used = system.reach([*targets.values(), *probed])
        berth = await self._free_berth(victims, used | victims)
        async with AsyncExitStack() as stack:
            stack.enter_context(berth.reserve(victims, used | victims))
            try:
                prober = await stack.enter_async_context(berth.copy.prober.lease(probed))
                await together(self._ready(berth, subject) for subject in used - self.unstarted)
            except SeatrialError as error:
                for subject in used:
                    berth.renew(subject)
                yield Finished(History(scenario=scenario.name, problems=[str(error)]))
                return
            trial = Trial(
                scenario=scenario,
                states=states,
                targets=targets,
                attempt=attempt,
                berth=berth,
                prober=prober,
                witnesses=self._witnesses[berth],
                probes=self.probes,
                pace=self._pace,
                keeper=self._keeper,
                images=self._settings.images,
            )
            yield trial
            if self.after_failures and trial.failed:
                await self.after_failures(berth.copy, targets[scenario.fault.target])
            # The only trial of what never started deploys it afresh.
            for subject in _spoiled(trial, victims, used) - self.unstarted:
                berth.renew(subject)

    @asynccontextmanager
    async def borrow(self, victims: set[str], subjects: Collection[str]) -> AsyncIterator[Berth]:
        """A copy in which these Services or workloads are up, for a look that is no trial."""
        used = self._system.reach([*victims, *subjects])
        berth = await self._free_berth(victims, used)
        try:
            with berth.reserve(victims, used):
                await together(self._ready(berth, subject) for subject in used)
                async with self._pace.take(TRIAL):
                    yield berth
        finally:
            for victim in victims:
                berth.renew(victim)

    async def close(self) -> None:
        await together([self._keeper.close(), *(berth.close() for berth in self.berths)])

    async def _fence_and_test(self, copy: Copy) -> None:
        if self._settings.allow_egress:
            return await copy.fence()
        self._say("Checking that the cluster enforces NetworkPolicy")
        canary = await copy.prober.agent()
        await self._keeper.listen(canary)
        await copy.fence()
        if not await self._keeper.blocks(canary):
            raise InputError(
                "this cluster does not enforce NetworkPolicy: a canary in the copy reached a pod outside it. "
                "The copy could then call the real services that its configuration names, so nothing was "
                "deployed. Pass --allow-egress if that is harmless."
            )
        return None

    async def _free_berth(self, victims: set[str], reach: set[str]) -> Berth:
        """First come, first served, among those that can be served at all."""

        def choice() -> Berth | None:
            free = (berth for berth in self.berths if berth.admits(victims, reach))
            return min(free, key=lambda berth: berth.load, default=None)

        self._queue.append(choice)
        try:
            while not ((berth := choice()) and next(c for c in self._queue if c()) is choice):
                await asyncio.sleep(POLL)
            return berth
        finally:
            self._queue.remove(choice)

    async def _ready(self, berth: Berth, subject: str) -> None:
        await berth.started(subject)
        # If it never gets there, the trial's control is the one to say so.
        with suppress(TimeoutError):
            async with asyncio.timeout(self.start_seconds.get(subject, 0) + SERVING_SLACK):
                await serving(berth.copy, self.probes, subject)
        if not berth.copy.whole(subject):
            raise SeatrialError(f"the control was unhealthy: {subject}: {await berth.copy.trouble(subject)}")


def _spoiled(trial: Trial, victims: set[str], used: set[str]) -> set[str]:
    """The workloads that the next trial cannot use as this one left them."""
    history, copy = trial.history, trial.berth.copy
    if history is None:
        return set()
    if not trial.injected:
        return used

    def changed(subject: str) -> bool:
        """Its data is no longer as deployed, or each of its pods would meet a back-off at its next crash."""
        crashed = all(pod.restarts for pod in copy.pods.of(subject))
        return bool(copy.workloads[subject].holds_state) or not copy.whole(subject) or crashed

    def rearranged(subject: str) -> bool:
        """Its pods are no longer where its rules would put them, or as many."""
        kinds = [fault.kind for _, fault in trial.scenario.timed_faults]
        steered = any(map(copy.workloads[subject].drawn_to, (HOSTNAME, ZONE)))
        return "reapply" in kinds or (steered and any(KINDS[kind].cordons for kind in kinds))

    # Their addresses are spoiled just as the probe pod's is: see `probers`.
    callers = {s for s in used if trial.unanswered & {called.subject for called in copy.workloads[s].calls}}
    return callers | {
        subject
        for subject in victims
        if history.recovered_at is None or changed(subject) or rearranged(subject)
    }
