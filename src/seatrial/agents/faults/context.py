"""What a fault's function is given, and the forms that such a function can take."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field
from random import Random
from typing import Any, NamedTuple, NoReturn, TypeVar

from seatrial.agents.faults.corruptions import Corruption
from seatrial.agents.faults.fault import AgentFault, AgentFaultParams
from seatrial.agents.wire.http import Call, Disconnected, Handler, Reply
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import ServiceCall
from seatrial.agents.wire.types import ModelOutput

P = TypeVar("P", bound=AgentFaultParams)
Hallucinate = Callable[[str, str], Awaitable[str]]
"""Takes a kind of hallucination and a text. Returns the text with that hallucination in it."""


class Landing(NamedTuple):
    """One occasion on which a fault took effect."""

    fault: AgentFault
    ordinal: int
    """The call's number among the calls to the target, from 1."""
    on: str
    note: str
    marks: tuple[str, ...]
    """Text that the fault introduced. The trace follows the error by searching later calls for it."""


@dataclass(frozen=True, kw_only=True)
class TaskState:
    """What the faults of one run know about the app, and how they report back."""

    on_landing: Callable[[Landing], object] = lambda landing: None
    effects: Collection[str] = ()
    """The tools that change something, by the names that the language model uses."""
    on_the_wire: Collection[str] = ()
    """The tools whose calls pass through the proxy."""
    reached: Collection[str] = ()
    """The tools inside the app that ask the proxy before they run."""
    shared: dict[str, Any] = field(default_factory=dict)
    """State that is shared by all runs under the same fault."""
    hallucinate: Hallucinate | None = None
    kill: Callable[[str], bool] | None = None
    end_session: Callable[[str], object] = lambda session: None
    """Makes an MCP session unknown to its server for later tasks too."""
    on_hang: Callable[[], object] = lambda: None
    over: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the run ends, which releases every call that hangs."""
    edits_as_released: bool = False
    """For a case of format 1, whose recording has the replies to the edits of that release."""
    corruption: Corruption | None = None
    """Another error that a hallucination makes, in place of its own seeded edit."""
    rehearsal: bool = False
    """The calls are recorded ones, replayed to learn where a fault can land. Nothing waits or is killed."""


@dataclass
class FaultContext:
    fault: AgentFault
    params: AgentFaultParams
    rng: Random
    state: TaskState
    memory: dict[str, Any]
    """The fault's own notes, kept from one call to the next."""
    onward: Handler
    """Sends a call on toward its destination."""
    land: Callable[..., None]
    """Reports that the fault took effect, with a note and any marks. Without this call it has not landed."""
    is_due: Callable[[], bool]
    """Check this after waiting for a reply, since another call may have used the fault up meanwhile."""

    def params_as(self, params_type: type[P]) -> P:
        """The fault's parameters. `params_type` must be the class that its spec names."""
        assert isinstance(self.params, params_type), f"{self.fault.kind} lacks {params_type.__name__}"
        return self.params

    async def fetch(self, call: Call) -> Reply:
        """Sends the call on, and reads its whole reply."""
        return await (await self.onward(call)).whole()

    async def wait(self, seconds: float) -> None:
        if not self.state.rehearsal:
            await asyncio.sleep(seconds)

    async def hang(self) -> NoReturn:
        if not self.state.rehearsal:
            self.state.on_hang()
            await self.state.over.wait()
        raise Disconnected

    async def rewrite(self, request: ModelCall, edit: Callable[[ModelOutput], Awaitable[bool]]) -> Reply:
        """Lets the language model answer. `edit` changes its output in place, or returns False."""
        if mistake := self.memory.get("mistake"):
            asked, said = mistake
            return request.reply_with(said) if request.call.body == asked else await self.fetch(request.call)
        whole = await self.fetch(request.call)
        output = request.parse_reply(whole) if self.is_due() else None
        if output and output.ending == "stop" and await edit(output):
            if self.state.corruption == "repeated":
                self.memory["mistake"] = request.call.body, output
            return request.reply_with(output)
        return whole


class AgentMessage(NamedTuple):
    """One agent's words, found in another agent's request."""

    text: str
    sender: str
    others: list[str]
    """What other agents have said that the receiver was not given."""
    receivers_last: str
    """What the receiver itself said last."""


PromptEdit = Callable[[ModelCall], object]
"""Changes a request in place. It is applied to the agent's current request and to each later one."""
OnReply = Callable[[FaultContext, ModelCall], Awaitable[Reply]]
OnService = Callable[[FaultContext, ServiceCall], Awaitable[Reply]]
OnPrompt = Callable[[FaultContext, ModelCall], PromptEdit | None]
OnMessage = Callable[[FaultContext, ModelCall, AgentMessage], PromptEdit | None]
OnResult = Callable[[FaultContext, str, str], str | None]
"""Takes an in-process tool's result and arguments. Returns the result that the language model will see."""
