"""Seeded edits of a tool call's arguments, which a language model could have made."""

import json
import re
from collections.abc import Iterator
from random import Random
from typing import Any

from seatrial.agents.faults import texts
from seatrial.agents.wire.types import Json, dict_at

NewValue = tuple[Any, str] | None
"""The value, and the text by which it can be traced."""
_WORD = re.compile(r"[^\W\d_]{3,}")


def change_one_value(arguments: Json, schema: Any, rng: Random) -> str | None:
    """Edits the arguments in place, at any depth. Gives the mark, or None if nothing could be changed."""
    found = list(places(arguments, schema))
    rng.shuffle(found)
    # A changed id or amount shows more than changed prose, which no check reads.
    found.sort(key=lambda place: isinstance(value := place[0][place[1]], str) and " " in value)
    for holder, key, own_schema in found:
        if changed := _plausible(holder[key], own_schema, rng):
            holder[key] = changed[0]
            return changed[1]
    return None


def change_as_released(arguments: Json, rng: Random) -> str | None:
    """The edit of release 0.1.0, which its cases need to replay: a top-level value, perhaps reversed."""
    for key in rng.sample(sorted(arguments), len(arguments)):
        value = arguments[key]
        changed = _figure_or_name(value, rng)
        if not changed and isinstance(value, str) and value != value[::-1]:
            changed = value[::-1], value[::-1]
        if changed:
            arguments[key] = changed[0]
            return changed[1]
    return None


def places(value: Any, schema: Any) -> Iterator[tuple[Any, Any, Json]]:
    """Each plain value, as its holder, its key and its schema."""
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        own = (
            dict_at(dict_at(schema, "properties"), key) if isinstance(key, str) else dict_at(schema, "items")
        )
        if isinstance(inner, dict | list):
            yield from places(inner, own)
        else:
            yield value, key, own


def _plausible(value: Any, schema: Json, rng: Random) -> NewValue:
    if isinstance(choices := schema.get("enum"), list) or "const" in schema:
        others = [choice for choice in choices or () if choice != value]
        return (other := rng.choice(others), str(other)) if others else None
    if not isinstance(value, str):
        return _figure_or_name(value, rng)
    if " " not in value and (digits := list(re.finditer(r"\d", value))):
        # The last digit stays in a date's range, and makes 12A into another seat.
        at = digits[-1].start()
        other = value[:at] + rng.choice([d for d in "12345678" if d != value[at]]) + value[at + 1 :]
        return other, other
    if changed := _figure_or_name(value, rng) or texts.change_fact(value, rng):
        return changed
    if value.isalpha() and value.isupper():
        other = value[:-1] + rng.choice([letter for letter in "ABCDEFGH" if letter != value[-1]])
        return other, other
    # In a path, another file's name is plausible. Another first folder is not.
    last_name = value.rfind("/") + 1 if " " not in value else 0
    if not (word := _WORD.search(value, last_name) or _WORD.search(value)):
        return None
    name = rng.choice([name for name in texts.NAMES if name.lower() != word[0].lower()]).lower()
    return value[: word.start()] + name + value[word.end() :], name


def _figure_or_name(value: Any, rng: Random) -> NewValue:
    if isinstance(value, bool):
        return not value, ""
    if isinstance(value, int | float):
        changed = texts.change_number(json.dumps(value), rng)
        return (json.loads(changed[0]), changed[1]) if changed else None
    if not isinstance(value, str) or not value:
        return None
    if other := texts.change_number(value, rng):
        return other
    # `change_name` skips the first word of a sentence, so the value needs a word before it.
    other = texts.change_name(f"a {value}", rng)
    return (other[0].removeprefix("a "), other[1]) if other else None
