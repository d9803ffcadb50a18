"""Waits for a run to end, until its deadline or until it is certain that it would hang that long."""

import asyncio
from collections.abc import Collection
from urllib.parse import urlsplit

from seatrial.agents.proxy.session import TaskSession
from seatrial.agents.stack import AgentStack
from seatrial.local import blocked
from seatrial.local.processes import Process

START_SECONDS = 120
LOOK_EVERY = 0.1
LONGEST_PAUSE = 2.0
"""A run that hangs with a timer of its own is looked at less and less often."""


class Deadline:
    def __init__(self, session: TaskSession, seconds: float, stack: AgentStack) -> None:
        self._session, self._seconds, self._stack = session, seconds, stack
        self.process: Process | None = None
        """The command that is running, if the app is one."""
        self.hang_is_certain = False

    @property
    def _seconds_left(self) -> float:
        """A start takes longer under load, and says nothing of a fault, so it has a limit of its own."""
        session = self._session
        if session.starting_since is not None:
            return session.starting_since + max(START_SECONDS, self._seconds) - session.now
        return self._seconds + session.start_seconds - session.now

    async def wait(self, tasks: Collection[asyncio.Task[None]]) -> None:
        """Returns when one of the tasks has ended, or there is no more reason to wait."""
        pause, before = LOOK_EVERY, None
        while (left := self._seconds_left) > 0:
            done, _ = await asyncio.wait(tasks, timeout=min(left, pause), return_when=asyncio.FIRST_COMPLETED)
            if done:
                return
            if not self._session.only_hangs:
                pause, before = LOOK_EVERY, None
                continue
            now = self._snapshot()
            if now and now == before:
                self.hang_is_certain = True
                return
            pause, before = (LOOK_EVERY if now else min(2 * pause, LONGEST_PAUSE)), now

    def _snapshot(self) -> blocked.Snapshot | None:
        if not (self.process and blocked.IS_SUPPORTED):
            return None
        router = self._stack.router
        ports = {urlsplit(router.address).port or 0, router.stdio_port}
        # Each wait began after the run did, so a timeout longer than the whole run ends after its deadline.
        whole_run = self._seconds + self._session.start_seconds
        return blocked.asleep(self._stack.processes.descendants(self.process), whole_run, ports)
