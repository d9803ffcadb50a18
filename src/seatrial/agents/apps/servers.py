"""The app as a server: one that all tasks share, or an instance for each task that is running."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from seatrial.agents.apps.hosting import HostedServer
from seatrial.agents.proxy.router import SHARED
from seatrial.agents.settings import Server
from seatrial.agents.stack import AgentStack
from seatrial.local.forking.preloader import can_be_forked, through_a_client


class AppServer(NamedTuple):
    hosted: HostedServer
    instance: str
    """The id in its addresses at the proxy, which tells whose its calls are. Empty for a shared server."""


class AppServers:
    def __init__(self, stack: AgentStack, settings: Server, forks: Path) -> None:
        self._stack, self._settings, self._forks = stack, settings, forks
        self._shared: dict[Path, AppServer] = {}
        self._idle: defaultdict[Path, list[AppServer]] = defaultdict(list)
        self._places: asyncio.Semaphore | None = None

    @property
    def can_have_instances(self) -> bool:
        """A peer that Seatrial starts would be shared, and its calls would name no task."""
        starts_a_peer = any(peer.start for peer in self._stack.settings.peers.values())
        return bool(self._settings.start) and "{port}" in self._settings.url and not starts_a_peer

    @property
    def has_instances(self) -> bool:
        return self._places is not None

    async def use_instances(self, most: int) -> None:
        """With 0, tasks share one server again. No task may be running."""
        self._places = asyncio.Semaphore(most) if most else None
        for server in (*self._shared.values(), *(one for idle in self._idle.values() for one in idle)):
            await server.hosted.stop()
        self._idle.clear()

    @asynccontextmanager
    async def take(self, folder: Path) -> AsyncIterator[AppServer]:
        """The server may still have to be started."""
        if self._places is None:
            if folder not in self._shared:
                self._shared[folder] = self._new(folder, "")
            yield self._shared[folder]
            return
        async with self._places:
            idle = self._idle[folder]
            server = idle.pop() if idle else self._new(folder, os.urandom(16).hex())
            try:
                yield server
            finally:
                idle.append(server)

    def _new(self, folder: Path, instance: str) -> AppServer:
        if instance:
            self._stack.router.instances[instance] = ""
        hosted = self._stack.host("the app", self._settings.url, self._settings.start, folder)
        if instance and can_be_forked(hosted.command):
            hosted.command = through_a_client(hosted.command, self._forks)
        hosted.env = self._stack.env_for(instance or SHARED)
        return AppServer(hosted, instance)
