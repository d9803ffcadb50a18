"""The sidecar's health, its metrics, how it stops, and its manifest."""

import asyncio
from contextlib import AsyncExitStack

import aiohttp
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families
from typer.main import get_command
from typer.testing import CliRunner

from benchmarks.agents.sidecar import replica
from seatrial.agents.guards.policy import Policy
from seatrial.agents.proxy.sidecar import LAST_CALLS
from seatrial.agents.wire.http import Disconnected, Reply
from seatrial.agents.wire.listener import Drain, listening
from seatrial.cli.app import app
from seatrial.core.errors import InputError
from tests.systems import ROOT


async def test_health_and_metrics_through_a_sigterm(tmp_path):
    (policy := tmp_path / "policy.yaml").write_text("guards: [{guard: once, target: Tool/POST /pay}]")
    arrived, may_answer = asyncio.Event(), asyncio.Event()

    async def shop(call):
        if call.path == "/lost":
            raise Disconnected
        if call.path == "/slow":
            arrived.set()
            await may_answer.wait()
        return Reply.of_events([call.path.encode()])

    async def get(url, method="GET"):
        async with client.request(method, url) as reply:
            return reply.status, await reply.text()

    async with (
        asyncio.timeout(120),
        listening(shop) as upstream,
        replica(policy, upstream, "--drain", "0") as sidecar,
    ):
        async with aiohttp.ClientSession() as client:
            assert await get(f"{sidecar.admin}/readyz") == (200, "ready\n")
            assert await get(f"{sidecar.url}/metrics") == (200, "/metrics")
            assert (await get(f"{sidecar.admin}/pay", "POST"))[0] == 404
            for _ in range(2):
                await get(f"{sidecar.url}/pay", "POST")
            with pytest.raises(aiohttp.ClientError):
                await get(f"{sidecar.url}/lost", "POST")
            slow = asyncio.create_task(get(f"{sidecar.url}/slow"))
            await arrived.wait()
            sidecar.process.terminate()
            while (await get(f"{sidecar.admin}/readyz"))[0] != 503:
                await asyncio.sleep(0.01)
            assert (await get(f"{sidecar.admin}/healthz"))[0] == 200
            families = text_string_to_metric_families((await get(f"{sidecar.admin}/metrics"))[1])
            may_answer.set()
            assert await slow == (200, "/slow")
        assert await sidecar.process.wait() == 0
    values = {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}
    assert {
        ("seatrial_calls_total", "200"): 3,
        ("seatrial_calls_total", "lost"): 1,
        ("seatrial_calls_under_way",): 1,
        ("seatrial_call_seconds_count",): 4,
        ("seatrial_guard_actions_total", "acted", "once", "enforce"): 1,
        ("seatrial_guard_actions_total", "refused", "once", "enforce"): 0,
    }.items() <= values.items()


async def ask(connection):
    reader, writer = connection
    writer.write(b"GET / HTTP/1.1\r\nHost: sidecar\r\n\r\n")
    return await reader.readuntil(b"whole")


async def answer(call):
    return Reply(200, body=b"whole")


async def test_a_call_on_a_connection_that_looked_idle_is_answered():
    exits = AsyncExitStack()
    url = await exits.enter_async_context(listening(answer, drain=Drain(idle=60, finish=60)))
    address = "127.0.0.1", int(url.rpartition(":")[2])
    kept = await asyncio.open_connection(*address)
    assert b"Connection: close" not in await ask(kept)
    stopping = asyncio.create_task(exits.aclose())
    await asyncio.sleep(0.1)
    with pytest.raises(OSError):
        await asyncio.open_connection(*address)
    assert b"Connection: close" in await ask(kept)
    await asyncio.wait_for(stopping, 30)
    kept[1].close()


@pytest.mark.parametrize(
    ("drain", "sends"), [({"finish": 600}, b""), ({"finish": 0.1}, b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")]
)
async def test_neither_a_silent_client_nor_a_call_that_hangs_keeps_it_for_ever(drain, sends):
    async with (
        asyncio.timeout(60),
        listening(lambda call: asyncio.Event().wait(), drain=Drain(**drain)) as url,
    ):
        reader, writer = await asyncio.open_connection("127.0.0.1", int(url.rpartition(":")[2]))
        writer.write(sends)
        await asyncio.sleep(0.05)
    assert await reader.read() == b""
    writer.close()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--upstream", "http://127.0.0.1:1", "--admin", "nowhere"], "--admin: 'nowhere' is not HOST:PORT"),
        (["--upstream", "http://127.0.0.1:1", "--drain", "nan"], "--drain: expected a number"),
        (["--redis", "redis://127.0.0.1:1", "--", "true"], "needs --upstream"),
        (["--messages-key", "turns"], "needs --measure"),
    ],
)
def test_wrong_flags_are_refused(tmp_path, flags, message):
    (policy := tmp_path / "policy.yaml").write_text("guards: []")
    error = CliRunner().invoke(app, ["guard", str(policy), *flags]).exception
    assert (type(error), message in str(error)) == (InputError, True)


def test_the_manifest_fits_the_command():
    objects = {one["kind"]: one for one in yaml.safe_load_all((ROOT / "deploy/sidecar.yaml").read_text())}
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    name, *arguments = container["args"]
    given = get_command(app).commands[name].make_context(name, arguments).params
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert (given["listen"], given["admin"]) == (f"0.0.0.0:{ports['http']}", f"0.0.0.0:{ports['admin']}")
    assert container["readinessProbe"]["httpGet"] == {"path": "/readyz", "port": "admin"}
    assert pod["terminationGracePeriodSeconds"] > given["drain"] + LAST_CALLS
    folder, _, file = str(given["policy"]).rpartition("/")
    assert folder == container["volumeMounts"][0]["mountPath"]
    assert Policy.model_validate(yaml.safe_load(objects["ConfigMap"]["data"][file])).guards


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--", "/no/such/server"], "cannot start"), (["--upstream", "http://127.0.0.1:1"], "(?i)redis")],
)
def test_the_variable_for_redis_counts_only_over_http(tmp_path, flags, message):
    (policy := tmp_path / "policy.yaml").write_text("guards: []")
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(
            app, ["guard", str(policy), *flags], env={"SEATRIAL_REDIS": "not a URL"}, catch_exceptions=False
        )
