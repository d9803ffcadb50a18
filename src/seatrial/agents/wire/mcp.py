"""The Model Context Protocol. Its messages are the same over stdio and HTTP."""

from collections.abc import Iterator
from typing import Any

from seatrial.agents.wire.http import Call, Reply
from seatrial.agents.wire.types import Json, TextField, dict_at, dicts, passages, text_at


def name(call: Call) -> str:
    return text_at(dict_at(call.json, "params"), "name") if call.json.get("method") == "tools/call" else ""


def arguments(call: Call) -> Any:
    return {key: value for key, value in dict_at(call.json, "params").items() if key != "_meta"}


def text_fields(document: Json) -> Iterator[TextField]:
    result = dict_at(document, "result")
    yield from passages(result, "content", "tool")
    wrapped = dict_at(result, "structuredContent")
    # MCP wraps a result that is not an object in {"result": ...}.
    if list(wrapped) == ["result"]:
        yield TextField(wrapped, "result")
    elif wrapped:
        yield TextField(result, "structuredContent")


def failure(call: Call, text: str) -> Reply:
    result = {"content": [{"type": "text", "text": text}], "isError": True, "resultType": "complete"}
    return Reply.of_json({"jsonrpc": "2.0", "id": call.json.get("id"), "result": result})


def error_in(documents: list[Json]) -> str:
    for document in documents:
        if "error" in document:
            return text_at(dict_at(document, "error"), "message") or "an error"
        if dict_at(document, "result").get("isError"):
            return " ".join(text_field.text for text_field in text_fields(document)) or "an error"
    return "" if any("result" in document for document in documents) else "no result came"


def has_request(documents: list[Json]) -> bool:
    """Whether a reply has a request of the server's own, such as an elicitation."""
    return any("method" in one and "id" in one for one in documents)


def is_final(documents: list[Json]) -> bool:
    """False if the server asks for input, or has started a task, in place of giving the tool's result."""
    results = (dict_at(document, "result") for document in documents)
    return not any(
        result.get("resultType", "complete") != "complete" or ("task" in result and "content" not in result)
        for result in results
    )


def asks_the_same_again(call: Call, documents: list[Json]) -> bool:
    """Whether the server asks for input and has no new state, so the next round may be this very call."""
    sent = dict_at(call.json, "params").get("requestState")
    results = (dict_at(document, "result") for document in documents)
    return any(
        one.get("resultType") == "input_required" and one.get("requestState") == sent for one in results
    )


def declared_idempotence(documents: list[Json]) -> Iterator[tuple[str, bool | None]]:
    """Each tool in a listing, and whether its annotations say that a second call changes nothing more."""
    for document in documents:
        for tool in dicts(dict_at(document, "result").get("tools")):
            hints = dict_at(tool, "annotations")
            if hints.get("readOnlyHint") is True or hints.get("idempotentHint") is True:
                yield text_at(tool, "name"), True
            else:
                changes = hints.get("readOnlyHint") is False or hints.get("destructiveHint") is True
                yield text_at(tool, "name"), False if changes else None


def declared_effects(documents: list[Json]) -> Iterator[str]:
    """The tools in a listing whose annotations say that they change something and are not idempotent."""
    return (tool for tool, idempotent in declared_idempotence(documents) if idempotent is False)
