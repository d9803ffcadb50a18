"""What disruption budgets say to an eviction."""

import math

from seatrial.kube.fields import dig
from seatrial.kube.model.blueprint import pods_meant
from seatrial.kube.model.world import Pod, World


def allows(world: World, pod: Pod) -> bool:
    blueprint = pod.group.blueprint
    if not blueprint.workload.budgets or pod.stopping:
        return True
    spec = blueprint.workload.budgets[0]["spec"]
    covered = (w.subject for w in world.site.system.selected(spec.get("selector"), blueprint.home))
    groups = [world.group(subject) for subject in dict.fromkeys([blueprint.subject, *covered])]
    healthy = sum(other.ready for group in groups for other in group.pods)
    fewest, most_down = dig(spec, "minAvailable"), dig(spec, "maxUnavailable")
    if not isinstance(fewest, int):
        # The other forms are shares of the replicas, which only these two kinds have.
        if any(group.blueprint.kind not in ("Deployment", "StatefulSet") for group in groups):
            return False
        expected = sum(group.desired for group in groups)
        if most_down is not None:
            fewest = expected - pods_meant(most_down, expected, math.ceil)
        elif fewest is not None:
            fewest = pods_meant(fewest, expected, math.ceil)
        else:
            return False
    # A pod that is not ready may go as long as the budget is met without it.
    return bool(healthy - pod.ready >= fewest)
