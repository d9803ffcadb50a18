"""Deadlines, retries and a fallback language model, for calls that fail or never end."""

import asyncio
import random
import re
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import replace

from seatrial.agents.guards.context import GuardContext, own_failure
from seatrial.agents.guards.policy import Deadline, Fallback, Retry
from seatrial.agents.guards.repeats import risk_of_repeating, runs_remote_tools
from seatrial.agents.wire.http import SEATRIAL_HEADER, Call, Disconnected, Handler, Reply, Stream
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.questions import Questions
from seatrial.agents.wire.service import AnyCall

LONGEST_WAIT = 60.0
_QUOTA_EXHAUSTED = re.compile(rb"insufficient_quota|credit balance|billing_error|PerDay")
_TOO_LONG = re.compile(rb"context_length_exceeded|prompt is too long|exceeds the maximum number of tokens")
_RETRY_DELAY = re.compile(rb'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')


@asynccontextmanager
async def _time_limit(seconds: float, questions: Questions | None) -> AsyncIterator[None]:
    """The time stops while the server waits for the app's answer, and then starts anew."""
    async with asyncio.timeout(seconds) as limit:

        def reset(is_waiting: bool) -> None:
            if not limit.expired():
                limit.reschedule(None if is_waiting else asyncio.get_running_loop().time() + seconds)

        with (questions or Questions()).watched(reset):
            yield


async def deadline(guard: Deadline, context: GuardContext, request: AnyCall, onward: Handler) -> Reply:
    late = f"no answer within {guard.seconds:g} s"
    try:
        async with _time_limit(guard.seconds, request.call.questions):
            reply = await onward(request.call)
            # The reply is read whole first. A stalled one can then be retried, since the app has had none of
            # it.
            if reply.stream and not (isinstance(request, ModelCall) and request.is_stream(reply)):
                return await reply.whole()
    except TimeoutError:
        context.acted("deadline", late, True)
        if isinstance(request, ModelCall):
            error = {"type": "error", "error": {"type": "timeout_error", "message": f"seatrial: {late}"}}
            reply = Reply.of_json(error, 504, [(SEATRIAL_HEADER, "late")])
            if runs_remote_tools(request):
                reply.headers["x-should-retry"] = "false"
            return reply
        return own_failure(request, f"Error: {late}; the call may still have been carried out", "late")

    async def with_timeouts(source: Stream) -> Stream:
        async with aclosing(source):
            while True:
                try:
                    async with asyncio.timeout(guard.seconds):
                        chunk = await anext(source)
                except StopAsyncIteration:
                    return
                except TimeoutError:
                    context.acted("deadline", f"the stream was silent for {guard.seconds:g} s", True)
                    raise Disconnected from None
                yield chunk

    return replace(reply, stream=with_timeouts(reply.stream)) if reply.stream else reply


async def _attempt(request: AnyCall, call: Call, onward: Handler) -> tuple[Reply | None, str]:
    """Returns the reply, if one came, and the failure, if it is one that a retry might cure."""
    try:
        reply = await onward(call)
        if isinstance(request, ModelCall) and reply.ok:
            return reply, ""
        reply = await reply.whole()
    except Disconnected:
        return None, "the connection was lost"
    if reply.status in (408, 429) or reply.status >= 500:
        return reply, f"HTTP {reply.status}"
    if reply.ok and not isinstance(request, ModelCall) and request.error_in(reply):
        # The error's own text may hold a key, and this is logged.
        return reply, f"the {'peer' if request.to_peer else 'tool'} reported an error"
    return reply, ""


def _retry_after(reply: Reply | None) -> float:
    """The seconds that the reply's Retry-After, or Gemini's RetryInfo, asks for."""
    for name, unit in (("Retry-After-Ms", 0.001), ("Retry-After", 1)):
        with suppress(ValueError):
            if reply and name in reply.headers and (seconds := float(reply.headers[name]) * unit) >= 0:
                return seconds
    return float(found[1]) if reply and not reply.ok and (found := _RETRY_DELAY.search(reply.body)) else 0.0


async def retry(guard: Retry, context: GuardContext, request: AnyCall, onward: Handler) -> Reply:
    for attempt in range(guard.tries):
        reply, failure = await _attempt(request, request.call, onward)
        out_of_quota = reply and not reply.ok and _QUOTA_EXHAUSTED.search(reply.body)
        if not failure or out_of_quota or attempt == guard.tries - 1 or _retry_after(reply) > LONGEST_WAIT:
            break
        if risk := risk_of_repeating(guard, context, request, reply):
            context.acted("retry", f"{failure}; the call is not sent again, since {risk}", False)
            break
        context.acted("retry", failure, False)
        backed_off = min(guard.wait * 2**attempt, LONGEST_WAIT) * random.uniform(0.75, 1)
        await context.sleep(max(_retry_after(reply), backed_off))
    if reply is None:
        raise Disconnected
    if failure and isinstance(request, ModelCall):
        # The SDK's own retries would multiply ours.
        reply.headers["x-should-retry"] = "false"
    return reply


async def fallback(guard: Fallback, context: GuardContext, request: ModelCall, onward: Handler) -> Reply:
    if request.model == guard.model:
        return await onward(request.call)
    reply, failure = await _attempt(request, request.call, onward)
    if reply and not reply.ok and _TOO_LONG.search(reply.body):
        failure = "the prompt is too long"
    if reply and not failure:
        return reply
    if risk := risk_of_repeating(guard, context, request, reply):
        context.acted("fallback", f"{failure}; {guard.model} is not asked, since {risk}", False)
        if reply is None:
            raise Disconnected
        return reply
    context.acted("fallback", f"{failure}, so {guard.model} is asked", False)
    return await onward(request.with_model(guard.model))
