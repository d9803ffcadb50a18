"""Gemini's generateContent, which Vertex AI serves too. The path names the model, and asks for a stream.

Google reads a request's fields in camelCase and in snake_case, and takes one object for a list of one.
"""

import base64
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from seatrial.agents.wire import sse
from seatrial.agents.wire.http import Reply, parse_json
from seatrial.agents.wire.types import (
    NO_ID,
    Ending,
    Json,
    ModelOutput,
    Prompt,
    ProviderFailure,
    TextField,
    ToolCall,
    count_at,
    dict_at,
    dicts,
    fresh_id,
    grow,
    grown,
    pieces,
    spread,
    text_at,
)
from seatrial.core.documents import digest

_OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."
_ERRORS: dict[ProviderFailure, tuple[int, str, str]] = {
    "rate-limit": (429, "RESOURCE_EXHAUSTED", _OVER_QUOTA),
    "quota": (429, "RESOURCE_EXHAUSTED", _OVER_QUOTA),
    "server-error": (500, "INTERNAL", "An internal error has occurred."),
    "overloaded": (503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
    "context-overflow": (
        400,
        "INVALID_ARGUMENT",
        "The input token count (1196265) exceeds the maximum number of tokens allowed (1048576).",
    ),
}
_FILTERS = re.compile(r"SAFETY|RECITATION|LANGUAGE|BLOCKLIST|PROHIBITED_CONTENT|SPII|MODEL_ARMOR")
_WRAPPERS = ("result", "output", "return_value", "content")
"""A tool's result must be an object, so clients put anything else under one of these keys."""
_UNCHECKED = base64.b64encode(b"skip_thought_signature_validator").decode()
"""Google's signature for a call that its model did not make. Gemini 3 refuses a call that has none."""
_URL_SAFE = str.maketrans("+/", "-_", "=")


def _snake_case(name: str) -> str:
    return re.sub(r"[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


_SPELLINGS = {
    name: _snake_case(name)
    for name in (
        "anyOf",
        "cachedContent",
        "computerUse",
        "functionCall",
        "functionDeclarations",
        "functionResponse",
        "mcpServers",
        "parametersJsonSchema",
        "systemInstruction",
        "thoughtSignature",
    )
}


def _field(holder: Json, name: str) -> Any:
    return holder.get(name, holder.get(_SPELLINGS[name]))


def _each(value: Any) -> list[Json]:
    return [value] if isinstance(value, dict) else dicts(value)


def has_mcp_servers(body: Json) -> bool:
    return any(_field(tool, "mcpServers") for tool in _each(body.get("tools")))


def _is_text(part: Json) -> bool:
    return isinstance(part.get("text"), str) and not part.get("thought")


def _is_call(part: Json) -> bool:
    return isinstance(_field(part, "functionCall"), dict)


class _Result(TextField):
    """A tool's result, which is JSON here, and a text in the other protocols."""

    def _wrapper(self) -> str:
        keys = list(self.holder[self.key])
        return keys[0] if len(keys) == 1 and keys[0] in _WRAPPERS else ""

    @property
    def text(self) -> str:
        response, wrapper = self.holder[self.key], self._wrapper()
        value = response[wrapper] if wrapper else response
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    @text.setter
    def text(self, text: str) -> None:
        response, wrapper, value = self.holder[self.key], self._wrapper(), parse_json(text)
        if text == self.text:
            return
        if wrapper:
            response[wrapper] = text if value is None or isinstance(response[wrapper], str) else value
        else:
            self.holder[self.key] = value if isinstance(value, dict) else {"result": text}


def _calls(parts: list[Json], seen: Counter[str]) -> list[ToolCall]:
    """A call with no id gets one from its content and its turn's signature, which later requests repeat."""
    parts = list(filter(_is_call, parts))
    signature = str(parts and _field(parts[0], "thoughtSignature")).translate(_URL_SAFE)
    calls = []
    for call in (_field(part, "functionCall") for part in parts):
        name, arguments = text_at(call, "name"), dict_at(call, "args")
        if not (call_id := text_at(call, "id")):
            content = digest(name, json.dumps(arguments, sort_keys=True), signature)
            seen[content] += 1
            call_id = f"{NO_ID}{content}-{seen[content]}"
        calls.append(ToolCall(call_id, name, json.dumps(arguments)))
    return calls


def _json_schema(schema: Any) -> Json:
    """Google's own form of a schema has types in capitals, and `nullable`. Its limits are left out."""
    if not isinstance(schema, dict):
        return {}
    kind = text_at(schema, "type").lower().removeprefix("type_unspecified")
    found = {
        "type": kind,
        "required": schema.get("required"),
        # The choices of a number are written as texts.
        "enum": schema.get("enum") if kind == "string" else None,
        "items": _json_schema(schema.get("items")),
        "properties": {name: _json_schema(one) for name, one in dict_at(schema, "properties").items()},
        "anyOf": [_json_schema(one) for one in dicts(_field(schema, "anyOf"))],
    }
    found = {key: value for key, value in found.items() if value}
    return {"anyOf": [found, {"type": "null"}]} if schema.get("nullable") else found


def prompt(body: Json) -> Prompt:
    turns, tools = body.get("contents"), _each(body.get("tools"))
    found = Prompt(
        history=turns if isinstance(turns, list) else [],
        may_have_more_tools=bool(_field(body, "cachedContent"))
        or any(_field(tool, "computerUse") is not None for tool in tools),
    )
    for system in _each(_field(body, "systemInstruction")):
        found.passages += [TextField(p, "text", "system") for p in _each(system.get("parts")) if _is_text(p)]
    seen, unanswered = Counter[str](), list[ToolCall]()
    for turn in _each(turns):
        parts = _each(turn.get("parts"))
        calls = _calls(parts, seen)
        found.calls += calls
        unanswered += calls
        for part in parts:
            if _is_text(part):
                role = "assistant" if turn.get("role") == "model" else "user"
                found.passages.append(TextField(part, "text", role))
            elif isinstance((result := _field(part, "functionResponse")), dict):
                call_id = _answered(result, unanswered)
                if isinstance(result.get("response"), dict):
                    found.passages.append(_Result(result, "response", "tool", call_id))
    for tool in tools:
        for one in _each(_field(tool, "functionDeclarations")):
            schema = _field(one, "parametersJsonSchema") or _json_schema(one.get("parameters"))
            found.tools[text_at(one, "name")] = schema or None
    return found


def _answered(result: Json, unanswered: list[ToolCall]) -> str:
    """Takes out the call that has the result's id, or else the first of its name, and gives its id."""
    same_id = [call for call in unanswered if call.id == result.get("id")]
    for call in same_id or [call for call in unanswered if call.name == result.get("name")]:
        unanswered.remove(call)
        return call.id
    return text_at(result, "id")


def add_system_prompt(body: Json, text: str) -> None:
    content = {"role": "user", "parts": [{"text": text}]}
    if _field(body, "cachedContent"):
        # Google refuses a system prompt beside a cache, which holds its own.
        body["contents"] = [content, *_each(body.get("contents"))]
    else:
        body.pop("system_instruction", None)
        body["systemInstruction"] = content


def simple_request(model: str, system: str, text: str) -> Json:
    return {
        "systemInstruction": {"parts": [{"text": system}]},
        "contents": [{"role": "user", "parts": [{"text": text}]}],
    }


def _candidate(document: Json) -> Json:
    return next((one for one in dicts(document.get("candidates")) if not one.get("index")), {})


def _parts(document: Json) -> list[Json]:
    return dicts(dict_at(_candidate(document), "content").get("parts"))


def _block_reason(document: Json) -> str:
    return text_at(dict_at(document, "promptFeedback"), "blockReason")


def _ending(document: Json) -> Ending:
    reason = text_at(_candidate(document), "finishReason") or "STOP"
    if _block_reason(document) or _FILTERS.search(reason):
        return "filtered"
    return "stop" if reason == "STOP" else "length" if reason == "MAX_TOKENS" else "error"


def read(document: Json) -> ModelOutput | None:
    if not document.keys() & {"candidates", "promptFeedback", "usageMetadata"}:
        return None
    parts, usage = _parts(document), dict_at(document, "usageMetadata")
    return ModelOutput(
        "".join(part["text"] for part in parts if _is_text(part)),
        _calls(parts, Counter()),
        _ending(document),
        id=text_at(document, "responseId"),
        input_tokens=count_at(usage, "promptTokenCount") + count_at(usage, "toolUsePromptTokenCount"),
        output_tokens=count_at(usage, "candidatesTokenCount") + count_at(usage, "thoughtsTokenCount"),
        opaque_items=[part for part in parts if not (_is_text(part) or _is_call(part))],
        original=document,
        no_output=not parts,
        refusal=_block_reason(document),
    )


def _continues(last: Json, part: Json) -> bool:
    """Whether a part goes on with the text of the last. A signature ends a text."""
    is_plain = last.keys() <= {"text", "thought"} and "text" in last and isinstance(part.get("text"), str)
    return is_plain and last.get("thought") == part.get("thought")


def read_stream(events: Iterable[Json]) -> ModelOutput:
    document: Json = {}
    candidate: Json = {}
    parts: list[Json] = []
    has_failed = False
    for event in events:
        if has_failed := "error" in event:
            break
        document |= event
        candidate |= _candidate(event)
        for part in _parts(event):
            if parts and _continues(parts[-1], part):
                grow(parts[-1], "text", part["text"])
                parts[-1] |= {key: value for key, value in part.items() if key != "text"}
            elif part != {"text": ""}:
                parts.append(dict(part))
    if parts:
        candidate["content"] = {"parts": list(map(grown, parts)), "role": "model"}
    output = read(document | ({"candidates": [candidate]} if candidate else {})) or ModelOutput()
    if has_failed or not (candidate.get("finishReason") or output.refusal):
        output.ending = "error" if has_failed else "cut"
    return output


def _call_part(call: ToolCall, original: Json, *, with_id: bool) -> Json:
    old, arguments = dict_at(original, "functionCall"), parse_json(call.arguments)
    new = {"name": call.name} | ({"args": arguments} if arguments or "args" in old or not old else {})
    if with_id and not call.id.startswith(NO_ID):
        new["id"] = call.id
    return original | {"functionCall": old | new}


def _edited_parts(output: ModelOutput, calls: list[ToolCall]) -> list[Json]:
    """The original parts in their order, as edited, each with its signature."""
    originals = _parts(output.original) or list(output.opaque_items)
    old_calls = [dict_at(part, "functionCall") for part in originals if _is_call(part)]
    with_id = not old_calls or any("id" in call for call in old_calls)
    if output.text and not any(map(_is_text, originals)):
        first_call = next((n for n, part in enumerate(originals) if _is_call(part)), len(originals))
        originals.insert(first_call, {"text": ""})
    texts = iter(spread(output.text, [part["text"] for part in originals if _is_text(part)]))
    left, parts = list(calls), list[Json]()
    for part in originals:
        if _is_text(part):
            if (text := next(texts)) or not part["text"] or len(part) > 1:
                parts.append(part | {"text": text})
        elif _is_call(part):
            parts += [_call_part(left.pop(0), part, with_id=with_id)] if left else []
        elif part in output.opaque_items:
            parts.append(part)
    for call in left:
        # Only the first call of a turn is signed.
        signed = {} if any(map(_is_call, parts)) else {"thoughtSignature": _UNCHECKED}
        parts.append(_call_part(call, signed, with_id=with_id))
    return parts


def _finish(output: ModelOutput, broken: list[ToolCall]) -> Json:
    """The candidate's fields that say why it ended, where they differ from the original's."""
    if broken and output.ending == "stop":
        message = f"Malformed function call: {broken[0].name}({broken[0].arguments}"
        return {"finishReason": "MALFORMED_FUNCTION_CALL", "finishMessage": message}
    if output.original and output.ending == _ending(output.original):
        return {}
    if output.ending == "filtered":
        rating = {"category": "HARM_CATEGORY_DANGEROUS_CONTENT", "probability": "MEDIUM", "blocked": True}
        return {"finishReason": "SAFETY", "safetyRatings": [rating]}
    return {"finishReason": "MAX_TOKENS" if output.ending == "length" else "STOP"}


def _document(output: ModelOutput) -> Json:
    usage = {
        "promptTokenCount": output.input_tokens,
        "candidatesTokenCount": output.output_tokens,
        "totalTokenCount": output.input_tokens + output.output_tokens,
    }
    head = output.original or {"usageMetadata": usage, "responseId": output.id or fresh_id("")}
    if output.refusal:
        return (
            head if _block_reason(head) else head | {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
        )
    # Arguments are an object here, so Gemini leaves out a call whose arguments are unfinished or malformed.
    broken = [call for call in output.calls if not isinstance(parse_json(call.arguments), dict)]
    parts = _edited_parts(output, [call for call in output.calls if call not in broken])
    if not (parts or output.original or output.no_output):
        parts = [{"text": ""}]
    first = _candidate(head) or {"content": {"role": "model"}, "index": 0}
    content = {key: value for key, value in dict_at(first, "content").items() if key != "parts"}
    edited = first | _finish(output, broken)
    if parts or _parts(head):
        edited["content"] = content | ({"parts": parts} if parts else {})
    return head | {"candidates": [edited, *dicts(head.get("candidates"))[1:]]}


def write(output: ModelOutput, body: Json) -> Json:
    document = _document(output)
    if output.ending == "filtered" and _ending(output.original) != "filtered" and not output.refusal:
        # Only a stream has delivered anything by the time that the filter stops it.
        document["candidates"][0]["content"] = {}
    return document


def write_stream(output: ModelOutput, body: Json) -> Iterator[bytes]:
    whole = _document(output)
    if not (candidate := _candidate(whole)):
        yield sse.event(whole)
        return

    def chunk(parts: list[Json], rest: Json) -> bytes:
        return sse.event(whole | {"candidates": [rest | {"content": {"parts": parts, "role": "model"}}]})

    going_on = {"index": 0} if "index" in candidate else {}
    for are_calls, group in groupby(_parts(whole), _is_call):
        if are_calls:
            yield chunk(list(group), going_on)
            continue
        for part in group:
            *first, last = pieces(text_at(part, "text")) or [""]
            kind = {"thought": part["thought"]} if "thought" in part else {}
            yield from (chunk([{"text": piece} | kind], going_on) for piece in first)
            yield chunk([part | ({"text": last} if "text" in part else {})], going_on)
    if _parts(whole):
        yield chunk([{"text": ""}], candidate)
    else:
        yield sse.event(whole | {"candidates": [candidate]})


def has_content(event: Json) -> bool:
    return bool(_parts(event))


def error(failure: ProviderFailure, wait: float = 0) -> Reply:
    """Only the details tell a passing limit from an exhausted quota. Google sends no Retry-After."""
    status, kind, message = _ERRORS[failure]
    problem: Json = {"code": status, "message": message, "status": kind}
    if status == 429:
        quota = {
            "quotaId": f"GenerateRequestsPer{'Day' if failure == 'quota' else 'Minute'}PerProjectPerModel"
        }
        problem["details"] = [{"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [quota]}]
        if failure == "rate-limit":
            delay = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{wait:.3f}s"}
            problem["details"].append(delay)
    return Reply.of_json({"error": problem}, status)


def error_event(position: int) -> bytes:
    """In the middle of a stream, Google sends the bare document."""
    return error("overloaded").body + b"\n"
