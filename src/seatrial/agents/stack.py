"""Starts the proxy and what stands behind it, and builds the variables that point the app at the proxy."""

import os
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit

import aiohttp

from seatrial.agents.apps import startup
from seatrial.agents.apps.hosting import HostedServer
from seatrial.agents.apps.wrappers import wrap_stdio_servers
from seatrial.agents.proxy import inside
from seatrial.agents.proxy.router import SHARED, ProxyRoute, ProxyRouter, open_router
from seatrial.agents.proxy.secrets import AppSecrets
from seatrial.agents.settings import Agents
from seatrial.agents.wire.address import checked_url, path_and_query, shown, split_listen
from seatrial.agents.wire.upstream import Upstream, session
from seatrial.core.concurrency import together
from seatrial.core.errors import InputError
from seatrial.local.processes import Processes
from seatrial.local.processes import processes as open_processes


class _ProviderDefaults(NamedTuple):
    variables: tuple[str, ...]
    url: str
    path: str
    """What the provider's SDK expects at the end of its base URL."""


_PROVIDERS = {
    "openai": _ProviderDefaults(("OPENAI_BASE_URL", "OPENAI_API_BASE"), "https://api.openai.com/v1", "/v1"),
    "anthropic": _ProviderDefaults(
        ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"), "https://api.anthropic.com", ""
    ),
}
_NO_TELEMETRY = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "PYTHONDONTWRITEBYTECODE": "1",
}


def providers(is_scripted: bool, env: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """For each variable to redirect, returns the name of its route and its upstream URL.

    An empty URL stands for the scripted model. If a provider's variables differ, it gets a second route,
    named with `~2`.
    """
    found = {}
    for name, (variables, default, _) in _PROVIDERS.items():
        first = next(filter(None, map(env.get, variables)), "" if is_scripted else default)
        for variable in variables:
            url = env.get(variable) or first
            try:
                found[variable] = (name if url == first else f"{name}~2", url and checked_url(url))
            except ValueError as error:
                raise InputError(f"{variable}: {error}") from None
    # CrewAI reads BASE_URL. In other apps that name means something else, so it is checked first.
    if env.get("BASE_URL") and env["BASE_URL"] == found["OPENAI_BASE_URL"][1]:
        found["BASE_URL"] = found["OPENAI_BASE_URL"]
    return found


def environment(settings: Agents) -> dict[str, str]:
    env = _NO_TELEMETRY | dict(os.environ) | settings.env
    # This directory goes last on the PATH, and provides `python` on systems that have only `python3`.
    env["PATH"] = os.pathsep.join(filter(None, (env.get("PATH"), str(Path(sys.executable).parent))))
    for name in ("NO_PROXY", "no_proxy"):
        env[name] = ",".join(filter(None, (env.get(name) or env.get(name.swapcase()), "127.0.0.1")))
    return env


def destinations(settings: Agents) -> str:
    """Says where the app's calls to language models will go."""
    routes = providers(bool(settings.scripted_model), environment(settings)).values()
    found = {shown(url) if url else "the scripted model": route.partition("~")[0] for route, url in routes}
    if len(found) == 1:
        return next(iter(found))
    return ", and ".join(f"{address} ({provider})" for address, provider in found.items())


@dataclass
class AgentStack:
    """The proxy, and the scripted model, tool servers and peers behind it."""

    settings: Agents
    folder: Path
    scratch: Path
    router: ProxyRouter
    processes: Processes
    client: aiohttp.ClientSession
    env: dict[str, str]
    exits: AsyncExitStack
    hosted: dict[str, HostedServer] = field(default_factory=dict)
    scripted: list[str] = field(default_factory=list)
    """The routes that lead to the scripted model."""
    _addresses: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each of the app's variables: its route, and the rest of its URL."""

    def host(self, name: str, url: str, start: tuple[str, ...] | None, cwd: Path) -> HostedServer:
        hosted = HostedServer(name, url, start, cwd, self.processes)
        self.exits.push_async_callback(hosted.stop)
        return hosted

    @property
    def direct_env(self) -> dict[str, str]:
        """The environment for checks, the reset hook and tool servers. Their calls bypass the proxy."""
        services = self.settings.services.items()
        return self.env | {s.env: self.hosted[name].url for name, s in services if s.env and not s.command}

    def env_for(self, task_id: str) -> dict[str, str]:
        env = {
            name: self.router.address_for(task_id, route) + rest
            for name, (route, rest) in self._addresses.items()
        }
        wrappers = wrap_stdio_servers(
            self.settings.tools, self.scratch / task_id, self.router.stdio_port, task_id, self.env["PATH"]
        )
        return self.env | env | wrappers | self._reaching_its_tools(task_id)

    def _reaching_its_tools(self, task_id: str) -> dict[str, str]:
        """A Python app then runs our `sitecustomize`. The user turns that off by setting the variable."""
        if "SEATRIAL_TOOLS" in self.settings.env:
            return {}
        path = filter(None, (str(Path(startup.__file__).parent), self.env.get("PYTHONPATH")))
        return {
            "SEATRIAL_TOOLS": self.router.address_for(task_id, inside.ROUTE),
            "PYTHONPATH": os.pathsep.join(path),
        }

    async def open(self) -> None:
        self._route_to_providers()
        for name, service in self.settings.services.items():
            if service.command:
                continue
            hosted = self.hosted[name] = self.host(name, service.url, service.start, self.folder)
            parts = urlsplit(hosted.url)
            upstream = Upstream(self.client, f"{parts.scheme}://{parts.netloc}")
            self.router.routes[name] = ProxyRoute("peer" if name in self.settings.peers else "tool", upstream)
            self._addresses[str(service.env)] = name, path_and_query(hosted.url)
        for name, hosted in self.hosted.items():
            # A peer's own tools are not the app's, though they may have the same names.
            as_a_peer = self.env_for(SHARED) | {"SEATRIAL_TOOLS": ""}
            hosted.env = as_a_peer if name in self.settings.peers else self.direct_env
        await self.ready()

    async def ready(self) -> None:
        if not self.router.offline:
            await together(hosted.ready() for hosted in self.hosted.values())

    def _route_to_providers(self) -> None:
        script = self.settings.scripted_model
        found = providers(bool(script), self.env)
        if script and not (self.folder / script).is_file():
            raise InputError(f"agents.scripted_model: there is no file {script}")
        for variable, (route, url) in found.items():
            provider = route.partition("~")[0]
            suffix = _PROVIDERS[provider].path
            if not url and script:
                if (name := "the scripted model") not in self.hosted:
                    start = (sys.executable, "-P", "-m", "seatrial.agents.scripted", script, "{port}")
                    self.hosted[name] = self.host(name, "http://127.0.0.1:{port}", start, self.folder)
                url = self.hosted[name].url + suffix
                self.scripted.append(route)
                self.env[f"{provider.upper()}_API_KEY"] = "none"
            elif self.router.offline:
                self.env.setdefault(f"{provider.upper()}_API_KEY", "none")
            self.router.routes[route] = ProxyRoute("model", Upstream(self.client, url), suffix)
            self._addresses[variable] = route, suffix


@asynccontextmanager
async def open_stack(settings: Agents, folder: Path, *, offline: bool) -> AsyncIterator[AgentStack]:
    env = environment(settings)
    async with AsyncExitStack() as exits:
        scratch = Path(
            exits.enter_context(TemporaryDirectory(prefix="seatrial-", ignore_cleanup_errors=True))
        )
        processes = await exits.enter_async_context(open_processes())
        client = await exits.enter_async_context(session())
        router = await exits.enter_async_context(
            open_router(AppSecrets(env, folder), *split_listen(settings.listen or "0"))
        )
        router.offline = offline
        stack = AgentStack(settings, folder, scratch, router, processes, client, env, exits)
        await stack.open()
        yield stack
