"""Sends one turn of a task to an app that is a server. The answer may be plain, streamed or polled."""

import asyncio
import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from seatrial.agents.settings import Server
from seatrial.agents.wire import sse
from seatrial.agents.wire.http import parse_json
from seatrial.core.documents import steps_of
from seatrial.local.processes import MOST_OUTPUT

MOST_BODY = 16 * MOST_OUTPUT
"""Larger than the limit on a command's output, since a stream wraps each word in an event."""
_PLACEHOLDER = re.compile(r"\{(input|thread|/[^{}]*)\}")


class AppFailed(Exception):
    """The app said that it failed."""

    def __init__(self, why: str, log: Sequence[str] = ()) -> None:
        super().__init__(why)
        self.log = list(log)


class AnswerTooLarge(Exception):
    pass


class _HttpAnswer(NamedTuple):
    text: str
    documents: list[Any]


def at_pointer(document: Any, pointer: str) -> Any:
    """The value at a JSON Pointer, or None if there is nothing there."""
    for step in steps_of(pointer):
        if isinstance(document, list) and re.fullmatch(r"-?[0-9]{1,9}", step):
            document = document[int(step)] if -len(document) <= int(step) < len(document) else None
        else:
            document = document.get(step) if isinstance(document, dict) else None
    return document


def _fill(template: Any, value_of: Callable[[str], str]) -> Any:
    """Fills the placeholders in one pass, so that braces in a task's text are left alone."""
    if isinstance(template, dict):
        return {key: _fill(value, value_of) for key, value in template.items()}
    if isinstance(template, list):
        return [_fill(value, value_of) for value in template]
    return (
        _PLACEHOLDER.sub(lambda match: value_of(match[1]), template)
        if isinstance(template, str)
        else template
    )


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


async def ask(
    client: aiohttp.ClientSession,
    url: str,
    server: Server,
    text: str,
    thread: str,
    task_headers: Mapping[str, str],
) -> str:
    given, first = {"input": text, "thread": thread}, None

    def value_of(name: str) -> str:
        return given[name] if name in given else _as_text(at_pointer(first, name))

    async def send(method: str, path: str, **body: Any) -> _HttpAnswer:
        path = _fill(quote(path, safe="/?&=%{}:@+,"), lambda name: quote(value_of(name), safe=""))
        headers = CIMultiDict({**task_headers, **_fill(server.request.headers, value_of)})
        # The proxy's client adds no header by itself.
        if body:
            headers.setdefault(
                "Content-Type", "application/json" if "json" in body else "text/plain; charset=utf-8"
            )
        return await _exchange(client, method, URL(url.rstrip("/") + path, encoded=True), headers, body)

    request = server.request
    body = {"json": _fill(request.json_body, value_of)} if request.json_body is not None else {"data": text}
    answer = await send(request.method, request.path, **({} if request.method == "GET" else body))
    if poll := server.poll:
        first = answer.documents[0] if answer.documents else None
        while True:
            answer = await send("GET", poll.path)
            state = _as_text(at_pointer(answer.documents[-1] if answer.documents else None, poll.state))
            if state in poll.failed:
                raise AppFailed(f"its state is {state}")
            if state in poll.done:
                break
            await asyncio.sleep(poll.every)
    if server.error is not None:
        for document in answer.documents:
            if error := at_pointer(document, server.error):
                raise AppFailed(_as_text(error)[:300])
    if not server.answer:
        return answer.text
    return "".join(_as_text(at_pointer(document, server.answer)) for document in answer.documents)


async def _exchange(
    client: aiohttp.ClientSession, method: str, url: URL, headers: Mapping[str, str], body: Mapping[str, Any]
) -> _HttpAnswer:
    raw = bytearray()
    try:
        async with client.request(
            method, url, headers=headers, allow_redirects=False, auto_decompress=True, **body
        ) as response:
            async for chunk in response.content.iter_any():
                raw += chunk
                if len(raw) > MOST_BODY:
                    raise AnswerTooLarge
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise AppFailed(f"the connection failed: {type(error).__name__}") from None
    text = raw.decode(errors="replace")
    if response.status >= 300:
        raise AppFailed(f"HTTP {response.status}: {' '.join(text.split())[:200]}")
    if response.content_type == "text/event-stream":
        events = sse.split(bytes(raw))
        data = (
            line[5:].removeprefix(b" ") for e in events for line in e.splitlines() if line[:5] == b"data:"
        )
        text = b"".join(line for line in data if line != b"[DONE]").decode(errors="replace")
        return _HttpAnswer(text, [sse.data_of(event) for event in events])
    whole = parse_json(text)
    return _HttpAnswer(
        text, [whole] if whole is not None else [parse_json(line) for line in text.split("\n") if line]
    )
