"""Bugs between real programs, on the lab."""

import shutil

import pytest
import yaml

from benchmarks.programs.cases import CASES, CHARGE
from tests.builders import require_builder
from tests.commands import on_lab, on_simulator
from tests.systems import CORPUS, RESTRICTED, service, workload, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lab")]
CHECKOUT = CORPUS.parent / "cases/programs/checkout"

SERVER = """
import socket
server, callers = socket.create_server(("", 8000)), []
while True:
    callers.append(server.accept())
"""
DIES_WITH_IT = """
import os, socket, time
while True:
    try:
        link = socket.create_connection(("sto" + "re", 8000), 1)
        break
    except OSError:
        time.sleep(0.2)
link.settimeout(None)
ready = socket.create_server(("", 8000))
link.recv(1)
raise ConnectionError("lost the store, with the password " + os.environ["PASSWORD"])
"""


def program(name, source, **container):
    return workload(
        name,
        image="python:3.12-slim",
        command=["/usr/bin/python3", "-c", source],
        ports=[{"containerPort": 8000}],
        readinessProbe={"tcpSocket": {"port": 8000}, "periodSeconds": 1},
        securityContext=RESTRICTED,
        pod={"terminationGracePeriodSeconds": 1},
        **container,
    )


def test_a_caller_that_dies_with_a_store_that_no_manifest_names_in_a_restricted_namespace(
    tmp_path, namespace, with_only_the_role
):
    """With no PATH there is no `cat`, as in an image with no shell."""
    namespace("cascade")
    no_cat = {"name": "PATH", "value": "/nowhere"}
    caller = program("worker", DIES_WITH_IT, env=[no_cat, {"name": "PASSWORD", "value": "hunter2-hunter2"}])
    store = [program("store", SERVER, env=[no_cat]), service("store", port={"name": "tcp", "port": 8000})]
    app = write(tmp_path / "app", caller, *store)
    flags = [*with_only_the_role("cascade"), "--allow-egress", "--faults", "dependency-restart"]
    outcome, folder = on_simulator("check", app, *flags)
    assert {part.name: part.calls for part in outcome.record.workloads} == {
        "worker": ["Service/store"],
        "store": [],
    }
    (finding,) = [one for one in outcome.record.findings if one.status == "open"]
    assert finding.key == "Deployment/worker exits-without-dependency"
    assert "ConnectionError: lost the store" in finding.quote
    assert "Traceback (most recent call last):" in finding.evidence
    assert not any(b"hunter2" in file.read_bytes() for file in folder.path.rglob("*") if file.is_file())


@pytest.mark.parametrize(
    "name",
    [
        "redis-no-append-only-file",
        "nginx-repeats-a-post",
        "state-in-each-replica",
        "timeouts-out-of-order",
        "fetch-ignores-the-status",
        "gunicorn-threads-all-wait",
    ],
)
def test_a_bug_is_found_and_its_twin_is_clear(tmp_path, name):
    require_builder()
    case = next(case for case in CASES if case.name == name)
    flags = ["--build", "--faults", case.check, "--only", case.subject]
    flawed, _ = on_lab("check", case.write(tmp_path / "flawed", twin=False), *flags)
    assert flawed.findings[case.subject, case.cause] == "open"
    twin, _ = on_lab("check", case.write(tmp_path / "twin", twin=True), *flags)
    assert twin.status == 0 and set(twin.record.decisions.values()) == {"clear"}


@pytest.mark.skipif(not CHECKOUT.is_dir(), reason="the shared cases are absent")
def test_a_double_charge_and_a_client_that_never_connects_again(tmp_path):
    app = shutil.copytree(CHECKOUT, tmp_path / "checkout")
    step = {"method": "POST", "path": "/checkout", "json": {"order": "{id}", "amount": 100}}
    verify = {"path": "/orders/{id}", "applied": {"/charged": 100}, "absent": {"/charged": 0}}
    journeys = {"checkout": {"service": "api", "steps": [step], "verify": verify}}
    (app / "seatrial.yaml").write_text(yaml.safe_dump({"journeys": journeys}))
    outcome, folder = on_lab(
        "check", app, "--faults", "dependency-restart,writes-on-lost-reply", "--only", "api"
    )
    assert outcome.findings == {
        ("Deployment/api", cause): "open" for cause in ("corrupt-write", "stays-failing")
    }
    first_screen = (folder.path / "report.html").read_text().partition('<section id="map">')[0]
    assert "00, and not 100" in first_screen


def test_a_journey_of_a_stand_in_is_left_out_and_the_run_goes_on(tmp_path):
    objects = [workload("api", image="example.test/api:1"), service("api")]
    app = write(tmp_path / "app", *objects, config={"journeys": {"charge": CHARGE}, "copies": 1})
    outcome, _ = on_lab("check", app, "--faults", "forced-delete")
    assert "the journey charge: Deployment/api is a stand-in" in outcome.record.unsupported
    assert outcome.findings["Deployment/api", "single-replica"] == "open"


FETCHES = """
import http.client, http.server, sys
def fetch(host):
    link = kept.pop(host, None) or http.client.HTTPConnection(host, 8000, timeout=0.2)
    try:
        link.request("GET", "/")
        answer = link.getresponse()
        answer.read()
    except (OSError, http.client.HTTPException):
        return link.close()
    kept[host] = link
    return answer.status == 200
class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1
    def do_GET(self):
        self.send_response(200 if not called or self.path == "/about" or any(map(fetch, called)) else 502)
        self.send_header("Content-Length", "0")
        self.end_headers()
    def log_message(self, *_):
        pass
kept, called = {}, CALLED
http.server.ThreadingHTTPServer(("", 8000), Handler).serve_forever()
"""


def fetching(name, *called):
    """It answers if any of the called Services does, and keeps its connections to them."""
    source = FETCHES.replace("CALLED", repr(called))
    return [program(name, source), service(name, port={"name": "http", "port": 8000})]


def test_faults_on_links_work_in_a_restricted_namespace_behind_a_network_policy(
    tmp_path, namespace, with_only_the_role
):
    namespace("relayed")
    ingress = [{"from": [{"podSelector": {}}], "ports": [{"port": 8000}]}]
    policy = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "closed"}}
    policy["spec"] = {"podSelector": {}, "ingress": ingress}
    journeys = {"about": {"service": "web", "steps": [{"path": "/about"}]}}
    config = {"rate": 10, "journeys": journeys}
    app = write(tmp_path / "app", *fetching("web", "stock"), *fetching("stock"), policy, config=config)
    faults = "network-delay,dependency-errors,dependency-slowdown"
    outcome, folder = on_simulator(
        "check", app, *with_only_the_role("relayed"), "--allow-egress", "--faults", faults
    )
    confirmed = {finding.cause for finding in outcome.record.findings if finding.status == "open"}
    assert confirmed == {"slow-dependency", "stale-connection"}
    assert outcome.record.decisions["Deployment/web dependency-slowdown to Service/stock"] == "clear"
    assert outcome.record.dependencies == {
        "Service/web": {"Service/stock": "needed"},
        "journey about": {"Service/stock": "unaffected"},
    }
    assert "What each journey needs" in (folder.path / "report.html").read_text()


def test_a_caller_that_dials_pods_is_checked_by_a_relay_in_its_own(tmp_path):
    source = FETCHES.replace("CALLED", "('stock-' + 'pods',)")
    pods = service("stock", port={"name": "http", "port": 8000})
    pods["metadata"]["name"], pods["spec"]["clusterIP"] = "stock-pods", "None"
    web = [program("web", source.replace("kept[host] = link", "link.close()")), fetching("web")[1]]
    app = write(tmp_path / "app", *web, *fetching("stock"), pods, config={"rate": 10, "copies": 1})
    outcome, _ = on_lab("check", app, "--faults", "dependency-errors")
    assert outcome.record.decisions == {"Deployment/web dependency-errors to Service/stock": "clear"}
    assert [trial.verdict for trial in outcome.record.trials] == ["inconclusive", "held"]


def test_a_search_pairs_the_faults_on_links_that_hold_alone(tmp_path):
    """Its fallback is named nowhere, and is called only while the main one fails."""
    objects = [*fetching("web", "main", "spare"), *fetching("main"), *fetching("spare")]
    app = write(tmp_path / "app", *objects, config={"rate": 10, "copies": 1})
    checked, folder = on_lab("check", app, "--faults", "dependency-errors")
    assert checked.record.dependencies == {"Service/web": {"Service/main": "degrades"}}
    outcome, _ = on_lab("explore", app, "--faults", "network-partition", "--measured", folder.path)
    assert outcome.findings["Deployment/web", "overlapping-link-faults"] == "open"
    assert list(outcome.record.decisions.values()) == ["clear", "finding"]
