"""Our end of the agent in a helper pod."""

import asyncio
import itertools
import json
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from seatrial.core.errors import SeatrialError
from seatrial.core.tasks import stop
from seatrial.kube.cluster.process import Process
from seatrial.kube.fields import Body
from seatrial.kube.probes.choice import Probe

BEAT = 2.0
PATIENCE = 20.0


def aim(probe: Probe, host: str, port: int | None = None) -> Body:
    """An order's words for sending this probe to this address."""
    return {
        "type": probe.type,
        "host": host,
        "port": port or probe.port,
        "path": probe.path or "/",
        "below": probe.status_below or 400,
    }


class Agent:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._numbers = itertools.count()
        self._handlers: dict[int, Callable[[Body], None]] = {}
        self._offsets: deque[float] = deque(maxlen=200)
        self._tasks = [asyncio.create_task(self._read()), asyncio.create_task(self._beat())]

    @property
    def alive(self) -> bool:
        return not any(task.done() for task in self._tasks)

    @property
    def clock_offset(self) -> float:
        """Our monotonic clock less the pod's clock. The quickest reply gives the best reading."""
        return min(self._offsets)

    async def ask(self, do: str, order: Body) -> str:
        answers: asyncio.Queue[Body] = asyncio.Queue()
        number = await self._order(do, order, answers.put_nowait)
        try:
            async with asyncio.timeout(PATIENCE):
                return str((await answers.get())["result"])
        except TimeoutError:
            raise SeatrialError(
                f"a helper pod stopped answering {' '.join(self._process.complaints)}"
            ) from None
        finally:
            del self._handlers[number]

    @asynccontextmanager
    async def load(self, order: Body, handler: Callable[[Body], None]) -> AsyncIterator[None]:
        number = await self._order("load", order, handler)
        try:
            yield
        finally:
            del self._handlers[number]
            with suppress(SeatrialError):
                await self._process.send(json.dumps({"do": "stop", "id": number}))

    async def close(self) -> None:
        await stop(self._tasks)
        await self._process.close()

    async def _order(self, do: str, order: Body, handler: Callable[[Body], None]) -> int:
        number = next(self._numbers)
        self._handlers[number] = handler
        await self._process.send(json.dumps({**order, "do": do, "id": number}))
        return number

    async def _read(self) -> None:
        async for line in self._process.lines():
            answer = json.loads(line)
            self._offsets.append(time.monotonic() - answer["now"])
            if handler := self._handlers.get(answer["id"]):
                handler(answer)

    async def _beat(self) -> None:
        with suppress(SeatrialError):
            while True:
                await self.ask("beat", {})
                await asyncio.sleep(BEAT)
