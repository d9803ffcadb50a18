"""Has each finding that a real trial showed quote what that trial saw."""

from collections.abc import Iterator

from seatrial.core.events import EventKind
from seatrial.core.finding import Finding
from seatrial.core.history import History
from seatrial.core.methods import writes
from seatrial.core.methods.calls import CHECKERS
from seatrial.core.record import Record
from seatrial.store.run_folder import RunFolder

MOST_WRITES = 3
MOST_FAILURES = 3
_ABOUT_THE_PROGRAM = ("exits-without-dependency", "stays-failing", "stays-overloaded")
"""The causes that a line of the subject's own log explains."""
_READERS = {checker.cause: checker.read for checker in CHECKERS.values()}


def add_evidence(record: Record, folder: RunFolder) -> None:
    if record.evidence == "model" or record.live:
        return
    for finding in record.findings:
        # A language model's citations, or what another part of the cycle has quoted, stay.
        own = finding.evidence
        broken = [trial for trial in record.shown_by(finding) if trial.verdict == "broken"]
        for history in (folder.history(trial.number) for trial in broken):
            finding.quote = _quote(finding, history)
            finding.evidence = own or list(_evidence(finding, history))
            # One scenario's trials can break for several causes.
            if finding.quote or not (history.operations or history.requests):
                break


def _bad_writes(finding: Finding, history: History) -> list[str]:
    anomalies = writes.anomalies(history.operations).items()
    return [writes.quote(one) for kind, some in anomalies if kind == finding.cause for one in some]


def _quote(finding: Finding, history: History) -> str:
    if bad := _bad_writes(finding, history):
        return bad[0]
    if read := _READERS.get(finding.cause):
        return reading.quote if (reading := read(history)).value else ""
    errors = [one.text for one in history.happened(EventKind.LOGGED_ERROR) if one.about == finding.subject]
    return f"Its log says: {errors[0]}" if errors and finding.cause in _ABOUT_THE_PROGRAM else ""


def _evidence(finding: Finding, history: History) -> Iterator[str]:
    if history.errands and history.errands.faulted.log:
        yield "From the app's log:"
        yield from history.errands.faulted.log
    yield from writes.breaches(history.operations)
    yield from _bad_writes(finding, history)[:MOST_WRITES]
    for event in history.happened(EventKind.CRASHED):
        yield f"{event.about}: {event.text}"
    if log := [event.text for event in history.happened(EventKind.LOGGED) if event.about == finding.subject]:
        yield f"From the log of {finding.subject}:"
        yield from log
    failures = [e for e in history.happened(EventKind.REQUEST_FAILED) if e.at >= history.injected_at]
    for event in failures[:MOST_FAILURES]:
        yield f"A request of {event.about} failed: {event.text}"
