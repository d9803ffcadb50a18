"""The operations and schemas of an OpenAPI 3 or Swagger 2 file, in one form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from seatrial.core.errors import InputError
from seatrial.kube.probes.scripts.journey import at_pointer
from seatrial.kube.references.reading import entries, mapping, sequence, text
from seatrial.kube.system.fields import Body, dig

FORM = "application/x-www-form-urlencoded"
PARAMETER = re.compile(r"\{([^{}]+)\}")
_METHODS = ("get", "post", "put", "patch", "delete", "head", "options")


@dataclass(frozen=True, eq=False)
class Operation:
    method: str
    path: str
    fields: Body
    parameters: list[Body]
    servers: list[tuple[str, str]]
    """The host and base path of each."""

    def __str__(self) -> str:
        return f"{self.method} {self.path}"

    @property
    def thing(self) -> str:
        """The last word of its path, such as `orders` in /orders/{id}."""
        return PARAMETER.sub("", self.path).rstrip("/").rpartition("/")[2]


class Document:
    def __init__(self, body: Body, file: str) -> None:
        self.body, self.file = body, file
        self.unread: list[str] = []
        """Each `$ref` that was met and could not be followed."""
        version = str(body.get("openapi") or body.get("swagger"))
        if version.partition(".")[0] not in ("2", "3"):
            raise InputError(f"{file}: version {version!r} is not read; give OpenAPI 3 or Swagger 2")
        if not mapping(body, "paths"):
            raise InputError(f"{file}: it has no `paths`, so there is no request to draft")

    def resolved(self, value: Any) -> Body:
        seen = set()
        while ref := text(value, "$ref"):
            found = at_pointer(self.body, unquote(ref[1:])) if ref.startswith("#/") else None
            if ref in seen or not isinstance(found, dict):
                self.unread.append(ref)
                return {}
            seen.add(ref)
            value = found | {key: inner for key, inner in value.items() if key != "$ref"}
        return mapping(value)

    def schema(self, value: Any, seen: set[str] | None = None) -> Body:
        """With `allOf` merged, and the first choice of `oneOf` or `anyOf` taken."""
        seen = set() if seen is None else seen
        if ref := text(value, "$ref"):
            if ref in seen:
                return {}
            seen.add(ref)
        own, merged = self.resolved(value), dict[str, Any]()
        choices = [one for one in entries(own, "oneOf") + entries(own, "anyOf") if one.get("type") != "null"]
        for part in [*(self.schema(one, seen) for one in entries(own, "allOf") + choices[:1]), own]:
            properties = mapping(merged, "properties") | mapping(part, "properties")
            required = sequence(merged, "required") + sequence(part, "required")
            merged |= part | {"properties": properties, "required": required}
        kinds = [
            kind for kind in sequence(merged, "type") or [merged.get("type")] if kind not in (None, "null")
        ]
        implied = "object" if merged["properties"] else "array" if "items" in merged else ""
        return merged | {"type": str(kinds[0]) if kinds else implied}

    def operations(self) -> Iterator[Operation]:
        for path, written in mapping(self.body, "paths").items():
            item = self.resolved(written) if path.startswith("/") else {}
            for method in (method for method in _METHODS if isinstance(item.get(method), dict)):
                own = item[method]
                given = map(self.resolved, entries(item, "parameters") + entries(own, "parameters"))
                parameters = {(text(one, "in"), text(one, "name")): one for one in given}
                yield Operation(method.upper(), path, own, [*parameters.values()], self._servers(own, item))

    def request_body(self, operation: Operation) -> tuple[str, Body]:
        """The media type, JSON if it may be, and what the file says of it. Empty if there is no body."""
        content = mapping(self.resolved(operation.fields.get("requestBody")), "content")
        consumes = sequence(operation.fields, "consumes") or sequence(self.body, "consumes")
        if body := next((one for one in operation.parameters if one.get("in") == "body"), None):
            content = {str(kind): body for kind in consumes or ["application/json"]}
        elif form := {text(one, "name"): one for one in operation.parameters if one.get("in") == "formData"}:
            schema = {"properties": form, "required": [name for name in form if form[name].get("required")]}
            content = {str(kind): {"schema": schema} for kind in consumes if "form" in str(kind)}
            content = content or {FORM: {"schema": schema}}
        kind = min(content, key=lambda k: (k != "application/json", not is_json(k), k != FORM), default="")
        return kind, mapping(content, kind)

    def success(self, operation: Operation) -> Body:
        responses = mapping(operation.fields, "responses")
        status = min((status for status in responses if status.startswith("2")), default="default")
        return self.resolved(responses.get(status))

    def answer(self, operation: Operation) -> Body:
        """The schema of its JSON answer."""
        response = self.success(operation)
        media = [one for kind, one in mapping(response, "content").items() if is_json(kind)]
        return self.schema(dig(media[0] if media else response, "schema"))

    def _servers(self, *owners: Body) -> list[tuple[str, str]]:
        listed = next((own for one in (*owners, self.body) if (own := entries(one, "servers"))), [])
        urls = [_url_of(server) for server in listed]
        found = []
        for url in urls or [f"//{text(self.body, 'host')}/{text(self.body, 'basePath').lstrip('/')}"]:
            try:
                # Authors often leave out the scheme, as in localhost:8080/v1.
                parts = urlsplit(f"//{url}" if re.match(r"[\w-]+(\.[a-z]|:\d)", url) else url)
            except ValueError as error:
                raise InputError(f"{self.file}: the address of a server is not valid: {error}") from None
            found.append((parts.hostname or "", f"/{parts.path.removeprefix('.').strip('/')}".rstrip("/")))
        return found


def is_json(media_type: str) -> bool:
    return "json" in media_type or media_type == "*/*"


def _url_of(server: Body) -> str:
    def default(found: re.Match[str]) -> str:
        return str(mapping(server, "variables", found[1]).get("default", found[0]))

    return PARAMETER.sub(default, text(server, "url"))
