"""Sets a workload's replicas from the load on each pod. The traffic itself is assumed, and steady."""

import math
from collections.abc import Callable

from seatrial.kube.model import timings
from seatrial.kube.model.world import Group, Steps, World

TOLERANCE = 0.1


def at_rest(world: World, group: Group) -> int:
    return _bounded(group, math.ceil(world.site.outlook.demand(group.blueprint)))


def run(world: World, group: Group, rescaled: Callable[[Group], None]) -> Steps:
    advice = [(world.now, group.desired)]
    yield world.wait((0.0, timings.AUTOSCALER_PERIOD))
    # At no replicas it is switched off.
    while group.desired:
        advice.append((world.now, _advise(world, group)))
        advice = [(at, count) for at, count in advice if at > world.now - timings.AUTOSCALER_MEMORY]
        # It grows by at most double or four pods, and shrinks only to the most that it lately advised.
        grown = min(advice[-1][1], max(2 * group.desired, group.desired + 4))
        wanted = _bounded(group, max(grown, min(group.desired, max(count for _, count in advice))))
        if wanted != group.desired:
            group.desired = wanted
            rescaled(group)
        yield world.wait(timings.AUTOSCALER_PERIOD)


def _advise(world: World, group: Group) -> int:
    demand = world.site.outlook.demand(group.blueprint)
    pods, ready = sum(pod.active for pod in group.pods), sum(pod.ready for pod in group.pods)
    if not ready:
        return group.desired
    # Pods that are not ready count as idle before it scales up, so that a start does not ask for more.
    load = demand / pods if demand > ready else demand / ready
    if abs(load - 1) <= TOLERANCE or (demand > ready and load < 1):
        return group.desired
    return math.ceil(demand)


def _bounded(group: Group, count: int) -> int:
    workload = group.blueprint.workload
    assert workload.autoscaler
    return min(
        max(count, workload.replicas or 1, group.floor), int(workload.autoscaler["spec"]["maxReplicas"])
    )
