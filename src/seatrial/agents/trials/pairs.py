"""One trial: a task with no fault, and the same task with it."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from seatrial.agents.faults.context import Hallucinate, TaskState
from seatrial.agents.faults.corruptions import Corruption
from seatrial.agents.faults.fault import AgentFault
from seatrial.agents.guards.policy import Policy
from seatrial.agents.proxy.recording import RecordedReply
from seatrial.agents.proxy.session import RunOptions
from seatrial.agents.settings import Task
from seatrial.agents.topology.survey import AgentBaseline
from seatrial.agents.trials.conversation import conversation
from seatrial.agents.trials.effects import Effect, EffectComparison, calls_with_effects, effects_of, tool_of
from seatrial.agents.trials.task_run import TaskRun
from seatrial.agents.trials.task_runner import TaskRunner
from seatrial.agents.trials.trace import false_figures, marks_of, trace
from seatrial.core.concurrency import stop
from seatrial.core.documents import digest
from seatrial.core.events import EventKind
from seatrial.core.history import History, TrialEvent
from seatrial.core.outcome import TaskPair

ENOUGH_RECOVERIES = 3


@dataclass(frozen=True, kw_only=True)
class AppVariant:
    """A task, and the version of the app that runs it in one trial."""

    number: int
    task: Task
    policy: Policy
    folder: Path
    seconds: float
    recording: Sequence[RecordedReply] | None = None
    """If this is set, every call is answered from it, and nothing upstream is called."""


def _has_failed(control: asyncio.Task[TaskRun]) -> bool:
    is_over = control.done() and not (control.cancelled() or control.exception())
    return is_over and control.result().result.outcome() != "correct"


@dataclass
class Pairs:
    """Runs the control and the faulted run of trials."""

    task_runner: TaskRunner
    baseline: AgentBaseline
    healthy: dict[int, list[TaskRun]]
    hallucinate: Hallucinate | None = None
    edits_as_released: bool = False
    _recoveries: Counter[str] = field(default_factory=Counter)
    """How often the server has recovered from each fault."""
    _left_broken: set[str] = field(default_factory=set)
    """The faults from which it has once failed to recover. After those it is checked every time."""
    _healthy_effects: defaultdict[int, list[list[Effect]]] = field(default_factory=lambda: defaultdict(list))
    _controls: dict[str, asyncio.Task[TaskRun]] = field(default_factory=dict)
    _shared: dict[str, dict[str, Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for number, runs in self.healthy.items():
            for run in runs:
                self._note_healthy(number, run)

    async def shared_control(self, variant: AppVariant, repetition: int) -> TaskRun:
        """The nth trial of a task has the same control under every fault, so it is paid for once."""
        key = digest(
            variant.number, variant.policy.model_dump(), str(variant.folder), variant.seconds, repetition
        )
        if key not in self._controls:
            self._controls[key] = asyncio.create_task(self.control(variant))
        return await asyncio.shield(self._controls[key])

    def forget_overlapping_runs(self) -> None:
        """A server broke while tasks overlapped, so their controls and recoveries show nothing."""
        self._recoveries.clear()
        self._left_broken.clear()
        self._controls = {key: task for key, task in self._controls.items() if not _has_failed(task)}

    async def close(self) -> None:
        await stop(self._controls.values())

    async def control(self, variant: AppVariant) -> TaskRun:
        run = await self._run(variant, self._options(variant))
        if run.result.outcome() == "correct":
            self._note_healthy(variant.number, run)
        return run

    def _note_healthy(self, number: int, run: TaskRun) -> None:
        """A sampled model may skip or repeat a call in a healthy run, which only many of those show."""
        self._healthy_effects[number].append(calls_with_effects(run.session, self.baseline.graph))

    async def faulted(
        self,
        variant: AppVariant,
        control: TaskRun,
        faults: Sequence[AgentFault],
        seed: int,
        corruption: Corruption | None = None,
    ) -> TaskRun:
        options, graph = self._options(variant), self.baseline.graph
        state = TaskState(
            effects=graph.effects,
            on_the_wire=graph.on_the_wire,
            reached=graph.reached,
            shared=self._shared.setdefault(f"{faults[0].kind} {faults[0].target}", {}),
            hallucinate=self.hallucinate,
            edits_as_released=self.edits_as_released,
            corruption=corruption,
        )
        recording = options.recording if options.offline else [*control.session.recorded, *options.recording]
        # The control's replies serve for the check of recovery too, so that it is not paid for.
        key, then = (
            digest(faults[0].kind, faults[0].target, str(variant.folder), variant.policy.model_dump()),
            None,
        )
        is_in_doubt = key in self._left_broken or self._recoveries[key] < ENOUGH_RECOVERIES
        # The replies of a control that failed would make a sound server fail again.
        has_control = control.result.outcome() == "correct"
        if self.task_runner.stack.settings.server and is_in_doubt and has_control:
            then = replace(options, recording=[*control.session.recorded, *options.recording], loosely=True)
        with_faults = replace(options, faults=faults, seed=seed, state=state, recording=recording)
        run = await self._run(variant, with_faults, then)
        self._recoveries[key] += run.recovered
        if run.result.broken_after and not run.result.only_its_thread:
            self._left_broken.add(key)
        # With a control that failed the pair still counts in the statistics, so it must not pass unjudged.
        if healthy := control if has_control else next(iter(self.healthy.get(variant.number, ())), None):
            self._compare_effects(variant.number, healthy, run)
            run.result.unmet += false_figures(run, healthy)
        return run

    def _compare_effects(self, number: int, control: TaskRun, run: TaskRun) -> None:
        stack, result = self.task_runner.stack, run.result
        comparison = EffectComparison(
            control.session, self._healthy_effects[number], self.baseline.graph, stack.settings.effect_fields
        )
        found = comparison.differences(run.session)
        result.repeated = sorted({*result.repeated, *found.repeated})
        result.wrong_effects = list(map(stack.router.secrets.scrub, found.wrong))
        if result.ended == "answered":
            result.unmet += [f"it did not call {tool} as often as a healthy run" for tool in found.missing]

    def _tool_recordings(self, variant: AppVariant) -> list[RecordedReply]:
        """The survey's replies from services with `replay: true`, which are not called after the survey."""
        runs = [*self.healthy.get(variant.number, [])[:1], *(tried[0] for tried in self.healthy.values())]
        return [
            recorded
            for run in runs
            for recorded in run.session.recorded
            if recorded.service in self._replayed
        ]

    @property
    def _replayed(self) -> set[str]:
        return {name for name, service in self.task_runner.stack.settings.services.items() if service.replay}

    def _options(self, variant: AppVariant) -> RunOptions:
        return RunOptions(
            seconds=variant.seconds,
            calls=self.baseline.calls,
            tokens=self.baseline.tokens,
            policy=variant.policy,
            recording=self._tool_recordings(variant) if variant.recording is None else variant.recording,
            replayed=self._replayed,
            offline=variant.recording is not None,
        )

    async def _run(self, variant: AppVariant, options: RunOptions, then: RunOptions | None = None) -> TaskRun:
        run = await self.task_runner.run(variant.task, options, variant.folder, then=then)
        usual, done = (
            self.baseline.usual.get(variant.number, {}),
            effects_of(run.session, self.baseline.graph),
        )
        run.result.repeated = sorted(
            {tool_of(key) for key, times in done.items() if times > usual.get(key, 1)}
        )
        return run

    def history(
        self, scenario: str, variant: AppVariant, control: TaskRun, run: TaskRun, faults: Sequence[AgentFault]
    ) -> History:
        scrub, session = self.task_runner.stack.router.secrets.scrub, run.session
        landed = [landing.fault for _, landing in session.landings]
        missed = [
            TrialEvent(
                at=0,
                kind=EventKind.MISSED,
                about=fault.target,
                text=f"no call to {fault.target} could take {fault.kind}",
            )
            for fault in faults
            if fault not in landed
        ]
        events = [event.model_copy(update={"text": scrub(event.text)}) for event in session.events[:100]]
        return History(
            scenario=scenario,
            injected_at=round(session.landings[0][0], 3) if landed else 0,
            landed=not missed,
            ended_at=run.result.seconds,
            errands=TaskPair(
                task=variant.number,
                at=faults[0].at,
                control=control.result,
                faulted=run.result,
                trace=list(map(scrub, trace(run, control))),
                conversation=conversation(
                    variant.task.input, run, marks_of(run, control), self.baseline.graph.on_the_wire, scrub
                ),
            ),
            events=[*events, *missed],
            problems=list(map(scrub, control.session.problems | session.problems)),
        )
