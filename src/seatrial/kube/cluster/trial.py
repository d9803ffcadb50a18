"""One trial on a copy: control, fault, recovery. It records, and never judges."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, field

from seatrial.core.concurrency import background, together
from seatrial.core.errors import SeatrialError
from seatrial.core.events import EventKind
from seatrial.core.history import History
from seatrial.core.methods.samples import stalls
from seatrial.core.plan import Scenario, SteadyState, is_a_check
from seatrial.cycle.capabilities import ReportsWaits, WaitListener
from seatrial.cycle.protocols import IsSettled
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.copies.copy import ROUTING_LAG
from seatrial.kube.cluster.copies.slot import CopySlot
from seatrial.kube.cluster.delay_watch import DelayWatch
from seatrial.kube.cluster.helpers.helper_pod import HelperPod
from seatrial.kube.cluster.helpers.watchdog import WatchdogPod
from seatrial.kube.cluster.injectors.context import (
    FaultNotApplied,
    InjectionContext,
    LinkUnused,
    RequestFails,
)
from seatrial.kube.cluster.injectors.dispatch import armed
from seatrial.kube.cluster.injectors.registry import Inject
from seatrial.kube.cluster.injectors.service_relay import ServiceRelays
from seatrial.kube.cluster.load_limiter import TRIAL, WAITING_TRIAL, LoadLimiter
from seatrial.kube.cluster.observe.bystanders import BystanderProbes
from seatrial.kube.cluster.observe.data_mark import data_mark
from seatrial.kube.cluster.observe.discovery import serving
from seatrial.kube.cluster.observe.evidence import keep_evidence
from seatrial.kube.cluster.observe.mesh import proxy_doubts
from seatrial.kube.cluster.observe.sampling import IN_FLIGHT, sampling
from seatrial.kube.cluster.observe.stops import StopWatch
from seatrial.kube.cluster.observe.timeline import timeline
from seatrial.kube.cluster.recorder import Recorder
from seatrial.kube.cluster.write_check import reading_seconds, redeploy_if_stuck, verify_writes
from seatrial.kube.faults.catalogue import KINDS, params_of
from seatrial.kube.faults.doubts import doubts
from seatrial.kube.faults.params import seconds_of
from seatrial.kube.probes.choice import Probe, probes_of

PROBE_START = 30.0
WARM_UP = 5.0
QUIET = 1.0
LANDING = 90.0
POD_CHURN = 5.0
BUSY = 20.0
"""After this many seconds a trial counts as waiting.

If its targets declare a long delay, POD_CHURN applies.
"""
LINGER = 2.0
"""A broken trial goes on this long, which is often enough to see its cause."""
WHOLE_OUTAGE = 30.0
"""A scenario's first broken trial goes on while requests fail, for at most this long."""
TICK = 0.25
STUCK_SHARE = 0.2


@dataclass
class ClusterTrial(ReportsWaits):
    scenario: Scenario
    states: list[SteadyState]
    targets: dict[str, str]
    """The workload that each fault's target stands for."""
    victims: set[str]
    """The workloads whose pods its faults may hit."""
    used: set[str]
    """The workloads that its faults or its probes can reach."""
    attempt: int
    slot: CopySlot
    prober: HelperPod
    bystanders: BystanderProbes
    probes: dict[str, Probe]
    load_limiter: LoadLimiter
    watchdog: WatchdogPod
    stops: StopWatch
    relays: dict[int, list[ServiceRelays]]
    """For each fault that goes through relays behind Services, by its place in the scenario."""
    whole_outages: set[str]
    """Shared by the run's trials, since each scenario measures its whole outage only once."""
    watch_seconds: float = 0
    """Extra time at the trial's end, for a workload that was seen to crash only some time after its start."""
    history: History | None = field(default=None, init=False)
    _turn_to_drain: AsyncExitStack = field(default_factory=AsyncExitStack, init=False)
    injected: bool = field(default=False, init=False)
    link_was_unused: bool = field(default=False, init=False)
    _failing_before: list[str] = field(default_factory=list, init=False)
    failed: bool = field(default=False, init=False)
    unanswered: set[str] = field(default_factory=set, init=False)
    _listener: WaitListener = field(default_factory=WaitListener, init=False)

    def report_waits_to(self, listener: WaitListener) -> None:
        self._listener = listener

    async def run(self, is_settled: IsSettled) -> History:
        recorder = Recorder(self.scenario.name, len(self.scenario.timed_faults))
        history = self.history = recorder.history
        copy = self.slot.copy
        variant, interruptions = self.slot.variant, copy.interruptions
        connected = self.used | self.victims | copy.system.leading_to(self.victims)
        connected_variant = self.slot.variant_within(connected)
        longest = (
            PROBE_START
            + WARM_UP
            + LANDING
            + self.scenario.before
            + self.scenario.deadline
            + self.scenario.after
            + self.watch_seconds
            + reading_seconds(self._verified)
        )
        try:
            async with (
                self.load_limiter.take(TRIAL) as lower_load,
                self._armed(recorder) as injections,
                sampling(copy, self.prober, self.states, longest, recorder),
                self.bystanders.recording_into(recorder),
                self._turn_to_drain,
            ):
                history.doubts += proxy_doubts(copy.system, self.prober.pod.body, self.states)
                await self._control(recorder)
                if not is_settled(history):
                    self.stops.begin(recorder)
                    async with timeline(copy, self.probes, self.targets.values(), recorder):
                        with self._void_if_backed_off(recorder):
                            await self._inject_and_watch(injections, recorder, is_settled, lower_load)
                    await self._keep_evidence(recorder)
                    if not all(one.are_intact() for some in self.relays.values() for one in some):
                        recorder.problem("a pod of the dependency had no relay for part of the trial")
        except FaultNotApplied as error:
            self.link_was_unused = isinstance(error, LinkUnused)
            self._failing_before = [error.service] if isinstance(error, RequestFails) else []
            recorder.note(EventKind.MISSED, text=str(error))
            recorder.problem(f"the fault could not be applied: {error}")
        except SeatrialError as error:
            recorder.problem(str(error))
        finally:
            self.unanswered = {str(s.probe["target"]) for s in self.states if s.name in recorder.unanswered}
            copy.prober.spoil(self.prober, self.unanswered)
        if copy.interruptions != interruptions:
            history.problems.insert(0, "the API server, or the watch on the pods, was lost during the trial")
        history.problems[:] = map(copy.capabilities.hide, history.problems)
        for event in history.events:
            event.text = copy.capabilities.hide(event.text)
        self.load_limiter.learn(strained=any(_strained(history, s) for s in self.states if not s.is_gauge))
        self.failed = bool(recorder.failures)
        history.variant = variant if variant == self.slot.variant else None
        if connected_variant == self.slot.variant_within(connected):
            history.connected_variant = connected_variant
        return history

    async def _keep_evidence(self, recorder: Recorder) -> None:
        copy, faults = self.slot.copy, [fault for _, fault in self.scenario.timed_faults]
        # Any caller of a victim may die with it, whether or not a probe leads there.
        callers = copy.system.leading_to(self.victims)
        killed = {self.targets[f.target] for f in faults if KINDS[f.kind].needs_shared_processes}
        # Only under a fault that lasts does the target keep running, and log why its requests fail.
        failing = self.targets.values() if recorder.failures and self._lasts else ()
        await keep_evidence(copy, recorder, self.used | callers, killed, failing)

    @contextmanager
    def _void_if_backed_off(self, recorder: Recorder) -> Iterator[None]:
        """The pool replaces pods that have restarted, but one can restart while the trial waits its turn."""
        slot, began = self.slot, time.monotonic()
        restarted = {pod.uid for subject in self.used for pod in slot.backing_off(subject)}
        yield
        for one in (one for subject in sorted(self.used) for one in slot.copy.exits.of(subject, began)):
            if one.pod.uid in restarted and self.scenario.occasion != "start":
                recorder.problem(
                    f"{one.pod.name} had restarted before the fault, which delays its next restart"
                )

    @asynccontextmanager
    async def _armed(self, recorder: Recorder) -> AsyncIterator[list[Inject]]:
        copy, contexts = self.slot.copy, []
        stand_in = any(
            pod.serves_by_stand_in(copy.workloads[target])
            for target in self.targets.values()
            for pod in copy.pods.of(target)
        )
        kinds = [fault.kind for _, fault in self.scenario.timed_faults]
        recorder.history.doubts += doubts(kinds, self.states, stand_in=stand_in)
        async with AsyncExitStack() as stack:
            for index, (_, fault) in enumerate(self.scenario.timed_faults):
                workload, params = (
                    copy.workloads[self.targets[fault.target]],
                    params_of(fault),
                )
                context = InjectionContext(
                    copy,
                    workload,
                    fault.kind,
                    params,
                    self.attempt,
                    index,
                    recorder,
                    self.watchdog,
                    self.prober,
                    self.probes,
                    {name: probe for name, probe in probes_of(self.states).items() if not probe.is_gauge},
                    [channel for one in self.relays.get(index, []) for channel in one.channels],
                )
                contexts.append(context)
            yield await together(stack.enter_async_context(armed(context)) for context in contexts)

    async def _control(self, recorder: Recorder) -> None:
        history = recorder.history
        names = [state.name for state in self.states]
        await until(lambda: history.problems or set(names) <= set(history.samples), PROBE_START)
        if unsampled := [name for name in names if name not in history.samples]:
            said = " ".join(
                history.problems + [event.text for event in history.happened(EventKind.PROBE_SAID)][-2:]
            )
            raise SeatrialError(f"the probe of {unsampled[0]} gave no samples. {said}".strip())
        if self.scenario.occasion != "start":
            await until(lambda: self._answering(recorder), WARM_UP)
            if self._lasts:
                # Connections that were reset to arm the fault fail as the program comes to use them.
                await until(lambda: recorder.now() - recorder.last_failure > QUIET, WARM_UP)
            history.control_from = recorder.now()
            await asyncio.sleep(self.scenario.before)
        if self._drains:
            await self._turn_to_drain.enter_async_context(self.watchdog.turn_to_drain)
        await self.load_limiter.stagger()
        history.injected_at = history.ended_at = recorder.now()

    async def _inject_and_watch(
        self,
        injections: list[Inject],
        recorder: Recorder,
        is_settled: IsSettled,
        lower_load: Callable[[int], None],
    ) -> None:
        history = recorder.history
        self.injected = True
        settled_at, judged, longest = None, None, LINGER
        last_fault = max(after for after, _ in self.scenario.timed_faults)
        targets = [self.slot.copy.workloads[one] for one in self.targets.values()]
        busy_for = last_fault + (POD_CHURN if all(one.declared_delay > BUSY for one in targets) else BUSY)
        # A later fault, or one that lasts, is at work while the pod waits.
        delay = 0 if self.scenario.then or self._lasts else targets[0].readiness_delay
        delay_watch = DelayWatch(recorder, delay, self._listener.set_waiting)
        async with background(self._fault_and_recovery(injections, recorder)) as progress:
            while not progress.done():
                await asyncio.wait([progress], timeout=TICK)
                history.ended_at = max(history.injected_at, round(recorder.now() - IN_FLIGHT, 3))
                elapsed = history.ended_at - history.injected_at
                if len(history.happened(EventKind.UNCORDONED)) >= self._drains:
                    await self._turn_to_drain.aclose()
                if elapsed > busy_for:
                    lower_load(WAITING_TRIAL)
                delay_watch.look()
                if not history.landed and elapsed > last_fault + self._lasts + LANDING:
                    recorder.note(EventKind.MISSED, text=f"nothing showed it within {LANDING:g} s")
                    return
                if history.problems or (
                    history.landed and not history.recovered_at and elapsed > self.scenario.deadline
                ):
                    return
                # Judging a long history is not free, and only a failure or a limit can change the answer.
                if (
                    settled_at is None
                    and (recorder.failures or is_a_check(self.states))
                    and judged != (moment := (int(elapsed), history.landed))
                ):
                    judged = moment
                    settled_at = elapsed if is_settled(history) else None
                    if settled_at is not None and self._takes_the_whole_outage():
                        longest = WHOLE_OUTAGE
                    elif settled_at is not None and not self._lasts and not self.scenario.then:
                        # The break is certain. The next trial's control can fill the time that is left.
                        self._listener.set_ending()
                is_out = recorder.now() - recorder.last_failure < LINGER
                if settled_at is not None and elapsed - settled_at > (longest if is_out else LINGER):
                    return
            progress.result()

    def _takes_the_whole_outage(self) -> bool:
        """Nothing replaces a bare Pod, and a check has its own limit on recovery."""
        workloads = (self.slot.copy.workloads[one] for one in self.targets.values())
        if self.slot.variant or self.scenario.name in self.whole_outages:
            return False
        self.whole_outages.add(self.scenario.name)
        return not is_a_check(self.states) and all(workload.kind != "Pod" for workload in workloads)

    async def _fault_and_recovery(self, injections: list[Inject], recorder: Recorder) -> None:
        copy = self.slot.copy

        async def inject(index: int, after: float) -> None:
            await asyncio.sleep(after)
            await injections[index]()

        async with AsyncExitStack() as marks:
            if any(state.probe["type"] == "lost-data" for state in self.states):
                await marks.enter_async_context(
                    data_mark(copy, self.targets[self.scenario.fault.target], recorder)
                )
            try:
                await together(
                    inject(index, after) for index, (after, _) in enumerate(self.scenario.timed_faults)
                )
            except SeatrialError as error:
                if recorder.history.landed:
                    raise
                self.link_was_unused = isinstance(error, LinkUnused)
                recorder.note(EventKind.MISSED, text=str(error))
                return
            if self._verified:
                await redeploy_if_stuck(copy, self.targets.values(), self.used, recorder)
            for target in self.targets.values():
                await serving(copy, self.probes, target)
        await until(lambda: self._answering(recorder))
        if any(state.probe["type"] == "failing-for" for state in self.states):
            await until(recorder.is_steady)
        recorder.history.recovered_at = recorder.now()
        if self._verified:
            target = self.targets[self.scenario.fault.target]
            await verify_writes(copy, await self.prober.channel(), self._verified, target, recorder)
        # The last change of pods has yet to reach every node, and could still cost requests.
        await asyncio.sleep(ROUTING_LAG + IN_FLIGHT + self.scenario.after + self.watch_seconds)

    @property
    def failing_in_control(self) -> list[str]:
        """The Services that failed too much before the fault for that to be noise."""
        history, found = self.history, list(self._failing_before)
        if history is None or self.injected:
            return found
        for state in self.states:
            control = [one.ok for one in history.samples.get(state.name, []) if one.at > history.control_from]
            if control.count(False) > max(STUCK_SHARE * len(control), 3):
                found.append(str(state.probe["target"]))
        return found

    @property
    def _verified(self) -> dict[str, Probe]:
        probes = {state.name: Probe.model_validate(state.probe) for state in self.states}
        return {name: probe for name, probe in probes.items() if probe.verifies}

    @property
    def _lasts(self) -> float:
        return max((seconds_of(params_of(fault)) for _, fault in self.scenario.timed_faults), default=0)

    @property
    def _drains(self) -> int:
        specs = (KINDS[fault.kind] for _, fault in self.scenario.timed_faults)
        return sum(spec.cordons and not spec.many_nodes for spec in specs)

    def _answering(self, recorder: Recorder) -> bool:
        return all(recorder.answering(state.name) for state in self.states if not state.is_gauge)


def _strained(history: History, state: SteadyState) -> bool:
    samples = sorted(
        sample for sample in history.samples.get(state.name, []) if sample.at > history.control_from
    )
    return len(stalls(samples, state.rate)) > max(2, len(samples) / 200)
