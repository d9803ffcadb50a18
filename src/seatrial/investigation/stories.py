"""Proposed incidents, as timed faults that are checked against the system."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from seatrial.core.documents import parse
from seatrial.core.errors import InputError
from seatrial.core.plan import Scenario
from seatrial.investigation.context import KubeContext
from seatrial.investigation.toolbox import Arguments
from seatrial.kube.faults.catalogue import KINDS, TimedFault
from seatrial.kube.faults.params import seconds_of
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.planning.scenarios import PlanBuilder
from seatrial.kube.planning.selection import possible_faults

MOST_FAULTS = 6
LATEST = 600
LENIENT = "lenient"
"""The context in which an answer that an earlier release saved is validated."""


class ProposedFault(Arguments):
    kind: str
    target: str
    after: float = 0
    container: str = ""
    dependency: str = ""
    seconds: float | None = None
    level: float | None = None
    path: str = ""
    _drops_strays: bool = False
    """It was saved by a release that accepted a stray `container` or `dependency`, and must still replay."""

    def model_post_init(self, context: object) -> None:
        self._drops_strays = context == LENIENT

    def refused_selectors(self) -> set[str]:
        selectors = {"container": self.container, "dependency": self.dependency}
        strays = {name for name, value in selectors.items() if value and not self.takes(name)}
        return set() if self._drops_strays else strays

    def takes(self, param: str) -> bool:
        return param in KINDS[self.kind].params.model_fields

    def params(self, usual: Mapping[str, object]) -> dict[str, object]:
        """`level` stands for the fault's main parameter, which keeps the schema short."""
        main = next(
            (name for name in usual if name not in ("seconds", "dependency", "volume", "path")), "level"
        )
        given = {"seconds": self.seconds, main: self.level, "path": self.path or None}
        return {name: value for name, value in given.items() if value is not None}


class Story(Arguments):
    title: str
    faults: list[ProposedFault] = Field(min_length=1)


def allowed_kinds(context: KubeContext, baseline: KubeBaseline) -> list[str]:
    kinds = (
        fault.kind
        for target in baseline.targets
        for fault in possible_faults(context.system, target, baseline, context.settings)
    )
    named = set(context.settings.faults)
    return [kind for kind in dict.fromkeys(kinds) if not named or named & {kind, "all"}]


def scenarios_of(
    stories: Sequence[Story], context: KubeContext, baseline: KubeBaseline, builder: PlanBuilder
) -> list[Scenario]:
    scenarios = []
    for story in stories:
        faults = sorted(story.faults, key=lambda fault: fault.after)
        if len(faults) > MOST_FAULTS or not 0 <= faults[0].after <= faults[-1].after <= LATEST:
            raise InputError(f"a story has at most {MOST_FAULTS} faults, within {LATEST} s")
        timed = [_checked(f, context, baseline)._replace(after=f.after - faults[0].after) for f in faults]
        data = builder.plan([timed], seed=0).scenarios[0].model_dump()
        for written, fault in zip((data["fault"], *data["then"]), faults, strict=True):
            usual, given = written["params"], fault.params(written["params"])
            if extra := (given.keys() - usual.keys()) | fault.refused_selectors():
                raise InputError(f"{fault.kind} takes no {min(extra)}")
            written["params"] = usual | given
            if fault.container and fault.takes("container"):
                written["params"]["container"] = fault.container
            seconds = seconds_of(parse(KINDS[fault.kind].params, written["params"], fault.kind))
            if seconds > LATEST:
                raise InputError(f"a fault lasts at most {LATEST} s")
            data["deadline"] += max(0, seconds - usual.get("seconds", seconds))
            data["name"] += "".join(f", {name} {value}".removesuffix(".0") for name, value in given.items())
        scenarios.append(Scenario.model_validate(data))
    return scenarios


def _checked(fault: ProposedFault, context: KubeContext, baseline: KubeBaseline) -> TimedFault:
    if fault.target not in baseline.targets:
        raise InputError(
            f"the fault hits nothing: {fault.target} is not among {', '.join(baseline.targets[:40])}"
        )
    workload = context.system.workloads[fault.target]
    possible = possible_faults(context.system, fault.target, baseline, context.settings)
    kinds = [kind for kind in allowed_kinds(context, baseline) if any(one.kind == kind for one in possible)]
    if fault.kind not in kinds:
        raise InputError(
            f"{fault.kind} cannot be done to {fault.target}; these can: {', '.join(kinds) or 'none'}"
        )
    if fault.container not in ("", *(container["name"] for container in workload.containers)):
        raise InputError(f"the fault hits nothing: {fault.target} has no container {fault.container}")
    by_link = {one.dependency.removeprefix("Service/"): one for one in possible if one.kind == fault.kind}
    named = fault.dependency.removeprefix("Service/") if KINDS[fault.kind].on_link else ""
    if named not in by_link and (named or len(by_link) > 1):
        raise InputError(f"the `dependency` of {fault.kind} on {fault.target} is one of {', '.join(by_link)}")
    return by_link.get(named) or next(iter(by_link.values()))
