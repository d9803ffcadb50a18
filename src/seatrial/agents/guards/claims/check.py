"""Applies the rules to a reply. Where a rule cannot tell, the reply passes."""

import re
from collections.abc import Iterator, Sequence

from seatrial.agents.guards.claims import dates, identifiers, records
from seatrial.agents.guards.claims.actions import claimed_action
from seatrial.agents.guards.claims.figures import FigureCheck, wrong_equation
from seatrial.agents.guards.claims.sources import Sources, folded, is_number, leaves
from seatrial.agents.guards.claims.statements import Statement, first_of, statements
from seatrial.agents.guards.claims.values import Value
from seatrial.agents.wire.http import parse_json
from seatrial.agents.wire.types import ModelOutput, Prompt, ToolCall

_CHOSEN = re.compile(
    r"(^|[\W_])(limit|max|min|top|size|page|offset|timeout|lat|latitude|lon|lng|longitude|code|script|sql"
    r"|command|query|title|subject|thought|reasoning|confidence|score)($|[\W_])"
)
"""Names of arguments whose values a model chooses, or knows by itself."""
_UNREAD_TYPE = re.compile("image|file|document|audio|search|citation|interpreter|server_tool|mcp_")
_UNREAD_FIELDS = frozenset(
    (
        "inlineData",
        "inline_data",
        "fileData",
        "file_data",
        "groundingMetadata",
        "codeExecutionResult",
        "citations",
    )
)


def unsupported(prompt: Prompt, output: ModelOutput, effects: Sequence[str]) -> str:
    """Describes the first claim that the request does not support. Empty if there is none."""
    found = next(filter(None, _objections(prompt, output, effects)), "")
    return "" if found and _has_unread_sources(prompt, output) else found


def _has_unread_sources(prompt: Prompt, output: ModelOutput) -> bool:
    """Whether the model has read a picture or a file, or used a tool that its provider runs."""
    return any(
        _UNREAD_FIELDS.intersection(path) or (path[-1:] == ("type",) and _UNREAD_TYPE.search(str(value)))
        for path, value in leaves([prompt.history, output.opaque_items, output.original])
        if value
    )


def _objections(prompt: Prompt, output: ModelOutput, effects: Sequence[str]) -> Iterator[str]:
    sources = Sources(prompt)
    said = first_of(statements(output.text))
    figures = FigureCheck(sources, said)
    yield from _to_statements(said, sources, figures)
    yield figures.ignored_result()
    yield claimed_action(said, prompt, output, effects)
    for call in output.calls:
        yield from _to_a_call(call, sources, is_an_effect=call.name in effects)


def _to_statements(said: Sequence[Statement], sources: Sources, figures: FigureCheck) -> Iterator[str]:
    for statement in said:
        for value in statement.values:
            if _is_made_up(value, statement, sources, figures):
                kind = "identifier" if value.kind == "id" else value.kind
                yield f"it was given no such {kind} as {value.text}"
        if name := identifiers.wrong_surname(statement, sources):
            yield f"it was given no such name as {name}"
        if equation := wrong_equation(statement):
            yield f"it says that {equation}"
        yield records.misplaced(statement, sources)


def _is_made_up(value: Value, statement: Statement, sources: Sources, figures: FigureCheck) -> bool:
    if value.kind == "id":
        return identifiers.is_made_up(value.text, sources)
    if value.kind == "date":
        return dates.date_is_made_up(value, statement, sources)
    if value.kind == "time":
        return dates.time_is_made_up(value, statement, sources)
    if dates.is_a_period(value):
        return dates.period_is_made_up(value, statement, sources) or figures.contradicts_a_field(
            value, statement
        )
    return figures.is_made_up(value, statement)


def _to_a_call(call: ToolCall, sources: Sources, *, is_an_effect: bool) -> Iterator[str]:
    said: list[Statement] = []
    for path, value in leaves(parse_json(call.arguments)):
        name = re.sub("([A-Z])", r"_\1", next(filter(None, reversed(path)), "")).lower()
        if _CHOSEN.search(name):
            continue
        if is_number(value):
            said.append(Statement.of(f"{name.replace('_', ' ')} {abs(value):.10f}".rstrip("0").rstrip(".")))
        elif isinstance(value, str):
            said += statements(value)
            if re.fullmatch("[A-Z][a-z]+", value) and folded(value) not in sources.folded:
                yield f"it was given no such name as {value}"
    said = first_of(said)
    yield from _to_statements(said, sources, FigureCheck(sources, said))
    if is_an_effect:
        yield records.not_the_one_agreed([one.text for one in said], sources)
