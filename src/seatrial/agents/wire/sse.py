"""Server-sent events."""

import re
from collections.abc import Iterator
from typing import Any

from seatrial.agents.wire.http import dump_json, parse_json

END_OF_EVENT = re.compile(rb"\r\n\r\n|\n\n|\r\r")


def events(body: bytes) -> Iterator[bytes]:
    """Each event, with the blank line that ends it."""
    start = 0
    for end in END_OF_EVENT.finditer(body):
        yield body[start : end.end()]
        start = end.end()
    if start < len(body):
        yield body[start:]


def split(body: bytes) -> list[bytes]:
    return list(events(body))


def data_of(event: bytes) -> Any:
    lines = [line[5:] for line in event.splitlines() if line.startswith(b"data:")]
    return parse_json(b"\n".join(lines)) if lines else None


def documents(body: bytes) -> list[dict[str, Any]]:
    return [data for data in map(data_of, events(body)) if isinstance(data, dict)]


def event(data: Any, name: str = "") -> bytes:
    return (b"event: %s\n" % name.encode() if name else b"") + b"data: %s\n\n" % dump_json(data)


def with_data(old: bytes, data: Any) -> bytes:
    """Replaces an event's data, and keeps its name and id."""
    kept = [line + b"\n" for line in old.splitlines() if line and not line.startswith(b"data:")]
    return b"".join(kept) + event(data)
