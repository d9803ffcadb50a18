"""A team's staging cluster: few rights, strict policy, and things that the manifests lack."""

import json

import pytest
import yaml

from seatrial.kube.client import marks
from tests.commands import eventually, on_lab, seatrial
from tests.network import policy_switches
from tests.systems import RESTRICTED, ROOT, service, sound, text_of, thing, workload, write

ROLE = ROOT / "deploy/role.yaml"
SERVER = """
import http.server, os, signal
signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.send_header("Content-Length", "0"); self.end_headers()
    def log_message(self, *_): pass
http.server.HTTPServer.request_queue_size = 128
http.server.HTTPServer(("", 8000), Handler).serve_forever()
"""
USER = """
import time, urllib.request
while True:
    try: print(urllib.request.urlopen("http://web:8000", timeout=5).status, flush=True)
    except OSError as error: print(error, flush=True)
    time.sleep(0.1)
"""


def restricted(name, program, **changes):
    container = {
        "image": "python:3",
        "command": ["python3", "-c", program],
        "ports": [{"containerPort": 8000}],
        "securityContext": RESTRICTED,
        "resources": {
            "requests": {"cpu": "50m", "memory": "32Mi"},
            "limits": {"cpu": "300m", "memory": "64Mi"},
        },
    }
    return workload(name, **container | changes)


WEB = [
    restricted("web", SERVER, readinessProbe={"tcpSocket": {"port": 8000}, "periodSeconds": 1}),
    service(port={"name": "http", "port": 8000}),
]


@pytest.fixture
def tenant(namespace, with_only_the_role):
    """The flags of one who has only the shipped Role, in a restricted namespace with a quota."""
    quota = {"pods": "8", "requests.cpu": "1", "limits.cpu": "4", "limits.memory": "2Gi"}
    namespace(
        "trials",
        thing("ResourceQuota", "small", spec={"hard": quota}),
        thing("NetworkPolicy", "closed", "networking.k8s.io/v1", spec={"podSelector": {}}),
        thing("ConfigMap", "settings", data={"whose": "theirs"}),
    )
    return with_only_the_role("trials")


def versions(
    kubectl, namespace, kinds="all,configmaps,secrets,serviceaccounts,networkpolicies,pdb,pvc,roles"
):
    found = json.loads(kubectl("-n", namespace, "get", kinds, "-o", "json"))["items"]
    return {(one["kind"], one["metadata"]["name"]): one["metadata"]["resourceVersion"] for one in found}


def test_the_shipped_role_is_the_one_that_doctor_prints():
    assert yaml.safe_load(seatrial("doctor", "--role").out) == yaml.safe_load(ROLE.read_text())


@pytest.mark.slow
def test_the_cycle_with_only_the_role_leaves_the_same_app_beside_it_alone(
    tmp_path, tenant, namespace, kubectl
):
    namespace("beside", *WEB)
    kubectl("-n", "beside", "wait", "--for=condition=Available", "deployment/web", "--timeout=120s")
    doctor = json.loads(seatrial("doctor", *tenant, "--json").out)
    refused = {one["fault"]: one["how"] for one in doctor["faults"] if not one["allowed"]}
    assert "restricted" in refused["network-loss"]
    assert "list nodes" in refused["zone-pods-delete"]
    assert not refused.keys() & {"crash", "eviction", "cpu-pressure", "dependency-off", "network-delay"}
    kubectl(
        "-n",
        "beside",
        "apply",
        "-f-",
        stdin=text_of([restricted("user", USER, pod={"terminationGracePeriodSeconds": 1})]),
    )
    kubectl("-n", "beside", "wait", "--for=condition=Available", "deployment/user", "--timeout=120s")
    before = [versions(kubectl, name) for name in ("beside", "trials")]

    web = [one | {"metadata": {"name": "web", "namespace": "beside"}} for one in WEB]
    app = write(
        tmp_path / "app", *web, thing("ConfigMap", "settings", namespace="beside", data={"whose": "ours"})
    )
    outcome = seatrial("run", app, *tenant, "--json", "--out", tmp_path / "run")
    record = outcome.record
    assert (outcome.status, set(outcome.findings.values())) == (0, {"fixed"})
    assert {name.split()[1] for name in record.decisions} == {"crash", "rolling-restart", "eviction"}
    assert {name for line in record.unsupported for name in line.partition(":")[0].split(", ")} >= {
        "drain",
        "network-loss",
    }
    assert all(
        words in str(record.notes) for words in ("NetworkPolicy/closed (port 8000)", "ConfigMap/settings")
    )
    assert [versions(kubectl, name) for name in ("beside", "trials")] == before
    answers = kubectl("-n", "beside", "logs", "deployment/user").splitlines()
    assert (set(answers), len(answers) > 100) == ({"200"}, True)


@pytest.mark.slow
def test_a_prepared_namespace_must_be_free_and_have_room(tmp_path, tenant, kubectl):
    before = versions(kubectl, "trials")

    def refusal(*objects):
        outcome = seatrial(
            "check", write(tmp_path / "app", *objects), *tenant, "--yes", "--out", tmp_path / "run"
        )
        assert outcome.status == 2
        return outcome.message

    assert "ResourceQuota/small has 8 of pods free, and the copy needs 10" in refusal(
        restricted("web", SERVER, replicas=9)
    )
    with policy_switches(kubectl, enforce=False):
        assert "does not enforce NetworkPolicy" in refusal(*WEB)
    assert versions(kubectl, "trials") == before
    kubectl("-n", "trials", "apply", "-f-", stdin=text_of([service("theirs")]))
    assert "is not empty: it has Service/theirs" in refusal(*WEB)
    assert ("Service", "theirs") in versions(kubectl, "trials")


NEEDY = {
    "envFrom": [{"secretRef": {"name": "token"}}, {"configMapRef": {"name": "flags"}}],
    "env": [{"name": "X", "valueFrom": {"secretKeyRef": {"name": "spare", "key": "x", "optional": True}}}],
    "pod": {"serviceAccountName": "robot"},
}


@pytest.mark.usefixtures("lab")
def test_all_that_is_missing_is_listed_before_anything_is_made(tmp_path, ours):
    app = write(tmp_path / "app", *sound(**NEEDY), thing("Certificate", "web", "cert-manager.io/v1"))
    outcome, _ = on_lab("check", app)
    assert (outcome.status, ours(), "spare" in outcome.message) == (2, [], False)
    for thing_ in (
        "Secret/token (for Deployment/web)",
        "ConfigMap/flags",
        "ServiceAccount/robot",
        "CRD of Certificate",
    ):
        assert thing_ in outcome.message


@pytest.mark.slow
def test_the_copy_is_supplied_and_what_still_cannot_start_is_skipped(tmp_path, namespace, start, ours):
    value = "swordfish-4711"
    label = "pod-security.kubernetes.io/enforce=baseline"
    namespace(
        "real", thing("Secret", "token", stringData={"TOKEN": value}), thing("Secret", "pull"), label=label
    )
    checks_it = ["sh", "-c", 'test "${#TOKEN}$MODE" = 14trial && exec nginx -g "daemon off;"']
    config = {
        "copies": 1,
        "override": [thing("ConfigMap", "flags", data={"MODE": "trial"}), thing("ServiceAccount", "robot")],
        "helpers": {"pull_secrets": ["pull"], "tolerations": [{"key": "spot", "operator": "Exists"}]},
    }
    meshed = sound(**NEEDY, command=checks_it)
    proxy = {
        "name": "istio-proxy",
        "image": "busybox",
        "command": ["sh", "-c", "trap exit TERM; sleep 999 & wait"],
    }
    meshed[0]["spec"]["template"]["spec"]["containers"].insert(0, proxy)
    app = write(
        tmp_path / "app",
        *meshed,
        *sound("keyless", envFrom=[{"secretRef": {"name": "absent"}}]),
        *sound("caller", env=[{"name": "URL", "value": "http://keyless"}]),
        *sound("mighty", securityContext={"capabilities": {"add": ["SYS_ADMIN"]}}),
        *sound("misnamed", image="Not An/Image"),
        config=config,
    )
    flags = [
        "--lab",
        "--copy-secret",
        "real/token",
        "--copy-secret",
        "real/pull",
        "--labels-from",
        "real",
        "--faults",
        "crash",
    ]
    assert "needs your consent" in seatrial("check", app, *flags, "--out", tmp_path / "refused").message
    process = start(["check", app, *flags, "--yes", "--out", tmp_path / "run"])
    probe = eventually(lambda: ours("pods", f"{marks.HELPER}=probe"))[0]["spec"]
    assert (probe["imagePullSecrets"], probe["tolerations"][0]["key"]) == ([{"name": "pull"}], "spot")
    assert process.wait(300) == 1
    record = json.loads((tmp_path / "run/result.json").read_text())
    assert [one["cause"] for one in record["findings"] if one["status"] == "open"] == ["invalid-image"]
    reasons = {
        "keyless": "Secret/absent",
        "caller": "calls Deployment/keyless",
        "mighty": "baseline",
        "misnamed": "InvalidImageName",
    }
    assert set(record["skipped"]) == {f"Deployment/{name}" for name in reasons}
    assert all(words in record["skipped"][f"Deployment/{name}"] for name, words in reasons.items())
    assert record["decisions"] == {"Deployment/web crash": "clear"}
    assert "Deployment/web (Istio)" in str(record["notes"])
    written = "".join(file.read_text() for file in (tmp_path / "run").rglob("*") if file.is_file())
    assert ("SIGKILL for container main" in written, value in written) == (True, False)


@pytest.mark.slow
def test_copies_go_where_they_fit_and_clean_frees_their_namespaces(tmp_path, namespace, kubectl, start, ours):
    schema = {"openAPIV3Schema": {"type": "object"}}
    names = {"kind": "Mouse", "plural": "mice"}
    served = [{"name": "v1", "served": True, "storage": True, "schema": schema}]
    spec = {"group": "pets.test", "scope": "Namespaced", "names": names, "versions": served}
    crd = text_of([thing("CustomResourceDefinition", "mice.pets.test", "apiextensions.k8s.io/v1", spec=spec)])
    kubectl("apply", "-f-", stdin=crd)
    namespace("first")
    namespace("second")
    namespace("tiny", thing("ResourceQuota", "tiny", spec={"hard": {"pods": "1"}}))
    before = [versions(kubectl, name) for name in ("first", "second", "tiny")]
    app = write(tmp_path / "app", *WEB, thing("Mouse", "m", "pets.test/v1"), config={"copy_kinds": ["Mouse"]})
    command = ["check", app, "--lab", "--yes", "--out", tmp_path / "run", "--namespace", "first"]
    try:
        process = start([*command, "--namespace", "tiny", "--namespace", "second"])
        eventually(lambda: len(ours("deployments")) == 2)
        process.kill()
        assert {one["metadata"]["namespace"] for one in ours("deployments,mice")} == {"first", "second"}
        assert len(ours("mice")) == 2
        assert "is in use by run" in seatrial(*command).message
        assert "Removed what run" in seatrial("clean").out
        assert ([versions(kubectl, name) for name in ("first", "second", "tiny")], ours("mice")) == (
            before,
            [],
        )
    finally:
        kubectl("delete", "-f-", stdin=crd)


@pytest.mark.slow
def test_faults_need_no_privilege_where_only_the_image_names_the_user(tmp_path, namespace):
    namespace("strict")
    unnamed = {"securityContext": {key: value for key, value in RESTRICTED.items() if key != "runAsUser"}}
    volumes = {"volumes": [{"name": "v", "emptyDir": {"medium": "Memory", "sizeLimit": "4Mi"}}]}
    idle = {
        "image": "grafana/k6",
        "command": ["sh", "-c", "trap exit TERM; sleep 999 & wait"],
        "pod": volumes,
    }
    worker = restricted(
        "worker", "", replicas=2, volumeMounts=[{"name": "v", "mountPath": "/v"}], **idle | unnamed
    )
    store = restricted("db", SERVER, kind="StatefulSet", spec={"serviceName": "db"})
    caller = restricted("web", SERVER, env=[{"name": "DB_HOST", "value": "db"}])
    app = write(
        tmp_path / "app", worker, caller, WEB[1], store, service("db", port={"name": "http", "port": 8000})
    )
    faults = "crash,cpu-pressure,memory-pressure,disk-pressure,dependency-off"
    outcome, _ = on_lab("check", app, "--labels-from", "strict", "--only", "worker,web", "--faults", faults)
    held = {trial.scenario for trial in outcome.record.trials if trial.verdict == "held"}
    assert held >= {f"Deployment/worker {kind}" for kind in faults.split(",")[:4]}
    assert "Deployment/web dependency-off to Service/db" in held
