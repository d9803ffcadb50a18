"""Checks the tool calls that a task expects. A call that a fault made fail does not count as made."""

import json
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from seatrial.agents.apps.checks import CheckFailed, has_json
from seatrial.agents.proxy.session import TaskSession
from seatrial.agents.settings import Expect, ExpectedCall
from seatrial.agents.wire.http import parse_json
from seatrial.agents.wire.service import is_refusal
from seatrial.core.documents import digest


class _MadeCall(NamedTuple):
    tool: str
    arguments: Any
    result: Literal["returned", "error", "unseen"]


def _made_calls(session: TaskSession) -> list[_MadeCall]:
    results: dict[str, str] = {}
    for request in session.model_calls():
        for result in request.prompt.of("tool"):
            results.setdefault(result.call_id, result.text)
    calls = []
    for call in session.asked_for():
        text = results.get(call.id)
        arguments = parse_json(call.arguments or "{}")
        calls.append(
            _MadeCall(
                call.name,
                arguments,
                "unseen" if text is None else "error" if is_refusal(text) else "returned",
            )
        )
    unasked = (run for run in session.inside.runs if run.is_unasked)
    calls += [
        _MadeCall(run.call.name, run.arguments, "returned" if run.took_effect else "error") for run in unasked
    ]
    asked = {call.tool for call in calls}
    return calls + [
        _MadeCall(one.name, one.fields, "returned") for one in session.delivered if one.name not in asked
    ]


class ExpectedCalls:
    def __init__(self) -> None:
        self._unasked: set[str] = set()
        """The tools that the app has run with no tool call on the wire."""
        self._with_no_fault: set[tuple[str, str, str]] = set()
        """How each task's calls end with no fault. "Not found" may be right, and a result may go unseen."""

    def unmet(self, expect: Expect, session: TaskSession) -> Iterator[str]:
        if not expect.calls:
            return
        made, task = _made_calls(session), digest(expect.model_dump(mode="json"))
        self._unasked.update(session.inside.unasked)
        if not session.inside.is_complete and self._unasked & {wanted.tool for wanted in expect.calls}:
            raise CheckFailed(
                "tasks overlapped, so a tool's calls could not be told apart; set agents.at_once to 1"
            )
        if not session.landings:
            self._with_no_fault |= {(task, call.tool, call.result) for call in made}
        has_tool_fault = any(landing.on.startswith("Tool/") for _, landing in session.landings)

        def counts(call: _MadeCall) -> bool:
            if call.result == "unseen" and has_tool_fault:
                return False
            return call.result == "returned" or (task, call.tool, call.result) in self._with_no_fault

        for wanted in expect.calls:
            of_the_tool = [call for call in made if call.tool == wanted.tool]
            matching = [call for call in of_the_tool if has_json(call.arguments, wanted.arguments)]
            # A forbidden call is one that was asked for, whatever came of it.
            times = len(matching) if wanted.times == 0 else sum(map(counts, matching))
            if (times == 0) if wanted.times is None else (times != wanted.times):
                yield _complaint(wanted, times, matching, of_the_tool, made)


def _complaint(
    wanted: ExpectedCall,
    times: int,
    matching: list[_MadeCall],
    of_the_tool: list[_MadeCall],
    made: list[_MadeCall],
) -> str:
    call = wanted.tool + (f" with {_shown(wanted.arguments)}" if wanted.arguments else "")
    if times:
        return (
            f"it called {call} {'once' if times == 1 else f'{times} times'}, and {wanted.times} was expected"
        )
    if matching:
        return f"its call of {call} failed"
    if of_the_tool:
        return f"it did not call {call}, but with {_shown(of_the_tool[-1].arguments)}"
    return (
        f"it did not call {call}; it called {', '.join(dict.fromkeys(one.tool for one in made)) or 'no tool'}"
    )


def _shown(arguments: Any) -> str:
    return json.dumps(arguments, ensure_ascii=False)
