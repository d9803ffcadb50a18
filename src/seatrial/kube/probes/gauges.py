"""Gauges that are read from what a trial has recorded since the fault."""

from collections.abc import Iterable

from seatrial.core.events import EventKind
from seatrial.core.history import History, TrialEvent
from seatrial.core.methods.calls import CHECKERS

_COUNTED = {"restarts": EventKind.RESTARTED, "stops": EventKind.STOPPING, "lost-data": EventKind.DATA_LOST}
FROM_EVENTS = (*_COUNTED, "held-back", "failing-for", *CHECKERS)
STEADY_SECONDS = 3.0
"""A caller has recovered once nothing has failed for this long. One good answer may be another replica's."""


def failing_for(history: History) -> float:
    """For how long after the fault was lifted requests went on failing."""
    if not (lifted := history.happened(EventKind.LIFTED)):
        return 0
    since = last = lifted[-1].at
    for at in sorted(one.at for some in history.samples.values() for one in some if not one.ok):
        if at - last > STEADY_SECONDS:
            break
        last = max(last, at)
    return round(last - since, 1)


def reading(gauge: str, events: Iterable[TrialEvent], now: float) -> float:
    past = [event for event in events if event.at <= now]
    if gauge in _COUNTED:
        return sum(event.kind == _COUNTED[gauge] for event in past)
    # The longest that a pod has answered without counting as ready.
    answering = {event.about: event.at for event in past if event.kind == EventKind.ANSWERING}
    ended = {event.about: event.at for event in reversed(past) if event.kind == EventKind.READY}
    return round(max((max(ended.get(pod, now) - since, 0) for pod, since in answering.items()), default=0), 1)
