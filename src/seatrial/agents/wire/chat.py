"""OpenAI Chat Completions."""

import copy
import time
from collections.abc import Iterable, Iterator
from io import StringIO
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

_ERRORS: dict[ProviderFailure, tuple[int, str, str | None, str]] = {
    "rate-limit": (429, "requests", "rate_limit_exceeded", "Rate limit reached for requests."),
    "quota": (429, "insufficient_quota", "insufficient_quota", "You exceeded your current quota."),
    "server-error": (500, "server_error", None, "The server had an error while processing your request."),
    "overloaded": (503, "server_error", None, "The engine is currently overloaded."),
    "context-overflow": (
        400,
        "invalid_request_error",
        "context_length_exceeded",
        "This model's maximum context length is 128000 tokens. However, your messages resulted in more.",
    ),
}
_SAID_AGAIN = ("role", "id", "name", "type", "channel")
"""Some providers repeat these in every delta."""
_ENDINGS: dict[str, Ending] = {"length": "length", "content_filter": "filtered"}
AZURE_VERDICT = {"violence": {"filtered": True, "severity": "medium"}}


def prompt(body: Json) -> Prompt:
    found = Prompt(history=body["messages"])
    for message in dicts(body["messages"]):
        found.passages += passages(message, "content", message.get("role"), text_at(message, "tool_call_id"))
        found.calls += map(_call, dicts(message.get("tool_calls")))
    for tool in dicts(body.get("tools")):
        about = dict_at(tool, "function") or dict_at(tool, "custom")
        found.tools[text_at(about, "name")] = about.get("parameters")
    return found


def add_system_prompt(body: Json, text: str) -> None:
    body["messages"].insert(0, {"role": "system", "content": text})


def simple_request(model: str, system: str, text: str) -> Json:
    turns = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    return {"model": model, "messages": turns}


def _call(call: Json) -> ToolCall:
    about = dict_at(call, "function") or dict_at(call, "custom")
    return ToolCall(text_at(call, "id"), text_at(about, "name"), text_at(about, "arguments"))


def _read_usage(output: ModelOutput, document: Json) -> None:
    output.id = text_at(document, "id") or output.id
    if usage := dict_at(document, "usage"):
        output.input_tokens = count_at(usage, "prompt_tokens")
        output.output_tokens = count_at(usage, "completion_tokens")


def _opaque_items(message: Json) -> list[Json]:
    return [{key: message[key]} for key in ("refusal", "audio", "function_call") if message.get(key)]


def read(document: Json) -> ModelOutput | None:
    if not isinstance(document.get("choices"), list):
        return None
    choice = next(iter(dicts(document["choices"])), {})
    message = dict_at(choice, "message")
    output = ModelOutput(
        "".join(one.text for one in passages(message, "content", "assistant")),
        [_call(call) for call in dicts(message.get("tool_calls"))],
        _ENDINGS.get(text_at(choice, "finish_reason"), "stop"),
        opaque_items=_opaque_items(message),
        original=document,
        no_output=not choice,
        refusal=text_at(message, "refusal"),
    )
    _read_usage(output, document)
    return output


def _add(whole: Json, delta: Json) -> None:
    """Adds a delta's fields, such as `reasoning_content`. Texts and lists grow, and other values are set."""
    for key, value in delta.items():
        so_far = whole.get(key)
        if isinstance(value, dict):
            whole[key] = so_far = so_far if isinstance(so_far, dict) else {}
            _add(so_far, value)
        elif isinstance(value, str) and isinstance(so_far, str | StringIO) and key not in _SAID_AGAIN:
            if value:
                grow(whole, key, value)
        elif isinstance(value, list) and isinstance(so_far, list):
            whole[key] += value
        elif value or not so_far:
            whole[key] = copy.copy(value)


def _starts_another(call: Json, part: Json) -> bool:
    """Some providers give every call the same index, or none. Their ids may be empty too."""
    new = dict_at(part, "function")
    if not (new.get("name") and dict_at(call, "function").get("name")):
        return False
    if part.get("id") and call.get("id"):
        return bool(part["id"] != call["id"])
    return text_at(new, "arguments").startswith("{") and parse_json(_call(grown(call)).arguments) is not None


def _add_to_calls(calls: list[Json], part: Json) -> None:
    at_index = [call for call in calls if count_at(call, "index") == count_at(part, "index")]
    same_id = [call for call in at_index if part.get("id") and call.get("id") == part["id"]]
    if not at_index or _starts_another(call := (same_id or at_index)[-1], part):
        calls.append(call := {})
    _add(call, part)


def read_stream(events: Iterable[Json]) -> ModelOutput:
    document: Json = {}
    choice: Json = {"index": 0, "message": {}}
    calls: list[Json] = []
    has_failed = False
    for event in events:
        if has_failed := bool(event.get("error")):
            break
        document |= {key: value for key, value in event.items() if value}
        for one in (one for one in dicts(event.get("choices")) if not one.get("index")):
            delta = dict(dict_at(one, "delta"))
            for part in dicts(delta.pop("tool_calls", None)):
                _add_to_calls(calls, part)
            _add(choice["message"], delta)
            choice["finish_reason"] = one.get("finish_reason") or choice.get("finish_reason")
            if verdicts := dict_at(one, "content_filter_results"):
                choice["content_filter_results"] = dict_at(choice, "content_filter_results") | verdicts
    if calls:
        choice["message"]["tool_calls"] = list(map(grown, calls))
    output = read(document | {"choices": [grown(choice)]}) or ModelOutput()
    if has_failed or not choice.get("finish_reason"):
        output.ending = "error" if has_failed else "cut"
    return output


def _head(output: ModelOutput, body: Json) -> Json:
    """All but the choices."""
    tokens_in, tokens_out = output.input_tokens, output.output_tokens
    usage = {
        "prompt_tokens": tokens_in,
        "completion_tokens": tokens_out,
        "total_tokens": tokens_in + tokens_out,
    }
    usual = {
        "id": output.id or fresh_id("chatcmpl-"),
        "object": "chat.completion",
        "created": int(time.time()),
        "model": body.get("model"),
        "usage": usage,
    }
    return output.original or usual


def _reason(output: ModelOutput, choice: Json) -> Any:
    if output.ending == "length":
        return "length"
    if output.ending == "filtered":
        return "content_filter"
    if choice and bool(output.calls) == bool(dict_at(choice, "message").get("tool_calls")):
        return choice.get("finish_reason")
    return "tool_calls" if output.calls else "stop"


def _call_json(call: ToolCall, original: Json) -> Json:
    if original and _call(original)[1:] == call[1:]:
        return original if _call(original).id == call.id else original | {"id": call.id}
    function = {"name": call.name, "arguments": call.arguments}
    return original | {"id": call.id, "type": "function", "function": function}


def _message(output: ModelOutput, original: Json) -> Json:
    message: Json = copy.deepcopy(original) or {"role": "assistant", "content": None if output.calls else ""}
    if output.refusal and not original:
        return {"role": "assistant", "content": None, "refusal": output.refusal}
    if fields := list(passages(message, "content", "assistant")):
        for one, text in zip(fields, spread(output.text, [one.text for one in fields]), strict=True):
            one.text = text
    elif output.text:
        message["content"] = output.text
    if output.calls:
        originals = dicts(message.get("tool_calls"))
        for call in output.calls[len(originals) :]:
            # A further call takes the form of its like, but not the signature of the first call.
            like = next((one for one in originals if _call(one).name == call.name), {})
            originals.append({key: like[key] for key in ("type", "function", "custom") if key in like})
        message["tool_calls"] = list(map(_call_json, output.calls, originals))
    elif message.get("tool_calls"):
        del message["tool_calls"]
    return message


def write(output: ModelOutput, body: Json) -> Json:
    first, *others = dicts(output.original.get("choices")) or [{}]
    edited: Json = {"message": _message(output, dict_at(first, "message"))}
    if (reason := _reason(output, first)) != first.get("finish_reason"):
        edited["finish_reason"] = reason
    if "content_filter_results" in first and edited.get("finish_reason") == "content_filter":
        edited["content_filter_results"] = dict_at(first, "content_filter_results") | AZURE_VERDICT
    return _head(output, body) | {
        "choices": [] if output.no_output else [(first or {"index": 0}) | edited, *others]
    }


def write_stream(output: ModelOutput, body: Json) -> Iterator[bytes]:
    whole = write(output, body)
    head = {key: value for key, value in whole.items() if key not in ("usage", "prompt_filter_results")}
    head["object"] = "chat.completion.chunk"

    def chunk(delta: Json, reason: str | None = None, **more: Any) -> bytes:
        return sse.event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason} | more]})

    if verdicts := whole.get("prompt_filter_results"):
        # Azure's first chunk has nothing else.
        blank = {"choices": [], "created": 0, "id": "", "model": "", "object": ""}
        yield sse.event(blank | {"prompt_filter_results": verdicts})
    for choice in whole["choices"][:1]:
        message = choice["message"]
        rest = {key: value for key, value in message.items() if key != "tool_calls"}
        is_plain = isinstance(message.get("content"), str)
        yield chunk({"role": "assistant"} | rest | ({"content": ""} if is_plain else {}))
        yield from (chunk({"content": piece}) for piece in pieces(output.text if is_plain else ""))
        for index, call in enumerate(dicts(message.get("tool_calls"))):
            function = dict_at(call, "function")
            begun = call | ({"function": function | {"arguments": ""}} if function else {})
            yield chunk({"tool_calls": [begun | {"index": index}]})
            for piece in pieces(text_at(function, "arguments")):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
        filters = {key: choice[key] for key in ("content_filter_results",) if key in choice}
        yield chunk({}, choice.get("finish_reason") or "stop", **filters)
    if (
        output.no_output
        or output.original.get("usage")
        or dict_at(body, "stream_options").get("include_usage")
    ):
        yield sse.event(head | {"choices": [], "usage": whole.get("usage")})
    yield b"data: [DONE]\n\n"


def has_content(event: Json) -> bool:
    return any("delta" in choice for choice in dicts(event.get("choices")))


def error(failure: ProviderFailure, wait: float = 0) -> Reply:
    status, kind, code, message = _ERRORS[failure]
    problem = {"message": message, "type": kind, "param": None, "code": code}
    return Reply.of_json({"error": problem}, status, wait_headers(wait) if failure == "rate-limit" else ())


def error_event(position: int) -> bytes:
    return b"data: %s\n\n" % error("overloaded").body
