"""Answers tool calls. One job runs at a time, and no call waits for it longer than a client would."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable

import mcp_types as types

from seatrial.app.mcp import consent
from seatrial.app.mcp.jobs import Job, Work
from seatrial.app.mcp.messages import Reply

Result = types.CallToolResult | types.InputRequiredResult
LAST_LINES = 8


def as_result(reply: Reply) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=reply.text)], is_error=reply.is_error)


class Calls:
    def __init__(self, longest_wait: float) -> None:
        self._longest_wait = longest_wait
        self._job: Job | None = None
        """The last job, until its reply has been given."""
        self._turn = asyncio.Lock()

    async def begin(self, context: consent.Context, tool: str, work: Work) -> Result:
        deadline = self._deadline()
        # Clients send several calls at once. Each waits for those before it.
        async with self._turn:
            if (job := self._job) and job.is_cancelled:
                await job.follow(deadline, _progress(context))
            if job and not (job.is_done and job.is_cancelled):
                state = "has a result that you have not read" if job.is_done else "is still running"
                text = f"`{job.tool}` {state}, so `{tool}` was not started. Call `wait`, or `cancel`."
                return as_result(Reply(text, is_error=True))
            self._job = Job(tool, work)
            return await self._follow(context, self._job, deadline)

    async def replace(self, context: consent.Context, tool: str, work: Work) -> Result:
        """Cancels any job, and then does this work."""
        earlier = self._job

        async def afterwards(job: Job) -> Reply:
            if earlier:
                earlier.cancel()
                await earlier.finish()
            return await work(job)

        self._job = Job(tool, afterwards)
        return await self._follow(context, self._job, self._deadline())

    async def wait(self, context: consent.Context) -> Result:
        deadline = self._deadline()
        async with self._turn:
            if self._job is None:
                return as_result(Reply("Nothing is running."))
            return await self._follow(context, self._job, deadline)

    async def cancel(self, context: consent.Context) -> Result:
        if self._job is None:
            return as_result(Reply("Nothing is running."))
        self._job.cancel()
        return await self._follow(context, self._job, self._deadline())

    async def answered(self, context: consent.Context, params: types.CallToolRequestParams) -> Result:
        if not (self._job and consent.take_answer(self._job, params)):
            return as_result(Reply("That question is no longer open. Call `wait`.", is_error=True))
        return await self.wait(context)

    async def close(self, end: Work) -> None:
        if self._job:
            self._job.cancel()
            await self._job.finish()
        job = Job("end_run", end)
        await job.finish()

    def _deadline(self) -> float:
        return asyncio.get_running_loop().time() + self._longest_wait

    async def _follow(self, context: consent.Context, job: Job, deadline: float) -> Result:
        progress = _progress(context)
        try:
            while question := await job.follow(deadline, progress):
                if result := await consent.ask(context, job, question):
                    return result
        except asyncio.CancelledError:
            job.cancel()
            raise
        if not job.is_done:
            doing = "cleaning up" if job.is_cancelled else "running"
            head = f"`{job.tool}` is still {doing}. Call `wait` for its result."
            return as_result(Reply("\n".join([head, *job.lines[-LAST_LINES:]])))
        if self._job is job:
            self._job = None
        return as_result(job.reply())


def _progress(context: consent.Context) -> Callable[[str], Awaitable[None]]:
    """The number must grow, and nothing knows beforehand how many steps there will be."""
    steps = itertools.count(1)
    return lambda line: context.session.report_progress(next(steps), message=line)
