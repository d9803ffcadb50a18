"""The proxy of a run. It routes each call to its upstream, through the session of the task that made it."""

import asyncio
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from seatrial.agents.faults.tools import SESSION, no_such_session
from seatrial.agents.guards.context import task_of
from seatrial.agents.proxy import inside
from seatrial.agents.proxy.secrets import AppSecrets
from seatrial.agents.proxy.session import TaskSession
from seatrial.agents.wire import a2a
from seatrial.agents.wire.http import Call, Handler, Reply, Role, readable, refusal
from seatrial.agents.wire.listener import listening
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import ServiceCall
from seatrial.agents.wire.stdio import LONGEST_LINE, StdioBridge
from seatrial.agents.wire.types import Json
from seatrial.agents.wire.upstream import Upstream

SHARED = "-"
"""Stands in place of a task's id, for a server that serves many tasks."""
KEPT_AN_ADDRESS = "a library kept an address from when it was imported; set agents.fork to false"
_PATH = re.compile(r"(?:/task/([0-9a-f]{32}))?/([^/?]+)(.*)", re.DOTALL)


class ProxyRoute(NamedTuple):
    role: Role
    upstream: Upstream
    trim: str = ""
    """A path prefix to remove from the app's calls, because the upstream's URL already ends with it."""


async def _session_has_ended(call: Call) -> Reply:
    return no_such_session()


@dataclass
class ProxyRouter:
    secrets: AppSecrets
    routes: dict[str, ProxyRoute] = field(default_factory=dict)
    address: str = ""
    stdio_port: int = 0
    running: dict[str, TaskSession] = field(default_factory=dict)
    finished: set[str] = field(default_factory=set)
    instances: dict[str, str] = field(default_factory=dict)
    """For each instance of a server, the task that it is running. Empty while it has none."""
    imported_in: set[str] = field(default_factory=set)
    """The tasks whose addresses were set when the app's libraries were imported for forking."""
    ended_sessions: set[str] = field(default_factory=set)
    """The MCP sessions that a fault has ended. Their server still knows them, so the proxy answers for it."""
    used: set[str] = field(default_factory=set)
    """The routes to language models that have carried a call."""
    offline: bool = False
    calls_name_tasks: bool = False
    """The app's calls are known to name their task, so a call that names none is not the app's."""
    _draining: bool = False
    _last_stray: float = 0.0

    def address_for(self, task_id: str, route: str) -> str:
        if task_id == SHARED:
            return f"{self.address}/{route}"
        return f"{self.address}/task/{task_id}/{route}"

    async def over_http(self, call: Call) -> Reply:
        found = _PATH.fullmatch(call.path)
        if found and found[2] == inside.ROUTE and isinstance(call.json, dict):
            return Reply.of_json(self._order_for_tool(found[1], call.json))
        if not found or not (route := self.routes.get(found[2])):
            return refusal(404, f"the proxy serves only {', '.join(f'/{name}' for name in self.routes)}")
        task_id = found[1] or SHARED
        call.path, call.role = found[3].removeprefix(route.trim), route.role
        call.service = "" if route.role == "model" else found[2]
        if route.role == "model":
            self.used.add(found[2])
        public = self.address_for(task_id, found[2])
        if a2a.is_card(call):
            whole = await (await readable(call, partial(self._connect, task_id, route.upstream))).whole()
            return a2a.card_behind(whole, route.upstream.url, public)
        has_ended = call.headers.get(SESSION) in self.ended_sessions
        reply = await self._connect(task_id, _session_has_ended if has_ended else route.upstream, call)
        # A client that followed the redirect would bypass the proxy, and reach even a tool that is replayed.
        path = reply.headers.get("Location", "").removeprefix(route.upstream.url)
        if route.role != "model" and re.match(r"/(?!/)", path):
            reply = replace(reply, headers=reply.headers.copy())
            reply.headers["Location"] = public + path
        return reply

    def _order_for_tool(self, task_id: str | None, message: Json) -> Json:
        """A server's tools cannot name their task, so a fault inside one runs alone."""
        task_id = task_id and self.instances.get(task_id, task_id)
        sessions = [one for one in self.running.values() if task_id in (None, one.id)]
        if len(sessions) == 1:
            return sessions[0].order_for_tool(message)
        for session in sessions:
            session.inside.is_complete = False
        return {}

    async def _connect(self, task_id: str, upstream: Handler, call: Call) -> Reply:
        self.secrets.learn(call)
        if task_id in self.imported_in:
            for running in self.running.values():
                running.problems[KEPT_AN_ADDRESS] = None
            return refusal(410, "the task is over")
        named = task_of(call) if task_id == SHARED else self.instances.get(task_id, task_id)
        if session := self.running.get(named):
            return await session(call, upstream)
        if named in self.finished:
            return refusal(410, "the task is over")
        is_work = bool(ModelCall.of(call) or ServiceCall.of(call))  # Not a handshake, listing or poll.
        if self._draining and is_work:
            self._last_stray = time.monotonic()
            return refusal(410, "the task is over")
        for session in self.running.values() if task_id not in self.instances else ():
            session.saw_unnamed_call |= is_work
            if len(self.running) == 1 and not self.calls_name_tasks:
                return await session(call, upstream)
            if is_work:
                session.problems["a call came through the proxy that named no task"] = None
        return refusal(405, "this is a replay") if self.offline and is_work else await upstream(call)

    async def drain(self, quiet: float, longest: float) -> None:
        """Refuses the calls of an abandoned task, until none has come for `quiet` seconds."""
        self._draining, self._last_stray, end = True, time.monotonic(), time.monotonic() + longest
        try:
            while (left := min(self._last_stray + quiet, end) - time.monotonic()) > 0:
                await asyncio.sleep(left)
        finally:
            self._draining = False

    async def over_stdio(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """The other end is `wire/shim.py`."""
        task_id, _, service = (await reader.readline()).decode(errors="replace").strip().partition(" ")
        bridge = StdioBridge(
            lambda server: partial(self._connect, task_id, server),
            service=service,
            to_client=lambda line: writer.write(b"<" + line),
            to_server=lambda line: writer.write(b">" + line),
            hang_up=writer.close,
        )
        try:
            with suppress(ConnectionError, ValueError):
                async for line in reader:
                    if line.startswith(b">"):
                        await bridge.from_client(line[1:])
                    elif line.startswith(b"<"):
                        bridge.from_server(line[1:])
                    elif line.startswith(b"."):
                        await bridge.close(grace=1)
                        writer.write(b".\n")
                    else:
                        await bridge.close(grace=0.2)
                        break
        except asyncio.CancelledError:
            # Python 3.11's stream server logs a traceback for a handler that ends cancelled.
            pass
        finally:
            writer.close()
            await bridge.close()


@asynccontextmanager
async def open_router(secrets: AppSecrets, host: str, port: int) -> AsyncIterator[ProxyRouter]:
    router = ProxyRouter(secrets)
    pipes = await asyncio.start_server(router.over_stdio, "127.0.0.1", 0, limit=LONGEST_LINE)
    try:
        async with listening(router.over_http, host, port) as router.address:
            router.stdio_port = pipes.sockets[0].getsockname()[1]
            yield router
    finally:
        pipes.close()
