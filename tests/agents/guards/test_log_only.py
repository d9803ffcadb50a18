"""With --log-only the app gets what it would get with no guard, and the log says what would have happened."""

import asyncio
import gzip
from contextlib import suppress

import pytest
from multidict import CIMultiDict

from seatrial.agents.guards.policy import Policy
from seatrial.agents.proxy.admin import Admin
from seatrial.agents.proxy.guarding import guard_layers
from seatrial.agents.proxy.sidecar import in_front_of
from seatrial.agents.wire.http import Call, Disconnected, Reply, dump_json, stacked
from seatrial.agents.wire.listener import listening
from seatrial.agents.wire.upstream import Upstream, session
from tests.agents.sdk_clients import VARIANTS, Client, model

GUARDS = [
    {"guard": "retry"},
    {"guard": "validate"},
    {"guard": "fallback", "model": "other"},
    {"guard": "limits", "calls": 1},
    {"guard": "once", "target": "Tool/*"},
    {"guard": "deadline", "target": "Tool/GET /slow", "seconds": 0.01},
]
ASKS = {"model": "small", "messages": [{"role": "user", "content": "Hello."}]}
EMPTY = dump_json({"choices": []})
MODEL = "POST /chat/completions"


async def cut():
    yield b"data: {}\n\n"
    raise Disconnected


async def slow():
    await asyncio.sleep(0.05)
    yield b"late"


def lost():
    raise Disconnected


@pytest.mark.parametrize(
    ("line", "reply", "logged"),
    [
        (MODEL, lambda: Reply(200, body=EMPTY), ["validate would have refused: the answer is empty"] * 2),
        (
            MODEL,
            lambda: Reply(200, CIMultiDict({"Content-Encoding": "gzip"}), gzip.compress(EMPTY)),
            ["validate would"] * 2,
        ),
        (
            MODEL,
            lambda: Reply(200, CIMultiDict({"Content-Encoding": "br"}), b"?"),
            ["Not checked: a reply is compressed"],
        ),
        (
            MODEL,
            lambda: Reply(429, CIMultiDict({"Retry-After": "59"})),
            ["fallback would", "retry would have acted: HTTP 429"] * 2,
        ),
        (MODEL, lost, ["fallback would", "retry would have acted: the connection was lost"] * 2),
        (
            MODEL,
            lambda: Reply(200, stream=cut()),
            ["validate would have refused: the connection was lost"] * 2,
        ),
        (
            "POST /pay",
            lambda: Reply(201, CIMultiDict({"Set-Cookie": "a"})),
            ["once would have acted: a repeat"],
        ),
        ("POST /pay", lost, ["once would have refused: the same call was sent before"]),
        (
            "GET /slow",
            lambda: Reply(404, stream=slow()),
            ["deadline would have refused: no answer within"] * 2,
        ),
    ],
)
async def test_two_calls_pass_as_they_would_with_no_guard(line, reply, logged):
    async def exchanges(layers):
        seen = []

        async def upstream(call):
            seen.append((dict(call.headers), call.body))
            return reply()

        for _ in range(2):
            call = Call(*line.split(), CIMultiDict({"Accept-Encoding": "br, gzip"}), dump_json(ASKS))
            try:
                got = await stacked(layers, upstream)(call)
                seen.append((got.status, dict(got.headers), got.body))
                if got.stream:
                    async for chunk in got.stream:
                        seen.append(chunk)
            except Disconnected:
                seen.append("lost")
        return seen

    log = []
    async with guard_layers(Policy(guards=GUARDS), log.append, log_only=True) as layers:
        assert await exchanges(layers) == await exchanges([])
    assert len(log) == len(logged)
    assert all(map(str.startswith, log, logged)), log


async def test_a_stream_is_not_held_back_and_a_call_that_the_app_leaves_is_not_judged():
    async def events():
        yield b"data: {}\n\n"
        await asyncio.Event().wait()

    async def upstream(call):
        return Reply(200, CIMultiDict({"Content-Type": "text/event-stream"}), stream=events())

    log, guards = [], [*GUARDS, {"guard": "inspector", "model": "careful"}]
    async with asyncio.timeout(60), guard_layers(Policy(guards=guards), log.append, log_only=True) as layers:
        reply = await stacked(layers, upstream)(Call(*MODEL.split(), CIMultiDict(), dump_json(ASKS)))
        assert await anext(reply.stream) == b"data: {}\n\n"
        await reply.stream.aclose()
    assert log == [
        "With --log-only, inspector is left out, since it makes calls of its own.",
        "Not checked: the app hung up before the reply had ended",
    ]


@pytest.mark.parametrize(("api", "streamed"), VARIANTS)
async def test_the_sdks_sound_calls_are_not_logged_and_the_others_are_counted(api, streamed):
    log, admin, heard = [], Admin(), []
    async with (
        model(lambda *_: "Hello.", {"kind": "empty-reply", "at": 2}) as provider,
        guard_layers(Policy(guards=GUARDS), log.append, log_only=True, admin=admin) as layers,
        session() as client,
        listening(in_front_of(layers, Upstream(client, provider.url))) as url,
    ):
        for _ in range(2):
            heard.append((await Client(url, api, streamed)()).text)
        with suppress(TimeoutError):
            async with asyncio.timeout(30):
                while not log:
                    await asyncio.sleep(0.01)
    assert (heard, [line.partition(":")[0] for line in log]) == (
        ["Hello.", ""],
        ["validate would have refused"],
    )
    metrics = (await admin.answer(Call("GET", "/metrics", CIMultiDict(), b""))).body
    assert b'actions_total{action="refused",guard="validate",mode="log-only"} 1.0' in metrics
