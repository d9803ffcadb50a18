"""Two replicas of `seatrial guard` are restarted in turn under load. Everything is on loopback.

It needs `redis-server` on the PATH. Usage: python -m benchmarks.agents.sidecar
"""

import asyncio
import json
import signal
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import aiohttp

from seatrial.agents.apps.hosting import free_port
from seatrial.agents.wire.http import Call, Reply
from seatrial.agents.wire.listener import listening
from seatrial.core.concurrency import background, stop

POLICY = {"guards": [{"guard": "once", "target": "Tool/POST /orders/ID/refund", "seconds": 3600}]}
PROBE_EVERY, PAUSE, LONGEST = 0.1, 0.02, 300


@contextmanager
def redis_server(port: int = 0) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    port = port or free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server,
    ):
        try:
            while True:
                assert server.poll() is None, "redis-server did not start"
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.01)
            yield f"redis://127.0.0.1:{port}", server
        finally:
            server.kill()


@dataclass(eq=False)
class Replica:
    process: asyncio.subprocess.Process
    url: str
    admin: str
    log: list[str]


@asynccontextmanager
async def replica(policy: Path, upstream: str, *flags: str) -> AsyncIterator[Replica]:
    command = [
        "-m",
        "seatrial",
        "guard",
        str(policy),
        "--upstream",
        upstream,
        "--listen",
        "0",
        "--admin",
        "0",
    ]
    process = await asyncio.create_subprocess_exec(sys.executable, *command, *flags, stderr=subprocess.PIPE)
    errors = process.stderr
    assert errors
    log: list[str] = []

    async def keep_reading() -> None:
        async for line in errors:
            log.append(line.decode().rstrip())

    try:
        while not (log and log[-1].startswith("Listening")):
            line = await errors.readline()
            assert line, log
            log.append(line.decode().rstrip())
        async with background(keep_reading()):
            yield Replica(process, log[-1].split()[2].rstrip(","), log[0].split()[-1], log)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()


class Load:
    """Callers that behave as they do behind a Kubernetes Service.

    Each keeps its connection until a reply says to close it, and opens a new one only to a replica that was
    ready at the last probe. None retries. All use the same order numbers, so only a header tells them apart.
    """

    def __init__(self, user_header: str) -> None:
        self.counts, self.ready = Counter[str](), list[Replica]()
        self.is_over = False
        self._user_header, self._effects, self._random = user_header, Counter[tuple[str, str]](), Random(0)

    @property
    def repeated(self) -> int:
        return sum(self._effects.values()) - len(self._effects)

    async def shop(self, call: Call) -> Reply:
        user = call.headers[self._user_header]
        self._effects[user, call.path] += 1
        await asyncio.sleep(self._random.choice([0, 0.01, 0.01, 0.05, 0.5]))
        return Reply.of_json({"user": user, "path": call.path})

    async def probe(self, client: aiohttp.ClientSession, one: Replica) -> None:
        self.ready.append(one)
        with suppress(aiohttp.ClientError):
            while True:
                await asyncio.sleep(PROBE_EVERY)
                async with client.get(f"{one.admin}/readyz", raise_for_status=True):
                    pass
        self.ready.remove(one)

    async def caller(self, user: str) -> None:
        served: list[tuple[str, Replica]] = []
        connected: Replica | None = None
        async with (
            aiohttp.ClientSession() as client,
            aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as fresh,
        ):
            for order in count():
                if self.is_over:
                    return
                connected = connected or self._random.choice(self.ready)
                # Half of the ids have no digit.
                name = str(order) if order % 2 else "".join("abcdefghij"[int(digit)] for digit in str(order))
                served.append((f"/orders/{name}/refund", connected))
                # The repeat is of this very call, while it is under way, or of any earlier one.
                path, first = served[-1] if order % 3 else self._random.choice(served)
                other = next((one for one in self.ready if one is not first), first)
                self.counts["repeats at another replica"] += other is not first
                kept, _ = await asyncio.gather(
                    self._send(client, connected, served[-1][0], user), self._send(fresh, other, path, user)
                )
                connected = connected if kept else None
                await asyncio.sleep(PAUSE)

    async def _send(self, client: aiohttp.ClientSession, to: Replica, path: str, user: str) -> bool:
        """Returns whether the connection stays open."""
        self.counts["calls"] += 1
        try:
            async with client.post(to.url + path, headers={self._user_header: user}) as reply:
                body = await reply.json()
        except aiohttp.ClientError:
            self.counts["cut"] += 1
            return False
        if not reply.ok:
            self.counts["refused"] += 1
        elif body != {"user": user, "path": path}:
            self.counts["wrong caller"] += 1
        return reply.headers.get("Connection") != "close"

    async def sends(self, calls: int) -> None:
        until = self.counts["calls"] + calls
        while self.counts["calls"] < until:
            await asyncio.sleep(0.02)


async def restart_in_turn(
    flags: Sequence[str],
    *,
    restarts: int,
    callers: int,
    calls_between: int,
    how: signal.Signals = signal.SIGTERM,
    user_header: str = "Authorization",
) -> Counter[str]:
    load = Load(user_header)
    async with asyncio.timeout(LONGEST), AsyncExitStack() as exits:
        policy = Path(exits.enter_context(TemporaryDirectory()), "policy.yaml")
        policy.write_text(json.dumps(POLICY))
        upstream = await exits.enter_async_context(listening(load.shop))
        prober = await exits.enter_async_context(aiohttp.ClientSession())

        async def start() -> Replica:
            one = await exits.enter_async_context(replica(policy, upstream, *flags))
            await exits.enter_async_context(background(load.probe(prober, one)))
            return one

        replicas = list(await asyncio.gather(start(), start()))
        calling = [asyncio.create_task(load.caller(f"user-{number}")) for number in range(callers)]
        exits.push_async_callback(stop, calling)
        await load.sends(calls_between)
        for _ in range(restarts):
            (old := replicas.pop(0)).process.send_signal(how)
            load.counts["clean exits"] += await old.process.wait() == 0
            replicas.append(await start())
            await load.sends(calls_between)
        load.is_over = True
        await asyncio.gather(*calling)
    load.counts["repeated effects"] = load.repeated
    return load.counts


def main() -> None:
    from benchmarks.agents.harness import table

    columns = ["calls", "repeats at another replica", "cut", "refused", "repeated effects", "wrong caller"]
    rows = []
    for name, shared, more in (
        ("SIGTERM, with Redis", True, {}),
        ("SIGKILL, with Redis", True, {"how": signal.SIGKILL}),
        ("SIGTERM, no Redis", False, {}),
        # `once` ignores this header, so the callers look alike.
        ("SIGTERM, with Redis; callers that look alike", True, {"user_header": "X-Request-Start"}),
    ):
        with redis_server() as (url, _):
            flags = ["--drain", "1", *(["--redis", url] if shared else [])]
            counts = asyncio.run(restart_in_turn(flags, restarts=4, callers=32, calls_between=1000, **more))
        rows.append([name, *(f"{counts[column]:,}" for column in columns)])
    print(table(["", *(column.capitalize() for column in columns)], rows))


if __name__ == "__main__":
    main()
