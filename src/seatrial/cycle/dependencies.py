"""What each journey did without each dependency, from the trials that took one away."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from seatrial.core.events import EventKind
from seatrial.core.history import History
from seatrial.core.methods.calls import plain_name, usual_calls
from seatrial.core.plan import Plan, Scenario
from seatrial.core.record import Need, Record
from seatrial.store.run_folder import RunFolder

STOPPED, SILENT = ("dependency-off",), ("dependency-slowdown", "network-partition")
NEARLY_ALL, SOME = 0.9, 0.1
EDGE = 1.0
"""Seconds at each end of the fault, in which a request may have met it only in part."""


class Sighting(NamedTuple):
    was_stopped: bool
    """Otherwise the dependency was silent."""
    failed: float
    """The share of the requests."""
    makes_calls: bool | None
    """None if they were not counted."""


def need_of(sightings: list[Sighting]) -> Need:
    """A request that falls back only after a timeout fails while the dependency is silent, and not once it
    has stopped. So the trials that stopped it decide, if there are any."""
    stopped = [one for one in sightings if one.was_stopped]
    deciding = stopped or [one for one in sightings if one.makes_calls is not False]
    if any(one.failed >= NEARLY_ALL for one in deciding):
        return "needed"
    return "degrades" if any(one.failed > SOME or one.makes_calls for one in sightings) else "unaffected"


def add_dependencies(record: Record, plan: Plan, folder: RunFolder) -> None:
    if record.evidence not in ("lab", "cluster") or record.live:
        return
    seen: defaultdict[tuple[str, str], list[Sighting]] = defaultdict(list)
    for scenario in plan.scenarios:
        dependency = scenario.fault.params.get("dependency")
        if not dependency or scenario.then or scenario.fault.kind not in STOPPED + SILENT:
            continue
        for trial in (one for one in record.before(scenario.name) if one.verdict != "inconclusive"):
            for name, sighting in _sightings(plan, scenario, folder.history(trial.number)):
                seen[name, str(dependency)].append(sighting)
    record.dependencies = {}
    for (name, dependency), sightings in sorted(seen.items()):
        record.dependencies.setdefault(name, {})[dependency] = need_of(sightings)


def _sightings(plan: Plan, scenario: Scenario, history: History) -> Iterator[tuple[str, Sighting]]:
    seconds, landed = scenario.fault.params.get("seconds"), history.happened(EventKind.LANDED)
    if not landed or not isinstance(seconds, int | float):
        return
    start, end = landed[0].at + EDGE, min(landed[0].at + seconds - EDGE, history.ended_at)
    for state in plan.states_of(scenario):
        during = [one.ok for one in history.samples.get(state.name, []) if start <= one.at <= end]
        if during and not (state.is_gauge or state.probe.get("shallow")):
            calls = usual_calls(history, state.name)
            sighting = Sighting(
                was_stopped=scenario.fault.kind in STOPPED,
                failed=during.count(False) / len(during),
                makes_calls=None if calls is None else calls > 0,
            )
            yield plain_name(state.name), sighting
