"""What differs between manifests and an agent app: the investigator's tools, and the form of a patch."""

import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from seatrial.agents.proxy.secrets import secrets_of
from seatrial.app.kube.investigation import context_of
from seatrial.app.kube.prepared import PreparedManifests
from seatrial.app.prepared import PreparedRun
from seatrial.core.errors import InputError
from seatrial.core.finding import Finding, Repair
from seatrial.cycle.capabilities import Inspector
from seatrial.cycle.runner import TrialRunner
from seatrial.investigation import agent_toolbox as for_agents
from seatrial.investigation.context import KubeContext
from seatrial.investigation.kube_toolbox import kube_toolbox
from seatrial.investigation.proposal import Proposal, repairs_of
from seatrial.investigation.toolbox import Arguments, Toolbox
from seatrial.kube.copy_access import CopyAccess

Consent = Callable[..., Awaitable[bool]]


@dataclass(frozen=True, kw_only=True)
class Subject:
    toolbox: Toolbox
    proposal: type[Arguments]
    repairs_of: Callable[[Any], Awaitable[tuple[str, list[Repair]]]]
    """Takes a proposal with its `target`, and gives the target's full name too."""


class _BeforeTheCopy(KubeContext):
    """For listing the tools that a run on a cluster will have. None of them is called."""

    @property
    def copy(self) -> CopyAccess | None:
        return None if self.record.evidence == "model" else cast(CopyAccess, object())


def of_manifests(prepared: PreparedRun, consent: Consent, runner: TrialRunner | None) -> Subject:
    assert isinstance(prepared, PreparedManifests)
    environment = runner.components.environment if runner else None
    inspector = environment if isinstance(environment, Inspector) else None
    kind = KubeContext if runner else _BeforeTheCopy
    context = replace(context_of(prepared, inspector, consent, secrets_of(os.environ), kind), attached=runner)

    async def repairs(given: Any) -> tuple[str, list[Repair]]:
        target = context.workload(given.target).subject
        return target, repairs_of(given, context, context.baseline, target)

    return Subject(toolbox=kube_toolbox(context), proposal=Proposal, repairs_of=repairs)


class _TryAppPatch(for_agents.AppPatch):
    target: str
    cause: str


def of_an_agent_app(prepared: PreparedRun, consent: Consent, runner: TrialRunner | None) -> Subject:
    from seatrial.agents.environment import AgentEnvironment
    from seatrial.app.agents.prepared import PreparedAgents

    assert isinstance(prepared, PreparedAgents)
    source, allowed = prepared.source, set[bytes]()

    environment = runner.components.environment if runner else None
    original = (
        environment.snapshot.settle(prepared.folder) if isinstance(environment, AgentEnvironment) else None
    )

    async def may_run(repairs: Sequence[Repair]) -> bool:
        # A scratch copy is made from the folder, so it would have edits that are no part of the patch.
        if original and (edited := original.changed_in(source.folder)):
            raise InputError(
                f"{', '.join(edited)} changed after the run had its findings. Put that back to try a patch, "
                "or call `prove` to have the files judged as they stand"
            )
        question = "Run this edit of the coding agent's in a scratch copy, with your keys and tools?"
        if (diff := source.diff(repairs)) not in allowed and await consent(
            question, diff.decode(errors="replace")
        ):
            allowed.add(diff)
        return diff in allowed

    def toolbox_for(finding: Finding | None) -> Toolbox:
        """The built-in language model is asked about one finding at a time. Only `try_patch` uses it."""
        return for_agents.agent_toolbox(
            cast(TrialRunner, runner),
            source,
            cast(Finding, finding),
            prepared.folder.redactor.text,
            may_run,
        )

    async def try_patch(given: _TryAppPatch) -> str:
        findings = {(one.target, one.cause): one for one in prepared.record.findings}
        if not (finding := findings.get((given.target, given.cause))):
            known = "; ".join(f"{target}: {cause}" for target, cause in findings) or "none"
            raise InputError(f"{given.target} has no finding {given.cause!r}. The findings are: {known}")
        return await toolbox_for(finding).tool("try_patch").run(given)

    async def repairs(given: Any) -> tuple[str, list[Repair]]:
        edits = for_agents.repairs_of(given, source, given.target)
        if edits and not await may_run(edits):
            raise InputError("the user has not consented to running an edit of the app")
        return given.target, edits

    toolbox = toolbox_for(None)
    trying = replace(
        toolbox.tool("try_patch"),
        description="Runs each scenario of one finding, named by `target` and `cause`, once on a scratch "
        "copy with `edits`, and says what they mended. Each edit replaces `old`, which stands exactly once "
        "in `file`, with `new`.",
        arguments=_TryAppPatch,
        run=try_patch,
    )
    return Subject(toolbox=toolbox.with_(trying), proposal=for_agents.AppPatch, repairs_of=repairs)
