"""Guesses which of a chart's values bring about a change. Only rendering can confirm one."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from seatrial.core.errors import InputError
from seatrial.kube.fields import Body
from seatrial.kube.manifests.read import load_yaml
from seatrial.kube.projects.changes import Gap, Steps, at

MOST_GUESSES = 40
Knobs = dict[Steps, Any]
_USE = re.compile(r"\.Values((?:\.\w+)+)")
_TOO_WIDE = ("spec", "template", "containers", "metadata")
_ALSO_CALLED = {
    "replicas": "replica",
    "poddisruptionbudget": "pdb",
    "topologyspreadconstraints": "topologyspread",
}


def leaves(value: Any, steps: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    """Every key, with those that hold others."""
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield (*steps, key), inner
        yield from leaves(inner, (*steps, key))


def knobs_of(files: Mapping[str, bytes]) -> Knobs:
    """Those in the values, and those that only the templates name. A dependency's stand under its name."""
    knobs: Knobs = {}
    for name in sorted(files, key=lambda name: -name.count("/")):
        parts = PurePosixPath(name).parts
        prefix = tuple(parts[place + 1] for place in range(0, len(parts) - 2, 2) if parts[place] == "charts")
        if parts[2 * len(prefix)] == "templates":
            for use in _USE.findall(files[name].decode(errors="replace")):
                knobs.setdefault((*prefix, *use.split(".")[1:]), None)
        elif parts[2 * len(prefix) :] == ("values.yaml",):
            try:
                knobs |= leaves(load_yaml(files[name], name), prefix)
            except InputError:
                continue
    return knobs


def guesses(gap: Gap, wanted: Body | None, knobs: Knobs) -> list[Knobs]:
    """Each is a set of values to try. Those whose names share most with the object's come first."""
    words = set(re.findall(r"[a-z0-9]+", f"{gap.of[2]} {' '.join(map(str, gap.steps))}".lower()))
    found = list(_for_a_field(gap, wanted, knobs) if gap.steps else _for_an_object(gap, knobs))

    def likeness(guess: Knobs) -> int:
        return -len(words & set(re.findall(r"[a-z0-9]+", " ".join(map(str, next(iter(guess)))).lower())))

    return sorted(found, key=likeness)[:MOST_GUESSES]


def _named(knobs: Knobs, name: str) -> list[Steps]:
    names = (name.lower(), _ALSO_CALLED.get(name.lower(), name.lower()))
    return [steps for steps in knobs if any(one in str(steps[-1]).lower() for one in names)]


def _for_a_field(gap: Gap, wanted: Body | None, knobs: Knobs) -> Iterator[Knobs]:
    """A knob may hold the field, what is around it, or all that is in it."""
    steps = gap.steps
    while isinstance(value := at(wanted, steps), dict) and len(value) == 1:
        steps = (*steps, *value)
    for end in range(len(steps), 0, -1):
        if isinstance(name := steps[end - 1], str) and name not in _TOO_WIDE:
            yield from ({knob: at(wanted, steps[:end])} for knob in _named(knobs, name))
    # Whatever it is called, it may be the one that holds the present value.
    if gap.now is not None and not isinstance(gap.now, bool):
        for knob, value in knobs.items():
            if str(value) == str(gap.now):
                yield {
                    knob: str(gap.wanted)
                    if isinstance(value, str) and isinstance(gap.wanted, int)
                    else gap.wanted
                }


def _for_an_object(gap: Gap, knobs: Knobs) -> Iterator[Knobs]:
    spec = {key: value for key, value in (at(gap.wanted, ("spec",)) or {}).items() if key != "selector"}
    for knob in _named(knobs, gap.of[0]) if spec else ():
        switches = {(*knob, switch): True for switch in ("enabled", "create") if (*knob, switch) in knobs}
        fields = {(*knob, key): value for key, value in spec.items()}
        # A default for the other way of writing a budget would be rendered as well.
        rivals = {(*knob, "minAvailable"): ""} if knobs.get((*knob, "minAvailable")) else {}
        yield from [switches] * bool(switches)
        yield switches | fields | rivals
