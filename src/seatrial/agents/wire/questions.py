"""The requests that an MCP server sends to the app in the middle of a call, such as an elicitation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Questions:
    """Those of one call. While one is open, the server waits for the app, and not the app for the server."""

    def __init__(self) -> None:
        self.any_asked = False
        self._open: list[Any] = []
        self._watchers: list[Callable[[bool], object]] = []

    def from_server(self, message: Any) -> None:
        if not isinstance(message, dict):
            return
        if "id" in message and message.get("method") not in (None, "ping"):
            self.any_asked = True
            self._open.append(message["id"])
            self._tell()
        elif message.get("method") == "notifications/cancelled" and isinstance(message.get("params"), dict):
            self._close(message["params"].get("requestId"))

    def from_client(self, message: Any) -> None:
        if isinstance(message, dict) and "method" not in message:
            self._close(message.get("id"))

    @contextmanager
    def watched(self, changed: Callable[[bool], object]) -> Iterator[None]:
        """Calls `changed` at each question and answer, with whether any question is still open."""
        self._watchers.append(changed)
        try:
            yield
        finally:
            self._watchers.remove(changed)

    def _close(self, question: Any) -> None:
        if question in self._open:
            self._open.remove(question)
            self._tell()

    def _tell(self) -> None:
        for changed in self._watchers:
            changed(bool(self._open))
