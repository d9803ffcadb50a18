"""Who may use which workloads of one copy, and their renewal between trials."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from seatrial.core.concurrency import stop
from seatrial.core.errors import SeatrialError
from seatrial.core.finding import Repair, each_once, variant_of
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.copies.copy import ROUTING_LAG, Copy
from seatrial.kube.cluster.load_limiter import POD_START, LoadLimiter
from seatrial.kube.cluster.observe.exits import restarts_that_count
from seatrial.kube.repairs.catalogue import repaired

POD_START_SECONDS = 5


class CopySlot:
    """Two trials share a copy only if neither's probes can reach the other's victim.

    A workload is in one of three states: free or read by trials, the victim of one trial, or being renewed.
    """

    def __init__(
        self, copy: Copy, load_limiter: LoadLimiter, start_timeout: float, cordoning: Callable[[], bool]
    ) -> None:
        self.copy = copy
        self._load_limiter = load_limiter
        self._start_timeout = start_timeout
        self.reservations = 0
        self._users: Counter[str] = Counter()
        self._victims: set[str] = set()
        self._renewals: dict[str, asyncio.Task[None]] = {}
        self._earlier_renewals: dict[str, asyncio.Task[None]] = {}
        self._stale: set[str] = set()
        self._must_exit: set[str] = set()
        self._wanted: dict[str, Sequence[Repair]] = {}
        self._carried: dict[str, Sequence[Repair]] = {}
        self.disturbances: Counter[str] = Counter()
        """Rises whenever a workload is about to be hit or renewed."""
        self.start_seconds: dict[str, float] = {}
        self._cordoning = cordoning
        self._placed_in_a_cordon: set[str] = set()
        self._own_restarts: dict[str, int] = {}
        """For each pod that started while all that it calls was up, the restarts that this took."""
        copy.pods.listeners.append(self._note_placement)

    @property
    def load(self) -> int:
        return len(self._victims)

    @property
    def variant(self) -> str:
        return self.variant_within(self._carried)

    def variant_within(self, subjects: Iterable[str]) -> str:
        # An edit of a ConfigMap is carried by every workload that uses it.
        return variant_of(each_once(repair for one in subjects for repair in self._carried.get(one, ())))

    def misplaced(self, subject: str) -> bool:
        """Whether a cordon, perhaps another copy's, may have kept a pod off the node that it prefers."""
        pods = self.copy.pods.of(subject)
        return self.copy.workloads[subject].has_placement_rules and any(
            p.uid in self._placed_in_a_cordon for p in pods
        )

    def backing_off(self, subject: str) -> list[WatchedPod]:
        """Its pods in which the kubelet would delay a restart, for what happened since they started."""
        return [
            pod
            for pod in self.copy.pods.of(subject)
            if pod.is_restarting or restarts_that_count(pod) > self._own_restarts.get(pod.uid, 0)
        ]

    def start_failed(self, subject: str) -> bool:
        last = self._renewals.get(subject)
        return bool(last and last.done() and (last.cancelled() or last.exception()))

    def callees(self, subject: str) -> set[str]:
        """What it needs, less what needs it in turn."""
        system = self.copy.system
        return {other for other in system.reach([subject]) if subject not in system.reach([other])}

    def renewing(self, subject: str) -> bool:
        return subject in self._renewals and not self._renewals[subject].done()

    def undisturbed(self, subjects: Collection[str]) -> bool:
        return not any(subject in self._victims or self.renewing(subject) for subject in subjects)

    def admits(self, victims: Collection[str], reach: Collection[str]) -> bool:
        return self.undisturbed(reach) and not any(self._users[victim] for victim in victims)

    @contextmanager
    def reserve(self, victims: set[str], reach: set[str]) -> Iterator[None]:
        self._victims |= victims
        self._users.update(reach)
        self.disturbances.update(victims)
        self.reservations += 1
        try:
            yield
        finally:
            self.reservations -= 1
            self._victims -= victims
            self._users.subtract(reach)

    async def adopt(self, subject: str, repairs: Sequence[Repair]) -> None:
        """Returns once the copy carries the repairs, which is before their pods are ready."""
        if variant_of(repairs) != variant_of(self._wanted.get(subject, [])):
            self._wanted[subject] = repairs
            self.renew(subject, wait_for_exit=True)
            await until(
                lambda: self._carried.get(subject) is self._wanted[subject] or not self.renewing(subject)
            )

    def deploy(self, subject: str, repairs: Sequence[Repair]) -> None:
        self._wanted[subject] = repairs
        self.renew(subject)

    def renew(self, subject: str, *, wait_for_exit: bool = False) -> None:
        """`wait_for_exit` is for when an answer from an old pod would be taken for that of a new one."""
        if wait_for_exit:
            self._must_exit.add(subject)
        self._stale.add(subject)
        self.disturbances[subject] += 1
        if not self.renewing(subject):
            if subject in self._renewals:
                self._earlier_renewals[subject] = self._renewals[subject]
            self._renewals[subject] = asyncio.create_task(self._renew(subject))
            # Nobody reads the failure of a workload that no trial needs. Read it here, so asyncio logs
            # nothing.
            self._renewals[subject].add_done_callback(lambda task: task.cancelled() or task.exception())

    async def share_processes(self, subject: str) -> None:
        """Redeploys the caller's own victim with no program as PID 1. Its next renewal undoes that."""
        self.copy.isolation.shared_processes.add(subject)
        await self.redeploy(subject, "with a shared process namespace")

    async def redeploy(self, subject: str, how: str) -> None:
        """For the caller's own victim. `how` ends the message if it does not start."""
        copy = self.copy

        def decided() -> bool:
            return copy.whole(subject) or self.cannot_start(subject)

        async with self._load_limiter.take(POD_START * copy.wanted(subject)):
            await copy.rebuild(copy.workloads[subject])
            await until(lambda: decided() or copy.running(subject), POD_START_SECONDS)
        await until(decided, self.time_to_start(subject))
        if not copy.whole(subject):
            why = await copy.trouble(subject)
            raise SeatrialError(f"{subject} did not start {how}: {why}")
        self._accept_restarts(subject)

    async def started(self, subject: str) -> None:
        """Waits for the last renewal, and raises what went wrong with it."""
        await until(lambda: not self.renewing(subject))
        self._renewals[subject].result()

    def raise_if_start_failed(self, subject: str) -> None:
        """In place of `started`, for a caller that has reserved the workload.

        A renewal that was asked for since then waits for the reservation to end. So the caller must not wait
        for it, and goes by the renewal before.
        """
        renewals = self._earlier_renewals if self.renewing(subject) else self._renewals
        renewals[subject].result()

    def time_to_start(self, subject: str) -> float:
        """How long it may take.

        A StatefulSet's pods start one by one, and any pod may wait for what it calls.
        """
        system = self.copy.system
        workload = system.workloads[subject]
        delays = sum(system.workloads[other].declared_delay for other in system.reach([subject]))
        in_turn = (workload.replicas or 1) if workload.kind == "StatefulSet" else 1
        return (self._start_timeout + delays) * in_turn

    async def close(self) -> None:
        await stop(self._renewals.values())
        await self.copy.close()

    def _note_placement(self, old: WatchedPod | None, new: WatchedPod | None) -> None:
        if new and new.node and not (old and old.node) and self._cordoning():
            self._placed_in_a_cordon.add(new.uid)

    def cannot_start(self, subject: str) -> bool:
        """A pod that is being deleted may be left from the deployment before, so it says nothing."""
        return any(pod.hopeless and not pod.stopping for pod in self.copy.pods.of(subject))

    def _accept_restarts(self, subject: str) -> None:
        self._own_restarts |= {pod.uid: restarts_that_count(pod) for pod in self.copy.pods.of(subject)}

    def _state_of_callees(self, subject: str) -> int | None:
        """A number that stays the same while they are left alone. None unless they are up and left alone."""
        copy, callees = self.copy, self.callees(subject)
        is_quiet = self.undisturbed(callees) and all(o in copy.workloads and copy.whole(o) for o in callees)
        return sum(self.disturbances[other] for other in callees) if is_quiet else None

    async def _wait_for_callees(self, subject: str) -> None:
        """A program that starts without its callees may pass for ready, and exit only in the next trial.

        Starting in turn takes longer, so only a program that has exited by itself waits.
        """
        callees = self.callees(subject)
        if callees and not all(one.could_be_injected for one in self.copy.exits.of(subject)):
            await until(lambda: not any(map(self.renewing, callees)))
            await asyncio.sleep(ROUTING_LAG)

    async def _renew(self, subject: str) -> None:
        copy, system = self.copy, self.copy.system
        original = system.workloads[subject]

        def decided() -> bool:
            if self.misplaced(subject):
                self._stale.add(subject)
            return subject in self._stale or copy.whole(subject) or self.cannot_start(subject)

        while subject in self._stale:
            await until(lambda: not self._users[subject])
            await self._wait_for_callees(subject)
            wanted = repaired(original, self._wanted.get(subject, []))
            if wanted.has_placement_rules:
                await until(lambda: not self._cordoning())
            async with self._load_limiter.take(POD_START * (wanted.replicas or 1)):
                self._stale.remove(subject)
                must_exit = subject in self._must_exit
                self._must_exit.discard(subject)
                self._carried[subject] = self._wanted.get(subject, [])
                copy.isolation.shared_processes.discard(subject)
                began = time.monotonic()
                # At first everything starts together, and a program may need what it is not known to call.
                callees = self._state_of_callees(subject) if subject in copy.workloads else None
                try:
                    await copy.rebuild(repaired(original, self._carried[subject]), wait_for_exit=must_exit)
                except SeatrialError:
                    # Another renewal was asked for meanwhile, perhaps without the repair that failed.
                    if subject in self._stale:
                        continue
                    raise
                await until(lambda: decided() or copy.running(subject), POD_START_SECONDS)
            await until(decided, self.time_to_start(subject))
            self.start_seconds[subject] = time.monotonic() - began
            if callees is not None and callees == self._state_of_callees(subject):
                self._accept_restarts(subject)
            if subject not in self._stale and not copy.whole(subject):
                why = await copy.trouble(subject)
                if subject not in self._stale:
                    raise SeatrialError(f"{original.manifest.where}: {subject} did not start: {why}")
