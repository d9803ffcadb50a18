"""Asks the language model, carries out its calls of tools, and checks its answer.

A refused answer is sent back with the error, a few times.
"""

import asyncio
import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from seatrial.core.documents import parse
from seatrial.core.errors import InputError
from seatrial.core.record import Record, Step
from seatrial.investigation.stories import LENIENT
from seatrial.investigation.toolbox import Toolbox
from seatrial.llm.conversation import ANSWER, Call, ToolSchema, ToolUse, Turn
from seatrial.llm.exchange_log import MOST_TOKENS, Exchange, ExchangeLog, Request
from seatrial.llm.provider import Unanswered
from seatrial.llm.schemas import answer_schema, tool_schema

MOST_REFUSALS = 3
MOST_READS = 2
LONGEST_ERROR = 4000
LONGEST_RECORDED_ERROR = 500


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def said(self) -> str:
        """The answer in words, for the report."""
        return ""


A = TypeVar("A", bound=Answer)
R = TypeVar("R")
M = TypeVar("M", bound=BaseModel)


class Role(NamedTuple):
    name: str
    phase: str


def data(text: str) -> str:
    """Wraps untrusted text in <data> tags.

    Any such tag inside the text is broken, so it cannot close them.
    """
    return f"<data>\n{re.sub(r'<(?=[ /]*data)', '< ', text, flags=re.IGNORECASE)}\n</data>"


@dataclass
class Inquiry:
    """The tools of one question, and the calls that were made for it."""

    toolbox: Toolbox
    uses: list[ToolUse] = field(default_factory=list)

    def last_arguments(self, tool: str, shape: type[M]) -> M:
        for use in reversed(self.uses):
            if use.tool == tool:
                return parse(shape, _decoded(use), f"your last call of {tool}")
        raise InputError(f"you have not called {tool}")


class AnswerLoop:
    def __init__(
        self,
        log: ExchangeLog,
        record: Record,
        read: Callable[[Sequence[str]], str],
        say: Callable[[str], None],
        base_prompt: str = "ground",
        max_steps: int = 0,
    ) -> None:
        """`base_prompt` names the prompt file that comes before each role's own."""
        self._log, self._record, self._read, self._say = log, record, read, say
        self._base_prompt, self._max_steps = base_prompt, max_steps
        self.with_tools = log.with_tools
        self._asked: Counter[tuple[str, str]] = Counter()
        # Requests are sent one at a time, so that the cost limit holds and a small server is not swamped.
        # Tools run outside the lock, since one may take minutes.
        self._lock = asyncio.Lock()

    async def ask(
        self,
        role: Role,
        topic: str,
        question: str,
        shape: type[A],
        accept: Callable[[A], Awaitable[R]],
        inquiry: Inquiry | None = None,
    ) -> R | None:
        """`accept` turns an answer into a result, or raises InputError.

        Returns None if no answer is accepted.
        """
        self._asked[role.name, topic] += 1
        key = f"{role.name} {topic} {self._asked[role.name, topic]}"
        step = Step(role=role.name, topic=topic)
        self._record.steps.append(step)
        if self._record.instructions:
            question = f"The user's instructions: {self._record.instructions}\n\n{question}"
        if inquiry:
            question += f"\nYou may make {self._max_steps} calls of tools."
        turns: list[Turn] = [question]
        # A key counts the messages so far, and depends on nothing that a tool or a trial gave.
        messages, reads, most_tokens = -1, 0, MOST_TOKENS
        while len(step.refusals) < MOST_REFUSALS:
            messages += 2
            request = self._request(f"{key} {messages}", role, turns, shape, inquiry)
            try:
                async with self._lock:
                    exchange = await self._log.exchange(request._replace(most_tokens=most_tokens))
            except Unanswered as error:
                step.text = str(error)
                break
            try:
                if exchange.cut_at:
                    most_tokens = 2 * MOST_TOKENS
                    raise InputError(
                        f"the reply was cut at the limit of {exchange.cut_at} tokens. Be shorter"
                    )
                if exchange.calls and inquiry:
                    turns.append(await self._use_tools(exchange.calls, inquiry, f"{key} {messages + 2}"))
                    continue
                answer = _parse(shape, exchange)
                if (wanted := getattr(answer, "read", None)) and reads < MOST_READS:
                    reads += 1
                    turns += [exchange.reply, data(self._read(wanted))]
                    continue
                result = await accept(answer)
            except InputError as error:
                reason = self._log.scrub(str(error))[:LONGEST_ERROR]
                step.refusals.append(reason[:LONGEST_RECORDED_ERROR])
                # A reason may quote what the app answered.
                turns += [exchange.reply, f"Refused:\n{data(reason)}\nAnswer again, in full."]
                continue
            step.taken_by, step.text = "llm", answer.said()
            return result
        step.text = step.text or f"{MOST_REFUSALS} answers were refused, the last since {step.refusals[-1]}"
        self._say(f"The rules take the {role.name} step{f' for {topic}' if topic else ''}: {step.text}")
        return None

    def _request(
        self, key: str, role: Role, turns: list[Turn], shape: type[Answer], inquiry: Inquiry | None
    ) -> Request:
        if inquiry is None:
            return Request(
                key, role.phase, _prompt(self._base_prompt, role.name), turns, answer_schema(shape)
            )
        system = _prompt(f"tools/{self._base_prompt}", role.name, f"tools/{role.name}")
        offered = inquiry.toolbox.tools if len(inquiry.uses) < self._max_steps else ()
        tools = [ToolSchema(tool.name, tool.description, tool_schema(tool.arguments)) for tool in offered]
        return Request(key, role.phase, system, turns, tool_schema(shape, without="read"), tools)

    async def _use_tools(self, calls: Sequence[Call], inquiry: Inquiry, next_key: str) -> list[ToolUse]:
        if saved := self._log.results_sent_in(next_key):
            inquiry.uses += saved[: max(self._max_steps - len(inquiry.uses), 0)]
            return saved
        no_more = f"all {self._max_steps} calls of tools are used (max_steps). Call `{ANSWER}`"
        if len(inquiry.uses) >= self._max_steps:
            raise InputError(no_more)
        uses = []
        for call in calls:
            is_allowed = len(inquiry.uses) < self._max_steps
            result = await _result_of(call, inquiry.toolbox) if is_allowed else f"Not run: {no_more}."
            uses.append(ToolUse(tool=call.tool, arguments=call.arguments, result=result))
            if is_allowed:
                inquiry.uses.append(uses[-1])
        if len(inquiry.uses) == self._max_steps and is_allowed:
            uses[-1].result += f"\nNow {no_more}."
        return uses


async def _result_of(call: Call, toolbox: Toolbox) -> str:
    if call.tool == ANSWER:
        return f"Not taken: call `{ANSWER}` by itself, once you have seen the other calls' results."
    try:
        return data(await toolbox.call(call.tool, _decoded(call)))
    except InputError as error:
        return f"Refused:\n{data(str(error))}"


def _decoded(call: Call) -> Any:
    try:
        return json.loads(call.arguments or "{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{call.tool}: the arguments are not JSON: {error}") from None


def _parse(shape: type[A], exchange: Exchange) -> A:
    """A saved answer is held to the rules of its time."""
    # Many language models put a code fence, or a few words, around the JSON.
    reply = exchange.reply
    text = reply[max(reply.find("{"), 0) : reply.rfind("}") + 1 or None]
    try:
        return shape.model_validate_json(text, context=None if exchange.strict_params else LENIENT)
    except ValidationError as error:
        problems = (
            f"{'.'.join(map(str, one['loc']))}: {one['msg']}".lstrip(": ") for one in error.errors()[:4]
        )
        raise InputError(f"it is not JSON of the schema: {'; '.join(problems)}") from None


@cache
def _prompt(*names: str) -> str:
    prompts = resources.files("seatrial.llm") / "prompts"
    return "\n".join((prompts / f"{name}.md").read_text(encoding="utf-8") for name in names)
