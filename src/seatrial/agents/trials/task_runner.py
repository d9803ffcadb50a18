"""Runs one task on the app, behind the proxy, and says how it went."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from seatrial.agents.apps import asking, checks
from seatrial.agents.apps.hosting import HostedServer, expand_command
from seatrial.agents.apps.servers import AppServer, AppServers
from seatrial.agents.faults.catalogue import KINDS
from seatrial.agents.faults.context import TaskState
from seatrial.agents.faults.fault import APP
from seatrial.agents.guards.context import TASK_HEADER
from seatrial.agents.proxy.session import RunOptions, TaskSession
from seatrial.agents.settings import Task
from seatrial.agents.stack import AgentStack
from seatrial.agents.topology.identifier import AgentIdentifier
from seatrial.agents.trials import recovery
from seatrial.agents.trials.deadline import Deadline
from seatrial.agents.trials.expected_calls import ExpectedCalls
from seatrial.agents.trials.judge import Judge
from seatrial.agents.trials.task_run import Answer, TaskRun
from seatrial.core.concurrency import background
from seatrial.core.outcome import TaskResult
from seatrial.core.redaction.secrets import hide_credentials
from seatrial.cycle.limiter import TrialLimiter
from seatrial.local.forking.preloader import FORKS, Preloader, can_be_forked, through_a_client

LONGEST_ANSWER = 4000
"""How much of an answer is saved. The checks see all of it."""
LOG_LINES = 25
LOG_SECONDS = 0.05
QUIET = 2.0
MOST_WAITING = 256


class TaskRunner:
    def __init__(self, stack: AgentStack, identifier: AgentIdentifier) -> None:
        self.stack, self.identifier, self._settings = stack, identifier, stack.settings
        self.unbooked: list[tuple[str, tuple[int, int]]] = []
        """Input and output tokens, by language model, that have not been added to the run's cost yet."""
        self.preloader = Preloader(stack.processes, stack.scratch / FORKS)
        stack.exits.push_async_callback(self.preloader.turn_off)
        server = self._settings.server
        self.servers = AppServers(stack, server, self.preloader.root) if server else None
        self._expected_calls, self._judge = ExpectedCalls(), Judge(self._settings.judge_model)
        self._limiter = TrialLimiter(MOST_WAITING)
        self._latest_address = ""
        """The id in the addresses that the app of the latest run had."""
        self.allow(1)

    def allow(self, at_once: int) -> None:
        self.at_once, self._slots = at_once, asyncio.Semaphore(at_once)

    @property
    def has_instances(self) -> bool:
        return bool(self.servers and self.servers.has_instances)

    async def use_instances(self) -> None:
        """Stops the servers. From now on, tasks that overlap each have an instance of their own."""
        if self.servers:
            # A run that hangs keeps its instance, and gives up its slot.
            await self.servers.use_instances(2 * self.at_once if self.at_once > 1 else 0)

    async def preload(self) -> None:
        """Imports what the latest run did, so that later ones are forked."""
        await self.preloader.preload()
        if self.preloader.has_forked:
            self.stack.router.imported_in.add(self._latest_address)
            await self.use_instances()

    async def server_in(self, folder: Path) -> None:
        """Raises if the app is a server that does not start in this folder."""
        async with self._server(folder) as server:
            if server:
                await server.hosted.ready()

    def _server(self, folder: Path) -> AbstractAsyncContextManager[AppServer | None]:
        return self.servers.take(folder) if self.servers else nullcontext()

    @asynccontextmanager
    async def _slot(self, *, alone: bool) -> AsyncIterator[Callable[[], None]]:
        """Waits for a free slot.

        Yields a function that frees it early, since a run that hangs uses no CPU.
        """
        slots, held = self._slots, True

        def release() -> None:
            nonlocal held
            if held:
                held = False
                slots.release()

        await slots.acquire()
        try:
            async with self._limiter.take(alone=alone or self.at_once == 1):
                yield release
        finally:
            release()

    async def run(
        self, task: Task, options: RunOptions, folder: Path | None = None, *, then: RunOptions | None = None
    ) -> TaskRun:
        """With `then`, the task is run again in that way, to see whether the server has recovered."""
        folder = folder or self.stack.folder
        is_inside_a_server = self._settings.server and any(
            KINDS[fault.kind].inside and fault.matches("Tool", name)
            for fault in options.faults
            for name in options.state.reached
        )
        specs = [KINDS[fault.kind] for fault in options.faults]
        ends_a_shared_session = self._settings.server and any(spec.afterwards for spec in specs)
        alone = bool(is_inside_a_server or ends_a_shared_session) or any(spec.kills_process for spec in specs)
        alone, was_shared = (False, False) if self.has_instances else (alone, self.at_once > 1 and not alone)
        async with self._slot(alone=alone) as release, self._server(folder) as server:

            def again_with(options: RunOptions) -> recovery.RunAgain:
                return lambda task, thread: self._run(task, options, folder, server, thread=thread)

            # Alone, a run that hangs keeps its slot, or the next would meet the server before it is checked.
            keeps_slot = then and not (was_shared or self.has_instances)
            run = await self._run(task, options, folder, server, on_hang=None if keeps_slot else release)
            if then and server and run.session.landings:
                await recovery.check_server(run, task, again_with(then), server.hosted, was_shared=was_shared)
                if recovery.SHARED_SERVER_BROKE in run.session.problems:
                    self.at_once = 1
            admission = self._settings.admission
            has_failed = run.session.landings and run.result.outcome(admission) == "failed-openly"
            if self._settings.has_threads and has_failed and not run.session.problems:
                no_fault = replace(options, faults=(), state=TaskState(), loosely=True)
                await recovery.check_thread(run, task, again_with(no_fault), admission)
        return run

    async def _run(
        self,
        task: Task,
        options: RunOptions,
        folder: Path,
        server: AppServer | None,
        *,
        on_hang: Callable[[], None] | None = None,
        thread: str = "",
    ) -> TaskRun:
        stack, (hosted, instance) = self.stack, server or (None, "")
        await stack.ready()
        if hosted:
            await hosted.ready()

        def kill(target: str) -> bool:
            victim = hosted if target == APP else stack.hosted.get(target.partition("/")[2])
            return bool(victim and victim.kill())

        options = replace(
            options, state=replace(options.state, kill=kill, end_session=stack.router.ended_sessions.add)
        )
        session = TaskSession(self.identifier, options, on_hang or (lambda: None), thread)
        if not thread:
            await self._reset(session, folder)
        stack.router.running[session.id], self._latest_address = session, instance or session.id
        if instance:
            stack.router.instances[instance] = session.id
        servers_log = hosted.watch_log() if hosted else list
        try:
            run = await self._within_limits(task.input, options, session, folder, hosted)
        finally:
            others = len(stack.router.running) > 1
            del stack.router.running[session.id]
            stack.router.finished.add(session.id)
            if instance:
                stack.router.instances[instance] = ""
            session.over.set()
            shutil.rmtree(stack.scratch / session.id, ignore_errors=True)
            self._book(session)
        shared = [*stack.hosted.values(), *([hosted] if hosted and not instance else [])]
        if others and any(one.has_died for one in shared):
            session.problems["a server that several tasks shared has died"] = None
            self.at_once = 1
        if hosted and run.result.ended == "failed" and (instance or not others):
            # Many servers log a failure only after they have answered.
            await asyncio.sleep(LOG_SECONDS)
            run.result.log = servers_log()
        # The judge's tokens are not the app's.
        run.result.calls, run.result.tokens = session.calls, session.tokens
        if run.result.ended == "answered":
            await self._check(task, run, folder)
        elif run.result.ended != "failed":
            await self._end_abandoned_work(session, server)
        self._scrub(run.result, session)
        return run

    def _book(self, session: TaskSession) -> None:
        self.unbooked += session.paid.items()
        session.paid.clear()

    async def _reset(self, session: TaskSession, folder: Path) -> None:
        if hook := self._settings.reset:
            env = self.stack.direct_env | {"SEATRIAL_THREAD": session.thread}
            with self.stack.setup.for_a_reset(folder) as folders:
                for cwd in folders:
                    ended = await self.stack.processes.run(
                        expand_command(hook), cwd, env, "", checks.CHECK_SECONDS
                    )
                    if ended.trouble:
                        session.problems[f"the reset hook failed: {ended.trouble}"] = None

    async def _within_limits(
        self,
        turns: Sequence[str],
        options: RunOptions,
        session: TaskSession,
        folder: Path,
        server: HostedServer | None,
    ) -> TaskRun:
        late = f"no answer within {options.seconds:g} s"
        run = TaskRun(TaskResult(ended="timed-out", detail=late), session)
        deadline = Deadline(session, options.seconds, self.stack)

        async def converse() -> None:
            try:
                for text in turns:
                    if server:
                        answer = await self._ask_server(text, session, server)
                    else:
                        answer = await self._ask_command(text, session, folder, deadline)
                    run.answers.append(Answer(session.now, answer))
                run.result = TaskResult(ended="answered", answer=answer)
            except asking.AppFailed as error:
                run.result = TaskResult(ended="failed", detail=str(error), log=error.log)
            except asking.AnswerTooLarge:
                run.result = TaskResult(ended="over-budget", detail="it flooded its output")

        async def overspend() -> None:
            await session.over.wait()

        session.begin()
        async with background(converse()) as conversing, background(overspend()) as overspent:
            await deadline.wait((conversing, overspent))
            if conversing.done():
                conversing.result()
            seconds = session.now
        if deadline.hang_is_certain:
            run.result.detail += ", since it waits with no timeout that short"
            seconds = options.seconds + session.start_seconds
        if session.overspent:
            run.result = TaskResult(ended="over-budget", detail=f"it was stopped after {session.overspent}")
        run.result.seconds = round(seconds + session.replayed_seconds, 3)
        return run

    async def _ask_server(self, text: str, session: TaskSession, server: HostedServer) -> str:
        assert self._settings.server
        task_id = {TASK_HEADER: session.id, "traceparent": f"00-{session.id}-{session.id[:16]}-01"}
        if server.is_cold:
            self._begin_start(session)
        answer = await asking.ask(
            self.stack.client, server.url, self._settings.server, text, session.thread, task_id
        )
        server.is_cold = False
        session.end_start()
        return answer

    def _begin_start(self, session: TaskSession) -> None:
        # The user's own limit is on the whole run.
        if not self._settings.timeout:
            session.starting_since = session.now

    async def _ask_command(self, text: str, session: TaskSession, folder: Path, deadline: Deadline) -> str:
        env = self.stack.env_for(session.id) | {"SEATRIAL_THREAD": session.thread}
        command = expand_command(self._settings.command or ())
        if self.preloader.is_on and can_be_forked(command):
            command = through_a_client(command, self.preloader.root)
        self._begin_start(session)
        ended = await self.stack.processes.run(
            command, folder, env, text, None, lambda process: setattr(deadline, "process", process)
        )
        session.end_start()
        if ended.how == "flooded":
            raise asking.AnswerTooLarge
        if ended.trouble:
            raise asking.AppFailed(ended.trouble, ended.log)
        return ended.output.strip()

    async def _check(self, task: Task, run: TaskRun, folder: Path) -> None:
        result, session = run.result, run.session
        env = self.stack.direct_env | {"SEATRIAL_THREAD": session.thread}
        runs_a_program = task.expect.command or task.expect.python
        try:
            with self.stack.setup.for_a_check(folder) if runs_a_program else nullcontext(folder) as cwd:
                result.unmet = await checks.unmet(
                    self._settings, task.expect, result.answer, self.stack.processes, cwd, env
                )
            result.unmet += self._expected_calls.unmet(task.expect, session)
            # The judge is paid for, so it is asked last, and only if it can change the outcome.
            result.unmet = result.unmet or await self._judge.unmet(task, result.answer, session)
        except checks.CheckFailed as error:
            session.problems[str(error)] = None
        finally:
            self._book(session)

    async def _end_abandoned_work(self, session: TaskSession, server: AppServer | None) -> None:
        """A server may still be working on the task, and its calls would be counted as the next task's."""
        if server and server.instance:
            await server.hosted.stop()
        elif session.saw_unnamed_call and self.at_once == 1:
            workers = [
                server and server.hosted,
                *(self.stack.hosted.get(name) for name in self._settings.peers),
            ]
            for worker in filter(None, workers):
                await worker.stop()
            if not all(worker.is_ours for worker in workers if worker):
                await self.stack.router.drain(QUIET, 10 * QUIET)

    def _scrub(self, result: TaskResult, session: TaskSession) -> None:
        scrub = self.stack.router.secrets.scrub
        result.id = session.id[:12]
        result.answer, result.detail = scrub(result.answer)[:LONGEST_ANSWER], scrub(result.detail)
        result.unmet, result.refusals = list(map(scrub, result.unmet)), list(map(scrub, session.refusals))
        # A secret may span lines, as a private key does.
        log = hide_credentials(scrub("\n".join(result.log)))
        result.log = [line[:300] for line in log.splitlines()[-LOG_LINES:]]
        result.guard_seconds = round(session.guard_seconds, 4)
