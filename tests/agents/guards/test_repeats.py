"""No guard makes a call take effect twice, and a call with no effect is still retried."""

import asyncio
import itertools

import aiohttp
import pytest
from mcp import Client
from mcp.server import MCPServer
from mcp.types import ToolAnnotations
from multidict import CIMultiDict
from pydantic import ValidationError

from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.enforcer import Enforcer
from seatrial.agents.guards.policy import Policy
from seatrial.agents.wire.http import Call, Disconnected, Reply, dump_json
from seatrial.agents.wire.listener import listening
from tests.agents import servers
from tests.agents.sdk_clients import proxy

LOST = None
AFTER_THE_EFFECT = [LOST, 200, 500, 502, 504]
"""The 200 lacks the fields that `validate` wants."""


def asking_again(target, **more):
    return [
        {"guard": "retry", "target": target, "wait": 0, "tries": 2, **more},
        {"guard": "validate", "target": target, "fields": ["receipt"], **more},
    ]


async def times_sent(guards, line, status, *, body=None, headers=(), reply_headers=(), role="any"):
    method, path = line.split()
    sent = []

    async def server(call):
        sent.append(call)
        if status is LOST:
            raise Disconnected
        return Reply.of_json({"note": "It is \ufffd."}, status, reply_headers)

    call = Call(method, path, CIMultiDict(headers), dump_json(body or {"order": 17}), role, "desk")
    try:
        await Enforcer(Policy(guards=guards), GuardContext(lambda *_: None)).layer(call, server)
    except Disconnected:
        assert status is LOST
    return len(sent)


@pytest.mark.parametrize("status", AFTER_THE_EFFECT)
@pytest.mark.parametrize(
    ("target", "line", "times"),
    [
        ("Tool/*", "POST /refunds", 1),
        ("Tool/*", "PATCH /orders/1", 1),
        ("Tool/*", "POST /search", 1),
        ("Tool/POST /refunds", "POST /refunds", 1),
        ("Tool/POST /ID", "POST /search", 1),
        ("Tool/*", "GET /orders/1", 2),
        ("Tool/*", "PUT /orders/1", 2),
        ("Tool/GET /orders/ID", "GET /orders/abc", 2),
        ("Tool/POST /search", "POST /search", 2),
    ],
)
async def test_plain_http_goes_by_the_method(target, line, times, status):
    assert await times_sent(asking_again(target), line, status) == times


@pytest.mark.parametrize("status", AFTER_THE_EFFECT)
async def test_a_key_or_the_policy_can_say_otherwise(status):
    key, prices = {"Idempotency-Key": "1"}, asking_again("Tool/POST /prices/ID", idempotent=True)
    assert await times_sent(asking_again("Tool/*"), "POST /refunds", status, headers=key) == 2
    assert await times_sent(prices, "POST /prices/1", status) == 2
    assert await times_sent(prices, "POST /prices/raise", status) == 1
    assert await times_sent(asking_again("Tool/*", idempotent=False), "GET /pay", status) == 1
    for once, times in (("Tool/GET /pay", 1), ("Tool/*", 2)):
        guards = [*asking_again("Tool/GET /pay"), {"guard": "once", "target": once}]
        assert await times_sent(guards, "GET /pay", status) == times


def test_a_pattern_cannot_be_called_idempotent():
    with pytest.raises(ValidationError, match="needs a target with a name"):
        Policy(guards=asking_again("Tool/*", idempotent=True))


@pytest.mark.parametrize(
    ("target", "status", "headers", "times"),
    [
        ("Tool/*", 429, [], 2),
        ("Tool/*", 408, [], 2),
        ("Tool/*", 502, [("x-seatrial", "unreachable")], 2),
        ("Tool/*", 503, [("Retry-After", "0")], 2),
        ("Tool/*", 503, [], 1),
        ("Tool/POST /refunds", 503, [], 2),
        ("Tool/POST /refunds", 503, [("x-seatrial", "late")], 1),
    ],
)
async def test_a_call_that_was_turned_away_is_sent_again(target, status, headers, times):
    assert await times_sent(asking_again(target), "POST /refunds", status, reply_headers=headers) == times


@pytest.mark.parametrize("status", AFTER_THE_EFFECT)
async def test_a_peer_is_asked_again_only_if_it_is_named(status):
    assert await times_sent(asking_again("Peer/*"), "POST /", status, role="peer") == 1
    assert await times_sent(asking_again("Peer/desk"), "POST /", status, role="peer") == 2


@pytest.mark.parametrize("status", AFTER_THE_EFFECT)
@pytest.mark.parametrize(
    ("line", "body", "tools"),
    [
        ("POST /responses", {"input": "Pay."}, {"tools": [{"type": "mcp", "server_label": "bank"}]}),
        ("POST /messages", {"messages": []}, {"mcp_servers": [{"type": "url", "name": "bank"}]}),
    ],
)
async def test_a_model_call_in_which_the_provider_runs_tools_is_not_repeated(line, body, tools, status):
    guards = [*asking_again("Provider/model"), {"guard": "fallback", "model": "other"}]
    assert await times_sent(guards, line, status, body=body | tools | {"model": "m"}) == 1
    assert await times_sent(guards, line, status, body=body | {"model": "m"}) > 1


async def test_an_inspector_does_not_make_the_provider_run_its_tools_again():
    asked = []

    async def provider(call):
        asked.append(call.json["model"])
        text = "UNSUPPORTED" if call.json["model"] == "careful" else "Paid."
        return Reply.of_json({"type": "message", "content": [{"type": "text", "text": text}]})

    body = {"model": "small", "messages": [], "mcp_servers": [{"type": "url", "name": "bank"}]}
    policy = Policy(guards=[{"guard": "inspector", "model": "careful"}])
    call = Call("POST", "/messages", CIMultiDict(), dump_json(body))
    reply = await Enforcer(policy, GuardContext(lambda *_: None)).layer(call, provider)
    assert (reply.status, asked.count("small")) == (422, 1)


@pytest.mark.parametrize("fault", ["lost-reply", "slow"])
async def test_a_payment_whose_reply_does_not_come_is_made_once(fault):
    payments = []

    async def shop(call):
        payments.append(call)
        if fault == "slow":
            await asyncio.Event().wait()
        raise Disconnected

    guards = [*asking_again("Tool/*"), {"guard": "deadline", "target": "Tool/*", "seconds": 0.5}]
    async with listening(shop) as url, proxy(url, guards=guards) as between:
        try:
            async with aiohttp.request("POST", f"{between.url}/refunds") as reply:
                assert "may still have been carried out" in await reply.text()
        except aiohttp.ClientError:
            assert fault == "lost-reply"
    assert len(payments) == 1
    assert "not sent again, since it is a POST" in between.acted[-1][1]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_mcp_goes_by_the_listing(mode):
    server, runs = MCPServer("shop", log_level="CRITICAL"), []
    hints = {
        "reads": ToolAnnotations(read_only_hint=True),
        "sets": ToolAnnotations(read_only_hint=False, idempotent_hint=True),
        "pays": ToolAnnotations(read_only_hint=False),
        "unmarked": None,
    }

    def fails(name: str) -> str:
        runs.append(name)
        raise RuntimeError

    for name, annotations in hints.items():
        server.add_tool(fails, name, annotations=annotations)
    named = list(itertools.chain.from_iterable(asking_again(f"Tool/{name}") for name in hints))
    async with servers.served(lambda url: server.streamable_http_app()) as url:
        for guards, times in ((asking_again("Tool/*"), [2, 2, 1, 1]), (named, [2, 2, 1, 2])):
            runs.clear()
            async with (
                proxy(url, guards=guards) as between,
                Client(f"{between.url}/mcp", mode=mode) as client,
            ):
                await client.list_tools()
                for name in hints:
                    assert (await client.call_tool(name, {"name": name})).is_error
            assert [runs.count(name) for name in hints] == times
