"""The guards' state in Redis, which the replicas of a sidecar share."""

import asyncio
import json
import os
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from multidict import CIMultiDict
from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from seatrial.agents.guards import state
from seatrial.agents.guards.state import UNKNOWN, Outcome, Spent, StateUnavailable
from seatrial.agents.wire.http import Reply, dump_json
from seatrial.core.concurrency import stop
from seatrial.core.errors import InputError

TIMEOUT = 2.0
LEASE = 6.0
"""A call under way renews its mark three times in this many seconds. If it does not, its replica is dead."""
LONGEST_POLL = 0.25
T = TypeVar("T")

_UNDER_WAY, _UNKNOWN, _DONE = b"under-way ", b"unknown", b"done "
_BEGIN = """
redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2])
return {redis.call('GET', KEYS[1]), redis.call('PTTL', KEYS[1])}
"""
_REPLACE = """
local held = redis.call('GET', KEYS[1])
if held and held ~= ARGV[1] then return end
if ARGV[2] == '' then redis.call('DEL', KEYS[1]) else redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3]) end
"""
"""Replaces only this call's own mark. It also restores one that a restart of Redis has lost."""
_COUNT = """
redis.call('HINCRBY', KEYS[1], ARGV[1], ARGV[2])
redis.call('EXPIRE', KEYS[1], ARGV[3])
return redis.call('HMGET', KEYS[1], 'calls', 'tokens')
"""


class RedisState:
    """A call's mark outlives its replica, so a repeat of a call that a crash cut off is refused."""

    def __init__(self, url: str, namespace: str, failed: Callable[[str], object]) -> None:
        try:
            # One retry replaces a pooled connection that Redis has closed.
            pool = BlockingConnectionPool.from_url(url, max_connections=64, retry=Retry(NoBackoff(), 1))
            pool.make_connection()  # type: ignore[no-untyped-call]
        except (ValueError, TypeError, RedisError):
            # The library's message may quote a part of the password.
            raise InputError("--redis: expected an address such as redis://HOST:6379/0") from None
        self._redis, self._prefix, self._failed = Redis.from_pool(pool), f"seatrial:{namespace}", failed
        self._leases: dict[str, tuple[bytes, asyncio.Event, asyncio.Task[None]]] = {}
        self._writes: set[asyncio.Task[None]] = set()
        self._kept = state.expiring(state.REPLY_BYTES, time.monotonic, int)

    async def check(self) -> None:
        """Reports a Redis that cannot be used, and goes on, since it may come back."""
        with suppress(StateUnavailable):
            await self._asked(self._redis.execute_command("PING"))  # type: ignore[no-untyped-call]

    async def close(self) -> None:
        if self._writes:
            await asyncio.wait(self._writes, timeout=2 * TIMEOUT)
        await stop([*self._writes, *(task for _, _, task in self._leases.values())])
        await self._redis.aclose()

    async def begin(self, key: str, seconds: float) -> Outcome | None:
        mark, poll = b"%s%d %s" % (_UNDER_WAY, _ms(seconds), os.urandom(16).hex().encode()), 0.005
        while True:
            while first := self._leases.get(key):
                await first[1].wait()
            try:
                held, left = await self._run(_BEGIN, f"once:{key}", mark, _ms(seconds + LEASE))
            except BaseException:
                # The mark may have been set, for a call that will now not be sent.
                self._in_background(self._run(_REPLACE, f"once:{key}", mark, b"", 0))
                raise
            if held == mark and key not in self._leases:
                ended = asyncio.Event()
                self._leases[key] = mark, ended, asyncio.create_task(self._renew(key, mark, seconds, ended))
                return None
            if not held.startswith(_UNDER_WAY):
                return _decoded(held)
            # The lease is read from the key's time to live, so the replicas' clocks need not agree.
            if left <= int(held.split()[1]):
                return UNKNOWN
            await asyncio.sleep(poll := min(2 * poll, LONGEST_POLL))

    def end(self, key: str, seconds: float, outcome: Outcome | None) -> None:
        mark, ended, renewing = self._leases.pop(key)
        ended.set()
        value = b"" if outcome is None else _encoded(self._within_bounds(key, seconds, outcome))

        async def write() -> None:
            # A late renewal must not bring back a mark that was just removed.
            await renewing
            await self._run(_REPLACE, f"once:{key}", mark, value, _ms(seconds))

        self._in_background(write())

    async def count_call(self, key: str) -> Spent:
        calls, tokens = await self._run(_COUNT, f"limits:{key}", "calls", 1, state.LONGEST_TASK)
        return Spent(int(calls) - 1, int(tokens or 0))

    def count_tokens(self, key: str, tokens: int) -> None:
        self._in_background(self._run(_COUNT, f"limits:{key}", "tokens", tokens, state.LONGEST_TASK))

    def _within_bounds(self, key: str, seconds: float, outcome: Outcome) -> Outcome:
        """Each replica has no more of its replies in Redis than it would keep in its own memory."""
        if outcome.reply is None:
            return outcome
        size = state.size_of(outcome.reply)
        self._kept.expire()
        if size > state.LARGEST_REPLY or self._kept.currsize + size > self._kept.maxsize:
            return outcome._replace(reply=None)
        self._kept[key] = seconds, size
        return outcome

    async def _renew(self, key: str, mark: bytes, seconds: float, ended: asyncio.Event) -> None:
        while not ended.is_set():
            try:
                async with asyncio.timeout(LEASE / 3):
                    await ended.wait()
            except TimeoutError:
                with suppress(StateUnavailable):
                    await self._run(_REPLACE, f"once:{key}", mark, mark, _ms(seconds + LEASE))

    def _in_background(self, write: Coroutine[Any, Any, Any]) -> None:
        async def run() -> None:
            with suppress(StateUnavailable):
                await write

        task = asyncio.create_task(run())
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)

    async def _run(self, script: str, key: str, *arguments: bytes | str | int) -> Any:
        return await self._asked(self._redis.eval(script, 1, f"{self._prefix}:{key}", *arguments))

    async def _asked(self, command: Awaitable[T]) -> T:
        try:
            async with asyncio.timeout(TIMEOUT):
                return await command
        except (RedisError, OSError) as error:
            # The reason is for the operator. The app, and so its language model, is not told Redis's address.
            self._failed(str(error) or f"no answer within {TIMEOUT:g} s")
            raise StateUnavailable("Redis cannot be used") from None


def _ms(seconds: float) -> int:
    return max(round(seconds * 1000), 1)


def _encoded(outcome: Outcome) -> bytes:
    if not outcome.is_known:
        return _UNKNOWN
    if (reply := outcome.reply) is None:
        return _DONE
    return _DONE + dump_json([reply.status, list(reply.headers.items())]) + b"\n" + reply.body


def _decoded(value: bytes) -> Outcome:
    if not value.startswith(_DONE):
        return UNKNOWN
    head, _, body = value.removeprefix(_DONE).partition(b"\n")
    if not head:
        return Outcome(is_known=True)
    status, headers = json.loads(head)
    return Outcome(is_known=True, reply=Reply(status, CIMultiDict(map(tuple, headers)), body))
