"""What a caller and a server see through the relay, over real connections."""

import asyncio
from contextlib import asynccontextmanager
from functools import partial

import pytest

from seatrial.kube.cluster.injectors.scripts.relay import Relay

GET = b"GET / HTTP/1.1\r\n\r\n"
LONG = 60


class Link:
    def __init__(self, relay):
        self.relay, self.received, self.writers = relay, [], []

    async def echo(self, reader, writer):
        self.writers.append(writer)
        self.to_caller = writer
        while data := await reader.read(100):
            self.received.append(data)
            writer.write(data)

    async def connect(self):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        self.writers.append(writer)
        return reader, writer

    async def call(self, data=b"x"):
        reader, writer = await self.connect()
        writer.write(data)
        return await reader.read(100)

    async def until(self, holds):
        async with asyncio.timeout(LONG):
            while not holds(counts := await self.relay.counts({})):
                await asyncio.sleep(0.01)
        return counts


@asynccontextmanager
async def relayed(kind, mode=None, **fault):
    link = Link(Relay({"kind": kind} | fault))
    server = await asyncio.start_server(link.echo, "127.0.0.1", 0)
    front = await asyncio.start_server(
        partial(link.relay.carry, to=server.sockets[0].getsockname()), "127.0.0.1", 0
    )
    link.port = front.sockets[0].getsockname()[1]
    await link.relay.start({"seconds": LONG} | ({"mode": mode} if mode else {}))
    yield link
    await link.relay.start({"seconds": 0})
    for closable in (*link.writers, server, front):
        closable.close()
    await asyncio.sleep(0.01)


@pytest.mark.parametrize(("kind", "is_delivered"), [("lost-reply", True), ("network-partition", False)])
async def test_silence_lasts_until_the_fault_is_ended(kind, is_delivered):
    async with relayed(kind, percent=100) as link:
        call = asyncio.create_task(link.call())
        await link.until(lambda counts: counts["felt"])
        assert (call.done(), bool(link.received)) == (False, is_delivered)
        await link.relay.start({"seconds": 0})
        assert await call == b"x"


async def test_a_reset_comes_after_the_request_took_effect():
    async with relayed("connection-reset", percent=100) as link:
        with pytest.raises(ConnectionResetError):
            await link.call()
        assert link.received == [b"x"]


async def test_only_the_first_try_fails_and_it_is_not_delivered(monkeypatch):
    monkeypatch.setattr("seatrial.kube.cluster.injectors.scripts.relay._BETWEEN_FIRST_TRIES", LONG)
    async with relayed("first-try-fails") as link:
        with pytest.raises(ConnectionResetError):
            await link.call(b"first")
        assert (
            [await link.call(b"second"), await link.call(b"third")] == link.received == [b"second", b"third"]
        )


async def test_only_http_gets_an_error_status():
    async with relayed("dependency-errors", "error") as link:
        assert (await link.call(GET))[:12] == b"HTTP/1.1 503"
        assert await link.call(b"PING\r\n") == b"PING\r\n"
        counts = await link.relay.counts({})
        assert (counts["calls"], counts["http"], counts["felt"]) == (2, 1, 1)


async def test_other_pods_are_neither_harmed_nor_counted():
    async with relayed("dependency-errors", "reset") as link:
        await link.relay.callers({"addresses": ["127.0.0.2"]})
        assert await link.call() == b"x"
        assert (await link.relay.counts({}))["calls"] == await link.relay.close({}) == 0


async def test_idle_connections_are_closed_in_an_orderly_way():
    async with relayed("dependency-errors") as link:
        reader, writer = await link.connect()
        for _ in range(3):
            writer.write(b"x")
            await reader.read(1)
        assert (await link.relay.counts({}))["calls"] == 3
        assert await link.relay.close({}) == 1
        assert await reader.read() == b""


async def test_a_call_that_is_given_up_is_told_from_one_that_still_waits():
    async with relayed("dependency-timeout", "silent") as link:
        (_, impatient), (_, patient) = await link.connect(), await link.connect()
        impatient.write(GET)
        patient.write(b"x")
        await link.until(lambda counts: len(counts["held"]) == 2)
        impatient.close()
        counts = await link.until(lambda counts: any(call["abandoned"] for call in counts["held"]))
        assert {(call["is_http"], call["abandoned"]) for call in counts["held"]} == {
            (True, True),
            (False, False),
        }


async def test_what_a_server_pushes_is_no_call():
    async with relayed("dependency-timeout") as link:
        await link.call(GET)
        await link.relay.start({"seconds": LONG, "mode": "silent"})
        link.to_caller.write(b"news")
        assert not (await link.until(lambda counts: counts["felt"]))["held"]
