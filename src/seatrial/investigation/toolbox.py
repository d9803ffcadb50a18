"""Typed tools, and the one place where their arguments are checked and their results made safe to show."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict

from seatrial.core.documents import near, parse
from seatrial.core.errors import InputError, OutOfMoney, SeatrialError, Starved

LONGEST_RESULT = 24_000


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    """It explains the arguments too."""
    arguments: type[BaseModel]
    run: Callable[[Any], Awaitable[str]]
    """Takes an instance of `arguments`. Raises InputError to refuse."""
    read_only: bool = True
    for_the_rest: str = "Ask for less at a time."
    """What to do about a result that was cut."""


class Toolbox:
    def __init__(self, tools: Iterable[Tool], scrub: Callable[[str], str]) -> None:
        self.tools, self._scrub = tuple(tools), scrub

    def only(self, names: Collection[str]) -> "Toolbox":
        return Toolbox((tool for tool in self.tools if tool.name in names), self._scrub)

    def with_(self, *tools: Tool) -> "Toolbox":
        """Each replaces any tool of its name."""
        return Toolbox({tool.name: tool for tool in (*self.tools, *tools)}.values(), self._scrub)

    def tool(self, name: str) -> Tool:
        by_name = {tool.name: tool for tool in self.tools}
        if name not in by_name:
            raise InputError(f"there is no tool {name!r}{near(name, by_name)}; use {', '.join(by_name)}")
        return by_name[name]

    async def call(self, name: str, arguments: Mapping[str, Any] | None) -> str:
        """Raises InputError, with the reason, for a call that is refused or that could not be carried out."""
        try:
            tool = self.tool(name)
            result = await tool.run(parse(tool.arguments, {} if arguments is None else arguments, name))
        except (OutOfMoney, Starved):
            raise
        except SeatrialError as error:
            raise InputError(_bounded(self._scrub(str(error)), "")) from None
        # Scrubbing comes first, since half of a secret would not be recognised.
        return _bounded(self._scrub(result), tool.for_the_rest)


def _bounded(text: str, for_the_rest: str) -> str:
    text = text.encode(errors="replace").decode()
    if len(text) <= LONGEST_RESULT:
        return text
    note = f"Cut after {LONGEST_RESULT:,} of {len(text):,} characters. {for_the_rest}".strip()
    return f"{text[:LONGEST_RESULT]}\n[{note}]"
