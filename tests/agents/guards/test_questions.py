"""An MCP tool that asks something back works behind every guard, with the real SDK on both sides."""

import asyncio
import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult
from multidict import CIMultiDict

from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.enforcer import Enforcer
from seatrial.agents.guards.policy import Policy
from seatrial.agents.wire import sse
from seatrial.agents.wire.http import Call, Reply, dump_json
from tests.agents import servers
from tests.agents.guards import asking_server
from tests.agents.sdk_clients import proxy
from tests.commands import COMMAND

SECONDS = 1
GUARDS = [
    {"guard": "retry", "target": "Tool/refund", "tries": 1},
    {"guard": "once", "target": "Tool/refund"},
    {"guard": "validate", "target": "Tool/refund", "fields": ["receipt"]},
    {"guard": "deadline", "target": "Tool/refund", "seconds": SECONDS},
]
CALL = {"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": {"name": "refund"}}
QUESTION = {"jsonrpc": "2.0", "id": 0, "method": "elicitation/create"}


async def check(server, mode):
    async def user(context, params):
        if "17" in params.message:
            await asyncio.sleep(1.2 * SECONDS)
        return ElicitResult(action="accept", content={"sure": True})

    async with asyncio.timeout(60), Client(server, mode=mode, elicitation_callback=user) as client:
        results = [await client.call_tool("refund", {"order": order}) for order in (17, 18, 18, 0)]
    assert [one.structured_content for one in results[:3]] == [{"receipt": n} for n in (1, 2, 2)]
    # The deadline waits for the user, and not for a server that hangs after the answer.
    assert "no answer within" in results[3].content[0].text


async def test_a_slow_answer_is_no_timeout_and_a_repeat_pays_nothing(tmp_path):
    async def over_http(mode):
        async with (
            servers.served(lambda url: asking_server.bank([]).streamable_http_app()) as url,
            proxy(url, guards=GUARDS) as between,
        ):
            await check(f"{between.url}/mcp", mode)

    (policy := tmp_path / "policy.yaml").write_text(json.dumps({"guards": GUARDS}))
    arguments = [*COMMAND[1:], "guard", str(policy), "--", sys.executable, asking_server.__file__]
    stdio = StdioServerParameters(command=COMMAND[0], args=arguments, env=dict(os.environ))
    await asyncio.gather(over_http("legacy"), over_http("auto"), check(stdio, "legacy"))


async def through(guards, server):
    call = Call("POST", "/mcp", CIMultiDict(Accept="text/event-stream"), dump_json(CALL))
    return await Enforcer(Policy(guards=guards), GuardContext(lambda *_: None)).layer(call, server)


@given(st.integers(1, 40), st.sampled_from([b"\n", b"\r\n"]), st.integers(0, 40))
def test_a_stream_is_the_same_however_it_is_split(size, newline, notes):
    note = {"jsonrpc": "2.0", "method": "notifications/progress"}
    result = {"jsonrpc": "2.0", "id": 7, "result": {"structuredContent": {"receipt": 1}}}
    body = b"id: 1\ndata:\n\n" + sse.event(note) * notes + b": ping\n\n" + sse.event(result)
    body = body.replace(b"\n", newline)

    async def server(call):
        return Reply.of_events(body[at : at + size] for at in range(0, len(body), size))

    async def heard():
        return (await (await through(GUARDS[:3], server)).whole()).body

    assert asyncio.run(heard()) == body


async def test_a_refusal_after_a_question_ends_the_stream_as_the_calls_result():
    async def server(call):
        return Reply.of_events(map(sse.event, [QUESTION, {"jsonrpc": "2.0", "id": 7, "result": {}}]))

    question, result = sse.documents((await (await through(GUARDS, server)).whole()).body)
    assert (question, result["id"], result["result"]["isError"]) == (QUESTION, 7, True)


@pytest.mark.parametrize("guard", GUARDS, ids=lambda guard: guard["guard"])
async def test_an_app_that_hangs_up_on_a_question_ends_the_call(guard):
    ended = asyncio.Event()

    async def events():
        try:
            yield sse.event(QUESTION)
            await asyncio.Event().wait()
        finally:
            ended.set()

    async def server(call):
        return Reply(200, CIMultiDict({"Content-Type": "text/event-stream"}), stream=events())

    async with asyncio.timeout(60):
        await (await through([guard], server)).stream.aclose()
        await ended.wait()
