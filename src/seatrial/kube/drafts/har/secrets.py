"""Finds the secrets of a recording, and gives each a variable."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, unquote

from seatrial.core.redaction.secrets import SHORTEST, credentials_in, forms_of
from seatrial.kube.drafts.har.recording import Entry
from seatrial.kube.drafts.placeholders import names_a_secret, variable

Place = tuple[str, ...]
UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
SCHEME = re.compile(r"(?i)(bearer|basic|token|jwt|apikey) +")
_LONG_WORD = re.compile(r"[A-Za-z0-9+_-]{20,}")
_LABEL = re.compile(r"""(?<![\w.-])([\w.-]{1,60})\\?["']?\s*[:=>]""")


class Secrets:
    """A value that is a secret anywhere in the recording is one wherever it is sent."""

    def __init__(self, recorded: list[Entry]) -> None:
        self._variables: dict[str, str] = {}
        self._names: dict[str, str] = {}
        for entry in recorded:
            for name, value in _secrets_of(entry):
                if len(value) >= SHORTEST:
                    self._names.setdefault(value, name)
        self._forms = {form for value in self._names for form in forms_of(value) if form}

    def are_in(self, text: str) -> bool:
        """Whether any part is a known secret, is labelled as one, or looks like one."""
        return (
            any(form in text for form in self._forms)
            or any(credentials_in(text))
            or any(names_a_secret(label) for label in _LABEL.findall(text))
            or looks_random(text)
        )

    def is_key(self, key: str) -> bool:
        """Whether the name of a field is a secret. A password may well be the word `password`."""
        return looks_random(key) or (key in self._forms and not (key.isalpha() and names_a_secret(key)))

    def variable_for(self, value: str, name: str) -> str:
        """Two secrets of one name get two variables."""
        if value not in self._variables:
            name = self._names.get(value, name)
            # A name that is itself a secret would give it away.
            name = "secret" if self.is_key(name) else name[:30]
            free, number = variable(name), 1
            while free in self._variables.values():
                number += 1
                free = variable(f"{name}_{number}")
            self._variables[value] = free
        return self._variables[value]


def looks_random(text: str) -> bool:
    """A long run that keeps changing between digits, small letters and capitals. A UUID counts as an id."""
    for word in _LONG_WORD.findall(UUID.sub(" ", text)):
        if len(re.findall(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)|[a-z](?=[A-Z]{2})", word)) >= 4:
            return True
    return False


def leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Each text and number in a JSON value, with the keys that lead to it."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*place, str(key)))
    elif value is not None and not isinstance(value, bool):
        yield place, value


def name_at(place: Place) -> str:
    """The last key that is no index."""
    return next((key for key in reversed(place) if not key.isdecimal()), "")


def sent_values(entry: Entry) -> Iterator[tuple[Place, Any]]:
    """Those of the query and the body."""
    yield from (((name,), value) for name, value in parse_qsl(entry.query))
    if "urlencoded" in entry.body_type:
        yield from (((name,), value) for name, value in parse_qsl(entry.body))
    with suppress(ValueError):
        yield from leaves(json.loads(entry.body))


def _secrets_of(entry: Entry) -> Iterator[tuple[str, str]]:
    for name, value in entry.headers.items():
        if names_a_secret(name) and not name.startswith((":", "sec-")):
            scheme = SCHEME.match(value)
            yield ("token", value[scheme.end() :]) if scheme else (name, value)
    for place, value in (*sent_values(entry), *leaves(entry.answer)):
        if names_a_secret(name_at(place)):
            yield name_at(place), str(value)
    for name, value in (entry.cookies | entry.new_cookies).items():
        if names_a_secret(name) or looks_random(value):
            yield from ((name, value), (name, unquote(value)))
