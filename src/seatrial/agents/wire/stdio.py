"""MCP over stdio: turns each of the client's requests into a call, which passes the same layers as HTTP."""

import asyncio
from collections.abc import Callable
from typing import Any

from multidict import CIMultiDict

from seatrial.agents.wire.http import Call, Disconnected, Handler, Reply, dump_json, parse_json
from seatrial.agents.wire.questions import Questions
from seatrial.agents.wire.service import documents
from seatrial.agents.wire.types import Json, dict_at
from seatrial.core.concurrency import stop

LONGEST_LINE = 64 << 20
Send = Callable[[bytes], object]


class StdioBridge:
    """Takes whole lines from client and server. Lines other than requests and replies pass unchanged."""

    def __init__(
        self,
        wrap: Callable[[Handler], Handler],
        *,
        service: str = "",
        to_client: Send,
        to_server: Send,
        hang_up: Callable[[], object],
    ) -> None:
        self._handler, self._service = wrap(self._ask_server), service
        self._to_client, self._to_server, self._hang_up = to_client, to_server, hang_up
        self._waiting: dict[bytes, asyncio.Future[bytes]] = {}
        self._used: set[bytes] = set()
        self._tasks: dict[asyncio.Task[None], Questions] = {}
        self._by_id: dict[bytes, asyncio.Task[None]] = {}
        self._sent_as: dict[bytes, Any] = {}
        """For an open request, the id under which it last went to the server."""

    async def from_client(self, line: bytes) -> None:
        message = parse_json(line)
        if not (isinstance(message, dict) and "method" in message and "id" in message):
            for questions in self._tasks.values():
                questions.from_client(message)
            self._to_server(line)
            if isinstance(message, dict) and message.get("method") == "notifications/cancelled":
                self._cancel(message)
            return
        questions = Questions()
        call = Call("POST", "", CIMultiDict(), line, "tool", self._service, questions=questions)
        task = asyncio.create_task(self._serve(call))
        self._tasks[task], self._by_id[dump_json(message["id"])] = questions, task
        task.add_done_callback(self._tasks.pop)
        # Lets the request go out before any line that follows it.
        await asyncio.sleep(0)

    def _cancel(self, notice: Json) -> None:
        """The server need not answer a cancelled request, so the layers must not go on waiting for it."""
        params = dict_at(notice, "params")
        key = dump_json(params.get("requestId"))
        if (task := self._by_id.get(key)) is None:
            return
        task.cancel()
        # If it does answer, that passes to the client as it would with no proxy.
        self._waiting.pop(key, None)
        if key in self._sent_as and dump_json(sent_as := self._sent_as[key]) != key:
            self._to_server(dump_json(notice | {"params": params | {"requestId": sent_as}}) + b"\n")

    def from_server(self, line: bytes) -> None:
        message = parse_json(line)
        key = dump_json(message.get("id")) if isinstance(message, dict) and "method" not in message else b""
        if (waiter := self._waiting.pop(key, None)) is None:
            # Over stdio a question does not say which call it is for, so it counts for all that are open.
            for questions in self._tasks.values():
                questions.from_server(message)
            self._to_client(line)
        elif not waiter.done():
            waiter.set_result(line)

    async def close(self, grace: float = 0.0) -> None:
        """Waits up to `grace` seconds for replies to pass the layers, then cancels the open requests."""
        if self._tasks and grace:
            await asyncio.wait(list(self._tasks), timeout=grace)
        await stop(self._tasks)

    async def _serve(self, call: Call) -> None:
        try:
            whole = await (await self._handler(call)).whole()
        except Disconnected:
            self._hang_up()
            return
        finally:
            self._used.discard(key := dump_json(call.json["id"]))
            self._by_id.pop(key, None)
            self._sent_as.pop(key, None)
        message: dict[str, Any] = next(iter(documents(whole)), {})
        if "jsonrpc" not in message:
            error = {"code": -32603, "message": whole.body.decode(errors="replace")}
            message = {"jsonrpc": "2.0", "error": error}
        same = message.get("id") == call.json["id"]
        self._to_client(
            (whole.body.rstrip(b"\n") if same else dump_json(message | {"id": call.json["id"]})) + b"\n"
        )

    async def _ask_server(self, call: Call) -> Reply:
        key = first = dump_json(call.json["id"])
        # A request that a layer sends again needs an id of its own.
        while key in self._used or key in self._waiting:
            call = call.with_json(call.json | {"id": f"{call.json['id']}-again"})
            key = dump_json(call.json["id"])
        self._used.add(key)
        self._sent_as[first] = call.json["id"]
        waiter = self._waiting[key] = asyncio.get_running_loop().create_future()
        self._to_server(call.body.rstrip(b"\n") + b"\n")
        return Reply(200, CIMultiDict({"Content-Type": "application/json"}), await waiter)
