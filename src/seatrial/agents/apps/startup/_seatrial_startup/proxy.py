"""Sends a message to the proxy."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def address() -> tuple[str, str]:
    """The proxy's host and port, and the path for this task's messages."""
    host, _, path = os.environ.get("SEATRIAL_TOOLS", "").removeprefix("http://").partition("/")
    return host, f"/{path}"


def tell(message: dict[str, Any]) -> dict[str, Any]:
    """Gives the proxy's answer. That is empty if none came, as after the task has ended."""
    import http.client
    import json

    host, path = address()
    if not host:
        return {}
    connection = http.client.HTTPConnection(host, timeout=10)
    try:
        connection.request("POST", path, json.dumps(message))
        answer: dict[str, Any] = json.loads(connection.getresponse().read())
    except Exception:
        return {}
    finally:
        connection.close()
    return answer
