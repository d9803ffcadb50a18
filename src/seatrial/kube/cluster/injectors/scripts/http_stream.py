"""Reads HTTP/1 requests from a stream, as far as a relay needs to."""

import asyncio
import re
from collections.abc import AsyncIterator

REQUEST_LINE = re.compile(rb"[A-Z]+ (?:https?://[^/ ]*)?(\S*) HTTP/1\.\d\r\n")
METHODS = (b"GET ", b"HEAD ", b"POST ", b"PUT ", b"PATCH ", b"DELETE ", b"OPTIONS ")
_CHUNK = 1 << 16

Reader = asyncio.StreamReader
Writer = asyncio.StreamWriter


async def chunks_of(reader: Reader) -> AsyncIterator[bytes]:
    while chunk := await reader.read(_CHUNK):
        yield chunk


async def body_of(reader: Reader, head: bytes) -> AsyncIterator[bytes]:
    async def take(left: int) -> AsyncIterator[bytes]:
        while left:
            if not (chunk := await reader.read(min(left, _CHUNK))):
                raise EOFError
            left -= len(chunk)
            yield chunk

    if not re.search(rb"(?im)^transfer-encoding:.*chunked", head):
        length = re.search(rb"(?im)^content-length:\s*(\d+)", head)
        async for chunk in take(int(length[1]) if length else 0):
            yield chunk
        return
    size = 1
    while size:
        yield (line := await reader.readuntil(b"\n"))
        size = int(line.partition(b";")[0], 16)
        async for chunk in take(size and size + 2):
            yield chunk
    while line.strip():
        yield (line := await reader.readuntil(b"\n"))


async def answer_with(status: int, reader: Reader, writer: Writer) -> None:
    writer.write(b"HTTP/1.1 %d Injected\r\nContent-Length: 0\r\nConnection: close\r\n\r\n" % status)
    # To close with its body unread would reset the connection, and lose the answer.
    async for _ in chunks_of(reader):
        pass
