"""Adds an adviser's repairs to those that a target carries already."""

from collections.abc import Sequence

from seatrial.core.finding import Repair, keys_of

_PLACE = ("file", "object", "path")


def added_to(standing: Sequence[Repair], more: Sequence[Repair]) -> list[Repair]:
    """The proof of the result covers the findings of both, so a new repair may take an old one's place."""
    kept = [old for old in standing if old.corrects or not any(_replaces(new, old) for new in more)]
    return kept + [new for new in more if new.key not in keys_of(kept)]


def _replaces(new: Repair, old: Repair) -> bool:
    """A step of the catalogue replaces one of its kind. An edit replaces one whose text lies within its own.

    Edits refer to the original text, so there is no other way to change the same lines twice.
    """
    if new.kind != old.kind or not new.is_free_edit:
        return new.kind == old.kind
    is_same_place = all(new.params.get(key) == old.params.get(key) for key in _PLACE)
    old_text, new_text = (str(one.params.get("old", "")) for one in (old, new))
    # Setting the end of a list appends to it, and replaces nothing.
    appends = str(old.params.get("path", "")).endswith("/-")
    return is_same_place and not appends and (old_text in new_text if old_text else not new_text)
