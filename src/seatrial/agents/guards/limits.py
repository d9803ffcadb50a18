"""Stops a task that loops, or spends too much."""

from collections import Counter
from itertools import pairwise

from seatrial.agents.guards.context import GuardContext, key_of, task_of
from seatrial.agents.guards.policy import Limits
from seatrial.agents.guards.state import Spent, StateUnavailable
from seatrial.agents.wire.http import Handler, Reply
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.types import Prompt, ToolCall


def _calls_since_the_last_answer(prompt: Prompt) -> list[ToolCall]:
    """The tool calls since the agent last answered the user, so that a long chat is not taken for a loop.

    A hand-off's note is a user turn too, but no answer comes before it.
    """
    earlier, recent = Counter[str](), Counter[str]()
    for before, turn in pairwise(prompt.passages):
        if (before.role, turn.role) == ("assistant", "user") and before.text:
            earlier += recent
            recent.clear()
        recent[turn.call_id] += 1
    # Some models give a call the id of an earlier one, so only the last calls with each id count.
    found = []
    for call in reversed(prompt.calls):
        if recent[call.id]:
            found.append(call)
            recent[call.id] -= call.id in earlier
    return found[::-1]


async def limits(guard: Limits, context: GuardContext, request: ModelCall, onward: Handler) -> Reply:
    """Counts within one conversation, from its history. Calls that name their task are counted together."""
    calls = _calls_since_the_last_answer(request.prompt)
    made = Counter((call.name, call.arguments) for call in calls)
    if guard.repeats and made:
        (name, _), times = made.most_common(1)[0]
        if times > guard.repeats:
            return context.refuse(
                "limits", request, f"{name} was called {times} times with the same arguments"
            )
    spent, key = Spent(len(calls)), ""
    if (guard.calls or guard.tokens) and (task := task_of(request.call)):
        key = key_of(guard.model_dump(), task)
        try:
            spent = await context.state.count_call(key)
        except StateUnavailable as error:
            # A limit is no reason to stop every task.
            context.acted("limits", f"only this conversation is counted, since {error}", False)
    if guard.calls and spent.calls >= guard.calls:
        return context.refuse("limits", request, f"the task has made {guard.calls} model calls")
    if guard.tokens and spent.tokens >= guard.tokens:
        return context.refuse("limits", request, f"the task has used {spent.tokens} tokens")

    def count(whole: Reply, ended: bool) -> None:
        if output := request.parse_reply(whole):
            context.state.count_tokens(key, output.input_tokens + output.output_tokens)

    reply = await onward(request.call)
    return reply.observed(count) if key and guard.tokens else reply
