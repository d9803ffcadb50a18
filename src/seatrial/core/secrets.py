"""Hides values that are known to be secret. Each subject finds its own."""

import re
from collections.abc import Iterable


def hide(values: Iterable[str], text: str, mark: str) -> str:
    """The longest first, since one may begin with another; and in one pass, since one may be in the mark."""
    present = sorted((value for value in values if value and value in text), key=len, reverse=True)
    return re.sub("|".join(map(re.escape, present)), lambda _: mark, text) if present else text
