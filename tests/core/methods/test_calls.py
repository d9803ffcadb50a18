"""The checkers of calls, on small stories and on generated callers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seatrial.core.history import HeldCall, History, Request, Sample
from seatrial.core.methods.calls import CHECKERS

HOLD = 33


def request(link, *, hops=0, seconds=0.01, result="failed", calls=1, **more):
    name = more.pop("name", f"at {hops}")
    return Request(
        name=name,
        service=f"Service/{hops}",
        hops=hops,
        link=link,
        seconds=seconds,
        result=result,
        calls=calls,
        **more,
    )


def healthy(hops=0, calls=1, **more):
    return [request("healthy", hops=hops, result="ok", calls=calls, **more) for _ in range(5)]


def held(seconds=HOLD, *, http=True):
    return HeldCall(seconds=seconds, abandoned=seconds < HOLD, is_http=http)


def unanswered(hops=0):
    return request("silent", hops=hops, seconds=HOLD, result="unanswered")


def causes(*requests, calls=(), **more):
    flat = [one for some in requests for one in (some if isinstance(some, list) else [some])]
    history = History(scenario="s", requests=flat, held_calls=calls, **more)
    return {checker.cause for checker in CHECKERS.values() if checker.read(history).value > checker.at_most}


@pytest.mark.parametrize(
    ("requests", "calls", "found"),
    [
        pytest.param([unanswered()], [held(http=False)], {"no-timeout"}, id="waits for ever"),
        pytest.param([request("silent", seconds=30.1)], [held(30.1)], set(), id="a timeout of 30 s"),
        pytest.param(
            [request("silent", seconds=2)], [held(http=False)], set(), id="gRPC keeps its connection"
        ),
        pytest.param([unanswered()], [held(12), held(12)], set(), id="queued behind calls that timed out"),
        pytest.param(
            [request("silent", hops=1, seconds=2)], [held()], {"no-timeout"}, id="seen only from above"
        ),
        pytest.param(
            [request("silent", hops=1, seconds=2)], [held(http=False)], set(), id="gRPC, from above"
        ),
        pytest.param([request("silent", hops=1, seconds=2)], [held(2), held()], set(), id="and a long poll"),
        pytest.param(
            [request("silent", hops=1, seconds=1)],
            [held(5)],
            {"timeout-exceeds-callers"},
            id="outwaits its caller",
        ),
        pytest.param(
            [request("silent", hops=1, seconds=1), request("silent", seconds=5)],
            [held(1), held(5)],
            set(),
            id="stops when its caller does",
        ),
        pytest.param(
            [request("silent", hops=1, result="ok")], [held(5)], set(), id="calls in the background"
        ),
        pytest.param(
            [request("silent", seconds=1, result="wrong")], [held(1)], {"wrong-answer"}, id="hides it"
        ),
        pytest.param(
            [request("closed"), request("closed", result="ok")], [], {"stale-connection"}, id="stale"
        ),
        pytest.param(
            [request("silent", hops=1, seconds=1), request("silent", seconds=5)],
            [held(http=False)],
            set(),
            id="gRPC may pass the deadline on",
        ),
        pytest.param([request("silent", hops=1, seconds=1)], [held(20, http=False)], set(), id="a keepalive"),
        pytest.param([request("reset", calls=16)] * 2, [], {"retry-amplification"}, id="retries"),
        pytest.param([request("reset", calls=16), request("reset", calls=2)], [], set(), id="only once"),
        pytest.param(
            [request("reset", calls=20, seconds=2, background=10)], [], set(), id="reconnects by itself"
        ),
    ],
)
def test_stories(requests, calls, found):
    assert causes(healthy(0), healthy(1), requests, calls=calls) == found


def test_many_calls_for_each_request_are_no_retries():
    assert not causes(healthy(calls=12), request("error", calls=24))


@pytest.mark.parametrize(
    ("calls", "result", "found"),
    [(11, "failed", {"retry-amplification"}), (11, "ok", set()), (6, "failed", set())],
)
def test_a_handshake_for_each_request_does_not_hide_retries(calls, result, found):
    assert causes(healthy(calls=3, connections=1), request("reset", calls=calls, result=result)) == found


def test_a_request_that_does_not_use_the_link_shows_nothing_about_its_calls():
    assert not causes(healthy(calls=0), request("closed"), request("error", result="wrong"), unanswered())


@pytest.mark.parametrize(
    ("calls", "fails", "found"),
    [
        (0, lambda n: n > 10, {"stalls-other-requests"}),
        (1, lambda n: n > 10, set()),
        (0, lambda n: n % 3, set()),
        (0, lambda n: 10 < n < 25, set()),
    ],
)
def test_only_a_lasting_outage_of_a_request_with_no_such_call_is_a_stall(calls, fails, found):
    samples = {"about": [Sample(n / 10, not fails(n)) for n in range(100)]}
    assert causes(healthy(name="about", calls=calls), samples=samples) == found


@st.composite
def callers(draw, tries, timeouts):
    """A chain of callers. Each layer waits longer than the one below, and others' calls come in between."""
    fan_out, timeout, multiplexed = draw(st.integers(1, 8)), draw(timeouts), draw(st.booleans())
    background, requests = draw(st.sampled_from([0, 0, 2, 10])), []
    for hops in draw(st.sets(st.integers(0, 3), min_size=1)):
        requests += healthy(hops, fan_out)
        requests.append(request("closed", hops=hops, result="ok"))
        result = draw(st.sampled_from(["failed", "ok", "unanswered"]))
        seconds = 5 if result == "unanswered" else draw(st.floats(0, 5))
        made = fan_out * draw(tries) + draw(st.integers(0, int(background * seconds)))
        link = draw(st.sampled_from(["reset", "error"]))
        requests.append(
            request(link, hops=hops, calls=made, seconds=seconds, result=result, background=background)
        )
        waited = timeout + draw(st.floats(0, 10))
        requests.append(unanswered(hops) if timeout >= HOLD else request("silent", hops=hops, seconds=waited))
        if not (hops or timeout >= HOLD):
            requests[-1].seconds = timeout
    return draw(st.permutations(requests)), [held(HOLD if multiplexed else timeout, http=not multiplexed)]


SOUND_TRIES, SOUND_TIMEOUTS = st.integers(0, 5), st.floats(0.05, 30)


@given(callers(SOUND_TRIES, SOUND_TIMEOUTS), st.data())
def test_a_sound_caller_gets_no_finding_whatever_went_unanswered_or_unrecorded(caller, data):
    requests, calls = caller
    kept = [one for one in requests if one.link == "healthy" or data.draw(st.booleans())]
    assert not causes(requests, calls=calls)
    assert not causes(kept, calls=calls)


@given(callers(SOUND_TRIES, st.just(HOLD)))
def test_a_caller_with_no_timeout_gets_that_finding_alone(caller):
    assert causes(caller[0], calls=caller[1]) == {"no-timeout"}


@given(callers(st.integers(60, 200), SOUND_TIMEOUTS))
def test_a_caller_that_retries_without_end_gets_that_finding_alone(caller):
    assert causes(caller[0], calls=caller[1]) == {"retry-amplification"}
