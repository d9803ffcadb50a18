"""Decides which of a trial's faults go through relays behind Services, and puts those in place."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack
from typing import NamedTuple

from seatrial.core.errors import SeatrialError
from seatrial.core.plan import Fault, Scenario
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.copies.slot import CopySlot
from seatrial.kube.cluster.injectors.network import order_for
from seatrial.kube.cluster.injectors.service_relay import (
    ServiceRelays,
    behind,
    has_open_connections,
    obstacle,
)
from seatrial.kube.faults.catalogue import KINDS, params_of
from seatrial.kube.faults.params import dependency_named
from seatrial.kube.system.workload import Service


class RelayedLink(NamedTuple):
    place: int
    """Which of the scenario's faults is on it."""
    fault: Fault
    caller: str
    service: Service


class RelayedLinks:
    def __init__(self) -> None:
        self._failed: set[tuple[str, str]] = set()

    def of(self, copy: Copy, scenario: Scenario, targets: Mapping[str, str]) -> list[RelayedLink]:
        faults = enumerate(fault for _, fault in scenario.timed_faults)
        return [
            link for place, one in faults for link in self.for_fault(copy, place, one, targets[one.target])
        ]

    def for_fault(self, copy: Copy, place: int, fault: Fault, caller: str) -> list[RelayedLink]:
        if not KINDS[fault.kind].by_relay:
            return []
        services = copy.system.links(caller, dependency_named(params_of(fault)))
        is_relayed = self._is_relayed(copy, fault.kind, caller, services)
        return [RelayedLink(place, fault, caller, service) for service in services if is_relayed]

    def avoid(self, links: list[RelayedLink]) -> None:
        """From now on the relay of these links is in the caller's pod, if it can be.

        A caller may dial the dependency's pods and not its Service, or the cluster may refuse to edit that.
        """
        self._failed.update((link.caller, link.service.subject) for link in links)

    async def put(
        self,
        stack: AsyncExitStack,
        slot: CopySlot,
        links: list[RelayedLink],
        ready: Callable[[str], Awaitable[None]],
    ) -> dict[int, list[ServiceRelays]]:
        """A caller with open connections is redeployed, so that all its calls go through the relays."""
        if len({link.service for link in links}) < len(links):
            raise SeatrialError("two faults at once on calls to one Service need NET_ADMIN")
        copy, placed = slot.copy, defaultdict[int, list[ServiceRelays]](list)
        callers = dict.fromkeys(link.caller for link in links)
        # Callees come first, since redeploying a caller would end a relay that is in its pods.
        for caller in sorted(callers, key=lambda one: len(copy.system.reach([one]))):
            own = [link for link in links if link.caller == caller]
            try:
                for link in own:
                    order = order_for(link.fault.kind, params_of(link.fault), [])
                    placed[link.place].append(
                        await stack.enter_async_context(behind(copy, link.service, order))
                    )
            except SeatrialError:
                self.avoid(own)
                raise
            if await has_open_connections(copy, caller, [link.service for link in own]):
                await slot.redeploy(caller, "behind a relay")
                await ready(caller)
        return placed

    def _is_relayed(self, copy: Copy, kind: str, caller: str, services: list[Service]) -> bool:
        capabilities = copy.capabilities
        if kind in capabilities.by_chaos_mesh:
            return False
        if kind in capabilities.only_by_relay:
            return True
        is_open = not any(obstacle(copy, one) or (caller, one.subject) in self._failed for one in services)
        return KINDS[kind].by_relay == "preferred" and capabilities.may_relay and is_open
