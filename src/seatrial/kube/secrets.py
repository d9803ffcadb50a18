"""Keeps the manifests' credentials out of whatever leaves this machine or is kept."""

import base64
import binascii
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote

from seatrial.core.secrets import hide
from seatrial.kube.fields import Body, dig
from seatrial.kube.manifests.read import Tree

HIDDEN = "[secret]"
SHORTEST = 6
"""A shorter value, such as `root`, is hidden where it stands, and not wherever else the word occurs."""
_WORD = (
    r"passw|passphrase|(?<!proxy_)pass\b|_pass_|pwd|secret|token|credential|auth(?!or\b)|private|dsn|salt"
    r"|[_.-]key\b|apikey|key_"
)
_NAME = re.compile(_WORD + r"|^key$", re.IGNORECASE)
_IN_TEXT = [
    re.compile(r"(?<=://)[^\s/:@]*:(?P<secret>[^\s/]+)@"),
    re.compile(r"\b(?:bearer|basic)\s+(?P<secret>[\w.+/=~-]{8,})", re.IGNORECASE),
    # Not a host and its port, such as `auth:8080`.
    re.compile(
        rf"""(?:{_WORD})[\w.-]{{0,40}}(?!:\d{{2,5}}\b)["']?[ \t]*[=:][ \t]*["']?"""
        r"""(?P<secret>(?!\[secret]|[$({])[^\s"',;&]+)""",
        re.IGNORECASE,
    ),
    # But `password:1234` is none, unless it stands where an address has its host.
    re.compile(
        r"(?<![\w.@-])(?<!//)[\w.-]*?"
        r"(?:passw(?:or)?d|passphrase|pwd|(?<![a-z])pass|secret|token|(?:[_.-]|api)key)"
        r""":(?P<secret>\d[^\s"',;&]*)""",
        re.IGNORECASE,
    ),
    re.compile(
        r"(?:requirepass|masterauth|--[\w-]*(?:password|token|secret))[ \t]+[\"']?(?P<secret>[^\s\"'$]+)"
    ),
    re.compile(r"(?P<secret>-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*)"),
]
_FLAG = re.compile(rf"--?[\w.-]*(?:{_WORD}|requirepass)[\w.-]*", re.IGNORECASE)


class Secrets:
    def __init__(self, tree: Tree, others: Iterable[str] = ()) -> None:
        found = set(others)
        for manifest in tree.manifests:
            found.update(_of_a_secret(manifest.body) if manifest.kind == "Secret" else _within(manifest.body))
        # A user's name that is also a workload's, say, cannot be hidden without hiding the workload.
        names = "\n".join(manifest.name for manifest in tree.manifests)
        forms = (form for value in found if value not in names for form in _forms(value))
        self._known = {form for form in forms if len(form) >= SHORTEST}

    def scrub(self, text: str) -> str:
        text = self.scrub_known(text)
        for pattern in _IN_TEXT:
            text = pattern.sub(_hide_match, text)
        return text

    def scrub_known(self, text: str) -> str:
        """For text of our own, in which the patterns would hide what is no secret."""
        return hide(self._known, text, HIDDEN)

    def shown(self, value: Any, secret: bool = False, key: str = "") -> Any:
        """An object, or a part of one, with its credentials hidden."""
        if isinstance(value, dict):
            return {
                name: self.shown(inner, _is_secret(value, name, key), name) for name, inner in value.items()
            }
        if isinstance(value, list):
            return [self.shown(inner, _follows_a_flag(value, place)) for place, inner in enumerate(value)]
        return (HIDDEN if secret else self.scrub(value)) if isinstance(value, str) else value


def _hide_match(match: re.Match[str]) -> str:
    return (
        match[0][: match.start("secret") - match.start()]
        + HIDDEN
        + match[0][match.end("secret") - match.start() :]
    )


def _is_secret(mapping: Body, key: str, parent: str) -> bool:
    """A variable's or a header's value by its name; a ConfigMap's or an annotation's by its key."""
    name = mapping.get("name") if key == "value" else key if parent in ("data", "annotations") else None
    return (
        bool(name and _NAME.search(str(name)) and "\n" not in str(mapping[key]).strip())
        or parent == "binaryData"
    )


def _follows_a_flag(words: list[Any], place: int) -> bool:
    return (
        place > 0
        and bool(_FLAG.fullmatch(str(words[place - 1])))
        and not str(words[place]).startswith(("-", "$"))
    )


def _within(value: Any, secret: bool = False, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _within(inner, _is_secret(value, name, key), name)
    elif isinstance(value, list):
        for place, inner in enumerate(value):
            yield from _within(inner, _follows_a_flag(value, place))
    elif isinstance(value, str):
        yield from (
            [value] if secret else (m["secret"] for pattern in _IN_TEXT for m in pattern.finditer(value))
        )


def _of_a_secret(body: Body) -> Iterator[str]:
    texts = [str(text) for text in (dig(body, "stringData") or {}).values()]
    for encoded in (dig(body, "data") or {}).values():
        try:
            texts.append(base64.b64decode(encoded).decode())
        except (binascii.Error, ValueError):
            texts.append(encoded)
    for text in texts:
        yield from (text, *text.splitlines(), *_within(text))


def _forms(value: str) -> set[str]:
    """As it may turn up in a log."""
    value = value.strip()
    encoded = base64.b64encode(value.encode(errors="replace")).decode()
    return {
        value,
        json.dumps(value)[1:-1],
        quote(value, safe="", errors="replace"),
        *[encoded] * (len(value) >= SHORTEST),
    }
