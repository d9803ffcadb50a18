"""The tools of a run on an agent app."""

from collections.abc import Awaitable, Callable, Sequence

from seatrial.agents.app_files import AppFiles, FileEdit
from seatrial.agents.planning.repairs import EDIT
from seatrial.core.errors import InputError
from seatrial.core.finding import UNKNOWN_PREMISE, Finding, Repair, each_once
from seatrial.core.redaction.secrets import hide_credentials
from seatrial.cycle.runner import TrialRunner
from seatrial.investigation.toolbox import Arguments, Tool, Toolbox
from seatrial.investigation.tools.patches import PatchTrials
from seatrial.investigation.tools.source import SourceReader
from seatrial.investigation.tools.trials import TrialReader

MOST_EDITS = 6


class AppEdit(Arguments):
    summary: str
    file: str
    old: str
    new: str


class AppPatch(Arguments):
    edits: tuple[AppEdit, ...] = ()


def repairs_of(patch: AppPatch, source: AppFiles, target: str) -> list[Repair]:
    """Raises InputError, with the reason, for edits that must not be tried."""
    if len(patch.edits) > MOST_EDITS:
        raise InputError(f"give at most {MOST_EDITS} edits")
    repairs = [
        Repair(
            kind=EDIT,
            target=target,
            params=FileEdit(file=one.file, old=one.old, new=one.new).model_dump(),
            summary=f"{' '.join(one.summary.split())[:200]} ({one.file})",
            cost="an edit of the app, whose cost is not known: review it",
            premise=UNKNOWN_PREMISE,
            proposed_by="llm",
        )
        for one in patch.edits
    ]
    if repairs := each_once(repairs):
        source.check(repairs)
    return repairs


def agent_toolbox(
    runner: TrialRunner,
    source: AppFiles,
    finding: Finding,
    hide_known: Callable[[str], str],
    may_run: Callable[[Sequence[Repair]], Awaitable[bool]],
) -> Toolbox:
    """For the repair of one finding. `may_run` asks the user, since an edit runs with their keys."""

    def scrub(text: str) -> str:
        return hide_credentials(hide_known(text))

    trials, patches = TrialReader(lambda: runner, scrub), PatchTrials(scrub)

    async def try_patch(given: AppPatch) -> str:
        repairs = repairs_of(given, source, finding.target)
        if repairs and not await may_run(repairs):
            raise InputError("the user has not consented to running an edit of the app")
        return await patches.try_patch(runner, finding.target, repairs, finding.scenarios)

    trying = Tool(
        name="try_patch",
        description="Checks `edits`, in the form of the answer, and runs each of the finding's scenarios "
        "once on a scratch copy with them. Says what they mended.",
        arguments=AppPatch,
        run=try_patch,
        read_only=False,
    )
    reading = SourceReader(source.editable, hide_known).tools()
    return Toolbox([*reading, trials.list_trials(), trials.read_trace(), trying], hide_known)
