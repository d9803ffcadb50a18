"""Controls the relays that carry one fault, whether they are in the caller's pods or behind the Service."""

from collections.abc import Sequence
from typing import NamedTuple

from seatrial.core.concurrency import together
from seatrial.core.errors import SeatrialError
from seatrial.core.history import HeldCall
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.cluster.helpers.channel import HelperChannel
from seatrial.kube.system.fields import Body

LONGEST_LAG = 0.5


def refuse_lag(lag: float) -> None:
    if lag > LONGEST_LAG:
        raise SeatrialError(f"its relay was starved of CPU for {lag:.1f} s, which is no part of the fault")


class Counts(NamedTuple):
    """Since the relays were put in place."""

    calls: int
    http_calls: int
    connections: int
    felt: int
    held: list[HeldCall]


class Relays:
    def __init__(self, channels: Sequence[HelperChannel]) -> None:
        self._channels = channels

    @property
    def alive(self) -> bool:
        return all(channel.alive for channel in self._channels)

    async def aim_at(self, callers: Sequence[WatchedPod]) -> None:
        addresses = [pod.ip for pod in callers if pod.ip]
        await together(one.ask("callers", {"addresses": addresses}) for one in self._channels)

    async def start(self, seconds: float, mode: str = "") -> None:
        order = {"seconds": seconds} | ({"mode": mode} if mode else {})
        turns = (order | {"turn": [number, len(self._channels)]} for number in range(len(self._channels)))
        await together(one.ask("start", turn) for one, turn in zip(self._channels, turns, strict=True))

    async def end(self) -> None:
        await self.start(0)

    async def close_connections(self) -> int:
        return sum(await together(one.result("close", {}) for one in self._channels))

    async def felt(self) -> int:
        """How often the caller's traffic has met a fault. Unlike `counts`, it accepts a relay that lags."""
        return sum(one["felt"] for one in await self._counts_of_each())

    async def counts(self) -> Counts:
        each = await self._counts_of_each()
        refuse_lag(max(one["lag"] for one in each))
        calls, http_calls, connections, felt = (
            sum(one[name] for one in each) for name in ("calls", "http", "connections", "felt")
        )
        return Counts(
            calls, http_calls, connections, felt, [HeldCall(**call) for one in each for call in one["held"]]
        )

    async def _counts_of_each(self) -> list[Body]:
        return await together(one.result("counts", {}) for one in self._channels)
