"""The proxy's end of `apps/startup`: what a Python app reports of its tools and connections, in one task."""

import json
import time
from collections.abc import Sequence, Sized
from dataclasses import dataclass, field

from seatrial.agents.wire.service import is_refusal
from seatrial.agents.wire.types import Json, ToolCall, dict_at

ROUTE = "~tools"
"""No tool server can have this name."""


@dataclass
class ToolRun:
    call: ToolCall
    """What the language model asked for. If no tool call was on the wire, what the tool was given."""
    took_effect: bool
    arguments: Json
    """What the tool was given, by the names of its parameters."""
    during: range
    """The places, among the task's calls through the proxy, of those that began while it ran."""
    began: float = field(default_factory=time.monotonic)
    seconds: float = 0.0

    @property
    def is_unasked(self) -> bool:
        """The app called it by itself, or read the call from a reply's text."""
        return not self.call.id


class ToolRuns:
    def __init__(self, exchanges: Sized = ()) -> None:
        """`exchanges` is the task's growing list of calls through the proxy."""
        self._exchanges = exchanges
        self.reached: set[str] = set()
        """The tools that asked before they ran."""
        self.runs: list[ToolRun] = []
        self.is_complete = True
        """False if a tool asked while several tasks ran, so that nothing told whose it was."""
        self.looked_up: set[str] = set()
        """The host names that the app looked up."""
        self.model_hosts: set[str] = set()
        """The hosts, other than the proxy, to which the app sent a call to a language model."""

    @property
    def unasked(self) -> list[str]:
        """The tool's name, for each run that the wire does not show."""
        return [run.call.name for run in self.runs if run.is_unasked]

    def begin(self, message: Json, asked_for: Sequence[ToolCall], *, will_run: bool) -> int:
        """Gives the run's number."""
        self.reached.add(name := str(message["tool"]))
        arguments, begun = dict_at(message, "arguments"), [run.call for run in self.runs]
        values = [str(one)[:200] for one in arguments.values() if isinstance(one, str | int | float)]

        def likelihood(call: ToolCall) -> tuple[int, bool]:
            """An app may run one call twice, and a reply may have several calls of one tool."""
            return sum(value in call.arguments for value in values), call not in begun

        calls = [call for call in reversed(asked_for) if call.name == name]
        call = max(calls, key=likelihood, default=ToolCall("", name, json.dumps(arguments)))
        place = len(self._exchanges)
        self.runs.append(ToolRun(call, will_run, arguments, range(place, place)))
        return len(self.runs) - 1

    def end(self, message: Json) -> None:
        if message["run"] not in range(len(self.runs)):
            return
        run = self.runs[message["run"]]
        run.seconds = time.monotonic() - run.began
        run.during = range(run.during.start, len(self._exchanges))
        if message["failed"] or is_refusal(message["result"]):
            run.took_effect = False

    def note_host(self, message: Json) -> Json:
        hosts = self.model_hosts if message.get("how") == "model call" else self.looked_up
        hosts.add(str(message["host"]).lower().removesuffix("."))
        return {"noted": True}
