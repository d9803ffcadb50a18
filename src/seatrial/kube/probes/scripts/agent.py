"""Takes orders as JSON lines on standard input: single checks, TCP load, and the heartbeat."""

import asyncio
import json
import ssl
import sys
import time
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any

TIMEOUT = 1.0
LONGEST_BODY = 65_536
ORPHANED_AFTER = 30.0
HEARTBEAT = Path("/run/seatrial/beat")

TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
TLS.check_hostname = False
TLS.verify_mode = ssl.CERT_NONE


def reply(order: dict[str, Any], **fields: object) -> None:
    print(json.dumps({"id": order["id"], "now": time.time(), **fields}), flush=True)


async def ask(order: dict[str, Any]) -> str:
    """One of: ok; failing (an HTTP error); closed; unreachable; silent (no answer in time); garbled."""
    writer = None
    try:
        async with asyncio.timeout(TIMEOUT):
            tls = TLS if order["type"] == "https" else None
            reader, writer = await asyncio.open_connection(order["host"], order["port"], ssl=tls)
            if order["type"] == "tcp":
                return "ok"
            host = f"[{order['host']}]" if ":" in order["host"] else order["host"]
            writer.write(
                f"GET {order['path']} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n".encode()
            )
            status = int((await reader.readline()).split()[1])
            return "ok" if status < order["below"] else "failing"
    except TimeoutError:
        return "silent"
    except (ssl.SSLError, ValueError, IndexError):
        return "garbled"
    except ConnectionError:
        return "closed"
    except OSError:
        return "unreachable"
    finally:
        if writer:
            writer.close()


def get(order: dict[str, Any]) -> str:
    """The status and the start of the body, or nothing."""
    secure = order["type"] == "https"
    address = {"host": order["host"], "port": order["port"], "timeout": 5 * TIMEOUT}
    connection = HTTPSConnection(**address, context=TLS) if secure else HTTPConnection(**address)
    try:
        connection.request("GET", order["path"])
        response = connection.getresponse()
        return f"{response.status} {response.read(LONGEST_BODY).decode(errors='replace')}"
    except (OSError, HTTPException):
        return ""
    finally:
        connection.close()


async def fetch(order: dict[str, Any]) -> None:
    reply(order, result=await asyncio.to_thread(get, order))


async def knock(order: dict[str, Any]) -> None:
    sent = time.time()
    result = await ask(order)
    reply(order, result=result, sent=sent, took=time.time() - sent)


async def load(order: dict[str, Any]) -> None:
    """Open-loop: the next connection is due whether or not the last has been answered."""
    start = time.monotonic()
    async with asyncio.TaskGroup() as group:
        for count in range(int(order["seconds"] * order["rate"])):
            await asyncio.sleep(start + count / order["rate"] - time.monotonic())
            group.create_task(knock(order))


async def listen(order: dict[str, Any]) -> None:
    server = await asyncio.start_server(lambda _, writer: writer.close(), port=order["port"])
    reply(order, result="ok")
    await server.serve_forever()


async def main() -> None:
    orders = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(orders), sys.stdin
    )
    running: dict[int, asyncio.Task[None]] = {}
    while line := await asyncio.wait_for(orders.readline(), ORPHANED_AFTER):
        order = json.loads(line)
        if order["do"] == "beat":
            HEARTBEAT.touch()
            reply(order, result="ok")
        elif order["do"] == "stop":
            if task := running.get(order["id"]):
                task.cancel()
        else:
            running = {number: task for number, task in running.items() if not task.done()}
            job = {"knock": knock, "load": load, "listen": listen, "fetch": fetch}[order["do"]]
            running[order["id"]] = asyncio.create_task(job(order))


if __name__ == "__main__":
    asyncio.run(main())
