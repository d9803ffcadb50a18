"""Finds the fields that tie one request to the next: an id, and a text that tells one write from another."""

from collections.abc import Iterator
from typing import Any

from seatrial.kube.drafts.openapi.document import Document
from seatrial.kube.drafts.placeholders import names_a_secret, singular, snake_case
from seatrial.kube.references.reading import integer
from seatrial.kube.system.fields import Body

Place = tuple[str, ...]
MARK = "seatrial-{id}"
_MARK_LENGTH = len("seatrial-") + 15
_FREE_TEXTS = ("username", "name", "title", "text", "body", "content", "description", "message", "note")


def fields_of(document: Document, schema: Body) -> dict[Place, Body]:
    """The fields at the top, and those one level down, as in {"order": {...}}. The top comes first."""
    top: dict[Place, Body] = {(key,): document.schema(one) for key, one in schema["properties"].items()}
    return top | {
        (*place, key): document.schema(one)
        for place, outer in top.items()
        for key, one in outer["properties"].items()
    }


def id_among(fields: dict[Place, Body], parameter: str, thing: str) -> Place | None:
    """The field that holds the value of a path parameter, such as `id` for {orderId}."""
    wanted, thing = snake_case(parameter), singular(snake_case(thing))
    names = [wanted, wanted.removeprefix(f"{thing}_"), f"{thing}_{wanted}"]
    names += ["id", "uuid"] if wanted.endswith("id") else []
    # The id of a thing's owner or category is not its own.
    own = [
        place
        for place, schema in fields.items()
        if schema["type"] not in ("object", "array")
        and (len(place) == 1 or snake_case(place[0]) in (thing, "data", "result", "item"))
    ]
    return next((place for name in names for place in own if snake_case(place[-1]) == name), None)


def first_of_list(document: Document, schema: Body) -> tuple[Place, Body] | None:
    """Where a list's first item is, and its schema. The list may be wrapped, as in {"items": [...]}."""
    for place, inner in ({(): schema} | fields_of(document, schema)).items():
        if inner["type"] == "array":
            return (*place, "0"), document.schema(inner.get("items"))
    return None


def free_texts(fields: dict[Place, Body]) -> Iterator[Place]:
    """The fields that would take `MARK`, the likeliest first."""
    for name in _FREE_TEXTS:
        yield from (
            p for p in fields if snake_case(p[-1]).rpartition("_")[2] == name and takes_mark(fields[p], p)
        )


def takes_mark(schema: Body, place: Place) -> bool:
    is_bound = any(schema.get(key) for key in ("enum", "const", "format", "pattern", "readOnly"))
    fits = (integer(schema, "minLength") or 0) <= _MARK_LENGTH <= (integer(schema, "maxLength") or 999)
    return schema["type"] == "string" and fits and not is_bound and not names_a_secret(place[-1])


def put(body: Any, place: Place, value: str) -> bool:
    """Sets a field, if the object that would hold it is there."""
    for key in place[:-1]:
        body = body.get(key) if isinstance(body, dict) else None
    if isinstance(body, dict):
        body[place[-1]] = value
    return isinstance(body, dict)
