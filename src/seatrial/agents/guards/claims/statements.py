"""Divides a reply into sentences, and leaves out those that state nothing: code, links and examples."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from seatrial.agents.guards.claims.values import Value, values_in

MOST_ABOVE = 20
LONGEST_TEXT, MOST_VALUES = 30_000, 400
"""The rest of a longer reply is not read, so that the guard's time is bounded."""
_CODE_OR_LINK = re.compile(r"```(?!json).*?(?:```|\Z)|https?://\S+|\[\^?\d+\]", re.DOTALL)
_MARKER = re.compile(r"\s*(?:#+\s+)?(?:[-*•+]\s+|\d{1,3}[.)]\s+)?")
_EXAMPLE = re.compile(
    r"\b(?:e\.g\b|for example|for instance|example:|such as|(?:looks?|something) like(?! you| the| it| there)"
    r"|format(?:ted)?\b)\.?(?:(?![.!?] )[^)])*",
    re.IGNORECASE,
)


class Statement(NamedTuple):
    text: str
    values: list[Value]
    above: tuple[Value, ...] = ()
    """The identifiers of the nearest item that it is listed under, and of that item's earlier entries."""

    @classmethod
    def of(cls, text: str, above: tuple[Value, ...] = ()) -> "Statement":
        return cls(text, list(values_in(text)), above)

    @property
    def subjects(self) -> list[Value]:
        """The identifiers of what it is about."""
        return [value for value in self.values if value.kind == "id"] or list(self.above)

    def before(self, value: Value) -> str:
        return self.text[max(value.start - 60, 0) : value.start]


def _start_of(text: str) -> str:
    """It ends between words, since half of a value would seem made up."""
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT].rpartition(" ")[0]


def first_of(said: Iterable[Statement]) -> list[Statement]:
    kept, room = [], MOST_VALUES
    for statement in said:
        kept.append(statement._replace(values=statement.values[:room]))
        if (room := room - max(len(statement.values), 1)) <= 0:
            break
    return kept


def statements(text: str) -> Iterator[Statement]:
    parents: list[tuple[int, tuple[Value, ...]]] = []
    for line in _CODE_OR_LINK.sub(" ", _start_of(text)).splitlines():
        if not line.strip():
            continue
        indent = len(line) - len(line.lstrip())
        while parents and parents[-1][0] >= indent:
            parents.pop()
        above = parents[-1][1] if parents else ()
        bare = re.sub(r"\*\*|`", "", _MARKER.sub("", line.replace("**", ""), count=1))
        sentences = re.split(r"(?<=[.!?]) (?=[A-Z])", _EXAMPLE.sub("", bare))
        found = [Statement.of(sentence, above) for sentence in sentences]
        ids = tuple(value for one in found for value in one.values if value.kind == "id")
        if above and ids:
            parents[-1] = parents[-1][0], (*above, *ids)[-MOST_ABOVE:]
        parents.append((indent, ids or above))
        yield from found
