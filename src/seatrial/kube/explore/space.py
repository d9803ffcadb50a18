"""Every scenario that the search may try: the simplest first, and the workloads in turn."""

import math
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any

from seatrial.kube.faults.catalogue import TimedFault
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.system.graph import System
from seatrial.kube.system.workload import pause_of

FaultSequence = tuple[TimedFault, ...]

COARSE_GAPS = (1.0, 3.0, 10.0, 30.0, 100.0, 300.0)
FINE_GAPS = (0.5, 2.0, 5.0, 7.0, 15.0, 20.0, 45.0, 60.0, 200.0)
RESTART = 5.0


def horizon(system: System, target: str, baseline: KubeBaseline) -> float:
    """The time after which the target has recovered from any one fault."""
    workload = system.workloads[target]
    each = baseline.start_seconds[target] + pause_of(workload.serving[0]) + RESTART
    return each * (workload.replicas or baseline.nodes)


class Space:
    def __init__(
        self, system: System, kinds: Mapping[str, Sequence[str]], horizons: Mapping[str, float], seed: int
    ) -> None:
        self._kinds, self._horizons, self._seed = kinds, horizons, seed
        self._near: dict[str, dict[str, None]] = {target: {} for target in kinds}
        for target in kinds:
            workload = system.workloads[target]
            for other in (b for s in (*workload.services, *workload.calls) for b in s.backends):
                if other in kinds and other != target:
                    self._near[target][other] = self._near[other][target] = None

    def __iter__(self) -> Iterator[FaultSequence]:
        for tier in (self._singles, self._pairs, self._close_pairs, self._neighbours, self._triples):
            streams = [tier(target) for target in self._kinds]
            while streams:
                drawn = [(stream, faults) for stream in streams if (faults := next(stream, None))]
                streams = [stream for stream, _ in drawn]
                yield from (faults for _, faults in drawn)

    def _singles(self, target: str) -> Iterator[FaultSequence]:
        return ((TimedFault(target, kind),) for kind in self._kinds[target])

    def _pairs(self, target: str, gaps: Sequence[float] = COARSE_GAPS) -> Iterator[FaultSequence]:
        kinds = self._kinds[target]
        for first, second, gap in self._shuffled(target, kinds, kinds, self._gaps(target, gaps)):
            yield TimedFault(target, first), TimedFault(target, second, gap)

    def _close_pairs(self, target: str) -> Iterator[FaultSequence]:
        return self._pairs(target, FINE_GAPS)

    def _neighbours(self, target: str) -> Iterator[FaultSequence]:
        """A caller and its callee, or two workloads behind one Service, share their users."""
        seconds = [(other, kind) for other in self._near[target] for kind in self._kinds[other]]
        for first, second, gap in self._shuffled(target, self._kinds[target], seconds, self._gaps(target)):
            yield TimedFault(target, first), TimedFault(second[0], second[1], gap)

    def _triples(self, target: str) -> Iterator[FaultSequence]:
        kinds, gaps = self._kinds[target], self._gaps(target)
        for first, second, third, gap, more in self._shuffled(target, kinds, kinds, kinds, gaps, gaps):
            yield (
                TimedFault(target, first),
                TimedFault(target, second, gap),
                TimedFault(target, third, gap + more),
            )

    def _gaps(self, target: str, gaps: Sequence[float] = COARSE_GAPS) -> list[float]:
        return [gap for gap in gaps if gap <= self._horizons[target]]

    def _shuffled(self, target: str, *choices: Sequence[Any]) -> Iterator[list[Any]]:
        """Every combination, in a seeded order. A stride coprime to their number visits each once."""
        size, random = math.prod(map(len, choices)), Random(f"{self._seed} {target}")
        if not size:
            return
        start, stride = random.randrange(size), random.randrange(size) + 1
        while math.gcd(stride, size) != 1:
            stride += 1
        for step in range(size):
            rest, picked = (start + step * stride) % size, []
            for options in choices:
                rest, index = divmod(rest, len(options))
                picked.append(options[index])
            yield picked
