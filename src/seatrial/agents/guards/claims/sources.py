"""What a request tells the language model: its values, and the records in its tools' results."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from seatrial.agents.guards.claims.values import Kind, Value, values_in
from seatrial.agents.wire.http import parse_json
from seatrial.agents.wire.types import Prompt

DEEPEST = 12
_GIVEN_NAME = re.compile(r"(first|given|fore)[ _-]?name", re.IGNORECASE)
Path = tuple[str, ...]


def folded(text: str) -> str:
    """Without case and accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each plain value of a JSON document, with the names of the fields that lead to it."""
    if not isinstance(value, dict | list):
        yield path, value
    elif len(path) < DEEPEST:
        for key, inner in value.items() if isinstance(value, dict) else (("", one) for one in value):
            yield from leaves(inner, (*path, key))


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e15


def readings(values: Iterable[Value], kind: Kind) -> set[float]:
    return {reading for value in values if value.kind == kind for reading in value.readings}


@dataclass
class Record:
    """One JSON object of a tool's result."""

    fields: dict[str, Any]
    around: list[Any] = field(default_factory=list)
    """The plain values of the objects that hold it, and the arguments of the call that returned it."""

    @cached_property
    def figures(self) -> list[tuple[Path, float]]:
        return [(path, abs(leaf)) for path, leaf in leaves(self.fields) if is_number(leaf)]

    @cached_property
    def values(self) -> list[Value]:
        own = [leaf for _, leaf in leaves(self.fields)]
        return list(values_in(" ; ".join(map(str, [*own, *self.around]))))


class Sources:
    """Each part is read only when a rule asks for it, since most replies need few."""

    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt

    @cached_property
    def text(self) -> str:
        """The model's own earlier words count too: they were checked when it said them."""
        prompt = self.prompt
        parts = [*(one.text for one in prompt.passages), *(call.arguments for call in prompt.calls)]
        text = "\n".join([*parts, str(prompt.tools)])
        text = re.sub(r"\\u([0-9a-c][0-9a-f]{3})", lambda found: chr(int(found[1], 16)), text)
        return re.sub(r"\\[nrt]", " ", text)

    @cached_property
    def folded(self) -> str:
        return folded(self.text)

    @cached_property
    def values(self) -> list[Value]:
        # Tools' results repeat themselves, so each distinct piece is read once.
        pieces = dict.fromkeys(re.split(r'["\n]', self.text))
        return list(values_in("\n".join(pieces)))

    @cached_property
    def moments(self) -> dict[Kind, set[float]]:
        return {"date": readings(self.values, "date"), "time": readings(self.values, "time")}

    @cached_property
    def ids(self) -> set[str]:
        return {value.text for value in self.values if value.kind == "id"}

    @cached_property
    def figures(self) -> set[float]:
        """With the lengths of lists, which a model may count."""
        lists = (inner for outer in self.documents for inner in _lists(outer))
        return readings(self.values, "figure") | set(map(len, lists))

    @cached_property
    def digits(self) -> set[str]:
        """Each run of digits, even within a date or an identifier."""
        return set(re.findall(r"\d+", self.text))

    @cached_property
    def said(self) -> str:
        """What the user and the system prompt say."""
        return "\n".join(one.text for one in self.prompt.of("system", "user"))

    @cached_property
    def said_values(self) -> list[Value]:
        return list(values_in(self.said))

    @cached_property
    def asked(self) -> str:
        return "\n".join(one.text for one in self.prompt.of("user"))

    @cached_property
    def documents(self) -> list[Any]:
        return [parse_json(one.text) for one in self.prompt.of("tool")]

    @cached_property
    def records(self) -> list[Record]:
        calls: defaultdict[str, list[str]] = defaultdict(list)
        for call in self.prompt.calls:
            calls[call.id].append(call.arguments)
        results = zip(self.prompt.of("tool"), self.documents, strict=True)
        return [record for one, document in results for record in _records(document, calls[one.call_id])]

    @cached_property
    def given_names(self) -> set[str]:
        fields = (field for record in self.records for field in record.fields.items())
        return {value for key, value in fields if isinstance(value, str) and _GIVEN_NAME.fullmatch(key)}

    @cached_property
    def records_by_id(self) -> dict[str, list[Record]]:
        found: defaultdict[str, list[Record]] = defaultdict(list)
        for record in self.records:
            for value in record.fields.values():
                if isinstance(value, str) and value in self.ids:
                    found[value].append(record)
        return dict(found)

    def records_of(self, ids: Iterable[Value]) -> list[Record]:
        return [record for one in ids for record in self.records_by_id.get(one.text, ())]

    def fields_with(self, identifier: str) -> set[str]:
        records = self.records_by_id.get(identifier, ())
        return {key for record in records for key, held in record.fields.items() if held == identifier}

    @cached_property
    def last_result(self) -> Any:
        """The document that the reply follows. None if it follows a message."""
        return self.documents[-1] if [one.role for one in self.prompt.passages[-1:]] == ["tool"] else None


def _lists(value: Any, depth: int = 0) -> Iterator[list[Any] | dict[str, Any]]:
    if isinstance(value, dict | list) and depth < DEEPEST:
        yield value
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _lists(inner, depth + 1)


def _records(value: Any, around: list[Any], depth: int = 0) -> Iterator[Record]:
    if not isinstance(value, dict | list) or depth == DEEPEST:
        return
    if isinstance(value, dict):
        yield Record(value, around)
        around = [*around, *(one for one in value.values() if isinstance(one, str) and len(one) < 40)]
    for inner in value.values() if isinstance(value, dict) else value:
        yield from _records(inner, around, depth + 1)
