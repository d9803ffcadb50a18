"""The faults, as data. Each place that can run one has an injector for it."""

from typing import NamedTuple

from seatrial.core.plan import Frozen, Occasion


class Kind(NamedTuple):
    occasion: Occasion
    whole_node: bool = False
    """It takes every pod of the target that shares the victim's node."""
    everyone: bool = False
    """It takes the other workloads' pods there too."""
    model_only: bool = False


KINDS = {
    "crash": Kind("sudden"),
    "forced-delete": Kind("sudden"),
    "node-pods-delete": Kind("sudden", whole_node=True, everyone=True),
    "node-loss": Kind("sudden", whole_node=True, everyone=True, model_only=True),
    "graceful-delete": Kind("planned"),
    "rolling-restart": Kind("planned"),
    "eviction": Kind("planned", whole_node=True),
    "drain": Kind("planned", whole_node=True),
    "deploy": Kind("start"),
}
ON_CLUSTERS = [name for name, kind in KINDS.items() if not kind.model_only]
CHOOSABLE = [name for name, kind in KINDS.items() if kind.occasion != "start"]


class Aim(Frozen):
    """A fault's parameters."""

    labels: dict[str, str] | None = None
    """Only the target's pods with these labels can be victims."""
    container: str | None = None
    """Which one crashes; by default, the one behind the Service."""
