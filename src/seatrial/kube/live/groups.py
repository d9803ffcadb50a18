"""Two equal groups of a workload's pods, each with the fault armed and not yet on."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from seatrial.core.concurrency import background, together
from seatrial.core.errors import SeatrialError
from seatrial.kube.client.api import path_of
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.helpers.channel import HelperChannel
from seatrial.kube.cluster.injectors.network import net_helper
from seatrial.kube.cluster.injectors.relays import LONGEST_LAG
from seatrial.kube.live.halt import ROUTING_SECONDS, remove_groups, set_traffic
from seatrial.kube.live.members import ORPHANED_AFTER, Members
from seatrial.kube.live.production import Production
from seatrial.kube.settings import Settings, minor_version
from seatrial.kube.system.fields import Body, items
from seatrial.kube.system.workload import Workload

EXTEND_EVERY = 5.0
LIFTING_SECONDS = 2.0
_FIRST_MINOR_WITH_SLEEP = 30


class Groups:
    def __init__(self, production: Production, pods: list[list[WatchedPod]]) -> None:
        self._production, self._first = production, pods
        self._helpers: dict[str, HelperChannel] = {}
        self.names = [[pod.name for pod in group] for group in pods]
        self.means = ""

    def now(self) -> list[list[WatchedPod]]:
        """The groups' pods as they are now. Raises if one was removed, or adopted by a controller."""
        for pod in self._all_pods:
            if (now := self._production.pods.now(pod)) is None or now.stopping or now.ended:
                raise SeatrialError(f"{pod.name} was removed")
            if any(owner.get("controller") for owner in items(now.body, "metadata", "ownerReferences")):
                raise SeatrialError(f"a controller has adopted {pod.name}")
        return [[self._production.pods.now(pod) or pod for pod in group] for group in self._first]

    async def wait_until_started(self, seconds: float) -> None:
        def latest() -> list[WatchedPod]:
            return [self._production.pods.now(pod) or pod for pod in self._all_pods]

        await until(
            lambda: all(p.containers_ready for p in latest()) or any(p.hopeless for p in latest()), seconds
        )
        if pod := next((pod for pod in latest() if not pod.containers_ready), None):
            raise SeatrialError(f"{pod.name} did not start: {pod.trouble}")

    async def arm(self, stack: AsyncExitStack, fault: Body, image: str) -> None:
        """Adds the network helper to both groups, so that its own cost makes no difference between them."""

        async def beside(pod: WatchedPod) -> None:
            entered = net_helper(self._production.api, self._production.pods, image, pod, fault)
            self._helpers[pod.uid], self.means = await stack.enter_async_context(entered)

        await together(beside(pod) for group in self.now() for pod in group)

    async def enter_traffic(self, seconds: float) -> None:
        await set_traffic(self._production.api, self._all_pods, on=True)
        if not await until(lambda: all(pod.ready for group in self.now() for pod in group), seconds):
            raise SeatrialError("the groups did not become ready once their gate was open")
        await asyncio.sleep(ROUTING_SECONDS)

    async def leave_traffic(self) -> None:
        """Open connections stay where they are, so the fault is lifted at the same time."""

        async def lift() -> None:
            # A helper that does not answer ends by itself.
            with suppress(SeatrialError, TimeoutError):
                async with asyncio.timeout(LIFTING_SECONDS):
                    await together(helper.ask("start", {"seconds": 0}) for helper in self._helpers.values())

        await together([set_traffic(self._production.api, self._all_pods, on=False), lift()])

    async def set_addresses(self, addresses: Sequence[str]) -> None:
        await together(helper.ask("aim", {"addresses": addresses}) for helper in self._helpers.values())

    async def fault(self, group: int, seconds: float) -> None:
        """Turns the fault on for this many seconds. With 0, turns it off."""
        await together(helper.ask("start", {"seconds": seconds}) for helper in self._helpers_of(group))

    async def felt(self, group: int) -> int:
        """How often its traffic has met the fault so far."""
        return sum(await together(helper.result("felt", {}) for helper in self._helpers_of(group)))

    async def check_relays(self, group: int) -> None:
        if (lag := max(await together(a.result("lag", {}) for a in self._helpers_of(group)))) > LONGEST_LAG:
            raise SeatrialError(f"a relay was starved of CPU for {lag:.1f} s, which is no part of the fault")

    @property
    def _all_pods(self) -> list[WatchedPod]:
        return [pod for group in self._first for pod in group]

    def _helpers_of(self, group: int) -> list[HelperChannel]:
        return [self._helpers[pod.uid] for pod in self._first[group]]


@asynccontextmanager
async def started(
    production: Production, workload: Workload, settings: Settings, run: str, *, size: int, deadline: float
) -> AsyncIterator[Groups]:
    """Starts the two groups. They get no traffic yet."""
    api, members = production.api, Members(workload, production.namespace, run)
    version = (await api.call("GET", "/version"))["gitVersion"]
    try:
        timer, began = await api.create(members.timer(settings.helper_images.python)), time.monotonic()

        async def extend_deadline() -> None:
            while True:
                await asyncio.sleep(EXTEND_EVERY)
                seconds = int(min(time.monotonic() - began + ORPHANED_AFTER, deadline))
                # If this keeps failing, the cluster removes the groups, and the trial notices that.
                with suppress(SeatrialError):
                    await api.patch(path_of(timer), {"spec": {"activeDeadlineSeconds": seconds}})

        async with background(extend_deadline()):
            await together(map(api.create, members.config_maps(timer)))
            bodies = members.pods(
                timer, size, deadline, can_pause=minor_version(version) >= _FIRST_MINOR_WITH_SLEEP
            )
            groups = Groups(
                production, [list(map(WatchedPod, await together(map(api.create, g)))) for g in bodies]
            )
            await groups.wait_until_started(settings.start_timeout + workload.readiness_delay)
            yield groups
    finally:
        await remove_groups(api, production.namespace, run)
