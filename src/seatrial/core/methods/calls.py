"""Checks how a caller took a fault on one link: how long it waited, how often it tried, and what it answered.

Each checker gives a gauge's reading. Where the history allows two readings, it gives the milder.
"""

import math
from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple

from seatrial.core.history import History, LinkState, Request
from seatrial.core.methods.samples import failure_runs

NOTICEABLE = 0.2
"""A request that takes this many seconds longer than usual has waited for the link."""


class Reading(NamedTuple):
    value: float = 0
    request: Request | None = None
    """The request that showed it."""
    quote: str = ""


class Checker(NamedTuple):
    cause: str
    at_most: float
    read: Callable[[History], Reading]


def _sent(history: History, *states: LinkState) -> list[Request]:
    return [request for request in history.requests if request.link in states]


def _healthy(history: History, name: str) -> list[Request]:
    return [request for request in _sent(history, "healthy") if request.name == name]


def usual_calls(history: History, name: str) -> float | None:
    """The calls that one request makes on the healthy link. None if they were not counted."""
    counts = [request.calls for request in _healthy(history, name)]
    return median(counts) if counts else None


def _using_the_link(history: History, *states: LinkState) -> list[Request]:
    """Those nearest to the caller come first, since a request further up inherits what they do."""
    found = (request for request in _sent(history, *states) if usual_calls(history, request.name))
    return sorted(found, key=lambda request: request.hops)


def _waited(history: History) -> Iterator[Request]:
    """The requests that waited for the silent link, and then got some answer."""
    for request in _using_the_link(history, "silent"):
        usual = max(one.seconds for one in _healthy(history, request.name))
        if request.result != "unanswered" and request.seconds > usual + NOTICEABLE:
            yield request


def longest_wait(history: History) -> Reading:
    """For how long the caller waited for one reply, without giving up.

    An open connection alone is no proof, since a gRPC client keeps its own after a deadline. Nor is an
    unanswered request, which may have queued behind calls that did time out.
    """
    requests, calls = _using_the_link(history, "silent"), history.held_calls
    still_open = [call for call in calls if not call.abandoned]
    unanswered = [request for request in requests if request.result == "unanswered"]
    if still_open and unanswered:
        request = unanswered[0]
        seconds = min(request.seconds, max(call.seconds for call in still_open))
        said = f"After {seconds:.0f} s it still waited for the reply, and {request.name} had no answer."
        return Reading(round(seconds, 1), request, said)
    # A caller further up gave up first. But an HTTP/1 client can only give up by closing its connection.
    is_plain = calls and all(call.is_http and not call.abandoned for call in calls)
    if is_plain and requests and all(request.hops for request in requests):
        seconds = max(call.seconds for call in calls)
        return Reading(
            round(seconds, 1), requests[0], f"After {seconds:.0f} s it still waited for the reply."
        )
    return Reading()


def wait_beyond_callers(history: History) -> Reading:
    """By how many seconds the caller went on waiting after one of its own callers had given up.

    A shared connection that stays open cannot show whether a deadline was passed on. One that closes may
    have done so for a keepalive, so alone it shows no timeout.
    """
    calls = history.held_calls
    if any(not (call.is_http or call.abandoned) for call in calls):
        return Reading()
    own = [request.seconds for request in _waited(history) if not request.hops]
    if own or any(call.is_http and call.abandoned for call in calls):
        own += [call.seconds for call in calls if call.abandoned]
    further_up = [request for request in _waited(history) if request.hops]
    if not (own and further_up):
        return Reading()
    first = min(further_up, key=lambda request: request.seconds)
    said = f"It gave up after {min(own):.1f} s, but {first.service} had answered after {first.seconds:.1f} s."
    return Reading(round(max(min(own) - first.seconds, 0), 1), first, said)


def _calls_made(history: History, request: Request) -> int:
    """The least that any repeat of the request showed. Calls that would have come anyway do not count."""
    repeats = (one for one in _sent(history, request.link) if one.name == request.name)
    return max(min(one.calls - math.ceil(one.background * one.seconds) for one in repeats), 0)


def _tries(history: History, request: Request) -> float:
    calls, usual = _calls_made(history, request), usual_calls(history, request.name) or 0
    # If each request opens its own connection, most of its usual calls are the handshake, which a try that
    # is reset never finishes. If the request did not fail, these may be different calls that it did without.
    has_own_connection = all(one.connections == 1 for one in _healthy(history, request.name))
    if has_own_connection and request.result == "failed" and calls > 2 * usual:
        return calls
    return calls / max(usual, 1)


def tries_per_call(history: History) -> Reading:
    """How many times each call of one request was tried, by all the layers together."""
    requests = _using_the_link(history, "reset", "error")
    if not requests:
        return Reading()
    most = max(_tries(history, request) for request in requests)
    # A layer that retries at least doubles the number. A smaller rise further up is noise.
    request = next(request for request in requests if _tries(history, request) >= most * 2 / 3)
    usual = usual_calls(history, request.name) or 0
    calls = _calls_made(history, request)
    said = f"One request of {request.name} became {calls} calls. With no fault: {usual:g}."
    return Reading(round(most, 1), request, said)


def wrong_answers(history: History) -> Reading:
    wrong = [one for one in _using_the_link(history, "reset", "error", "silent") if one.result == "wrong"]
    if not wrong:
        return Reading()
    return Reading(len(wrong), wrong[0], f"The answer to {wrong[0].name} was wrong: {wrong[0].seen}.")


def failures_after_idle(history: History) -> Reading:
    """Requests that failed though the dependency was up, after it had closed the idle connections."""
    failed = [request for request in _using_the_link(history, "closed") if request.result != "ok"]
    if not failed:
        return Reading()
    return Reading(len(failed), failed[0], f"The next request of {failed[0].name} failed: {failed[0].seen}.")


def unrelated_outage(history: History) -> Reading:
    """The longest stretch in which every request failed, of one that makes no call on the link."""
    found = []
    for name, samples in history.samples.items():
        if usual_calls(history, name) != 0:
            continue
        runs = failure_runs(sorted(one for one in samples if one.at >= history.injected_at))
        if seconds := round(max((run[-1].at - run[0].at for run in runs), default=0), 1):
            said = f"Every request of {plain_name(name)} failed for {seconds:g} s. It makes no such call."
            found.append(Reading(seconds, _healthy(history, name)[0], said))
    longest = max(found, key=lambda one: one.value, default=Reading())
    # One that went straight to the caller shows that the stall is there, and not further up.
    direct = (one for one in found if one.request and not one.request.hops and one.value >= longest.value / 2)
    return next(direct, longest)._replace(value=longest.value)


def plain_name(state: str) -> str:
    """The journey or the Service of a steady state that a check has made of it."""
    return state.removesuffix(" recovery").removesuffix(" fallback")


CHECKERS = {
    # A timeout of 30 s is a common choice, and needs a moment to take effect.
    "waits-for": Checker("no-timeout", 32, longest_wait),
    "waits-beyond-callers": Checker("timeout-exceeds-callers", 0.5, wait_beyond_callers),
    # gRPC allows five tries at most, and few clients default to more.
    "tries-per-call": Checker("retry-amplification", 5, tries_per_call),
    "wrong-answers": Checker("wrong-answer", 0, wrong_answers),
    "failures-after-idle": Checker("stale-connection", 0, failures_after_idle),
    "unrelated-outage": Checker("stalls-other-requests", 2, unrelated_outage),
}
"""By the name of the gauge."""
