"""Where each route sends a request, and what the request looks like when it reaches the Service."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, Literal

from seatrial.kube.manifests.read import Manifest
from seatrial.kube.references.reading import entries, mapping, sequence, text
from seatrial.kube.system.fields import Body, dig

Match = Literal["exact", "segments", "prefix", "pattern"]
_NGINX = "nginx.ingress.kubernetes.io/"
_ISTIO_MATCHES: dict[str, Match] = {"exact": "exact", "prefix": "prefix", "regex": "pattern"}
_GATEWAY_MATCHES: dict[str, Match] = {"Exact": "exact", "RegularExpression": "pattern"}


@dataclass(frozen=True, kw_only=True)
class Route:
    manifest: Manifest
    service: str
    namespace: str = ""
    port: Any = None
    host: str = ""
    """Empty for any host. It may have a wildcard."""
    path: str = "/"
    match: Match = "segments"
    new_prefix: str | None = None
    new_path: str | None = None
    """It may name the groups of a pattern, as `$1` or `\\1`."""
    new_host: str = ""
    protocol: str = ""
    doubt: str = ""

    def serves(self, host: str) -> bool:
        return not self.host or fnmatchcase(host.lower(), self.host.lower())

    def forwarded(self, path: str) -> str | None:
        """The path that the Service gets. None if the route does not take this path."""
        prefix = self.path.rstrip("/") if self.match == "segments" else self.path
        ending = {"exact": r"\Z", "segments": r"(?=/|\Z)"}.get(self.match, "")
        try:
            found = re.match(self.path if self.match == "pattern" else re.escape(prefix) + ending, path)
        except re.error:
            return None
        if not found:
            return None
        if self.new_path is not None:
            groups = {str(number): group or "" for number, group in enumerate(found.groups(), 1)}
            path = re.sub(r"[$\\](\d)", lambda used: groups.get(used[1], ""), self.new_path)
        elif self.new_prefix is not None:
            rest = path[found.end() :]
            path = (self.new_prefix.rstrip("/") if rest.startswith("/") else self.new_prefix) + rest
        return path if path.startswith("/") else f"/{path}"

    @property
    def plain_path(self) -> str:
        """Of a pattern, the text before its first special character."""
        if self.match != "pattern":
            return self.path
        return re.split(r"[(\[{*+?|$\\]|\.[*+]", self.path.removeprefix("^"))[0] or "/"


def routes_of(manifest: Manifest) -> Iterator[Route]:
    readers = {"Ingress": _ingress, "HTTPRoute": _http_route, "Route": _openshift, "VirtualService": _istio}
    if reader := readers.get(manifest.kind):
        yield from (route for route in reader(manifest, mapping(manifest.body, "spec")) if route.service)


def _annotation(manifest: Manifest, name: str) -> str:
    return text(manifest.body, "metadata", "annotations", name)


def _hosts(spec: Body, key: str) -> list[str]:
    return ["" if host == "*" else host for host in sequence(spec, key) if isinstance(host, str)] or [""]


def _ingress(manifest: Manifest, spec: Body) -> Iterator[Route]:
    def to(backend: Body) -> Route:
        port = mapping(backend, "service", "port")
        has_middleware = _annotation(manifest, "traefik.ingress.kubernetes.io/router.middlewares")
        return Route(
            manifest=manifest,
            service=text(backend, "service", "name") or text(backend, "serviceName"),
            port=port.get("number") or port.get("name") or backend.get("servicePort"),
            new_host=_annotation(manifest, _NGINX + "upstream-vhost"),
            protocol=_annotation(manifest, _NGINX + "backend-protocol").lower(),
            doubt="a Traefik middleware may change the path" if has_middleware else "",
        )

    target = _annotation(manifest, _NGINX + "rewrite-target")
    has_patterns = bool(target) or _annotation(manifest, _NGINX + "use-regex") == "true"
    for rule in entries(spec, "rules"):
        for entry in entries(rule, "http", "paths"):
            path = text(entry, "path") or "/"
            match: Match = "exact" if entry.get("pathType") == "Exact" else "segments"
            yield replace(
                to(mapping(entry, "backend")),
                host=text(rule, "host"),
                # The load balancers of AWS and Google write a prefix as /path/*.
                path=path if has_patterns else path.removesuffix("*") or "/",
                match="pattern" if has_patterns and match != "exact" else match,
                new_path=target or None,
                new_prefix="/" if _annotation(manifest, "konghq.com/strip-path") == "true" else None,
            )
    yield to(mapping(spec, "defaultBackend") or mapping(spec, "backend"))


def _heaviest(backends: list[Body]) -> Body:
    return max(backends, key=lambda one: one["weight"] if type(one.get("weight")) is int else 1, default={})


def _http_route(manifest: Manifest, spec: Body) -> Iterator[Route]:
    for rule in entries(spec, "rules"):
        backends = [one for one in entries(rule, "backendRefs") if one.get("kind") in (None, "Service")]
        backend = _heaviest(backends)
        rewrite = next((one["urlRewrite"] for one in entries(rule, "filters") if "urlRewrite" in one), None)
        for match in entries(rule, "matches") or [{}]:
            # A rule for certain headers, such as a canary's, is not the way that most requests take.
            if match.get("headers") or match.get("queryParams"):
                continue
            for host in _hosts(spec, "hostnames"):
                yield Route(
                    manifest=manifest,
                    service=text(backend, "name"),
                    namespace=text(backend, "namespace"),
                    port=backend.get("port"),
                    host=host,
                    path=text(match, "path", "value") or "/",
                    match=_GATEWAY_MATCHES.get(text(match, "path", "type"), "segments"),
                    new_prefix=text(rewrite, "path", "replacePrefixMatch")
                    or ("/" if text(rewrite, "path", "type") == "ReplacePrefixMatch" else None),
                    new_path=text(rewrite, "path", "replaceFullPath") or None,
                    new_host=text(rewrite, "hostname"),
                )


def _openshift(manifest: Manifest, spec: Body) -> Iterator[Route]:
    yield Route(
        manifest=manifest,
        service=text(spec, "to", "name"),
        port=dig(spec, "port", "targetPort"),
        host=text(spec, "host"),
        path=text(spec, "path") or "/",
        new_prefix=_annotation(manifest, "haproxy.router.openshift.io/rewrite-target") or None,
        protocol="https" if text(spec, "tls", "termination") in ("passthrough", "reencrypt") else "",
    )


def _istio(manifest: Manifest, spec: Body) -> Iterator[Route]:
    for rule in entries(spec, "http"):
        destination = mapping(_heaviest(entries(rule, "route")), "destination")
        name, *rest = text(destination, "host").split(".")
        if rest[1:2] not in ([], ["svc"]):
            continue
        new_uri, by_pattern = text(rule, "rewrite", "uri") or None, dig(rule, "rewrite", "uriRegexRewrite")
        for match in entries(rule, "match") or [{}]:
            if match.get("headers") or match.get("queryParams"):
                continue
            kind = next((kind for kind in _ISTIO_MATCHES if text(match, "uri", kind)), "prefix")
            for host in _hosts(spec, "hosts"):
                yield Route(
                    manifest=manifest,
                    service=name,
                    namespace=rest[0] if rest else "",
                    port=dig(destination, "port", "number"),
                    host=host,
                    path=text(match, "uri", kind) or "/",
                    match=_ISTIO_MATCHES[kind],
                    new_prefix=new_uri if kind == "prefix" else None,
                    new_path=None if kind == "prefix" else new_uri,
                    new_host=text(rule, "rewrite", "authority"),
                    doubt="uriRegexRewrite changes the path" if by_pattern else "",
                )
