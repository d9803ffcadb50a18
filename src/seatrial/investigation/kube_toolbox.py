"""The tools of a Kubernetes run."""

from seatrial.investigation.context import KubeContext
from seatrial.investigation.proposal import Proposal, repairs_of
from seatrial.investigation.toolbox import Arguments, Tool, Toolbox
from seatrial.investigation.tools.patches import PatchTrials


class ReadObject(Arguments):
    name: str


class TryPatch(Proposal):
    target: str
    scenarios: tuple[str, ...] = ()


def kube_toolbox(context: KubeContext) -> Toolbox:
    """The tools that run trials refuse until `context.attach` has been called."""
    patches = PatchTrials(lambda trial: f"Trial {trial.number}, {trial.scenario}: {trial.reason}")

    async def read_object(given: ReadObject) -> str:
        return context.read([given.name])

    async def try_patch(given: TryPatch) -> str:
        repairs = repairs_of(given, context, context.runner.baseline, given.target)
        return await patches.try_patch(context.runner, given.target, repairs, given.scenarios)

    tools = [
        *(context.source.tools() if context.system.sources else ()),
        Tool(
            name="read_object",
            description="Gives a manifest, by Kind/name.",
            arguments=ReadObject,
            run=read_object,
        ),
        Tool(
            name="try_patch",
            description="Checks a patch for the workload `target`, and tries it once on each scenario that broke.",
            arguments=TryPatch,
            run=try_patch,
            read_only=False,
        ),
    ]
    return Toolbox(tools, context.secrets.scrub_known)
