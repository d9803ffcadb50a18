"""The order in which repairs are tried."""

import pytest

from seatrial.kube.diagnosis import causes
from seatrial.kube.repairs.catalogue import kinds_for


@pytest.mark.parametrize(
    ("cause", "replicas", "kinds"),
    [
        (causes.QUORUM_LOST, 3, ["budget", "spread"]),
        (causes.ONE_NODE, 2, ["spread", "budget"]),
        (causes.BUDGET_BLOCKS, 1, ["replicas"]),
        (causes.BUDGET_BLOCKS, 2, ["budget"]),
        (causes.QUOTA_BLOCKS, 2, ["rollout-room"]),
        (causes.NO_READINESS, 1, ["readiness"]),
        (causes.DATA_LOST, 1, ["claim"]),
    ],
)
def test_the_repairs_for_a_cause(cause, replicas, kinds):
    assert kinds_for(cause, replicas) == kinds
