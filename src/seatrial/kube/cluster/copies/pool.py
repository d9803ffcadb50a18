"""Hands out a run's copies to trials."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from functools import partial

from seatrial.core.concurrency import together
from seatrial.core.errors import SeatrialError
from seatrial.core.history import History
from seatrial.core.plan import Fault, Plan, Scenario
from seatrial.cycle.protocols import CompletedTrial, ReservedTrial
from seatrial.kube.cluster.copies.provisioner import CopyProvisioner
from seatrial.kube.cluster.copies.queue import SlotQueue
from seatrial.kube.cluster.copies.relayed_links import RelayedLink, RelayedLinks
from seatrial.kube.cluster.copies.slot import CopySlot
from seatrial.kube.cluster.injectors.network import addresses_of, order_for, relays_in
from seatrial.kube.cluster.injectors.relays import Relays
from seatrial.kube.cluster.load_limiter import TRIAL
from seatrial.kube.cluster.observe.baseline import BaselineCollector
from seatrial.kube.cluster.observe.bystanders import BystanderProbes
from seatrial.kube.cluster.observe.discovery import serving
from seatrial.kube.cluster.observe.stops import StopWatch
from seatrial.kube.cluster.starvation import StarvationMonitor
from seatrial.kube.cluster.trial import ClusterTrial
from seatrial.kube.faults.catalogue import KINDS, params_of
from seatrial.kube.faults.families.calls import DEPENDENCY_ERRORS
from seatrial.kube.faults.params import dependency_named
from seatrial.kube.probes.choice import probes_of
from seatrial.kube.probes.journeys import needed_by
from seatrial.kube.system.workload import Service

SERVING_SLACK = 15


class CopyPool:
    def __init__(
        self, provisioner: CopyProvisioner, collector: BaselineCollector, starvation: StarvationMonitor
    ) -> None:
        self._provisioner, self._collector, self._starvation = provisioner, collector, starvation
        self._system, self._load_limiter = provisioner.system, provisioner.load_limiter
        self._bystanders: dict[CopySlot, BystanderProbes] = {}
        self._queue = SlotQueue(provisioner.slots, provisioner.load_limiter, self._ask_for_copies)
        self._watching: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._watched: set[str] = set()
        self._explained_exits: set[float] = set()
        """The times of the exits that a fault explains."""
        self._seen_to_exit: set[str] = set()
        self._stuck_before: set[str] = set()
        self._whole_outages: set[str] = set()
        """The scenarios that have had a broken trial run on, to measure the whole outage."""
        self._relayed_links = RelayedLinks()
        self._written_to: set[tuple[CopySlot, str]] = set()
        self.unused_links: dict[str, bool] = {}
        """For each scenario, whether all its trials found that no request makes a call on its link."""
        self.shared_processes: set[str] = set()
        """The workloads that have had a trial with a shared process namespace."""
        self.slots, self.probes, self.silent = provisioner.slots, collector.probes, collector.silent
        self.after_trial: list[Callable[[ClusterTrial], Awaitable[None]]] = []
        """Called after every trial, before any renewal."""

    @property
    def skipped(self) -> set[str]:
        return set(self._provisioner.skipped)

    @property
    def down(self) -> set[str]:
        """The workloads that cannot start, or that do not work even with no fault."""
        return {*self._provisioner.skipped, *self._collector.unstarted, *self._collector.starts.failures}

    def renew_before_next_trial(self, slot: CopySlot, subjects: Collection[str]) -> None:
        """An investigator's write may have changed a setting, for which a patch must not get the credit.

        Until then the write stays, so that it can be read back.
        """
        self._written_to.update((slot, subject) for subject in subjects)

    @asynccontextmanager
    async def reserve_trial(
        self, plan: Plan, scenario: Scenario, attempt: int
    ) -> AsyncIterator[ReservedTrial]:
        system, faults = self._system, [fault for _, fault in scenario.timed_faults]
        targets = {f.target: workload.subject for f in faults if (workload := system.find(f.target))}
        if absent := [fault.target for fault in faults if fault.target not in targets]:
            problem = f"the fault selects nothing: the system has no {absent[0]}"
            yield CompletedTrial(History(scenario=scenario.name, problems=[problem]))
            return
        probes = probes_of(plan.states_of(scenario)).values()
        probed = [probe.target for probe in probes]
        hits_all = any(KINDS[fault.kind].hits_other_workloads for fault in faults)
        victims = set(system.workloads if hits_all else targets.values())
        links = [(f, dependency_named(params_of(f))) for f in faults if KINDS[f.kind].on_link]
        for fault, link in links:
            spec = KINDS[fault.kind]
            by_chaos_mesh = (
                spec.chaos_mesh if fault.kind in self._provisioner.capabilities.by_chaos_mesh else None
            )
            if spec.stops_dependency or (by_chaos_mesh and by_chaos_mesh.at_server):
                victims.update(system.dependencies(targets[fault.target], link))
        relayed = self._relayed_links.of(self.slots[0].copy, scenario, targets)
        victims.update(one for link in relayed for one in link.service.backends if one in system.workloads)
        used = system.reach([*targets.values(), *probed, *(link for _, link in links if link)])
        for probe in (probe for probe in probes if probe.journey):
            used |= needed_by(system, probe)
        if lacking := sorted(used & set(self._provisioner.skipped)):
            problem = f"{lacking[0]} cannot start: {self._provisioner.skipped[lacking[0]]}"
            yield CompletedTrial(History(scenario=scenario.name, problems=[problem]))
            return
        if used & set(self._collector.starts.failures) and scenario.occasion != "start":
            yield CompletedTrial(self._with_failures(History(scenario=scenario.name), scenario, used))
            return
        victims -= set(self._provisioner.skipped)
        while self._written_to:
            CopySlot.renew(*self._written_to.pop())
        slot = await self._slot_with_no_back_off(victims, used)
        began = time.monotonic()
        async with self._trial(plan, scenario, attempt, slot, targets, victims, used, relayed) as reserved:
            yield reserved
        if isinstance(reserved, ClusterTrial) and not slot.variant:
            if reserved.link_was_unused:
                self._relayed_links.avoid(relayed)
            self.unused_links[scenario.name] = reserved.link_was_unused and self.unused_links.get(
                scenario.name, True
            )
        if reserved.history is not None and not slot.variant:
            lasts = any(KINDS[fault.kind].lasts for fault in faults)
            callers = {s for s in slot.copy.workloads if victims & system.reach([s]) - {s}}
            for subject in callers | (used if lasts else set()):
                self._explained_exits.update(one.at for one in slot.copy.exits.of(subject, began))
            await together(self._watch_if_it_exited(slot, subject) for subject in used)
            self._with_failures(reserved.history, scenario, used)

    def _ask_for_copies(self) -> None:
        # A workload that does not work would not start in a new copy either.
        if not (self._load_limiter.one_at_a_time or self.down - self.skipped):
            # With one to spare, the next trial need not wait for a used copy to be redeployed.
            self._provisioner.add_copies_for(self._queue.demand + 1)

    async def _slot_with_no_back_off(self, victims: set[str], used: set[str]) -> CopySlot:
        """Waits for a copy, and first has the workloads redeployed whose containers have restarted.

        The kubelet doubles its delay with each restart. Whatever caused the earlier ones, be it a fault or
        the renewal of a callee, this trial is not to pay for them.
        """
        renewed: defaultdict[CopySlot, set[str]] = defaultdict(set)
        while True:
            self._starvation.raise_if_hopeless()
            slot = await self._queue.wait_for_slot(victims, used | victims)
            self._starvation.raise_if_hopeless()
            left = used - self._collector.unstarted - renewed[slot]
            restarted = {s for s in left if slot.backing_off(s) and not slot.start_failed(s)}
            if not restarted:
                return slot
            # Callers come later, since they may exit again while their callee is away.
            for subject in (s for s in restarted if not slot.callees(s) & restarted):
                renewed[slot].add(subject)
                slot.renew(subject)

    def _with_failures(self, history: History, scenario: Scenario, used: set[str]) -> History:
        """Marks a trial as void if a workload that it uses does not work even with no fault."""
        for subject in sorted(used):
            if failure := self._collector.starts.failures.get(subject):
                history.events += failure.events(history.ended_at)
                if scenario.occasion != "start":
                    history.problems.insert(0, f"{subject} does not work with no fault: {failure.text}")
            elif why := self._provisioner.skipped.get(subject):
                history.problems.insert(0, why)
        return history

    async def _watch_if_it_exited(self, slot: CopySlot, subject: str) -> None:
        """Watches a workload that exited by itself, once: the baseline can miss a slow crash loop."""
        seen = slot.copy.exits.of(subject, self._collector.measured_at)
        exits = [one for one in seen if not one.could_be_injected and one.at not in self._explained_exits]
        async with self._watching[subject]:
            if exits and subject not in self._watched | self._collector.unstarted:
                self._watched.add(subject)
                reach = self._system.reach([subject]) - set(self._provisioner.skipped)
                quiet = await self._queue.wait_for_slot(set(), reach)
                with quiet.reserve(set(), reach):
                    await self._collector.starts.watch(quiet, subject, exits)
                self._collector.mark_unstarted_as_silent()

    @asynccontextmanager
    async def _trial(
        self,
        plan: Plan,
        scenario: Scenario,
        attempt: int,
        slot: CopySlot,
        targets: dict[str, str],
        victims: set[str],
        used: set[str],
        relayed: list[RelayedLink],
    ) -> AsyncIterator[ClusterTrial | CompletedTrial]:
        states, failures = plan.states_of(scenario), self._collector.starts.failures
        probed = [probe.target for probe in probes_of(states).values()]
        async with AsyncExitStack() as stack:
            stack.enter_context(slot.reserve(victims, used | victims))
            try:
                prober = await stack.enter_async_context(slot.copy.prober.lease(probed))
                for subject in self._unkillable(scenario, targets):
                    self.shared_processes.add(subject)
                    stack.callback(slot.renew, subject)
                    await slot.share_processes(subject)
                await together(self._ready(slot, subject) for subject in used - self._collector.unstarted)
                relays = await self._relayed_links.put(stack, slot, relayed, partial(self._ready, slot))
            except SeatrialError as error:
                for subject in used:
                    slot.renew(subject)
                yield CompletedTrial(History(scenario=scenario.name, problems=[str(error)]))
                return
            trial = ClusterTrial(
                scenario=scenario,
                states=states,
                targets=targets,
                victims=victims,
                used=used,
                attempt=attempt,
                slot=slot,
                prober=prober,
                bystanders=self._bystanders.setdefault(slot, BystanderProbes(slot, self.probes)),
                probes=self.probes,
                relays=relays,
                load_limiter=self._load_limiter,
                watchdog=self._provisioner.watchdog,
                stops=stack.enter_context(StopWatch(slot.copy, targets.values(), self._seen_to_exit)),
                whole_outages=self._whole_outages,
                watch_seconds=max((failures[s].watch_seconds for s in used if s in failures), default=0),
            )
            try:
                yield trial
                for look in self.after_trial:
                    await look(trial)
                # A request that succeeded though its calls failed may have called a fallback.
                if trial.history and any(
                    r.link in ("reset", "error") and r.result == "ok" for r in trial.history.requests
                ):
                    await self._collector.look_for_calls(slot.copy, [])
                await trial.stops.finish()
            finally:
                # A workload that never started has one trial, which deploys it afresh.
                spoiled = _spoiled(trial, victims, used) | self._may_be_stuck(trial)
                for subject in spoiled - self._collector.unstarted:
                    slot.renew(subject)

    def _may_be_stuck(self, trial: ClusterTrial) -> set[str]:
        """A caller that never connects again would fail one control after another, in every copy.

        So once a control has mostly failed, its callers are redeployed after whatever touches their calls.
        """
        system, failing = self._system, trial.failing_in_control
        callers = {one for one in system.reach(failing) if system.workloads[one].calls}
        for subject in callers - self._stuck_before - self._collector.unstarted:
            self._stuck_before.add(subject)
            for slot in self.slots:
                slot.renew(subject)
        return self._stuck_before & (trial.used | system.leading_to(trial.victims))

    def _unkillable(self, scenario: Scenario, targets: dict[str, str]) -> list[str]:
        """The targets that this scenario can crash only if their programs are not PID 1."""
        killed = {targets[f.target] for _, f in scenario.timed_faults if KINDS[f.kind].needs_shared_processes}
        return sorted(s for s in killed if any(s in slot.copy.unkillable for slot in self.slots))

    @asynccontextmanager
    async def borrow(self, victims: set[str], subjects: Collection[str]) -> AsyncIterator[CopySlot]:
        """Reserves a copy in which these Services or workloads are up, for a check that is not a trial."""
        async with self._reserved(victims, subjects) as slot, self._load_limiter.take(TRIAL):
            yield slot

    @asynccontextmanager
    async def _reserved(self, victims: set[str], subjects: Collection[str]) -> AsyncIterator[CopySlot]:
        used = self._system.reach([*victims, *subjects])
        slot = await self._queue.wait_for_slot(victims, used)
        try:
            with slot.reserve(victims, used):
                await together(self._ready(slot, subject) for subject in used)
                yield slot
        finally:
            for victim in victims:
                # Such a check has no control, which would show that an old pod still answers.
                slot.renew(victim, wait_for_exit=True)

    @asynccontextmanager
    async def relayed(
        self, caller: str, link: Service, subjects: Collection[str]
    ) -> AsyncIterator[tuple[CopySlot, Relays]]:
        """Borrows a copy in which relays carry the link. They do no harm until they are started."""
        fault = Fault(kind=DEPENDENCY_ERRORS.name, target=caller, params={"dependency": link.subject})
        behind = self._relayed_links.for_fault(self.slots[0].copy, 0, fault, caller)
        backends = {one for one in link.backends if behind and one in self._system.workloads}
        async with self._reserved({caller, *backends}, subjects) as slot, AsyncExitStack() as stack:
            if behind:
                (placed,) = (await self._relayed_links.put(stack, slot, behind, partial(self._ready, slot)))[
                    0
                ]
                relays = Relays(placed.channels)
                await relays.aim_at(slot.copy.pods.of(caller))
            else:
                copy, pods = slot.copy, [pod for pod in slot.copy.pods.of(caller) if pod.ready]
                order = order_for(fault.kind, params_of(fault), addresses_of(copy, [link]))
                relays = Relays(await relays_in(stack, copy, pods, order))
            # Only now, since placing a relay may redeploy the caller, which needs room of its own.
            async with self._load_limiter.take(TRIAL):
                yield slot, relays

    async def _ready(self, slot: CopySlot, subject: str) -> None:
        slot.raise_if_start_failed(subject)
        # If the workload never serves, the trial's control reports that.
        with suppress(TimeoutError):
            async with asyncio.timeout(self._collector.start_seconds.get(subject, 0) + SERVING_SLACK):
                await serving(slot.copy, self.probes, subject)
        if not slot.copy.whole(subject):
            raise SeatrialError(f"the control was unhealthy: {subject}: {await slot.copy.trouble(subject)}")


def _spoiled(trial: ClusterTrial, victims: set[str], used: set[str]) -> set[str]:
    """The workloads that the next trial cannot use as this one left them."""
    history, copy = trial.history, trial.slot.copy
    if history is None:
        return set()
    if not trial.injected:
        return used

    def changed(subject: str) -> bool:
        """Whether it may have lost data, lacks pods, or would meet a back-off at its next crash."""
        return bool(
            copy.workloads[subject].holds_state or not copy.whole(subject) or trial.slot.backing_off(subject)
        )

    def rearranged(subject: str) -> bool:
        """Whether its pods differ from those deployed in their number, their spec or their nodes."""
        kinds = [fault.kind for _, fault in trial.scenario.timed_faults]
        altered = any(KINDS[kind].alters_workload or KINDS[kind].lasts for kind in kinds)
        return altered or trial.slot.misplaced(subject)

    # A caller's address is spoiled in the same way as the probe pod's: see `probers`.
    callers = {s for s in used if trial.unanswered & {called.subject for called in copy.workloads[s].calls}}
    return callers | {
        subject
        for subject in victims
        if history.recovered_at is None or changed(subject) or rearranged(subject)
    }
