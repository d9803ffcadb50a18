"""The tools of an open run: those of the built-in language model, the findings, and the proof."""

from typing import Any

from pydantic import create_model

from seatrial.app.kube.prepared import PreparedManifests
from seatrial.app.mcp import texts
from seatrial.app.mcp.subjects import Consent, of_an_agent_app, of_manifests
from seatrial.app.mcp.submission import submit
from seatrial.app.prepared import PreparedRun
from seatrial.core.documents import near
from seatrial.core.errors import InputError
from seatrial.cycle.runner import TrialRunner
from seatrial.investigation.toolbox import Arguments, Tool, Toolbox


class ListFindings(Arguments):
    target: str = ""


def run_tools(prepared: PreparedRun, consent: Consent, runner: TrialRunner | None) -> Toolbox:
    """Without `runner`, the tools can only be listed."""
    of_subject = of_manifests if isinstance(prepared, PreparedManifests) else of_an_agent_app
    subject = of_subject(prepared, consent, runner)
    record, folder = prepared.record, prepared.folder

    async def list_findings(given: ListFindings) -> str:
        targets = {one.target for one in record.findings} | {one.subject for one in record.workloads}
        named = {one for one in targets if given.target in ("", one, one.partition("/")[2])}
        if given.target and not named:
            raise InputError(f"{given.target} is not a target{near(given.target, targets)}")
        return texts.findings(folder.redactor.record(record), folder, named)

    async def submit_patch(given: Any) -> str:
        assert runner
        target, repairs = await subject.repairs_of(given)
        rejection = await submit(runner, target, repairs, given.causes)
        return texts.verdict(folder.redactor.record(record), folder, target, rejection)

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
                "the proven patch. The patch has the form that `try_patch` takes. It is tried on all of the "
                "target's confirmed findings, or those whose causes you list in `causes`, and the verdict "
                "says which it fixes. Once proven, it replaces any earlier patch of that target, so give all "
                "of its steps. It changes no file."
            ),
            arguments=create_model(
                "SubmitPatch", __base__=subject.proposal, target=(str, ...), causes=(tuple[str, ...], ())
            ),
            run=submit_patch,
            read_only=False,
            for_the_rest="The file has the whole patch.",
        ),
    )
