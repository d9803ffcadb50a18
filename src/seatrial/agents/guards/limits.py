"""Stops a task that goes round in circles, or spends too much."""

from collections import Counter
from dataclasses import dataclass

from seatrial.agents.guards.policy import Limits
from seatrial.agents.guards.post import Post, task_of
from seatrial.agents.wire.http import Handler, Reply
from seatrial.agents.wire.model import ModelCall

LONGEST_TASK = 3600


@dataclass
class _Spent:
    calls: int = 0
    tokens: int = 0


async def limits(guard: Limits, post: Post, to: ModelCall, onward: Handler) -> Reply:
    """A conversation shows its own length. Only a call that names its task can be counted with others."""
    made = Counter((call.name, call.arguments) for call in to.prompt.calls)
    for (name, _), times in made.most_common(1):
        if guard.repeats and times > guard.repeats:
            return post.refuse("limits", to, f"{name} was called {times} times with the same arguments")
    spent = _Spent(max(len(to.prompt.calls), len(to.prompt.of("assistant"))))
    if task := task_of(to.call):
        key = f"spent {id(guard)} {task}"
        spent = post.memory.keep(key, post.memory.get(key) or _Spent(), LONGEST_TASK)
    if guard.calls and spent.calls >= guard.calls:
        return post.refuse("limits", to, f"the task has made {spent.calls} model calls")
    if guard.tokens and spent.tokens >= guard.tokens:
        return post.refuse("limits", to, f"the task has used {spent.tokens} tokens")
    spent.calls += 1

    def count(whole: Reply, ended: bool) -> None:
        if said := to.heard(whole):
            spent.tokens += said.input_tokens + said.output_tokens

    reply = await onward(to.call)
    return reply.tapped(count) if task and guard.tokens else reply
