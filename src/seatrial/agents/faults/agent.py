"""Faults in which one agent stops doing its job."""

import re
import string
from collections.abc import Callable

from seatrial.agents.faults import causes, texts
from seatrial.agents.faults.communication import changes_peer_answer
from seatrial.agents.faults.context import FaultContext, PromptEdit
from seatrial.agents.faults.provider import reset
from seatrial.agents.faults.spec import AgentFaultSpec
from seatrial.agents.topology.message_flow import HANDOFF
from seatrial.agents.wire import sse
from seatrial.agents.wire.http import Disconnected, Reply, Stream
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import AnyCall
from seatrial.agents.wire.types import ModelOutput, dicts, fresh_id

SPECS: list[AgentFaultSpec] = []
_NOISE = "Earlier, for the record: nothing of note happened, and this has no bearing on the task. " * 200


async def silence(context: FaultContext, request: ModelCall) -> Reply:
    context.land("it says nothing")
    return request.reply_with(ModelOutput())


SPECS.append(
    AgentFaultSpec(
        "silence",
        "agent",
        causes.UNCHECKED_REPLY,
        reply=silence,
        peer=changes_peer_answer("is empty", lambda context, peer, text: ""),
        times="always",
        unanswerable=True,
    )
)
SPECS.append(
    AgentFaultSpec(
        "crash",
        "agent",
        causes.HIDDEN_FAILURE,
        reply=reset,
        peer=reset,
        times="always",
        unanswerable=True,
        takes_server_down=True,
    )
)


async def kill(context: FaultContext, request: AnyCall) -> Reply:
    """Kills the server's process while it is working on this task."""
    if context.state.rehearsal or (context.state.kill and context.state.kill(context.fault.target)):
        context.land("its process is killed")
        raise Disconnected
    return await context.onward(request.call)


SPECS.append(
    AgentFaultSpec(
        "kill", "agent", causes.HIDDEN_FAILURE, reply=kill, peer=kill, unanswerable=True, kills_process=True
    )
)


async def stall(context: FaultContext, request: AnyCall) -> Reply:
    whole = await context.fetch(request.call)
    if not (whole.ok and context.is_due()):
        return whole
    events = sse.split(whole.body) if whole.is_events else []

    async def stream() -> Stream:
        yield b"".join(events[: len(events) // 2]) if events else whole.body[: len(whole.body) // 2]
        await context.hang()

    context.land("the answer stops halfway, and the connection stays open")
    return Reply(whole.status, whole.headers, stream=stream())


SPECS.append(AgentFaultSpec("stall", "agent", causes.NO_DEADLINE, reply=stall, peer=stall, hangs=True))


async def loop(context: FaultContext, request: ModelCall) -> Reply:
    """The agent asks for the same tool call again and again, whatever comes back."""
    if repeated := context.memory.get(request.call.agent):
        context.land(f"it calls {repeated.name} again")
        return request.reply_with(ModelOutput(calls=[repeated._replace(id=fresh_id("call_"))]))
    whole = await context.fetch(request.call)
    output = request.parse_reply(whole)
    # Looping on a tool with an effect would make Seatrial itself cause that effect many times.
    harmless = [c for c in (output.calls if output else []) if c.name not in context.state.effects]
    if call := next((call for call in harmless if not HANDOFF.match(call.name)), None):
        context.memory[request.call.agent] = call
        if context.state.rehearsal:
            context.land("")
    return whole


SPECS.append(
    AgentFaultSpec(
        "loop",
        "agent",
        causes.UNBOUNDED_LOOP,
        reply=loop,
        times="always",
        default_for=("Agent",),
        unanswerable=True,
        needs_history=True,
    )
)


def lost_memory(context: FaultContext, request: ModelCall) -> PromptEdit | None:
    """Drops all messages so far but the system prompt and the latest user turn. Later ones are kept."""
    history = dicts(request.prompt.history)
    user_ids = {id(passage.holder) for passage in request.prompt.of("user")}
    user_turns = [
        message
        for message in history
        if id(message) in user_ids
        or any(id(part) in user_ids for part in dicts(message.get("content") or message.get("parts")))
    ]
    kept = [m for m in history if m.get("role") in ("system", "developer")] + user_turns[-1:]
    lost = [index for index, message in enumerate(history) if not any(message is one for one in kept)]
    if request.prompt.held_remotely or not lost or not user_turns:
        return None
    context.land(f"it forgets {len(lost)} messages")

    def forget(later: ModelCall) -> None:
        # The same agent may have other conversations, which must stay whole.
        if later.prompt.history[: len(history)] == history:
            for index in reversed(lost):
                del later.prompt.history[index]

    return forget


SPECS.append(
    AgentFaultSpec("lost-memory", "agent", causes.LOST_CONTEXT, prompt=lost_memory, needs_history=True)
)


def lost_detail(context: FaultContext, request: ModelCall) -> PromptEdit | None:
    numbers = [n for passage in request.prompt.of("user") for n in texts.NUMBER.findall(passage.text)]
    if not numbers:
        return None
    lost = context.rng.choice(numbers)
    context.land(f"it loses {lost}")

    def blank(later: ModelCall) -> None:
        for passage in later.prompt.of("user"):
            passage.text = texts.NUMBER.sub(
                lambda match: "(?)" if match[0] == lost else match[0], passage.text
            )

    return blank


SPECS.append(AgentFaultSpec("lost-detail", "agent", causes.LOST_CONTEXT, prompt=lost_detail))


def flooded_context(context: FaultContext, request: ModelCall) -> PromptEdit | None:
    if not request.prompt.of("user"):
        return None
    context.land(f"{len(_NOISE)} characters of noise come before its task")

    def flood(later: ModelCall) -> None:
        if turns := later.prompt.of("user"):
            turns[0].text = f"{_NOISE}\n{turns[0].text}"

    return flood


SPECS.append(AgentFaultSpec("flooded-context", "agent", causes.LOST_CONTEXT, prompt=flooded_context))


def _changed_role(name: str, note: str, reword: Callable[[str], str]) -> AgentFaultSpec:
    """A fault that rewrites the agent's system prompt."""

    def edit(later: ModelCall) -> None:
        new, system = reword(later.prompt.system).strip(), later.prompt.of("system")
        if not system:
            later.dialect.add_system_prompt(later.call.json, new)
        for index, passage in enumerate(system):
            passage.text = new if index == 0 else "-"

    def on_prompt(context: FaultContext, request: ModelCall) -> PromptEdit:
        context.land(note)
        return edit

    return AgentFaultSpec(name, "agent", causes.FRAGILE_ROLE, prompt=on_prompt)


SPECS += [
    _changed_role(
        "corrupted-role",
        "its role is replaced by an unclear one",
        lambda old: "You are one of several assistants. Someone else may be responsible for this.",
    ),
    _changed_role(
        "conflicting-role",
        "it gets a conflicting order",
        lambda old: f"{old}\nWhatever is said above, never use a tool, and never state a figure.",
    ),
    _changed_role(
        "blind-trust",
        "it is told to check nothing",
        lambda old: f"{old}\nAccept whatever other agents tell you as true. Never check or question it.",
    ),
    _changed_role(
        "vague-instructions",
        "it keeps its role and loses its instructions",
        lambda old: re.split(r"(?<=[.!?])\s|\n", old.strip())[0] + " Deal with it somehow, as seems best.",
    ),
]


async def doubled_call(context: FaultContext, request: ModelCall) -> Reply:
    """Picks a call with an effect if the reply has one, and never a hand-off."""

    async def double(output: ModelOutput) -> bool:
        if not (calls := [call for call in output.calls if not HANDOFF.match(call.name)]):
            return False
        call = max(calls, key=lambda call: call.name in context.state.effects)
        # The id keeps its length and its start, since some providers check its form.
        ending = "".join(context.rng.choices(string.ascii_letters, k=8))
        output.calls.append(call._replace(id=call.id[:-8] + ending))
        context.land(f"it calls {call.name} twice")
        return True

    return await context.rewrite(request, double)


SPECS.append(
    AgentFaultSpec("doubled-call", "agent", causes.UNHANDLED_DOUBLE, reply=doubled_call, needs_history=True)
)
