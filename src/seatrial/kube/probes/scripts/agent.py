"""The program of a helper pod: single checks, the load that k6 cannot send, and the heartbeat."""

import asyncio
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException
from pathlib import Path

from seatrial.kube.probes.scripts.commands import Order, reply, serve
from seatrial.kube.probes.scripts.journey import read_back, run_journey
from seatrial.kube.probes.scripts.request import ERRORS, TIMEOUT, ask, exchange, failure_name

LONGEST_EXCERPT = 65_536
HEARTBEAT = Path("/run/seatrial/beat")
THREADS = ThreadPoolExecutor(1000)


async def beat(order: Order) -> str:
    HEARTBEAT.touch()
    return "ok"


async def fetch(order: Order) -> str:
    """Returns the status and the start of the body, or an empty string if the request fails."""
    try:
        status, body = await asyncio.to_thread(exchange, order | {"once": True}, 5 * TIMEOUT)
    except (OSError, ValueError, HTTPException):
        return ""
    return f"{status} {body[:LONGEST_EXCERPT].decode(errors='replace')}"


async def journey(order: Order) -> Order:
    return await asyncio.wrap_future(THREADS.submit(run_journey, order))


async def read_once(order: Order) -> tuple[str, str]:
    return await asyncio.wrap_future(THREADS.submit(read_back, order))


def _outcome(order: Order) -> tuple[str, str]:
    if order["type"] == "journey":
        run = run_journey(order)
        return (
            ("ok", "") if run["result"] == "ok" else ("wrong" if run["is_wrong"] else "failed", run["result"])
        )
    try:
        status, body = exchange(order | {"once": True}, order["timeout"])
    except ERRORS as error:
        return "failed", failure_name(error)
    if status >= order["below"]:
        return "failed", f"status {status}"
    if order.get("contains", "").encode() in body:
        return "ok", ""
    return "wrong" if status < 300 else "failed", f"status {status}, but without {order['contains']!r}"


async def timed(order: Order) -> Order:
    """Sends one request or journey, and waits for it for `timeout` seconds in all."""
    began, seconds = time.monotonic(), order["timeout"]
    # The socket waits longer, so that its timeout is never taken for an answer.
    sending = asyncio.wrap_future(THREADS.submit(_outcome, order | {"timeout": seconds + 1}))
    try:
        result, seen = await asyncio.wait_for(sending, seconds)
    except TimeoutError:
        result, seen = "unanswered", f"no answer within {seconds:g} s"
    return {"result": result, "seen": seen, "seconds": time.monotonic() - began}


async def check_once(order: Order) -> None:
    """Sends one request and replies with its result.

    Outside a load, it always opens a new connection. A reused one would always reach the same pod.
    """
    sent, probe = time.time(), order if order["do"] == "load" else order | {"once": True}
    if order["type"] == "journey":
        reply(order, **await journey(order), sent=sent, took=time.time() - sent)
        return
    try:
        result = await asyncio.wait_for(asyncio.wrap_future(THREADS.submit(ask, probe)), TIMEOUT)
    except TimeoutError:
        result = "silent"
    reply(order, result=result, sent=sent, took=time.time() - sent)


async def load(order: Order) -> None:
    """Open-loop: the next request is due whether or not the last has been answered."""
    start = time.monotonic()
    async with asyncio.TaskGroup() as group:
        for count in range(int(order["seconds"] * order["rate"])):
            await asyncio.sleep(start + count / order["rate"] - time.monotonic())
            group.create_task(check_once(order))


async def listen(order: Order) -> None:
    """Answers with a word that no proxy on the way could know. It speaks HTTP, which every mesh passes on."""
    word = order["say"]
    answer = f"HTTP/1.1 200 OK\r\nContent-Length: {len(word)}\r\nConnection: close\r\n\r\n{word}".encode()

    async def respond(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(answer)

    server = await asyncio.start_server(respond, order.get("host"), order["port"])
    reply(order, result="ok")
    await server.serve_forever()


async def resolve(order: Order) -> str:
    """Returns the name's addresses, with spaces between them, or an empty string."""
    lookup = THREADS.submit(socket.getaddrinfo, order["name"], None)
    try:
        found = await asyncio.wait_for(asyncio.wrap_future(lookup), order["seconds"])
    except OSError:
        return ""
    return " ".join(sorted({str(address[0]) for *_, address in found}))


if __name__ == "__main__":
    jobs = {"beat": beat, "knock": check_once, "load": load, "listen": listen, "fetch": fetch}
    asyncio.run(
        serve({**jobs, "resolve": resolve, "journey": journey, "read_back": read_once, "timed": timed})
    )
