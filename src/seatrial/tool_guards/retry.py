"""Calls a function again after an error, if that cannot repeat an effect."""

import random
import time
from collections.abc import Awaitable, Callable
from typing import Any

FIRST_WAIT = 0.2
LONGEST_WAIT = 5.0
_SIGNALS = {"GraphBubbleUp", "ModelRetry", "ApprovalRequired", "CallDeferred"}
"""Exceptions by which a tool speaks to LangGraph or pydantic-ai. They are no failures."""


class Retry:
    def __init__(self, retries: int, is_safe_after: Callable[[BaseException], bool]) -> None:
        self._retries, self._is_safe_after = retries, is_safe_after

    def _may_retry(self, error: Exception) -> bool:
        is_signal = any(kind.__name__ in _SIGNALS for kind in type(error).__mro__)
        return not is_signal and self._is_safe_after(error)

    def run(self, call: Callable[[], Any]) -> Any:
        for attempt in range(self._retries):
            try:
                return call()
            except Exception as error:
                if not self._may_retry(error):
                    raise
            time.sleep(_wait_after(attempt))
        return call()

    async def run_async(self, call: Callable[[], Awaitable[Any]]) -> Any:
        import asyncio

        for attempt in range(self._retries):
            try:
                return await call()
            except Exception as error:
                if not self._may_retry(error):
                    raise
            await asyncio.sleep(_wait_after(attempt))
        return await call()


def _wait_after(attempt: int) -> float:
    # The app may have seeded the shared generator, whose sequence must not change.
    return min(FIRST_WAIT * 2.0 ** min(attempt, 10), LONGEST_WAIT) * random.SystemRandom().uniform(0.5, 1)
