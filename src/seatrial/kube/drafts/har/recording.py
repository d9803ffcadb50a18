"""The entries of a HAR file, and which of them are requests to the app."""

import base64
import json
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urlsplit

from seatrial.core.errors import InputError
from seatrial.kube.drafts.targets import Targets
from seatrial.kube.references.reading import entries, integer, mapping, sequence, text
from seatrial.kube.system.fields import Body, dig

_STATIC_PATH = re.compile(
    r"(?i)\.(m?js|css|map|png|jpe?g|gif|svg|ico|webp|avif|woff2?|[ot]tf|eot|mp[34]|webm|wasm|webmanifest)$"
)
_STATIC_TYPE = re.compile(r"^(image|font|audio|video)/|css|javascript|font")


@dataclass(frozen=True)
class Entry:
    method: str
    scheme: str
    host: str
    authority: str
    """The host with its port."""
    path: str
    query: str
    headers: dict[str, str]
    """The names are in lower case."""
    cookies: dict[str, str]
    body: str
    body_type: str
    status: int | None
    answer: Any
    """None unless it is JSON."""
    answer_type: str
    new_cookies: dict[str, str]
    waited: float
    """Seconds until the answer began."""


def read_entries(document: Body, file: str) -> list[Entry]:
    found = []
    for number, written in enumerate(sequence(document, "log", "entries"), 1):
        if not text(written, "request", "url") or not text(written, "request", "method"):
            raise InputError(f"{file}: entry {number} has no request with a method and a URL")
        try:
            found.append(_entry(written))
        except ValueError:
            # The library's message may quote the URL, and so a secret.
            raise InputError(f"{file}: the URL of entry {number} is not valid") from None
    if not found:
        raise InputError(f"{file}: the recording has no entries")
    return found


def reason_to_leave_out(entry: Entry) -> str:
    if entry.scheme not in ("http", "https") or entry.status == 101 or "event-stream" in entry.answer_type:
        return "streams, or not HTTP"
    if entry.method == "OPTIONS":
        return "preflights"
    if entry.method == "GET" and (_STATIC_PATH.search(entry.path) or _STATIC_TYPE.search(entry.answer_type)):
        return "static assets"
    if entry.status is not None and not 200 <= entry.status < 400:
        return "failed in the recording"
    return ""


def own_hosts(recorded: list[Entry], targets: Targets) -> set[str]:
    """The hosts that the routes name. Failing that, the first page's, or the one that serves its data."""
    if routed := {entry.authority for entry in recorded if targets.is_routed(entry.host)}:
        return routed
    pages = [entry.host for entry in recorded if "html" in entry.answer_type and entry.status in (200, 304)]
    first = pages[0] if pages else Counter(entry.host for entry in recorded).most_common(1)[0][0]
    near = [entry for entry in recorded if _site(entry.host) == _site(first)]
    # The page's own host has a start, so that one call to a widget on another does not outweigh it.
    votes = Counter({next(entry.authority for entry in near if entry.host == first): 1})
    votes.update(entry.authority for entry in near if "json" in entry.answer_type)
    return {votes.most_common(1)[0][0]}


def _site(host: str) -> str:
    """Such as example.com or example.co.uk."""
    found = re.search(r"[^.]+\.((co|com|org|net|gov|ac|edu)\.[a-z]{2}|[a-z]+)$", host)
    return found[0] if found else host


def _entry(written: Body) -> Entry:
    request, response = mapping(written, "request"), mapping(written, "response")
    url, posted = urlsplit(request["url"]), mapping(request, "postData")
    headers = {name.lower(): value for name, value in _pairs(request, "headers")}
    answered = [(name.lower(), value) for name, value in _pairs(response, "headers")]
    # Firefox joins several Set-Cookie headers with newlines.
    set_cookies = [line for name, value in answered if name == "set-cookie" for line in value.splitlines()]
    sent = [
        one
        for name, value in _pairs(request, "headers")
        if name.lower() == "cookie"
        for one in value.split(";")
    ]
    wait = dig(written, "timings", "wait")
    return Entry(
        method=request["method"].upper(),
        scheme=url.scheme,
        host=url.hostname or "",
        authority=url.netloc.rpartition("@")[2].lower(),
        path=url.path or "/",
        query=url.query,
        headers=headers,
        cookies=dict(_pairs(request, "cookies")) | _cookies(sent),
        body=text(posted, "text") or urlencode(_pairs(posted, "params"), safe="%+", errors="replace"),
        body_type=text(posted, "mimeType") or headers.get("content-type", ""),
        status=integer(response, "status"),
        answer=_answer(mapping(response, "content")),
        answer_type=text(response, "content", "mimeType").lower(),
        new_cookies=dict(_pairs(response, "cookies")) | _cookies([c.partition(";")[0] for c in set_cookies]),
        waited=wait / 1000 if isinstance(wait, int | float) else 0,
    )


def _pairs(owner: Body, key: str) -> list[tuple[str, str]]:
    return [(text(one, "name"), text(one, "value")) for one in entries(owner, key)]


def _cookies(pairs: list[str]) -> dict[str, str]:
    return {name.strip(): value.strip() for name, _, value in (pair.partition("=") for pair in pairs)}


def _answer(content: Body) -> Any:
    with suppress(ValueError):
        written = text(content, "text")
        return json.loads(base64.b64decode(written) if content.get("encoding") == "base64" else written)
    return None
