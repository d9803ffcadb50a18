"""What each journey did without each dependency, from the trials that took one away."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from seatrial.core.events import EventKind
from seatrial.core.history import History
from seatrial.core.methods.calls import plain_name, usual_calls
from seatrial.core.plan import Plan, Scenario
from seatrial.core.record import Need, Record
from seatrial.store.run_folder import RunFolder

Absence = Literal["failing", "stopped", "silent"]
"""The most telling first. A request whose fallback comes only after a timeout fails while the dependency is
silent. It may while it is stopped too, since Linux limits the rate at which connections are refused."""
_ABSENCES: dict[str, Absence] = {
    "dependency-errors": "failing",
    "dependency-off": "stopped",
    "dependency-slowdown": "silent",
    "network-partition": "silent",
}
NEARLY_ALL, SOME = 0.9, 0.1
EDGE = 1.0
"""Seconds at each end of the fault, in which a request may have met it only in part."""


class Sighting(NamedTuple):
    absence: Absence
    failed: float
    """The share of the requests."""
    makes_calls: bool | None
    """None if they were not counted."""


def need_of(sightings: list[Sighting]) -> Need:
    # A request that makes no call can fail only because others have stalled its server.
    is_unrelated = {one.makes_calls for one in sightings} - {None} == {False}
    by_absence = ([one for one in sightings if one.absence == absence] for absence in get_args(Absence))
    if not is_unrelated and any(one.failed >= NEARLY_ALL for one in next(filter(None, by_absence))):
        return "needed"
    return "degrades" if any(one.failed > SOME or one.makes_calls for one in sightings) else "unaffected"


def add_dependencies(record: Record, plan: Plan, folder: RunFolder) -> None:
    if record.evidence not in ("lab", "cluster") or record.live:
        return
    seen: defaultdict[tuple[str, str], list[Sighting]] = defaultdict(list)
    for scenario in plan.scenarios:
        dependency, absence = scenario.fault.params.get("dependency"), _ABSENCES.get(scenario.fault.kind)
        if not (dependency and absence) or scenario.then:
            continue
        for trial in (one for one in record.before(scenario.name) if one.verdict != "inconclusive"):
            history = folder.history(trial.number)
            for name, sighting in (*_one_at_a_time(history), *_under_load(plan, scenario, history, absence)):
                seen[name, str(dependency)].append(sighting)
    record.dependencies = {}
    for (name, dependency), sightings in sorted(seen.items()):
        record.dependencies.setdefault(name, {})[dependency] = need_of(sightings)


def _one_at_a_time(history: History) -> Iterator[tuple[str, Sighting]]:
    results: defaultdict[str, list[bool]] = defaultdict(list)
    for request in (one for one in history.requests if one.link in ("reset", "error")):
        results[request.name].append(request.result == "ok")
    for name, oks in results.items():
        yield name, Sighting("failing", oks.count(False) / len(oks), makes_calls=True)


def _under_load(
    plan: Plan, scenario: Scenario, history: History, absence: Absence
) -> Iterator[tuple[str, Sighting]]:
    seconds, landed = scenario.fault.params.get("seconds"), history.happened(EventKind.LANDED)
    if not landed or not isinstance(seconds, int | float):
        return
    start, end = landed[0].at + EDGE, min(landed[0].at + seconds - EDGE, history.ended_at)
    for state in plan.states_of(scenario):
        during = [one.ok for one in history.samples.get(state.name, []) if start <= one.at <= end]
        if during and not (state.is_gauge or state.probe.get("shallow")):
            calls = usual_calls(history, state.name)
            failed = during.count(False) / len(during)
            yield plain_name(state.name), Sighting(absence, failed, None if calls is None else calls > 0)
