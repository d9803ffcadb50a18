"""Makes a break as small as it will go: the fewest faults, then the shortest gaps that are as sure."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from seatrial.kube.explore.space import Blows

GAPS = (1.0, 2.0, 3.0, 5.0, 10.0, 20.0, 30.0, 60.0)
"""None is under a second, since a cluster cannot be relied on to keep faults so close in order."""
REPEATS = 2
"""Breaks among the draws without which it may be chance."""


def shrink(blows: Blows, breaks: Callable[[Blows], int]) -> Blows:
    """`breaks` counts the draws that break. What comes back loses its break if any fault is taken out."""
    while True:
        if fewer := next((one for one in _with_one_less(blows) if breaks(one) >= REPEATS), None):
            blows = fewer
            continue
        # Each step is to a strictly better rank, so this ends.
        best = min([blows, *_with_one_gap_changed(blows)], key=lambda one: (-breaks(one), _awkwardness(one)))
        if best == blows:
            return blows
        blows = best


def _awkwardness(blows: Blows) -> tuple[int, float]:
    gaps = [later.after - earlier.after for earlier, later in pairwise(blows)]
    return sum(gap < GAPS[0] for gap in gaps), blows[-1].after


def _with_one_less(blows: Blows) -> Iterator[Blows]:
    for place in reversed(range(len(blows) if len(blows) > 1 else 0)):
        rest = blows[:place] + blows[place + 1 :]
        yield tuple(blow._replace(after=blow.after - rest[0].after) for blow in rest)


def _with_one_gap_changed(blows: Blows) -> Iterator[Blows]:
    for place in range(1, len(blows)):
        for gap in GAPS:
            shift = blows[place - 1].after + gap - blows[place].after
            yield blows[:place] + tuple(blow._replace(after=blow.after + shift) for blow in blows[place:])
