"""Finds the workloads that do not work with no fault. Each is a finding, or is not tried."""

import time
from collections.abc import Collection, Mapping
from contextlib import suppress

from seatrial.core.concurrency import together
from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.events import EventKind
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.copies.provisioner import CopyProvisioner
from seatrial.kube.cluster.copies.slot import CopySlot
from seatrial.kube.cluster.observe import start_failure
from seatrial.kube.cluster.observe.copy_causes import copy_cause
from seatrial.kube.cluster.observe.exits import Exit, time_to_recur
from seatrial.kube.cluster.observe.kubelet_events import waits_for_volume
from seatrial.kube.cluster.observe.stand_in_calls import stand_in_called_by
from seatrial.kube.cluster.observe.start_failure import StartFailure
from seatrial.kube.probes.choice import Probe, candidates
from seatrial.kube.system.workload import Workload


def _cannot_start(workload: Workload) -> bool:
    """Whether its manifests alone show that it cannot start, so that the copy is not to blame."""
    return any(defect.certain and defect.effect == "never-starts" for defect in workload.defects)


class StartupCheck:
    def __init__(self, provisioner: CopyProvisioner) -> None:
        self._provisioner, self._system = provisioner, provisioner.system
        self._timeout = provisioner.capabilities.settings.start_timeout
        self._began = self._last_ready = time.monotonic()
        self._errors: dict[str, SeatrialError] = {}
        self.unstarted: set[str] = set()
        self.failures: dict[str, StartFailure] = {}
        """The failures that the copy does not explain. Each is a finding."""

    async def wait_for(self, needed: Collection[str], targets: Collection[str]) -> None:
        """Returns when each workload has been ready once, or has run out of time."""
        slots, self._began = self._provisioner.slots, time.monotonic()

        async def start(subject: str) -> None:
            try:
                await together(slot.started(subject) for slot in slots)
            except SeatrialError as error:
                if any(slot.cannot_start(subject) for slot in slots) or isinstance(error, InputError):
                    self._skip(subject, error, targets)
                    return
                await until(lambda: not any(slot.renewing(subject) for slot in slots))
                self.unstarted.add(subject)
                self._errors[subject] = error
            else:
                self._last_ready = time.monotonic()

        await together(map(start, needed))

    async def examine(
        self, needed: Collection[str], targets: Collection[str], silent: Mapping[str, Probe]
    ) -> None:
        """Records each workload that is down as failed or skipped, unless a trial will explain it."""
        provisioner, system = self._provisioner, self._system
        subjects = [subject for subject in needed if subject not in provisioner.skipped]
        found = dict(zip(subjects, await together(self._failure(s, silent) for s in subjects), strict=True))
        misrouted = {subject for name in silent for subject in system.services[name].meant_for}
        down = {subject for subject in subjects if found[subject]} | self.unstarted | misrouted
        for subject in sorted(down & set(subjects)):
            callees = system.reach([subject]) & (down | set(provisioner.skipped))
            if blockers := sorted(one for one in callees if subject not in system.reach([one])):
                # The callee's own trial, or its own reason, tells what is wrong.
                if not set(blockers) & {*targets, *provisioner.skipped}:
                    provisioner.skipped[subject] = (
                        f"it calls {blockers[0]}, which does not work with no fault"
                    )
            elif failure := found[subject]:
                await self._classify(failure, targets)
            elif subject in self._errors and not await self._is_held_by_its_manifests(subject):
                self._skip(subject, self._errors[subject], targets)
        self._raise_if_nothing_is_left(targets)

    async def explain_fallbacks(self, probes: Mapping[str, Probe]) -> None:
        """Notes each Service that gets only a TCP probe because it answers HTTP with a server's error."""
        provisioner, system = self._provisioner, self._system
        copy = provisioner.slots[0].copy

        async def explain(probe: Probe) -> None:
            service = system.services[probe.target]
            tried = candidates(system, service, provisioner.capabilities.settings)[0]
            status, seen = await start_failure.last_answer(copy, tried)
            if status >= 500:
                note = f"Only the port of {service.subject} is probed, since with no fault {seen}."
                calls = await together(stand_in_called_by(copy, backend) for backend in service.backends)
                if call := next(filter(None, calls), ""):
                    note += f" The copy may be the cause: {copy.capabilities.hide(call)}."
                provisioner.notes.append(note)

        await together(explain(probe) for probe in probes.values() if probe.type == "tcp")

    async def watch(self, slot: CopySlot, subject: str, suspected: list[Exit]) -> None:
        """Watches a workload that exited during a trial, perhaps by itself.

        The caller keeps faults away from it.
        """
        for needed in self._system.reach([subject]):
            with suppress(SeatrialError):
                await slot.started(needed)
        now = time.monotonic()
        exits = await slot.copy.exits.repeating(
            subject, since=now, deadline=now, others_ready=now, stable_after=self._stable_after(suspected)
        )
        if exits:
            self.unstarted.add(subject)
            await self._classify(await start_failure.crashing(slot.copy, subject, exits), [subject])

    def _stable_after(self, exits: list[Exit]) -> float:
        return min(time_to_recur(exits), max(self._timeout, 60))

    async def _failure(self, subject: str, silent: Mapping[str, Probe]) -> StartFailure | None:
        slot, workload = self._provisioner.slots[0], self._system.workloads[subject]
        copy = slot.copy
        if exits := copy.exits.of(subject):
            exits = await copy.exits.repeating(
                subject,
                since=0,
                deadline=self._began + slot.time_to_start(subject),
                others_ready=self._last_ready,
                stable_after=self._stable_after(exits),
            )
        if exits:
            self.unstarted.add(subject)
            return await start_failure.crashing(copy, subject, exits)
        if subject in self.unstarted:
            return await start_failure.unready(copy, subject, time.monotonic() - self._began)
        if service := next((service for service in workload.services if service.subject in silent), None):
            return await start_failure.silent(copy, subject, silent[service.subject], self._timeout)
        return None

    async def _classify(self, failure: StartFailure, targets: Collection[str]) -> None:
        provisioner, system, subject = self._provisioner, self._system, failure.subject
        workload = system.workloads[subject]
        misroutes = workload.missed_by or any(d.service or d.effect == "no-answer" for d in workload.defects)
        if failure.kind == EventKind.NEVER_ANSWERS and misroutes:
            return
        what = f"{workload.manifest.where}: {subject} does not work with no fault: {failure.text}"
        what += f"; its log ends: {failure.log[-1]}" if failure.log else ""
        if not _cannot_start(workload) and (cause := await self._copy_cause(failure)):
            provisioner.skipped[subject] = f"{what}. The copy may be the cause: {cause}"
        elif subject not in targets:
            provisioner.skipped[subject] = what
        else:
            self.failures[subject] = failure
            for caller in set(system.workloads) - system.reach([subject]):
                if subject in system.reach([caller]):
                    provisioner.skipped.setdefault(
                        caller, f"it calls {subject}, which does not work with no fault"
                    )

    async def _copy_cause(self, failure: StartFailure) -> str:
        copies = [slot.copy for slot in self._provisioner.slots]
        is_out_of_memory = failure.last_exit and failure.last_exit.out_of_memory
        if not (is_out_of_memory or failure.container in failure.pod.stand_ins):
            for copy in copies:
                if call := await stand_in_called_by(copy, failure.subject):
                    return copy.capabilities.hide(call)
        return copy_cause(copies[0], failure)

    async def _is_held_by_its_manifests(self, subject: str) -> bool:
        """Whether a defect, the manifests' quota or a single-pod volume blocks it.

        Its first trial shows that.
        """
        copy = self._provisioner.slots[0].copy
        if copy.pods.of(subject) and _cannot_start(self._system.workloads[subject]):
            return True
        if any(map(copy.is_over_own_quota, (await copy.refusals(subject)).values())):
            return True
        return any([await waits_for_volume(copy.api, pod) for pod in copy.pods.of(subject) if not pod.ready])

    def _skip(self, subject: str, error: SeatrialError, targets: Collection[str]) -> None:
        self._provisioner.skipped[subject] = str(error)
        if not self._provisioner.startable(targets):
            raise error

    def _raise_if_nothing_is_left(self, targets: Collection[str]) -> None:
        if self._provisioner.skipped and not self._provisioner.startable(targets):
            reasons = (
                why
                for subject, why in self._provisioner.skipped.items()
                if subject in self._system.reach(targets)
            )
            raise SeatrialError(f"nothing was tried. {'. '.join(reasons)}")
