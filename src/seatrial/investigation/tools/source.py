"""Lists, searches and reads an app's source."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Annotated

from pydantic import Field

from seatrial.core.documents import near
from seatrial.core.errors import InputError
from seatrial.investigation.source_secrets import hide_in_source
from seatrial.investigation.toolbox import LONGEST_RESULT, Arguments, Tool

MOST_MATCHES = 80
LONGEST_MATCH = 200
LONGEST_PAGE = LONGEST_RESULT - 1000


class ListSource(Arguments):
    under: str = ""


class SearchSource(Arguments):
    texts: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1, max_length=20)
    under: str = ""


class ReadSource(Arguments):
    file: str
    from_line: int = Field(default=1, ge=1)
    lines: int | None = Field(default=None, ge=1)


class SourceReader:
    """It never opens a file by a name that it is given: it knows only `texts`."""

    def __init__(
        self,
        texts: Callable[[], Mapping[str, str]],
        hide_known: Callable[[str], str],
        remark_on: Callable[[str], str] = lambda name: "",
    ) -> None:
        self._original, self._hide_known, self._remark_on = texts, hide_known, remark_on

    @cached_property
    def texts(self) -> dict[str, str]:
        """Whole files are scrubbed, so that neither a search nor a range of lines can give a secret away."""
        return {
            name: hide_in_source(name, self._hide_known(text))
            for name, text in sorted(self._original().items())
        }

    def tools(self) -> list[Tool]:
        return [
            Tool(
                name="list_source",
                description="Lists the source files whose paths start with `under`.",
                arguments=ListSource,
                run=self._list,
                for_the_rest="Name a folder in `under`.",
            ),
            Tool(
                name="search_source",
                description="Gives the lines of source that have any of `texts`: plain text, in any case.",
                arguments=SearchSource,
                run=self._search,
            ),
            Tool(
                name="read_source",
                description="Gives the exact text of a source file, as it is without any repair.",
                arguments=ReadSource,
                run=self._read,
                for_the_rest="That line is too long to show.",
            ),
        ]

    def describe(self, name: str) -> str:
        remarks = filter(None, (f"{len(_lines(self.texts[name]))} lines", self._remark_on(name)))
        return f"{name} ({'; '.join(remarks)})"

    def _under(self, start: str) -> list[str]:
        start = "" if start in (".", "/") else start.removeprefix("./")
        if not (names := [name for name in self.texts if name.startswith(start)]):
            tops = dict.fromkeys(name.partition("/")[0] for name in self.texts)
            raise InputError(f"no source file starts with {start!r}; the source has {', '.join(tops)}")
        return names

    async def _list(self, given: ListSource) -> str:
        return "\n".join(map(self.describe, self._under(given.under)))

    async def _search(self, given: SearchSource) -> str:
        wanted = [text.lower() for text in given.texts]
        found = [
            f"{name}:{number}: {line.strip()[:LONGEST_MATCH]}"
            for name in self._under(given.under)
            for number, line in enumerate(_lines(self.texts[name]), 1)
            if any(text in line.lower() for text in wanted)
        ]
        if (more := len(found) - MOST_MATCHES) > 0:
            found[MOST_MATCHES:] = [f"[{more} more lines match. Narrow `texts` or `under`.]"]
        return "\n".join(found) or "No line matches."

    async def _read(self, given: ReadSource) -> str:
        name = given.file.removeprefix("./")
        if name not in self.texts:
            raise InputError(f"{name} is not a file of the source{near(name, self.texts)}")
        return page_of(name, self.texts[name], given.from_line, given.lines)


def page_of(name: str, text: str, from_line: int, most_lines: int | None = None) -> str:
    """As many whole lines as fit in a result, and where the rest begins. The text is scrubbed already."""
    lines, first = _lines(text), from_line - 1
    if first >= max(len(lines), 1):
        raise InputError(f"{name} has only {len(lines)} lines")
    page, size = list[str](), 0
    for line in lines[first:][:most_lines]:
        size += len(line)
        if page and size > LONGEST_PAGE:
            break
        page.append(line)
    last = first + len(page)
    rest = f"[For the rest, read from_line {last + 1}.]" if last < len(lines) else ""
    return f"# {name}, lines {first + 1} to {last} of {len(lines)}\n{''.join(page)}{rest}"


def _lines(text: str) -> list[str]:
    """As an editor counts them: `splitlines` would also split at a form feed."""
    *whole, last = text.split("\n")
    return [*(f"{line}\n" for line in whole), *filter(None, [last])]
