"""The injector for each fault on a cluster."""

from collections.abc import Awaitable, Callable

from seatrial.kube.cluster.injectors import (
    crash,
    dependency_off,
    deploy,
    drain,
    eviction,
    forced_delete,
    graceful_delete,
    node_pods_delete,
    node_rotation,
    reapply,
    rolling_restart,
    zone_pods_delete,
)
from seatrial.kube.cluster.injectors.scene import Scene

INJECTORS: dict[str, Callable[[Scene], Awaitable[None]]] = {
    "crash": crash.inject,
    "forced-delete": forced_delete.inject,
    "node-pods-delete": node_pods_delete.inject,
    "graceful-delete": graceful_delete.inject,
    "rolling-restart": rolling_restart.inject,
    "eviction": eviction.inject,
    "drain": drain.inject,
    "node-rotation": node_rotation.inject,
    "zone-pods-delete": zone_pods_delete.inject,
    "dependency-off": dependency_off.inject,
    "reapply": reapply.inject,
    "deploy": deploy.inject,
}
