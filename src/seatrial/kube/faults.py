"""The faults, as data. Each place that can run one has an injector for it."""

from typing import Literal, NamedTuple

from pydantic import Field

from seatrial.core.plan import Frozen, Occasion


class Kind(NamedTuple):
    occasion: Occasion
    whole_node: bool = False
    """It takes every pod of the target that shares the victim's node."""
    many_nodes: bool = False
    everyone: bool = False
    """It takes the other workloads' pods there too."""
    cordons: bool = False
    only_on: Literal["model", "cluster"] | None = None


KINDS = {
    "crash": Kind("sudden"),
    "forced-delete": Kind("sudden"),
    "node-pods-delete": Kind("sudden", whole_node=True, everyone=True),
    "zone-pods-delete": Kind("sudden", many_nodes=True),
    "node-loss": Kind("sudden", whole_node=True, everyone=True, only_on="model"),
    "graceful-delete": Kind("planned"),
    "rolling-restart": Kind("planned"),
    "eviction": Kind("planned", whole_node=True),
    "drain": Kind("planned", whole_node=True, cordons=True),
    "node-rotation": Kind("planned", whole_node=True, many_nodes=True, cordons=True),
    "dependency-off": Kind("sudden", only_on="cluster"),
    "reapply": Kind("planned"),
    "deploy": Kind("start"),
}


class Check(NamedTuple):
    """A scenario that is judged by a gauge, since failed requests would not show its harm."""

    fault: str
    gauge: str
    at_most: float = 0


CHECKS = {
    "dependency-off": Check("dependency-off", "restarts"),
    "reapply": Check("reapply", "stops"),
    "recovery-time": Check("graceful-delete", "held-back", at_most=30),
    "data-loss": Check("graceful-delete", "lost-data"),
}
ON_CLUSTERS = [name for name, kind in KINDS.items() if kind.only_on != "model"]
ON_THE_MODEL = [name for name, kind in KINDS.items() if kind.only_on != "cluster"]
CHOOSABLE = [name for name, kind in KINDS.items() if kind.occasion != "start" and name not in CHECKS]
"""Those that can be aimed at any workload, and combined."""


def runnable(faults: set[str], nodes: int) -> set[str]:
    """To empty the only node leaves the pods nowhere to go, which says nothing of the manifests."""
    return {name for name in faults if nodes > 1 or not (KINDS[name].cordons or name == "node-loss")}


class Aim(Frozen):
    """A fault's parameters."""

    labels: dict[str, str] | None = None
    """Only the target's pods with these labels can be victims."""
    container: str | None = None
    """Which one crashes; by default, the one behind the Service."""
    seconds: float = Field(default=40, gt=0, le=86_400)
    """How long dependencies stay off."""
