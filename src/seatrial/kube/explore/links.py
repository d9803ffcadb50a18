"""Combines faults on links. Only real programs can show what those do, so this search runs on a cluster."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from random import Random

from seatrial.core.errors import InputError
from seatrial.core.plan import Plan
from seatrial.kube.explore.space import FaultSequence
from seatrial.kube.faults.catalogue import KINDS, TimedFault
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.planning.planner import KubePlanner
from seatrial.kube.planning.scenarios import PlanBuilder, name_of
from seatrial.kube.planning.selection import possible_faults
from seatrial.kube.settings import Settings
from seatrial.kube.system.graph import System

MOST_PAIRS = 200


def link_kinds(settings: Settings) -> list[str]:
    """The named faults, if they are all on links."""
    on_links = [name for name in settings.faults if name in KINDS and KINDS[name].on_link]
    return on_links if len(on_links) == len(settings.faults) else []


def pairs_of(
    system: System, singles: Sequence[TimedFault], on_unused_links: Sequence[TimedFault], seed: int
) -> list[FaultSequence]:
    """Two faults at once, on links to different Services that one request may need.

    A link that no request uses may be a fallback, so it is paired with its caller's other links.
    """

    def share_users(first: TimedFault, second: TimedFault) -> bool:
        return bool(set(system.dependants(first.target)) & set(system.dependants(second.target)))

    pairs: list[FaultSequence] = [
        (first, second)
        for first, second in itertools.combinations(singles, 2)
        if first.dependency != second.dependency and share_users(first, second)
    ]
    pairs += [
        (first, second) for first in singles for second in on_unused_links if first.target == second.target
    ]
    Random(seed).shuffle(pairs)
    # A fallback is most often in the same caller as the call that it stands in for.
    return sorted(pairs, key=lambda pair: pair[0].target != pair[1].target)[:MOST_PAIRS]


class LinkPairsPlanner(KubePlanner):
    """Plans each fault alone, and each pair of them. A pair is tried only if both of its faults hold."""

    def __init__(self, system: System, settings: Settings, kinds: Collection[str]) -> None:
        super().__init__(system, settings)
        self._kinds = kinds

    def plan(self, baseline: KubeBaseline, seed: int) -> Plan:
        if not (singles := list(self._singles(baseline))):
            raise InputError("nothing to try: no journey or real request was seen to use a link")
        pairs = pairs_of(self._system, singles, list(self._on_unused_links(baseline, singles)), seed)
        builder = PlanBuilder(self._system, baseline, self._settings)
        plan = builder.plan([*((fault,) for fault in singles), *pairs], seed)
        parts = {
            name_of(pair): tuple(name_of([fault]) for fault in pair if fault in singles) for pair in pairs
        }
        scenarios = (one.model_copy(update={"combines": parts.get(one.name, ())}) for one in plan.scenarios)
        return plan.with_(scenarios=tuple(scenarios))

    def _on_unused_links(self, baseline: KubeBaseline, singles: Sequence[TimedFault]) -> Iterator[TimedFault]:
        for target, kind in dict.fromkeys((fault.target, fault.kind) for fault in singles):
            for link in (service.subject for service in self._system.links(target)):
                if (target, link) not in (baseline.used_links or ()) and not baseline.obstacle(kind, link):
                    yield TimedFault(target, kind, dependency=link)

    def _singles(self, baseline: KubeBaseline) -> Iterator[TimedFault]:
        # With no fault named, only the links where one could end in a pass are chosen.
        settings = self._settings.model_copy(update={"faults": ("all",)})
        for target in baseline.targets:
            possible = possible_faults(self._system, target, baseline, settings)
            yield from (fault for fault in possible if fault.kind in self._kinds)
