"""The proxy's end of `apps/startup/sitecustomize.py`: the runs of tools inside the app, in one task."""

from collections.abc import Sequence
from dataclasses import dataclass

from seatrial.agents.wire.service import is_refusal
from seatrial.agents.wire.types import Json, ToolCall

ROUTE = "~tools"
"""No tool server can have this name."""


@dataclass
class ToolRun:
    call: ToolCall
    """What the language model asked for."""
    took_effect: bool


class ToolRuns:
    def __init__(self) -> None:
        self.reached: set[str] = set()
        """The tools that asked before they ran."""
        self.runs: list[ToolRun] = []
        self.is_complete = True
        """False if a tool asked while several tasks ran, so that nothing told whose it was."""

    def begin(self, message: Json, asked_for: Sequence[ToolCall], *, will_run: bool) -> int | None:
        """Gives the run's number. A tool that no language model called has none."""
        self.reached.add(name := str(message["tool"]))
        if not (calls := [call for call in asked_for if call.name == name]):
            return None
        begun = [run.call for run in self.runs]

        def likelihood(call: ToolCall) -> tuple[int, bool]:
            """An app may run one call twice, and a reply may have several calls of one tool."""
            return sum(value in call.arguments for value in message["values"]), call not in begun

        self.runs.append(ToolRun(max(reversed(calls), key=likelihood), will_run))
        return len(self.runs) - 1

    def end(self, message: Json) -> None:
        if message["run"] in range(len(self.runs)) and (message["failed"] or is_refusal(message["result"])):
            self.runs[message["run"]].took_effect = False
