"""The table of journeys against dependencies."""

import pytest

from seatrial.cycle.dependencies import Sighting, need_of


def stopped(failed):
    return Sighting("stopped", failed, makes_calls=None)


def silent(failed, *, calls):
    return Sighting("silent", failed, makes_calls=calls)


@pytest.mark.parametrize(
    ("sightings", "need"),
    [
        ([stopped(1)], "needed"),
        ([silent(1, calls=True)], "needed"),
        ([stopped(0), silent(1, calls=True)], "degrades"),
        ([stopped(0), silent(0, calls=True)], "degrades"),
        ([Sighting("failing", 0, makes_calls=True), stopped(1), silent(1, calls=True)], "degrades"),
        ([Sighting("failing", 1, makes_calls=True), stopped(0.5)], "needed"),
        ([stopped(1), silent(1, calls=False)], "degrades"),
        ([stopped(0.5)], "degrades"),
        ([silent(1, calls=False)], "degrades"),
        ([stopped(0), silent(0.02, calls=False)], "unaffected"),
    ],
)
def test_need(sightings, need):
    assert need_of(sightings) == need
