"""How to probe a Service: the user's word, then the manifests', then whatever answers."""

import re
from typing import Literal

from pydantic import Field

from seatrial.core.errors import InputError
from seatrial.core.plan import Frozen
from seatrial.kube.fields import Body, dig
from seatrial.kube.probes.gauges import FROM_EVENTS
from seatrial.kube.settings import ServiceSettings, Settings
from seatrial.kube.state import STORE_PORTS
from seatrial.kube.system import System
from seatrial.kube.workload import Service, declared_port

Protocol = Literal["http", "https", "tcp"]

LONGEST_SCRIPT = 20_000
_SIDE_PORT = re.compile(r"metric|exporter|prom|admin|health|debug|manage")
_NOT_HTTP = {"tcp", "tls", "grpc", "h2c", "http2", "redis", "mongo", "mysql", "postgres", "amqp", "kafka"}


class Probe(Frozen):
    type: Literal[Protocol, "k6", "python", "ready", "restarts", "stops", "held-back", "lost-data"]
    target: str
    """A Service, or for a gauge a workload."""
    port: int | None = None
    path: str | None = Field(default=None, pattern=r"^/\S*$")
    status_below: int | None = None
    script: str | None = Field(default=None, max_length=LONGEST_SCRIPT)
    """For k6 and python: one journey, which is one sample."""

    @property
    def is_gauge(self) -> bool:
        return self.type == "ready" or self.type in FROM_EVENTS


def check_settings(system: System, settings: Settings) -> None:
    services = {service.plain_name: service for service in system.services.values()}
    for name, wishes in settings.services.items():
        if name not in services:
            raise InputError(f"seatrial.yaml: services.{name}: no such Service; found {', '.join(services)}")
        if wishes.port and not services[name].port(wishes.port):
            raise InputError(
                f"seatrial.yaml: services.{name}.port: the Service has no TCP port {wishes.port}"
            )


def candidates(system: System, service: Service, settings: Settings) -> list[Probe]:
    """The probes to try at baseline, best first. Empty for a Service that cannot be probed."""
    wishes = settings.services.get(service.plain_name, ServiceSettings())
    backends = [w for w in map(system.find, service.backends or service.meant_for) if w and w.replicas != 0]
    ports = sorted(service.tcp_ports, key=lambda port: bool(_SIDE_PORT.search(port.get("name") or "")))
    if not backends or not ports:
        return []
    port = service.port(wishes.port) or ports[0]
    container, number = backends[0].endpoint(port)
    declared = _declared_get(container, number)

    protocol = (
        wishes.protocol or _protocol_named(port.get("appProtocol")) or _protocol_named(port.get("name"))
    )
    if not protocol and declared:
        protocol = "https" if declared.get("scheme") == "HTTPS" else "http"
    if wishes.path and not wishes.protocol and protocol != "https":
        protocol = "http"
    if not protocol and (number in STORE_PORTS or dig(container, "readinessProbe", "grpc")):
        protocol = "tcp"

    tcp = Probe(type="tcp", target=service.subject, port=port["port"])
    if protocol == "tcp":
        return [tcp]
    path = wishes.path or (declared and "/" + (declared.get("path") or "").lstrip("/").replace(" ", "%20"))
    # With no path known, a steady 404 for / still shows that the server is there.
    limits = [400] if path else [400, 500]
    http = [
        tcp.model_copy(update={"type": scheme, "path": path or "/", "status_below": limit})
        for limit in limits
        for scheme in ([protocol] if protocol else ["http", "https"])
    ]
    return http if path else [*http, tcp]


def best_guess(options: list[Probe]) -> Probe:
    """With nothing to try them on: plain HTTP where that is among them, accepting the most statuses."""
    return max(options, key=lambda probe: (probe.type == options[0].type, probe.status_below or 0))


def _protocol_named(name: str | None) -> Protocol | None:
    word = (name or "").lower().rpartition("/")[2].split("-")[0]
    if word in ("https", "wss"):
        return "https"
    if word in ("http", "ws"):
        return "http"
    return "tcp" if word in _NOT_HTTP else None


def _declared_get(container: Body, port: int | None) -> Body | None:
    for kind in ("readinessProbe", "livenessProbe", "startupProbe"):
        get: Body | None = dig(container, kind, "httpGet")
        # A probe that needs headers may fail without them, which would be no fault of the system's.
        if (
            get
            and not get.get("httpHeaders")
            and port in (get["port"], declared_port(container, get["port"]))
        ):
            return get
    return None
