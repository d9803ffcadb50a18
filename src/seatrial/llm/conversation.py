"""The turns of one question, in the form in which they are saved. No provider's wire format is in them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel

ANSWER = "answer"
"""The name of the tool by which a language model that has tools gives its answer."""


class Call(BaseModel):
    tool: str
    arguments: str
    """As the language model wrote them, which need not be JSON."""


class ToolUse(Call):
    result: str


Turn = str | list[ToolUse]
"""The question comes first. Then come pairs of a reply and its response, and rounds of calls."""


class ToolSchema(NamedTuple):
    name: str
    description: str
    arguments: dict[str, Any]


def scrubbed(turns: Sequence[Turn], scrub: Callable[[str], str]) -> list[Turn]:
    return [
        scrub(turn)
        if isinstance(turn, str)
        else [use.model_copy(update={"result": scrub(use.result)}) for use in turn]
        for turn in turns
    ]


def as_text(turn: Turn) -> str:
    if isinstance(turn, str):
        return turn
    return "\n".join(f"{use.tool} {use.arguments}\n{use.result}" for use in turn)
