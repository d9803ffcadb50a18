"""Identifiers and names, which a model can only copy."""

import re

from seatrial.agents.guards.claims.sources import Sources, folded
from seatrial.agents.guards.claims.statements import Statement
from seatrial.agents.guards.claims.values import is_a_slip

_RANDOM = re.compile(r"[0-9a-f-]{16,}")


def shape(identifier: str) -> str:
    """Equal for identifiers of one kind, such as AB12CD and 9XYZ04, or ann_lee_12 and bo_wu_34."""
    return re.sub("[A-Z0-9]", "X", re.sub("[a-z]+", "a", identifier))


def is_made_up(identifier: str, sources: Sources) -> bool:
    """It must resemble one that the request has. Otherwise it may be general knowledge, such as IPv6."""
    if (plain := folded(identifier)) in sources.folded:
        return False
    if "@" in identifier:
        return not re.search(r"@example\.\w+$", plain) or "@example." in sources.folded
    # A model may join what it was given in parts, or write it with other separators.
    parts = re.split("[-_]", plain) if re.search("[-_]", plain) else re.findall(r"\d+|\D+", plain)
    if re.search(r"[\W_]{0,2}".join(map(re.escape, parts)), sources.folded):
        return False
    if re.search("[-_]", plain) and all(
        part in (sources.digits if part.isdigit() else sources.folded) for part in parts
    ):
        return False
    if re.fullmatch(r"[\d-]{10,15}", identifier):
        return True
    if identifier.isalpha() or _RANDOM.fullmatch(identifier):
        # A word in capitals, or a new random key.
        return any(is_a_slip(identifier, known) for known in sources.ids)
    return len(identifier) > 2 and shape(identifier) in map(shape, sources.ids)


def wrong_surname(statement: Statement, sources: Sources) -> str:
    """A known given name, followed by a name that the request lacks."""
    for first, last in re.findall(r"\b([A-Z][a-z]+) (?=([A-Z][a-z]+)\b)", statement.text):
        if first in sources.given_names and folded(last) not in sources.folded:
            return f"{first} {last}"
    return ""
