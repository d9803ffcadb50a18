"""Anthropic Messages."""

import json
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from seatrial.agents.wire import sse
from seatrial.agents.wire.http import Reply, parse_json
from seatrial.agents.wire.types import (
    Ending,
    Json,
    ModelOutput,
    Prompt,
    ProviderFailure,
    ToolCall,
    count_at,
    dict_at,
    dicts,
    fresh_id,
    grow,
    grown,
    passages,
    pieces,
    spread,
    text_at,
    wait_headers,
)

_ERRORS: dict[ProviderFailure, tuple[int, str, str]] = {
    "rate-limit": (
        429,
        "rate_limit_error",
        "This request would exceed the rate limit for your organization.",
    ),
    "quota": (400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
    "server-error": (500, "api_error", "Internal server error"),
    "overloaded": (529, "overloaded_error", "Overloaded"),
    "context-overflow": (400, "invalid_request_error", "prompt is too long: 204817 tokens > 200000 maximum"),
}
_STREAMED_FIELDS = ("text", "thinking", "signature", "partial_json", "content")
_ENDINGS: dict[str, Ending] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "filtered",
}
_THINKING = ("thinking", "redacted_thinking")


def prompt(body: Json) -> Prompt:
    found = Prompt(passages=[*passages(body, "system", "system")], history=body["messages"])
    for message in dicts(body["messages"]):
        for block in dicts(message.get("content")):
            if block.get("type") == "tool_use":
                found.calls.append(_call(block))
            elif block.get("type") == "tool_result":
                found.passages += passages(block, "content", "tool", text_at(block, "tool_use_id"))
            elif block.get("type") == "tool_addition":
                found.may_have_more_tools = True
        found.passages += passages(message, "content", message.get("role"))
    found.tools = {text_at(tool, "name"): tool.get("input_schema") for tool in dicts(body.get("tools"))}
    # A set of tools has no name, and the request does not list what is in it.
    found.may_have_more_tools |= "" in found.tools
    return found


def first_change(old: Json, new: Json) -> int | None:
    """The number of the first message that an edit changed. The system prompt comes before them all."""
    if old.get("system") != new.get("system"):
        return 0
    pairs = zip_longest(old["messages"], new["messages"])
    return next((number for number, (one, other) in enumerate(pairs) if one != other), None)


def drop_thinking(body: Json, start: int) -> None:
    """Drops the thinking blocks from that message on.

    With adaptive thinking, a block is bound to all that came before it, and gives 400 if that has changed.
    With a budget for thinking it is not bound, and a turn that calls a tool must keep it.
    """
    if dict_at(body, "thinking").get("type") == "enabled":
        return
    for message in dicts(body["messages"][start:]):
        if any(block.get("type") in _THINKING for block in dicts(message.get("content"))):
            message["content"] = [
                one for one in dicts(message["content"]) if one.get("type") not in _THINKING
            ]
            if not message["content"]:
                body["messages"].remove(message)


def add_system_prompt(body: Json, text: str) -> None:
    body["system"] = text


def simple_request(model: str, system: str, text: str) -> Json:
    turns = [{"role": "user", "content": text}]
    return {"model": model, "max_tokens": 300, "system": system, "messages": turns}


def _call(block: Json) -> ToolCall:
    given = block.get("input")
    arguments = text_at(block, "partial_json") or (given if isinstance(given, str) else json.dumps(given))
    return ToolCall(text_at(block, "id"), text_at(block, "name"), arguments)


def read(document: Json) -> ModelOutput | None:
    if not isinstance(document.get("content"), list):
        return None
    usage = dict_at(document, "usage")
    output = ModelOutput(
        ending=_ENDINGS.get(text_at(document, "stop_reason"), "stop"),
        original=document,
        id=text_at(document, "id"),
        input_tokens=sum(count_at(usage, key) for key in usage if key.endswith("input_tokens")),
        output_tokens=count_at(usage, "output_tokens"),
        no_output=not document["content"],
    )
    for block in dicts(document["content"]):
        if block.get("type") == "text":
            output.text += text_at(block, "text")
        elif block.get("type") == "tool_use":
            output.calls.append(_call(block))
        else:
            if "partial_json" in block:
                block["input"] = parse_json(block.pop("partial_json")) or {}
            output.opaque_items.append(block)
    if output.ending == "filtered" and not (output.text or output.calls):
        output.refusal = text_at(dict_at(document, "stop_details"), "explanation") or "refusal"
    return output


def read_stream(events: Iterable[Json]) -> ModelOutput:
    message: Json = {}
    blocks: dict[int, Json] = {}
    kinds = set[str]()
    for event in events:
        kinds.add(text_at(event, "type"))
        kind, delta, index = event.get("type"), dict_at(event, "delta"), count_at(event, "index")
        if kind == "message_start":
            message = dict_at(event, "message")
        elif kind == "content_block_start":
            blocks[index] = dict_at(event, "content_block")
        elif kind == "content_block_delta" and index in blocks:
            for key in _STREAMED_FIELDS:
                if key in delta:
                    grow(blocks[index], key, text_at(delta, key))
            if "citation" in delta:
                blocks[index]["citations"] = [*dicts(blocks[index].get("citations")), delta["citation"]]
        elif kind == "message_delta":
            counts = {key: value for key, value in dict_at(event, "usage").items() if value is not None}
            message |= delta | {"usage": dict_at(message, "usage") | counts}
    output = read(message | {"content": list(map(grown, blocks.values()))}) or ModelOutput()
    if "error" in kinds:
        output.ending = "error"
    elif "message_stop" not in kinds:
        output.ending = "cut"
    return output


def _input(call: ToolCall) -> Any:
    """An unstreamed reply is always valid JSON, so malformed arguments are sent as a string."""
    return found if isinstance(found := parse_json(call.arguments), dict) else call.arguments


def _content(output: ModelOutput) -> list[Json]:
    """The original blocks in their order, as edited. A new text goes before the tool calls."""
    blocks = dicts(output.original.get("content")) or list(output.opaque_items)
    kinds = [block.get("type") for block in blocks]
    if "text" not in kinds:
        blocks.insert(kinds.index("tool_use") if "tool_use" in kinds else len(kinds), {"type": "text"})
    texts = iter(spread(output.text, [text_at(one, "text") for one in blocks if one.get("type") == "text"]))
    calls, content = list(output.calls), list[Json]()

    def tool_use(block: Json, call: ToolCall) -> Json:
        rest = {key: value for key, value in block.items() if key != "partial_json"}
        return rest | {"type": "tool_use", "id": call.id, "name": call.name, "input": _input(call)}

    for block in blocks:
        if block.get("type") == "text":
            if (text := next(texts)) or block.get("text") == "":
                content.append(block | {"text": text})
        elif block.get("type") == "tool_use":
            content += [tool_use(block, calls.pop(0))] if calls else []
        elif block in output.opaque_items:
            content.append(block)
    for call in calls:
        # A further call takes the form of its like, which may name a caller.
        like = next(
            (one for one in content if one.get("type") == "tool_use" and one["name"] == call.name), {}
        )
        content.append(tool_use(like, call))
    return content


def _stop_reason(output: ModelOutput) -> str:
    original = text_at(output.original, "stop_reason")
    if output.refusal or output.ending == "filtered":
        return "refusal"
    if output.ending == "length":
        return original if _ENDINGS.get(original) == "length" else "max_tokens"
    if original and original != "tool_use":
        return original
    return "tool_use" if output.calls else "end_turn"


def write(output: ModelOutput, body: Json) -> Json:
    usual = {
        "id": output.id or fresh_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": body.get("model"),
        "stop_sequence": None,
        "usage": {"input_tokens": output.input_tokens, "output_tokens": output.output_tokens},
    }
    edited: Json = {"content": _content(output), "stop_reason": _stop_reason(output)}
    if output.original.get("stop_reason") != edited["stop_reason"] == "refusal":
        edited["stop_details"] = {"type": "refusal", "category": None, "explanation": output.refusal or None}
    return (output.original or usual) | edited


def write_stream(output: ModelOutput, body: Json) -> Iterator[bytes]:
    def event(kind: str, **fields: Any) -> bytes:
        return sse.event({"type": kind} | fields, kind)

    whole = write(output, body)
    begun: Json = {
        "content": [],
        "stop_reason": None,
        "usage": dict_at(whole, "usage") | {"output_tokens": 0},
    }
    begun |= {"stop_details": None} if "stop_details" in whole else {}
    yield event("message_start", message=whole | begun)
    arguments = (call.arguments for call in output.calls)
    for index, block in enumerate(whole["content"]):
        deltas: list[Json] = []
        if block.get("type") == "text":
            deltas = [{"type": "text_delta", "text": piece} for piece in pieces(block["text"])]
            deltas += [{"type": "citations_delta", "citation": one} for one in dicts(block.get("citations"))]
            block = block | {"text": ""} | ({"citations": []} if block.get("citations") else {})
        elif block.get("type") == "tool_use":
            deltas = [{"type": "input_json_delta", "partial_json": p} for p in pieces(next(arguments))]
            block = block | {"input": {}}
        yield event("content_block_start", index=index, content_block=block)
        yield from (event("content_block_delta", index=index, delta=delta) for delta in deltas)
        yield event("content_block_stop", index=index)
    ending = {
        key: whole[key]
        for key in ("stop_reason", "stop_details", "stop_sequence", "container")
        if key in whole
    }
    yield event("message_delta", delta=ending, usage={"output_tokens": output.output_tokens})
    yield event("message_stop")


def has_content(event: Json) -> bool:
    return "delta" in event


def error(failure: ProviderFailure, wait: float = 0) -> Reply:
    status, kind, message = _ERRORS[failure]
    problem = {"type": "error", "error": {"type": kind, "message": message}}
    return Reply.of_json(problem, status, wait_headers(wait) if failure == "rate-limit" else ())


def error_event(position: int) -> bytes:
    return b"event: error\ndata: %s\n\n" % error("overloaded").body
