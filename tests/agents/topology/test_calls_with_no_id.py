"""Gemini's calls may have no id, and some clients then add one of their own."""

from seatrial.agents.topology.message_flow import MessageFlow
from seatrial.agents.wire import gemini


def test_a_hand_off_is_followed_though_the_client_added_an_id():
    flow, call = MessageFlow(), {"name": "pass_on", "args": {}}
    flow.note("desk", gemini.read({"candidates": [{"content": {"parts": [{"functionCall": call}]}}]}))
    turns = [
        {"parts": [{"text": "Refund order 17."}]},
        {"role": "model", "parts": [{"functionCall": call | {"id": "the client's"}}]},
    ]
    assert flow.messages_in("billing", gemini.prompt({"contents": turns})) == [("desk", "Refund order 17.")]
