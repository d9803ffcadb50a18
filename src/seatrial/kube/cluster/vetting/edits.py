"""Admits and vets the free edits of a repair."""

from collections.abc import Mapping, Sequence, Set

from seatrial.core.errors import InputError
from seatrial.core.finding import Repair, variant_of
from seatrial.core.plan import Plan
from seatrial.kube.cluster.copies.pool import CopyPool
from seatrial.kube.cluster.source.app_tests import tests_of
from seatrial.kube.cluster.source.deployer import SourceDeployer
from seatrial.kube.cluster.source.image_files import compare_with_image
from seatrial.kube.cluster.vetting.checks import BehaviourChecks
from seatrial.kube.repairs.catalogue import by_changed_workload, repaired
from seatrial.kube.source.delivery import why_no_overlay
from seatrial.kube.source.edits import SourceEdit, edits_in
from seatrial.kube.system.graph import System
from seatrial.workspace.patch import unified_diff

NOT_COMPARED = "The files of {} could not be read in its image, so they are taken to be those of its source."


class EditVetter:
    """Each method takes one target's `repairs`, and some take the whole `patch` with them."""

    def __init__(
        self,
        system: System,
        pool: CopyPool,
        checks: BehaviourChecks,
        deployer: SourceDeployer,
        stand_ins: Set[str],
    ) -> None:
        self._system, self._sources, self._pool = system, system.sources, pool
        self._checks, self._deployer, self._stand_ins = checks, deployer, stand_ins
        self._allowed: set[SourceEdit] = set()
        self._compared: set[tuple[str, str]] = set()
        self._sound: set[str] = set()
        """The variants that were vetted in full, with no objection."""

    def hosts(self, repairs: Sequence[Repair]) -> list[str]:
        """The workloads that free edits change."""
        edited = by_changed_workload(self._system, [one for one in repairs if one.is_free_edit])
        return [host for host in edited if host not in self._pool.skipped]

    def _with_edited_source(self, repairs: Sequence[Repair]) -> list[str]:
        return self.hosts([repair for repair in repairs if edits_in([repair])])

    async def admit(self, repairs: Sequence[Repair], patch: Sequence[Repair]) -> None:
        """Raises InputError unless the edits of source may run, and can."""
        if not (edits := edits_in(repairs)):
            return
        hosted = by_changed_workload(self._system, patch)
        workloads = [
            repaired(self._system.workloads[h], hosted[h]) for h in self._with_edited_source(repairs)
        ]
        for workload in workloads:
            if workload.subject in self._stand_ins:
                raise InputError(f"a stand-in replaces {workload.subject} here, so its source would not run")
            self._deployer.check(workload)
        if set(edits) - self._allowed:
            await self._deployer.ask_consent(unified_diff(*self._sources.before_and_after(repairs)).decode())
            self._allowed.update(edits)
        for workload in workloads:
            await self._check_image_has(workload.subject, self._deployer.changed_files(workload))
            await self._deployer.build_if_needed(workload)

    async def _check_image_has(self, host: str, changed: Mapping[str, str]) -> None:
        """An overlay replaces whole files, so in another version's image it would try more than the patch."""
        source = self._sources.of[host]
        originals = self._sources.files_of(source)
        names = [name for name in changed if name in originals and (host, name) not in self._compared]
        if why_no_overlay(source, changed) or not names or self._system.reach([host]) & self._pool.down:
            return
        async with self._pool.borrow(set(), [host]) as slot:
            carried = self._deployer.changed_files(slot.copy.workloads[host])
            for name in (name for name in names if name not in carried):
                path = source.place_of(name) or name
                found = await compare_with_image(slot.copy, source, path, originals[name])
                if found == "missing":
                    raise InputError(f"the image of {host} has no {path}. Say where it is with `in_image`")
                if found == "different":
                    raise InputError(f"{name} differs from {path} in {host}: its image is of other source")
                if found == "unknown":
                    self._checks.notes.append(NOT_COMPARED.format(host))
                self._compared.add((host, name))

    async def vet(
        self, plan: Plan, repairs: Sequence[Repair], patch: Sequence[Repair], *, fully: bool
    ) -> list[str]:
        if (variant := variant_of(patch)) in self._sound:
            return []
        before = {host: self._checks.before[host] for host in self.hosts(repairs)}
        tests = tests_of(self._sources, self._with_edited_source(repairs))
        objections = await self._checks.objections(plan, before, tests, fully=fully)
        if fully and not objections:
            self._sound.add(variant)
        return objections
