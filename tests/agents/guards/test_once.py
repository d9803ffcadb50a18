"""The once guard joins a retry, and never the calls of two callers."""

import asyncio
import tracemalloc

import aiohttp
import anthropic
import openai
import pytest
from mcp import Client
from multidict import CIMultiDict

from seatrial.agents.guards import state
from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.enforcer import Enforcer
from seatrial.agents.guards.policy import Policy
from seatrial.agents.wire import sse
from seatrial.agents.wire.http import Call, Reply, dump_json
from seatrial.agents.wire.listener import listening
from tests.agents import servers
from tests.agents.sdk_clients import proxy

TOOLS = [{"guard": "once", "target": "Tool/*"}]
TRACE, OTHER_TRACE = "a" * 32, "b" * 32


def headers(**given):
    return {"headers": {name.replace("_", "-"): value for name, value in given.items()}}


def mcp(path="/mcp", number=1, **meta):
    params = {"name": "refund", "arguments": {"order": 17}, "_meta": meta}
    return {"path": path, "json": {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}}


def a2a(beside=None, **fields):
    params = {"message": {"messageId": "1", "parts": [{"text": "Refund me."}]} | fields} | (beside or {})
    return {"json": {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}}


async def send(*requests):
    """Returns each reply's receipt and headers."""
    payments, replies = [], []

    async def shop(call):
        payments.append(call)
        granted = [("Set-Cookie", f"id={len(payments)}"), ("X-Auth-Token", "t"), ("Location", "/refunds/1")]
        return Reply.of_json({"result": {"receipt": len(payments)}}, 200, granted)

    guards = [*TOOLS, {"guard": "once", "target": "Peer/*"}]
    async with listening(shop) as url, proxy(url, guards=guards) as between:
        for request in ({"path": "/refunds", "json": {"order": 17}} | request for request in requests):
            async with aiohttp.request("POST", between.url + request.pop("path"), **request) as reply:
                replies.append(((await reply.json())["result"]["receipt"], reply.headers))
    return replies


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (headers(X_User="ann"), headers(X_User="bo")),
        (headers(X_Forwarded_For="192.0.2.1"), headers(X_Forwarded_For="192.0.2.2")),
        (headers(Never_Heard_Of="1"), {}),
        (headers(baggage="user=ann"), headers(baggage="user=bo")),
        (
            {"headers": [("Cookie", "a=1"), ("Cookie", "u=1")]},
            {"headers": [("Cookie", "a=1"), ("Cookie", "u=2")]},
        ),
        (
            headers(traceparent=f"00-{TRACE}-{'1' * 16}-01"),
            headers(traceparent=f"00-{OTHER_TRACE}-{'1' * 16}-01"),
        ),
        (mcp() | headers(Mcp_Session_Id="1"), mcp() | headers(Mcp_Session_Id="2")),
        (mcp("/messages?session_id=1"), mcp("/messages?session_id=2")),
        (mcp(user="ann"), mcp(user="bo")),
        (a2a(contextId="1"), a2a(contextId="2")),
        (a2a(metadata={"user": "ann"}), a2a(metadata={"user": "bo"})),
        (a2a({"tenant": "1"}), a2a({"tenant": "2"})),
    ],
)
async def test_calls_that_may_be_two_callers_are_both_carried_out(one, other):
    assert [receipt for receipt, _ in await send(one, other, one, other)] == [1, 2, 1, 2]


@pytest.mark.parametrize(
    ("first", "again"),
    [
        (headers(X_User="ann", X_Team="a"), headers(x_team="a", x_user="ann")),
        (headers(traceparent=f"00-{TRACE}-{'1' * 16}-01"), headers(traceparent=f"00-{TRACE}-{'2' * 16}-01")),
        (headers(b3=f"{TRACE}-1-1"), headers(b3=f"{TRACE}-2-1", X_Envoy_Attempt_Count="2")),
        (mcp(progressToken=1), mcp(number=22, progressToken=22)),
        (a2a(contextId="1"), a2a(contextId="1", messageId="2")),
    ],
)
async def test_a_retry_is_joined(first, again):
    assert [receipt for receipt, _ in await send(first, again)] == [1, 1]


async def test_a_repeat_gets_no_cookie_or_token():
    (_, first), (_, again) = await send({}, {})
    assert (first["Set-Cookie"], again["Location"]) == ("id=1", "/refunds/1")
    assert "Set-Cookie" not in again
    assert "X-Auth-Token" not in again


@pytest.mark.parametrize("sdk", [openai.AsyncOpenAI, anthropic.AsyncAnthropic])
async def test_an_sdks_own_retry_has_no_second_effect(sdk):
    payments = []

    async def shop(call):
        payments.append(call)
        return Reply.of_json({"error": "paid, and then failed"}, 500, [("retry-after-ms", "1")])

    async with (
        listening(shop) as url,
        proxy(url, guards=TOOLS) as between,
        sdk(base_url=between.url, api_key="none", max_retries=1) as client,
    ):
        with pytest.raises((openai.APIStatusError, anthropic.APIStatusError)):
            await client.post("/refunds", body={"order": 17}, cast_to=object)
    assert (len(payments), [guard for guard, *_ in between.acted]) == (1, ["once"])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_mcp_sdks_repeat_is_joined_and_another_session_is_not(mode):
    async def refund(client):
        result = await client.call_tool(
            "refund", {"order": 17}, progress_callback=lambda *_: asyncio.sleep(0)
        )
        return result.content[0].text

    async with (
        servers.served(lambda url: servers.shop([]).streamable_http_app()) as url,
        proxy(url, guards=TOOLS) as between,
        Client(f"{between.url}/mcp", mode=mode) as ann,
        Client(f"{between.url}/mcp", mode="legacy") as bo,
    ):
        texts = [await refund(client) for client in (ann, bo, ann, bo)]
    assert texts == ["Refund 1 is paid.", "Refund 2 is paid."] * 2


class Shop:
    """The guard with no network around it. `reply` makes the server's reply to a call."""

    def __init__(self, reply=lambda call: Reply(200, body=b"paid"), guards=TOOLS):
        self.now, self.sent, self._reply = 0, [], reply
        context = GuardContext(lambda *_: None, state.LocalState(lambda: self.now))
        self._enforcer = Enforcer(Policy(guards=guards), context)

    async def _serve(self, call):
        self.sent.append(call.path)
        return self._reply(call)

    async def __call__(self, path, body=None):
        call = Call("POST", path, CIMultiDict(), dump_json(body))
        return await (await self._enforcer.layer(call, self._serve)).whole()


@pytest.mark.parametrize("streamed", [False, True])
async def test_a_large_reply_arrives_whole_and_its_repeat_is_refused(streamed):
    parts = [bytes([n]) * (1 << 19) for n in range(5)]
    shop = Shop(lambda call: Reply.of_events(parts) if streamed else Reply(200, body=b"".join(parts)))
    assert (await shop("/export")).body == b"".join(parts)
    assert b"was carried out before; its reply is not kept" in (await shop("/export")).body
    assert shop.sent == ["/export"]


async def test_memory_is_bounded_in_bytes_and_no_call_is_forgotten():
    shop = Shop(lambda call: Reply(200, body=bytes(500_000)))
    tracemalloc.start()
    try:
        for number in range(300):
            await shop(f"/orders/{number}")
        assert tracemalloc.get_traced_memory()[0] < 1.1 * state.REPLY_BYTES
    finally:
        tracemalloc.stop()
    assert [(await shop(f"/orders/{number}")).status for number in (0, 299)] == [503, 200]
    assert len(shop.sent) == 300


async def test_with_no_room_it_refuses_new_calls_until_old_ones_expire(monkeypatch):
    monkeypatch.setattr(state, "MOST_CALLS", 3)
    shop = Shop()
    assert [(await shop(f"/{number}")).status for number in (1, 2, 3, 4, 1)] == [200, 200, 200, 503, 200]
    shop.now = 61
    assert [(await shop(f"/{number}")).status for number in (4, 1)] == [200, 200]
    assert shop.sent == ["/1", "/2", "/3", "/4", "/1"]


async def test_the_time_counts_from_the_end_of_a_call():
    def slow(call):
        shop.now += 100
        return Reply(200)

    shop = Shop(slow)
    await shop("/refunds")
    await shop("/refunds")
    assert len(shop.sent) == 1


@pytest.mark.parametrize(
    ("path", "times"),
    [("/orders/17", 1), ("/orders/abc", 1), ("/orders", 2), ("/orders/abc/notes", 2), ("/users/abc", 2)],
)
async def test_an_id_needs_no_digit(path, times):
    shop = Shop(guards=[{"guard": "once", "target": "Tool/POST /orders/ID"}])
    for one in (path, "/orders/other", path):
        await shop(one)
    assert (shop.sent.count(path), shop.sent.count("/orders/other")) == (times, 1)


async def test_a_route_with_a_guard_of_its_own_is_not_taken_for_an_id():
    guards = [
        {"guard": "validate", "target": "Tool/POST /orders/ID", "fields": ["total"]},
        {"guard": "validate", "target": "Tool/POST /orders/count"},
    ]
    shop = Shop(guards=guards)
    assert [(await shop(path)).status for path in ("/orders/abc", "/orders/count")] == [503, 200]


async def test_two_guards_for_one_call_do_not_wait_for_each_other():
    shop = Shop(guards=[*TOOLS, *TOOLS, {"guard": "once", "target": "Tool/POST /refunds", "seconds": 600}])
    async with asyncio.timeout(60):
        await shop("/refunds")
    shop.now = 599
    await shop("/refunds")
    assert len(shop.sent) == 1


@pytest.mark.parametrize(("status", "times"), [(303, 1), (500, 1), (307, 2), (409, 2), (503, 1)])
async def test_only_a_status_that_turns_the_call_down_lets_it_be_sent_again(status, times):
    shop = Shop(lambda call: Reply(status))
    await shop("/refunds")
    await shop("/refunds")
    assert len(shop.sent) == times


@pytest.mark.parametrize(
    ("events", "times"),
    [
        ([], 1),
        ([{"result": {"resultType": "input_required", "requestState": "next"}}], 1),
        ([{"result": {"resultType": "input_required", "requestState": "waiting"}}], 2),
    ],
)
async def test_an_mcp_reply_that_is_not_the_tools_result(events, times):
    shop, call = Shop(lambda call: Reply.of_events(map(sse.event, events))), mcp()["json"]
    call["params"]["requestState"] = "waiting"
    await shop("/mcp", call)
    await shop("/mcp", call)
    assert len(shop.sent) == times
