"""A drafted journey, and whether it may run before the user has read it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from seatrial.core.documents import free_name, parse
from seatrial.core.errors import InputError
from seatrial.kube.drafts.layout import journey_lines
from seatrial.kube.journeys import Journey
from seatrial.kube.manifests.read import load_yaml
from seatrial.kube.probes.scripts.journey import READING_METHODS
from seatrial.kube.system.fields import Body

_MOST_NAMED = 4


@dataclass(frozen=True)
class Draft:
    name: str
    journey: Body
    reasons: tuple[str, ...]
    """Why it is commented out. With none, it is active."""


@dataclass
class Drafts:
    drafts: list[Draft] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)
    """The names of journeys that are in use."""
    left_out: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """For each reason, what was left out for it."""

    def add(self, name: str, journey: Body, doubts: Iterable[str] = ()) -> None:
        """Every draft passes here, so none is invalid, and none that writes is active."""
        name = re.sub(r"[^a-z0-9]+", "-", name.lower())[:50].strip("-") or "journey"
        try:
            checked = _as_it_will_be_read(journey)
        except InputError as error:
            self.leave_out(name, str(error))
            return
        reasons = []
        if methods := [step.method for step in checked.steps if step.method not in READING_METHODS]:
            reasons.append(f"it sends {' and '.join(dict.fromkeys(methods))}, which may change data")
        if unset := [one for one in checked.variables if not os.environ.get(one, "").strip()]:
            reasons.append(f"it needs {', '.join(unset)} in the environment")
        free = free_name(name, self.taken)
        self.taken.add(free)
        self.drafts.append(Draft(free, journey, tuple(dict.fromkeys([*reasons, *doubts]))))

    def leave_out(self, what: str, why: str) -> None:
        self.left_out[why].append(what)

    def notes(self) -> list[str]:
        notes = []
        for why, things in self.left_out.items():
            names = [name for name in dict.fromkeys(things) if name]
            listed = ", ".join(names[:_MOST_NAMED]) + (", ..." if len(names) > _MOST_NAMED else "")
            notes.append(f"Left out {len(things)} ({why})" + (f": {listed}" if listed else ""))
        return notes


def _as_it_will_be_read(journey: Body) -> Journey:
    try:
        read = load_yaml("\n".join(journey_lines("draft", journey)).encode(), "draft")["draft"]
    except InputError:
        read = None
    if read != journey:
        raise InputError("it has a value that YAML cannot hold")
    return parse(Journey, read, "not a valid journey")
