"""The definition of one kind of fault."""

from collections.abc import Awaitable, Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from seatrial.agents.faults import causes
from seatrial.agents.faults.context import OnMessage, OnPrompt, OnReply, OnResult, OnService
from seatrial.agents.faults.fault import AgentFault, AgentFaultParams
from seatrial.agents.wire.http import Call, Handler, Reply
from seatrial.core.finding import Cause
from seatrial.core.outcome import Outcome

Family = Literal["provider", "hallucination", "agent", "communication", "tools"]
TargetType = Literal["Provider", "Agent", "App", "Link", "Peer", "Tool"]


@dataclass(frozen=True)
class AgentFaultSpec:
    """Everything that Seatrial knows about a kind of fault. No other code checks a fault's name."""

    name: str
    family: Family
    cause: Cause
    """What a finding blames when the app breaks under this fault."""
    _: KW_ONLY

    # Give one function for each kind of traffic that the fault can affect.
    reply: OnReply | None = None
    """Changes the reply to an agent's call to its language model."""
    prompt: OnPrompt | None = None
    """Changes an agent's requests to its language model."""
    message: OnMessage | None = None
    """Changes a message between two agents of one process, in the receiver's requests."""
    peer: OnService | None = None
    """Changes a call to an agent in another process."""
    tool: OnService | None = None
    """Changes a call to a tool server."""
    result: OnResult | None = None
    """Changes the result of a tool inside the app, in the request that reports it."""

    inside: Literal["raise", "hang", "lose"] | None = None
    """What a tool inside the app does itself, where Seatrial can reach it. That replaces `result`."""

    afterwards: Callable[[dict[str, Any], Call, Handler], Awaitable[Reply]] | None = None
    """Once the fault has a note in its memory, this gets that and every request, handshakes included."""

    params: type[AgentFaultParams] = AgentFaultParams
    """The parameters that the fault takes, besides `at`, `times` and `after`, which all faults take."""
    params_apply_to: TargetType | None = None
    """Set this if the parameters matter for only one type of target."""
    times: int | Literal["always"] = 1
    """How often the fault lands, unless the user says otherwise."""
    default_for: tuple[TargetType, ...] = ()
    """The targets that get this fault when the user names none. Each scenario costs a dozen runs."""

    cause_at_peer: Cause | None = None
    """Replaces `cause` when the target is a peer."""
    cause_if_hung: Cause | None = None
    """Replaces `cause` when the task gave no answer in time."""

    unanswerable: bool = False
    """No correct answer is possible while the fault lasts, so an app that fails openly passes."""
    hangs: bool = False
    """A faulted run may last until its deadline. The dry run's estimate of time allows for that."""
    needs_history: bool = False
    """The fault is unrealistic if the provider holds the conversation, so it is not tried there."""
    prevents_effect: bool = False
    """The fault says that a tool did nothing, which is false for a tool that has run inside the app."""
    reads_whole_result: bool = False
    """The fault holds a tool's reply until it ends, and with it any question that the tool asks."""
    takes_server_down: bool = False
    """After the fault lands on a tool or peer, every request to that server fails, handshakes included."""
    kills_process: bool = False
    """The fault kills a server that Seatrial started, so its runs must not overlap with others."""

    @property
    def target_types(self) -> list[str]:
        supported = {
            "Provider": self.reply and self.family == "provider",
            "Agent": (self.reply or self.prompt) and not self.kills_process,
            "App": self.kills_process,
            "Link": self.message,
            "Peer": self.peer,
            "Tool": self.tool,
        }
        return [target_type for target_type, is_supported in supported.items() if is_supported]

    def params_of(self, fault: AgentFault) -> AgentFaultParams:
        """The fault's typed parameters, without those that this kind does not take."""
        given = fault.given_params
        return self.params(**{name: given[name] for name in given if name in self.params.model_fields})

    def ignored_params(self, fault: AgentFault) -> list[str]:
        if fault.target and self.params_apply_to not in (None, fault.target_type):
            return list(fault.given_params)
        return [name for name in fault.given_params if name not in self.params.model_fields]

    def cause_of(self, target_type: str, outcome: Outcome) -> Cause:
        """Why a task had this outcome under the fault."""
        if outcome == "repeated-effect":
            return causes.REPEATED_EFFECT
        if outcome == "stays-broken":
            return causes.STAYS_BROKEN
        # Most faults keep their own cause, which says what to check. A retry would not mend this one.
        if outcome == "wrong-effect" and self.cause in (
            causes.NO_RETRY,
            causes.NO_DEADLINE,
            causes.HIDDEN_FAILURE,
        ):
            return causes.WRONG_EFFECT
        if outcome == "over-budget":
            return causes.UNBOUNDED_LOOP
        if outcome == "hung" and self.cause_if_hung:
            return self.cause_if_hung
        cause = self.cause_at_peer if self.cause_at_peer and target_type == "Peer" else self.cause
        if outcome == "hung" and cause in (causes.NO_RETRY, causes.HIDDEN_FAILURE):
            return causes.NO_DEADLINE
        return cause
