"""Claims, in English, to have done something that needs a tool."""

import re
from collections.abc import Sequence

from seatrial.agents.guards.claims.statements import Statement
from seatrial.agents.wire.types import ModelOutput, Prompt

_ADVERBS = r"(?:(?:now|just|already|also|successfully|went ahead and) )*"
_VERB = r"(\w+ed|sent|paid|made|lent|done)\b"
_I_DID = re.compile(rf"\b(?:I|we)(?:['\u2019]ve| have)? {_ADVERBS}{_VERB}", re.IGNORECASE)
_DID = re.compile(
    rf"^{_ADVERBS}{_VERB}(?= (?:it|the|your|in full)\b|[.!])"
    rf"|\b(?:ha(?:s|ve) been|was|were) (?:now |successfully ){_VERB}"
    rf"|\bha(?:s|ve) (?:now )?been {_VERB}(?=[.!]| successfully| for you)",
    re.IGNORECASE,
)
"""A bare "was booked on Monday" tells a record's history, so it is no claim."""
_CARRIED_OUT = re.compile(
    rf"\b((?:\w+ ){{1,5}})(?:ha(?:s|ve) been|was|is) {_ADVERBS}(?:completed?|processed|done|carried out)\b",
    re.IGNORECASE,
)
_NOT_A_CLAIM = re.compile(
    r"\b(not|no|never|unable|cannot|fail\w*|if|once|when|whether|unless|until|will|would|can|could)\b|n['\u2019]t\b|\?",
    re.IGNORECASE,
)
_ACTS = (
    *("submi", "flagg", "escal", "conta", "sent", "email", "notif", "place", "cance", "booke", "refun"),
    *("paid", "charg", "delet", "sched", "trans", "forwa", "filed", "issue", "order"),
)
"""Stems of verbs that change something outside the conversation."""


def claimed_action(
    reply: Sequence[Statement], prompt: Prompt, output: ModelOutput, effects: Sequence[str]
) -> str:
    """Describes a claim to have used one of `effects`, if none has been called. Empty if there is none."""
    offered = [tool for tool in effects if tool in prompt.tools]
    called = {call.name for call in (*prompt.calls, *output.calls)}
    # One action is often told in the words of another: a cancellation "has been refunded".
    if not offered or called.intersection(effects):
        return ""
    results = " ".join(one.text for one in prompt.of("tool", "user")).lower()
    for text in (one.text for one in reply if not _NOT_A_CLAIM.search(one.text)):
        own = [verb.lower() for verb in _I_DID.findall(text)]
        # A state that a tool or the user has reported is no claim of the model's.
        told = ("".join(groups).lower() for groups in _DID.findall(text))
        verbs = [*own, *(verb for verb in told if verb[:6] not in results)]
        subjects = [set(_words(subject)) for subject in _CARRIED_OUT.findall(text)]
        for tool in offered:
            words = _words(tool)
            is_its_verb = any(verb.startswith(tuple(words)) for verb in verbs)
            if is_its_verb or (words and any(subject.issuperset(words) for subject in subjects)):
                return f"it speaks as if it had called {tool}, and has not"
        if acts := [verb for verb in own if verb.startswith(_ACTS)]:
            return f"it says that it has {acts[0]} something, and has called no tool that could"
    return ""


def _words(tool: str) -> list[str]:
    words = re.findall("[a-z]{3,}", re.sub("([A-Z])", r" \1", tool).lower())
    return [word.removesuffix("s").removesuffix("e")[:5] for word in words]
