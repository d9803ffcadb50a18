"""A guard must not repeat an effect, join two calls, or harm a healthy one."""

import asyncio
import gzip
import tracemalloc
from contextlib import suppress

import pytest
from multidict import CIMultiDict

import seatrial
from seatrial.agents.guards import log_only
from seatrial.agents.guards.policy import Policy
from seatrial.agents.proxy.admin import Admin
from seatrial.agents.proxy.guarding import guard_layers, namespace_of
from seatrial.agents.wire import a2a, mcp, plain
from seatrial.agents.wire.http import Call, Disconnected, Reply, dump_json, parse_json, stacked
from seatrial.agents.wire.listener import listening
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.stdio import StdioBridge
from seatrial.agents.wire.upstream import Upstream, session

ONCE = {"guard": "once", "target": "Tool/POST /pay"}
RETRY = {"guard": "retry", "wait": 0}
GEMINI = "/v1beta/models/g:"


def post(path, body, method="POST"):
    return Call(method, path, CIMultiDict(), body if isinstance(body, bytes) else dump_json(body))


def rpc(number):
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": {"name": "pay"}}


async def through(guards, calls, answer, **options):
    """Returns how many calls reached the upstream, the last reply, and the log."""
    sent, log = [], []

    async def upstream(call):
        sent.append(call)
        return await made if asyncio.iscoroutine(made := answer(call)) else made

    async with guard_layers(Policy(guards=guards), log.append, **options) as layers:
        for call in calls:
            reply = await stacked(layers, upstream)(call)
            if reply.stream:
                async for _ in reply.stream:
                    pass
            await asyncio.sleep(0)
    return len(sent), reply, log


async def test_once_tells_binary_bodies_apart():
    calls = [post("/pay", body) for body in (b"\x08\x96\x01", b"\x08\xc8\x01", b"\x08\x96\x01")]
    assert (await through([ONCE], calls, lambda _: Reply(200)))[0] == 2


@pytest.mark.parametrize(
    ("route", "body", "is_model"),
    [
        ("/responses", {"text": "hi"}, False),
        ("/responses", {"input": "hi"}, False),
        ("/responses", {"model": "Golf"}, False),
        ("/messages", {"messages": [{"to": "Ann"}]}, False),
        ("/responses", {"model": "m", "input": "hi"}, True),
        ("/responses", {"prompt": {"id": "pmpt_1"}}, True),
        ("/deployments/d/responses", {"input": "hi"}, True),
        ("/messages", {"model": "m", "messages": []}, True),
    ],
)
async def test_a_model_call_needs_its_fields_and_a_named_route_is_a_tool(route, body, is_model):
    assert bool(ModelCall.of(post(route, body))) == is_model
    guards = [RETRY, ONCE | {"target": f"Tool/POST /tickets/ID{route}"}]
    calls = [post(f"/tickets/abc{route}", body) for _ in range(2)]
    assert (await through(guards, calls, lambda _: Reply(500)))[0] == 1


def test_tenants_of_one_host_share_no_state():
    urls = [
        "http://h/mcp",
        "http://h/mcp?key=A",
        "http://h/mcp?key=B",
        "http://a:1@h/mcp",
        "http://a:2@h/mcp",
    ]
    assert len({namespace_of(url, "enforce") for url in [*urls, "http://h/mcp/"]}) == len(urls)


@pytest.mark.parametrize(("method", "times"), [("GET", 2), ("PUT", 1), ("DELETE", 1), ("POST", 1)])
async def test_only_a_safe_method_is_resent_on_a_lost_connection(method, times):
    seen = []

    async def server(call):
        seen.append(call.path)
        if len(seen) == 2:
            raise Disconnected
        return Reply.of_json({})

    async with listening(server) as url, session() as client:
        await Upstream(client, url)(post("/warm", b"", "GET"))
        with suppress(Disconnected):
            await Upstream(client, url)(post("/head", b"", method))
    assert seen.count("/head") == times


@pytest.mark.parametrize("status", [500, 503])
@pytest.mark.parametrize("stated", [None, True])
async def test_nothing_behind_once_resends_a_call_of_unknown_effect(status, stated):
    guards = [ONCE, RETRY | {"target": ONCE["target"], "idempotent": stated}]
    sent, reply, _ = await through(guards, [post("/pay", {}), post("/pay", {})], lambda _: Reply(status))
    assert (sent, "Retry-After" in reply.headers) == (1, False)


async def test_the_tool_error_fault_is_retried_behind_once():
    guards = [ONCE, RETRY | {"target": ONCE["target"], "tries": 2}]
    calls = [post("/pay", {}), post("/pay", {})]
    assert (await through(guards, calls, lambda call: plain.failure(call, "down")))[0] == 4


@pytest.mark.parametrize(
    ("tools", "is_remote"),
    [([{"mcpServers": [{"name": "x"}]}], True), ({"mcp_servers": {"name": "x"}}, True), ([], False)],
)
async def test_a_call_with_remote_tools_is_repeated_by_neither_guard_nor_sdk(tools, is_remote):
    call = post(f"{GEMINI}generateContent", {"contents": [], "tools": tools})
    assert (await through([RETRY], [call], lambda _: Reply(500)))[0] == (1 if is_remote else 4)
    _, late, _ = await through([{"guard": "deadline", "seconds": 0.01}], [call], lambda _: asyncio.sleep(60))
    assert (late.status, late.headers.get("x-should-retry")) == (504, "false" if is_remote else None)


def test_caller_can_tell_instances_apart():
    guard = seatrial.tool(once=["order"], caller=lambda arguments: arguments["self"].name)

    class Shop:
        def __init__(self, name):
            self.name = name

        def bare(self, order):
            return self.name

        refund = guard(bare)

    assert [Shop("A").refund(1), Shop("B").refund(1), guard(Shop("C").bare)(1)] == ["A", "B", "C"]


async def test_a_call_that_is_cancelled_over_stdio_does_not_hang_its_repeat():
    to_client, to_server = asyncio.Queue(), []
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    policy = Policy(guards=[ONCE | {"target": "Tool/pay"}])
    async with asyncio.timeout(20), guard_layers(policy, [].append) as layers:
        bridge = StdioBridge(
            lambda last: stacked(layers, last),
            to_client=to_client.put_nowait,
            to_server=to_server.append,
            hang_up=pytest.fail,
        )
        for message in (rpc(1), cancel, rpc(2)):
            await bridge.from_client(dump_json(message))
        assert b"may have been carried out" in await to_client.get()
    assert list(map(parse_json, to_server)) == [rpc(1), cancel]


def download(megabytes):
    async def chunks():
        for _ in range(megabytes):
            yield bytes(1 << 20)

    return Reply(200, stream=chunks())


async def test_log_only_does_not_hold_what_no_guard_reads():
    guards = [{"guard": "deadline", "target": "Tool/*", "seconds": 60}, RETRY | {"target": "Tool/*"}]
    tracemalloc.start()
    try:
        _, _, log = await through(guards, [post("/f", b"", "GET")], lambda _: download(30), log_only=True)
        assert (log, tracemalloc.get_traced_memory()[1] < 10 << 20) == ([], True)
    finally:
        tracemalloc.stop()


async def test_log_only_limits_what_it_holds_and_frees_it(monkeypatch):
    monkeypatch.setattr(log_only, "MOST_HELD", 2 << 20)
    guards, sizes = [{"guard": "validate", "target": "Tool/*", "fields": ["id"]}], iter([3, 2, 2])
    calls = [post("/f", b"", "GET")] * 3
    _, _, log = await through(guards, calls, lambda _: download(next(sizes)), log_only=True)
    assert [line.split()[0] for line in log] == ["Not", "validate", "validate"]


async def test_a_deadline_passes_on_a_json_list_piece_by_piece():
    async def chunks():
        yield b"["
        await asyncio.Event().wait()

    async def upstream(call):
        return Reply(200, CIMultiDict({"Content-Type": "application/json"}), stream=chunks())

    async with guard_layers(Policy(guards=[{"guard": "deadline", "seconds": 5}]), [].append) as layers:
        reply = await stacked(layers, upstream)(post(f"{GEMINI}streamGenerateContent", {"contents": []}))
        assert await anext(reply.stream) == b"["
        await reply.stream.aclose()


@pytest.mark.parametrize("only_logs", [False, True])
@pytest.mark.parametrize(
    ("guard", "protocol", "body"),
    [
        (RETRY | {"target": "Tool/*"}, mcp, rpc(1)),
        ({"guard": "validate", "target": "Peer/*"}, a2a, rpc(1) | {"method": "message/send"}),
    ],
)
async def test_the_text_of_an_error_reaches_the_app_and_not_the_log(guard, protocol, body, only_logs):
    call = post("/", body)
    call.service = "shop"
    error = protocol.failure(call, "401 for /?key=FAKE123")
    _, reply, log = await through([guard], [call], lambda _: error, log_only=only_logs)
    assert b"FAKE123" in reply.body
    assert [("reported an error" in line, "FAKE123" in line) for line in log] == [(True, False)]


@pytest.mark.parametrize("guard", [RETRY | {"target": "Tool/*"}, ONCE])
@pytest.mark.parametrize(("encoding", "body"), [("identity", b"{}"), ("gzip", gzip.compress(b"{}", mtime=0))])
async def test_a_reply_keeps_its_etag_unless_it_is_edited(guard, encoding, body):
    sent = Reply(200, CIMultiDict({"ETag": '"1"', "Content-Encoding": encoding}), body)
    _, reply, _ = await through([guard], [post("/pay", {}), post("/pay", {})], lambda _: sent)
    assert (reply.headers["ETag"], "ETag" in reply.with_body(b"[]").headers) == ('"1"', False)


@pytest.mark.parametrize(("read", "status"), [(0, "abandoned"), (1, "abandoned"), (2, "200")])
async def test_a_stream_is_abandoned_only_before_its_last_event(read, status):
    async def upstream(call):
        return Reply.of_events([b"data: {}\n\n", b"data: [DONE]\n\n"])

    admin = Admin()
    reply = await admin.layer(post("/chat/completions", {}), upstream)
    for _ in range(read):
        await anext(reply.stream)
    await reply.stream.aclose()
    metrics = (await admin.answer(post("/metrics", b"", "GET"))).body.decode()
    assert f'seatrial_calls_total{{status="{status}"}} 1.0' in metrics
