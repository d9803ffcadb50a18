"""Stops waiting for a function after some seconds."""

import contextvars
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from typing import Any

MOST_OVERDUE = 32


class DeadlineExceeded(TimeoutError):
    """The call may have taken effect, or may yet."""


class Deadline:
    def __init__(self, name: str, seconds: float) -> None:
        self._name, self._seconds = name, seconds
        self._overdue: set[Future[Any]] = set()

    def _exceeded(self) -> DeadlineExceeded:
        return DeadlineExceeded(f"{self._name} did not return within {self._seconds:g} s")

    def run(self, call: Callable[[], Any]) -> Any:
        """Python cannot stop a thread, so a late call runs on. A pool's would keep the process alive."""
        if len(self._overdue) >= MOST_OVERDUE:
            raise DeadlineExceeded(
                f"{self._name} was not called, since {MOST_OVERDUE} earlier calls have still not returned"
            )
        outcome: Future[Any] = Future()

        def work() -> None:
            try:
                outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        context = contextvars.copy_context()
        threading.Thread(target=context.run, args=(work,), name=self._name, daemon=True).start()
        if not wait([outcome], self._seconds).done:
            self._overdue.add(outcome)
            outcome.add_done_callback(self._overdue.discard)
            raise self._exceeded()
        return outcome.result()

    async def run_async(self, call: Callable[[], Awaitable[Any]]) -> Any:
        import asyncio

        try:
            async with asyncio.timeout(self._seconds) as limit:
                return await call()
        except Exception as error:
            # Whatever a cancelled function raises, it was cut short, and that says nothing of its effect.
            if limit.expired():
                raise self._exceeded() from error
            raise
