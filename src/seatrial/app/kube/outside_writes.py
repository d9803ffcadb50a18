"""Whether a journey's writes could reach something outside the copy, which needs the user's consent."""

from seatrial.app.config import Config
from seatrial.core.plan import Plan
from seatrial.kube.probes.choice import probes_of


def may_write_outside(config: Config, plan: Plan | None) -> bool:
    saved = (probe.journey for probe in probes_of(plan.steady_states if plan else ()).values())
    if not any(one and one.may_change_something for one in (*config.journeys.values(), *saved)):
        return False
    # A prepared namespace may have policies of its own that let calls out.
    is_fence_unsure = not config.lab and (config.allow_egress or config.namespace)
    return bool(config.allowed_destinations or is_fence_unsure)
