"""What the guards of one policy share."""

import asyncio
import hashlib
import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from cachetools import LRUCache

from seatrial.agents.guards.state import LocalState, State
from seatrial.agents.wire.http import SEATRIAL_HEADER, Call, Reply, refusal
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import AnyCall, ServiceCall

TASK_HEADER = "X-Seatrial-Task"
MOST_TOOLS = 10_000


def task_of(call: Call) -> str:
    """The task that a call names, in Seatrial's header or in its W3C trace. Empty if it names none."""
    trace = re.match(r"\w\w-([0-9a-f]{32})-", call.headers.get("traceparent", ""))
    return call.headers.get(TASK_HEADER) or (trace[1] if trace else "")


def key_of(*parts: object) -> str:
    """One caller must never be given another's state, so the digest is not shortened."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def own_failure(request: ServiceCall, text: str, reason: str) -> Reply:
    """A guard's error in the call's protocol. The call may have been carried out, so it invites no retry."""
    reply = request.protocol.failure(request.call, text)
    reply.headers.popall("Retry-After", None)
    reply.headers[SEATRIAL_HEADER] = reason
    return reply


@dataclass
class GuardContext:
    acted: Callable[[str, str, bool], object]
    """Called with the guard's name, what it did, and whether it refused the call."""
    state: State = field(default_factory=LocalState)
    idempotent: LRUCache[tuple[str, str], bool | None] = field(default_factory=lambda: LRUCache(MOST_TOOLS))
    """What the latest MCP listing said of each tool, by service and name."""
    sleep: Callable[[float], Awaitable[object]] = asyncio.sleep

    def refuse(self, guard: str, request: AnyCall, why: str, quoted: str = "") -> Reply:
        """`quoted` is the upstream's own text. It may hold a key, so it goes to the app and to no log."""
        self.acted(guard, why, True)
        why += f". It said: {quoted}" if quoted else ""
        if isinstance(request, ModelCall):
            return refusal(422, f"the {guard} guard stopped this call: {why}")
        # Some frameworks show the language model only the text, so the text must say that it is an error.
        return own_failure(request, f"Error: the {guard} guard stopped this call: {why}", "refused")
