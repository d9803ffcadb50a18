"""The tools of an open run: those of the built-in language model, the findings, and the proof."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import create_model

from seatrial.app.kube.prepared import PreparedManifests
from seatrial.app.mcp import texts
from seatrial.app.mcp.submission import submit
from seatrial.app.prepared import PreparedRun
from seatrial.core.documents import near
from seatrial.core.errors import InputError
from seatrial.core.finding import Repair
from seatrial.cycle.capabilities import Inspector
from seatrial.cycle.runner import TrialRunner
from seatrial.investigation.context import KubeContext
from seatrial.investigation.kube_toolbox import kube_toolbox
from seatrial.investigation.proposal import Proposal, repairs_of
from seatrial.investigation.toolbox import Arguments, Tool, Toolbox
from seatrial.kube.system.secrets import ManifestSecrets

Consent = Callable[..., Awaitable[bool]]


class ListFindings(Arguments):
    target: str = ""


@dataclass(frozen=True, kw_only=True)
class _Subject:
    """What differs between manifests and an agent app."""

    toolbox: Toolbox
    proposal: type[Arguments]
    repairs_of: Callable[[Any], Awaitable[list[Repair]]]
    all_at_once: bool


def run_tools(prepared: PreparedRun, consent: Consent, runner: TrialRunner | None) -> Toolbox:
    """Without `runner`, the tools can only be listed."""
    assert isinstance(prepared, PreparedManifests)
    subject = _of_manifests(prepared, consent, runner)
    record, folder = prepared.record, prepared.folder

    async def list_findings(given: ListFindings) -> str:
        targets = {"", *(one.target for one in record.findings), *(one.subject for one in record.workloads)}
        if given.target not in targets:
            raise InputError(f"{given.target} is not a target{near(given.target, targets)}")
        return texts.findings(folder.redactor.record(record), folder, given.target)

    async def submit_patch(given: Any) -> str:
        assert runner
        repairs = await subject.repairs_of(given)
        rejection = await submit(runner, given.target, repairs, given.causes, all_at_once=subject.all_at_once)
        return texts.verdict(folder.redactor.record(record), folder, given.target, rejection)

    return subject.toolbox.with_(
        Tool(
            name="list_findings",
            description="Gives the findings of the open run as they stand now: all, or those of `target`.",
            arguments=ListFindings,
            run=list_findings,
            for_the_rest="Give `list_findings` a `target`.",
        ),
        Tool(
            name="submit_patch",
            description=(
                "Gives a patch for `target` the full proof, and returns the verdict, with its reason or with "
                "the proven patch. The patch has the form that `try_patch` takes. It must mend all of the "
                "target's confirmed findings, or those whose causes you list in `causes`. Once proven, it "
                "replaces any earlier patch of that target, so give all of its steps. It changes no file."
            ),
            arguments=create_model(
                "SubmitPatch", __base__=subject.proposal, target=(str, ...), causes=(tuple[str, ...], ())
            ),
            run=submit_patch,
            read_only=False,
            for_the_rest="The file has the whole patch.",
        ),
    )


def _of_manifests(prepared: PreparedManifests, consent: Consent, runner: TrialRunner | None) -> _Subject:
    environment = runner.components.environment if runner else None
    context = KubeContext(
        system=prepared.system,
        settings=prepared.config,
        record=prepared.record,
        folder=prepared.folder,
        running_system=environment if isinstance(environment, Inspector) else None,
        secrets=ManifestSecrets(prepared.system.tree),
        scripts=prepared.scripts,
        consent=consent,
        attached=runner,
    )

    async def repairs(given: Any) -> list[Repair]:
        return repairs_of(given, context, context.runner.baseline, given.target)

    return _Subject(toolbox=kube_toolbox(context), proposal=Proposal, repairs_of=repairs, all_at_once=True)
