"""With no fault that lands, the proxy changes nothing: neither with no layers, nor with all of them."""

import asyncio
import gzip
import json
import signal
import subprocess
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from seatrial.agents.apps.hosting import free_port
from tests.agents.sdk_clients import proxy
from tests.commands import COMMAND, seatrial

IDLE = [{"kind": "quota", "target": "Agent/nobody"}, {"kind": "drop", "target": "Link/a->b"}]
CHAT = json.dumps({"model": "m", "messages": [{"role": "user", "content": "é"}]}, indent=3).encode()
COMPLETION = {"choices": [{"message": {"content": "It weighs 12 kg."}, "finish_reason": "stop"}], "extra": 1}


@asynccontextmanager
async def upstream(handler):
    runner = web.ServerRunner(
        web.Server(handler, handler_cancellation=True, auto_decompress=False), shutdown_timeout=0.05
    )
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@pytest.fixture(params=[[], IDLE], ids=["bare", "layered"])
def faults(request):
    return request.param


@pytest.fixture
async def client():
    async with aiohttp.ClientSession(auto_decompress=False, cookie_jar=aiohttp.DummyCookieJar()) as session:
        yield session


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/chat/completions?api-version=2024%2D10&a=&a=%20+b", CHAT, 200),
        ("POST", "/chat/completions", b"not json \xff", 400),
        ("POST", "/messages", b'{"model": "m", "messages": [1, null, {"content": [2]}], "tools": 3}', 529),
        ("POST", "/responses", b'{"model": "m", "input": 7}', 429),
        ("GET", "/un%2Fknown//route/../x/", b"", 404),
        ("DELETE", "/files/1", b"", 204),
        ("HEAD", "/models", b"", 200),
        ("PUT", "/big", b"x" * 3_000_000, 307),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_both_sides_see_what_they_would_without_it(faults, client, method, path, body, status):
    seen, packed = [], gzip.compress(json.dumps(COMPLETION).encode())

    async def answer(request):
        headers = sorted((k.lower(), v) for k, v in request.headers.items() if k != "Host")
        seen.append((request.method, request.raw_path, headers, await request.content.read()))
        extra = [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2"), ("Location", "/elsewhere"), ("Date", "today")]
        return web.Response(status=status, body=packed, headers=[("Content-Encoding", "gzip"), *extra])

    got = []
    async with upstream(answer) as url, proxy(f"{url}/v1", *faults) as between:
        for base in (f"{url}/v1", between.url):
            headers = {"Authorization": "Bearer k", "Accept-Encoding": "gzip", "X-Odd": "1"}
            address = URL(base + path, encoded=True)
            async with client.request(
                method, address, data=body or None, headers=headers, allow_redirects=False
            ) as reply:
                got.append((reply.status, sorted(reply.headers.items()), await reply.read()))
    assert seen[0] == seen[1]
    assert got[0] == got[1]
    assert got[1][0] == status


async def test_each_piece_of_a_stream_arrives_before_the_next_is_sent(faults, client):
    turn = asyncio.Queue()

    async def answer(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        while piece := await turn.get():
            await response.write(piece)
        return response

    async with (
        upstream(answer) as url,
        proxy(url, *faults) as between,
        asyncio.timeout(60),
        client.post(f"{between.url}/chat/completions", data=CHAT) as reply,
    ):
        for piece in (b"data: {", b'"a": 1}\n\n', b": ping\n\n"):
            turn.put_nowait(piece)
            assert await reply.content.readexactly(len(piece)) == piece
        turn.put_nowait(b"")
        assert await reply.read() == b""


async def test_a_broken_stream_stays_broken_and_a_client_that_leaves_frees_the_upstream(faults, client):
    left = asyncio.Event()

    async def answer(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b"data: 1\n\n")
        if request.query:
            request.transport.close()
        try:
            await asyncio.Event().wait()
        finally:
            if not request.query:
                left.set()

    async with upstream(answer) as url, proxy(url, *faults) as between, asyncio.timeout(60):
        with pytest.raises(aiohttp.ClientError):
            await (await client.post(f"{between.url}/chat/completions?cut", data=CHAT)).read()
        (await client.post(f"{between.url}/chat/completions", data=CHAT)).close()
        await left.wait()


async def test_a_fault_reaches_into_a_gzipped_reply(client):
    async def answer(request):
        assert request.headers["Accept-Encoding"] == "gzip"
        return web.Response(
            body=gzip.compress(json.dumps(COMPLETION).encode()), headers={"Content-Encoding": "gzip"}
        )

    async with upstream(answer) as url, proxy(url, {"kind": "changed-number"}) as between:
        reply = await client.post(
            f"{between.url}/chat/completions", data=CHAT, headers={"Accept-Encoding": "br, gzip"}
        )
        said = (await reply.json())["choices"][0]["message"]["content"]
    assert said.startswith("It weighs") and "12" not in said


async def test_an_upstream_that_is_down_is_named_without_its_password(client):
    async with proxy(f"http://me:hunter22@127.0.0.1:{free_port()}/v1?key=hunter22") as between:
        reply = await client.get(between.url)
        text = await reply.text()
    assert reply.status == 502 and "cannot reach http://127.0.0.1" in text and "hunter22" not in text


async def test_the_command_says_what_it_ignored_what_landed_and_what_did_not(tmp_path, client):
    (tmp_path / "faults.yaml").write_text(
        "faults: [{kind: server-error, times: 1}, {kind: tool-hang, seconds: 1}]"
    )

    async def answer(request):
        return web.json_response(COMPLETION)

    async with upstream(answer) as url:
        command = [
            *COMMAND,
            "proxy",
            "--listen",
            "0",
            "--upstream",
            url,
            "--faults",
            tmp_path / "faults.yaml",
        ]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as running:
            try:
                warnings = ""
                while (line := running.stderr.readline()) and not line.startswith("Listening"):
                    warnings += line
                address = line.split()[2].rstrip(",")
                ask = {"data": CHAT, "headers": {"Authorization": "Bearer sk-very-secret"}}
                statuses = [
                    (await client.post(f"{address}/chat/completions", **ask)).status for _ in range(2)
                ]
            finally:
                running.send_signal(signal.SIGTERM)
            said = running.stderr.read()
    assert "tool-hang does not use the parameter seconds" in warnings
    assert address.startswith("http://127.0.0.1:")
    assert (statuses, running.returncode) == ([500, 200], 0)
    assert said.splitlines() == ["server-error landed on Agent/agent: 500", "tool-hang never landed"]


@pytest.mark.parametrize(
    ("faults", "complaint"),
    [
        ("faults: [{kind: hnag}]", "did you mean hang?"),
        ("faults: [{kind: hang, target: Tool/x}]", "hang cannot be aimed at Tool/x"),
        ("faults: [{kind: hang, times: 0}]", "from 1 up"),
        ("format: 2", "format 2"),
    ],
)
def test_a_bad_faults_file_is_refused(tmp_path, faults, complaint):
    (tmp_path / "f.yaml").write_text(faults)
    done = seatrial("proxy", "--upstream", "http://127.0.0.1:9", "--faults", tmp_path / "f.yaml")
    assert done.status == 2 and complaint in done.message
