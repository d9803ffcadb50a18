import json
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from multidict import CIMultiDict

from seatrial.agents.wire import a2a, chat, gemini, mcp, messages, plain, responses, sse
from seatrial.agents.wire.http import Call, Reply
from seatrial.agents.wire.service import ServiceCall
from seatrial.agents.wire.types import ModelOutput, ToolCall, spread

DIALECTS = pytest.mark.parametrize(
    "dialect", [chat, responses, messages, gemini], ids=lambda d: d.__name__.split(".")[-1]
)
arguments = st.dictionaries(st.text(max_size=5), st.integers() | st.text(max_size=20), max_size=3).map(
    json.dumps
)
calls = st.builds(
    ToolCall, st.uuids().map(str), st.text(string.ascii_lowercase + "_", min_size=1, max_size=9), arguments
)
outputs = st.builds(
    ModelOutput,
    text=st.text(min_size=1),
    calls=st.lists(calls, max_size=3),
    ending=st.sampled_from(["stop", "length"]),
    id=st.just("one"),
    input_tokens=st.integers(0, 999),
    output_tokens=st.integers(0, 999),
)
WORDS = """
role content text type tool_calls function name arguments id choices message delta output input tools
usage index finish_reason response content_block tool_use tool_result function_call function_call_output
result message_start content_block_start content_block_delta message_delta response.completed parts
status state error structuredContent partial_json system instructions candidates content contents functionCall
functionResponse args functionDeclarations parameters properties finishReason thought refusal
"""
words = st.sampled_from(WORDS.split())
anything = st.recursive(
    st.none() | st.integers(-1, 2) | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=5),
    max_leaves=15,
)
documents = st.dictionaries(words, anything, max_size=6)


@DIALECTS
@settings(max_examples=50)
@given(said=outputs, cut=st.floats(0, 1, exclude_max=True))
def test_what_is_written_is_read_back_and_no_part_of_it_passes_for_the_whole(dialect, said, cut):
    request = {"stream_options": {"include_usage": True}}
    assert dialect.read(json.loads(json.dumps(dialect.write(said, request)))) == said
    events = list(dialect.write_stream(said, request))
    assert dialect.read_stream(sse.documents(b"".join(events))) == said
    unfinished = events[: int(cut * (len(events) - 2))]
    assert dialect.read_stream(sse.documents(b"".join(unfinished))).ending == "cut"


@pytest.mark.parametrize(
    ("dialect", "item"),
    [
        (messages, {"type": "thinking", "thinking": "Hm.", "signature": "abc"}),
        (responses, {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "abc"}),
    ],
)
def test_reasoning_survives_an_edit(dialect, item):
    said = ModelOutput("Twelve.", id="one", opaque_items=[item])
    assert dialect.read_stream(sse.documents(b"".join(dialect.write_stream(said, {})))) == said


def test_ids_and_signatures_survive_an_edit():
    item = {
        "type": "function_call",
        "id": "fc_1",
        "call_id": "c",
        "name": "pay",
        "arguments": "{}",
        "status": "completed",
    }
    assert responses.write(responses.read({"output": [item]}), {})["output"] == [item]
    call = {
        "id": "c",
        "type": "function",
        "function": {"name": "pay", "arguments": "{}"},
        "extra_content": "signed",
    }
    message = {"role": "assistant", "content": None, "reasoning_content": "Hm.", "tool_calls": [call]}
    assert chat.write(chat.read({"choices": [{"message": message}]}), {})["choices"][0]["message"] == message


@settings(max_examples=80)
@given(document=documents, turns=st.lists(anything, max_size=3), events=st.lists(documents, max_size=4))
def test_nothing_that_is_json_makes_a_reader_fail(document, turns, events):
    for dialect in (chat, responses, messages, gemini):
        prompt = dialect.prompt(document | {"messages": turns, "contents": turns})
        assert all(isinstance(passage.text, str) for passage in prompt.passages)
        assert isinstance((dialect.read(document) or ModelOutput()).text, str)
        assert isinstance(dialect.read_stream(events).text, str)
    for protocol in (mcp, a2a, plain):
        service = ServiceCall(Call("POST", "/", CIMultiDict(), b"{}", "peer"), protocol, "it")
        reply = Reply.of_json(document)
        assert isinstance(service.error_in(reply), str)
        assert json.loads(service.rewritten(reply, lambda text: text).body) == document


@given(
    st.lists(st.sampled_from([b"\n", b"\r\n", b"\r", b"data: 1", b"event: x", b":", b"\xff"])).map(b"".join)
)
def test_splitting_a_stream_loses_nothing(body):
    assert b"".join(sse.split(body)) == body


CITED = {"type": "text", "text": "It costs 12.", "citations": [{"type": "char_location", "cited_text": "12"}]}
SEARCH = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
USE = {"type": "tool_use", "id": "c", "name": "pay", "input": {"n": 1}, "caller": {"type": "direct"}}


def said_in(phase, text):
    return {
        "type": "message",
        "id": phase,
        "phase": phase,
        "content": [{"type": "output_text", "text": text}],
    }


@pytest.mark.parametrize(
    ("dialect", "reply"),
    [
        (
            messages,
            {
                "content": [{"type": "text", "text": "Looking."}, SEARCH, CITED, USE],
                "stop_reason": "pause_turn",
                "container": {"id": "box"},
                "usage": {"input_tokens": 1, "output_tokens": 2},
            },
        ),
        (
            responses,
            {
                "status": "completed",
                "output": [
                    said_in("commentary", "Looking."),
                    {"type": "reasoning"},
                    said_in("final", "It costs 12."),
                ],
            },
        ),
        (
            chat,
            {
                "object": "chat.completion.chunk",
                "choices": [
                    {
                        "index": 0,
                        "finish_reason": "stop",
                        "message": {
                            "role": "assistant",
                            "content": "It costs 12.",
                            "reasoning_content": "Hm.",
                        },
                    }
                ],
            },
        ),
    ],
)
def test_an_edit_changes_nothing_else_streamed_or_not(dialect, reply):
    expected = json.loads(json.dumps(reply).replace("costs 12", "costs 4700"))
    output = dialect.read(reply)
    output.text = output.text.replace("12", "4700")
    assert dialect.write(output, {}) == expected
    streamed = dialect.read_stream(sse.documents(b"".join(dialect.write_stream(output, {}))))
    assert dialect.write(streamed, {}) == expected


def test_a_full_context_window_is_no_normal_end():
    assert messages.read({"content": [], "stop_reason": "model_context_window_exceeded"}).ending == "length"


@given(st.lists(st.text("ab", max_size=4), min_size=1, max_size=4), st.text("ab", max_size=12))
def test_an_edited_text_is_divided_among_its_parts_with_nothing_lost(parts, text):
    assert spread("".join(parts), parts) == parts
    assert "".join(divided := spread(text, parts)) == text and len(divided) == len(parts)
