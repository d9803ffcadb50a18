"""The runs of one server: at most one is open, and the last that ended is the one that `prove` repeats."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from seatrial.app.mcp.jobs import Job
from seatrial.app.mcp.messages import Call, Reply, Start
from seatrial.app.mcp.pinned import PinnedSettings
from seatrial.app.mcp.process import Worker
from seatrial.app.spec import RunSpec
from seatrial.core.errors import InputError


class Runs:
    def __init__(self, spec: RunSpec, home: Path) -> None:
        self._spec, self._home, self._settings = spec, home, PinnedSettings.read(spec)
        self._run: Worker | None = None
        self._failed_tries: Counter[Path] = Counter()

    async def start(self, only: tuple[str, ...], faults: tuple[str, ...], job: Job) -> Reply:
        if self._run and not self._run.ended:
            raise InputError("a run is open. Call `end_run` before you start another.")
        spec = replace(self._spec, only=only or None, faults=faults or None)
        earlier, self._run = self._run, Worker(self._home)
        try:
            return await self._run.request(Start(spec, self._settings), job)
        finally:
            # A start that was refused does not cost the run that `prove` would repeat.
            if self._run.ended and not self._run.ended.run:
                self._run = earlier

    async def call(self, call: Call, job: Job) -> Reply:
        if self._run is None:
            raise InputError(f"`{call.tool}` needs an open run. Call `start_run` first.")
        if ended := self._run.ended:
            raise InputError(f"`{call.tool}` needs an open run. Call `start_run` first.\n{ended.reply.text}")
        return await self._run.request(call, job)

    async def end(self, job: Job) -> Reply:
        return await self._run.end(job) if self._run else Reply("No run is open.")

    async def prove(self, only: tuple[str, ...], job: Job) -> Reply:
        if self._run is None:
            raise InputError("`prove` repeats a run. Call `start_run` first, before you edit any file.")
        reply = await self._run.end(job)
        if job.is_cancelled:
            return reply
        if not (self._run.ended and (run := self._run.ended.run)):
            raise InputError(f"the run did not finish, so `prove` cannot repeat it: {reply.text}")
        start = Start(
            replace(self._spec, only=only or None), self._settings, run, self._failed_tries[run.folder]
        )
        reply = await (worker := Worker(self._home)).request(start, job)
        self._failed_tries[run.folder] += bool(worker.ended and worker.ended.broke)
        return reply
