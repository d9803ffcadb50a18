"""Manifests on a cluster, as a subject of the cycle."""

from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from seatrial.core.errors import InputError
from seatrial.core.finding import Repair
from seatrial.core.history import History
from seatrial.core.plan import Plan, Scenario
from seatrial.core.record import Fact, Substitution
from seatrial.core.tasks import together
from seatrial.cycle.protocols import Stage
from seatrial.kube.baseline import Baseline
from seatrial.kube.battery import left_untried
from seatrial.kube.cluster import marks
from seatrial.kube.cluster.api import Address, connect
from seatrial.kube.cluster.capacity import usable_nodes, zone_of
from seatrial.kube.cluster.fleet import Fleet
from seatrial.kube.cluster.inspection import Inspection
from seatrial.kube.cluster.isolation import left_out
from seatrial.kube.cluster.ledger import Entry
from seatrial.kube.cluster.measurements import Measurements
from seatrial.kube.cluster.permissions import permitted_faults
from seatrial.kube.cluster.pods import Pod
from seatrial.kube.cluster.removal import remove
from seatrial.kube.delivery import Delivery
from seatrial.kube.faults import KINDS, ON_CLUSTERS, runnable
from seatrial.kube.fields import Body
from seatrial.kube.repairs.catalogue import by_host
from seatrial.kube.scenarios import check_plan
from seatrial.kube.settings import Settings
from seatrial.kube.system import System

SHARED_PROCESSES = (
    "So that a container can be crashed, each pod of the copy shares its process namespace. No program is "
    "PID 1 there, so one with no handler for SIGTERM stops at once, where in production it would ignore it."
)


@asynccontextmanager
async def on_cluster(
    source: Path,
    system: System,
    settings: Settings,
    address: Address,
    say: Callable[[str], None],
    *,
    tidy: bool,
) -> AsyncIterator["OnCluster"]:
    """Without `tidy` the copies are left standing, for a cluster that is about to be thrown away."""
    async with connect(address) as api:
        faults = await permitted_faults(api, system, settings, address.context)
        nodes = await usable_nodes(api)
        entry = Entry.begin(address)
        fleet = Fleet(api, entry, system, settings, say)
        try:
            yield OnCluster(source, system, settings, fleet, faults, nodes)
        finally:
            await fleet.close()
            if tidy:
                say("Removing the copies")
                await remove(api, entry)
            else:
                entry.forget()


class OnCluster(Delivery):
    def __init__(
        self,
        source: Path,
        system: System,
        settings: Settings,
        fleet: Fleet,
        faults: set[str],
        nodes: list[Body],
    ) -> None:
        super().__init__(source, system)
        self._fleet, self._settings = fleet, settings
        self.inspection = Inspection(system, fleet)
        self._carried: dict[str, Sequence[Repair]] = {}
        self._measurements = Measurements(system, len(nodes))
        self._faults, self._nodes = faults, nodes
        self._targets: list[str] = []
        self._baseline: Baseline | None = None
        self._subjects = {marks.tag(subject): subject for subject in system.workloads}
        self._substitutions: dict[tuple[str, str], Substitution] = {}
        for kind in settings.faults:
            if kind in KINDS:
                self._check_fault(kind)
        self._crashes = "crash" in faults and bool({"crash", "all"} & set(settings.faults or ["all"]))

    def check(self, plan: Plan) -> None:
        check_plan(plan)
        kinds = [fault.kind for scenario in plan.scenarios for _, fault in scenario.timed_faults]
        for kind in kinds:
            self._check_fault(kind)
        if not self._fleet.berths:
            self._crashes = "crash" in kinds

    async def deploy(self, targets: Collection[str]) -> None:
        self._targets = [workload.subject for workload in map(self._system.find, targets) if workload]
        await self._fleet.launch(self._nodes, self._note_substitutes, share_processes=self._crashes)
        await self._fleet.measure(self._targets)

    async def baseline(self) -> Baseline:
        self._baseline = Baseline(
            targets=self._targets,
            probes=self._fleet.probes,
            silent=self._fleet.silent,
            start_seconds=self._fleet.start_seconds,
            substituted={subject for subject, _ in self._substitutions},
            stand_ins=frozenset(one.subject for one in self._substitutions.values() if self._stands_in(one)),
            unstarted=frozenset(self._fleet.unstarted),
            faults=runnable(self._faults, len(self._nodes)),
            nodes=len(self._nodes),
            zones=len(set(filter(None, map(zone_of, self._nodes)))),
            kube_version=self._settings.kube_version,
        )
        return self._baseline

    def stage(self, plan: Plan, scenario: Scenario, attempt: int) -> AbstractAsyncContextManager[Stage]:
        return self._fleet.stage(plan, scenario, attempt)

    async def adopt(self, target: str, repairs: Sequence[Repair]) -> None:
        hosts = by_host(self._system, [*self._carried.get(target, []), *repairs])
        self._carried[target] = repairs
        hosted = by_host(self._system, [repair for some in self._carried.values() for repair in some])
        await together(
            berth.adopt(host, hosted.get(host, [])) for berth in self._fleet.berths for host in hosts
        )

    async def vet(self, plan: Plan) -> None:
        await self.inspection.vet(plan)

    async def try_probes(self, plan: Plan) -> None:
        await self.inspection.vet(plan, paths_too=True)

    async def behaviour(self, plan: Plan, repairs: Sequence[Repair]) -> dict[str, str]:
        return await self.inspection.behaviour(plan, repairs)

    async def answer(self, service: str) -> str:
        return await self.inspection.answer(service)

    def logs(self, target: str) -> list[str]:
        return self.inspection.logs.get(target, [])

    def learn(self, scenario: Scenario, history: History) -> None:
        self._measurements.learn(scenario, history)

    def facts(self) -> list[Fact]:
        return self._measurements.facts()

    def substitutions(self) -> list[Substitution]:
        return [self._substitutions[key] for key in sorted(self._substitutions)]

    def notes(self) -> list[str]:
        notes = [SHARED_PROCESSES] if self._crashes else []
        if skipped := left_out(self._system):
            notes.append(f"Left out of the copy: {', '.join(f'{m.kind}/{m.name}' for m in skipped)}.")
        if shallow := sorted(name for name, probe in self._fleet.probes.items() if probe.type == "tcp"):
            notes.append(
                f"Probed by TCP connect alone, which shows an open port and no more: {', '.join(shallow)}."
            )
        notes += left_untried(self._system, self._baseline, self._settings) if self._baseline else []
        if forbidden := sorted(set(ON_CLUSTERS) - self._faults):
            notes.append(f"Not allowed here, so not tried: {', '.join(forbidden)}.")
        return notes

    def _check_fault(self, kind: str) -> None:
        if KINDS[kind].only_on == "model":
            raise InputError(f"the fault {kind} runs only on the model; leave out --lab and --context")
        if kind not in self._faults:
            hint = (
                "cordons a node, so it needs --allow-node-faults"
                if KINDS[kind].cordons
                else "is not permitted here"
            )
            raise InputError(f"the fault {kind} {hint}")

    def _stands_in(self, one: Substitution) -> bool:
        serving = self._system.workloads[one.subject].serving
        return one.kind == "stand-in" and any(container["name"] == one.part for container in serving)

    def _note_substitutes(self, old: Pod | None, new: Pod | None) -> None:
        if old is None and new and (subject := self._subjects.get(new.group)):
            for container, how in new.substitutes.items():
                self._substitutions[subject, container] = Substitution(
                    subject=subject,
                    part=container,
                    original=how["image"],
                    kind=how["kind"],
                    detail=how["detail"],
                )
