"""The parts of an answer that stay the same from one request to the next, and how another answer differs."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from seatrial.core.documents import digest, pointer_to

Parts = dict[str, str]
"""What an answer has, by where it stands. An answer that is not JSON has only a few parts."""

MOST_PARTS = 800
LONGEST_VALUE = 60
STATUS = "the status"
_TYPE = "the type of "
_TIME_OR_ID = re.compile(
    r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*(Z|[+-]\d\d:?\d\d)?)?|(\w{3}, )?\d\d? \w{3} \d{4}( \d\d:[\d:]+)?"
    r"|\b\d\d?:\d\d:\d\d\b|\b[12]\d{9}(\d{3}){0,3}\b(\.\d+)?|\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
)
"""A time can be the same in every sample, as a date is, and still differ in a later run."""


def parts_of(status: int, body: str, scrub: Callable[[str], str] = str) -> Parts:
    """A value that is long, or that `scrub` would hide under its key, is kept only as a digest."""

    def kept(text: str, key: str = "") -> str:
        text = _TIME_OR_ID.sub("<time or id>", text)
        is_shown = len(text) <= LONGEST_VALUE and scrub(field := f'"{key}": {text}') == field
        return text if is_shown else f"a text with the digest {digest(text)}"

    parts = {STATUS: str(status)}
    try:
        values = list(_values(json.loads(body), ""))
    except (ValueError, RecursionError):
        outline = " ".join(re.sub(r"[\w-]*\d[\w-]*", "0", body).split())
        return parts | {"the text": kept(body.strip()), "the text without its numbers": kept(outline)}
    for pointer, value in values:
        where = pointer or "the answer"
        parts[f"{_TYPE}{where}"] = _type_of(value)
        if not (value and isinstance(value, dict | list)):
            parts[where] = kept(json.dumps(value, ensure_ascii=False), _key_of(pointer))
    return parts


def _values(value: Any, pointer: str) -> Iterator[tuple[str, Any]]:
    yield pointer, value
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _values(inner, pointer + pointer_to(key))


def _key_of(pointer: str) -> str:
    """The nearest name above the value, which may be an item of a list."""
    return next((step for step in reversed(pointer.split("/")) if not step.isdecimal()), "")


def _type_of(value: Any) -> str:
    names = {dict: "an object", list: "a list", str: "a text", bool: "true or false", type(None): "null"}
    return names.get(type(value), "a number")


def steady(samples: Sequence[Parts]) -> Parts:
    """The parts that all the samples share.

    A list in which anything varies may have another length later, so only its first item counts.
    """
    shared = {
        where: value for where, value in samples[0].items() if all(s.get(where) == value for s in samples)
    }
    varying = {where.removeprefix(_TYPE) for sample in samples for where in sample.keys() - shared.keys()}
    lists = {where[: item.start()] for where in varying for item in re.finditer(r"/\d+(?=/|$)", where)}
    later_items = [re.compile(rf"({_TYPE})?{re.escape(one)}/[1-9]\d*(/|$)") for one in lists]
    kept = (part for part in shared.items() if not any(one.match(part[0]) for one in later_items))
    return dict(islice(kept, MOST_PARTS))


def differences(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """A new field is no difference, since it takes nothing from a caller."""
    changed = [where for where, value in before.items() if after.get(where) != value]
    changed.sort(key=lambda where: where.startswith(_TYPE))
    return [f"{where} was {before[where]}, and now is {after.get(where, 'missing')}" for where in changed]


def literals(parts: Mapping[str, str]) -> set[str]:
    """The values as a program would hold them. The shortest are left out, as any program has those."""
    values = (value.strip('"') for where, value in parts.items() if where != STATUS and _TYPE not in where)
    return {value for value in values if len(value) > 1} - {"true", "false", "null", "[]", "{}"}


def written_in(program: str, values: set[str]) -> set[str]:
    return {value for value in values if re.search(rf"(?<![\w.]){re.escape(value)}(?!\w)", program)}
