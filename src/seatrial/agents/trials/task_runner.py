"""Runs one task on the app, behind the proxy, and says how it went."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial.agents.apps import asking, checks
from seatrial.agents.apps.hosting import HostedServer, expand_command
from seatrial.agents.faults.catalogue import KINDS
from seatrial.agents.faults.fault import APP
from seatrial.agents.guards.context import TASK_HEADER
from seatrial.agents.proxy.router import SHARED
from seatrial.agents.proxy.session import RunOptions, TaskSession
from seatrial.agents.settings import Task
from seatrial.agents.stack import AgentStack
from seatrial.agents.topology.identifier import AgentIdentifier
from seatrial.core.concurrency import background
from seatrial.core.outcome import TaskResult
from seatrial.core.redaction.secrets import hide_credentials
from seatrial.cycle.limiter import TrialLimiter

LONGEST_ANSWER = 4000
"""How much of an answer is saved. The checks see all of it."""
LOG_LINES = 25
LOG_SECONDS = 0.05
QUIET = 2.0
MOST_WAITING = 256


@dataclass
class TaskRun:
    result: TaskResult
    session: TaskSession
    recovered: bool = False
    """The server was seen to answer rightly after this run's fault."""


class TaskRunner:
    def __init__(self, stack: AgentStack, identifier: AgentIdentifier) -> None:
        self.stack, self.identifier, self._settings = stack, identifier, stack.settings
        self.unbooked: list[tuple[str, tuple[int, int]]] = []
        """Input and output tokens, by language model, that have not been added to the run's cost yet."""
        self._servers: dict[Path, HostedServer] = {}
        self._limiter = TrialLimiter(MOST_WAITING)
        self.allow(1)

    def allow(self, at_once: int) -> None:
        self.at_once, self._slots = at_once, asyncio.Semaphore(at_once)

    async def server_in(self, folder: Path) -> HostedServer | None:
        if not (server := self._settings.server):
            return None
        if folder not in self._servers:
            self._servers[folder] = self.stack.host("the app", server.url, server.start, folder)
            self._servers[folder].env = self.stack.env_for(SHARED)
        await self._servers[folder].ready()
        return self._servers[folder]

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
        alone = bool(is_inside_a_server) or any(KINDS[fault.kind].kills_process for fault in options.faults)
        was_shared = self.at_once > 1 and not alone
        async with self._slot(alone=alone) as release:
            # Alone, a run that hangs keeps its slot, or the next would meet the server before it is checked.
            on_hang = release if was_shared or not then else lambda: None
            run = await self._run(task, options, folder, on_hang)
            if then and run.session.landings:
                await self._check_recovery(run, task, then, folder, was_shared=was_shared)
        return run

    async def _run(
        self, task: Task, options: RunOptions, folder: Path, on_hang: Callable[[], None]
    ) -> TaskRun:
        stack = self.stack
        await stack.ready()
        server = await self.server_in(folder)

        def kill(target: str) -> bool:
            hosted = server if target == APP else stack.hosted.get(target.partition("/")[2])
            return bool(hosted and hosted.kill())

        session = TaskSession(
            self.identifier, replace(options, state=replace(options.state, kill=kill)), on_hang
        )
        await self._reset(session, folder)
        stack.router.running[session.id] = session
        servers_log = server.watch_log() if server else list
        try:
            result = await self._within_limits(task.input, options, session, folder, server)
        finally:
            others = len(stack.router.running) > 1
            del stack.router.running[session.id]
            stack.router.finished.add(session.id)
            session.over.set()
            shutil.rmtree(stack.scratch / session.id, ignore_errors=True)
            self.unbooked += session.paid.items()
        if others and any(hosted and hosted.has_died for hosted in (server, *stack.hosted.values())):
            session.problems["a server that several tasks shared has died"] = None
            self.at_once = 1
        if server and result.ended == "failed" and not others:
            # Many servers log a failure only after they have answered.
            await asyncio.sleep(LOG_SECONDS)
            result.log = servers_log()
        await self._check(task, result, session, folder, server)
        return TaskRun(self._scrubbed(result, session), session)

    async def _check_recovery(
        self, run: TaskRun, task: Task, options: RunOptions, folder: Path, *, was_shared: bool
    ) -> None:
        """A task may fail by chance. The server is blamed if it fails twice, and a restart mends it."""

        async def failure() -> str:
            again = await self._run(task, options, folder, lambda: None)
            # The trial is then inconclusive, whatever is made of this run.
            run.session.problems |= again.session.problems
            result = again.result
            return "" if (outcome := result.outcome()) == "correct" else result.describe(outcome)

        if not (how := await failure() and await failure()):
            run.recovered = True
            return
        await (server := self._servers[folder]).stop()
        if was_shared:
            run.session.problems["a server that several tasks shared has stopped working"] = None
            self.at_once = 1
        elif server.is_ours and await failure():
            run.session.problems[f"with no fault, and after a restart, the task {how}"] = None
        else:
            run.result.broken_after = how

    async def _reset(self, session: TaskSession, folder: Path) -> None:
        if hook := self._settings.reset:
            env = self.stack.direct_env | {"SEATRIAL_THREAD": session.id}
            ended = await self.stack.processes.run(
                expand_command(hook), folder, env, "", checks.CHECK_SECONDS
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
    ) -> TaskResult:
        result = TaskResult(ended="timed-out", detail=f"no answer within {options.seconds:g} s")

        async def converse() -> None:
            nonlocal result
            try:
                for text in turns:
                    answer = await self._turn(text, session, folder, server)
                result = TaskResult(ended="answered", answer=answer)
            except asking.AppFailed as error:
                result = TaskResult(ended="failed", detail=str(error), log=error.log)
            except asking.AnswerTooLarge:
                result = TaskResult(ended="over-budget", detail="it flooded its output")

        async def overspend() -> None:
            await session.over.wait()

        session.begin()
        async with background(converse()) as conversing, background(overspend()) as overspent:
            await asyncio.wait(
                (conversing, overspent), timeout=options.seconds, return_when=asyncio.FIRST_COMPLETED
            )
            if conversing.done():
                conversing.result()
            seconds = session.now
        if session.overspent:
            result = TaskResult(ended="over-budget", detail=f"it was stopped after {session.overspent}")
        result.seconds = round(seconds + session.replayed_seconds, 3)
        return result

    async def _turn(self, text: str, session: TaskSession, folder: Path, server: HostedServer | None) -> str:
        if server and self._settings.server:
            task_id = {TASK_HEADER: session.id, "traceparent": f"00-{session.id}-{session.id[:16]}-01"}
            return await asking.ask(
                self.stack.client, server.url, self._settings.server, text, session.id, task_id
            )
        env = self.stack.env_for(session.id) | {"SEATRIAL_THREAD": session.id}
        ended = await self.stack.processes.run(
            expand_command(self._settings.command or ()), folder, env, text, None
        )
        if ended.how == "flooded":
            raise asking.AnswerTooLarge
        if ended.trouble:
            raise asking.AppFailed(ended.trouble, ended.log)
        return ended.output.strip()

    async def _check(
        self, task: Task, result: TaskResult, session: TaskSession, folder: Path, server: HostedServer | None
    ) -> None:
        if result.ended == "answered":
            env = self.stack.direct_env | {"SEATRIAL_THREAD": session.id}
            try:
                result.unmet = await checks.unmet(
                    self._settings, task.expect, result.answer, self.stack.processes, folder, env
                )
            except checks.CheckFailed as error:
                session.problems[str(error)] = None
        elif session.saw_unnamed_call and result.ended != "failed" and self.at_once == 1:
            # A server may still be working on this task, and its calls would be counted as the next task's.
            workers = [server, *(self.stack.hosted.get(name) for name in self._settings.peers)]
            for worker in filter(None, workers):
                await worker.stop()
            if not all(worker.is_ours for worker in workers if worker):
                await self.stack.router.drain(QUIET, 10 * QUIET)

    def _scrubbed(self, result: TaskResult, session: TaskSession) -> TaskResult:
        scrub = self.stack.router.secrets.scrub
        result.id, result.calls, result.tokens = session.id[:12], session.calls, session.tokens
        result.answer, result.detail = scrub(result.answer)[:LONGEST_ANSWER], scrub(result.detail)
        result.unmet, result.refusals = list(map(scrub, result.unmet)), list(map(scrub, session.refusals))
        # A secret may span lines, as a private key does.
        log = hide_credentials(scrub("\n".join(result.log)))
        result.log = [line[:300] for line in log.splitlines()[-LOG_LINES:]]
        result.guard_seconds = round(session.guard_seconds, 4)
        return result
