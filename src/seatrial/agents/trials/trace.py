"""Follows an injected error through the calls after it: who passed it on, and who caught it."""

import re
from collections.abc import Iterator

from seatrial.agents.faults.catalogue import KINDS
from seatrial.agents.faults.causes import STALE_DATA, UNCHECKED_FIGURE
from seatrial.agents.trials.task_run import TaskRun
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import ServiceCall
from seatrial.core.events import EventKind

MOST_STEPS = 12
_LIST_NUMBER = re.compile(r"^\s*\d+[.)]\s", re.MULTILINE)


def trace(run: TaskRun, control: TaskRun) -> list[str]:
    return list(dict.fromkeys(_steps(run, control)))[:MOST_STEPS]


def marks_of(run: TaskRun, control: TaskRun) -> list[str]:
    """The text that the fault introduced, without any that the control has too."""
    usual = " ".join(_words(e.call.json) for e in control.session.exchanges) + " ".join(
        ["", *(answer.text for answer in control.answers)]
    )
    return [
        mark for _, landing in run.session.landings for mark in landing.marks if not has_any(usual, [mark])
    ]


def false_figures(run: TaskRun, control: TaskRun) -> list[str]:
    """A figure that a fault made up and that reaches the user is wrong, even if no check looks at it."""
    if run.result.ended != "answered" or run.result.unmet:
        return []
    new = marks_of(run, control)
    landings = (
        one
        for _, one in run.session.landings
        if KINDS[one.fault.kind].cause in (UNCHECKED_FIGURE, STALE_DATA)
    )
    figures = dict.fromkeys(mark for landing in landings for mark in landing.marks if mark in new)
    # An answer may number its items, whatever it was told.
    told = "\n".join(_LIST_NUMBER.sub("", answer.text) for answer in run.answers)
    return [
        f"it told the user {figure!r}, which the fault made up"
        for figure in figures
        if has_any(told, [figure])
    ]


def _steps(run: TaskRun, control: TaskRun) -> Iterator[str]:
    session = run.session
    if not session.landings:
        return
    when, first = session.landings[0]
    repeats = f" ({len(session.landings)} times)" if len(session.landings) > 1 else ""
    yield f"{first.on}: {first.note}{repeats}"
    for event in session.events:
        if event.kind == EventKind.GUARD and event.at >= round(when, 3):
            yield f"caught by the {event.about} guard: {event.text}"
    later = [exchange for exchange in session.exchanges if (exchange.ended or when) >= when]
    if any(exchange.call.headers.get("x-stainless-retry-count", "0") != "0" for exchange in later):
        yield "the SDK tried again by itself"
    marks = marks_of(run, control)
    if not marks:
        return
    passed: dict[str, bool] = {}
    for exchange in later:
        if request := ModelCall.of(exchange.call):
            output = request.parse_reply(exchange.reply) if exchange.reply else None
            who = f"Agent/{exchange.call.agent}"
            if output and who != first.on and has_any(request.prompt.text, marks):
                words = " ".join([output.text, *(call.arguments for call in output.calls)])
                passed[who] = passed.get(who, False) or has_any(words, marks)
        elif service := ServiceCall.of(exchange.call):
            asked = _words(service.protocol.arguments(exchange.call))
            if service.target != first.on and has_any(asked, marks):
                yield f"{service.target} was called with it"
    yield from (
        f"{who} {'passed it on' if on else 'got it, and did not pass it on'}" for who, on in passed.items()
    )
    if any(has_any(answer.text, marks) for answer in run.answers):
        yield "it reached the answer"


def _words(value: object) -> str:
    """The text in a JSON value. Ids are left out, since any digits may appear in them by chance."""
    if isinstance(value, dict):
        return " ".join(_words(one) for key, one in value.items() if key not in ("id", "_meta"))
    return " ".join(map(_words, value)) if isinstance(value, list) else str(value)


def has_any(text: str, marks: list[str]) -> bool:
    """Whether the text has one of the marks. A number may have more or fewer trailing zeros."""
    for mark in marks:
        if figure := re.fullmatch(r"(\d+)(?:\.(\d*?)0*)?", mark):
            pattern = figure[1] + (rf"\.{figure[2]}0*" if figure[2] else r"(?:\.0+)?")
        else:
            pattern = re.escape(mark)
        if re.search(rf"(?<!\w)(?<!\d\.){pattern}(?!\w|\.\d)", text):
            return True
    return False
