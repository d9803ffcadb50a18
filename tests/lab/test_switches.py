"""The imitations of a mesh and of OpenShift."""

import json

import pytest

from seatrial.lab.admission.substitution import ANNOTATION, Refused
from seatrial.lab.state import LabState
from seatrial.lab.switches import images, mesh, openshift
from tests.lab.conftest import Space

INJECT = "sidecar.istio.io/inject"
# Of every two requests, it fails the first.
FLAKY = """
import http.server, itertools
statuses = itertools.cycle([503, 200])
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(next(statuses)); self.send_header("Content-Length", "0"); self.end_headers()
http.server.ThreadingHTTPServer(("", 80), Handler).serve_forever()
"""
# It calls many times, to see an answer that depends on timing.
CALL = """
import http.client
def call():
    connection = http.client.HTTPConnection({!r}, {}, timeout=5)
    try: connection.connect()
    except ConnectionRefusedError: return "refused"
    except OSError as error: return type(error).__name__
    try: connection.request("GET", "/"); return connection.getresponse().status
    except OSError: return "closed"
print(*sorted({{str(call()) for _ in range(200)}}))
"""


def labelled(pod, **labels):
    pod["metadata"]["labels"] |= labels
    return pod


@pytest.mark.parametrize(
    ("namespace", "own", "wanted"),
    [
        ({"istio-injection": "enabled"}, {INJECT: "true"}, False),
        ({mesh.LABEL: "all"}, {}, True),
        ({mesh.LABEL: "all"}, {INJECT: "false"}, False),
        ({mesh.LABEL: "labelled"}, {}, False),
        ({mesh.LABEL: "labelled"}, {INJECT: "true"}, True),
    ],
)
def test_only_the_labs_own_label_switches_the_mesh_on(namespace, own, wanted):
    assert mesh.is_wanted(labelled(Space.pod("web", "nginx"), **own), namespace) == wanted


def test_a_label_with_an_unknown_value_is_refused():
    with pytest.raises(Refused, match="must be all or labelled"):
        mesh.is_wanted(Space.pod("web", "nginx"), {mesh.LABEL: "enabled"})
    with pytest.raises(Refused, match="must be true or false"):
        openshift.is_wanted({openshift.LABEL: "enabled"})


def test_a_user_is_assigned_from_the_namespaces_range_and_any_other_is_refused():
    users = openshift.users_of("shop")
    assert users != openshift.users_of("blog")
    pod = Space.pod("web", "nginx")
    openshift.constrain(pod, None, "shop")
    assert pod["spec"]["containers"][0]["securityContext"]["runAsUser"] == users[0]
    assert pod["spec"]["securityContext"] == {"fsGroup": users[0]}
    with pytest.raises(Refused) as refusal:
        openshift.constrain(
            Space.pod("web", "nginx", {"securityContext": {"runAsUser": 65532}}), None, "shop"
        )
    assert str(refusal.value) == (
        "unable to validate against any security context constraint: [provider restricted-v2: "
        f".containers[0].runAsUser: Invalid value: 65532: must be in the ranges: [{users[0]}, {users[-1]}]]"
    )


@pytest.mark.parametrize(
    ("image", "refused"),
    [
        ("grafana/k6:1", True),
        ("docker.io/grafana/k6:1", False),
        ("quay.io/a/b", False),
        ("shop/api:1", False),
    ],
)
def test_a_short_name_is_refused_unless_its_image_was_loaded(image, refused):
    pod = Space.pod("web", "substitute")
    pod["metadata"]["annotations"] = {ANNOTATION: json.dumps({"main": {"image": image}})}
    openshift.refuse_short_names(pod, None, {"docker.io/shop/api:1"})
    assert pod["spec"]["containers"][0]["image"] == (openshift.AMBIGUOUS_ID if refused else "substitute")


@pytest.fixture
def switched(space):
    images.load(LabState.configured())

    def label(text):
        space("label", "namespace", space.name, text)

    yield label
    space("label", "namespace", space.name, f"{mesh.LABEL}-", f"{openshift.LABEL}-")
    space("delete", "pods,services", "--all", "--wait=false")


@pytest.mark.slow
def test_the_proxy_accepts_every_connection_refuses_plain_calls_and_retries(space, switched):
    switched(f"{mesh.LABEL}=all")
    probe = {"readinessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": 1}}
    headless = space.service("member")
    headless["spec"]["clusterIP"] = "None"
    space.create(
        space.service("web"),
        headless,
        *(space.pod(name, "python", command=["python3", "-c", FLAKY], **probe) for name in ("web", "member")),
        space.pod("inside", "python", command=["sleep", "999"]),
        labelled(space.pod("outside", "python", command=["sleep", "999"]), **{INJECT: "false"}),
    )
    space.ready("web", "member", "inside", "outside")
    web, member, outside = (space.get(f"pod/{n}")["status"]["podIP"] for n in ("web", "member", "outside"))

    def answers(caller, host, port=80):
        return space.python(caller, CALL.format(host, port))

    # Each node's kube-proxy learns of the Service in its own time.
    space.eventually(lambda: answers("inside", "web"), "200")
    space.eventually(lambda: "refused" in answers("outside", "web"), False)
    assert {
        "a closed port": answers("inside", outside),
        "a pod's address": answers("inside", web),
        "a headless Service's pod": answers("inside", member),
        "the Service, from outside": answers("outside", "web"),
        "a closed port, from outside": answers("outside", outside),
    } == {
        "a closed port": "closed",
        "a pod's address": "closed",
        "a headless Service's pod": "200 503",
        "the Service, from outside": "closed",
        "a closed port, from outside": "refused",
    }


@pytest.mark.slow
def test_the_proxy_does_not_hold_up_a_pods_stop(space, switched):
    switched(f"{mesh.LABEL}=all")
    probe = {"readinessProbe": {"tcpSocket": {"port": 80}, "periodSeconds": 1}}
    space.create(space.pod("patient", "nginx", {"terminationGracePeriodSeconds": 3600}, **probe))
    space.ready("patient")
    space("delete", "pod/patient", "--timeout=120s")


@pytest.mark.slow
def test_openshifts_rules_hold_for_running_pods_and_their_ephemeral_containers(space, switched):
    switched(f"{openshift.LABEL}=true")
    full = "docker.io/library/busybox"
    space.create(space.pod("full", full, command=["sleep", "999"]), space.pod("short", "busybox"))
    space.ready("full")
    assert space("exec", "full", "--", "id", "-u").strip() == str(openshift.users_of(space.name)[0])
    space.eventually(lambda: "ImageInspectError" in space("get", "pod/short"), True)

    def add(name, **context):
        change = {
            "spec": {"ephemeralContainers": [{"name": name, "image": full, "securityContext": context}]}
        }
        space("patch", "pod/full", "--subresource=ephemeralcontainers", "-p", json.dumps(change))

    with pytest.raises(AssertionError, match=r"ephemeralContainers\[0\].runAsUser: Invalid value: 65532"):
        add("named", runAsUser=65532)
    with pytest.raises(AssertionError, match="capability may not be added"):
        add("mighty", capabilities={"add": ["NET_ADMIN"]})
    add("plain")
    (added,) = space.get("pod/full")["spec"]["ephemeralContainers"]
    assert added["securityContext"]["runAsUser"] in openshift.users_of(space.name)
