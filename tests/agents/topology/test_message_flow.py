import pytest

from seatrial.agents.topology.message_flow import MessageFlow
from seatrial.agents.wire.types import ModelOutput, Prompt, TextField, ToolCall


def request(role, text):
    return Prompt([TextField({"text": text}, "text", role)])


@pytest.mark.parametrize(
    ("said", "passed_on"),
    [
        ("Thought: done\nFinal Answer: Order 17 is paid.", "Order 17 is paid."),
        ('Action: delegate_work_to_coworker\nAction Input: {"task": "Write a letter"}', "Write a letter"),
    ],
)
def test_a_message_is_found_in_a_reply_of_the_react_form(said, passed_on):
    flow = MessageFlow()
    flow.note("clerk", ModelOutput(said))
    assert flow.messages_in("writer", request("user", f"Context: {passed_on}")) == [("clerk", passed_on)]


@pytest.mark.parametrize(
    ("receiver", "role", "text"),
    [("seat", "user", "Move me."), ("agent", "assistant", '1. user: Move me. 2. {"call_id": "call_12345"}')],
)
def test_a_hand_off_is_found_though_its_call_was_removed_or_folded_into_text(receiver, role, text):
    flow = MessageFlow()
    flow.note("triage", ModelOutput(calls=[ToolCall("call_12345", "transfer_to_seat_agent", "{}")]))
    assert flow.messages_in("guard", request("user", "Move me.")) == []
    assert flow.messages_in(receiver, request(role, text)) == [("triage", text)]
    flow.note(receiver, ModelOutput("Done."))
    assert flow.messages_in(receiver, request(role, text)) == []


def test_a_hand_off_is_found_if_only_the_turns_before_its_call_were_folded():
    flow, call = MessageFlow(), ToolCall("1", "transfer_to_seat_agent", "{}")
    flow.note("triage", ModelOutput(calls=[call]))
    (folded := request("assistant", "1. user: Move me.")).calls.append(call)
    assert flow.messages_in("agent", folded) == [("triage", "1. user: Move me.")]


def test_what_a_tool_was_given_is_no_message_to_an_agent_that_sees_the_call_in_its_history():
    flow, call = MessageFlow(), ToolCall("call_12345", "find_trip", '{"city": "New York"}')
    flow.note("triage", ModelOutput(calls=[call]))
    assert flow.messages_in("booking", request("assistant", "1. call_12345 find_trip: New York")) == []
    assert flow.messages_in("finder", request("user", "New York")) == [("triage", "New York")]
