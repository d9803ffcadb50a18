"""OpenAI Responses."""

import copy
import time
from collections.abc import Iterable, Iterator
from io import StringIO

from seatrial.agents.wire import chat, sse
from seatrial.agents.wire.types import (
    Ending,
    Json,
    ModelOutput,
    Prompt,
    ToolCall,
    count_at,
    dict_at,
    dicts,
    fresh_id,
    passages,
    pieces,
    spread,
    text_at,
)

error = chat.error
_INCOMPLETE = {"length": "max_output_tokens", "filtered": "content_filter"}
_BRING_TOOLS = ("tool_search", "tool_search_output", "additional_tools", "item_reference")


def prompt(body: Json) -> Prompt:
    items = body.get("input")
    found = Prompt(
        passages=[*passages(body, "instructions", "system")],
        history=items if isinstance(items, list) else [],
        held_remotely=bool(body.get("previous_response_id") or body.get("conversation")),
    )
    found.may_have_more_tools = bool(found.held_remotely or body.get("prompt")) or any(
        one.get("type") in _BRING_TOOLS for one in (*dicts(items), *dicts(body.get("tools")))
    )
    if isinstance(items, str):
        found.passages += passages(body, "input", "user")
    for item in dicts(items):
        if item.get("type") == "function_call":
            found.calls.append(_call(item))
        elif item.get("type") == "function_call_output":
            found.passages += passages(item, "output", "tool", text_at(item, "call_id"))
        elif "role" in item:
            found.passages += passages(item, "content", item["role"])
    for tool in dicts(body.get("tools")):
        for one in dicts(tool.get("tools")) or [tool]:
            if name := text_at(one, "name"):
                found.tools[name] = one.get("parameters")
    return found


def add_system_prompt(body: Json, text: str) -> None:
    body["instructions"] = text


def simple_request(model: str, system: str, text: str) -> Json:
    return {"model": model, "instructions": system, "input": text, "store": False}


def _call(item: Json) -> ToolCall:
    return ToolCall(text_at(item, "call_id"), text_at(item, "name"), text_at(item, "arguments"))


def _ending(document: Json) -> Ending:
    if document.get("status") != "incomplete":
        return "error" if document.get("status") == "failed" else "stop"
    return (
        "filtered" if dict_at(document, "incomplete_details").get("reason") == "content_filter" else "length"
    )


def read(document: Json) -> ModelOutput | None:
    if not isinstance(document.get("output"), list):
        return None
    usage, status = dict_at(document, "usage"), document.get("status")
    output = ModelOutput(
        ending=_ending(document),
        id=text_at(document, "id"),
        input_tokens=count_at(usage, "input_tokens"),
        output_tokens=count_at(usage, "output_tokens"),
        original=document,
        no_output=not document["output"] and status not in ("queued", "in_progress"),
    )
    for item in dicts(document["output"]):
        texts = [passage.text for passage in passages(item, "content", "assistant")]
        output.refusal += "".join(text_at(part, "refusal") for part in dicts(item.get("content")))
        if item.get("type") == "function_call":
            output.calls.append(_call(item))
        elif item.get("type") == "message" and texts:
            output.text += "".join(texts)
        else:
            output.opaque_items.append(item)
    return output


def read_stream(events: Iterable[Json]) -> ModelOutput:
    so_far, text = ModelOutput(ending="cut"), StringIO()
    for event in events:
        kind = event.get("type")
        if kind in ("response.completed", "response.incomplete", "response.failed"):
            if output := read(dict_at(event, "response")):
                return output
            break
        if kind == "error":
            so_far.ending = "error"
        elif kind == "response.output_text.delta":
            text.write(text_at(event, "delta"))
    so_far.text = text.getvalue()
    return so_far


def _has_text(item: Json) -> bool:
    return item.get("type") == "message" and any(passages(item, "content", "assistant"))


def _items(output: ModelOutput) -> list[Json]:
    """The original items in their order, as edited. A new message goes before the tool calls."""
    status = {"status": "incomplete" if output.ending in _INCOMPLETE else "completed"}
    message = {"id": fresh_id("msg_"), "type": "message", "role": "assistant"} | status
    if output.refusal and not output.original:
        return [message | {"content": [{"type": "refusal", "refusal": output.refusal}]}]
    originals = copy.deepcopy(dicts(output.original.get("output")) or output.opaque_items)
    if not any(map(_has_text, originals)) and (
        output.text or not (output.calls or output.no_output or output.opaque_items or output.original)
    ):
        part = {"type": "output_text", "text": "", "annotations": [], "logprobs": []}
        calls_at = (n for n, item in enumerate(originals) if item.get("type") == "function_call")
        originals.insert(next(calls_at, len(originals)), message | {"content": [part]})
    fields = [one for item in filter(_has_text, originals) for one in passages(item, "content", "assistant")]
    for one, text in zip(fields, spread(output.text, [one.text for one in fields]), strict=True):
        one.text = text
    calls, items = list(output.calls), list[Json]()

    def function_call(item: Json, call: ToolCall) -> Json:
        return item | {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
        }

    for item in originals:
        if item.get("type") == "function_call":
            items += [function_call(item, calls.pop(0))] if calls else []
        elif _has_text(item) or item in output.opaque_items:
            items.append(item)
    for call in calls:
        # A further call takes the form of its like, which may have a namespace.
        like = next(
            (one for one in items if one.get("type") == "function_call" and one["name"] == call.name), {}
        )
        items.append(function_call(like | {"id": fresh_id("fc_")} | status, call))
    if items and output.ending in _INCOMPLETE and items[-1] not in output.opaque_items:
        items[-1] |= status
    return items


def _blocked(verdict: Json) -> Json:
    """One of Azure's `content_filters`, after its filter has stopped the answer."""
    if verdict.get("source_type") != "completion":
        return verdict
    results = dict_at(verdict, "content_filter_results") | chat.AZURE_VERDICT
    return verdict | {"blocked": True, "content_filter_results": results}


def write(output: ModelOutput, body: Json) -> Json:
    reason, items = _INCOMPLETE.get(output.ending), _items(output)
    status, details = ("incomplete", {"reason": reason}) if reason else ("completed", None)
    if output.original and (not reason or _ending(output.original) == output.ending):
        return output.original | {"output": items}
    if output.original:
        edited = output.original | {"status": status, "incomplete_details": details, "output": items}
        if output.ending == "filtered" and (verdicts := dicts(edited.get("content_filters"))):
            edited["content_filters"] = list(map(_blocked, verdicts))
        return edited
    return {
        "id": output.id or fresh_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "model": body.get("model"),
        "status": status,
        "error": None,
        "incomplete_details": details,
        "output": items,
        "parallel_tool_calls": body.get("parallel_tool_calls", True),
        "tool_choice": body.get("tool_choice", "auto"),
        "tools": body.get("tools", []),
        "usage": {
            "input_tokens": output.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": output.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": output.input_tokens + output.output_tokens,
        },
    }


def write_stream(output: ModelOutput, body: Json) -> Iterator[bytes]:
    for number, (kind, fields) in enumerate(_events(write(output, body))):
        yield sse.event({"type": f"response.{kind}", "sequence_number": number} | fields, f"response.{kind}")


def _events(whole: Json) -> Iterator[tuple[str, Json]]:
    begun: Json = whole | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield "created", {"response": begun}
    yield "in_progress", {"response": begun}
    for index, item in enumerate(whole["output"]):
        position = {"output_index": index}
        at = position | {"item_id": item.get("id")}
        if item.get("type") == "message" and isinstance(item.get("content"), list):
            yield "output_item.added", position | {"item": item | {"status": "in_progress", "content": []}}
            for number, part in enumerate(dicts(item["content"])):
                yield from _part_events(part, at | {"content_index": number})
        elif item.get("type") == "function_call":
            yield "output_item.added", position | {"item": item | {"status": "in_progress", "arguments": ""}}
            for piece in pieces(item["arguments"]):
                yield "function_call_arguments.delta", at | {"delta": piece}
            yield "function_call_arguments.done", at | {"name": item["name"], "arguments": item["arguments"]}
        else:
            yield "output_item.added", position | {"item": item}
        yield "output_item.done", position | {"item": item}
    yield text_at(whole, "status") or "completed", {"response": whole}


def _part_events(part: Json, at: Json) -> Iterator[tuple[str, Json]]:
    if "refusal" in part:
        yield "content_part.added", at | {"part": part | {"refusal": ""}}
        for piece in pieces(text_at(part, "refusal")):
            yield "refusal.delta", at | {"delta": piece}
        yield "refusal.done", at | {"refusal": part["refusal"]}
    elif "text" not in part:
        yield "content_part.added", at | {"part": part}
    else:
        yield "content_part.added", at | {"part": part | {"text": ""}}
        for piece in pieces(text_at(part, "text")):
            yield "output_text.delta", at | {"delta": piece, "logprobs": []}
        yield "output_text.done", at | {"text": part["text"], "logprobs": []}
    yield "content_part.done", at | {"part": part}


def has_content(event: Json) -> bool:
    return "delta" in event


def error_event(position: int) -> bytes:
    about = {"code": "server_error", "message": "The engine is currently overloaded.", "param": None}
    return sse.event({"type": "error", "sequence_number": position} | about, "error")
