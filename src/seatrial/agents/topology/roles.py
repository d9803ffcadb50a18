"""The roles that a system prompt gives its agent: `billing`, from "You are the billing agent for a shop"."""

import re

UNNAMED = "agent"
_INTRODUCTION = re.compile(
    r"\byou(?: are|'re) (?P<article>(?:the|an?|our) )?(?P<role>[\w -]{2,60})", re.IGNORECASE
)
_END_OF_NAME = re.compile(r" (?:who|that|which|and|for|of|in|at|on|with|to|from)\b.*")
_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|once|until|while|whether)\s+$", re.IGNORECASE)
_NO_ROLE = re.compile(
    r"(?:part|one|not|now|here|only|also|able|unable|unsure|sure|free|given|done|responsible|\w+ed|\w+ly)\b"
)
"""How a sentence goes on that describes the agent's situation. It applies where no article comes first."""


def _name_of(introduction: re.Match[str]) -> str:
    words = re.findall(r"\w+", _END_OF_NAME.sub("", introduction["role"].lower()))[:4]
    if len(words) > 1 and words[-1] == UNNAMED:
        words.pop()
    return "-".join(words) or UNNAMED


def roles_in(system: str) -> tuple[str, ...]:
    found = (
        _name_of(one)
        for one in _INTRODUCTION.finditer(system)
        if not _CONDITION.search(system[max(one.start() - 12, 0) : one.start()])
        and (one["article"] or not _NO_ROLE.match(one["role"]))
    )
    return tuple(dict.fromkeys(found))


def first_words_in(system: str) -> tuple[str, ...]:
    """Whatever follows the first "you are". Release 0.1.0 named agents so, and its files still do."""
    found = _INTRODUCTION.search(system)
    return (_name_of(found),) if found else ()
