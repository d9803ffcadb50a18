"""The `journeys:` block of seatrial.yaml."""

from seatrial.kube.drafts.draft import Drafts
from seatrial.kube.drafts.layout import journey_lines, one_line


def journeys_block(found: Drafts, origin: str) -> str:
    """A reason is an indented comment, so it stays one when the first column loses its `#`."""
    is_all_off = all(draft.reasons for draft in found.drafts)
    lines = [f"# Journeys drafted from {one_line(origin)}."]
    if any(draft.reasons for draft in found.drafts):
        also = ", and from `journeys:`" if is_all_off else ""
        lines.append(
            f"# To keep one that is off, read it, and remove the # from the start of its lines{also}."
        )
    # With nothing under it, the key would be null, which is not valid.
    lines.append("#journeys:" if is_all_off else "journeys:")
    for draft in found.drafts:
        own = journey_lines(draft.name, draft.journey)
        if draft.reasons:
            own = [f"  # Off: {one_line('; '.join(draft.reasons))}.", *(f"#{line}" for line in own)]
        lines += own
    lines += [f"  # {one_line(note)}" for note in found.notes()]
    return "\n".join(lines) + "\n"
