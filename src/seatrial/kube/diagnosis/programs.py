"""The causes that lie in a program, worded for the call at which they showed."""

from statistics import median

from seatrial.core.events import EventKind
from seatrial.core.finding import Cause
from seatrial.core.history import History
from seatrial.core.methods import writes
from seatrial.core.plan import Fault
from seatrial.kube.diagnosis import causes
from seatrial.kube.faults.catalogue import KINDS
from seatrial.kube.system.data import data_of
from seatrial.kube.system.graph import System

_OF_WRITES = {cause.id: cause for cause in (causes.LOST_WRITE, causes.CORRUPT_WRITE, causes.UNSHARED_WRITE)}
IN_PROGRAMS = frozenset(_OF_WRITES) | {
    cause.id
    for cause in (
        causes.EXITS_WITHOUT_CALLS,
        causes.STAYS_FAILING,
        causes.STAYS_OVERLOADED,
        causes.STALE_CONNECTION,
        causes.NO_TIMEOUT,
        causes.TIMEOUT_EXCEEDS_CALLERS,
        causes.STALLS_OTHER_REQUESTS,
        causes.RETRY_AMPLIFICATION,
        causes.WRONG_ANSWER,
        causes.NEEDS_OPTIONAL,
    )
}
"""The causes that only a change of the program, or of its own settings, can mend."""
_EVENTS = {
    "crash": "When it crashes",
    "lost-reply": "When a reply from {links} is lost",
    "connection-reset": "When a connection to {links} is reset",
}
_REPEATED_CALL = (
    "A call to {links} that got no reply may have taken effect. Make it safe to repeat, with an idempotency "
    "key; or do not repeat it."
)
QUEUED = 0.25
"""A request that fails after this many seconds has waited. A closed connection fails one at once."""
_STILL_WAITING = (
    "Its requests hang, so it may wait on a dead connection to {links}, or its threads may all wait for a "
    "pool that is used up. Give those calls a timeout, and admit no more requests than the pool can serve."
)


def _link(fault: Fault) -> str:
    return str(fault.params.get("dependency") or "")


def causes_of_writes(fault: Fault, history: History) -> list[Cause]:
    found = []
    for kind in writes.anomalies(history.operations):
        cause = _OF_WRITES[kind]
        text = cause.text.replace("{event}", _EVENTS.get(fault.kind, f"Under {fault.kind}"))
        is_repeated_call = cause == causes.CORRUPT_WRITE and _link(fault)
        cause = cause.model_copy(
            update={"text": text, "advice": _REPEATED_CALL if is_repeated_call else cause.advice}
        )
        found.append(causes.on_links(cause, _link(fault) or "what it calls") if "{links}" in text else cause)
    return found


def exits_without(fault: Fault) -> Cause:
    """It has no place, so that a baseline from a check of all links at once still covers it."""
    if not (link := _link(fault)):
        return causes.EXITS_WITHOUT_CALLS
    event = f"{link} restarts" if KINDS[fault.kind].stops_dependency else f"its calls to {link} fail"
    said = {
        "text": f"It exits when {event}, and the back-off then delays its return.",
        "advice": f"Have it handle the loss of its connection to {link}, stay up, and connect again.",
    }
    return causes.EXITS_WITHOUT_CALLS.model_copy(update=said)


def failures_waited(history: History) -> bool:
    """Whether most of the requests that failed after the fault had waited first."""
    lifted = history.happened(EventKind.LIFTED)[-1].at
    waits = [one.value for some in history.samples.values() for one in some if not one.ok and one.at > lifted]
    return bool(waits) and median(waits) > QUEUED


def stays_failing(fault: Fault, history: History) -> Cause:
    cause = causes.STAYS_FAILING
    if failures_waited(history):
        cause = cause.model_copy(update={"advice": _STILL_WAITING})
    return causes.on_links(cause, _link(fault) or "what it calls")


def with_emptied_store(system: System, fault: Fault, cause: Cause) -> Cause:
    """A caller may go on failing because its tables are gone, with nothing wrong in its connections."""
    if cause.id != causes.STAYS_FAILING.id or not KINDS[fault.kind].stops_dependency:
        return cause
    for subject in system.dependencies(fault.target, _link(fault) or None):
        if (data := data_of(system.workloads[subject])) and not data.lasts:
            first = f"{subject} came back empty, which may be the cause, so first keep its data on a claim."
            return cause.model_copy(update={"advice": f"{first} {cause.advice}"})
    return cause
