"""Dates, times and periods. A model may work them out from words such as "tomorrow"."""

import re

from seatrial.agents.guards.claims.sources import Sources, readings
from seatrial.agents.guards.claims.statements import Statement
from seatrial.agents.guards.claims.values import DAYS_IN_A_YEAR, Value, day_of_month, values_in

_ONE_DAY = re.compile(
    r"\b(tomorrow|yesterday|overnight|(next|following|previous|a|one) day"
    r"|day (after|before)|later|earlier)\b",
    re.IGNORECASE,
)
_ANY_DAY = re.compile(
    r"\b((mon|tues|wednes|thurs|fri|satur|sun)day|week(end)?|month|quarter|year|days|nights|flexible"
    r"|(any|other|another|different|alternative) (day|date))s?\b",
    re.IGNORECASE,
)
_WHOLE_MONTH = re.compile(
    r"\b(January|February|March|April|May|June|July|August|September|October|November|December|Q[1-4])\b"
    r"(?!,? \d\d?(?!\d)| I\b)"
)
_ANY_TIME = re.compile(
    r"\b(noon|midday|midnight|morning|afternoon|evening|tonight|o'clock|hours?|minutes?|half|time ?zone"
    r"|local time|at \d\d?\b(?! ?[ap]m|:))\b",
    re.IGNORECASE,
)
_DEADLINE = re.compile(r"\b(within|up to|last|next|valid for)( the)? (\d+( to | or |-))?$", re.IGNORECASE)
_IN_HOURS = {"minute": 1 / 60, "hour": 1, "day": 24, "week": 168, "month": 720, "year": 8640}


def asks_for_another_day(sources: Sources) -> bool:
    return any(words.search(sources.asked) for words in (_ONE_DAY, _ANY_DAY))


def date_is_made_up(value: Value, statement: Statement, sources: Sources) -> bool:
    known = sources.moments["date"]
    # With no date in the request, the model goes by its own calendar.
    if not known or not value.readings or known.intersection(value.readings):
        return False
    if (
        _ANY_DAY.search(sources.asked)
        or _WHOLE_MONTH.search(sources.asked)
        or _ANY_DAY.search(statement.text)
    ):
        return False
    bare_days = re.findall(r"\b(\d\d?)(?:st|nd|rd|th\b|/\d)|\d/(\d\d?)\b", sources.asked)
    if {int(one or other) for one, other in bare_days} & set(map(day_of_month, value.readings)):
        return False
    if any(day + 1 in value.readings for day in readings(values_in(sources.asked), "date")):
        return False
    # What begins at a time on one day may end on the next.
    has_a_time = any(one.kind == "time" for one in statement.values)
    if has_a_time or _ONE_DAY.search(sources.asked) or _ONE_DAY.search(statement.text):
        return not any((day - one + 1) % DAYS_IN_A_YEAR <= 2 for day in value.readings for one in known)
    return True


def time_is_made_up(value: Value, statement: Statement, sources: Sources) -> bool:
    known = sources.moments["time"]
    # A day's first and last minutes bound a search.
    if not known or {*known, 0, 24 * 60 - 1}.intersection(value.readings):
        return False
    has_durations = any(re.search("duration|minutes", key) for one in sources.records for key in one.fields)
    return not (has_durations or _ANY_TIME.search(sources.asked) or _ANY_TIME.search(statement.text))


def is_a_period(value: Value) -> bool:
    return value.unit in _IN_HOURS


def period_is_made_up(value: Value, statement: Statement, sources: Sources) -> bool:
    """Only a limit is checked, as in "within 30 days". Other periods are often worked out from two dates."""
    if not _DEADLINE.search(statement.before(value)):
        return False
    stated = {reading * _IN_HOURS[value.unit] for reading in value.readings}
    periods = [one for one in sources.values if is_a_period(one)]
    if any(reading * _IN_HOURS[one.unit] in stated for one in periods for reading in one.readings):
        return False
    # The unit may be in a field's name, or the period may be written in words.
    if re.search(rf"\b(a|an|one|two|three|four|five|six|seven|ten) {value.unit}", sources.folded):
        return False
    return not (re.search(rf'{value.unit}s?\w*"', sources.folded) and sources.figures & set(value.readings))
