"""Turns one recorded request into one step. Every value passes through `_value`, which keeps secrets out."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, unquote_plus

from seatrial.core.redaction.secrets import HIDDEN
from seatrial.kube.drafts.har.carried import Carried, Source, names_an_id
from seatrial.kube.drafts.har.recording import Entry
from seatrial.kube.drafts.har.secrets import SCHEME, UUID, Secrets
from seatrial.kube.drafts.layout import one_line
from seatrial.kube.drafts.placeholders import literal, names_a_secret
from seatrial.kube.references.reading import text
from seatrial.kube.system.fields import Body

_NOT_REPLAYED = re.compile(
    r"(:|sec-|if-|accept-|proxy-|x-forwarded-|x-b3-|x-datadog-|x-amzn-trace|content-|upgrade).*"
    r"|host|cookie|connection|keep-alive|user-agent|referer|cache-control|pragma|priority|dnt|te|range|expect"
    r"|transfer-encoding|traceparent|tracestate|baggage|sentry-trace|purpose|postman-token|x-request-id"
)
_HEADER_NAME = re.compile(r"[-a-z0-9_.]+")
_BEFORE_A_SECRET = re.compile(
    r"(?i)reset|verif|confirm|invit|activat|magic|hook|token|(\b|api)key|secret|session"
)
_USUAL_TYPES = {"json": "application/json", "form": "application/x-www-form-urlencoded", "body": ""}
_URL_MARKS = "".join(map(chr, range(33, 127)))


class StepWriter:
    def __init__(self, entry: Entry, secrets: Secrets, carried: Carried) -> None:
        self._entry, self._secrets, self._carried = entry, secrets, carried
        self.doubts: list[str] = []

    def step(self, path: str) -> Body:
        """`path` is the path as the Service gets it."""
        entry = self._entry
        step: Body = {} if entry.method == "GET" else {"method": entry.method}
        step["path"] = self._path(path) + self._query()
        body = self._body()
        headers = {
            name: self._header(name, value)
            for name, value in entry.headers.items()
            if _HEADER_NAME.fullmatch(name) and not _NOT_REPLAYED.fullmatch(name)
            if not self._secrets.is_key(name) and not (name == "accept" and "*/*" in value)
        }
        usual = next((_USUAL_TYPES[kind] for kind in body), "")
        if body and entry.body_type.partition(";")[0] not in ("", usual):
            headers["content-type"] = self._value(entry.body_type, "")
        return step | ({"headers": headers} if headers else {}) | body

    def sources_in(self, path: str) -> list[Source | None]:
        """For each segment of the path, the answer that it came from."""
        segments = [unquote(segment) for segment in path.split("/")]
        return [
            self._carried.source_of(segment, before, in_path=True)
            for before, segment in zip(["", *segments], segments, strict=False)
        ]

    def _value(self, value: Any, name: str, *, is_secret: bool = False, is_id: bool = False) -> Any:
        if value is None or isinstance(value, bool) or value == "":
            return value
        written = str(value)
        if source := self._carried.source_of(written, name):
            return self._saved(source)
        if is_secret or names_a_secret(name) or self._secrets.are_in(written):
            return self._secrets.variable_for(written, name)
        if is_id or names_an_id(name) or UUID.search(written):
            self.doubts.append("it uses an id from the recording, which a new copy may not have")
        return literal(value)

    def _saved(self, source: Source) -> str:
        if source.is_in_a_list:
            self.doubts.append("it takes an item from a list, which may be shorter in a new copy")
        return self._carried.placeholder(source)

    def _in_url(self, written: str, plain: str, name: str, **marks: bool) -> str:
        """A value that stays keeps the encoding that it was recorded in."""
        value: str = self._value(plain, name, **marks)
        return _as_recorded(written) if value == literal(plain) else value

    def _path(self, path: str) -> str:
        path = re.sub(r"(?i);jsessionid=[^/]*", "", path)
        done, is_sensitive = [], False
        for segment, source in zip(path.split("/"), self.sources_in(path), strict=True):
            is_id = bool(re.search(r"\d", segment)) and not re.fullmatch(r"v\d\w*|[a-z]+\d", segment)
            is_secret = is_id and is_sensitive
            if source:
                done.append(self._saved(source))
            else:
                done.append(self._in_url(segment, unquote(segment), "", is_secret=is_secret, is_id=is_id))
            is_sensitive = is_sensitive or bool(_BEFORE_A_SECRET.search(segment))
        return "/".join(done)

    def _query(self) -> str:
        pairs = []
        for pair in filter(None, self._entry.query.split("&")):
            name, equals, value = pair.partition("=")
            if not equals or self._secrets.is_key(unquote_plus(name)):
                pairs.append(self._in_url(pair, unquote_plus(pair), ""))
            else:
                pairs.append(
                    f"{_as_recorded(name)}={self._in_url(value, unquote_plus(value), unquote_plus(name))}"
                )
        return "?" + "&".join(pairs) if pairs else ""

    def _header(self, name: str, value: str) -> str:
        # The recorded key would make every run a repeat of the first.
        if name.endswith("idempotency-key"):
            return "{id}"
        value = one_line(value).strip()
        scheme = found[0] if (found := SCHEME.match(value)) else ""
        return scheme + str(self._value(value.removeprefix(scheme), "token" if scheme else name))

    def _body(self) -> Body:
        entry = self._entry
        if not entry.body:
            return {}
        with suppress(ValueError):
            if isinstance(sent := json.loads(entry.body), dict | list):
                return {"json": self._json(sent, "", is_secret=False)}
        if "urlencoded" in entry.body_type:
            pairs = parse_qsl(entry.body, keep_blank_values=True)
            if len(dict(pairs)) < len(pairs):
                self.doubts.append("a form repeats a field, and only its last value is kept")
            return {"form": self._json(dict(pairs), "", is_secret=False)}
        return {"body": self._value(entry.body, "body")}

    def _json(self, value: Any, name: str, *, is_secret: bool) -> Any:
        """Everything under a key such as `credentials` is a secret."""
        if isinstance(value, list):
            return [self._json(inner, name, is_secret=is_secret) for inner in value]
        if not isinstance(value, dict):
            return self._value(value, name, is_secret=is_secret)
        done = {}
        is_secret = is_secret or names_a_secret(name)
        for key, inner in value.items():
            # As in {"name": "password", "value": "..."}.
            label = (
                (text(value, "name") or text(value, "key") or text(value, "type")) if key == "value" else ""
            )
            if self._secrets.is_key(key):
                self.doubts.append(f"the name of a field looked like a secret, and is written as {HIDDEN}")
                key = HIDDEN
            done[key] = self._json(inner, key, is_secret=is_secret or names_a_secret(label))
        return done


def _as_recorded(part_of_url: str) -> str:
    return str(literal(quote(part_of_url, safe=_URL_MARKS, errors="replace")))
