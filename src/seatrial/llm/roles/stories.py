"""Incidents as timed faults, checked against the system's map."""

from collections.abc import Sequence

from pydantic import Field

from seatrial.core.errors import InputError
from seatrial.core.plan import Scenario
from seatrial.kube.baseline import Baseline
from seatrial.kube.battery import possible_faults
from seatrial.kube.scenarios import Blow, Composer
from seatrial.llm.briefing import Briefing
from seatrial.llm.conversation import Answer

MOST_FAULTS = 6
LATEST = 600


class Fault(Answer):
    kind: str
    target: str
    after: float = 0
    container: str = ""


class Story(Answer):
    title: str
    faults: list[Fault] = Field(min_length=1)


def allowed_kinds(brief: Briefing, baseline: Baseline) -> list[str]:
    kinds = (
        kind
        for target in baseline.targets
        for kind in possible_faults(brief.system.workloads[target], baseline)
    )
    named = set(brief.settings.faults)
    return [kind for kind in dict.fromkeys(kinds) if not named or named & {kind, "all"}]


def scenarios_of(
    stories: Sequence[Story], brief: Briefing, baseline: Baseline, composer: Composer
) -> list[Scenario]:
    scenarios = []
    for story in stories:
        faults = sorted(story.faults, key=lambda fault: fault.after)
        if len(faults) > MOST_FAULTS or not 0 <= faults[0].after <= faults[-1].after <= LATEST:
            raise InputError(f"a story has at most {MOST_FAULTS} faults, within {LATEST} s")
        for fault in faults:
            _check(fault, brief, baseline)
        plan = composer.plan([[Blow(f.target, f.kind, f.after - faults[0].after) for f in faults]], seed=0)
        data = plan.scenarios[0].model_dump()
        for written, fault in zip((data["fault"], *data["then"]), faults, strict=True):
            written["params"] = {"container": fault.container} if fault.container else {}
        scenarios.append(Scenario.model_validate(data))
    return scenarios


def _check(fault: Fault, brief: Briefing, baseline: Baseline) -> None:
    if fault.target not in baseline.targets:
        raise InputError(
            f"the fault hits nothing: {fault.target} is not among {', '.join(baseline.targets[:40])}"
        )
    workload = brief.system.workloads[fault.target]
    kinds = [kind for kind in possible_faults(workload, baseline) if kind in allowed_kinds(brief, baseline)]
    if fault.kind not in kinds:
        raise InputError(
            f"{fault.kind} cannot be done to {fault.target}; these can: {', '.join(kinds) or 'none'}"
        )
    if fault.container not in ("", *(container["name"] for container in workload.containers)):
        raise InputError(f"the fault hits nothing: {fault.target} has no container {fault.container}")
