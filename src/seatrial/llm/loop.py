"""Asks the language model and checks its answer.

A refused answer is sent back with the error, a few times.
"""

import asyncio
import re
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from importlib import resources
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from seatrial.core.errors import InputError
from seatrial.core.record import Record, Step
from seatrial.investigation.stories import LENIENT
from seatrial.llm.exchange_log import Exchange, ExchangeLog
from seatrial.llm.provider import Unanswered

MOST_REFUSALS = 3
MOST_READS = 2
LONGEST_ERROR = 500


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def said(self) -> str:
        """The answer in words, for the report."""
        return ""


A = TypeVar("A", bound=Answer)
R = TypeVar("R")


class Role(NamedTuple):
    name: str
    phase: str


def data(text: str) -> str:
    """Wraps untrusted text in <data> tags.

    Any such tag inside the text is broken, so it cannot close them.
    """
    return f"<data>\n{re.sub(r'<(?=[ /]*data)', '< ', text, flags=re.IGNORECASE)}\n</data>"


class AnswerLoop:
    def __init__(
        self,
        log: ExchangeLog,
        record: Record,
        read: Callable[[Sequence[str]], str],
        say: Callable[[str], None],
        base_prompt: str = "ground",
    ) -> None:
        """`base_prompt` names the prompt file that comes before each role's own."""
        self._log, self._record, self._read, self._say = log, record, read, say
        self._base_prompt = base_prompt
        self._asked: Counter[tuple[str, str]] = Counter()
        # Questions are asked one at a time, so that the cost limit holds and a small server is not swamped.
        self._lock = asyncio.Lock()

    async def ask(
        self, role: Role, topic: str, question: str, shape: type[A], accept: Callable[[A], Awaitable[R]]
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
        turns, reads = [question], 0
        while len(step.refusals) < MOST_REFUSALS:
            try:
                async with self._lock:
                    exchange = await self._log.exchange(
                        f"{key} {len(turns)}",
                        role.phase,
                        _prompt(self._base_prompt, role.name),
                        turns,
                        _schema(shape),
                    )
            except Unanswered as error:
                step.text = str(error)
                break
            reply = exchange.reply
            try:
                answer = _parse(shape, exchange)
                if (wanted := getattr(answer, "read", None)) and reads < MOST_READS:
                    reads += 1
                    turns += [reply, data(self._read(wanted))]
                    continue
                result = await accept(answer)
            except InputError as error:
                step.refusals.append(self._log.scrub(str(error))[:LONGEST_ERROR])
                turns += [reply, f"Refused: {step.refusals[-1]}\nAnswer again, in full."]
                continue
            step.taken_by, step.text = "llm", answer.said()
            return result
        step.text = step.text or f"{MOST_REFUSALS} answers were refused"
        self._say(f"The rules take the {role.name} step{f' for {topic}' if topic else ''}: {step.text}")
        return None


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
def _prompt(base_prompt: str, role: str) -> str:
    prompts = resources.files("seatrial.llm") / "prompts"
    return "\n".join((prompts / f"{name}.md").read_text(encoding="utf-8") for name in (base_prompt, role))


@cache
def _schema(shape: type[Answer]) -> dict[str, Any]:
    """The prompt explains the fields, so titles and defaults would only cost tokens."""

    def trimmed(part: Any, is_fields: bool = False) -> Any:
        if isinstance(part, list):
            return [trimmed(inner) for inner in part]
        if not isinstance(part, dict):
            return part
        kept = (key for key in part if is_fields or key not in ("title", "default", "description"))
        return {key: trimmed(part[key], key == "properties" and not is_fields) for key in kept}

    return dict(trimmed(shape.model_json_schema()))
