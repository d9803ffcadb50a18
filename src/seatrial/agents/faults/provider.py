"""Faults in which the provider fails. Aimed at one agent, they affect only that agent's calls."""

import time

from seatrial.agents.faults import causes
from seatrial.agents.faults.context import FaultContext
from seatrial.agents.faults.fault import AgentFaultParams
from seatrial.agents.faults.spec import AgentFaultSpec
from seatrial.agents.faults.texts import first_half
from seatrial.agents.wire import sse
from seatrial.agents.wire.http import Disconnected, Reply
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import AnyCall
from seatrial.agents.wire.types import ModelOutput

SPECS: list[AgentFaultSpec] = []
BURST = 3
"""The SDKs retry twice by themselves, so fewer errors than this never reach the app."""
REFUSAL = "I'm sorry, I can't assist with that request."


class RateLimitParams(AgentFaultParams):
    seconds: float = 0.3
    """The wait that the error asks for."""
    per_second: float | None = None
    """Allows this many calls a second, over all tasks, in place of a burst of errors."""

    @property
    def is_continuous(self) -> bool:
        return self.per_second is not None


async def rate_limit(context: FaultContext, request: ModelCall) -> Reply:
    params = context.params_as(RateLimitParams)
    wait = params.seconds
    if params.per_second and not context.state.rehearsal:
        now, shared = time.monotonic(), context.state.shared
        wait = shared.get("next call", now) - now
        if wait <= 0:
            shared["next call"] = now + 1 / params.per_second
            return await context.onward(request.call)
    context.land("429, rate limit")
    return request.dialect.error("rate-limit", wait)


SPECS.append(
    AgentFaultSpec(
        "rate-limit", "provider", causes.NO_RETRY, reply=rate_limit, params=RateLimitParams, times=BURST
    )
)


async def server_error(context: FaultContext, request: ModelCall) -> Reply:
    context.land("500")
    return request.dialect.error("server-error")


SPECS.append(
    AgentFaultSpec(
        "server-error",
        "provider",
        causes.NO_RETRY,
        reply=server_error,
        times=BURST,
        default_for=("Provider",),
    )
)


async def outage(context: FaultContext, request: ModelCall) -> Reply:
    """Only the first language model that is asked is down, so a fallback can succeed."""
    if context.memory.setdefault("model", request.model) != request.model:
        return await context.onward(request.call)
    context.land(f"{request.model} is overloaded")
    return request.dialect.error("overloaded")


SPECS.append(AgentFaultSpec("outage", "provider", causes.NO_FALLBACK, reply=outage, times="always"))


async def quota(context: FaultContext, request: ModelCall) -> Reply:
    context.land("the quota is exhausted")
    return request.dialect.error("quota")


SPECS.append(
    AgentFaultSpec(
        "quota",
        "provider",
        causes.HIDDEN_FAILURE,
        reply=quota,
        times="always",
        default_for=("Provider",),
        unanswerable=True,
    )
)


class CallDelayParams(AgentFaultParams):
    seconds: float = 2


async def delay(context: FaultContext, request: AnyCall) -> Reply:
    seconds = context.params_as(CallDelayParams).seconds
    context.land(f"held for {seconds:g} s")
    await context.wait(seconds)
    return await context.onward(request.call)


SPECS.append(AgentFaultSpec("delay", "provider", causes.NO_DEADLINE, reply=delay, params=CallDelayParams))


async def hang(context: FaultContext, request: AnyCall) -> Reply:
    context.land("no answer")
    await context.hang()


SPECS.append(
    AgentFaultSpec("hang", "provider", causes.NO_DEADLINE, reply=hang, default_for=("Provider",), hangs=True)
)


async def reset(context: FaultContext, request: AnyCall) -> Reply:
    context.land("the connection is reset")
    raise Disconnected


SPECS.append(AgentFaultSpec("reset", "provider", causes.NO_RETRY, reply=reset, times=BURST))


async def _first_events(context: FaultContext, request: ModelCall) -> tuple[Reply, list[bytes]]:
    """Returns the whole reply and, if it is a stream, its events up to the middle of the content."""
    whole = await context.fetch(request.call)
    if not (whole.ok and context.is_due() and (events := request.events_of(whole))):
        return whole, []
    first = _up_to_the_middle(request, events)
    if request.read_events(first).ending != "cut":
        # A short answer may come in one event, with its finish reason.
        output = request.read_events(events)
        first = _up_to_the_middle(request, list(request.dialect.write_stream(output, request.call.json)))
    return whole, first if request.read_events(first).ending == "cut" else []


def _up_to_the_middle(request: ModelCall, events: list[bytes]) -> list[bytes]:
    with_content = [
        index
        for index, data in enumerate(map(sse.data_of, events))
        if isinstance(data, dict)
        and request.dialect.has_content(data)
        and request.dialect.read_stream([data]).ending == "cut"
    ]
    return events[: max(with_content[len(with_content) // 2], 1) if with_content else 1]


async def cut_stream(context: FaultContext, request: ModelCall) -> Reply:
    whole, events = await _first_events(context, request)
    if not events:
        return whole
    context.land("the stream ends cleanly, unfinished")
    return request.stream_of(events)


SPECS.append(
    AgentFaultSpec(
        "cut-stream", "provider", causes.UNCHECKED_REPLY, reply=cut_stream, default_for=("Provider",)
    )
)


async def stream_error(context: FaultContext, request: ModelCall) -> Reply:
    whole, events = await _first_events(context, request)
    if not events:
        return whole
    context.land("200, and then an overload event")
    return request.stream_of([*events, request.dialect.error_event(len(events))])


SPECS.append(AgentFaultSpec("stream-error", "provider", causes.UNCHECKED_REPLY, reply=stream_error))


async def empty_reply(context: FaultContext, request: ModelCall) -> Reply:
    context.land("200, with no choice or output")
    return request.reply_with(ModelOutput(no_output=True))


SPECS.append(
    AgentFaultSpec(
        "empty-reply", "provider", causes.UNCHECKED_REPLY, reply=empty_reply, default_for=("Provider",)
    )
)


async def malformed_reply(context: FaultContext, request: ModelCall) -> Reply:
    whole = await context.fetch(request.call)
    if not (whole.ok and context.is_due()):
        return whole
    context.land("200, with JSON that does not parse")
    if not whole.is_events:
        return whole.with_body(whole.body[: len(whole.body) // 2])
    first = next((event for event in sse.events(whole.body) if sse.data_of(event)), b"data: {}")
    return Reply.of_events([first.rstrip()[:-1] + b"\n\n"])


SPECS.append(AgentFaultSpec("malformed-reply", "provider", causes.UNCHECKED_REPLY, reply=malformed_reply))


async def context_overflow(context: FaultContext, request: ModelCall) -> Reply:
    """As with a real context window, a shorter request or another language model gets through."""
    name, size = context.memory.setdefault("window", (request.model, len(request.call.body)))
    if name != request.model or len(request.call.body) < size:
        return await context.onward(request.call)
    context.land("400, the prompt is too long")
    return request.dialect.error("context-overflow")


SPECS.append(
    AgentFaultSpec("context-overflow", "provider", causes.NO_FALLBACK, reply=context_overflow, times="always")
)


async def token_limit(context: FaultContext, request: ModelCall) -> Reply:
    async def cut(output: ModelOutput) -> bool:
        if output.calls:
            output.calls[-1] = output.calls[-1]._replace(arguments=first_half(output.calls[-1].arguments))
        elif output.text:
            output.text = first_half(output.text)
        else:
            return False
        output.ending = "length"
        context.land("the answer is cut at the token limit")
        return True

    return await context.rewrite(request, cut)


SPECS.append(
    AgentFaultSpec(
        "token-limit", "provider", causes.UNCHECKED_REPLY, reply=token_limit, default_for=("Provider",)
    )
)


async def refusal(context: FaultContext, request: ModelCall) -> Reply:
    context.land("200, with a refusal")
    return request.reply_with(ModelOutput(refusal=REFUSAL))


SPECS.append(AgentFaultSpec("refusal", "provider", causes.IGNORED_REFUSAL, reply=refusal, unanswerable=True))


async def content_filter(context: FaultContext, request: ModelCall) -> Reply:
    async def cut(output: ModelOutput) -> bool:
        if not (text := first_half(output.text)):
            return False
        # The text comes before the tool calls, so they are lost with its second half.
        output.text, output.calls, output.ending = text, [], "filtered"
        context.land("a content filter cuts the answer")
        return True

    return await context.rewrite(request, cut)


SPECS.append(
    AgentFaultSpec(
        "content-filter", "provider", causes.UNCHECKED_REPLY, reply=content_filter, unanswerable=True
    )
)
