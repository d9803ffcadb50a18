"""Vets anyone's fix for `seatrial prove`, by what the run that found the bug saved of the original."""

from collections.abc import Mapping, Sequence, Set
from typing import Literal

from pydantic import BaseModel

from seatrial.core.documents import digest, parse
from seatrial.core.finding import Finding
from seatrial.core.plan import Plan
from seatrial.cycle.capabilities import Vetting
from seatrial.kube.cluster.copies.pool import CopyPool
from seatrial.kube.cluster.source.app_tests import AppTests, place_of_test, tests_of
from seatrial.kube.cluster.source.deployer import SourceDeployer
from seatrial.kube.cluster.source.image_files import compare_with_image
from seatrial.kube.cluster.vetting.behaviour import Behaviour
from seatrial.kube.cluster.vetting.checks import BehaviourChecks
from seatrial.kube.diagnosis.programs import IN_PROGRAMS
from seatrial.kube.source.delivery import why_no_overlay
from seatrial.kube.source.files import WorkloadSource
from seatrial.kube.system.graph import System
from seatrial.store.run_folder import RunFolder

ORIGINAL = "original/cluster-{}.json"
"""Each shard of a run saves its own, and a merged run has them all."""
NOTHING_SAVED = "The earlier run saved no healthy answers and no tests, so only trials judge the fix."
ONLY_IF_BUILT = "These changed files of {} count only if its image was built anew: {}."


class Original(BaseModel):
    """Each field is by workload."""

    format: Literal[1] = 1
    behaviour: dict[str, Behaviour] = {}
    tests: dict[str, AppTests] = {}
    files: dict[str, dict[str, str]] = {}
    """The digest of each file of its source."""


def saved_original(run: RunFolder) -> Original:
    whole = Original()
    for file in sorted(run.path.glob(ORIGINAL.format("*"))):
        part = parse(Original, run.read(str(file.relative_to(run.path))), str(file))
        whole.behaviour |= part.behaviour
        whole.tests |= part.tests
        whole.files |= part.files
    return whole


class FixVetter:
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

    async def save_original(self, plan: Plan, findings: Sequence[Finding], folder: RunFolder) -> None:
        """Answers are observed only where a program must change, since that takes some seconds a link."""
        system, sources = self._system, self._sources
        in_programs = [f for f in findings if f.cause in IN_PROGRAMS]
        subjects = {one for f in in_programs for one in (f.subject, f.target) if one in system.workloads}
        callers = {caller for subject in subjects for caller in system.callers_of(subject)}
        await self._checks.observe(plan, sorted((subjects | callers) - self._stand_ins))
        files = {
            host: {name: digest(text) for name, text in sources.files_of(source).items()}
            for host, source in sources.of.items()
        }
        original = Original(behaviour=self._checks.before, tests=tests_of(sources, sources.of), files=files)
        if original != Original():
            folder.write(ORIGINAL.format(digest(sorted(original.behaviour))), original.model_dump_json(exclude_none=True) + "\n")

    async def vet(self, plan: Plan, earlier: RunFolder) -> Vetting:
        if (original := saved_original(earlier)) == Original():
            return Vetting([], [NOTHING_SAVED])
        before, tests, notes = {}, {}, []
        for host, behaviour in original.behaviour.items():
            if workload := self._system.find(host):
                before[workload.subject] = behaviour
            else:
                notes.append(f"{host} is gone, so its answers were not compared.")
        for host, digests in original.files.items():
            emptied = {}
            if source := self._sources.of.get(host):
                files = self._sources.files_of(source).items()
                changed = {name: text for name, text in files if digests.get(name) != digest(text)}
                notes += await self._deploy(
                    source, {n: t for n, t in changed.items() if not source.is_test(n)}
                )
                # A new file of tests could switch the others off, so it is emptied.
                new_tests = (name for name in changed if name not in digests and source.is_test(name))
                emptied = {place_of_test(source, name): "" for name in new_tests}
            else:
                notes.append(f"The source of {host} is no longer known, so only its image was tried.")
            if (its_tests := original.tests.get(host)) and self._runs_itself(host):
                tests[host] = its_tests.model_copy(update={"files": emptied | its_tests.files})
        return Vetting(await self._checks.objections(plan, before, tests), notes)

    def _runs_itself(self, host: str) -> bool:
        is_down = self._system.reach([host]) & self._pool.down
        return host in self._system.workloads and host not in self._stand_ins and not is_down

    async def _deploy(self, source: WorkloadSource, changed: Mapping[str, str]) -> list[str]:
        """Lays over the image the changed files that it does not have yet. Gives notes."""
        host = source.workload
        if not (changed and self._runs_itself(host)):
            return []
        others = sorted(name for name in changed if why_no_overlay(source, [name]))
        notes = [ONLY_IF_BUILT.format(host, ", ".join(others))] if others else []
        lacking = {}
        async with self._pool.borrow(set(), [host]) as slot:
            for name, text in changed.items():
                path = source.place_of(name) or name
                if name not in others and await compare_with_image(slot.copy, source, path, text) != "same":
                    lacking[name] = text
        if lacking:
            await self._deployer.ask_consent("\n".join(lacking))
            self._deployer.not_in_image[host] = lacking
            for slot in self._pool.slots:
                slot.renew(host)
            notes.append(f"These changed files were laid over the image of {host}: {', '.join(lacking)}.")
        return notes
