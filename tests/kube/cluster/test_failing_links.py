"""A fix is not refused for a success whose calls went past the relay. No cluster is needed."""

from contextlib import asynccontextmanager
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from seatrial.kube.cluster.injectors.relays import Relays
from seatrial.kube.cluster.vetting import failing_links
from seatrial.kube.cluster.vetting.behaviour import Behaviour
from seatrial.kube.cluster.vetting.steps import Answer
from seatrial.kube.probes.choice import Probe
from tests.kube.cluster.fake_copies import SYSTEM

LINK, STEP = "Service/db", "Service/web /orders"
FAILS, HIDES, NO_CALL = (500, 1), (200, 1), (200, 0)
"""The status of the step's answer, and how many of its calls meet the fault."""


@pytest.mark.parametrize(
    ("placements", "is_refused"),
    [([FAILS], False), ([HIDES], True), ([NO_CALL, FAILS], False), ([NO_CALL, NO_CALL], True)],
)
async def test_a_success_with_no_call_through_the_relay_is_tried_again(monkeypatch, placements, is_refused):
    left, current = list(placements), []
    counts = {"calls": 0, "http": 0, "connections": 0, "held": [], "felt": 0, "lag": 0}

    @asynccontextmanager
    async def relayed(*_):
        current[:] = left.pop(0)
        channel = SimpleNamespace(alive=True, ask=AsyncMock(), result=AsyncMock(return_value=counts))
        yield SimpleNamespace(copy=None), Relays([channel])

    async def send(*_):
        status, calls = current
        counts["felt"] += calls
        return Answer(status, "", "" if status == 200 else f"HTTP {status}", None)

    monkeypatch.setattr(failing_links, "send", send)
    monkeypatch.setattr(failing_links, "parts_in", lambda *_: {})
    before = Behaviour(
        requests={"Service/web": Probe(type="http", target="Service/web", port=80, path="/orders")},
        links={LINK: {STEP: {"reset": "failed"}}},
    )
    links = failing_links.FailingLinks(SYSTEM, SimpleNamespace(relayed=relayed), AsyncMock())
    outcomes = await links.after("Deployment/web", SYSTEM.services[LINK], before, 1)
    assert bool(list(before.hidden_failures(LINK, outcomes, ""))) == is_refused
    assert not left
