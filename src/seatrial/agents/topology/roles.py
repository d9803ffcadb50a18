"""The roles that a system prompt gives its agent: `billing`, from "You are the billing agent for a shop"."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

UNNAMED = "agent"
_INTRODUCTION = re.compile(
    r"\byou(?: are|'re) (?P<article>(?:the|an?|our) )?(?P<role>[\w -]{2,60})", re.IGNORECASE
)
_END_OF_NAME = re.compile(r" (?:who|that|which|and|for|of|in|at|on|with|to|from)\b.*")
_ACTIVITY = re.compile(r" \w+ing (?:the|an?) .*")
_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|once|until|while|whether)\s+$", re.IGNORECASE)
_NO_ROLE = re.compile(
    r"(?:(?i:part|one|not|now|here|only|also|able|unable|unsure|sure|free|given|done|responsible)"
    r"|\w+ed|\w+ly|\w+ing (?:the|an?|this|your))\b"
)
"""How a sentence goes on that describes the agent's situation. It applies where no article comes first."""
_CREWAI = re.compile(r"You are (?P<role>[^\n]{1,200}?)\s*\. .*\nYour personal goal is: ", re.DOTALL)
"""CrewAI puts the role first. The backstory follows, and its own "you are" names nobody."""
_ABBREVIATION = re.compile(r"\A(You are (?:Sr|Jr|Dr|Mr|Mrs|Ms|Prof))\.")


def title_in(system: str) -> list[str]:
    """The words of a role that the framework states by itself. Empty for any other prompt."""
    found = _CREWAI.match(_ABBREVIATION.sub(r"\1", system))
    return found["role"].split() if found else []


def _name_from(title: Sequence[str]) -> str:
    words = re.findall(r"\w+", " ".join(title).lower())
    if len(words) > 1 and words[0] in ("the", "a", "an"):
        words.pop(0)
    if len(words) > 1 and words[-1] == UNNAMED:
        words.pop()
    return "-".join(words) or UNNAMED


def _alike_for(words: Sequence[str], other: Sequence[str]) -> int:
    return sum(takewhile(bool, (one == two for one, two in zip(words, other, strict=False))))


def differing_words(title: Sequence[str], other: Sequence[str]) -> tuple[str, str]:
    """What is left of each without their common start and end. Empty if they have neither."""
    start = _alike_for(title, other)
    end = _alike_for(title[start:][::-1], other[start:][::-1])
    if not start + end:
        return "", ""
    return " ".join(title[start : len(title) - end]), " ".join(other[start : len(other) - end])


def without(system: str, texts: Iterable[str]) -> str:
    for text in sorted((text for text in texts if text in system), key=len, reverse=True):
        system = re.sub(rf"(?<!\w){re.escape(text)}(?!\w) ?", "", system)
    return system


def _name_of(role: str) -> str:
    words = re.findall(r"\w+", _END_OF_NAME.sub("", role.lower()))[:4]
    if len(words) > 1 and words[-1] == UNNAMED:
        words.pop()
    return "-".join(words) or UNNAMED


def roles_in(system: str) -> tuple[str, ...]:
    if title := title_in(system):
        return (_name_from(title),)
    found = (
        _name_of(_ACTIVITY.sub("", one["role"]))
        for one in _INTRODUCTION.finditer(system)
        if not _CONDITION.search(system[max(one.start() - 12, 0) : one.start()])
        and (one["article"] or not _NO_ROLE.match(one["role"]))
    )
    return tuple(dict.fromkeys(found))


def first_words_in(system: str) -> tuple[str, ...]:
    """Whatever follows the first "you are". Release 0.1.0 named agents so, and its files still do."""
    found = _INTRODUCTION.search(system)
    return (_name_of(found["role"]),) if found else ()
