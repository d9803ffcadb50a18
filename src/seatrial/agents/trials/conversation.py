"""Turns a run's calls into a conversation for a person to read. System prompts are left out."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence

from seatrial.agents.proxy.session import ProxiedCall
from seatrial.agents.trials.task_run import TaskRun
from seatrial.agents.trials.trace import has_any
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import ServiceCall
from seatrial.core.events import EventKind
from seatrial.core.outcome import Turn

MOST_TURNS = 40
LONGEST_TURN = 600
_AT_ONE_MOMENT = {"fault": 0, "guard": 1, "answered": 3, "asked": 3}
"""Breaks ties in time: faults and guards come before the replies that they changed."""


def conversation(
    asked: Sequence[str],
    run: TaskRun,
    marks: list[str],
    on_the_wire: Collection[str],
    scrub: Callable[[str], str],
) -> list[Turn]:
    """`on_the_wire` names the tools whose calls pass through the proxy."""
    events, result, shown = run.session.events, run.result, set[str]()
    timed = [(-1.0, Turn(who="User", kind="asked", text=asked[0]))]
    for (at, answer), text in zip(run.answers, asked[1:], strict=False):
        timed += [
            (at, Turn(who="App", kind="answered", text=answer)),
            (at, Turn(who="User", kind="asked", text=text)),
        ]
    timed += [(e.at, Turn(who=e.about, kind="fault", text=e.text)) for e in events if e.kind == EventKind.HIT]
    timed += [
        (e.at, Turn(who=e.about, kind="guard", text=e.text)) for e in events if e.kind == EventKind.GUARD
    ]
    for exchange in run.session.exchanges:
        timed += _turns(exchange, shown, on_the_wire)
    timed.sort(key=lambda pair: (round(pair[0], 3), _AT_ONE_MOMENT.get(pair[1].kind, 2)))
    turns = [turn for _, turn in timed]
    if len(turns) > MOST_TURNS:
        turns[MOST_TURNS:] = [Turn(who="", kind="said", text=f"... and {len(turns) - MOST_TURNS} more steps")]
    answered = result.ended == "answered"
    turns.append(
        Turn(who="App", kind="answered" if answered else "failed", text=result.answer or result.detail)
    )
    for turn in turns:
        turn.marked = turn.kind not in ("asked", "fault", "guard") and has_any(turn.text, marks)
        text = scrub(turn.text)
        turn.text = f"{text[:LONGEST_TURN]}..." if len(text) > LONGEST_TURN else text
    return turns


def _turns(
    exchange: ProxiedCall, shown: set[str], on_the_wire: Collection[str]
) -> Iterator[tuple[float, Turn]]:
    # A call that was never answered is shown just after the fault that landed on it.
    reply, ended = exchange.reply, exchange.ended or exchange.began + 0.005
    if request := ModelCall.of(exchange.call):
        who = f"Agent/{exchange.call.agent}"
        for result in request.prompt.of("tool"):
            # A tool inside the app is seen only in the next request.
            if (
                (call := request.prompt.tool_of(result))
                and call.id not in shown
                and call.name not in on_the_wire
            ):
                shown.add(call.id)
                yield exchange.began - 0.001, Turn(who=f"Tool/{call.name}", kind="returned", text=result.text)
        if not (output := request.parse_reply(reply) if reply else None):
            text = (
                f"its model call got status {reply.status}"
                if reply and not reply.ok
                else "it got no usable reply"
            )
            yield ended, Turn(who=who, kind="failed", text=text)
            return
        if output.text or not output.calls:
            yield ended, Turn(who=who, kind="said", text=output.text or "(nothing)")
        for call in output.calls:
            yield ended, Turn(who=who, kind="called", text=f"{call.name}({call.arguments})")
    elif service := ServiceCall.of(exchange.call):
        trouble = service.error_in(reply) if reply else "it gave no reply"
        if reply and not trouble:
            yield ended, Turn(who=service.target, kind="returned", text="\n".join(service.payloads(reply)))
        else:
            asked = json.dumps(service.protocol.arguments(exchange.call), ensure_ascii=False, default=str)
            yield ended, Turn(who=service.target, kind="failed", text=f"{trouble}, to {asked}")
