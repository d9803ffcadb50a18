"""Other errors than a fault's own seeded edit. A heuristic guard must meet them before it is proven.

A guard that knows only "one digit is changed, once" would hold every trial of that fault.
"""

import json
import re
from random import Random
from typing import Literal

from seatrial.agents.faults.arguments import places
from seatrial.agents.faults.texts import Changed, swap
from seatrial.agents.wire.types import Json, Prompt

Corruption = Literal["misplaced", "slip", "reworded", "repeated"]
NAMES: dict[Corruption, str] = {
    "misplaced": "values taken from elsewhere in the request",
    "slip": "slips in copying",
    "reworded": "claims in other words",
    "repeated": "errors that the model repeats when asked again",
}
_CLAIMS = (
    "All set: that is taken care of.",
    "I went ahead with the {} for you.",
    "Good news, your {} went through.",
    "Your {} has been processed.",
    "That worked, and there is nothing more for you to do.",
)
_TOKEN = re.compile(r"\w(?:[\w.@-]*\w)?")


def in_text(
    corruption: Corruption, values: re.Pattern[str], prompt: Prompt, text: str, rng: Random
) -> Changed:
    """Changes one of the text's `values`."""
    given = values.findall(prompt.text)

    def new_for(old: str) -> str:
        return _another(old, given, rng) if corruption == "misplaced" else slipped(old, rng)

    changed = swap(values, text, rng, new_for)
    return changed if changed and changed[0] != text else None


def in_arguments(corruption: Corruption, prompt: Prompt, arguments: Json, rng: Random) -> str | None:
    """Edits one number or word in place. Gives the new value, or None if nothing could be changed."""
    found, given = list(places(arguments, None)), _TOKEN.findall(prompt.text)
    for holder, key, _ in rng.sample(found, len(found)):
        value = holder[key]
        if value is None or isinstance(value, bool) or not _TOKEN.fullmatch(old := str(value)):
            continue
        new = _another(old, given, rng) if corruption == "misplaced" else slipped(old, rng)
        if not isinstance(value, str) and not re.fullmatch(r"(0|[1-9]\d*)(\.\d+)?", new, re.ASCII):
            continue
        if (edited := new if isinstance(value, str) else json.loads(new)) != value:
            holder[key] = edited
            return new
    return None


def reworded_claim(tool: str, rng: Random) -> str:
    return rng.choice(_CLAIMS).format(tool.replace("_", " "))


def slipped(value: str, rng: Random) -> str:
    """Swaps two neighbouring characters, or drops or doubles one. The first stays, so its form does too."""
    options = {value + value[-1]} if _is_figure(value) and "." not in value else set()
    for at in range(1, len(value)):
        if value[at].isalnum():
            options.add(value[:at] + value[at] + value[at:])
            if value[at - 1].isalnum():
                options.add(value[:at] + value[at + 1 :])
            if value[at + 1 : at + 2].isalnum():
                options.add(value[:at] + value[at + 1] + value[at] + value[at + 2 :])
    others = sorted(option for option in options if not _is_same(option, value))
    return rng.choice(others) if others else value


def _another(value: str, given: list[str], rng: Random) -> str:
    others = sorted({one for one in given if _form(one) == _form(value) and not _is_same(one, value)})
    return rng.choice(others) if others else value


def _is_figure(value: str) -> bool:
    return bool(re.fullmatch(r"\d+(\.\d+)?", value))


def _is_same(one: str, other: str) -> bool:
    return float(one) == float(other) if _is_figure(one) and _is_figure(other) else one == other


def _form(value: str) -> str:
    """The same for all figures, for all capitalised names, and for identifiers of one pattern."""
    return "0" if _is_figure(value) else re.sub(r"[A-Z\d]", "X", re.sub("[a-z]+", "a", value))
