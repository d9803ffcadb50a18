"""The mcp SDK, through every fault of a tool, over HTTP and over stdio."""

import asyncio
import json
import sys

import pytest
import yaml
from mcp import Client, SessionNotFoundError, StdioServerParameters
from multidict import CIMultiDict

from seatrial.agents.faults.catalogue import KINDS
from seatrial.agents.proxy.sidecar import FaultFile, fault_layers
from seatrial.agents.wire.http import Call, Reply, stacked
from tests.agents import servers
from tests.agents.sdk_clients import hangs, proxy
from tests.commands import COMMAND

ORDER = {"order": 17, "state": "sent", "total": 42.5, "items": 3}
BAD_DATA = {
    "stale-data": lambda result: result["order"] == 17 and result["total"] != 42.5 and result["items"] != 3,
    "partial-data": lambda result: result == {"order": 17, "state": "sent"},
    "changed-schema": lambda result: result == {f"x_{key}": value for key, value in ORDER.items()},
}
FATAL = ("dead-server", "lost-reply")
TRANSIENT = ("tool-error", "tool-hang", *BAD_DATA)


def test_no_fault_is_left_out():
    assert {*FATAL, *TRANSIENT, "expired-session"} == {name for name, kind in KINDS.items() if kind.tool}


async def look_up(client):
    result = await client.call_tool("look_up", {"order": 17})
    if not result.is_error:
        assert json.loads(result.content[0].text) == result.structured_content
    return result


async def check_fault_then_recovery(kind, client):
    if kind == "tool-hang":
        assert await hangs(look_up(client))
    elif kind == "tool-error":
        assert (await look_up(client)).is_error
    else:
        assert BAD_DATA[kind]((await look_up(client)).structured_content)
    assert (await look_up(client)).structured_content == ORDER


async def dies(server, mode):
    with pytest.raises(Exception, match=r"(?i)closed|TaskGroup"):
        async with asyncio.timeout(60), Client(server, mode=mode) as client:
            await client.call_tool("refund", {"order": 17})


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("kind", [*TRANSIENT, *FATAL])
async def test_over_http(kind, mode):
    done = []
    async with (
        servers.served(lambda url: servers.shop(done).streamable_http_app()) as url,
        proxy(url, {"kind": kind}) as between,
    ):
        if kind in FATAL:
            await dies(f"{between.url}/mcp", mode)
        else:
            async with Client(f"{between.url}/mcp", mode=mode) as client:
                await check_fault_then_recovery(kind, client)
    assert len(between.landed) == 1
    assert len(done) == {"dead-server": 0, "lost-reply": 1, "tool-error": 1, "tool-hang": 1}.get(kind, 2)


async def test_an_expired_session_stays_so_and_a_new_one_works():
    done = []
    async with (
        servers.served(lambda url: servers.shop(done).streamable_http_app()) as url,
        proxy(url, {"kind": "expired-session"}) as between,
    ):
        async with Client(f"{between.url}/mcp", mode="auto") as sessionless:
            assert (await look_up(sessionless)).structured_content == ORDER and not between.landed
        async with Client(f"{between.url}/mcp", mode="legacy") as old:
            with pytest.raises(SessionNotFoundError):
                await look_up(old)
            async with Client(f"{between.url}/mcp", mode="legacy") as new:
                assert (await look_up(new)).structured_content == ORDER
            with pytest.raises(SessionNotFoundError):
                await old.list_tools()
    assert len(between.landed) == 1 and len(done) == 2


async def test_a_recorded_session_that_is_opened_again_has_not_expired():
    async def recording(call):
        return Reply.of_json({"jsonrpc": "2.0", "id": 1, "result": {}}, headers=[("Mcp-Session-Id", "same")])

    async def status(method, session):
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"name": "look_up"}})
        headers = CIMultiDict({"Mcp-Session-Id": session} if session else {})
        return (await handler(Call("POST", "/mcp", headers, body.encode(), "tool"))).status

    handler = stacked(fault_layers(FaultFile(faults=[{"kind": "expired-session"}]), id), recording)
    steps = [("tools/call", "same"), ("ping", "same"), ("initialize", ""), ("tools/call", "same")]
    assert [await status(*step) for step in steps] == [404, 404, 200, 200]


def wrapped(folder, command, document):
    (file := folder / "file.yaml").write_text(yaml.safe_dump(document))
    arguments = ["proxy", "--faults", str(file)] if command == "proxy" else ["guard", str(file)]
    server = [sys.executable, servers.__file__, "mcp"]
    return StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *arguments, "--", *server])


async def test_over_stdio(tmp_path):
    """In one session, each fault on every other call. An earlier fault hides a call from the later ones."""
    order = [*BAD_DATA, "tool-error", "tool-hang"]
    faults = [{"kind": kind, "at": 2 * index + 1} for index, kind in reversed(list(enumerate(order)))]
    async with Client(wrapped(tmp_path, "proxy", {"faults": faults})) as client:
        for kind in order:
            await check_fault_then_recovery(kind, client)


@pytest.mark.parametrize("kind", FATAL)
async def test_a_server_that_dies_over_stdio(tmp_path, kind):
    await dies(wrapped(tmp_path, "proxy", {"faults": [{"kind": kind}]}), "legacy")


async def test_the_guard_command_lets_an_effect_happen_once_over_stdio(tmp_path):
    policy = {"guards": [{"guard": "once", "target": "Tool/refund"}]}
    async with Client(wrapped(tmp_path, "guard", policy)) as client:
        texts = [(await client.call_tool("refund", {"order": n})).content[0].text for n in (17, 17, 18)]
    assert texts == ["Refund 1 is paid.", "Refund 1 is paid.", "Refund 2 is paid."]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_guards_absorb_a_tools_faults_over_http(mode):
    done, target = [], "Tool/look_up"
    guards = [
        {"guard": "retry", "target": target, "wait": 0},
        {"guard": "deadline", "target": target, "seconds": 1},
        {"guard": "validate", "target": target, "fields": ["total"]},
    ]
    faults = [{"kind": kind} for kind in ("tool-hang", "tool-error", "lost-reply", "partial-data")]
    async with (
        servers.served(lambda url: servers.shop(done).streamable_http_app()) as url,
        proxy(url, *faults[:3], {"kind": "partial-data", "at": 2}, guards=guards) as between,
        Client(f"{between.url}/mcp", mode=mode) as client,
    ):
        assert (await look_up(client)).structured_content == ORDER
    assert len(between.landed) == len(faults)
