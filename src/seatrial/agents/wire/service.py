"""A call to a tool or to another agent, in whichever protocol it was made."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from seatrial.agents.wire import a2a, mcp, plain, sse
from seatrial.agents.wire.http import Call, Reply, dump_json, parse_json
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.types import Json, TextField, dict_at
from seatrial.core.documents import digest

_REFUSAL = re.compile(
    r"\W*(an )?error( ?[:!.]|$| (occurred|executing|invoking|calling|while)\b)|\d+ validation errors?\b"
    r"|(failed|unable) to\b|(cannot|could not|invalid|unknown|no such)\b"
    r"|.{0,60}\b(not found|does not exist)\W*$",
    re.IGNORECASE,
)
Rewrite = Callable[[str], str]


class ServiceProtocol(Protocol):
    """One protocol for tools and peers. The modules `mcp`, `a2a` and `plain` implement it."""

    def name(self, call: Call) -> str:
        """The name of the tool or peer. Empty for a handshake, a listing and the like."""

    def arguments(self, call: Call) -> Any: ...

    def text_fields(self, document: Json) -> Iterator[TextField]:
        """The fields that hold the payload."""

    def failure(self, call: Call, text: str) -> Reply: ...

    def error_in(self, documents: list[Json]) -> str:
        """The error that a reply reports although its HTTP status is a success. Empty if there is none."""


def is_rpc(call: Call) -> bool:
    return isinstance(call.json, dict) and "jsonrpc" in call.json


def is_refusal(result: str) -> bool:
    """Whether a tool's result says that it did nothing. Frameworks word an exception in these ways too."""
    if isinstance(found := parse_json(result), dict):
        has_failed = str(found.get("status")).lower() in ("error", "failed", "rejected")
        return (
            has_failed
            or bool(found.get("error"))
            or any(found.get(key) is False for key in ("success", "ok"))
        )
    return bool(_REFUSAL.match(result))


def documents(whole: Reply) -> list[Json]:
    if whole.is_events:
        return sse.documents(whole.body)
    return [found] if isinstance(found := parse_json(whole.body), dict) else []


def _each_document(whole: Reply, edit: Callable[[Any], object]) -> Reply:
    if not whole.is_events:
        if (document := parse_json(whole.body)) is None:
            return whole
        edit(document)
        return whole.with_body(dump_json(document))
    events = []
    for event in sse.split(whole.body):
        if isinstance(document := sse.data_of(event), dict):
            edit(document)
            event = sse.with_data(event, document)
        events.append(event)
    return whole.with_body(b"".join(events))


def as_reply_to(whole: Reply, call: Call) -> Reply:
    """Returns an earlier reply with this call's JSON-RPC id."""

    def address(document: Any) -> None:
        if isinstance(document, dict) and ("result" in document or "error" in document):
            document["id"] = call.json.get("id")

    return _each_document(whole, address) if is_rpc(call) else whole.with_body(whole.body)


@dataclass
class ServiceCall:
    call: Call
    protocol: ServiceProtocol
    name: str

    @classmethod
    def of(cls, call: Call) -> "ServiceCall | None":
        """Returns None for calls to a language model, handshakes, listings, polls and open streams."""
        if call.role == "model" or a2a.is_card(call) or ModelCall.of(call):
            return None
        protocol: ServiceProtocol
        if a2a.is_message(call):
            protocol = a2a
        elif is_rpc(call):
            protocol = mcp
        else:
            protocol = plain
        in_session = "Mcp-Protocol-Version" in call.headers or "Mcp-Session-Id" in call.headers
        if protocol is plain and (in_session or "A2A-Version" in call.headers):
            return None
        return cls(call, protocol, name) if (name := protocol.name(call)) else None

    @property
    def to_peer(self) -> bool:
        return self.protocol is a2a or self.call.role == "peer"

    @property
    def target(self) -> str:
        return f"{'Peer' if self.to_peer else 'Tool'}/{self.name}"

    @property
    def identity(self) -> str:
        """A digest that is the same for two calls that ask for the same thing."""
        return digest(self.call.service, self.name, self.protocol.arguments(self.call))

    @property
    def fields(self) -> Any:
        """Its arguments by name. Those of plain HTTP are the body's, the query's, and the ids in the path."""
        if self.protocol is plain:
            return plain.fields(self.call)
        arguments = self.protocol.arguments(self.call)
        return dict_at(arguments, "arguments") if self.protocol is mcp else arguments

    @property
    def has_effect(self) -> bool:
        """Whether the HTTP method is one that is not idempotent."""
        return self.protocol is plain and not self.to_peer and self.call.method in ("POST", "PATCH")

    def error_in(self, whole: Reply) -> str:
        return self.protocol.error_in(documents(whole)) if whole.ok else f"HTTP {whole.status}"

    def payloads(self, whole: Reply) -> list[str]:
        found: list[str] = []

        def note(text: str) -> str:
            found.append(text)
            return text

        self.rewritten(whole, note)
        return found

    def rewritten(self, whole: Reply, rewrite: Rewrite) -> Reply:
        """Passes each payload through `rewrite`. A JSON payload is given to it as text."""
        is_json = whole.is_events or isinstance(parse_json(whole.body), dict | list)
        if self.protocol is plain and not (self.to_peer and is_json):
            text = whole.body.decode(errors="surrogateescape")
            return whole.with_body(rewrite(text).encode(errors="surrogateescape"))
        return _each_document(whole, lambda document: self._rewrite(document, rewrite))

    def message_text(self) -> str:
        """The text of a message to a peer."""
        if self.call.json is None:
            return self.call.body.decode(errors="replace")
        return "\n".join(text_field.text for text_field in self.protocol.text_fields(self.call.json))

    def _rewrite(self, document: Any, rewrite: Rewrite) -> None:
        for text_field in list(self.protocol.text_fields(document)):
            if isinstance(value := text_field.holder[text_field.key], str):
                text_field.text = rewrite(value)
            else:
                text_field.holder[text_field.key] = parse_json(rewrite(json.dumps(value)))


AnyCall = ModelCall | ServiceCall
