"""Turns one operation into one step."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from seatrial.kube.drafts.openapi.document import FORM, PARAMETER, Document, Operation, is_json
from seatrial.kube.drafts.openapi.examples import Examples
from seatrial.kube.drafts.placeholders import literal, names_a_secret, variable
from seatrial.kube.drafts.targets import Target, Targets
from seatrial.kube.probes.scripts.journey import PLACEHOLDER
from seatrial.kube.references.reading import entries, mapping, text
from seatrial.kube.system.fields import Body


@dataclass
class Request:
    target: Target
    step: Body
    doubts: list[str] = field(default_factory=list)


def request_for(document: Document, targets: Targets, operation: Operation, known: dict[str, str]) -> Request:
    """`known` has the placeholders for parameters of the path whose values the journey has."""
    examples, unread = Examples(document), len(document.unread)
    target, path = _place(document, targets, operation)
    doubts = target.doubts

    def in_path(name: str) -> str:
        if name in known:
            return known[name]
        owner = next((p for p in operation.parameters if (p.get("in"), p.get("name")) == ("path", name)), {})
        # An example shows the form of an id, and not that anything has it.
        if "enum" not in document.schema(owner.get("schema", owner)):
            examples.guessed.append(name)
        return _in_url(examples.of(owner, name))

    parts = PARAMETER.split(path.partition("#")[0])
    path = "".join(
        in_path(part) if index % 2 else quote(part, safe="/%:@,;=?&$", errors="replace")
        for index, part in enumerate(parts)
    )
    sent: dict[str, Body] = {"query": {}, "header": {}, "cookie": {}}
    for parameter in operation.parameters:
        where, name = text(parameter, "in"), text(parameter, "name")
        if where in sent and re.fullmatch(r"(?i)(x-)?idempotency-key", name):
            sent[where][name] = "{id}"
        elif where in sent and parameter.get("required"):
            sent[where][name] = examples.of(parameter, name)
    doubts += _add_credentials(document, operation, sent)
    if cookies := sent["cookie"]:
        sent["header"]["Cookie"] = "; ".join(f"{name}={_as_text(one)}" for name, one in cookies.items())
    if query := "&".join(f"{_in_url(literal(name))}={_in_url(one)}" for name, one in sent["query"].items()):
        path += ("&" if "?" in path else "?") + query

    body: Body = {}
    kind, media = document.request_body(operation)
    if is_json(kind):
        body["json"] = examples.of(media, "")
        if kind not in ("application/json", "*/*"):
            sent["header"]["Content-Type"] = literal(kind)
    elif kind.startswith(FORM):
        body["form"] = {name: _as_text(one) for name, one in mapping(examples.of(media, "")).items()}

    if guessed := list(dict.fromkeys(examples.guessed)):
        doubts.append(f"it guesses {', '.join(guessed[:5])}" + (" and more" if guessed[5:] else ""))
    doubts += [f"$ref {ref} could not be followed" for ref in document.unread[unread:][:1]]
    if any(not text(parameter, "name") for parameter in operation.parameters):
        doubts.append("one of its parameters could not be read")
    method = {} if operation.method == "GET" else {"method": operation.method}
    headers = {"headers": {k: _as_text(v) for k, v in sent["header"].items()}} if sent["header"] else {}
    return Request(target, method | {"path": path} | headers | body, doubts)


def _place(document: Document, targets: Targets, operation: Operation) -> tuple[Target, str]:
    """The file has the public paths if a route knows its host, and else the Service's own."""
    for host, base in operation.servers:
        routed = targets.routed(host, base + operation.path) if targets.is_routed(host) else None
        if routed and targets.chosen in (None, routed[0].service):
            return routed
    host, base = operation.servers[0]
    title = text(document.body, "info", "title").lower().replace(" ", "-")
    hints = [*(host.partition(".")[0] for host, _ in operation.servers), title]
    if not targets.chosen and base:
        # A base path such as /api tells the Service, if a route is for just that.
        fitting = [r for r in targets.routes if r.plain_path.rstrip("/") and r.forwarded(base + "/")]
        if len({route.service for route in fitting}) == 1:
            host = "" if "*" in fitting[0].host else fitting[0].host
            if routed := targets.routed(host, base + operation.path):
                return routed
    return targets.unrouted(document.file, *hints), base + operation.path


def _add_credentials(document: Document, operation: Operation, sent: dict[str, Body]) -> list[str]:
    """Returns the doubts."""
    owner = operation.fields if "security" in operation.fields else document.body
    choices = entries(owner, "security")
    if not choices or {} in choices:
        may_refuse = {"401", "403"} & mapping(operation.fields, "responses").keys()
        is_given = any(map(names_a_secret, sent["header"]))
        is_unclear = may_refuse and "security" not in owner and not is_given
        return [f"it may need a login, since it can answer {min(may_refuse)}"] if is_unclear else []
    schemes = mapping(document.body, "components", "securitySchemes")
    schemes = schemes or mapping(document.body, "securityDefinitions")
    doubts = []
    for name in choices[0]:
        scheme = document.resolved(schemes.get(name))
        kind = (text(scheme, "scheme") or text(scheme, "type")).lower()
        if kind == "apikey" and text(scheme, "in") in sent:
            sent[scheme["in"]][text(scheme, "name")] = variable(name)
        elif kind == "basic":
            sent["header"]["Authorization"] = f"Basic {variable('basic_auth')}"
        elif kind in ("bearer", "oauth2", "openidconnect"):
            sent["header"]["Authorization"] = f"Bearer {variable('token')}"
        else:
            doubts.append(f"it needs a login by {name}")
    return doubts


def _as_text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_as_text, value))
    return value if isinstance(value, str) else json.dumps(value)


def _in_url(value: Any) -> str:
    """Encodes all but the placeholders, which the runner encodes when it fills them in."""
    rest, done, at = _as_text(value), "", 0
    for found in PLACEHOLDER.finditer(rest):
        done, at = done + quote(rest[at : found.start()], safe=",", errors="replace") + found[0], found.end()
    return done + quote(rest[at:], safe=",", errors="replace")
