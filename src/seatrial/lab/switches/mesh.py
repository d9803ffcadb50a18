"""Imitates a mesh of sidecars under strict mutual TLS, with HAProxy. Pure: the webhook brings the facts.

Nothing is encrypted. In place of a certificate, a proxy marks its packets in the DSCP field, which survives
kube-proxy's translation and means nothing to a pod outside the mesh.
"""

from collections.abc import Mapping
from ipaddress import ip_network

from seatrial.lab.admission import calls
from seatrial.lab.admission.calls import Object
from seatrial.lab.admission.substitution import Refused
from seatrial.lab.artifacts import catalogue
from seatrial.lab.cluster import network

LABEL = "lab.seatrial.dev/mesh"
IMAGE = catalogue.local_name("mesh")
CONFIG_PATH = "/etc/haproxy.cfg"
# Istio's names and numbers, since programs recognise a mesh by them.
_PROXY, _USER, _INJECT = "istio-proxy", 1337, "sidecar.istio.io/inject"
_OUTBOUND, _INBOUND, _REFUSING = 15001, 15006, 15007
_TO_A_SERVICE, _TO_A_POD = 1, 2

# A server at 0.0.0.0 is the address that the connection had before it was redirected. HAProxy pauses for a
# second before it retries on the same server, so the backend that retries has two. A plain call is refused
# only after its first byte: a reset right after the handshake can fail the caller's connect() by chance.
CONFIG = f"""\
global
    maxconn 1000
    nbthread 1
defaults
    mode tcp
    retries 0
    timeout connect 10s
    timeout client 1h
    timeout server 1h
frontend outbound
    bind 127.0.0.1:{_OUTBOUND}
    acl to_a_service dst {network.SERVICES}
    acl is_http req.payload(0,3) -m str GET HEA POS PUT PAT DEL OPT
    tcp-request inspect-delay 2s
    tcp-request content accept if !to_a_service || {{ req.len gt 0 }}
    use_backend retrying if to_a_service {{ req.len ge 3 }} is_http
    default_backend unchanged
frontend inbound
    bind :{_INBOUND}
    default_backend unchanged
frontend refusing
    bind :{_REFUSING}
    tcp-request inspect-delay 2s
    tcp-request content reject if {{ req.len gt 0 }} || WAIT_END
backend unchanged
    server original 0.0.0.0
backend retrying
    mode http
    option http-server-close
    option redispatch 1
    retries 2
    retry-on conn-failure empty-response 503
    server original 0.0.0.0
    server again 0.0.0.0
"""


def is_wanted(pod: Object, namespace_labels: Mapping[str, str]) -> bool:
    mode = namespace_labels.get(LABEL)
    if mode not in (None, "all", "labelled"):
        raise Refused(f"the namespace's label {LABEL} must be all or labelled, and is {mode!r}")
    metadata = pod["metadata"]
    asked = (metadata.get("annotations", {}) | metadata.get("labels", {})).get(_INJECT)
    names = {c["name"] for group in ("initContainers", "containers") for c in pod["spec"].get(group, [])}
    if mode is None or _PROXY in names or pod["spec"].get("hostNetwork"):
        return False
    return asked == "true" or (mode == "all" and asked != "false")


def inject(pod: Object, services: list[Object]) -> None:
    """Adds the proxy as a native sidecar, so that it starts before the pod's programs and stops after."""
    headless = any(one["spec"].get("clusterIP") == "None" for one in calls.selecting(pod, services))
    redirect = ["sh", "-c", 'echo "$1" | nft -f -', "sh", _rules(headless=headless)]
    # Only the master of -W handles SIGTERM. Without it, PID 1 would make every stop wait out its grace.
    command = ["haproxy", "-W", "-db", "-f", CONFIG_PATH]
    proxy = _container(_PROXY, command, _USER) | {"restartPolicy": "Always"}
    ours = [_container("istio-init", redirect, 0, "NET_ADMIN"), proxy]
    pod["spec"]["initContainers"] = [*ours, *pod["spec"].get("initContainers", [])]


def _container(name: str, command: list[str], user: int, *capabilities: str) -> Object:
    return {
        "name": name,
        "image": IMAGE,
        "imagePullPolicy": "IfNotPresent",
        "command": command,
        "resources": {
            "requests": {"cpu": "40m", "memory": "16Mi"},
            "limits": {"cpu": "500m", "memory": "128Mi"},
        },
        "securityContext": {
            "runAsUser": user,
            "runAsGroup": user,
            "runAsNonRoot": bool(user),
            "allowPrivilegeEscalation": False,
            "capabilities": {"drop": ["ALL"], "add": list(capabilities)},
        },
    }


def _rules(*, headless: bool) -> str:
    """A mesh knows the pods of a headless Service by their addresses, so its members may call those."""
    accepted = f"{_TO_A_SERVICE}, {_TO_A_POD}" if headless else _TO_A_SERVICE
    kubelets = ", ".join(f"{node.address}, {ip_network(node.pods)[1]}" for node in network.NODES)
    return f"""
table ip mesh {{
    chain outbound {{
        type nat hook output priority -100
        oifname != lo meta skuid != {_USER} meta l4proto tcp redirect to :{_OUTBOUND}
    }}
    chain identify {{
        type filter hook output priority -150
        meta skuid {_USER} ip dscp set {_TO_A_POD}
        meta skuid {_USER} ip daddr {network.SERVICES} ip dscp set {_TO_A_SERVICE}
    }}
    chain inbound {{
        type nat hook prerouting priority -100
        ip dscp {{ {accepted} }} meta l4proto tcp redirect to :{_INBOUND}
        ip saddr != {{ {kubelets} }} meta l4proto tcp redirect to :{_REFUSING}
    }}
}}"""
