"""The environment in which the cycle runs trials of an agent app."""

from collections import Counter
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from seatrial.agents.app_files import AppFiles
from seatrial.agents.faults.catalogue import KINDS, param_warnings
from seatrial.agents.faults.fault import PROVIDER, AgentFault
from seatrial.agents.original import OriginalApp, Snapshot
from seatrial.agents.planning import heuristics
from seatrial.agents.planning.repairs import EDIT, policy_with
from seatrial.agents.planning.rotation import TaskRotation
from seatrial.agents.planning.scenarios import (
    NO_CALL,
    check_plan,
    faults_of,
    landable,
    landing_points,
    tasks_for,
    unsupported,
)
from seatrial.agents.trials import vetting
from seatrial.agents.trials.cases import BrokenRun
from seatrial.agents.trials.pairs import AppVariant, Pairs
from seatrial.agents.trials.screening import Screening
from seatrial.agents.trials.spending import Spending
from seatrial.core.documents import digest
from seatrial.core.errors import InputError
from seatrial.core.finding import Finding, Repair, variant_of
from seatrial.core.history import History
from seatrial.core.judge import judge
from seatrial.core.plan import Plan, Scenario
from seatrial.core.record import Record, Substitution
from seatrial.cycle.capabilities import ObservesBehaviour, ReportsSubstitutions, VetsFixes, Vetting
from seatrial.cycle.objections import Screened, ScreensRepairs
from seatrial.cycle.protocols import (
    CompletedTrial,
    DeferredTrial,
    Environment,
    ReservedTrial,
    Workspace,
)
from seatrial.store.run_folder import RunFolder

MOST_COMPARED = 3
MOST_VETTED = 12


@dataclass
class AgentWorkspace(Workspace):
    source: AppFiles

    def undeliverable(self, repairs: Sequence[Repair]) -> dict[str, str]:
        try:
            self.source.edited(repairs)
        except InputError as error:
            last_edit = [repair for repair in repairs if repair.kind == EDIT][-1]
            return {last_edit.target: str(error)}
        return {}

    def deliver(self, repairs: Sequence[Repair], folder: Path) -> None:
        self.source.deliver(repairs, folder)


@dataclass
class AgentEnvironment(
    Environment[list[AgentFault]], ObservesBehaviour, ReportsSubstitutions, ScreensRepairs, VetsFixes
):
    pairs: Pairs
    source: AppFiles
    spending: Spending
    record: Record
    kinds: Sequence[str]
    """The kinds of fault to try. If it is empty, the default ones are tried."""
    snapshot: Snapshot
    plan: Plan | None = None
    breaks: dict[str, BrokenRun] = field(default_factory=dict)
    """The smallest broken run of each scenario."""
    _targets: Collection[str] = ()
    _tasks: dict[AgentFault, list[int]] = field(default_factory=dict)
    """For each fault, the numbers of the tasks on which it can land."""
    _adopted: dict[str, Sequence[Repair]] = field(default_factory=dict)
    _folders: dict[str, Path] = field(default_factory=dict)
    _rotations: dict[str, TaskRotation] = field(default_factory=dict)
    _repetitions: Counter[tuple[str, int, str]] = field(default_factory=Counter)

    def check(self, plan: Plan) -> None:
        check_plan(plan, self.pairs.baseline.graph)

    async def deploy(self, targets: Collection[str]) -> None:
        self._targets = targets

    async def baseline(self) -> list[AgentFault]:
        """Returns the faults that can land."""
        faults, left_out = await landable(
            self.pairs.baseline.graph, self.pairs.healthy, self.kinds, self._targets
        )
        self._tasks |= faults
        self.record.unsupported += [
            f"{one.target} {one.kind}: {why}" for one, why in left_out if why != NO_CALL
        ]
        # Most apps have many of these, such as each agent with no tool, so they share a line.
        if unreached := [f"{fault.target} {fault.kind}" for fault, why in left_out if why == NO_CALL]:
            self.record.unsupported.append(f"{', '.join(unreached)}: {NO_CALL}")
        accounted = {fault.kind for fault in faults} | {fault.kind for fault, _ in left_out}
        if untried := [kind for kind in self.kinds if kind not in accounted]:
            self.record.notes.append(
                f"Not tried, since no target of this run is of a type that takes them: {', '.join(untried)}."
            )
        return list(faults)

    async def _tasks_for(self, fault: AgentFault) -> list[int]:
        """A saved or edited plan may have faults that the baseline did not rehearse."""
        if fault not in self._tasks:
            self._tasks[fault] = await tasks_for(fault, self.pairs.healthy, self.pairs.baseline.graph)
        return self._tasks[fault]

    def _warn_of_ignored_params(self, faults: Iterable[AgentFault]) -> None:
        self.record.notes += [
            warning for warning in param_warnings(faults) if warning not in self.record.notes
        ]

    async def prepare(self, plan: Plan) -> None:
        self.plan = plan
        warnings = dict.fromkeys(heuristics.warning_of(self.source.given.guards))
        self.record.notes += [warning for warning in warnings if warning not in self.record.notes]
        for scenario in plan.scenarios:
            self._warn_of_ignored_params(faults_of(scenario))
            fitting = [set(await self._tasks_for(fault)) for fault in faults_of(scenario)]
            tasks = sorted(set.intersection(*fitting) or self.pairs.healthy)
            seed, repairing = f"{plan.seed} {scenario.name}", self.record.command == "run"
            rotation = self._rotations[scenario.name] = TaskRotation(tasks, seed, hold_out=repairing)
            # A resumed run has trials already.
            for trial in self.record.before(scenario.name):
                if trial.pair and trial.verdict == "broken":
                    rotation.broke(trial.pair.task, 0)

    @property
    def _patch(self) -> list[Repair]:
        return [repair for target in sorted(self._adopted) for repair in self._adopted[target]]

    def _variant(self, number: int, seconds: float) -> AppVariant:
        return AppVariant(
            number=number,
            task=self.pairs.task_runner.stack.settings.tasks[number - 1],
            policy=policy_with(self.source.given, self._patch),
            folder=self._folder_with(self._patch),
            seconds=seconds,
        )

    def _folder_with(self, repairs: Sequence[Repair]) -> Path:
        if not (edits := [repair for repair in repairs if repair.kind == EDIT]):
            return self.source.folder
        if (name := digest(sorted({digest(edit.params) for edit in edits}))) not in self._folders:
            folder = self.pairs.task_runner.stack.scratch / f"copy-{name}"
            self.source.scratch_copy(edits, folder)
            self.pairs.task_runner.stack.setup.originals |= self.source.originals_for_the_setup(edits)
            self._folders[name] = folder
        return self._folders[name]

    @asynccontextmanager
    async def reserve_trial(
        self, plan: Plan, scenario: Scenario, attempt: int
    ) -> AsyncIterator[ReservedTrial]:
        for fault in faults_of(scenario):
            if why := unsupported(self.pairs.baseline.graph, fault):
                if (line := f"{fault.target} {fault.kind}: {why}") not in self.record.unsupported:
                    self.record.unsupported.append(line)
                yield CompletedTrial(History(scenario=scenario.name, problems=[f"unsupported: {why}"]))
                return
        yield DeferredTrial(lambda _: self._trial(plan, scenario, Random(f"{scenario.name} {attempt}")))

    async def _trial(self, plan: Plan, scenario: Scenario, rng: Random) -> History:
        self.spending.keep_within_limit()
        at_once = self.pairs.task_runner.at_once
        graph, rotation = self.pairs.baseline.graph, self._rotations[scenario.name]
        patch_key = variant_of(self._patch)
        if patch_key or self.record.proof:
            number, at = rotation.for_a_proof()
        else:
            number, at = rotation.for_an_experiment(), None
        variant = self._variant(number, scenario.deadline)
        self._repetitions[scenario.name, number, patch_key] += 1
        repetition = self._repetitions[scenario.name, number, patch_key]
        control = await self.pairs.shared_control(variant, repetition)
        faults, seed = faults_of(scenario), rng.getrandbits(32)
        first = faults[0]
        if "at" not in scenario.fault.params and not KINDS[first.kind].params_of(first).is_continuous:
            points = await landing_points(first, control.session, graph) or [1]
            faults[0] = first.model_copy(update={"at": at if at in points else rng.choice(points)})
        run = await self.pairs.faulted(variant, control, faults, seed)
        self.spending.book()
        if self.pairs.task_runner.at_once < at_once:
            # Nothing tells which of the overlapping faults broke the server, so each is tried again alone.
            self.pairs.forget_overlapping_runs()
            return await self._trial(plan, scenario, rng)
        history = self.pairs.history(scenario.name, variant, control, run, faults)
        history.variant = patch_key
        # The cycle judges the trial too, but a replay case needs the runs' recordings, which are only here.
        judged = judge(history, plan)
        if not patch_key and judged.verdict == "broken" and judged.pair and not judged.pair.blocked:
            rotation.broke(number, faults[0].at)
            found = BrokenRun(variant, tuple(faults), seed, control, run)
            if scenario.name not in self.breaks or found.size < self.breaks[scenario.name].size:
                self.breaks[scenario.name] = found
        return history

    async def screen_repairs(
        self, plan: Plan, repairs: Sequence[Repair], findings: Sequence[Finding]
    ) -> Screened:
        def variant(number: int, guards: Sequence[Repair]) -> AppVariant:
            usual = self._variant(number, max(scenario.deadline for scenario in plan.scenarios))
            return replace(usual, policy=policy_with(self.source.given, guards))

        return await Screening(self.pairs, self.spending, plan, variant, self._tasks_for).screen(
            repairs, findings
        )

    async def adopt(self, target: str, repairs: Sequence[Repair]) -> None:
        others = [repair for repair in self._patch if repair.target != target]
        await self.pairs.task_runner.server_in(self._folder_with([*others, *repairs]))
        self._adopted[target] = repairs

    async def observe_behaviour(self, plan: Plan, repairs: Sequence[Repair]) -> dict[str, str]:
        """Runs some tasks with the provider down.

        A correct answer then shows that an edit has written the answers into the app.
        """
        found = {}
        broke = (b.variant.number for b in self.breaks.values() if b.faults[0].target == repairs[0].target)
        for number in list(dict.fromkeys([*broke, *self.pairs.healthy]))[:MOST_COMPARED]:
            variant = self._variant(number, plan.scenarios[0].deadline)
            right = await vetting.answers_with_no_provider(self.pairs, variant)
            found[f"task {number} with its provider down"] = "answered rightly" if right else "not answered"
        return found

    async def save_original(self, plan: Plan, findings: Sequence[Finding], folder: RunFolder) -> None:
        self.snapshot.save(folder)

    async def vet_fix(self, plan: Plan, findings: Sequence[Finding], earlier: RunFolder) -> Vetting:
        """The files were compared before the app first ran. This compares what it does."""
        original, record = OriginalApp.saved_in(earlier), earlier.record()
        broke = self._repeat_what_broke(record, earlier)
        numbers = list(dict.fromkeys([*broke, *self.pairs.healthy]))[:MOST_VETTED]
        variants = [self._variant(number, plan.scenarios[0].deadline) for number in numbers]
        objections = await vetting.canned_answers(self.pairs, self.source, original, variants)
        objections += vetting.new_heuristics(self.source, original, findings, record)
        self.spending.book()
        notes = []
        if shared := [name for name in original.changed_in(self.source.folder) if name in original.shared]:
            notes.append(f"The checks and servers ran with the original of {', '.join(shared)}.")
        return Vetting(objections, notes)

    def _repeat_what_broke(self, record: Record, earlier: RunFolder) -> list[int]:
        """As in `run`, half of a proof's trials are of the tasks and calls that broke. Gives those tasks."""
        numbers = []
        for name, rotation in self._rotations.items():
            for trial in record.before(name):
                if trial.verdict == "broken" and (pair := earlier.history(trial.number).errands):
                    rotation.broke(pair.task, pair.at)
                    numbers.append(pair.task)
        return numbers

    def substitutions(self) -> list[Substitution]:
        stack, found = self.pairs.task_runner.stack, []
        if stack.router.used & set(stack.scripted):
            script = str(stack.settings.scripted_model)
            found.append(
                Substitution(
                    subject=PROVIDER, part="model", original="the model", kind="scripted", detail=script
                )
            )
        for name, service in stack.settings.services.items():
            if service.replay:
                found.append(
                    Substitution(
                        subject=name,
                        part="server",
                        original=name,
                        kind="replayed",
                        detail="from the recording",
                    )
                )
        return found
