"""Keeps keys out of the record. Requests are never saved; this is for what comes back and repeats a key."""

import re
from collections.abc import Mapping

from seatrial.agents.wire.http import Call
from seatrial.core.secrets import hide

HIDDEN = "[hidden]"
SHORTEST = 8
MOST = 1000
_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|AUTHORIZATION|COOKIE", re.IGNORECASE)
_IN_A_QUERY = re.compile(r"[?&]([^=&]*)=([^&]+)")
_IN_A_URL = re.compile(r"://[^/:@\s]*:([^/@\s]+)@")


class Secrets:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._known: set[str] = set()
        for name, value in env.items():
            self._note(name, value)
            for password in _IN_A_URL.findall(value):
                self._note("password", password)

    def _note(self, name: str, value: str) -> None:
        if len(value) >= SHORTEST and len(self._known) < MOST and _SECRET.search(name):
            self._known.add(value)

    def learn(self, call: Call) -> None:
        for name, value in (*call.headers.items(), *_IN_A_QUERY.findall(call.path)):
            if name.lower() != "idempotency-key":
                self._note(name, value.rpartition(" ")[2])

    def scrub(self, text: str) -> str:
        # JSON on the wire can hold half of a character, which cannot be written to a file.
        return hide(self._known, text, HIDDEN).encode(errors="replace").decode()
