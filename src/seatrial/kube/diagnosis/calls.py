"""The causes that the checks of calls show, and the workload that each must be mended in."""

from seatrial.core.events import EventKind
from seatrial.core.finding import Cause
from seatrial.core.history import History, Request
from seatrial.core.methods.calls import CHECKERS, usual_calls
from seatrial.core.plan import Fault
from seatrial.kube.diagnosis import causes
from seatrial.kube.diagnosis.programs import failures_waited
from seatrial.kube.faults.families.calls import DEPENDENCY_SLOWDOWN
from seatrial.kube.system.graph import System

_BY_ID = {
    cause.id: cause
    for cause in (
        causes.NO_TIMEOUT,
        causes.TIMEOUT_EXCEEDS_CALLERS,
        causes.RETRY_AMPLIFICATION,
        causes.WRONG_ANSWER,
        causes.STALE_CONNECTION,
        causes.STALLS_OTHER_REQUESTS,
    )
}
_MAY_LIE_FURTHER_UP = (causes.RETRY_AMPLIFICATION, causes.WRONG_ANSWER, causes.STALLS_OTHER_REQUESTS)
_NOT_ASKED = (
    " This was seen through {service}, so it may lie in any workload on the way. To tell which, give the "
    "Services on the way a real request under `services`."
)
_STAYS_FAILING = "After replies from {links} were late for a while, its own requests go on failing."


def causes_of_calls(system: System, fault: Fault, history: History) -> list[Cause]:
    """Empty if the caller restarted, since that explains whatever its requests did."""
    if history.happened(EventKind.RESTARTED):
        return []
    over = {event.text for event in history.happened(EventKind.OVER_LIMIT)}
    found = []
    for checker in (checker for gauge, checker in CHECKERS.items() if gauge in over):
        cause, request = _BY_ID[checker.cause], checker.read(history).request
        if request and request.hops and cause in _MAY_LIE_FURTHER_UP:
            cause = _further_up(system, cause, request, history)
        found.append(cause)
    if "failing-for" in over and fault.kind == DEPENDENCY_SLOWDOWN.name:
        found.append(_after_a_slowdown(history))
    return [causes.on_links(cause, str(fault.params.get("dependency") or "what it calls")) for cause in found]


def _further_up(system: System, cause: Cause, request: Request, history: History) -> Cause:
    """The request's own workload is to blame if the next one down was asked too, and did better."""
    asked = {one.hops for one in history.requests if usual_calls(history, one.name)}
    backends = system.services[request.service].backends
    # A request that needs the link fails either way, so it cannot show which layer stalled.
    if request.hops - 1 in asked and len(backends) == 1 and cause != causes.STALLS_OTHER_REQUESTS:
        return cause.model_copy(update={"subject": backends[0]})
    return cause.model_copy(update={"advice": cause.advice + _NOT_ASKED.format(service=request.service)})


def _after_a_slowdown(history: History) -> Cause:
    if failures_waited(history):
        return causes.STAYS_OVERLOADED
    return causes.STAYS_FAILING.model_copy(update={"text": _STAYS_FAILING})
