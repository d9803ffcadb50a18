"""Values that the request has, but for another record than the one that the reply is about."""

import re
from collections.abc import Collection
from itertools import combinations_with_replacement

from seatrial.agents.guards.claims.dates import asks_for_another_day
from seatrial.agents.guards.claims.figures import MOST_AT_HAND, SMALL, WORKED_OUT
from seatrial.agents.guards.claims.sources import Sources, readings
from seatrial.agents.guards.claims.statements import Statement
from seatrial.agents.guards.claims.values import Value, stems, values_in

_NOT_AS_IT_IS = re.compile(
    r"\b(new|instead|alternativ\w*|other|previous\w*|original\w*|old|than|before|after|until|by|if|or|not|no"
    r"|change|move|today|now|current (date|time))\b",
    re.IGNORECASE,
)
"""Words of a sentence that compares or proposes, and so may give values that its record lacks."""
_YES = re.compile(r"\W*(yes|ok|okay|sure|go ahead|confirm)", re.IGNORECASE)
_MORE_THAN_YES = re.compile(r"\b(but|instead|also|other|both|all|first|too|actually)\b", re.IGNORECASE)


def misplaced(statement: Statement, sources: Sources) -> str:
    """Describes a date, time or labelled figure that is not the named record's. Empty if there is none."""
    ids, others = statement.subjects, [value for value in statement.values if value.kind != "id"]
    if not ids or not others or _NOT_AS_IT_IS.search(statement.text):
        return ""
    if not all(one.text in sources.records_by_id for one in ids):
        return ""
    for value in others:
        is_wrong = _has_another_figure if value.kind == "figure" else _has_another_moment
        if is_wrong(value, statement, sources):
            return f"{value.text} is not what it was given for {ids[0].text}"
    return ""


def _has_another_moment(value: Value, statement: Statement, sources: Sources) -> bool:
    records = sources.records_of(statement.subjects)
    if not (own := {one for record in records for one in readings(record.values, value.kind)}):
        return False
    if value.kind == "date":
        if asks_for_another_day(sources):
            return False
        # What has a start and an end may end on the next day.
        if any(len(readings(record.values, "time")) > 1 for record in records):
            own |= {day + 1 for day in own}
    if (own | readings(sources.said_values, value.kind)).intersection(value.readings):
        return False
    # One from a record of another kind may be about that record, which the sentence need not name.
    keys = {key for one in statement.subjects for key in sources.fields_with(one.text)}
    alike = (record for record in sources.records if keys & record.fields.keys())
    return any(readings(record.values, value.kind).intersection(value.readings) for record in alike)


def _has_another_figure(value: Value, statement: Statement, sources: Sources) -> bool:
    """For "Unit price: $5", the fields whose names have the label's words must hold 5."""
    label = re.search(r"([A-Za-z ]+): ?\W?$", statement.before(value))
    if not label or not value.readings or WORKED_OUT.search(statement.text):
        return False
    # The label must be explained in full, or it may mean something that no field holds.
    if not (words := stems(label[1])):
        return False
    fields = {field for record in sources.records_of(statement.subjects) for field in record.figures}
    named = [figure for path, figure in fields if words <= stems(" ".join(path))][:MOST_AT_HAND]
    amounts = [*named, sum(named), *(one + other for one, other in combinations_with_replacement(named, 2))]
    return bool(named) and not any(
        abs(figure * scale - amount * times) <= 0.5
        for figure in value.readings
        for scale in ((1, 100) if value.unit == "$" else (1,))
        for amount in amounts
        for times in range(1, SMALL)
    )


def not_the_one_agreed(used: Collection[str], sources: Sources) -> str:
    """Describes an action that leaves out what the user has just agreed to, and uses another of its kind."""
    passages = sources.prompt.passages
    if [one.role for one in passages[-2:]] != ["assistant", "user"]:
        return ""
    question, answer = passages[-2].text, passages[-1].text
    if not _YES.match(answer) or _MORE_THAN_YES.search(answer):
        return ""
    named = {one.text for one in values_in(question) if one.kind == "id"}
    for identifier in used:
        if identifier.lower() not in f"{question} {answer}".lower():
            fields = sources.fields_with(identifier)
            alike = [one for one in named if fields & sources.fields_with(one)]
            if len(alike) == 1 and alike[0] not in used:
                return f"the user agreed to {alike[0]}, and it acts on {identifier}"
    return ""
