"""The proxy on its own: `seatrial proxy` with faults, and `seatrial guard` with a policy."""

import asyncio
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal

from pydantic import Field

from seatrial.agents.faults.catalogue import KINDS, check_fault, param_warnings
from seatrial.agents.faults.context import Landing, TaskState
from seatrial.agents.faults.fault import AgentFault
from seatrial.agents.faults.injector import AgentFaultInjector
from seatrial.agents.topology.identifier import AgentIdentifier, agents_named_in
from seatrial.agents.wire import a2a
from seatrial.agents.wire.address import shown
from seatrial.agents.wire.http import Call, Handler, Layer, Reply, readable, stacked
from seatrial.agents.wire.listener import Drain, listening
from seatrial.agents.wire.stdio import LONGEST_LINE, StdioBridge
from seatrial.agents.wire.upstream import Upstream, session
from seatrial.core.concurrency import background
from seatrial.core.errors import InputError
from seatrial.core.plan import Frozen

LAST_CALLS = 25.0
"""Seconds, which fit in the usual grace period of a pod."""
IDLE_SECONDS = 6.0
"""httpx, which the providers' SDKs use, sends nothing on a connection that has been idle for 5 s."""


class FaultFile(Frozen):
    format: Literal[1] = 1
    seed: int = 0
    names: dict[str, str] = Field(default_factory=dict)
    effects: tuple[str, ...] = ()
    faults: tuple[AgentFault, ...] = ()


def fault_layers(
    file: FaultFile, landed: Callable[[Landing], object], warn: Callable[[str], object] = warnings.warn
) -> list[Layer]:
    """The layers that inject the file's faults. `warn` is told of each parameter that is ignored."""
    for fault in file.faults:
        check_fault(fault)
        if KINDS[fault.kind].kills_process:
            raise InputError(
                f"{fault.kind} needs a server that `seatrial run` started; the proxy alone has crash"
            )
    for warning in param_warnings(file.faults):
        warn(warning)
    if not file.faults:
        return []
    injector = AgentFaultInjector(file.faults, file.seed, TaskState(on_landing=landed, effects=file.effects))
    identifier = AgentIdentifier(file.names, in_use=agents_named_in(fault.target for fault in file.faults))
    return [readable, identifier.layer, injector.app_side, injector.upstream_side]


def in_front_of(layers: Sequence[Layer], upstream: Upstream, peer: str = "") -> Handler:
    """With `peer`, plain HTTP calls count as messages to the agent of that name, and not as tool calls."""
    handler = stacked(layers, upstream)

    async def handle(call: Call) -> Reply:
        if peer:
            call.role, call.service = "peer", peer
        if not a2a.is_card(call):
            return await handler(call)
        whole = await (await readable(call, handler)).whole()
        return a2a.card_behind(whole, upstream.url, f"http://{call.headers.get('Host')}")

    return handle


def fast_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import resource

    import uvloop

    # Each open stream takes two files, and the usual soft limit is 1,024 or less.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 10_240)), hard))
    return uvloop.new_event_loop()


async def serve_http(
    layers: Sequence[Layer],
    host: str,
    port: int,
    url: str,
    peer: str,
    say: Callable[[str], object],
    drain: Drain,
    ready: Callable[[], object],
) -> None:
    """Serves until SIGTERM, and then finishes its calls, so that a rollout cuts none."""
    stopping = asyncio.Event()
    if sys.platform != "win32":
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    async with (
        session() as client,
        listening(in_front_of(layers, Upstream(client, url), peer), host, port, drain=drain) as address,
    ):
        ready()
        say(f"Listening on {address}, for {shown(url)}")
        await stopping.wait()


async def serve_stdio(layers: Sequence[Layer], command: Sequence[str]) -> int:
    """Runs an MCP server's command behind the layers. Returns its exit status."""
    pipe = asyncio.subprocess.PIPE
    try:
        server = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, limit=LONGEST_LINE)
    except OSError as error:
        raise InputError(f"cannot start {command[0]}: {error.strerror}") from None
    assert server.stdin and server.stdout
    to_server = server.stdin

    def to_client(line: bytes) -> None:
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()

    def end() -> None:
        with suppress(ProcessLookupError):
            server.kill()

    bridge = StdioBridge(
        lambda last: stacked(layers, last), to_client=to_client, to_server=to_server.write, hang_up=end
    )

    async def listen() -> None:
        lines = _standard_input()
        while line := await lines.get():
            await bridge.from_client(line)
        await bridge.close(grace=1)
        to_server.close()

    try:
        async with background(listen()):
            async for line in server.stdout:
                bridge.from_server(line)
            await bridge.close(grace=0.2)
        return status if (status := await server.wait()) >= 0 else 1
    finally:
        end()


def _standard_input() -> asyncio.Queue[bytes]:
    """Reads lines in a thread, since not every system can wait on standard input in the event loop."""
    lines: asyncio.Queue[bytes] = asyncio.Queue()
    loop = asyncio.get_running_loop()

    def read() -> None:
        with suppress(RuntimeError):
            for line in os.fdopen(0, "rb", closefd=False):
                loop.call_soon_threadsafe(lines.put_nowait, line)
            loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    return lines
