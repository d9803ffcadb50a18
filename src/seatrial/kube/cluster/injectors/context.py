"""What an injector works with, and the decorators that register one."""

from collections.abc import Awaitable, Callable, Collection
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from seatrial.core.errors import SeatrialError
from seatrial.core.events import EventKind
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.helpers.channel import HelperChannel
from seatrial.kube.cluster.helpers.helper_pod import HelperPod
from seatrial.kube.cluster.helpers.watchdog import WatchdogPod
from seatrial.kube.cluster.injectors.registry import INJECTORS, Armed
from seatrial.kube.cluster.preflight.capacity import zone_of, zones_of_nodes
from seatrial.kube.cluster.recorder import Recorder
from seatrial.kube.faults.catalogue import KINDS
from seatrial.kube.faults.params import FaultParams, container_named, dependency_named
from seatrial.kube.faults.spec import FaultSpec
from seatrial.kube.probes.choice import Probe
from seatrial.kube.system.fields import Body, selects
from seatrial.kube.system.locality import routing_scope
from seatrial.kube.system.workload import Service, Workload

P = TypeVar("P", bound=FaultParams)
P_co = TypeVar("P_co", bound=FaultParams, covariant=True)


class FaultNotApplied(SeatrialError):
    """The fault could not be applied."""


class RequestFails(FaultNotApplied):
    """A request that a check sends fails before the fault, as in an unhealthy control."""

    def __init__(self, service: str, why: str) -> None:
        super().__init__(why)
        self.service = service


class LinkUnused(FaultNotApplied):
    def __init__(self) -> None:
        super().__init__("no journey or probe was seen to make a call on the link")


@dataclass(frozen=True)
class InjectionContext(Generic[P_co]):
    copy: Copy
    workload: Workload
    kind: str
    params: P_co
    attempt: int
    index: int
    """Which of the scenario's faults this is."""
    recorder: Recorder
    watchdog: WatchdogPod
    prober: HelperPod
    probes: dict[str, Probe]
    requests: dict[str, Probe]
    """What the scenario sends, by name."""
    relays: list[HelperChannel]
    """If the fault goes through relays behind the called Services: those."""

    @property
    def spec(self) -> FaultSpec[FaultParams]:
        return KINDS[self.kind]

    @property
    def container(self) -> Body:
        name = container_named(self.params)
        if not (found := self.workload.container(name)):
            raise FaultNotApplied(f"it selects no container: {self.workload.subject} has none named {name}")
        return found

    @property
    def links(self) -> list[Service]:
        subject, dependency = self.workload.subject, dependency_named(self.params)
        if not (found := self.copy.system.links(subject, dependency)):
            raise FaultNotApplied(f"it selects no link from {subject} to {dependency or 'a Service'}")
        return found

    def selected(self) -> list[WatchedPod]:
        selector = {"matchLabels": self.params.labels}
        return [pod for pod in self.copy.pods.of(self.workload.subject) if selects(selector, pod.labels)]

    def candidates(self) -> list[WatchedPod]:
        if not (pods := [pod for pod in self.selected() if pod.ready]):
            raise FaultNotApplied(f"it selects no ready pod of {self.workload.subject}")
        return pods

    def victim(self) -> WatchedPod:
        """Each attempt takes another pod. Pods that have restarted are avoided, since they would back off."""
        # A pod that has just been hit may still count as ready, and a second fault is meant for another.
        pods = [pod for pod in self.candidates() if pod.uid not in self.recorder.victims] or self.candidates()
        pods = self._placed_for_the_probe(pods) or pods
        fewest = min(pod.restarts for pod in pods)
        fresh = sorted((pod for pod in pods if pod.restarts == fewest), key=lambda pod: (pod.node, pod.name))
        victim = fresh[self.attempt % len(fresh)]
        self.recorder.victims.add(victim.uid)
        return victim

    def _placed_for_the_probe(self, pods: list[WatchedPod]) -> list[WatchedPod]:
        """Where a Service routes by place, the probe pod sees only the loss of a pod that is near it.

        A fault that takes a whole place would take its callers too, so that one is aimed at another place.
        """
        if not (scope := routing_scope(self.workload)):
            return pods
        zones = {node["metadata"]["name"]: zone_of(node) for node in self.copy.capabilities.nodes or ()}
        by_zone, here = scope == "zone" or self.spec.whole_zone, self.prober.pod.node
        takes_callers = self.spec.whole_zone or (self.spec.whole_node and scope == "node")

        def is_near(pod: WatchedPod) -> bool:
            return pod.node == here or bool(
                by_zone and zones.get(here) and zones.get(pod.node) == zones[here]
            )

        return [pod for pod in pods if is_near(pod) != takes_callers]

    def neighbours(self, victim: WatchedPod) -> list[WatchedPod]:
        """The target's pods on the victim's node, itself among them."""
        return [pod for pod in self.candidates() if pod.node == victim.node]

    async def victim_zone(self) -> set[str]:
        """Chooses a victim, and gives the nodes of its zone."""
        zones, victim = await zones_of_nodes(self.copy.api), self.victim()
        if not (zone := zones.get(victim.node)):
            raise FaultNotApplied(f"node {victim.node} is in no zone")
        return {node for node in zones if zones[node] == zone}

    def hit(self, pod: WatchedPod, how: str) -> None:
        self.recorder.note(EventKind.HIT, pod.name, f"{how}, on {pod.node}")

    def landed(self, evidence: str) -> None:
        """The scenario has landed once each of its faults has."""
        if self.index in self.recorder.to_land:
            self.recorder.to_land.remove(self.index)
            self.recorder.history.landed = not self.recorder.to_land
            self.recorder.note(EventKind.LANDED, text=evidence)

    async def land_when(
        self, began: Callable[[], object], evidence: str, refused_before: Collection[str]
    ) -> None:
        """Waits for `began`. The fault has also landed if a quota from the manifests refuses the new pod."""
        while not await until(began, 1):
            refusals = await self.copy.refusals(self.workload.subject)
            if any(
                key not in refused_before and self.copy.is_over_own_quota(why)
                for key, why in refusals.items()
            ):
                self.landed("the controller asked for a pod, and the quota refused it")
                return
        self.landed(evidence)

    def leaving(self, pod: WatchedPod) -> bool:
        now = self.copy.pods.now(pod)
        return now is None or now.stopping

    async def gone(self, pods: list[WatchedPod]) -> None:
        await until(lambda: not any(self.copy.pods.now(pod) for pod in pods))


AnyContext = InjectionContext[FaultParams]
Injector = Callable[[InjectionContext[P]], Awaitable[None]]
ArmingInjector = Callable[[InjectionContext[P]], Armed]


def injects(spec: FaultSpec[P]) -> Callable[[Injector[P]], Injector[P]]:
    """Registers a coroutine that does the fault, and returns when the fault is over."""

    def register(injector: Injector[P]) -> Injector[P]:
        INJECTORS.add(spec, lambda context: nullcontext(partial(injector, context)))
        return injector

    return register


def arms(spec: FaultSpec[P]) -> Callable[[ArmingInjector[P]], ArmingInjector[Any]]:
    """Registers a context manager, for a fault that must be set up before the control. It can be stacked."""

    def register(injector: ArmingInjector[P]) -> ArmingInjector[P]:
        INJECTORS.add(spec, injector)
        return injector

    return register
