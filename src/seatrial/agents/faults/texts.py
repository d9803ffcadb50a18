"""Seeded edits of text."""

import json
import re
from collections.abc import Callable
from itertools import islice
from random import Random
from typing import Any

from seatrial.agents.wire.http import parse_json

Changed = tuple[str, str] | None
"""The new text and the words that the edit introduced, or None if there was nothing to change."""
NUMBER = re.compile(r"(?<![\w.])\d{1,15}(?:\.\d{1,9})?(?!\w|\.\d)")
NAME = re.compile(r"(?<=[^.!?\s] )[A-Z][a-z]{2,}\b")
NUMBER_OR_NAME = re.compile(f"{NUMBER.pattern}|{NAME.pattern}")
NAMES = ("Marlow", "Ashgrove", "Tennant", "Westbrook")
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
    """Returns a number of the same form, with one digit of its whole part changed."""
    index = rng.randrange(len(number.partition(".")[0]))
    digit = rng.choice([d for d in ("123456789" if index == 0 else "0123456789") if d != number[index]])
    return number[:index] + digit + number[index + 1 :]


def swap(pattern: re.Pattern[str], text: str, rng: Random, new_for: Callable[[str], str]) -> Changed:
    # The matches of a long text would take many times its size, so they are counted and not kept.
    if not (count := sum(1 for _ in pattern.finditer(text))):
        return None
    old = next(islice(pattern.finditer(text), rng.randrange(count), None))[0]
    new = new_for(old)
    return pattern.sub(lambda match: new if match[0] == old else match[0], text), new


def change_number(text: str, rng: Random) -> Changed:
    return swap(NUMBER, text, rng, lambda old: other_number(old, rng))


def change_name(text: str, rng: Random) -> Changed:
    return swap(NAME, text, rng, lambda old: rng.choice([name for name in NAMES if name != old]))


def change_fact(text: str, rng: Random) -> Changed:
    return swap(_FACT, text, rng, _OPPOSITE.__getitem__)


def first_half(text: str) -> str:
    return text[: len(text) // 2]


def garbled(text: str, rng: Random) -> str:
    """Replaces a fifth of the characters, and at least one, with the replacement character."""
    lost = set(rng.sample(range(len(text)), max(len(text) // 5, 1))) if text else set()
    return "".join("\ufffd" if index in lost else character for index, character in enumerate(text))


def in_json(text: str, edit: Callable[[Any], Any]) -> str | None:
    """Edits a JSON object or list. Returns None for other text, or if the edit changes nothing."""
    value = parse_json(text)
    if not isinstance(value, dict | list) or (edited := edit(value)) == value:
        return None
    return json.dumps(edited, ensure_ascii=False)
