"""Forms that real providers' replies and requests take, each cut down to what matters."""

import json
import tracemalloc

import pytest
from multidict import CIMultiDict

from seatrial.agents.proxy.recording import RecordedReply
from seatrial.agents.proxy.sidecar import FaultFile, fault_layers
from seatrial.agents.wire import chat, gemini, messages, responses, sse
from seatrial.agents.wire.http import Call, Reply, stacked
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.types import ModelOutput, ToolCall

DIALECTS = pytest.mark.parametrize(
    "dialect", [chat, responses, messages, gemini], ids=lambda d: d.__name__.split(".")[-1]
)
SAFE = {"violence": {"filtered": False, "severity": "safe"}}


def streamed_again(dialect, output):
    return dialect.read_stream(sse.documents(b"".join(dialect.write_stream(output, {}))))


async def through(fault, reply, *bodies, path="/v1/messages"):
    """Returns the requests as they reach the provider, and the last reply as it reaches the app."""
    sent = []

    async def provider(call):
        sent.append(call.json)
        return Reply.of_json(reply)

    handler = stacked(fault_layers(FaultFile(faults=[fault]), id), provider)
    for body in bodies:
        whole = await (await handler(Call("POST", path, CIMultiDict(), json.dumps(body).encode()))).whole()
    return sent, json.loads(whole.body)


@DIALECTS
def test_a_filtered_answer_and_a_refusal_are_told_from_a_normal_end(dialect):
    filtered = streamed_again(dialect, ModelOutput("Half of", ending="filtered"))
    assert (filtered.text, filtered.ending, filtered.refusal) == ("Half of", "filtered", "")
    refused = ModelOutput(refusal="No.")
    for output in (dialect.read(dialect.write(refused, {})), streamed_again(dialect, refused)):
        assert output.refusal and not output.text


def test_azures_verdicts_keep_their_places_in_an_edited_stream():
    first = {"choices": [], "created": 0, "id": "", "model": "", "object": ""}
    first["prompt_filter_results"] = [{"prompt_index": 0, "content_filter_results": SAFE}]
    choices = [
        {"delta": {"content": "It costs 12."}, "content_filter_results": SAFE},
        {"delta": {}, "finish_reason": "stop", "content_filter_results": {}},
        {"finish_reason": None, "content_filter_offsets": {"check_offset": 12}},
    ]
    output = chat.read_stream([first, *({"id": "one", "choices": [choice]} for choice in choices)])
    assert (output.text, output.ending, output.id) == ("It costs 12.", "stop", "one")
    output.ending = "filtered"
    chunks = sse.documents(b"".join(chat.write_stream(output, {})))
    assert chunks[0] == first and not any("prompt_filter_results" in chunk for chunk in chunks[1:])
    assert chunks[-1]["choices"][0]["content_filter_results"]["violence"]["filtered"]


def piece(arguments, name=None, **more):
    return {"function": {"arguments": arguments} | ({"name": name} if name else {})} | more


@pytest.mark.parametrize(
    "parts",
    [
        [piece('{"n":1}', "f", id="a"), piece('{"n":2}', "g", id="b")],
        [
            piece("", "f", id="a", index=0),
            piece('{"n":1}', index=0),
            piece("{", "g", id="b", index=0),
            piece('"n":2}', index=0),
        ],
        [piece('{"n":1}', "f", id=""), piece('{"n":2}', "g", id="")],
        [piece('{"n":', "f", id="a"), piece('{"n":', "g", id="b"), piece("1}", id="a"), piece("2}", id="b")],
        [piece('{"n":', "f", index=0), piece('{"n":2}', "g", index=1), piece("1}", "f", index=0)],
        [
            piece('{"n":', "f", id="a", index=0),
            piece("1}", id="x", index=0),
            piece('{"n":2}', "g", id="a", index=1),
        ],
    ],
    ids=["no-index", "one-index", "no-id", "interleaved", "name-again", "changing-id"],
)
def test_streamed_calls_are_told_apart_whatever_their_index(parts):
    output = chat.read_stream({"choices": [{"delta": {"tool_calls": [part]}}]} for part in parts)
    assert [call[1:] for call in output.calls] == [("f", '{"n":1}'), ("g", '{"n":2}')]


@pytest.mark.parametrize(
    ("dialect", "body"),
    [
        (responses, {"prompt": {"id": "pmpt_1"}}),
        (responses, {"tools": [{"type": "tool_search"}]}),
        (responses, {"input": [{"type": "tool_search_output", "tools": []}]}),
        (responses, {"input": [{"type": "additional_tools", "role": "developer", "tools": []}]}),
        (responses, {"previous_response_id": "resp_1"}),
        (messages, {"messages": [{"role": "system", "content": [{"type": "tool_addition"}]}]}),
        (gemini, {"cachedContent": "cachedContents/1"}),
    ],
)
def test_a_request_may_not_list_all_tools(dialect, body):
    plain = {"messages": [], "tools": [{"type": "function", "name": "pay"}]}
    assert dialect.prompt(plain | body).may_have_more_tools
    assert not dialect.prompt(plain).may_have_more_tools


@pytest.mark.parametrize(
    ("dialect", "path"),
    [
        (chat, "/chat/completions"),
        (responses, "/responses"),
        (messages, "/messages"),
        (gemini, "/m:generateContent"),
    ],
)
async def test_a_doubled_call_has_another_id_of_the_same_form(dialect, path):
    call = ToolCall("call_0123456789abcdef", "pay", '{"order": 17}')
    reply = dialect.write(ModelOutput(calls=[call]), {})
    _, doubled = await through(
        {"kind": "doubled-call"}, reply, {"model": "m", "messages": [], "input": []}, path=path
    )
    first, second = dialect.read(doubled).calls
    assert first == call and second[1:] == call[1:]
    assert second.id != call.id and second.id.startswith("call_") and len(second.id) == len(call.id)


def conversation(turns, **more):
    history = [{"role": "user", "content": "Refund order 17."}]
    for n in range(turns):
        use = {"type": "tool_use", "id": f"c{n}", "name": "look_up", "input": {}}
        history += [
            {
                "role": "assistant",
                "content": [{"type": "thinking", "thinking": "", "signature": f"s{n}"}, use],
            },
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": f"c{n}", "content": "12"}]},
        ]
    return {"model": "m", "system": "You are the clerk.", "messages": history} | more


@pytest.mark.parametrize(
    ("fault", "thinking", "kept"),
    [
        ({"kind": "blind-trust"}, "adaptive", []),
        ({"kind": "lost-detail"}, "adaptive", []),
        ({"kind": "tool-error", "at": 2}, "adaptive", ["s0", "s1"]),
        ({"kind": "blind-trust"}, "enabled", ["s0", "s1", "s2"]),
        ({"kind": "blind-trust", "target": "Agent/nobody"}, "adaptive", ["s0", "s1", "s2"]),
    ],
)
async def test_thinking_that_is_bound_to_an_edited_prompt_is_dropped(fault, thinking, kept):
    (sent,), _ = await through(fault, {}, conversation(3, thinking={"type": thinking}))
    blocks = [block for turn in sent["messages"][1:] for block in turn["content"]]
    assert [block["signature"] for block in blocks if "signature" in block] == kept
    assert len(blocks) == 6 + len(kept)


@DIALECTS
def test_a_long_answer_is_streamed_and_read_in_a_few_times_its_size(dialect):
    text = "word " * 200_000
    request = ModelCall(Call("POST", "", CIMultiDict(), b"{}"), dialect)
    tracemalloc.start()
    try:
        body = b"".join(dialect.write_stream(ModelOutput(text), {}))
        assert (
            request.parse_reply(Reply(200, CIMultiDict({"Content-Type": "text/event-stream"}), body)).text
            == text
        )
        assert tracemalloc.get_traced_memory()[1] < 20 * len(text)
    finally:
        tracemalloc.stop()


def test_a_null_content_and_a_missing_finish_reason_stay_so():
    message = {"role": "assistant", "content": None, "tool_calls": [piece("{}", "f", id="a", index=0)]}
    output = chat.read(reply := {"choices": [{"message": message}]})
    assert chat.write(output, {}) == reply
    assert streamed_again(chat, output).original["choices"][0]["message"] == message


def test_a_recording_shares_its_replys_body_and_stores_it_as_text():
    call, whole = Call("GET", "/", CIMultiDict(), b""), Reply(200, CIMultiDict(), "Zoë's key".encode())
    recorded = RecordedReply.of(call, whole, 0)
    assert recorded.reply_to(call).body is whole.body
    stored = recorded.scrubbed(lambda text: text.replace("key", "[hidden]")).model_dump_json()
    assert json.loads(stored)["text"] == "Zoë's [hidden]"
    assert RecordedReply.model_validate(json.loads(stored)).reply_to(call).body == "Zoë's [hidden]".encode()
