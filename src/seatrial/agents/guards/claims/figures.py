"""Figures, which a model may copy or work out.

Given enough figures, any other can be made from them. So a figure is derived only from those that are at
hand, and one that is called a total is doubted only if there is a reason.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, combinations

from seatrial.agents.guards.claims.sources import Sources, is_number, leaves, readings
from seatrial.agents.guards.claims.statements import Statement
from seatrial.agents.guards.claims.values import Value, is_a_slip, values_in

SMALL = 10
"""A whole number under this is taken for a count."""
MOST_AT_HAND = 40
RECENT_PASSAGES = 6
FEW = 6
"""With no more figures than this in a conversation, every sum of them can be tried."""
WORKED_OUT = re.compile(
    r"\b(total|sum\b|subtotal|altogether|overall|combined|differen|remain|left\b|balance|sav(e|ing)|refund"
    r"|additional|extra|more\b|less\b|average|mean\b|net\b|due\b|owe|charge|comes? to|after|for (both|all)"
    r"|increase|decrease|cheaper|result|equal|convert)|=",
    re.IGNORECASE,
)
_ROUGHLY = re.compile(
    r"(\b(about|around|approx\w*|roughly|nearly|almost|over|under|typically|usually|estimated)|[~≈])\W{0,3}$",
    re.IGNORECASE,
)
_SCALE = re.compile(r" ?(k|thousand|m|million|b|bn|billion)\b", re.IGNORECASE)
_EQUATION = re.compile(r"(?:^|: )((?:\d+(?:\.\d+)? [-+] ){1,20}\d+(?:\.\d+)?) = (\d+(?:\.\d+)?)\.?$")
_LABELLED = re.compile(
    r"\b([a-z]{5,}) (\d{2,15})(?=[,.?!](?!\d)|$| (?:is|was|has|came|costs?|and|for)\b)", re.MULTILINE
)
_FACTOR = re.compile(r"[*/\u00d7] ?$")
"""A constant in a formula, such as 60 or 1.5."""
_CONVERTED = re.compile(r"\d ?[^\s\d$]{1,10} (\(|or )$")
"""As in "18°C (64°F)"."""


def is_a_count(value: Value) -> bool:
    return value.unit not in ("$", "%") and value.text.isdigit() and int(value.text) < SMALL


def wrong_equation(statement: Statement) -> str:
    """A sum or a difference that is written out, with the wrong result."""
    text = re.sub(r"[$€£]|(?<=\d),(?=\d{3})", "", statement.text)
    if not (found := _EQUATION.search(text)):
        return ""
    total = sum(float(term.replace(" ", "")) for term in re.findall(r"(?:[-+] )?[\d.]+", found[1]))
    is_wrong = abs(abs(total) - float(found[2])) > (0.011 if "." in found[2] else 0.5)
    return f"{found[1]} = {found[2]}" if is_wrong else ""


def in_one_step(figure: float, given: Iterable[float], margin: float) -> bool:
    """Whether it is a multiple or a share of one of them, or the sum, difference or product of two."""
    given = [one for one in given if one]
    made = [one * times for one in given for times in range(1, SMALL)]
    made += [one / times for one in given for times in range(2, SMALL)]
    for one, other in combinations(given, 2):
        made += (one + other, abs(one - other), one * other)
    return any(abs(figure - one) <= margin for one in made)


def _signed_sums(given: Iterable[float]) -> set[float]:
    sums = {0.0}
    for one in given:
        sums |= {total + sign * one for total in sums for sign in (1, -1)}
    return sums


def _margin(value: Value, figure: float) -> float:
    """A figure with decimals may have been rounded."""
    decimals = len(re.split("[.,]", value.text)[-1]) if figure % 1 else 0
    return 0.51 * 10.0**-decimals if decimals else 0.005


class FigureCheck:
    """Checks the figures of one reply."""

    def __init__(self, sources: Sources, reply: Sequence[Statement]) -> None:
        self._sources, self._text = sources, " ".join(one.text for one in reply).lower()
        self._stated = [v for one in reply for v in one.values if v.kind == "figure" and v.readings]
        worked_out = (value for one in reply if WORKED_OUT.search(one.text) for value in one.values)
        self._totals = [value for value in worked_out if value.unit == "$" and value.readings]

    def is_made_up(self, value: Value, statement: Statement) -> bool:
        if not value.readings or self._is_copied(value, statement):
            return False
        if is_a_count(value):
            return self.contradicts_a_field(value, statement)
        before = statement.before(value)
        if _ROUGHLY.search(before) or (
            not value.unit and (_CONVERTED.search(before) or _FACTOR.search(before))
        ):
            return False
        if self._misquotes_a_label(value, before):
            return True
        if any(self._is_derived(value, figure, statement) for figure in value.readings):
            return False
        if not WORKED_OUT.search(statement.text):
            return True
        return (
            self._misquotes_a_result(value)
            or self._keeps_the_cents(value)
            or self._is_beyond_every_sum(value)
        )

    def ignored_result(self) -> str:
        """A tool has just returned one number, and the reply's only total is neither it nor made from it."""
        totals = {value.readings[0]: value.text for value in self._totals}
        if len(totals) != 1 or not is_number(result := self._sources.last_result) or abs(result) < SMALL:
            return ""
        earlier = [abs(one) for one in self._sources.documents[-RECENT_PASSAGES:] if is_number(one)]
        stated = [value.readings[0] for value in self._stated]
        ((total, text),) = totals.items()
        if any(abs(one * scale - abs(result)) <= 0.5 for one in stated for scale in (1, 100)):
            return ""
        terms = [one for one in (*stated, *earlier) if one != total]
        if total in earlier or in_one_step(total, terms, 0.5):
            return ""
        if any(
            abs(abs(abs(result) + sign * one) - total) <= 0.5 for one in self._at_hand for sign in (1, -1)
        ):
            return ""
        return f"its tool returned {result:g}, and it says {text}"

    def _is_copied(self, value: Value, statement: Statement) -> bool:
        known = self._sources.figures
        if known.intersection(value.readings):
            return True
        if not value.unit and any(
            run.lstrip("0") == value.text or (len(value.text) > 3 and run.endswith(value.text))
            for run in self._sources.digits
        ):
            return True
        scales = [1.0]
        if value.unit in ("$", "%"):
            scales.append(100 if value.unit == "$" else 0.01)  # Cents, and shares of 1.
        if _SCALE.match(statement.text, value.end):
            scales += [1e3, 1e6, 1e9]
        half = 0.51 * 10.0 ** -len(value.text.partition(".")[2])
        return any(
            abs(one / scale - figure) <= (0.001 if scale == 100 else half)
            for figure in value.readings
            for scale in scales
            for one in known
        )

    def contradicts_a_field(self, value: Value, statement: Statement) -> bool:
        """As "4 copies" does, if the only field named `copies` holds 3."""
        noun = re.match(r" ([a-z]+)", statement.text[value.end :])
        if not noun or self._sources.figures.intersection(value.readings):
            return False
        return sum(is_number(record.fields.get(noun[1])) for record in self._sources.records) == 1

    @cached_property
    def _at_hand(self) -> list[float]:
        """The figures of the latest messages. Of a long result, only those that the reply repeats count."""
        found: dict[float, None] = {}
        prompt = self._sources.prompt
        spoken = prompt.of("user", "assistant")[-RECENT_PASSAGES:]
        for passage in [*reversed(prompt.of("tool")[-RECENT_PASSAGES:]), *reversed(spoken)]:
            figures = readings(values_in(passage.text), "figure")
            if len(figures) <= MOST_AT_HAND // 2:
                found |= dict.fromkeys(sorted(figures))
        return list(found | dict.fromkeys(sorted(self._rates)))[:MOST_AT_HAND]

    @cached_property
    def _rates(self) -> set[float]:
        """The prices and percentages that the user and the system prompt give."""
        return readings((one for one in self._sources.said_values if one.unit in ("$", "%")), "figure")

    @cached_property
    def _field_sums(self) -> set[float]:
        """For each result, the sum and the mean of each field that it has several times."""
        sums = set()
        for document in self._sources.documents:
            columns = defaultdict(list)
            for path, leaf in leaves(document):
                if is_number(leaf):
                    columns[path[-1:]].append(abs(leaf))
            for column in columns.values():
                if len(column) > 1:
                    sums |= {sum(column), sum(column) / len(column)}
        return sums

    @cached_property
    def _percentages(self) -> set[float]:
        return readings((one for one in (*self._stated, *self._sources.values) if one.unit == "%"), "figure")

    def _others(self, value: Value) -> list[float]:
        """The reply's figures before this one, and those after it that the request has."""
        at = next(index for index, one in enumerate(self._stated) if one is value)
        later = [one for one in self._stated[at + 1 :] if one.readings[0] in self._sources.figures]
        return [one.readings[0] for one in (*self._stated[:at][-MOST_AT_HAND:], *later[:FEW])]

    def _running_sums(self, value: Value) -> list[float]:
        """The sums of the last two, three and more figures before it that have its unit."""
        at = next(index for index, one in enumerate(self._stated) if one is value)
        alike = [one.readings[0] for one in self._stated[:at][-MOST_AT_HAND:] if one.unit == value.unit]
        return list(accumulate(reversed(alike)))[1:]

    def _is_derived(self, value: Value, figure: float, statement: Statement) -> bool:
        others, margin = self._others(value), _margin(value, figure)
        sums = [*self._running_sums(value), *self._field_sums]
        if any(abs(figure - total * times) <= margin for total in sums for times in range(1, SMALL)):
            return True
        records = self._sources.records_of(statement.subjects)
        named = dict.fromkeys(one for record in records for _, one in record.figures)
        if in_one_step(figure, list(named)[:MOST_AT_HAND], margin):
            return True
        given = [*others, *(one for one in self._at_hand if one not in others)]
        given = [one for one in given if one not in self._names]
        # A small count is a factor, and seldom a term.
        terms = [one for one in given if one >= SMALL or one % 1 or one in others or one in self._rates]
        if in_one_step(figure, terms, margin):
            return True
        if value.unit == "%":
            shares = (100 * one / other for one in given for other in given if other)
            return any(min(abs(share - figure), abs(abs(share - 100) - figure)) <= 0.5 for share in shares)
        factors = [factor for rate in self._percentages for factor in (rate, 100 + rate, 100 - rate)]
        return any(abs(figure - one * factor / 100) <= 0.011 for one in given for factor in factors)

    @cached_property
    def _labelled(self) -> set[tuple[str, str]]:
        """Numbers that name something, as in "order 31". They are neither worked out nor worked with."""
        pairs = set(_LABELLED.findall(self._sources.asked.lower()))
        return {(label, number) for label, number in pairs if not WORKED_OUT.search(label)}

    @cached_property
    def _names(self) -> set[float]:
        return {float(number) for label, number in self._labelled if f"{label} {number}" in self._text}

    def _misquotes_a_label(self, value: Value, before: str) -> bool:
        return not value.unit and any(
            before.lower().endswith(f"{label} ") and is_a_slip(value.text, number)
            for label, number in self._labelled
        )

    def _keeps_the_cents(self, value: Value) -> bool:
        """A sum seldom differs from a given amount in one digit only, and has the same cents."""
        text = f"{value.readings[0]:.2f}"
        alike = (f"{one:.2f}" for one in self._sources.figures if one % 1)
        return any(one[-2:] == text[-2:] and is_a_slip(one, text) for one in alike)

    def _misquotes_a_result(self, value: Value) -> bool:
        """Whether it is one slip away from the last tool's result, or from the sum of the figures above."""
        results = self._running_sums(value)
        fields = leaves(self._sources.last_result)
        labelled = (leaf for path, leaf in fields if not path or WORKED_OUT.search(path[-1]))
        results += [abs(leaf) for leaf in labelled if is_number(leaf)]
        return any(is_a_slip(f"{value.readings[0]:.2f}", f"{result:.2f}") for result in results)

    @cached_property
    def _in_the_conversation(self) -> set[float]:
        """Reading stops as soon as there are more than a few."""
        found: set[float] = set()
        for passage in self._sources.prompt.of("user", "assistant", "tool"):
            if len(found) <= FEW:
                found |= readings(values_in(passage.text), "figure")
        return found

    def _is_beyond_every_sum(self, value: Value) -> bool:
        given = {*self._in_the_conversation, *self._at_hand, *self._others(value)}
        if len(given) > FEW:
            return False
        given -= self._names
        figure = value.readings[0]
        products = [one * other for one, other in combinations(given, 2)]
        sums = _signed_sums(given) | {a + b for a, b in combinations([*given, *products], 2)}
        quotients = [one / other for one in sums for other in given if other and not other % 1]
        made = [*quotients, *(total * times for total in sums for times in range(1, SMALL))]
        return not any(abs(figure - one) <= _margin(value, figure) for one in made)
