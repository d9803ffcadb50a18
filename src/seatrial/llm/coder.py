"""Advises the cycle on an agent app.

The language model words hallucinations, and proposes edits of the app.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from seatrial.agents.app_files import AppFiles
from seatrial.agents.planning.repairs import EDIT
from seatrial.core.documents import digest
from seatrial.core.earlier import AlreadyTried
from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.finding import Finding, Repair
from seatrial.core.plan import Plan, Scenario
from seatrial.core.record import Record
from seatrial.cycle.runner import TrialRunner
from seatrial.investigation.agent_toolbox import AppPatch, agent_toolbox, repairs_of
from seatrial.llm.loop import Answer, AnswerLoop, Inquiry, Role, data
from seatrial.llm.roles import summary, survey

MOST_FILES = 200
MOST_READ = 4
LONGEST_FILE = 20_000


class Hallucination(Answer):
    text: str


class Patch(AppPatch, Answer):
    reasoning: str = ""
    read: tuple[str, ...] = ()

    def said(self) -> str:
        return self.reasoning


class InvestigatedPatch(Patch):
    as_tried: bool = False


def read_files(source: AppFiles, scrub: Callable[[str], str], names: Sequence[str]) -> str:
    texts = source.editable()
    shown = (f"# {name}\n{texts.get(name, 'no such file')[:LONGEST_FILE]}" for name in names[:MOST_READ])
    return scrub("\n".join(shown))


class Coder:
    repairs_first = False

    def __init__(
        self,
        loop: AnswerLoop,
        record: Record,
        source: AppFiles,
        consent: Callable[[str, str], Awaitable[bool]],
        hide_known: Callable[[str], str],
    ) -> None:
        self._loop, self._record, self._source, self._consent = loop, record, source, consent
        self.written: dict[str, str] = {}
        self._writing, self._declined = asyncio.Lock(), False
        self._hide_known, self._allowed = hide_known, list[list[Repair]]()
        self._runner: TrialRunner | None = None

    def attach(self, runner: TrialRunner) -> None:
        self._runner = runner

    def _map(self) -> str:
        return "\n".join(
            f"{part.subject} calls {', '.join(part.calls)}" if part.calls else part.subject
            for part in self._record.workloads
        )

    async def survey(self) -> None:
        await survey.survey(self._loop, self._record, self._map())

    async def hallucinate(self, kind: str, text: str) -> str:
        """Returns the text with a hallucination in it. If this is empty, the seeded edit is used."""

        async def accept(answer: Hallucination) -> str:
            if answer.text.strip() in ("", text.strip()):
                raise InputError("the text must differ from the one given")
            return answer.text

        key, role = f"{kind} {text}", Role("hallucination", "experiment")
        async with self._writing:
            if key not in self.written:
                question, topic = f"Kind: {kind}\n{data(text)}", f"{kind} {digest(text)}"
                try:
                    self.written[key] = (
                        await self._loop.ask(role, topic, question, Hallucination, accept) or ""
                    )
                except SeatrialError:
                    # The proxy must not fail here. The cycle's next question meets the same error, and ends
                    # the run.
                    self.written[key] = ""
        return self.written[key]

    async def repair(self, baseline: Any, findings: Sequence[Finding]) -> list[Repair] | None:
        if self._declined or not self._source.runs_in_a_copy:
            return None
        (finding,), record = findings, self._record
        target = finding.subject
        tried = [a for a in record.rejected if a.repairs[0].target == target and a.repairs[-1].kind == EDIT]
        earlier = AlreadyTried(record.rejected_earlier, target)
        inquiry = None
        if self._loop.with_tools and self._runner:
            inquiry = Inquiry(
                agent_toolbox(self._runner, self._source, finding, self._hide_known, self._may_run)
            )

        async def accept(answer: Patch) -> list[Repair]:
            patch: AppPatch = answer
            if inquiry and isinstance(answer, InvestigatedPatch) and answer.as_tried:
                if answer.edits:
                    raise InputError("give either `as_tried` or edits")
                patch = inquiry.last_arguments("try_patch", AppPatch)
            repairs = repairs_of(patch, self._source, target)
            if repairs and any(attempt.repairs[-len(repairs) :] == repairs for attempt in tried):
                raise InputError("exactly that was tried")
            if objection := earlier.objection(repairs):
                raise InputError(objection)
            return repairs

        trial = next(trial for trial in record.shown_by(finding) if trial.verdict == "broken")
        steps = trial.pair.trace if trial.pair else []
        lines = [
            self._map(),
            f"Files: {', '.join(list(self._source.editable())[:MOST_FILES])}",
            f"Finding {finding.cause}: {finding.explanation}",
            f"{trial.scenario}: {'; '.join(steps)}; the task ended {trial.pair and trial.pair.outcome}",
            *(
                f"Tried: {a.repairs[-1].summary}. Rejected: {a.reason.partition(': answered')[0][:300]}"
                for a in tried
            ),
            *earlier.lines(),
        ]
        if inquiry:
            lines.append(f"That was trial {trial.number}. Advice: {finding.advice}")
            lines += [f"A rejected edit did mend: {'; '.join(a.mended)}" for a in tried if a.mended]
        question, shape = (
            f"Repair {target}.\n{data(chr(10).join(lines))}",
            InvestigatedPatch if inquiry else Patch,
        )
        repairs = await self._loop.ask(Role("patch", "improvement"), target, question, shape, accept, inquiry)
        return repairs if repairs and await self._may_run(repairs) else None

    async def _may_run(self, repairs: Sequence[Repair]) -> bool:
        """The user is asked once about each patch, and about none after a no."""
        if self._declined or list(repairs) in self._allowed:
            return not self._declined
        if await self._consent(
            "Run this edit of the language model's in a scratch copy, with your keys and tools?",
            self._source.diff(repairs).decode(errors="replace"),
        ):
            self._allowed.append(list(repairs))
            return True
        self._declined = True
        self._record.notes.append(
            "The model's patch to the source was not tried, for want of consent (--yes)."
        )
        return False

    async def summarise(self) -> None:
        await summary.summarise(self._loop, self._record)

    async def plan(self, baseline: Any, rules: Plan) -> Plan:
        return rules

    async def analyse(self) -> None:
        """Does nothing. The trace of each error already says what an analysis of logs would."""

    async def follow_up(self, plan: Plan, baseline: Any, patch: Sequence[Repair]) -> list[Scenario]:
        return []
