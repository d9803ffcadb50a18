"""The guards that a run proposes for a tool are not held back by the rule against repeating an effect."""

import pytest

from seatrial.agents.planning.repairs import guards_to_try
from seatrial.agents.settings import Agents
from seatrial.agents.topology.graph import AgentGraph, GraphNode
from tests.agents.guards.test_repeats import LOST, times_sent


@pytest.mark.parametrize(("cause", "status"), [("no-retry", LOST), ("unchecked-result", 200)])
async def test_a_post_that_effects_leaves_out_is_sent_again(cause, status):
    target, node = "Tool/POST /prices", GraphNode(on_the_wire=True, fields=["total"])
    graph = AgentGraph.model_construct(nodes={target: node}, most=None)
    tasks = [{"input": "a", "expect": {"equals": "b"}}]
    settings = Agents.model_validate({"command": ["app"], "tasks": tasks, "effects": []})
    guards = guards_to_try(cause, target, graph, None, settings, ())
    assert await times_sent(guards, "POST /prices", status) > 1
