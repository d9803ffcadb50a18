"""Records upstream replies, and plays them back. Only a digest of each request is kept."""

import base64
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from textwrap import shorten

from multidict import CIMultiDict

from seatrial.agents.wire.http import Call, Reply
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import ServiceCall, as_reply_to, is_rpc
from seatrial.agents.wire.types import TextField
from seatrial.core.documents import digest
from seatrial.core.plan import Frozen

LONGEST_QUOTE = 200
_KEPT_HEADERS = ("Content-Type", "Content-Encoding", "Location", "Mcp-Session-Id")
_VOLATILE = re.compile(
    r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*)?|\b\d\d:\d\d:\d\d\b"
    r"|\b[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\b"
    r'|"(?:id|call_id|tool_call_id|tool_use_id|previous_response_id)": "[a-z]+[_-][\w-]{16,}"'
)
_WITH_A_DIGIT = re.compile(r"\b(?=\w*\d)\w+")
_MADE_UP_ID = re.compile(r"\b(?=[0-9a-f]*[a-f])(?=[0-9a-f]*\d)[0-9a-f]{6,}\b|\b[A-Za-z]{2,}[-_]\d{4,}\b")


class RecordedReply(Frozen):
    service: str = ""
    key: str
    loose_key: str
    """A key that is the same for requests that differ only in their ids, dates and times."""
    loosest_key: str = ""
    """The same, whatever numbers the system prompt has, and whatever made-up ids the rest has."""
    parts: tuple[str, ...] = ()
    """For a call to a language model, a digest of each message, to tell where another request differs."""
    status: int
    headers: dict[str, str]
    text: str = ""
    base64: str = ""
    seconds: float

    @classmethod
    def of(cls, call: Call, whole: Reply, seconds: float) -> "RecordedReply":
        try:
            body = {"text": whole.body.decode()}
        except UnicodeDecodeError:
            body = {"base64": base64.b64encode(whole.body).decode()}
        headers = {name: whole.headers[name] for name in _KEPT_HEADERS if name in whole.headers}
        key, loose, loosest = _keys(call)
        return cls(
            service=call.service,
            key=key,
            loose_key=loose,
            loosest_key=loosest,
            parts=tuple(part for part, _ in _parts(request)) if (request := ModelCall.of(call)) else (),
            status=whole.status,
            headers=headers,
            seconds=seconds,
            **body,
        )

    def reply_to(self, call: Call) -> Reply:
        body = base64.b64decode(self.base64) if self.base64 else self.text.encode()
        return as_reply_to(Reply(self.status, CIMultiDict(self.headers), body), call)

    def scrubbed(self, scrub: Callable[[str], str]) -> "RecordedReply":
        headers = {
            name: "replayed" if "Session" in name else scrub(text) for name, text in self.headers.items()
        }
        return self.model_copy(update={"text": scrub(self.text), "headers": headers})


def _keys(call: Call) -> tuple[str, str, str]:
    asked: object
    if ModelCall.of(call):
        asked = call.json
    elif service := ServiceCall.of(call):
        asked = service.protocol.arguments(call)
    else:
        asked = call.json.get("method") if is_rpc(call) else call.json or call.body.hex()
    text = json.dumps([call.service, call.method, call.route, asked], sort_keys=True)
    loose = loosest = _VOLATILE.sub("", text)
    if request := ModelCall.of(call):
        bare = json.dumps(request.edited(_without_ids).json, sort_keys=True)
        loosest = f"{call.service} {call.route} {_VOLATILE.sub('', bare)}"
    return digest(text), digest(loose), digest(loosest)


def _without_ids(request: ModelCall) -> None:
    """A plain number outside the system prompt stays, since a fault or a repair may have changed it."""
    for passage in request.prompt.passages:
        pattern = _WITH_A_DIGIT if passage.role == "system" else _MADE_UP_ID
        passage.text = pattern.sub("", _VOLATILE.sub("", passage.text))


def _parts(request: ModelCall) -> list[tuple[str, TextField]]:
    bare = ModelCall(request.edited(_without_ids), request.dialect).prompt.passages
    return [
        (digest(one.role, one.text)[:8], own) for one, own in zip(bare, request.prompt.passages, strict=True)
    ]


class RecordingPlayer:
    """Plays the recorded replies to identical requests in the order in which they came."""

    def __init__(self, replies: Sequence[RecordedReply]) -> None:
        self._replies = replies
        self._asked: Counter[str] = Counter()

    def reply_for(self, call: Call, *, loosely: bool) -> RecordedReply | None:
        """Returns the next recorded reply to this call, if there is one.

        Use `loosely` when nothing else can answer. Ids, dates and times are then ignored, and the last reply
        is repeated.
        """
        if not self._replies:
            return None
        exact_key, loose_key, loosest_key = _keys(call)
        key = loose_key if loosely else exact_key
        found = [reply for reply in self._replies if key == (reply.loose_key if loosely else reply.key)]
        if loosely and not found:
            key, found = loosest_key, [reply for reply in self._replies if reply.loosest_key == loosest_key]
        index = self._asked[key]
        self._asked[key] += 1
        if index < len(found):
            return found[index]
        return found[-1] if found and loosely else None

    def difference(self, request: ModelCall) -> str:
        """Says where the request departs from the nearest recorded one. Empty if no request was kept."""
        if not (recorded := [reply.parts for reply in self._replies if reply.parts]):
            return ""
        parts = _parts(request)
        own = [part for part, _ in parts]
        alike = max(
            len(list(takewhile(lambda pair: pair[0] == pair[1], zip(own, one, strict=False))))
            for one in recorded
        )
        if alike == len(parts):
            return ": its messages are as recorded, but its tools, tool calls or settings differ"
        passage = parts[alike][1]
        # It is cut between words, since part of a secret would not be recognised and hidden.
        quoted = shorten(passage.text, LONGEST_QUOTE)
        return f": its {passage.role} message differs from every recorded one. It is {quoted!r}"
