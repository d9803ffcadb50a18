"""Passes an MCP server's own requests and notifications to the app, while the guards hold back the result.

Over HTTP they come on the stream of the call's reply, and the server may wait for the app's answer.
"""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import replace

from multidict import CIMultiDict

from seatrial.agents.wire import mcp, sse
from seatrial.agents.wire.http import LARGEST_BODY, Call, Disconnected, Handler, Reply, Stream
from seatrial.agents.wire.questions import Questions
from seatrial.agents.wire.service import documents
from seatrial.core.concurrency import stop


class McpRelay:
    def __init__(self) -> None:
        self._calls: dict[Questions, tuple[str, str]] = {}

    def note_answer(self, call: Call) -> None:
        """The app sends its answer to a question as a call of its own, in the same session."""
        for questions, session in self._calls.items():
            if session == _session_of(call):
                questions.from_client(call.json)

    async def around(self, guards: Callable[[Handler], Handler], call: Call, onward: Handler) -> Reply:
        """If the server sends nothing but its result, the guards' reply is returned as it is."""
        questions = call.questions = Questions()
        call.headers["Accept-Encoding"] = "identity"
        # None says that the guards have ended.
        early = asyncio.Queue[bytes | None](maxsize=16)
        headers = CIMultiDict[str]()

        async def results_only(call: Call) -> Reply:
            reply = await onward(call)
            if not (reply.ok and reply.is_events and reply.stream) or "Content-Encoding" in reply.headers:
                return reply
            headers.update(reply.with_body(b"").headers)
            return replace(reply, stream=_results(reply.stream, early, questions))

        async def guarded() -> Reply | Exception:
            self._calls[questions] = _session_of(call)
            result: Reply | Exception
            try:
                result = await guards(results_only)(call)
                # Only reading a stream brings out the server's questions.
                result = await result.whole() if result.is_events and result.stream else result
            except Exception as error:
                result = error
            finally:
                del self._calls[questions]
            await early.put(None)
            return result

        async def result() -> Reply:
            if isinstance(outcome := await task, Exception):
                raise outcome
            return outcome

        async def stream() -> Stream:
            try:
                event = await early.get()
                yield b"" if event is None else b"started"
                while event is not None:
                    yield event
                    event = await early.get()
                yield await _as_events(await result(), call)
            finally:
                await stop([task])

        task, events = asyncio.create_task(guarded()), stream()
        # The generator is started here, so that it stops the guards even if the app never reads from it.
        if await anext(events):
            return Reply(200, headers, stream=events)
        async with aclosing(events):
            return await result()


def _session_of(call: Call) -> tuple[str, str]:
    return call.service, call.headers.get("Mcp-Session-Id", "")


async def _results(source: Stream, early: asyncio.Queue[bytes | None], questions: Questions) -> Stream:
    """Yields the events that the guards need, and puts the others in `early`."""
    held, is_relaying = bytearray(), False
    async with aclosing(_events(source)) as events:
        async for event in events:
            message = sse.data_of(event)
            if isinstance(message, dict) and "method" in message:
                questions.from_server(message)
                is_relaying = True
            held += event
            if isinstance(message, dict) and "method" not in message:
                yield bytes(held)
                held.clear()
            elif is_relaying:
                # Earlier events go along, since a client resumes a stream from the last id that it saw.
                await early.put(bytes(held))
                held.clear()
    yield bytes(held)


async def _events(source: Stream) -> Stream:
    buffer = bytearray()
    async with aclosing(source):
        async for chunk in source:
            searched = max(len(buffer) - 3, 0)
            buffer += chunk
            while found := sse.END_OF_EVENT.search(buffer, searched):
                event, searched = bytes(buffer[: found.end()]), 0
                del buffer[: len(event)]
                yield event
            if len(buffer) > LARGEST_BODY:
                raise Disconnected
    if buffer:
        yield bytes(buffer)


async def _as_events(reply: Reply, call: Call) -> bytes:
    """The guards' reply, in a form that can end a stream that has begun."""
    whole = await reply.whole()
    if whole.is_events:
        return whole.body
    if not any("jsonrpc" in document for document in documents(whole)):
        whole = mcp.failure(call, f"Error: HTTP {whole.status}")
    return sse.event(documents(whole)[0] | {"id": call.json.get("id")}, "message")
