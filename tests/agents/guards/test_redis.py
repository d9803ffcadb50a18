"""Replicas that share their state through a real Redis."""

import asyncio
import signal
from contextlib import asynccontextmanager

import pytest
from multidict import CIMultiDict
from redis import Redis

from benchmarks.agents.sidecar import redis_server, restart_in_turn
from seatrial.agents.guards import redis_state, state
from seatrial.agents.guards.policy import Policy
from seatrial.agents.proxy.guarding import guard_layers
from seatrial.agents.wire.http import Call, Disconnected, Reply, dump_json, stacked
from seatrial.core.errors import InputError

POLICY = Policy(
    guards=[{"guard": "once", "target": "Tool/*"}, {"guard": "limits", "calls": 3, "tokens": 100}]
)
SECRET = "planted-secret"


class Upstream:
    def __init__(self):
        self.sent, self.log = [], []
        self.arrived, self.may_answer = asyncio.Event(), asyncio.Event()

    async def __call__(self, call):
        self.sent.append(call.path)
        if call.path == "/slow":
            self.arrived.set()
            await self.may_answer.wait()
        if call.path == "/lost":
            raise Disconnected
        body = {"receipt": len(self.sent), "choices": [], "usage": {"prompt_tokens": call.json["tokens"]}}
        return Reply.of_json(body, 409 if call.path == "/declined" else 200, [("Set-Cookie", SECRET)])

    @asynccontextmanager
    async def replica(self, url, upstream="http://shop", **options):
        async def send(path, user=SECRET, tokens=0):
            headers = CIMultiDict({"Authorization": user, "X-Seatrial-Task": user, "Host": str(id(layers))})
            call = Call("POST", path, headers, dump_json({"messages": [], "tokens": tokens}))
            return await stacked(layers, self)(call)

        async with guard_layers(POLICY, self.log.append, redis=url, upstream=upstream, **options) as layers:
            yield send


async def test_a_repeat_at_another_replica_gets_the_first_reply(redis):
    shop = Upstream()
    async with shop.replica(redis[0]) as one, shop.replica(redis[0]) as other:
        replies = await asyncio.gather(*(send("/pay") for send in (one, other) * 5))
        assert {reply.body for reply in replies} == {replies[0].body}
        assert (await other("/pay", "someone else")).body != replies[0].body
        with pytest.raises(Disconnected):
            await one("/lost")
        assert b"may have been carried out" in (await other("/lost")).body
        assert [(await send("/declined")).status for send in (one, other)] == [409, 409]
    assert shop.sent == ["/pay", "/pay", "/lost", "/declined", "/declined"]


async def test_other_upstreams_and_replicas_that_only_log_share_nothing(redis):
    shop = Upstream()
    for options in ({"log_only": True}, {"upstream": "http://bank"}, {}, {}):
        async with shop.replica(redis[0], **options) as send:
            await send("/pay")
    assert len(shop.sent) == 3


async def test_limits_count_a_task_across_replicas(redis):
    provider, statuses = Upstream(), []
    for task, tokens in [("long", 1)] * 4 + [("costly", 60)] * 3:
        async with provider.replica(redis[0]) as send:
            statuses.append((await send("/chat/completions", task, tokens)).status)
    assert statuses == [200, 200, 200, 422, 200, 200, 422]


async def test_redis_holds_no_credential_and_nothing_for_ever(redis, monkeypatch):
    monkeypatch.setattr(state, "REPLY_BYTES", 2000)
    shop = Upstream()
    async with shop.replica(redis[0], f"http://user:{SECRET}@shop?key={SECRET}") as send:
        for path in (f"/pay?key={SECRET}", "/chat/completions", "/more"):
            await send(path)
        assert b"its reply is not kept" in (await send("/more")).body
    with Redis.from_url(redis[0]) as client:
        keys = client.keys()
        values = [client.get(key) for key in keys if b":once:" in key]
        assert (len(keys), sum(b"receipt" in value for value in values)) == (3, 1)
        assert SECRET.encode() not in b"".join(keys + values)
        assert all(client.ttl(key) > 0 for key in keys)


async def test_a_repeat_waits_for_a_call_that_outlasts_its_lease(redis, monkeypatch):
    monkeypatch.setattr(redis_state, "LEASE", 1.0)
    shop = Upstream()
    async with shop.replica(redis[0]) as one, shop.replica(redis[0]) as other:
        first = asyncio.create_task(one("/slow"))
        await shop.arrived.wait()
        again = asyncio.create_task(other("/slow"))
        await asyncio.sleep(1.3)
        shop.may_answer.set()
        assert (await again).body == (await first).body
    assert shop.sent == ["/slow"]


async def test_the_call_of_a_replica_that_is_gone_is_not_made_again(redis, monkeypatch):
    monkeypatch.setattr(redis_state, "LEASE", 0.1)
    dead, alive = (redis_state.RedisState(redis[0], "shop", pytest.fail) for _ in range(2))
    assert await dead.begin("key", 60) is None
    await dead.close()
    assert await alive.begin("key", 60) == state.UNKNOWN
    await alive.close()


@pytest.mark.parametrize("how", ["stopped", "silent", "full"])
async def test_without_redis_once_refuses_and_limits_lets_calls_pass(redis, monkeypatch, how):
    (url, server), shop = redis, Upstream()
    async with shop.replica(url) as send:
        if how == "full":
            with Redis.from_url(url) as client:
                client.config_set("maxmemory", 1)
        else:
            monkeypatch.setattr(redis_state, "TIMEOUT", 0.1)
            server.send_signal(signal.SIGKILL if how == "stopped" else signal.SIGSTOP)
        assert b"cannot tell whether this is a repeat" in (await send("/pay")).body
        assert (await send("/chat/completions")).ok
        assert shop.sent == ["/chat/completions"]
        assert shop.log[0].startswith("Redis cannot be used: ")
        monkeypatch.undo()
        server.kill()
        server.wait()
        with redis_server(int(url.rpartition(":")[2])):
            assert [(await send("/pay")).status for _ in range(2)] == [200, 200]
    assert shop.sent.count("/pay") == 1


async def test_a_call_under_way_outlives_a_restart_of_redis(redis):
    (url, server), shop = redis, Upstream()
    async with shop.replica(url) as send:
        first = asyncio.create_task(send("/slow"))
        await shop.arrived.wait()
        server.kill()
        server.wait()
        with redis_server(int(url.rpartition(":")[2])):
            shop.may_answer.set()
            assert (await first).ok
            with Redis.from_url(url) as client:
                async with asyncio.timeout(60):
                    while not client.keys():
                        await asyncio.sleep(0.01)
            async with shop.replica(url) as other:
                assert (await other("/slow")).ok
    assert shop.sent == ["/slow"]


@pytest.mark.parametrize("url", [f"http://:{SECRET}@127.0.0.1", f"redis://:{SECRET}/@127.0.0.1", "127.0.0.1"])
async def test_a_wrong_address_is_refused_and_not_shown(url):
    with pytest.raises(InputError, match="expected an address such as redis://") as raised:
        async with Upstream().replica(url):
            pass
    assert SECRET not in str(raised.value)


async def test_two_replicas_are_restarted_in_turn_under_load(redis):
    flags = ["--drain", "1", "--redis", redis[0]]
    counts = await restart_in_turn(flags, restarts=2, callers=8, calls_between=40)
    assert (counts["clean exits"], counts["repeats at another replica"] > 20) == (2, True)
    assert [counts[harm] for harm in ("cut", "refused", "repeated effects", "wrong caller")] == [0, 0, 0, 0]


async def test_without_redis_that_load_repeats_effects():
    assert (await restart_in_turn([], restarts=0, callers=8, calls_between=20))["repeated effects"] > 0


@pytest.mark.slow
async def test_a_replica_that_is_killed_cuts_calls_and_repeats_none(redis):
    flags = ["--redis", redis[0]]
    counts = await restart_in_turn(flags, restarts=2, callers=32, calls_between=200, how=signal.SIGKILL)
    assert (counts["cut"] > 0, counts["repeated effects"], counts["wrong caller"]) == (True, 0, 0)
