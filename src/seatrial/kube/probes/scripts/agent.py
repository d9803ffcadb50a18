"""The program of a helper pod: single checks, the load that k6 cannot send, and the heartbeat."""

import asyncio
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPException
from pathlib import Path

from seatrial.kube.probes.scripts.commands import Order, reply, serve
from seatrial.kube.probes.scripts.journey import answer_to_step, read_back, run_journey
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
    found = _answer_to_probe(order)
    if not found["problem"]:
        return "ok", ""
    return "wrong" if 0 < found["status"] < min(300, order["below"]) else "failed", found["problem"]


def _answer_to_probe(order: Order) -> Order:
    try:
        status, body = exchange(order | {"once": True}, order["timeout"])
    except ERRORS as error:
        return {"status": 0, "body": "", "problem": failure_name(error), "run": None}
    problem = f"status {status}" if status >= order["below"] else ""
    if not problem and order.get("contains", "").encode() not in body:
        problem = f"status {status}, but without {order['contains']!r}"
    return {"status": status, "body": body.decode(errors="replace"), "problem": problem, "run": None}


async def answer(order: Order) -> Order:
    """Sends one probe, or one step of a journey, and gives the answer with its body."""
    send = answer_to_step if order["type"] == "journey" else _answer_to_probe
    found = await asyncio.wrap_future(THREADS.submit(send, order))
    return found | {"body": found["body"][:LONGEST_EXCERPT]}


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
    response = f"HTTP/1.1 200 OK\r\nContent-Length: {len(word)}\r\nConnection: close\r\n\r\n{word}".encode()

    async def respond(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            await reader.readuntil(b"\r\n\r\n")
            writer.write(response)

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
    of_journeys = {"journey": journey, "read_back": read_once, "timed": timed, "answer": answer}
    asyncio.run(serve({**jobs, **of_journeys, "resolve": resolve}))
