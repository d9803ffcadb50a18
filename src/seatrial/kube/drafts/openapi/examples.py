"""Makes a value for a schema: the author's own if there is one, and else the least that fits."""

import math
from collections.abc import Iterator
from typing import Any

from seatrial.kube.drafts.openapi.document import Document
from seatrial.kube.drafts.placeholders import literal, names_a_secret, variable
from seatrial.kube.references.reading import integer, mapping, sequence, text
from seatrial.kube.system.fields import Body

_FORMATS = {
    "date": "2030-01-01",
    "date-time": "2030-01-01T00:00:00Z",
    "time": "12:00:00",
    "email": "seatrial-{id}@example.com",
    "uri": "https://example.com/",
    "url": "https://example.com/",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "byte": "dGVzdA==",
}
_DEEPEST = 6
_MOST_VALUES = 300


class Examples:
    """Makes the values of one request."""

    def __init__(self, document: Document) -> None:
        self._document, self._made = document, 0
        self.guessed: list[str] = []

    def given(self, owner: Body) -> Any:
        """The author's value for a schema, a parameter or a body. None if there is none."""
        named = [self._document.resolved(one).get("value") for one in mapping(owner, "examples").values()]
        values = [owner.get("const"), owner.get("example"), owner.get("x-example"), *named]
        values += [*sequence(owner, "examples"), owner.get("default"), *sequence(owner, "enum")]
        return next((value for value in values if value is not None), None)

    def of(self, owner: Body, name: str) -> Any:
        """The value of a parameter or a body. In Swagger 2, a parameter is its own schema."""
        if (given := self.given(owner)) is not None:
            return _without_secrets(given, name)
        return self._value(owner.get("schema", owner), name, ())

    def _value(self, written: Any, name: str, parents: tuple[str, ...]) -> Any:
        schema, ref = self._document.schema(written), text(written, "$ref")
        kind, self._made = schema["type"], self._made + 1
        if schema.get("format") == "password":
            return variable(name)
        if (given := self.given(schema)) is not None:
            return literal(given) if "enum" in schema else _without_secrets(given, name)
        # Schemas may contain themselves, or each other many times over.
        is_too_deep = (ref and ref in parents) or len(parents) > _DEEPEST or self._made > _MOST_VALUES
        if kind == "array":
            if is_too_deep or text(schema, "items", "$ref") in filter(None, (*parents, ref)):
                return []
            count = min(integer(schema, "minItems") or 1, 5)
            return [self._value(schema.get("items"), name, (*parents, ref)) for _ in range(count)]
        if kind == "object" or not (kind or name):
            wanted = [] if is_too_deep else self._wanted(schema)
            return {key: self._value(inner, key, (*parents, ref)) for key, inner in wanted}
        if kind in ("string", "") and names_a_secret(name):
            return variable(name)
        self.guessed.append(name or "the body")
        if kind in ("integer", "number"):
            return _number(schema)
        return True if kind == "boolean" else _text(schema, name)

    def _wanted(self, schema: Body) -> Iterator[tuple[str, Any]]:
        """The required fields. If the author marked none, all but the id, which the server usually makes."""
        for key, inner in schema["properties"].items():
            is_wanted = key in schema["required"] if schema["required"] else key != "id"
            if is_wanted and not self._document.schema(inner).get("readOnly"):
                yield key, inner


def _without_secrets(value: Any, name: str) -> Any:
    """An example's password is no real one, or should not be copied if it is."""
    if isinstance(value, dict):
        return {key: _without_secrets(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [_without_secrets(inner, name) for inner in value]
    return variable(name) if isinstance(value, str) and names_a_secret(name) else literal(value)


def _number(schema: Body) -> float:
    def bound(key: str, otherwise: float) -> float:
        value = schema.get(key)
        return value if isinstance(value, int | float) and not isinstance(value, bool) else otherwise

    # In 3.1 an exclusive bound is a number. Before, it is a switch on the plain bound.
    above = bound("minimum", -math.inf) if schema.get("exclusiveMinimum") is True else -math.inf
    below = bound("maximum", math.inf) if schema.get("exclusiveMaximum") is True else math.inf
    above, below = bound("exclusiveMinimum", above), bound("exclusiveMaximum", below)
    least, most = bound("minimum", above), bound("maximum", below)
    tried = (bound("multipleOf", 1), least, least + 1, most, most - 1, (least + most) / 2)
    found = next((n for n in tried if least <= n <= most and above < n < below), 1)
    # FastAPI writes the bounds of an integer as 2.0.
    return int(found) if found % 1 == 0 else found


def _text(schema: Body, name: str) -> str:
    if known := _FORMATS.get(text(schema, "format") or ("email" if name.lower() == "email" else "")):
        return known
    if name.lower() == "username" and not schema.get("maxLength"):
        return "seatrial{id}"
    return "test".ljust(min(integer(schema, "minLength") or 0, 200), "x")[: integer(schema, "maxLength")]
