"""A trial's history in words. Times are seconds from the fault."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Literal

from seatrial.core.events import EventKind
from seatrial.core.history import History, Sample
from seatrial.core.methods import writes
from seatrial.core.verdict import JudgedTrial
from seatrial.cycle.runner import TrialRunner

Part = Literal["events", "samples", "requests", "writes", "trace"]
MOST_IN_A_SUMMARY = 14
MOST_WRITES = 3
_EVIDENCE = (EventKind.CRASHED, EventKind.LOGGED, EventKind.LOG, EventKind.REQUEST_FAILED)


def headline(trial: JudgedTrial) -> str:
    carried = ", with repairs" if trial.repairs else ""
    return f"Trial {trial.number} of {trial.scenario}{carried}: {trial.verdict}: {trial.reason}"


def summary(runner: TrialRunner, trial: JudgedTrial, *, with_causes: bool = True) -> str:
    """The verdict and, unless it held, the evidence that most often explains it."""
    if trial.verdict == "held":
        return headline(trial)
    history = runner.folder.history(trial.number)
    causes = runner.causes([trial]) if with_causes else []
    seen = dict.fromkeys(f"{e.about} {e.kind}: {e.text}" for e in history.events if e.kind in _EVIDENCE)
    lines = [
        *(f"Cause {cause.id}: {cause.text} {cause.advice}" for cause in causes),
        *list(seen)[: 2 * MOST_IN_A_SUMMARY],
        *writes.breaches(history.operations),
        *(
            writes.quote(one)
            for some in writes.anomalies(history.operations).values()
            for one in some[:MOST_WRITES]
        ),
        *list(dict.fromkeys(_requests(history)))[:MOST_IN_A_SUMMARY],
        *(history.errands.trace if history.errands else ()),
    ]
    return "\n  ".join([headline(trial), *lines])


def part_of(history: History, part: Part) -> list[str]:
    return list(_PARTS[part](history))


def _events(history: History) -> Iterator[str]:
    for event in sorted(history.events, key=lambda event: event.at):
        yield f"{event.at - history.injected_at:.1f}s {event.kind} {event.about} {event.text}".rstrip()


def _samples(history: History) -> Iterator[str]:
    """One line for each run of samples that all passed, or all failed."""
    for name, samples in history.samples.items():
        yield f"{name} (a value is a request's seconds, or a gauge's reading):"
        for ok, group in groupby(sorted(samples), key=lambda sample: sample.ok):
            run: list[Sample] = list(group)
            first, last = (sample.at - history.injected_at for sample in (run[0], run[-1]))
            values = [sample.value for sample in run]
            yield (
                f"  {first:.1f}s to {last:.1f}s: {sum(sample.times for sample in run)} "
                f"{'passed' if ok else 'failed'}, values {min(values):.3g} to {max(values):.3g}"
            )


def _requests(history: History) -> Iterator[str]:
    for one in history.requests:
        seen = f" ({one.seen})" if one.seen else ""
        yield (
            f"{one.name}, with the link {one.link}: {one.result}{seen} after {one.seconds:.1f} s; "
            f"{one.calls} calls and {one.connections} new connections on the link"
        )
    for call in history.held_calls:
        end = "given up by the caller" if call.abandoned else "still open"
        yield f"A call whose reply was held was {end} after {call.seconds:.1f} s"


def _writes(history: History) -> Iterator[str]:
    """The anomalies come first, since a result may be cut."""
    for one in sorted(history.operations, key=lambda one: writes.anomaly_of(one) is None):
        yield (
            f"{one.at - history.injected_at:.1f}s {one.journey} {one.id}: {one.outcome}; "
            f"read back as {', '.join(one.found)} {one.seen} {writes.anomaly_of(one) or ''}"
        ).rstrip()


def _trace(history: History) -> Iterator[str]:
    if pair := history.errands:
        yield from pair.trace
        for turn in pair.conversation:
            yield f"{turn.who} {turn.kind}{' (carries the error)' if turn.marked else ''}: {turn.text}"
        yield f"With the fault, the task {pair.faulted.ended}: {pair.faulted.answer or pair.faulted.detail}"
        yield from (f"Unmet: {check}" for check in pair.faulted.unmet)
        yield from (f"Log: {line}" for line in pair.faulted.log)
        yield f"Without it, the task {pair.control.ended}: {pair.control.answer or pair.control.detail}"


_PARTS: dict[Part, Callable[[History], Iterator[str]]] = {
    "events": _events,
    "samples": _samples,
    "requests": _requests,
    "writes": _writes,
    "trace": _trace,
}
