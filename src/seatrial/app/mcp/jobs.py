"""A job: the work of one tool call. It may outlast the call, since clients do not wait for long."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from seatrial.app.mcp.messages import Question, Reply
from seatrial.core.errors import InputError

Work = Callable[["Job"], Coroutine[Any, Any, Reply]]


@dataclass
class OpenQuestion:
    question: Question
    answer: asyncio.Future[bool]
    token: str = field(default_factory=secrets.token_urlsafe)
    """Ties an answer to this question alone."""


class Job:
    def __init__(self, tool: str, work: Work) -> None:
        self.tool = tool
        self.lines: list[str] = []
        self.open_question: OpenQuestion | None = None
        self.refusals: list[str] = []
        """For each consent that was not given, what the coding agent should tell the user."""
        self.is_cancelled = False
        self._reported = 0
        self._changed = asyncio.Event()
        self._task = asyncio.create_task(work(self))
        self._task.add_done_callback(lambda _: self._changed.set())

    @property
    def is_done(self) -> bool:
        return self._task.done()

    def report(self, line: str) -> None:
        self.lines.append(line)
        self._changed.set()

    async def ask(self, question: Question) -> bool:
        if self.is_cancelled:
            return False
        self.open_question = OpenQuestion(question, asyncio.get_running_loop().create_future())
        self._changed.set()
        try:
            return await self.open_question.answer
        finally:
            self.open_question = None

    def cancel(self) -> None:
        """The job is done once it has cleaned up."""
        if not self.is_cancelled:
            self.is_cancelled = True
            self._task.cancel()

    async def finish(self) -> None:
        """It is not cut short, since the next job must find the worker idle."""
        while not self.is_done:
            with suppress(asyncio.CancelledError):
                await asyncio.wait([self._task])

    async def follow(
        self, deadline: float, progress: Callable[[str], Awaitable[None]]
    ) -> OpenQuestion | None:
        """Passes on progress until the job is done, has a question for the user, or the deadline comes."""
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                while True:
                    self._changed.clear()
                    while self._reported < len(self.lines):
                        self._reported += 1
                        await progress(self.lines[self._reported - 1])
                    if self.open_question and not self.open_question.answer.done():
                        return self.open_question
                    if self.is_done:
                        break
                    await self._changed.wait()
        return None

    def reply(self) -> Reply:
        """Of a job that is done."""
        try:
            reply = Reply(f"`{self.tool}` was cancelled.") if self._task.cancelled() else self._task.result()
        except InputError as error:
            reply = Reply(str(error), is_error=True)
        return Reply("\n".join([reply.text, *dict.fromkeys(self.refusals)]), reply.is_error)
