"""Lets a call take effect once, however often it is made."""

import pickle
import threading
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

MOST_CALLS = 200_000
MOST_BYTES = 16 << 20
LARGEST_RESULT = 1 << 20


class RepeatRefused(RuntimeError):
    """The same call was made before, and there is no result to give. Or no more calls can be remembered."""


class _Ended(NamedTuple):
    expires: float
    returned: bool


class Once:
    def __init__(
        self,
        name: str,
        seconds: float,
        did_nothing: Callable[[BaseException], bool],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._name, self._seconds, self._did_nothing, self._clock = name, seconds, did_nothing, clock
        self._lock = threading.Lock()
        self._running: dict[bytes, Future[None]] = {}
        self._ended: OrderedDict[bytes, _Ended] = OrderedDict()
        self._results: OrderedDict[bytes, bytes] = OrderedDict()
        """Pickled, so that their size is known and each repeat gets a copy of its own."""
        self._bytes = 0

    def run(self, key: bytes, call: Callable[[], Any]) -> Any:
        while isinstance(earlier := self._claim(key), Future):
            earlier.result()
        if earlier is not None:
            return pickle.loads(earlier)
        try:
            result = call()
        except BaseException as error:
            self._end(key, None if self._did_nothing(error) else False)
            raise
        self._end(key, True, _pickled(result))
        return result

    async def run_async(self, key: bytes, call: Callable[[], Awaitable[Any]]) -> Any:
        import asyncio

        while isinstance(earlier := self._claim(key), Future):
            await asyncio.wrap_future(earlier)
        if earlier is not None:
            return pickle.loads(earlier)
        try:
            result = await call()
        except BaseException as error:
            # A function that is being cancelled was cut short, whatever it raises.
            was_cut = (task := asyncio.current_task()) and task.cancelling()
            self._end(key, None if self._did_nothing(error) and not was_cut else False)
            raise
        self._end(key, True, _pickled(result))
        return result

    def _claim(self, key: bytes) -> Future[None] | bytes | None:
        """Gives the same call's end to wait for, or its result. With None, the caller must run it."""
        with self._lock:
            while self._ended and next(iter(self._ended.values())).expires <= self._clock():
                self._forget_oldest()
            if key in self._running:
                return self._running[key]
            if key in self._results:
                return self._results[key]
            if ended := self._ended.get(key):
                how = "was carried out" if ended.returned else "may have been carried out"
                raise RepeatRefused(f"{self._name} was not called again: the same call {how} before")
            # To forget a call early would let its effect repeat.
            if len(self._ended) + len(self._running) >= MOST_CALLS:
                raise RepeatRefused(
                    f"{self._name} was not called: it already remembers {MOST_CALLS:,} calls, "
                    "so a repeat of this one could not be stopped"
                )
            end = self._running[key] = Future[None]()
            # A waiter that is cancelled then cannot cancel it for the others.
            end.set_running_or_notify_cancel()
            return None

    def _end(self, key: bytes, returned: bool | None, result: bytes | None = None) -> None:
        """`returned` is None if the call did nothing, so that it may be made again."""
        with self._lock:
            if returned is not None:
                self._ended[key] = _Ended(self._clock() + self._seconds, returned)
            if result is not None:
                self._results[key] = result
                self._bytes += len(result)
            while self._bytes > MOST_BYTES:
                self._bytes -= len(self._results.popitem(last=False)[1])
            end = self._running.pop(key)
        end.set_result(None)

    def _forget_oldest(self) -> None:
        key, _ = self._ended.popitem(last=False)
        self._bytes -= len(self._results.pop(key, b""))


def _pickled(result: Any) -> bytes | None:
    try:
        pickled = pickle.dumps(result)
    except Exception:
        return None
    return pickled if len(pickled) <= LARGEST_RESULT else None
