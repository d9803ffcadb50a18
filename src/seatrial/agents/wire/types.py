"""The parts that the protocols for language models have in common."""

import math
import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import StringIO
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple

from seatrial.agents.wire.http import parse_json

Json = dict[str, Any]
ProviderFailure = Literal["rate-limit", "quota", "server-error", "overloaded", "context-overflow"]
Ending = Literal["stop", "length", "filtered", "cut", "error"]
NO_ID = "~"
"""Starts the id of a tool call that came with none. Such an id is never sent."""
MOST_PIECES = 2000


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str

    def is_same_as(self, other: "ToolCall") -> bool:
        """Some of Gemini's clients add an id to a call that had none, and some leave its id out."""
        if self.id.startswith(NO_ID) or other.id.startswith(NO_ID):
            return self.name == other.name and parse_json(self.arguments) == parse_json(other.arguments)
        return self.id == other.id


@dataclass
class TextField:
    """A field of a JSON document that holds text. Setting the text edits the document."""

    holder: Json
    key: str
    role: str = ""
    call_id: str = ""
    """For a tool's result: the id of the call that it answers."""

    @property
    def text(self) -> str:
        return str(self.holder[self.key])

    @text.setter
    def text(self, text: str) -> None:
        self.holder[self.key] = text


@dataclass
class Prompt:
    passages: list[TextField] = field(default_factory=list)
    tools: dict[str, Any] = field(default_factory=dict)
    """The tools on offer, with the schemas of their arguments."""
    calls: list[ToolCall] = field(default_factory=list)
    """The tool calls made earlier in the conversation."""
    history: list[Any] = field(default_factory=list)
    """The request's own list of messages."""
    held_remotely: bool = False
    """The provider keeps the earlier turns, so they cannot be edited."""
    may_have_more_tools: bool = False
    """The model may know tools that `tools` lacks: from a stored prompt, a cache or a search for tools."""

    @property
    def text(self) -> str:
        return "\n".join(passage.text for passage in self.passages)

    @property
    def system(self) -> str:
        return "\n".join(passage.text for passage in self.of("system"))

    def of(self, *roles: str) -> list[TextField]:
        return [passage for passage in self.passages if passage.role in roles]

    def tool_of(self, result: TextField) -> ToolCall | None:
        return next((call for call in self.calls if call.id == result.call_id), None)


@dataclass
class ModelOutput:
    """A language model's reply."""

    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    ending: Ending = "stop"
    """`filtered` is a content filter's doing. `cut` is a stream that ends with no reason given."""
    id: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    opaque_items: list[Json] = field(default_factory=list)
    """Reasoning, refusals and hosted tools' items, which are carried over unread."""
    original: Json = field(default_factory=dict, compare=False)
    """The reply as it came, put together if it was streamed. An edit leaves the rest of it as it is."""
    no_output: bool = False
    """The reply has no choice or output at all."""
    refusal: str = ""
    """The model's words in place of an answer, or the provider's reason for blocking the whole of it."""


def dicts(value: Any) -> list[Json]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []


def dict_at(value: Any, key: str) -> Json:
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def text_at(holder: Json, key: str) -> str:
    return found if isinstance(found := holder.get(key), str) else ""


def count_at(holder: Json, key: str) -> int:
    return found if isinstance(found := holder.get(key), int) else 0


def passages(holder: Json, key: str, role: Any, call_id: str = "") -> Iterator[TextField]:
    """The text fields of a message's content, which is a string or a list of parts."""
    role = "system" if role == "developer" else str(role)
    if isinstance(holder.get(key), str):
        yield TextField(holder, key, role, call_id)
    for part in dicts(holder.get(key)):
        if isinstance(part.get("text"), str):
            yield TextField(part, "text", role, call_id)


def pieces(text: str) -> list[str]:
    """Splits text into small pieces, as a stream would deliver it. A long text gets longer pieces."""
    if (size := math.ceil(len(text) / MOST_PIECES)) > 12:
        return [text[start : start + size] for start in range(0, len(text), size)]
    return re.findall(r"\s*\S{1,12}|\s+", text)


def grow(holder: Json, key: str, text: str) -> None:
    """Adds to a streamed text, which `grown` then finishes. `+=` would copy all of it for each piece."""
    if not isinstance(so_far := holder.get(key), StringIO):
        start = so_far if isinstance(so_far, str) else ""
        so_far = holder[key] = StringIO()
        so_far.write(start)
    so_far.write(text)


def grown(holder: Json) -> Json:
    for key, value in holder.items():
        if isinstance(value, StringIO):
            holder[key] = value.getvalue()
        elif isinstance(value, dict):
            grown(value)
    return holder


def wait_headers(seconds: float) -> list[tuple[str, str]]:
    return [("Retry-After", str(math.ceil(seconds))), ("Retry-After-Ms", str(math.ceil(seconds * 1000)))]


def _alike_for(one: str, other: str) -> int:
    """The length of their common start."""
    return bisect_left(range(len(one)), True, key=lambda n: not other.startswith(one[: n + 1]))


def spread(text: str, over: list[str]) -> list[str]:
    """Divides an edited text among the parts that it was joined from. Each keeps what the edit left of it."""
    if len(over) == 1:
        return [text]
    old = "".join(over)
    same_start = _alike_for(old, text)
    same_end = _alike_for(old[same_start:][::-1], text[same_start:][::-1])

    def moved(border: int) -> int:
        if border > same_start and border >= len(old) - same_end:
            return border + len(text) - len(old)
        return min(border, len(text) - same_end)

    borders = [0, *map(moved, accumulate(map(len, over[:-1]))), len(text)]
    return [text[start:end] for start, end in pairwise(borders)] if over else []


def fresh_id(prefix: str) -> str:
    return prefix + os.urandom(12).hex()
