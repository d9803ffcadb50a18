"""Keeps overlapping trials from loading the cluster enough to change each other's results."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

BUSY_AT_ONCE = 4
STAGGER = 1.2
"""Faults in the same second share one update of the nodes' routing, and so inflate each other's loss."""


class Pace:
    def __init__(self) -> None:
        self._busy = asyncio.Semaphore(BUSY_AT_ONCE)
        self._next_fault = 0.0

    @asynccontextmanager
    async def busy(self) -> AsyncIterator[Callable[[], None]]:
        """Gives a function by which a trial says that from now on it only waits."""
        await self._busy.acquire()
        held = [self._busy]

        def idle() -> None:
            while held:
                held.pop().release()

        try:
            yield idle
        finally:
            idle()

    async def stagger(self) -> None:
        due = max(self._next_fault, time.monotonic())
        self._next_fault = due + STAGGER
        await asyncio.sleep(due - time.monotonic())
