"""Lists the trials so far, and reads one."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from seatrial.core.errors import InputError
from seatrial.core.record import Record
from seatrial.core.verdict import JudgedTrial
from seatrial.cycle.runner import TrialRunner
from seatrial.investigation import trial_text
from seatrial.investigation.toolbox import Arguments, Tool
from seatrial.investigation.tools.source import page_of


class ListTrials(Arguments):
    matching: str = ""


class ReadTrial(Arguments):
    trial: int
    part: Literal["events", "samples", "requests", "writes"]
    from_line: int = Field(default=1, ge=1)


class ReadTrace(Arguments):
    trial: int
    from_line: int = Field(default=1, ge=1)


def numbered(record: Record, number: int) -> JudgedTrial:
    if not 1 <= number <= len(record.trials):
        raise InputError(f"there is no trial {number}; {len(record.trials)} have been run")
    return record.trials[number - 1]


class TrialReader:
    def __init__(self, runner: Callable[[], TrialRunner], scrub: Callable[[str], str]) -> None:
        self._runner, self._scrub = runner, scrub

    def list_trials(self) -> Tool:
        async def run(given: ListTrials) -> str:
            lines = map(trial_text.headline, self._runner().record.trials)
            found = [line for line in lines if given.matching.lower() in line.lower()]
            return self._scrub("\n".join(found)) or "No trial matches."

        return Tool(
            name="list_trials",
            description="Lists the trials whose scenario or verdict has the text `matching`, with their "
            "numbers.",
            arguments=ListTrials,
            run=run,
            for_the_rest="Name a workload or a verdict in `matching`.",
        )

    def read_trial(self) -> Tool:
        async def run(given: ReadTrial) -> str:
            return self._read(given.trial, given.part, given.from_line)

        return Tool(
            name="read_trial",
            description="Gives a part of a trial, by its number: its timeline of events, its steady states' "
            "samples, the single requests of a check of calls, or the writes that were read back.",
            arguments=ReadTrial,
            run=run,
        )

    def read_trace(self) -> Tool:
        async def run(given: ReadTrace) -> str:
            return self._read(given.trial, "trace", given.from_line)

        return Tool(
            name="read_trace",
            description="Gives a trial's conversation, by its number: where the error went, and how the "
            "task ended.",
            arguments=ReadTrace,
            run=run,
        )

    def _read(self, number: int, part: trial_text.Part, from_line: int) -> str:
        runner = self._runner()
        trial = numbered(runner.record, number)
        lines = trial_text.part_of(runner.folder.history(number), part) or [f"It has no {part}."]
        text = self._scrub("\n".join([trial_text.headline(trial), *lines, ""]))
        return page_of(f"The {part} of trial {number}", text, from_line)
