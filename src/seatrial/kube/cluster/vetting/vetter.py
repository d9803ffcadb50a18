"""Vets the free edits of a repair, or the changed files of anyone's fix, on a copy."""

from collections.abc import Awaitable, Callable, Mapping, Sequence, Set
from typing import Literal

from pydantic import BaseModel

from seatrial.core.documents import digest, parse
from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.finding import Finding, Repair, variant_of
from seatrial.core.plan import Plan
from seatrial.cycle.capabilities import Vetting
from seatrial.kube.cluster.copies.pool import CopyPool
from seatrial.kube.cluster.observe.inspection import Inspection
from seatrial.kube.cluster.observe.logs import scrubbed
from seatrial.kube.cluster.source.app_tests import AppTests, place_of_test, run_tests
from seatrial.kube.cluster.source.deployer import SourceDeployer
from seatrial.kube.cluster.source.image_files import compare_with_image
from seatrial.kube.cluster.vetting.behaviour import Behaviour
from seatrial.kube.cluster.vetting.observer import FAILING_SECONDS, BehaviourObserver
from seatrial.kube.cluster.vetting.steps import StepFails
from seatrial.kube.diagnosis.programs import IN_PROGRAMS
from seatrial.kube.faults.families.calls import DEPENDENCY_SLOWDOWN, DEPENDENCY_TIMEOUT, TimeoutParams
from seatrial.kube.probes.choice import Probe, probes_of
from seatrial.kube.repairs.catalogue import by_changed_workload, repaired
from seatrial.kube.source.delivery import why_no_overlay
from seatrial.kube.source.edits import SourceEdit, edits_in
from seatrial.kube.system.graph import System
from seatrial.store.run_folder import RunFolder
from seatrial.workspace.patch import unified_diff

Consent = Callable[[str, str], Awaitable[bool]]
"""Takes a question, and the text that it is about."""

ORIGINAL = "original/cluster.json"
QUESTION = "Run this change of the source in the copy, with what the copy's pods can reach?"
NO_CONSENT = "edited source runs only with your consent; with no terminal, give it with --yes"
NOT_COMPARED = "The files of {} could not be read in its image, so they are taken to be those of its source."
NOTHING_ASKED = (
    "No journey or real request leads to {}, so its answers could not be compared with and without the edit."
)


class Original(BaseModel):
    """What `seatrial prove` compares a fix with. Each is by workload."""

    format: Literal[1] = 1
    behaviour: dict[str, Behaviour] = {}
    tests: dict[str, AppTests] = {}
    files: dict[str, dict[str, str]] = {}
    """The digest of each file of its source."""


class Vetter:
    def __init__(
        self,
        system: System,
        pool: CopyPool,
        inspection: Inspection,
        deployer: SourceDeployer,
        consent: Consent,
        stand_ins: Set[str],
    ) -> None:
        self._system, self._sources, self._pool, self._inspection = system, system.sources, pool, inspection
        self._deployer, self._consent = deployer, consent
        self._observer = BehaviourObserver(system, pool, inspection)
        self._before: dict[str, Behaviour] = {}
        self._allowed: set[SourceEdit] = set()
        self._compared: set[tuple[str, str]] = set()
        self._sound: set[str] = set()
        """The variants that were vetted in full, with no objection."""
        self._stand_ins = stand_ins
        self.notes: list[str] = []

    def _hosts(self, repairs: Sequence[Repair]) -> list[str]:
        edited = by_changed_workload(self._system, [one for one in repairs if one.is_free_edit])
        return [host for host in edited if host not in self._pool.skipped]

    async def admit(self, repairs: Sequence[Repair], patch: Sequence[Repair]) -> None:
        """Raises InputError unless the source edits may run, and can. `patch` is the whole, with them."""
        if not (edits := edits_in(repairs)):
            return
        self._sources.edited(patch)
        hosted = by_changed_workload(self._system, patch)
        workloads = [repaired(self._system.workloads[host], hosted[host]) for host in self._hosts(repairs)]
        workloads = [workload for workload in workloads if workload.source_edits]
        for workload in workloads:
            if workload.subject in self._stand_ins:
                raise InputError(f"a stand-in replaces {workload.subject} here, so its source would not run")
            self._deployer.check(workload)
        if set(edits) - self._allowed:
            diff = unified_diff(*self._sources.before_and_after(repairs)).decode()
            if not await self._consent(QUESTION, diff):
                raise InputError(NO_CONSENT)
            self._allowed.update(edits)
        for workload in workloads:
            await self._check_image_has(workload.subject, self._deployer.changed_files(workload))
            await self._deployer.build_if_needed(workload)

    async def _check_image_has(self, host: str, changed: Mapping[str, str]) -> None:
        """An overlay replaces whole files, so in another version's image it would try more than the patch."""
        source = self._sources.of[host]
        originals = self._sources.files_of(source)
        names = [name for name in changed if name in originals and (host, name) not in self._compared]
        if why_no_overlay(source, changed) or not names or host in self._pool.down:
            return
        async with self._pool.borrow(set(), [host]) as slot:
            carried = self._deployer.changed_files(slot.copy.workloads[host])
            for name in (name for name in names if name not in carried):
                path = source.place_of(name) or name
                found = await compare_with_image(slot.copy, source, path, originals[name])
                if found == "missing":
                    raise InputError(
                        f"the image of {host} has no {path}. Say where its source is with `in_image`"
                    )
                if found == "different":
                    raise InputError(f"{name} differs from {path} in {host}: its image is of other source")
                self.notes += [NOT_COMPARED.format(host)] if found == "unknown" else []
                self._compared.add((host, name))

    def has_observed(self, repairs: Sequence[Repair]) -> bool:
        return set(self._hosts(repairs)) <= self._before.keys()

    async def observe(self, plan: Plan, repairs: Sequence[Repair], journeys: Mapping[str, Probe]) -> None:
        await self._observe(plan, self._hosts(repairs), journeys)

    async def _observe(self, plan: Plan, hosts: Sequence[str], journeys: Mapping[str, Probe]) -> None:
        planned = {name: probe for name, probe in probes_of(plan.steady_states).items() if probe.journey}
        # A journey stands in a plan under several names, with `verify` under only one of them.
        named = {" ".join(name.split()[:2]): one for name, one in sorted(planned.items(), key=_verifies)}
        named |= {f"journey {name}": probe for name, probe in journeys.items()}
        for host in (host for host in hosts if host not in self._before):
            is_down = self._system.reach([host]) & self._pool.down
            self._before[host] = Behaviour() if is_down else await self._observer.observe(host, plan, named)

    async def vet(
        self, plan: Plan, repairs: Sequence[Repair], patch: Sequence[Repair], *, fully: bool
    ) -> list[str]:
        variant, hosts = variant_of(patch), self._hosts(repairs)
        if variant in self._sound:
            return []
        edited = self._hosts([repair for repair in repairs if edits_in([repair])])
        tests = {
            host: found for host in edited if (found := AppTests.of(self._sources, self._sources.of[host]))
        }
        before = {host: self._before[host] for host in hosts}
        self.notes += [NOTHING_ASKED.format(h) for h in hosts if not _has_real_requests(before[h])]
        objections = await self._objections(plan, before, tests, fully=fully)
        if fully and not objections:
            self._sound.add(variant)
        return objections

    async def _objections(
        self, plan: Plan, before: Mapping[str, Behaviour], tests: Mapping[str, AppTests], *, fully: bool
    ) -> list[str]:
        """The quickest checks come first, and the first that objects is the last."""
        for host in dict.fromkeys([*before, *tests]):
            if why := await self._observer.why_not_started(host):
                return [why]
        for host, behaviour in before.items():
            if found := await self._changed_answers(host, behaviour):
                return found
        if not fully:
            return []
        for host, its_tests in tests.items():
            async with self._pool.borrow(set(), [host]) as slot:
                if failure := await run_tests(slot.copy, host, its_tests):
                    return [f"the tests of {host} fail with it: {failure}"]
        for host, behaviour in before.items():
            for link in filter(None, map(self._system.services.get, behaviour.links)):
                try:
                    outcomes = await self._observer.outcomes(
                        host, link, behaviour, _silent_seconds(plan, link.subject)
                    )
                except StepFails as failure:
                    raise SeatrialError(f"with no fault, {failure}") from None
                if found := list(
                    behaviour.hidden_failures(link.subject, outcomes, self._observer.program(host))
                ):
                    return found
        return []

    async def _changed_answers(self, host: str, behaviour: Behaviour) -> list[str]:
        if gone := [
            one.target for one in behaviour.requests.values() if one.target not in self._system.services
        ]:
            return [f"{gone[0]} is gone, so its healthy answers are too"]
        try:
            return list(behaviour.changed_answers(await self._observer.healthy(host, behaviour)))
        except StepFails as failure:
            what = "it drops a write" if failure.step.reads_back else "it changes a healthy answer"
            copy = self._pool.slots[0].copy
            return [scrubbed(copy, f"{what}: with no fault, {failure}")]

    async def save_original(
        self, plan: Plan, findings: Sequence[Finding], journeys: Mapping[str, Probe], folder: RunFolder
    ) -> None:
        """Answers are observed only where a program must change, since that takes some seconds a link."""
        system, sources = self._system, self._sources
        in_programs = [f for f in findings if f.cause in IN_PROGRAMS and f.status != "suspected"]
        subjects = {one for f in in_programs for one in (f.subject, f.target) if one in system.workloads}
        hosts = sorted(
            {*subjects, *(c for one in subjects for c in system.callers_of(one))} - self._stand_ins
        )
        await self._observe(plan, hosts, journeys)
        original = Original(
            behaviour=self._before,
            tests={host: found for host, one in sources.of.items() if (found := AppTests.of(sources, one))},
            files={host: _digests(sources.files_of(one)) for host, one in sources.of.items()},
        )
        if original != Original():
            folder.write(ORIGINAL, original.model_dump_json(exclude_none=True) + "\n")

    async def vet_fix(self, plan: Plan, earlier: RunFolder) -> Vetting:
        if not (earlier.path / ORIGINAL).exists():
            return Vetting(
                [], ["The earlier run saved no healthy answers and no tests, so only trials judge the fix."]
            )
        original = parse(Original, earlier.read(ORIGINAL), str(earlier.path / ORIGINAL))
        tests, notes = {}, []
        for host, digests in original.files.items():
            if not (source := self._sources.of.get(host)):
                notes.append(f"The source of {host} is no longer known, so only its image was tried.")
            files = self._sources.files_of(source) if source else {}
            changed = {name: text for name, text in files.items() if digests.get(name) != digest(text)}
            notes += await self._deploy_changed(host, changed)
            if (its_tests := original.tests.get(host)) and host in self._system.workloads:
                # A new file of tests could switch the others off, so it is emptied.
                new = (name for name in changed if source and name not in digests and source.is_test(name))
                emptied = {place_of_test(source, name): "" for name in new if source}
                tests[host] = its_tests.model_copy(update={"files": emptied | its_tests.files})
        before = {
            found.subject: one
            for host, one in original.behaviour.items()
            if (found := self._system.find(host))
        }
        notes += [
            f"{host} is gone, so its answers were not compared."
            for host in original.behaviour
            if not self._system.find(host)
        ]
        return Vetting(await self._objections(plan, before, tests, fully=True), notes)

    async def _deploy_changed(self, host: str, changed: Mapping[str, str]) -> list[str]:
        """Lays over the image the changed files that it does not have yet. Gives notes."""
        source = self._sources.of.get(host)
        changed = {name: text for name, text in changed.items() if source and not source.is_test(name)}
        if not (source and changed) or host in self._stand_ins | self._pool.down:
            return []
        can_be_laid = [name for name in changed if not why_no_overlay(source, [name])]
        async with self._pool.borrow(set(), [host]) as slot:
            lacking = {
                name: changed[name]
                for name in can_be_laid
                if await compare_with_image(slot.copy, source, source.place_of(name) or name, changed[name])
                != "same"
            }
        notes = []
        if others := sorted(changed.keys() - set(can_be_laid)):
            notes.append(
                f"These changed files of {host} count only if its image was built anew: {', '.join(others)}."
            )
        if lacking:
            if not await self._consent(QUESTION, "\n".join(lacking)):
                raise InputError(f"the image of {host} lacks changes of its source, and {NO_CONSENT}")
            self._deployer.not_in_image[host] = lacking
            for slot in self._pool.slots:
                slot.renew(host)
            notes.append(f"These changed files were laid over the image of {host}: {', '.join(lacking)}.")
        return notes


def _verifies(named: tuple[str, Probe]) -> bool:
    return named[1].verifies


def _has_real_requests(behaviour: Behaviour) -> bool:
    return bool(behaviour.scripts) or any(not probe.is_shallow for probe in behaviour.requests.values())


def _digests(files: Mapping[str, str]) -> dict[str, str]:
    return {name: digest(text) for name, text in files.items()}


def _silent_seconds(plan: Plan, link: str) -> float:
    """As long as the plan waits for a timeout on the link, since an error may be swallowed only after one."""
    waits = (DEPENDENCY_TIMEOUT.name, DEPENDENCY_SLOWDOWN.name)
    faults = (scenario.fault for scenario in plan.scenarios)
    is_waited_for = any(one.kind in waits and one.params.get("dependency") == link for one in faults)
    return TimeoutParams().seconds if is_waited_for else FAILING_SECONDS
