"""A call to a language model, in any of the four protocols."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol
from urllib.parse import quote, unquote

from seatrial.agents.wire import chat, gemini, messages, responses, sse
from seatrial.agents.wire.http import Call, Reply, dump_json, parse_json
from seatrial.agents.wire.types import Json, ModelOutput, Prompt, ProviderFailure, dict_at, dicts, text_at

_GEMINI = re.compile(r"([^/:]+)(?::|%3[Aa])(generateContent|streamGenerateContent)$")
_DEPLOYMENT = re.compile(r"/deployments/([^/]+)/(?:chat/completions|responses)$")
"""Azure goes by the deployment in the path, whatever model the body names."""


class Dialect(Protocol):
    """A protocol for language models: `chat`, `responses`, `messages` and `gemini`."""

    def prompt(self, body: Json) -> Prompt: ...

    def add_system_prompt(self, body: Json, text: str) -> None:
        """Gives a system prompt to a request that has none."""

    def simple_request(self, model: str, system: str, text: str) -> Json: ...

    def read(self, document: Json) -> ModelOutput | None: ...

    def read_stream(self, events: Iterable[Json]) -> ModelOutput: ...

    def write(self, output: ModelOutput, body: Json) -> Json: ...

    def write_stream(self, output: ModelOutput, body: Json) -> Iterator[bytes]: ...

    def has_content(self, event: Json) -> bool:
        """Whether an event of a stream carries a piece of the answer."""

    def error(self, failure: ProviderFailure, wait: float = 0) -> Reply:
        """`wait` is the seconds that a rate limit asks for."""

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
        elif call.route.endswith("enerateContent") and _GEMINI.search(call.route):
            dialect = gemini
        else:
            return None
        if not isinstance(call.json, dict):
            return None
        if call.role == "any" and not _names_a_model(call, dialect):
            return None
        readable = dialect in (responses, gemini) or isinstance(call.json.get("messages"), list)
        return cls(call, dialect) if readable else None

    @cached_property
    def prompt(self) -> Prompt:
        return self.dialect.prompt(self.call.json)

    @property
    def _in_path(self) -> re.Match[str] | None:
        """The model's name, where the path has it."""
        return (_GEMINI if self.dialect is gemini else _DEPLOYMENT).search(self.call.route)

    @property
    def model(self) -> str:
        return unquote(found[1]) if (found := self._in_path) else text_at(self.call.json, "model")

    @property
    def streamed(self) -> bool:
        if self.dialect is gemini:
            return self.call.route.endswith("streamGenerateContent")
        return bool(self.call.json.get("stream"))

    @property
    def _query(self) -> list[str]:
        return self.call.path.partition("?")[2].split("&")

    @property
    def _streams_a_list(self) -> bool:
        """Without `alt=sse`, Gemini streams its chunks as one JSON list."""
        return (
            self.dialect is gemini
            and self.streamed
            and not {"alt=sse", "$alt=sse", "%24alt=sse"} & set(self._query)
        )

    def is_stream(self, reply: Reply) -> bool:
        """Whether the app reads the reply piece by piece."""
        return reply.is_events or (reply.ok and self._streams_a_list)

    def with_model(self, name: str) -> Call:
        """The same call, to another language model of the same provider."""
        call = self.call
        if found := self._in_path:
            segment = quote(name.removeprefix("models/"), safe="@")
            call = replace(call, path=call.path[: found.start(1)] + segment + call.path[found.end(1) :])
        return call if self.dialect is gemini else call.with_json(call.json | {"model": name})

    def asking(self, model: str, system: str, text: str) -> "ModelCall":
        """A call that asks one question, unstreamed, with this call's provider and credentials."""
        call = self.with_model(model).with_json(self.dialect.simple_request(model, system, text))
        if self.dialect is gemini:
            query = "&".join(one for one in self._query if not one.endswith("alt=sse"))
            route = _GEMINI.sub(r"\1:generateContent", call.route)
            call = replace(call, path=f"{route}?{query}" if query else route)
        return ModelCall(call, self.dialect)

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
            return self.read_events(sse.events(whole.body))
        found = parse_json(whole.body)
        if self._streams_a_list and isinstance(found, list):
            return self.dialect.read_stream(dicts(found))
        return self.dialect.read(found) if isinstance(found, dict) else None

    def read_events(self, events: Iterable[bytes]) -> ModelOutput:
        """Reads one event at a time, since a long stream takes many times its size once it is parsed."""
        return self.dialect.read_stream(one for one in map(_document_of, events) if isinstance(one, dict))

    def events_of(self, whole: Reply) -> list[bytes]:
        """A streamed reply as server-sent events, whichever way it came. Empty for any other reply."""
        if whole.is_events:
            return sse.split(whole.body)
        return list(map(sse.event, dicts(parse_json(whole.body)))) if self._streams_a_list else []

    def stream_of(self, events: Iterable[bytes]) -> Reply:
        """A reply that streams these server-sent events, in the way that the call asked for."""
        reply = Reply.of_events(_as_a_list(events) if self._streams_a_list else events)
        if self._streams_a_list:
            reply.headers["Content-Type"] = "application/json"
        return reply

    def reply_with(self, output: ModelOutput) -> Reply:
        if self.streamed:
            return self.stream_of(self.dialect.write_stream(output, self.call.json))
        return Reply.of_json(self.dialect.write(output, self.call.json))


def _names_a_model(call: Call, dialect: Dialect) -> bool:
    """A tool's route may end in /messages or /responses too, so there the body must show what it is."""
    body = call.json
    if dialect is messages:
        return bool(text_at(body, "model"))
    if dialect is not responses or text_at(dict_at(body, "prompt"), "id"):
        return True
    # Azure takes the model from a deployment or a stored agent.
    is_named = text_at(body, "model") or dict_at(body, "agent_reference") or _DEPLOYMENT.search(call.route)
    return bool(is_named) and any(key in body for key in ("input", "previous_response_id", "conversation"))


def _document_of(event: bytes) -> object:
    """Gemini sends an error in a stream as bare JSON."""
    return parse_json(event) if event.startswith(b"{") else sse.data_of(event)


def _as_a_list(events: Iterable[bytes]) -> Iterator[bytes]:
    yield b"["
    for number, event in enumerate(events):
        yield (b",\r\n" if number else b"") + dump_json(_document_of(event))
    yield b"]"
