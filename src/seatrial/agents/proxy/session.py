"""One run of one task in the proxy: the layers that its calls pass through, and what those observed."""

import asyncio
import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from seatrial.agents.faults.context import Landing, TaskState
from seatrial.agents.faults.fault import AgentFault
from seatrial.agents.faults.injector import AgentFaultInjector
from seatrial.agents.faults.tools import ERROR, TIMED_OUT
from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.enforcer import Enforcer
from seatrial.agents.guards.policy import Deadline, Policy
from seatrial.agents.proxy.inside import ToolRuns
from seatrial.agents.proxy.recording import RecordedReply, RecordingPlayer
from seatrial.agents.topology.identifier import AgentIdentifier
from seatrial.agents.wire.http import (
    SEATRIAL_HEADER,
    Call,
    Disconnected,
    Handler,
    Reply,
    parse_json,
    readable,
    refusal,
    stacked,
)
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import ServiceCall, is_refusal
from seatrial.agents.wire.types import Json, ToolCall
from seatrial.core.events import EventKind
from seatrial.core.history import TrialEvent


@dataclass
class ProxiedCall:
    """A call as the app made it, with the reply that the app got."""

    call: Call
    began: float
    reply: Reply | None = None
    ended: float = 0.0

    async def reply_again(self, call: Call) -> Reply:
        """A handler that gives what the app got, for passing this call through other layers."""
        if self.reply is None:
            raise Disconnected
        return replace(self.reply)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """The limits, guards, faults and recorded replies with which a task is run."""

    seconds: float
    calls: int
    tokens: float
    policy: Policy = field(default_factory=Policy)
    faults: Sequence[AgentFault] = ()
    seed: int = 0
    state: TaskState = field(default_factory=TaskState)
    recording: Sequence[RecordedReply] = ()
    """Calls to the language model are answered from these replies until a fault has landed."""
    replayed: Collection[str] = ()
    """The services that are answered only from the recording."""
    offline: bool = False
    loosely: bool = False
    """A recorded reply is used even if the request has other ids, dates or times."""


class TaskSession:
    def __init__(
        self,
        identifier: AgentIdentifier,
        options: RunOptions,
        on_hang: Callable[[], object],
        thread: str = "",
    ) -> None:
        self.id, self._options, self._began = os.urandom(16).hex(), options, time.monotonic()
        self.thread = thread or self.id
        self.start_seconds = 0.0
        """How long a command, or a server that was just started, took to make its first model call."""
        self.starting_since: float | None = None
        self.first_model_call: tuple[ModelCall, Handler] | None = None
        """The call as the app made it, and its upstream."""
        self._open: set[asyncio.Task[object] | None] = set()
        self._hung: set[asyncio.Task[object] | None] = set()
        """The proxy serves each call in a task of its own."""
        self.exchanges: list[ProxiedCall] = []
        self.recorded: list[RecordedReply] = []
        self.landings: list[tuple[float, Landing]] = []
        self.events: list[TrialEvent] = []
        self.problems: dict[str, None] = {}
        self.refusals: list[str] = []
        self.delivered: list[ServiceCall] = []
        """The calls that reached a tool and were not turned down."""
        self.paid: dict[str, tuple[int, int]] = {}
        """Input and output tokens, by language model. Replayed calls are not counted."""
        self.calls = self.service_calls = self.tokens = 0
        self.guard_seconds = self.replayed_seconds = 0.0
        self.overspent = ""
        self.over = asyncio.Event()
        self.saw_unnamed_call = False
        """A call came through the proxy that did not name its task."""
        self._player = RecordingPlayer(options.recording)
        state = replace(options.state, on_landing=self._landed, on_hang=self._hangs, over=self.over)
        self.inside, self._on_hang = ToolRuns(self.exchanges), on_hang
        injector = self._injector = AgentFaultInjector(options.faults, options.seed, state)
        self._enforcer = (
            Enforcer(options.policy, GuardContext(self._guarded)) if options.policy.guards else None
        )
        self._layers = [
            readable,
            identifier.layer,
            injector.app_side,
            self._observe,
            self._guards,
            injector.upstream_side,
            self.record_or_replay,
        ]

    @property
    def now(self) -> float:
        return time.monotonic() - self._began

    def model_calls(self) -> Iterator[ModelCall]:
        return filter(None, (ModelCall.of(exchange.call) for exchange in self.exchanges))

    def asked_for(self) -> list[ToolCall]:
        """The tool calls that the app has been given by its language models."""
        requests = ((ModelCall.of(one.call), one.reply) for one in self.exchanges)
        outputs = (request.parse_reply(reply) for request, reply in requests if request and reply)
        return [call for output in outputs if output for call in output.calls]

    def order_for_tool(self, message: Json) -> Json:
        """Answers a tool inside the app, which asks before it runs and reports afterwards."""
        if "host" in message:
            return self.inside.note_host(message)
        if "run" in message:
            self.inside.end(message)
            return {}
        way = self._injector.inside(str(message["tool"]))
        number = self.inside.begin(message, self.asked_for(), will_run=way in ("", "lose"))
        order: Json = {"do": way, "error": (ERROR if way == "raise" else TIMED_OUT).removeprefix("Error: ")}
        if way == "hang":
            self._hangs()
            order["hang"] = self._options.seconds + self.start_seconds + 1
        return order | {"run": number}

    def begin(self) -> None:
        self._began = time.monotonic()

    def end_start(self) -> None:
        if self.starting_since is not None:
            self.start_seconds += self.now - self.starting_since
            self.starting_since = None

    def _hangs(self) -> None:
        self._hung.add(asyncio.current_task())
        self._on_hang()

    @property
    def only_hangs(self) -> bool:
        """A fault has hung a call, and the proxy will send the app nothing more unless it is asked again."""
        if not self._hung or any(isinstance(guard, Deadline) for guard in self._options.policy.guards):
            return False
        return all(task and task.done() for task in self._open - self._hung)

    async def __call__(self, call: Call, upstream: Handler) -> Reply:
        if request := ModelCall.of(call):
            self.end_start()
            self.first_model_call = self.first_model_call or (request, upstream)
        # An MCP client keeps a GET open for as long as its session.
        if call.method != "GET" or "Mcp-Session-Id" not in call.headers:
            self._open.add(asyncio.current_task())
        try:
            return await stacked(self._layers, upstream)(call)
        except Disconnected:
            raise
        except Exception as error:
            # A failure of the proxy makes the trial inconclusive, whatever the app does about it.
            self.problems[f"the proxy failed: {error!r}"] = None
            raise

    def _note(self, kind: EventKind, about: str, text: str) -> None:
        self.events.append(TrialEvent(at=round(self.now, 3), kind=kind, about=about, text=text))

    def _landed(self, landing: Landing) -> None:
        self.end_start()
        self.landings.append((self.now, landing))
        self._note(EventKind.HIT, landing.on, f"{landing.fault.kind}: {landing.note}")

    def _guarded(self, guard: str, what: str, refused: bool) -> None:
        if refused:
            self.refusals.append(f"the {guard} guard: {what}")
        self._note(EventKind.GUARD, guard, what)

    async def _observe(self, call: Call, onward: Handler) -> Reply:
        """Enforces the task's budget, and keeps each call as the app sees it."""
        if ModelCall.of(call):
            self.calls += 1
        elif ServiceCall.of(call):
            self.service_calls += 1
        most = self._options.calls
        if max(self.calls, self.service_calls // 10) > most or self.tokens > self._options.tokens:
            self.overspent = (
                f"{self.calls} model calls, {self.service_calls} other calls, {self.tokens} tokens"
            )
            self.over.set()
        if self.over.is_set():
            return refusal(410, "the task is over")
        exchange = ProxiedCall(call, self.now)
        self.exchanges.append(exchange)

        def seen(whole: Reply, ended: bool) -> None:
            exchange.reply, exchange.ended = whole, self.now

        return (await onward(call)).observed(seen)

    async def _guards(self, call: Call, onward: Handler) -> Reply:
        """Applies the guards, and measures the time that they add to the first attempt."""
        if not self._enforcer:
            return await onward(call)
        began, first_try = self.now, list[float]()

        async def timed(call: Call) -> Reply:
            sent = self.now
            try:
                return await onward(call)
            finally:
                first_try.append(self.now - sent)

        try:
            return await self._enforcer.layer(call, timed)
        finally:
            self.guard_seconds += self.now - began - sum(first_try[:1])

    async def record_or_replay(self, call: Call, upstream: Handler) -> Reply:
        options, request, service, sent = self._options, ModelCall.of(call), ServiceCall.of(call), self.now
        must_replay = options.offline or bool(service and call.service in options.replayed)
        recorded = None
        if must_replay or (request and not self.landings):
            recorded = self._player.reply_for(call, loosely=must_replay or options.loosely)
        if must_replay and not recorded:
            if request or service:
                asked = service.target if service else f"the model, from Agent/{call.agent}"
                difference = self._player.difference(request) if request else ""
                self.problems[f"the recording has no answer to a call to {asked}{difference}"] = None
            return refusal(405, "the recording has no answer to this")
        # The call is counted when it is sent, since it may take effect even if no reply comes.
        if service:
            self.delivered.append(service)
        if recorded:
            self.replayed_seconds += recorded.seconds
            reply = recorded.reply_to(call)
        else:
            reply = await upstream(call)

        def seen(whole: Reply, ended: bool) -> None:
            if (
                service
                and ended
                and (service.error_in(whole) or any(map(is_refusal, service.payloads(whole))))
            ):
                self.delivered = [one for one in self.delivered if one is not service]
            output = request.parse_reply(whole) if request else None
            # A client may hang up on a stream as soon as it has seen the last event.
            if ended or (output and output.ending != "cut") or (service and service.payloads(whole)):
                self.recorded.append(recorded or RecordedReply.of(call, whole, round(self.now - sent, 3)))
            if request and output:
                self.tokens += output.input_tokens + output.output_tokens
                if not recorded:
                    tokens_in, tokens_out = self.paid.get(request.model, (0, 0))
                    self.paid[request.model] = (
                        tokens_in + output.input_tokens,
                        tokens_out + output.output_tokens,
                    )
            if whole.headers.get(SEATRIAL_HEADER) == "unreachable" and not self.landings:
                self.problems[parse_json(whole.body)["error"]["message"].removeprefix("seatrial: ")] = None

        return reply.observed(seen)
