"""The tools of a Kubernetes run."""

from pydantic import Field

from seatrial.cycle.combining import added_to
from seatrial.investigation.context import KubeContext
from seatrial.investigation.proposal import FORM, Proposal, repairs_of
from seatrial.investigation.toolbox import Arguments, Tool, Toolbox
from seatrial.investigation.tools.copy import CopyTools
from seatrial.investigation.tools.experiments import RunTrial, run_trial
from seatrial.investigation.tools.patches import PatchTrials, standing_repairs
from seatrial.investigation.tools.source import page_of
from seatrial.investigation.tools.trials import TrialReader
from seatrial.kube.repairs.limits import check_repairs


class ReadObject(Arguments):
    name: str
    from_line: int = Field(default=1, ge=1)


class TryPatch(Proposal):
    target: str
    scenarios: tuple[str, ...] = ()


def kube_toolbox(context: KubeContext) -> Toolbox:
    """The tools that read or run trials refuse until `context.attach` has been called."""
    trials = TrialReader(lambda: context.runner, context.secrets.scrub)

    async def read_object(given: ReadObject) -> str:
        return page_of(given.name, context.whole_object(given.name), given.from_line)

    tools = [
        *(context.source.tools() if context.system.sources else ()),
        Tool(
            name="read_object",
            description="Gives a manifest by its Kind/name, without any repair. Never a Secret.",
            arguments=ReadObject,
            run=read_object,
        ),
        trials.list_trials(),
        trials.read_trial(),
        *(CopyTools(context, context.copy).tools() if context.copy else ()),
        # Real users must meet only the experiments that were planned.
        *(() if context.record.live else _running_trials(context)),
    ]
    return Toolbox(tools, context.secrets.scrub_known)


def _running_trials(context: KubeContext) -> list[Tool]:
    patches = PatchTrials(context.secrets.scrub)

    async def try_patch(given: TryPatch) -> str:
        target = context.workload(given.target).subject
        repairs = repairs_of(given, context, context.baseline, target)
        standing = standing_repairs(context.runner, target)
        if repairs and any(repair.is_free_edit for repair in standing):
            check_repairs(context.system, target, added_to(standing, repairs))
        return await patches.try_patch(context.runner, target, repairs, given.scenarios)

    async def run(given: RunTrial) -> str:
        async with patches.kept_off():
            return await run_trial(context, given)

    return [
        Tool(
            name="run_trial",
            description="Runs a `scenario` of the plan again, by its name. Or adds one of timed `faults`, "
            "and tries it on the unrepaired system until it is decided. A fault has a `kind`, a `target` "
            "workload, and `after` in seconds; one on a link names the Service as its `dependency`; one "
            "that lasts may have `seconds` and a `level`.",
            arguments=RunTrial,
            run=run,
            read_only=False,
        ),
        Tool(
            name="try_patch",
            description="Checks a patch for the findings of the workload `target`, deploys it, runs each "
            "scenario that broke once (or only `scenarios`), and takes it off again. Says what it mended, "
            "and why the rest "
            f"broke. {FORM}",
            arguments=TryPatch,
            run=try_patch,
            read_only=False,
        ),
    ]
