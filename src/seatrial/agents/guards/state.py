"""What `once` and `limits` remember between calls, and its form in one process's memory."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from cachetools import TLRUCache, TTLCache

from seatrial.agents.wire.http import Reply

LARGEST_REPLY = 1 << 20
REPLY_BYTES = 32 << 20
"""The most that one process keeps of all replies together."""
MOST_CALLS = 200_000
MOST_TASKS = 100_000
LONGEST_TASK = 3600


class StateUnavailable(Exception):
    """The state cannot be read, or has no room. The message says why."""


class Outcome(NamedTuple):
    """How the first of several identical calls ended."""

    is_known: bool
    reply: Reply | None = None
    """None if no reply came, or if it is not kept."""


UNKNOWN = Outcome(is_known=False)


class Spent(NamedTuple):
    calls: int = 0
    tokens: int = 0


class State(Protocol):
    """A key is a digest, and so holds no credential."""

    async def begin(self, key: str, seconds: float) -> Outcome | None:
        """Returns the outcome of an earlier call with this key, and waits for it if need be.

        None means that this call is the first. The caller must then call `end`.
        """

    def end(self, key: str, seconds: float, outcome: Outcome | None) -> None:
        """Keeps the outcome for `seconds` from now. With None, the call may be sent again.

        It does not wait, so a call that is being cancelled can use it.
        """

    async def count_call(self, key: str) -> Spent:
        """Returns what the task had spent before this call."""

    def count_tokens(self, key: str, tokens: int) -> None: ...


def size_of(reply: Reply) -> int:
    """Its bytes in memory, with an allowance for the objects that hold them."""
    return 1000 + len(reply.body) + sum(200 + len(name) + len(text) for name, text in reply.headers.items())


def expiring(
    most: int, clock: Callable[[], float] = time.monotonic, size: Callable[[Any], int] = lambda value: 1
) -> "TLRUCache[str, tuple[float, Any]]":
    """A cache of pairs: the seconds for which to keep a value, and the value."""
    return TLRUCache(most, lambda key, pair, now: now + pair[0], clock, lambda pair: size(pair[1]))


class LocalState:
    """Replies are dropped to make room. The mark that a call was made never is, or it could be made again."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._under_way: dict[str, asyncio.Event] = {}
        self._marks = expiring(MOST_CALLS, clock)
        self._replies = expiring(REPLY_BYTES, clock, size_of)
        self._spent = TTLCache[str, Spent](MOST_TASKS, LONGEST_TASK, clock)

    async def begin(self, key: str, seconds: float) -> Outcome | None:
        while first := self._under_way.get(key):
            await first.wait()
        if mark := self._marks.get(key):
            kept = self._replies.get(key)
            return Outcome(mark[1], kept[1] if kept else None)
        if len(self._marks) + len(self._under_way) >= MOST_CALLS:
            raise StateUnavailable(f"it already remembers {MOST_CALLS:,} calls")
        self._under_way[key] = asyncio.Event()
        return None

    def end(self, key: str, seconds: float, outcome: Outcome | None) -> None:
        self._replies.pop(key, None)
        if outcome is not None:
            self._marks[key] = seconds, outcome.is_known
            if outcome.reply and size_of(outcome.reply) <= LARGEST_REPLY:
                self._replies[key] = seconds, outcome.reply
        self._under_way.pop(key).set()

    async def count_call(self, key: str) -> Spent:
        spent = self._spent.get(key, Spent())
        self._spent[key] = spent._replace(calls=spent.calls + 1)
        return spent

    def count_tokens(self, key: str, tokens: int) -> None:
        spent = self._spent.get(key, Spent())
        self._spent[key] = spent._replace(tokens=spent.tokens + tokens)
