"""Applies faults to the calls that pass through the proxy. It has a layer on each side of the guards.

`app_side` injects what goes wrong inside the app, such as a lost message or a corrupted role. A guard then
sees only the damaged request, as it would in production. `upstream_side` injects everything else.
"""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from random import Random
from typing import Any

from seatrial.agents.faults.catalogue import KINDS
from seatrial.agents.faults.communication import passages_with
from seatrial.agents.faults.context import AgentMessage, FaultContext, Landing, PromptEdit, TaskState
from seatrial.agents.faults.fault import AgentFault
from seatrial.agents.faults.tools import INSIDE_NOTES
from seatrial.agents.topology.message_flow import MessageFlow
from seatrial.agents.wire import messages
from seatrial.agents.wire.http import Call, Disconnected, Handler, Reply, stacked
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import ServiceCall

REMEMBERED = 1000
"""How many edits are kept for later requests. `seatrial proxy` may run for ever, so memory is bounded."""


class _ArmedFault:
    """One fault, with its progress in one run."""

    def __init__(self, fault: AgentFault, seed: str, state: TaskState) -> None:
        self.fault, self.spec, self._state = fault, KINDS[fault.kind], state
        self._params = self.spec.params_of(fault)
        times = fault.times or ("always" if self._params.is_continuous else self.spec.times)
        self._landings_left = math.inf if times == "always" or state.rehearsal else times
        self._rng, self._starts_at = Random(seed), time.monotonic() + fault.after
        self.memory: dict[str, Any] = {}
        self._calls_seen = 0
        self.handled: deque[str] = deque(maxlen=REMEMBERED)
        """The agents, messages or tool calls that the fault has met. They recur in each later request."""
        self.dead_servers: set[str] = set()

    @property
    def has_ended(self) -> bool:
        return self._landings_left <= 0

    def count_call(self, target: str, onward: Handler) -> FaultContext | None:
        """Counts a call to the target. Returns a context if the fault is due."""
        self._calls_seen += 1
        if self._calls_seen < self.fault.at or self._landings_left <= 0 or time.monotonic() < self._starts_at:
            return None
        ordinal = self._calls_seen

        def land(note: str, *marks: str) -> None:
            self._landings_left -= 1
            self._state.on_landing(Landing(self.fault, ordinal, target, note, marks))

        return FaultContext(
            fault=self.fault,
            params=self._params,
            rng=self._rng,
            state=self._state,
            memory={} if self._state.rehearsal else self.memory,
            onward=onward,
            land=land,
            is_due=lambda: self._landings_left > 0,
        )


class AgentFaultInjector:
    def __init__(self, faults: Sequence[AgentFault], seed: int, state: TaskState) -> None:
        self._armed = [_ArmedFault(fault, f"{seed} {index}", state) for index, fault in enumerate(faults)]
        self._state = state
        self._edits: deque[tuple[str, PromptEdit]] = deque(maxlen=REMEMBERED)
        self._first_edited: dict[str, int] = {}
        """For each agent that calls Anthropic, the first of its messages that an edit has ever changed."""
        self._flow = MessageFlow() if any(armed.spec.message for armed in self._armed) else None

    async def app_side(self, call: Call, onward: Handler) -> Reply:
        if not (request := ModelCall.of(call)):
            return await onward(call)
        for armed in self._armed:
            self._edits += [(call.agent, edit) for edit in self._new_edits(armed, request, onward) if edit]
        if not self._state.rehearsal:
            for agent, edit in self._edits:
                if agent == call.agent:
                    request = ModelCall(request.edited(edit), request.dialect)
            if request.call is not call and request.dialect is messages and not self._state.edits_as_released:
                request = self._without_bound_thinking(call, request)
        reply = await onward(request.call)
        if (flow := self._flow) is None:
            return reply
        return reply.observed(lambda whole, _: flow.note(call.agent, request.parse_reply(whole)))

    def _without_bound_thinking(self, unedited: Call, request: ModelCall) -> ModelCall:
        """Otherwise the app would fail of Anthropic's 400, and not of the fault.

        An edit that has ended counts too, since later thinking is bound to the edited messages.
        """
        agent, first = unedited.agent, self._first_edited
        if (changed := messages.first_change(unedited.json, request.call.json)) is not None:
            first[agent] = min(changed, first.get(agent, changed))
        if agent not in first:
            return request
        edited = request.edited(lambda copy: messages.drop_thinking(copy.call.json, first[agent]))
        return ModelCall(edited, messages)

    def _new_edits(
        self, armed: _ArmedFault, request: ModelCall, onward: Handler
    ) -> Iterator[PromptEdit | None]:
        spec, fault, agent = armed.spec, armed.fault, request.call.agent
        if (
            spec.prompt
            and fault.matches("Agent", agent)
            and (context := armed.count_call(f"Agent/{agent}", onward))
        ):
            # An edit already applies to every later request, so an agent must not get a second one.
            is_new = self._state.rehearsal or agent not in armed.handled
            if is_new and (edit := spec.prompt(context, request)):
                armed.handled.append(agent)
                yield edit
        elif spec.message and self._flow and (fault.target or not spec.reply):
            yield from self._message_edits(armed, request, self._flow, onward)
        elif spec.result or spec.inside:
            yield from self._result_edits(armed, request, onward)

    def _message_edits(
        self, armed: _ArmedFault, request: ModelCall, flow: MessageFlow, onward: Handler
    ) -> Iterator[PromptEdit | None]:
        receiver, inject = request.call.agent, armed.spec.message
        for sender, text in flow.messages_in(receiver, request.prompt):
            key = f"{receiver} {hash(text)}"
            if inject and armed.fault.matches("Link", sender, receiver) and key not in armed.handled:
                armed.handled.append(key)
                if context := armed.count_call(f"Link/{sender}->{receiver}", onward):
                    others = [t for who, t in flow.said if who != receiver and not passages_with(request, t)]
                    receivers_last = next((t for who, t in reversed(flow.said) if who == receiver), "")
                    edit = inject(context, request, AgentMessage(text, sender, others[-10:], receivers_last))
                    if edit and armed.has_ended and not self._state.edits_as_released:
                        edit = _sparing_a_resend(edit, request, flow, (sender, text))
                    yield edit

    def _result_edits(self, armed: _ArmedFault, request: ModelCall, onward: Handler) -> Iterator[PromptEdit]:
        for passage in request.prompt.of("tool"):
            call, inject = request.prompt.tool_of(passage), armed.spec.result
            if not call or call.id in armed.handled or call.name in self._state.on_the_wire:
                continue
            if armed.spec.inside and call.name in self._state.reached:
                # A rehearsal runs no tool, so its result stands for its run.
                if self._state.rehearsal:
                    armed.handled.append(call.id)
                    self.inside(call.name)
            elif inject and armed.fault.matches("Tool", call.name):
                armed.handled.append(call.id)
                context = armed.count_call(f"Tool/{call.name}", onward)
                if context and (text := inject(context, passage.text, call.arguments)) is not None:
                    yield partial(_replace_result, call.id, text)

    def inside(self, tool: str) -> str:
        """What a tool inside the app must do in place of running as usual. Empty for nothing."""
        for armed in self._armed:
            is_aimed = tool in self._state.reached and armed.fault.matches("Tool", tool)
            if (
                (way := armed.spec.inside)
                and is_aimed
                and (context := armed.count_call(f"Tool/{tool}", _nowhere))
            ):
                context.land(INSIDE_NOTES[way])
                return way
        return ""

    async def upstream_side(self, call: Call, onward: Handler) -> Reply:
        return await stacked((partial(self._inject, armed) for armed in self._armed), onward)(call)

    async def _inject(self, armed: _ArmedFault, call: Call, onward: Handler) -> Reply:
        if armed.spec.afterwards and armed.memory:
            return await armed.spec.afterwards(armed.memory, call, partial(self._land, armed, onward=onward))
        return await self._land(armed, call, onward)

    async def _land(self, armed: _ArmedFault, call: Call, onward: Handler) -> Reply:
        spec, fault = armed.spec, armed.fault
        if call.service in armed.dead_servers:
            raise Disconnected
        if request := ModelCall.of(call):
            matches = fault.target_type in ("Provider", "App") or fault.matches("Agent", call.agent)
            if spec.reply and matches and (context := armed.count_call(f"Agent/{call.agent}", onward)):
                return await spec.reply(context, request)
        elif service := ServiceCall.of(call):
            inject = spec.peer if service.to_peer else spec.tool
            matches = fault.matches("Peer" if service.to_peer else "Tool", service.name)
            if inject and matches and (context := armed.count_call(service.target, onward)):
                if spec.takes_server_down and fault.times is None and not self._state.rehearsal:
                    armed.dead_servers.add(call.service)
                return await inject(context, service)
        return await onward(call)


def _sparing_a_resend(
    edit: PromptEdit, request: ModelCall, flow: MessageFlow, message: tuple[str, str]
) -> PromptEdit:
    """The edit finds a message by its text, and a sender that is asked again may use the same words."""
    sender, text = message

    def times_sent() -> int:
        return sum(who == sender and text in said for who, said in flow.said)

    times_at_first, copies = times_sent(), len(passages_with(request, text))

    def edit_the_first(later: ModelCall) -> None:
        if times_sent() <= times_at_first:
            edit(later)
        # With no more copies than before, the receiver keeps no history, and has only the new message.
        elif resent := [(one, one.text) for one in passages_with(later, text)[copies:]]:
            edit(later)
            for passage, as_sent in resent:
                passage.text = as_sent

    return edit_the_first


async def _nowhere(call: Call) -> Reply:
    """A tool inside the app makes no call that could be sent on."""
    raise Disconnected


def _replace_result(call_id: str, text: str, later: ModelCall) -> None:
    parts = [passage for passage in later.prompt.of("tool") if passage.call_id == call_id]
    for index, passage in enumerate(parts):
        passage.text = text if index == 0 else "-"
