"""Plain HTTP, to a tool or to another agent."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from seatrial.agents.wire.http import Call, Reply
from seatrial.agents.wire.types import Json, TextField

_IDENTIFIER = re.compile(r"/(?!v\d+(?:/|$))[^/]*\d[^/]*")


def name(call: Call) -> str:
    if call.role == "peer":
        return call.service if call.method == "POST" else ""
    return f"{call.method} {_IDENTIFIER.sub('/ID', call.route) or '/'}"


def fits(pattern: str, route: str) -> bool:
    """Whether a route's name is the pattern, if `ID` there may also stand for a segment with no digit."""
    wanted, given = pattern.split("/"), route.split("/")
    return len(wanted) == len(given) and all(
        one == other or (one == "ID" and other) for one, other in zip(wanted, given, strict=True)
    )


def arguments(call: Call) -> Any:
    return [call.path, call.body.decode(errors="replace") if call.json is None else call.json]


def fields(call: Call) -> Json:
    """The ids in the path are named ID, ID2 and so on."""
    ids = (found.removeprefix("/") for found in _IDENTIFIER.findall(call.route))
    in_path = {f"ID{number if number > 1 else ''}": value for number, value in enumerate(ids, 1)}
    is_form = "x-www-form-urlencoded" in call.headers.get("Content-Type", "") and call.json is None
    body = dict(parse_qsl(call.body.decode(errors="replace"))) if is_form else call.json
    return in_path | dict(parse_qsl(urlsplit(call.path).query)) | (body if isinstance(body, dict) else {})


def text_fields(document: Any) -> Iterator[TextField]:
    """The fields that hold prose. A string with no space is taken for an id or a state."""
    if isinstance(document, dict):
        for key, value in document.items():
            if isinstance(value, str) and " " in value.strip():
                yield TextField(document, key)
            yield from text_fields(value)
    elif isinstance(document, list):
        yield from (text_field for one in document for text_field in text_fields(one))


def failure(call: Call, text: str) -> Reply:
    """Retry-After makes it a refusal. A bare 503 may be for a call that goes on."""
    return Reply.of_json({"error": text}, 503, [("Retry-After", "0")])


def error_in(documents: list[Json]) -> str:
    return ""
