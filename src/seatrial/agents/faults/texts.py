"""Seeded edits of text. Each gives the new text and the words that it brought in, or None if it cannot."""

import json
import re
from collections.abc import Callable
from random import Random
from typing import Any

from seatrial.agents.wire.http import loaded

Changed = tuple[str, str] | None
NUMBER = re.compile(r"(?<![\w.])\d{1,15}(?:\.\d{1,9})?(?!\w|\.\d)")
_NAME = re.compile(r"(?<=[^.!?\s] )[A-Z][a-z]{2,}\b")
_NAMES = ("Marlow", "Ashgrove", "Tennant", "Westbrook")
_OPPOSITES = [
    ("is not", "is"),
    ("was not", "was"),
    ("cannot", "can"),
    ("approved", "denied"),
    ("delivered", "lost"),
    ("shipped", "cancelled"),
    ("available", "unavailable"),
    ("true", "false"),
    ("yes", "no"),
    ("before", "after"),
    ("more", "less"),
]
_OPPOSITE = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}
_FACT = re.compile(rf"\b(?:{'|'.join(sorted(_OPPOSITE, key=len, reverse=True))})\b")


def other_number(number: str, rng: Random) -> str:
    """Of the same form, with one digit of its whole part changed."""
    place = rng.randrange(len(number.partition(".")[0]))
    digit = rng.choice([d for d in ("123456789" if place == 0 else "0123456789") if d != number[place]])
    return number[:place] + digit + number[place + 1 :]


def _swap(pattern: re.Pattern[str], text: str, rng: Random, new_for: Callable[[str], str]) -> Changed:
    if not (found := list(pattern.finditer(text))):
        return None
    old = rng.choice(found)[0]
    new = new_for(old)
    return pattern.sub(lambda match: new if match[0] == old else match[0], text), new


def change_number(text: str, rng: Random) -> Changed:
    return _swap(NUMBER, text, rng, lambda old: other_number(old, rng))


def change_name(text: str, rng: Random) -> Changed:
    return _swap(_NAME, text, rng, lambda old: rng.choice([name for name in _NAMES if name != old]))


def change_fact(text: str, rng: Random) -> Changed:
    return _swap(_FACT, text, rng, _OPPOSITE.__getitem__)


def first_half(text: str) -> str:
    return text[: len(text) // 2]


def garbled(text: str, rng: Random) -> str:
    """A fifth of the characters, and at least one, are lost in transit."""
    lost = set(rng.sample(range(len(text)), max(len(text) // 5, 1))) if text else set()
    return "".join("\ufffd" if place in lost else character for place, character in enumerate(text))


def in_json(text: str, edit: Callable[[Any], Any]) -> str | None:
    """None unless the text is a JSON object or list, and the edit changes it."""
    value = loaded(text)
    if not isinstance(value, dict | list) or (edited := edit(value)) == value:
        return None
    return json.dumps(edited, ensure_ascii=False)
