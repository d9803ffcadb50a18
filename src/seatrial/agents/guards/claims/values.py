"""Finds the values in a text: dates, times, identifiers and figures, each in a form that can be compared."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Kind = Literal["date", "time", "id", "figure"]
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS_BEFORE = (0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335)
DAYS_IN_A_YEAR = 366
_MONTH = (
    r"(?i:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?(?!\w|[:.]\d)"
_DAYS = rf"{_DAY}(?:(?: and | or | to | ?[-\u2013] ?){_DAY}(?! ?[AaPp][Mm]))?"
_YEAR = r"(?:,? \d{4}\b)?"
_VALUE = re.compile(
    rf"""(?<!\w)(?:
      (?P<iso>\d{{4}}[-/][01]?\d[-/][0-3]?\d(?!\d))(?:T(?P<then>\d\d:\d\d)[\d:.]*Z?)?
    | (?P<written>(?-x:{_MONTH} {_DAYS}{_YEAR}|{_DAYS} (?:of )?{_MONTH}{_YEAR}))
    | (?P<numeric>[0-3]?\d[/.-][0-3]?\d[/.-]\d{{4}}\b|[0-3]?\d/[0-3]?\d/\d\d\b)
    | (?P<time>[0-2]?\d(?::\d\d){{1,2}}(?:\ ?[AaPp]\.?[Mm]\b)?|[01]?\d\ ?[AaPp]\.?[Mm]\b)
    | (?P<id>[\w.+-]{{1,64}}@[\w-]{{1,64}}(?:\.[\w-]{{1,64}}){{1,4}}
        | \d{{1,4}}(?:-\d{{2,6}}){{2,5}}\b
        | (?!\d+(?:-?[a-z]+|[KMB])?\b)(?=[\w-]{{0,80}}\d)[A-Za-z0-9][\w-]{{1,80}}(?<!-)
        | [A-Z]{{5,12}}\b
        | \d{{16,}})
    | (?P<figure>\d{{1,3}}(?:[,.]\d{{3}}){{1,4}}(?:[.,]\d{{1,9}})?(?!\d)
        | \d{{1,15}}(?:\.\d{{1,20}}|,\d\d?(?![\d,]))?)
    )""",
    re.VERBOSE | re.ASCII,
)
_CURRENCY = "$€£¥₹"
_UNIT = re.compile(
    r"(?:(?: to | or | ?[-\u2013] ?)\d+)?[ -]?(?:business |working |calendar )?"
    r"(%|(?:percent|dollar|euro|pound|usd|eur|gbp|minute|hour|day|week|month|year)(?=s?\b))",
    re.IGNORECASE,
)
_SAME_UNIT = {"percent": "%"} | dict.fromkeys(("dollar", "euro", "pound", "usd", "eur", "gbp"), "$")


class Value(NamedTuple):
    kind: Kind
    text: str
    readings: tuple[float, ...]
    """What it may mean: a figure, a day of the year, or a minute of the day. 1,250 and 05/06 have two."""
    start: int
    unit: str = ""
    """`$` for any currency, `%`, or a unit of time."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def values_in(text: str) -> Iterator[Value]:
    for found in _VALUE.finditer(text):
        start = found.start()
        if figure := found["figure"]:
            yield Value("figure", figure, _figure(figure), start, _unit(text, start, found.end()))
        elif found["id"]:
            yield Value("id", found[0], (), start)
        elif found["time"]:
            yield Value("time", found[0], _time(found[0]), start)
        elif found["iso"]:
            _, month, day = map(int, re.split("[-/]", found["iso"]))
            yield Value("date", found["iso"], _days((month, day)), start)
            if found["then"]:
                yield Value("time", found["then"], _time(found["then"])[:1], found.start("then"))
        elif found["numeric"]:
            one, other, _ = map(int, re.split("[-/.]", found[0]))
            yield Value("date", found[0], _days((one, other), (other, one)), start)
        else:
            name = re.findall(_MONTH, found[0])[0]
            for number in re.findall(r"\b\d\d?(?!\d)", found[0]):
                yield Value(
                    "date", found[0], _days((_MONTHS.index(name[:3].lower()) + 1, int(number))), start
                )


def _days(*dates: tuple[int, int]) -> tuple[float, ...]:
    """The year is left out, since people and models often leave it out."""
    return tuple(_DAYS_BEFORE[month - 1] + day for month, day in dates if 1 <= month <= 12)


def day_of_month(day_of_year: float) -> float:
    return day_of_year - max((before for before in _DAYS_BEFORE if before < day_of_year), default=0)


def _time(text: str) -> tuple[float, ...]:
    hour, minute = [*map(int, re.findall(r"\d+", text)), 0][:2]
    if half := re.search("[ap]", text.lower()):
        return ((hour % 12 + 12 * (half[0] == "p")) * 60 + minute,)
    # 3:30 may be in the afternoon, and 03:30 may not.
    hours = (hour, hour + 12) if text[1] == ":" or 10 <= hour <= 12 else (hour,)
    return tuple(one % 24 * 60 + minute for one in hours)


def _figure(text: str) -> tuple[float, ...]:
    readings = []
    for point, separator in (".,", ",."):
        if re.fullmatch(rf"\d+(?:[{separator}]\d{{3}})*(?:[{point}]\d+)?", text):
            readings.append(float(text.replace(separator, "").replace(point, ".")))
    return tuple(dict.fromkeys(readings))


def _unit(text: str, start: int, end: int) -> str:
    if any(sign in text[max(start - 1, 0) : start] + text[end : end + 2] for sign in _CURRENCY):
        return "$"
    unit = found[1].lower() if (found := _UNIT.match(text, end)) else ""
    return _SAME_UNIT.get(unit, unit)


def stems(text: str) -> frozenset[str]:
    """The words of a label or a field's name, cut so that `Unit prices` and `unitPrice` have the same."""
    words = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{3,}", text)
    return frozenset(word.lower().removesuffix("s")[:5] for word in words)


def is_a_slip(one: str, other: str) -> bool:
    """Whether they differ only by one character, or by the order of two."""
    if len(one) != len(other):
        return False
    differences = [(a, b) for a, b in zip(one, other, strict=True) if a != b]
    return len(differences) == 1 or (len(differences) == 2 and differences[0] == differences[1][::-1])
