"""Chooses how to probe a Service: from the user's settings, else the manifests, else what answers."""

import base64
import os
import re
from collections.abc import Iterable
from typing import Literal, Self, cast

from pydantic import Field, model_validator

from seatrial.core.documents import near, parse
from seatrial.core.errors import InputError
from seatrial.core.plan import SteadyState
from seatrial.kube.journeys import Journey
from seatrial.kube.probes.gauges import FROM_EVENTS
from seatrial.kube.probes.scripts.request import HEALTH
from seatrial.kube.scaling.state import STORE_PORTS
from seatrial.kube.settings import ProbeRequest, Protocol, ServiceSettings, Settings
from seatrial.kube.system.fields import Body, dig
from seatrial.kube.system.graph import System
from seatrial.kube.system.workload import Service, declared_port

LONGEST_SCRIPT = 20_000
_AUXILIARY_PORT = re.compile(r"metric|exporter|prom|admin|health|debug|manage")
_NOT_HTTP = {"tcp", "h2c", "http2", "redis", "mongo", "mysql", "postgres", "amqp", "kafka"}
_HEALTH_PATH = re.compile(
    r"(^|[/._-])(health\w*|ready|readyz|readiness|live|livez|liveness|alive|ping|status|up|metrics|version)([/._?-]|$)",
    re.IGNORECASE,
)
_GRPC_METHOD = re.compile(r"/(\w+\.)*[A-Z]\w*/[A-Z]\w*")
VARIABLE = re.compile(r"\$\{(SEATRIAL_\w+)\}")
"""An environment variable in a header. It keeps credentials out of plans. The prefix is required."""


class Probe(ProbeRequest):
    type: Literal[
        Protocol,
        "k6",
        "python",
        "journey",
        "ready",
        "restarts",
        "stops",
        "held-back",
        "lost-data",
        "failing-for",
        "waits-for",
        "waits-beyond-callers",
        "tries-per-call",
        "wrong-answers",
        "failures-after-idle",
        "unrelated-outage",
    ]
    target: str
    """A Service, or for a gauge a workload."""
    status_below: int | None = None
    shallow: bool | None = None
    """A mark for the reader. To take it out does not make a probe deep."""
    script: str | None = Field(default=None, max_length=LONGEST_SCRIPT)
    """For k6 and python: the code that takes one sample."""
    journey: Journey | None = None
    requests: dict[str, "Probe"] | None = None
    """For a gauge of calls: the requests that its check sends, one at a time."""

    @property
    def verifies(self) -> bool:
        return bool(self.journey and self.journey.verify)

    @property
    def is_gauge(self) -> bool:
        return self.type == "ready" or self.type in FROM_EVENTS

    @property
    def is_shallow(self) -> bool:
        """Whether the probe shows only that the server is up, and not that it can do its work."""
        if self.script or self.journey or self.is_gauge:
            return bool(self.shallow)
        return bool(self.shallow or self.type in ("tcp", "tls") or _HEALTH_PATH.search(self.wire_path))

    @property
    def wire_path(self) -> str:
        return self.path or (HEALTH if self.type.startswith("grpc") else "/")

    def written(self) -> Body:
        """The probe as it is stored in a plan."""
        data = self.model_dump(mode="json", exclude_none=True) | (
            {"shallow": True} if self.is_shallow else {}
        )
        return {"type": self.type, "target": self.target} | data

    def order(self, host: str, port: int | None = None) -> Body:
        """The fields that a helper pod needs to send this probe. Header variables are not yet filled in."""
        if self.journey:
            steps = self.journey.model_dump(mode="json", exclude_none=True)
            return {"type": self.type, "journey": steps, "host": host, "port": port or self.journey.port}
        given = self.model_dump(include={"type", *ProbeRequest.model_fields}, exclude_none=True)
        where = {"host": host, "port": port or self.port, "path": self.wire_path}
        return given | where | {"below": self.status_below or 400}

    @model_validator(mode="after")
    def _fits_its_protocol(self) -> Self:
        given_fields = [name for name in ("method", "body", "contains", "keep_alive") if getattr(self, name)]
        if given_fields and not self.type.startswith(("http", "grpc")):
            raise ValueError(f"a probe of type {self.type} takes no {given_fields[0]}")
        if any(one.is_gauge or not (one.port or one.journey) for one in (self.requests or {}).values()):
            raise ValueError("each of `requests` must be a journey, or a request with a port")
        if (self.type == "journey") != bool(self.journey and self.journey.port):
            raise ValueError("a probe of type journey has a `journey` with a port, and no other probe has")
        if self.type.startswith("grpc"):
            if self.method:
                raise ValueError("a gRPC method goes in `path`, as /package.Service/Method")
            try:
                base64.b64decode(self.body or "", validate=True)
            except ValueError:
                raise ValueError("the body of a gRPC call is its message in base64") from None
        return self


def probes_of(states: Iterable[SteadyState]) -> dict[str, Probe]:
    """Each steady state's probe, and the requests that its gauge has a check send, by their names."""
    found: dict[str, Probe] = {}
    for state in states:
        probe = Probe.model_validate(state.probe)
        found |= {state.name: probe}
        found |= {name: request for name, request in (probe.requests or {}).items() if name not in found}
    return found


def with_variables(headers: dict[str, str], whose: str = "a probe's header") -> dict[str, str]:
    """Fills in each `${SEATRIAL_...}` from the environment. `whose` names the header in an error."""

    def read(found: re.Match[str]) -> str:
        if not (value := os.environ.get(found[1], "").strip()) or not value.isprintable():
            raise InputError(f"{whose} needs the variable {found[1]}, set to one line of text")
        return value

    return {name: VARIABLE.sub(read, value) for name, value in headers.items()}


def variables_of(probe: Probe) -> dict[str, str]:
    """The values of the environment variables that a journey uses."""
    names = probe.journey.variables if probe.journey else []
    return with_variables({name: f"${{{name}}}" for name in names}, "a journey")


def check_settings(system: System, settings: Settings) -> None:
    services = {service.plain_name: service for service in system.services.values()}
    for name, configured in settings.services.items():
        if name not in services:
            raise InputError(
                f"seatrial.yaml: services.{name}: no such Service{near(name, services)}; "
                f"found {', '.join(services)}"
            )
        if configured.port and not services[name].port(configured.port):
            raise InputError(
                f"seatrial.yaml: services.{name}.port: the Service has no TCP port {configured.port}"
            )
        # Building the probes validates the rest of the Service's settings.
        candidates(system, services[name], settings)


def candidates(system: System, service: Service, settings: Settings) -> list[Probe]:
    """The probes to try at baseline, best first. Empty for a Service that cannot be probed."""
    configured = settings.services.get(service.plain_name, ServiceSettings())
    backends = [w for w in map(system.find, service.backends or service.meant_for) if w and w.replicas != 0]
    ports = sorted(service.tcp_ports, key=lambda port: bool(_AUXILIARY_PORT.search(port.get("name") or "")))
    if not backends or not ports:
        return []
    port = service.port(configured.port) or ports[0]
    container, number = backends[0].endpoint(port)
    declared = _declared_get(container, number)

    protocol = (
        configured.protocol or _protocol_named(port.get("appProtocol")) or _protocol_named(port.get("name"))
    )
    if not protocol and declared:
        protocol = "https" if declared.get("scheme") == "HTTPS" else "http"
    health = _declared_health(container, number)
    protocol = protocol or ("grpc" if health is not None else "tcp" if number in STORE_PORTS else None)
    request_fields = configured.model_dump(exclude={"port", "protocol", "optional"}, exclude_none=True)
    if request_fields and not configured.protocol and protocol in ("tcp", "tls"):
        protocol = "https" if protocol == "tls" else "http"
    elif (
        configured.path
        and not configured.protocol
        and protocol != "https"
        and not (protocol and _GRPC_METHOD.fullmatch(configured.path))
    ):
        protocol = "http"

    def probe(**fields: object) -> Probe:
        given = {"target": service.subject, "port": port["port"]} | fields | request_fields
        return parse(Probe, given, f"seatrial.yaml: services.{service.plain_name}")

    # Fall back to a TCP probe only if the user configured neither a request nor a protocol.
    tcp_fallback = [] if request_fields or configured.protocol else [probe(type="tcp")]
    if protocol == "tcp":
        return [probe(type=protocol)]
    if protocol == "tls":
        return [probe(type=protocol), *tcp_fallback]
    if protocol in ("grpc", "grpcs"):
        if configured.path:
            return [probe(type=protocol, status_below=400)]
        # A server with no health service answers with a gRPC error, which still shows that it is up.
        return [
            *(probe(type=protocol, body=health or None, status_below=n) for n in (400, 500)),
            *tcp_fallback,
        ]
    path = configured.path or (
        declared and "/" + (declared.get("path") or "").lstrip("/").replace(" ", "%20")
    )
    # With no path known, a steady 404 for / still shows that the server is there.
    limits = [400] if path else [400, 500]
    http = [
        probe(type=scheme, path=path or "/", status_below=limit, shallow=limit > 400 or None)
        for limit in limits
        for scheme in ([protocol] if protocol else ["http", "https"])
    ]
    if path or request_fields:
        return http
    grpc = [] if protocol else [probe(type="grpc", status_below=limit) for limit in limits]
    return [*http, *grpc, probe(type="tcp")]


def best_guess(options: list[Probe]) -> Probe:
    """Picks a probe when the candidates cannot be tried: the most lenient HTTP one, or else TCP."""
    if not options[0].type.startswith("http") and options[-1].type == "tcp":
        return options[-1]
    best = max(options, key=lambda probe: (probe.type == options[0].type, probe.status_below or 0))
    # The probe counts as shallow only once a 4xx has been observed.
    return best.model_copy(update={"shallow": None})


def _protocol_named(name: str | None) -> Protocol | None:
    word = (name or "").lower().rpartition("/")[2].split("-")[0]
    if word in ("https", "wss"):
        return "https"
    if word in ("http", "ws"):
        return "http"
    if word in ("grpc", "grpcs", "tls"):
        return cast(Protocol, word)
    return "tcp" if word in _NOT_HTTP else None


def _declared_health(container: Body, port: int | None) -> str | None:
    """The base64 request of the container's own gRPC health check on that port, if it has one."""
    for kind in ("readinessProbe", "livenessProbe", "startupProbe"):
        if (check := dig(container, kind, "grpc")) and check.get("port") == port:
            name = str(check.get("service") or "").encode()[:127]
            return base64.b64encode(bytes([10, len(name)]) + name if name else b"").decode()
    return None


def _declared_get(container: Body, port: int | None) -> Body | None:
    for kind in ("readinessProbe", "livenessProbe", "startupProbe"):
        get: Body | None = dig(container, kind, "httpGet")
        # A probe that needs headers may fail without them, and the system would be blamed wrongly.
        if (
            get
            and not get.get("httpHeaders")
            and port in (get["port"], declared_port(container, get["port"]))
        ):
            return get
    return None
