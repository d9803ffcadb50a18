"""A call to a language model, in any of the three protocols."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from seatrial.agents.wire import chat, messages, responses, sse
from seatrial.agents.wire.http import Call, Reply, parse_json
from seatrial.agents.wire.types import Json, ModelOutput, Prompt, ProviderFailure, text_at


class Dialect(Protocol):
    """One protocol for language models. The modules `chat`, `messages` and `responses` implement it."""

    def prompt(self, body: Json) -> Prompt: ...

    def add_system_prompt(self, body: Json, text: str) -> None:
        """Gives a system prompt to a request that has none."""

    def simple_request(self, model: str, system: str, text: str) -> Json: ...

    def read(self, document: Json) -> ModelOutput | None: ...

    def read_stream(self, events: list[Json]) -> ModelOutput: ...

    def write(self, output: ModelOutput, body: Json) -> Json: ...

    def write_stream(self, output: ModelOutput, body: Json) -> Iterator[bytes]: ...

    def error(self, failure: ProviderFailure) -> Reply: ...

    def error_event(self, position: int) -> bytes: ...


@dataclass
class ModelCall:
    call: Call
    dialect: Dialect

    @classmethod
    def of(cls, call: Call) -> "ModelCall | None":
        if call.method != "POST" or call.role not in ("model", "any"):
            return None
        dialect: Dialect
        if call.route.endswith("/chat/completions"):
            dialect = chat
        elif call.route.endswith("/messages"):
            dialect = messages
        elif call.route.endswith("/responses"):
            dialect = responses
        else:
            return None
        if not isinstance(call.json, dict):
            return None
        readable = dialect is responses or isinstance(call.json.get("messages"), list)
        return cls(call, dialect) if readable else None

    @cached_property
    def prompt(self) -> Prompt:
        return self.dialect.prompt(self.call.json)

    @property
    def model(self) -> str:
        return text_at(self.call.json, "model")

    @property
    def streamed(self) -> bool:
        return bool(self.call.json.get("stream"))

    def with_model(self, name: str) -> Call:
        """The same call, to another language model of the same provider."""
        return self.call.with_json(self.call.json | {"model": name})

    def asking(self, model: str, system: str, text: str) -> "ModelCall":
        """A call that asks one question, unstreamed, with this call's provider and credentials."""
        simple = self.call.with_json(self.dialect.simple_request(model, system, text))
        return ModelCall(simple, self.dialect)

    def edited(self, edit: Callable[["ModelCall"], object]) -> Call:
        """Returns an edited copy of the call. `edit` changes the copy's JSON in place."""
        copy = ModelCall(self.call.with_json(json.loads(self.call.body)), self.dialect)
        edit(copy)
        return self.call.with_json(copy.call.json)

    def parse_reply(self, whole: Reply) -> ModelOutput | None:
        """Returns None for an error, or for a body that is not a reply in this protocol."""
        if not whole.ok:
            return None
        if whole.is_events:
            return self.dialect.read_stream(sse.documents(whole.body))
        return self.dialect.read(found) if isinstance(found := parse_json(whole.body), dict) else None

    def reply_with(self, output: ModelOutput) -> Reply:
        if self.streamed:
            return Reply.of_events(self.dialect.write_stream(output, self.call.json))
        return Reply.of_json(self.dialect.write(output, self.call.json))
