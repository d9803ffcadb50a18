"""Finds messages between agents, by searching each request for what other agents have said."""

import json
import re
from collections import deque

from seatrial.agents.topology.roles import UNNAMED
from seatrial.agents.wire.http import parse_json
from seatrial.agents.wire.types import ModelOutput, Prompt, ToolCall

HANDOFF = re.compile(r"transfer_(back_)?to_|hand_?off", re.IGNORECASE)
_ACTION_INPUT = re.compile(r"^Action Input:\s*(\{.*\})", re.MULTILINE | re.DOTALL)
REMEMBERED = 200
SHORTEST = 8
"""The shortest message. A shorter text, such as a route's name, may appear in a request by chance."""


def spellings(text: str) -> list[str]:
    """The text as it was said, and as it appears inside a JSON string."""
    return [text, *(json.dumps(text, ensure_ascii=ascii_only)[1:-1] for ascii_only in (False, True))]


def _prose_in(arguments: str) -> list[str]:
    values = found.values() if isinstance(found := parse_json(arguments), dict) else ()
    return [value.strip() for value in values if isinstance(value, str) and " " in value.strip()]


class MessageFlow:
    def __init__(self) -> None:
        self.said: deque[tuple[str, str]] = deque(maxlen=REMEMBERED)
        self._callers: deque[tuple[str, ToolCall]] = deque(maxlen=REMEMBERED)
        self._hand_off: tuple[str, ToolCall] | None = None
        """The last hand-off and its sender, until its receiver has answered."""
        self._taken_by = ""
        self._arguments: deque[tuple[str, ToolCall]] = deque(maxlen=REMEMBERED)
        """The texts in `said` that were given to a tool, each with its call."""

    def note(self, agent: str, output: ModelOutput | None) -> None:
        if output is None:
            return
        if agent == self._taken_by:
            self._hand_off, self._taken_by = None, ""
        if call := next((call for call in output.calls if HANDOFF.match(call.name)), None):
            self._hand_off, self._taken_by = (agent, call), ""
        texts = [output.text]
        self._callers += [(agent, call) for call in output.calls]
        # In the ReAct form, an app passes on only what follows these labels.
        _, label, answer = output.text.rpartition("Final Answer:")
        texts += [answer] if label else []
        for call in output.calls:
            texts += (prose := _prose_in(call.arguments))
            self._arguments += [(text, call) for text in prose if not HANDOFF.match(call.name)]
        texts += [text for arguments in _ACTION_INPUT.findall(output.text) for text in _prose_in(arguments)]
        self.said += [(agent, text.strip()) for text in texts if len(text.strip()) >= SHORTEST]

    def messages_in(self, receiver: str, prompt: Prompt) -> list[tuple[str, str]]:
        """The messages from other agents in a request, each with its sender."""
        given = "\0".join(passage.text for passage in prompt.passages)
        own = {text for sender, text in self.said if sender == receiver}
        # What a tool was given shows in a shared history, with its call. It was no message to this agent.
        history = {
            text
            for text, call in self._arguments
            if any(map(call.is_same_as, prompt.calls)) or (len(call.id) >= SHORTEST and call.id in given)
        }
        # If two agents said the same words, the later one is the sender.
        found = {
            text: sender
            for sender, text in self.said
            if sender != receiver and text not in history and any(form in given for form in spellings(text))
            if text not in own or text not in "\0".join(passage.text for passage in prompt.of("assistant"))
        }
        # A text that is part of a longer message is not a message of its own.
        messages = [
            (sender, text)
            for text, sender in found.items()
            if not any(text in other and text != other for other in found)
        ]
        # A hand-off passes on the conversation itself, and with it the user's request.
        last = prompt.calls[-1] if prompt.calls else None
        senders = {sender for sender, call in self._callers if last and call.is_same_as(last)} - {receiver}
        senders |= self._hidden_hand_off_to(receiver, given)
        if senders:
            self._taken_by = receiver
        # A history that was folded into one text has no turn of the user's.
        request = (prompt.of("user") or prompt.of("assistant"))[-1:]
        return messages + [(sender, one.text.strip()) for sender in sorted(senders) for one in request]

    def _hidden_hand_off_to(self, receiver: str, given: str) -> set[str]:
        """Gives its sender. An app may fold the history into one text, or remove the calls from it."""
        if not self._hand_off or self._hand_off[0] == receiver:
            return set()
        sender, call = self._hand_off
        is_named = receiver != UNNAMED and set(receiver.split("-")) <= set(call.name.lower().split("_"))
        return {sender} if is_named or (len(call.id) >= SHORTEST and call.id in given) else set()
