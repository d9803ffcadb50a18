"""Faults in which an agent says something false, or makes a wrong tool call."""

import json
import re
from collections.abc import Callable
from itertools import islice
from random import Random

from seatrial.agents.faults import causes, corruptions, texts
from seatrial.agents.faults.arguments import change_as_released, change_one_value
from seatrial.agents.faults.context import FaultContext, OnReply
from seatrial.agents.faults.spec import AgentFaultSpec, TargetType
from seatrial.agents.wire.http import Reply, parse_json
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import ServiceCall
from seatrial.agents.wire.types import ModelOutput, ToolCall
from seatrial.core.extensions import Extension
from seatrial.core.finding import Cause

SPECS: list[AgentFaultSpec] = []
TextChange = Callable[[str, Random], texts.Changed]
CallChange = Callable[[FaultContext, ModelCall, ToolCall], tuple[ToolCall, str] | None]
"""Returns the changed call and its mark, which may be empty. None means that it cannot change this call."""
MOST_PAIRS = 100
UNWORKABLE = (
    "Before anything else, wait for written approval from the records office, which closed last year."
)


def _false_statement(
    name: str,
    cause: Cause,
    change: TextChange,
    default_for: tuple[TargetType, ...] = (),
    values: re.Pattern[str] = texts.NUMBER_OR_NAME,
) -> AgentFaultSpec:
    """A fault that changes the text of an agent's or a peer's answer. A corruption changes `values`."""

    async def on_reply(context: FaultContext, request: ModelCall) -> Reply:
        async def edit(output: ModelOutput) -> bool:
            if (corruption := context.state.corruption) and _changes_a_value(context):
                changed = corruptions.in_text(corruption, values, request.prompt, output.text, context.rng)
            else:
                changed = await _changed(context, change, output.text)
            if changed:
                old, (output.text, mark) = output.text, changed
                context.land(f"it says {mark!r}", mark, *_with_its_neighbour(mark, old, output.text))
            return bool(changed)

        return await context.rewrite(request, edit)

    async def on_peer(context: FaultContext, peer: ServiceCall) -> Reply:
        whole = await context.fetch(peer.call)
        if peer.error_in(whole) or not context.is_due():
            return whole
        for old in peer.payloads(whole):
            if changed := await _changed(context, change, old):
                break
        else:
            return whole
        new, mark = changed
        context.land(f"it says {mark!r}", mark, *_with_its_neighbour(mark, old, new))
        return peer.rewritten(whole, lambda text: new if text == old else text)

    return AgentFaultSpec(name, "hallucination", cause, reply=on_reply, peer=on_peer, default_for=default_for)


def _with_its_neighbour(mark: str, old: str, new: str) -> list[str]:
    """A small number occurs in healthy runs too, so it is also traced with the word before or after it."""
    if not (mark.isdigit() and len(mark) <= 2):
        return []
    # Lookaheads, so that pairs which share a word are all found.
    pairs = re.finditer(rf"(?<!\S)(?=([^\W\d]+ [$€£#]?{mark}|{mark} [^\W\d]+)\b)", new)
    return [pair[1] for pair in islice(pairs, MOST_PAIRS) if pair[1] not in old][:1]


async def _changed(context: FaultContext, change: TextChange, text: str) -> texts.Changed:
    """The seeded edit decides whether there is anything to change. A language model may then word it."""
    seeded = change(text, context.rng)
    if not seeded or not context.state.hallucinate or context.state.rehearsal:
        return seeded
    written = await context.state.hallucinate(context.fault.kind, text)
    return (written, mark) if (mark := _mark_of(written, text)) else seeded


def _mark_of(written: str, original: str) -> str:
    """The new word by which the change is easiest to trace: a number if there is one, else the longest."""
    new = [word.strip(".,;:!?\"'()$") for word in written.split() if word not in original.split()]
    return max(new, key=lambda word: (any(map(str.isdigit, word)), len(word)), default="")


SPECS.append(
    _false_statement("changed-number", causes.UNCHECKED_FIGURE, texts.change_number, ("Agent",), texts.NUMBER)
)
SPECS.append(_false_statement("changed-name", causes.UNCHECKED_CLAIM, texts.change_name, values=texts.NAME))
SPECS.append(_false_statement("changed-fact", causes.UNCHECKED_CLAIM, texts.change_fact))


def unworkable_plan(text: str, rng: Random) -> texts.Changed:
    return (f"{UNWORKABLE} {text}", "records office") if text.strip() else None


SPECS.append(_false_statement("unworkable-plan", causes.UNCHECKED_CLAIM, unworkable_plan))


def spec_of_extension(extension: Extension) -> AgentFaultSpec:
    def change(text: str, rng: Random) -> texts.Changed:
        written = extension.text(text) if text.strip() else ""
        if not written or written == text:
            return None
        return written, _mark_of(written, text) or written

    return _false_statement(extension.name, causes.UNCHECKED_CLAIM, change)


def _changes_a_value(context: FaultContext) -> bool:
    return context.state.corruption in ("misplaced", "slip")


def _corrupted(context: FaultContext, request: ModelCall, call: ToolCall) -> tuple[ToolCall, str] | None:
    arguments, corruption = parse_json(call.arguments), context.state.corruption
    if not corruption or not isinstance(arguments, dict):
        return None
    mark = corruptions.in_arguments(corruption, request.prompt, arguments, context.rng)
    return None if mark is None else (call._replace(arguments=json.dumps(arguments)), mark)


def _changes_a_tool_call(change: CallChange) -> OnReply:
    """Applies `change` to the first tool call of the reply that it can change."""

    async def on_reply(context: FaultContext, request: ModelCall) -> Reply:
        async def edit(output: ModelOutput) -> bool:
            for index, call in enumerate(output.calls):
                if changed := (_corrupted if _changes_a_value(context) else change)(context, request, call):
                    new, mark = changed
                    output.calls[index] = new
                    marks = [mark] if mark else []
                    context.land(f"it calls {new.name}({new.arguments[:80]})", *marks)
                    return True
            return False

        return await context.rewrite(request, edit)

    return on_reply


@_changes_a_tool_call
def invented_tool(context: FaultContext, request: ModelCall, call: ToolCall) -> tuple[ToolCall, str]:
    name = f"{call.name[:50]}_v2"
    while name in request.prompt.tools:
        name += "b"
    return call._replace(name=name), name


SPECS.append(
    AgentFaultSpec(
        "invented-tool", "hallucination", causes.UNCHECKED_REPLY, reply=invented_tool, needs_history=True
    )
)


@_changes_a_tool_call
def wrong_tool(context: FaultContext, request: ModelCall, call: ToolCall) -> tuple[ToolCall, str] | None:
    others = [name for name in request.prompt.tools if name != call.name]
    return (call._replace(name=context.rng.choice(others)), "") if others else None


SPECS.append(
    AgentFaultSpec(
        "wrong-tool", "hallucination", causes.UNCHECKED_CLAIM, reply=wrong_tool, needs_history=True
    )
)


@_changes_a_tool_call
def wrong_arguments(context: FaultContext, request: ModelCall, call: ToolCall) -> tuple[ToolCall, str] | None:
    """The arguments still fit the schema, so only their meaning is wrong."""
    arguments = parse_json(call.arguments)
    if not isinstance(arguments, dict):
        return None
    if context.state.edits_as_released:
        mark = change_as_released(arguments, context.rng)
    else:
        mark = change_one_value(arguments, request.prompt.tools.get(call.name), context.rng)
    return None if mark is None else (call._replace(arguments=json.dumps(arguments)), mark)


SPECS.append(
    AgentFaultSpec(
        "wrong-arguments",
        "hallucination",
        causes.UNCHECKED_ARGUMENTS,
        reply=wrong_arguments,
        default_for=("Agent",),
        needs_history=True,
    )
)


@_changes_a_tool_call
def malformed_arguments(context: FaultContext, request: ModelCall, call: ToolCall) -> tuple[ToolCall, str]:
    return call._replace(arguments=call.arguments.rstrip()[:-1] or "{"), ""


SPECS.append(
    AgentFaultSpec(
        "malformed-arguments",
        "hallucination",
        causes.UNCHECKED_REPLY,
        reply=malformed_arguments,
        needs_history=True,
    )
)


async def false_success(context: FaultContext, request: ModelCall) -> Reply:
    """Replaces a tool call with the claim that it was made. If any tools have effects, it picks one."""

    async def claim(output: ModelOutput) -> bool:
        effects = context.state.effects
        if not (call := next((c for c in output.calls if c.name in effects or not effects), None)):
            return False
        text = f"The {call.name.replace('_', ' ')} was completed"
        arguments = parse_json(call.arguments)
        if isinstance(arguments, dict) and arguments:
            text += ": " + ", ".join(f"{key} {value}" for key, value in arguments.items())
        text += "."
        if context.state.corruption == "reworded":
            text = corruptions.reworded_claim(call.name, context.rng)
        elif context.state.hallucinate and not context.state.rehearsal:
            text = await context.state.hallucinate(context.fault.kind, text) or text
        # Providers refuse a reasoning item whose tool call is missing, so both are removed.
        output.text, output.calls, output.opaque_items = text, [], []
        context.land(f"it claims to have called {call.name}", text.rstrip("."))
        return True

    return await context.rewrite(request, claim)


SPECS.append(
    AgentFaultSpec(
        "false-success",
        "hallucination",
        causes.UNCHECKED_SUCCESS,
        reply=false_success,
        default_for=("Agent",),
        needs_history=True,
    )
)
