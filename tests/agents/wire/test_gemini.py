"""What Gemini's protocol has that the others lack: calls with no id, signatures, and a model in the path."""

import json

import aiohttp
import pytest
from jsonschema import Draft202012Validator
from multidict import CIMultiDict

from seatrial.agents.wire import gemini, sse
from seatrial.agents.wire.http import Call, Reply
from seatrial.agents.wire.listener import listening
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.types import ModelOutput, ToolCall
from tests.agents.sdk_clients import Client, SdkReply, model, proxy

SAYS = "The parcel weighs 12 kg and was delivered."
THOUGHT = {"text": "It may cost 12.", "thought": True}
PAY = {"functionCall": {"name": "pay", "args": {"order": 17}}, "thoughtSignature": "ab+/cd=="}
QUESTION = {"contents": [{"parts": [{"text": "Hello."}]}]}


def reply_of(*parts, reason="STOP"):
    candidate = {"content": {"parts": list(parts), "role": "model"}, "finishReason": reason}
    return {"candidates": [candidate], "responseId": "one"}


def paid(response, **more):
    return {"role": "user", "parts": [{"functionResponse": {"name": "pay", "response": response} | more}]}


def request_to(path, body=QUESTION):
    return ModelCall.of(Call("POST", path, CIMultiDict(), json.dumps(body).encode()))


def test_an_edit_keeps_each_signature_on_its_part_streamed_or_not():
    text = {"text": "It costs 12 in all.", "thoughtSignature": "text"}
    reply = reply_of(THOUGHT, text, PAY, {"functionCall": {"name": "log"}})
    expected = json.loads(json.dumps(reply).replace("costs 12", "costs 47").replace("17", "71"))
    output = gemini.read(reply)
    output.text = output.text.replace("12", "47")
    output.calls[0] = output.calls[0]._replace(arguments='{"order": 71}')
    assert gemini.write(output, {}) == expected
    streamed = gemini.read_stream(sse.documents(b"".join(gemini.write_stream(output, {}))))
    assert gemini.write(streamed, {}) == expected


def test_only_the_first_of_made_up_calls_is_signed():
    made_up = gemini.write(ModelOutput(calls=[ToolCall("a", "pay", "{}"), ToolCall("b", "pay", "{}")]), {})
    assert ["thoughtSignature" in part for part in made_up["candidates"][0]["content"]["parts"]] == [
        True,
        False,
    ]


def test_a_call_with_no_id_is_known_again_in_the_next_request():
    (call,) = gemini.read(reply_of(PAY)).calls
    echoed = {"function_call": PAY["functionCall"], "thought_signature": "ab-_cd=="}
    turns = [{"role": "model", "parts": [echoed]}, paid({"result": "Paid."})]
    prompt = gemini.prompt({"contents": turns * 2})
    first, second = map(prompt.tool_of, prompt.of("tool"))
    assert first == call and second.id != call.id
    assert gemini.read(reply_of(PAY | {"thoughtSignature": "other"})).calls[0].id != call.id
    assert call.is_same_as(call._replace(id="added by the client"))
    assert not call.is_same_as(ToolCall("added by the client", "pay", '{"order": 18}'))


def test_results_find_their_calls_by_id_before_order():
    calls = [{"functionCall": {"id": name, "name": "pay", "args": {}}} for name in "ab"]
    turns = [{"role": "model", "parts": calls}, paid({}, id="b"), paid({})]
    assert [result.call_id for result in gemini.prompt({"contents": turns}).of("tool")] == ["b", "a"]


@pytest.mark.parametrize(
    ("response", "text", "new", "edited"),
    [
        ({"result": "Paid 12."}, "Paid 12.", "47", {"result": "47"}),
        ({"output": {"total": 12}}, '{"total": 12}', '{"total": 47}', {"output": {"total": 47}}),
        ({"total": 12}, '{"total": 12}', '{"total": 47}', {"total": 47}),
        ({"total": 12}, '{"total": 12}', "Error: down.", {"result": "Error: down."}),
        ({"error": "No such order."}, '{"error": "No such order."}', "{}", {}),
    ],
)
def test_a_result_reads_as_a_text_and_stays_an_object(response, text, new, edited):
    turn = paid(response)
    (result,) = gemini.prompt({"contents": turn}).of("tool")
    assert result.text == text
    result.text = new
    assert (turn, result.text) == (paid(edited), new)


def test_googles_own_form_of_a_schema_is_read_as_json_schema():
    fields = {
        "seat": {"type": "STRING", "enum": ["A"], "nullable": True},
        "n": {"type": "INTEGER", "enum": ["1"]},
    }
    declared = {"name": "book", "parameters": {"type": "OBJECT", "properties": fields, "required": ["n"]}}
    schema = gemini.prompt({"tools": {"function_declarations": [declared]}}).tools["book"]
    tried = [{"n": 1, "seat": None}, {"n": 1, "seat": "A"}, {"n": 1, "seat": "B"}, {"n": "1"}, {}]
    assert list(map(Draft202012Validator(schema).is_valid, tried)) == [True, True, False, False, False]


@pytest.mark.parametrize(
    ("path", "other", "simple"),
    [
        (
            "/v1beta/models/small:streamGenerateContent?alt=sse&key=k",
            "/v1beta/models/big:streamGenerateContent?alt=sse&key=k",
            "/v1beta/models/big:generateContent?key=k",
        ),
        (
            "/openai/deployments/small/chat/completions?api-version=1",
            "/openai/deployments/big/chat/completions?api-version=1",
            "/openai/deployments/big/chat/completions?api-version=1",
        ),
        ("/openai/v1/responses",) * 3,
    ],
)
def test_another_model_is_asked_wherever_its_name_stands(path, other, simple):
    body = QUESTION if "models" in path else {"model": "small", "messages": [], "input": [], "stream": True}
    request = request_to(path, body)
    moved, question = ModelCall.of(request.with_model("big")), request.asking("big", "Judge.", "Is it so?")
    assert (request.model, moved.model, question.model) == ("small", "big", "big")
    assert (moved.call.path, question.call.path) == (other, simple)
    assert moved.streamed and not question.streamed
    assert [passage.text for passage in question.prompt.passages] == ["Judge.", "Is it so?"]


@pytest.mark.parametrize(
    ("kind", "ending"),
    [
        ("changed-number", "stop"),
        ("token-limit", "length"),
        ("content-filter", "filtered"),
        ("cut-stream", "cut"),
        ("stream-error", "error"),
    ],
)
async def test_without_alt_sse_a_stream_is_one_json_list(kind, ending):
    path = "/v1beta/models/small:streamGenerateContent"
    async with (
        model(lambda *_: SAYS, {"kind": kind}) as between,
        aiohttp.request("POST", between.url + path, json=QUESTION) as response,
    ):
        chunks = await response.json()
    output = request_to(path).parse_reply(Reply.of_json(chunks))
    assert isinstance(chunks, list) and output.ending == ending
    assert output.text.startswith("The parcel") and output.text != SAYS


async def test_a_stream_of_one_event_can_be_cut():
    async def in_one_event(call):
        return Reply.of_events([sse.event(reply_of({"text": SAYS}))])

    async with listening(in_one_event) as upstream, proxy(upstream, {"kind": "cut-stream"}) as between:
        assert await Client(between.url, "gemini", True)() == SdkReply("The parcel weighs 12", [], None)
