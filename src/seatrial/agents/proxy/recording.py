"""Records upstream replies, and plays them back. Only a digest of each request is kept."""

import base64
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from textwrap import shorten

from multidict import CIMultiDict

from seatrial.agents.wire.http import Call, Reply
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import ServiceCall, as_reply_to, is_rpc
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
    text: bytes = b""
    """A body in UTF-8, which is stored as text. As bytes, it is shared with the reply and its replays."""
    base64: str = ""
    seconds: float

    @classmethod
    def of(cls, call: Call, whole: Reply, seconds: float) -> "RecordedReply":
        text, binary = whole.body, ""
        try:
            text.decode()
        except UnicodeDecodeError:
            text, binary = b"", base64.b64encode(whole.body).decode()
        headers = {name: whole.headers[name] for name in _KEPT_HEADERS if name in whole.headers}
        keys = _Keys(call)
        return cls(
            service=call.service,
            key=keys.exact(),
            loose_key=keys.loose(),
            loosest_key=keys.loosest(),
            parts=keys.parts(),
            status=whole.status,
            headers=headers,
            seconds=seconds,
            text=text,
            base64=binary,
        )

    def reply_to(self, call: Call) -> Reply:
        body = base64.b64decode(self.base64) if self.base64 else self.text
        return as_reply_to(Reply(self.status, CIMultiDict(self.headers), body), call)

    def scrubbed(self, scrub: Callable[[str], str]) -> "RecordedReply":
        headers = {
            name: "replayed" if "Session" in name else scrub(text) for name, text in self.headers.items()
        }
        return self.model_copy(update={"text": scrub(self.text.decode()).encode(), "headers": headers})


class _Keys:
    """The digests of one call. Each is worked out only if it is needed, since every call pays for them."""

    def __init__(self, call: Call) -> None:
        self._call, self._request = call, ModelCall.of(call)

    @cached_property
    def _text(self) -> str:
        call = self._call
        asked: object
        if self._request:
            asked = call.json
        elif service := ServiceCall.of(call):
            asked = service.protocol.arguments(call)
        else:
            asked = call.json.get("method") if is_rpc(call) else call.json or call.body.hex()
        return json.dumps([call.service, call.method, call.route, asked], sort_keys=True)

    @cached_property
    def _without_ids(self) -> ModelCall | None:
        """A plain number outside the system prompt stays, since a fault or a repair may have changed it."""
        if not self._request:
            return None
        bare = ModelCall(replace(self._call), self._request.dialect)  # A copy parses its own JSON.
        for passage in bare.prompt.passages:
            pattern = _WITH_A_DIGIT if passage.role == "system" else _MADE_UP_ID
            passage.text = pattern.sub("", _VOLATILE.sub("", passage.text))
        return bare

    def exact(self) -> str:
        return digest(self._text)

    def loose(self) -> str:
        return digest(_VOLATILE.sub("", self._text))

    def loosest(self) -> str:
        if not self._without_ids:
            return self.loose()
        body = dict(self._without_ids.call.json)
        # Some frameworks take the tools from a set, whose order differs from one process to the next.
        if isinstance(body.get("tools"), list):
            body["tools"] = sorted(body["tools"], key=lambda tool: json.dumps(tool, sort_keys=True))
        bare = json.dumps(body, sort_keys=True)
        return digest(f"{self._call.service} {self._call.route} {_VOLATILE.sub('', bare)}")

    def parts(self) -> tuple[str, ...]:
        passages = self._without_ids.prompt.passages if self._without_ids else ()
        return tuple(digest(one.role, one.text)[:8] for one in passages)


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
        keys = _Keys(call)
        key = keys.loose() if loosely else keys.exact()
        found = [reply for reply in self._replies if key == (reply.loose_key if loosely else reply.key)]
        if loosely and not found:
            key = keys.loosest()
            found = [reply for reply in self._replies if reply.loosest_key == key]
        index = self._asked[key]
        self._asked[key] += 1
        if index < len(found):
            return found[index]
        return found[-1] if found and loosely else None

    def difference(self, request: ModelCall) -> str:
        """Says where the request departs from the nearest recorded one. Empty if no request was kept."""
        if not (recorded := [reply.parts for reply in self._replies if reply.parts]):
            return ""
        own = _Keys(request.call).parts()
        alike = max(
            len(list(takewhile(lambda pair: pair[0] == pair[1], zip(own, one, strict=False))))
            for one in recorded
        )
        if alike == len(own):
            return ": its messages are as recorded, but its tools, tool calls or settings differ"
        passage = request.prompt.passages[alike]
        # It is cut between words, since part of a secret would not be recognised and hidden.
        quoted = shorten(passage.text, LONGEST_QUOTE)
        return f": its {passage.role} message differs from every recorded one. It is {quoted!r}"
