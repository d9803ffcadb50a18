"""Each fault that lasts, as the program in its target measures it: its effect, and its end."""

import json
import re
import subprocess
import time
from functools import partial
from pathlib import Path

import pytest
import yaml

from seatrial.kube.client import marks
from seatrial.kube.cluster.injectors.registry import INJECTORS
from seatrial.kube.faults.catalogue import CHOOSABLE, KINDS
from seatrial.lab.artifacts import programs
from seatrial.store.run_folder import RunFolder
from tests.commands import eventually, lab_processes, on_lab, seatrial
from tests.systems import EXAMPLES, service, sound, workload, write

pytestmark = pytest.mark.usefixtures("lab")

PROGRAM = (Path(__file__).parent / "sufferer.py").read_text()
SECONDS = 12
SLACK = 10
"""For a pod to start, a connection to be made again, and the sufferer to look."""
LIMITS = {"resources": {"limits": {"cpu": "100m", "memory": "64Mi"}}}
NO_SHELL = {"env": [{"name": "PATH", "value": "/nowhere"}]}
FAULTS = {
    "network-delay": {"delay": 1},
    "network-loss": {"percent": 50},
    "network-bandwidth": {"kbps": 256},
    "network-partition": {},
    "lost-reply": {"percent": 40},
    "connection-reset": {"percent": 40},
    "first-try-fails": {},
    "http-error": {"path": "/bad", "status": 502},
    "http-delay": {"path": "/bad", "delay": 1},
    "dependency-off": {},
    "dns-failure": {},
    "cpu-pressure": {},
    "memory-pressure": {},
    "disk-pressure": {},
    "load-surge": {"factor": 3},
}


def server(name, *arguments, calls=None, pod=None, **changes):
    container = {
        "image": "python:3",
        "command": ["/usr/local/bin/python3", "-c", PROGRAM, *arguments],
        "ports": [{"containerPort": 8000}],
        "readinessProbe": {"tcpSocket": {"port": 8000}, "periodSeconds": 1},
        "env": [{"name": "FAR_HOST", "value": calls}] if calls else [],
    }
    ports = [{"name": "http", "port": 8000}, {"name": "echo", "port": 8000, "protocol": "UDP"}]
    return [workload(name, pod=pod, **container | changes), service(name, ports=ports)]


def with_volume(name, *arguments, **volume):
    pod = {"volumes": [{"name": "data", "emptyDir": {"sizeLimit": "8Mi"} | volume}]}
    return server(name, *arguments, pod=pod, volumeMounts=[{"name": "data", "mountPath": "/data"}])


def sufferer(kind):
    if kind == "disk-pressure":
        return with_volume(kind, kind, medium="Memory")
    if kind.endswith("pressure"):
        return server(kind, kind, **LIMITS | (NO_SHELL if kind == "cpu-pressure" else {}))
    return server(kind, kind, calls={"dependency-off": "spare", "load-surge": None}.get(kind, "far"))


def plan_file(tmp_path, watched, first, *more, deadline=120, **probe):
    probe = {"type": "http", "target": f"Service/{watched}", "port": 8000, "path": "/"} | probe
    scenario = {"name": "all", "fault": first, "then": [{"after": 0} | fault for fault in more]}
    scenario |= {"occasion": "sudden", "steady_states": ["answers"], "deadline": deadline, "after": 4}
    plan = {"steady_states": [{"name": "answers", "probe": probe, "rate": 30}], "scenarios": [scenario]}
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(plan))
    return tmp_path / "plan.yaml"


def fault(kind, target=None, **params):
    return {"kind": kind, "target": f"Deployment/{target or kind}", "params": {"seconds": SECONDS} | params}


class Diaries:
    """What the copy's pods print. They are read as it goes, since the pods are replaced after the trial."""

    def __init__(self, lab, kubectl, folder):
        self._kubectl, self._folder, self._readers = kubectl, folder, {}
        self._command = [
            programs.binaries() / "kubectl",
            f"--kubeconfig={lab.kubeconfig}",
            "logs",
            "-f",
            "-c",
            "main",
        ]

    def read(self):
        pods = json.loads(self._kubectl("get", "pods", "-A", "-l", marks.WORKLOAD, "-o", "json"))["items"]
        for pod in (pod["metadata"] for pod in pods if pod["status"]["phase"] == "Running"):
            if pod["name"] not in self._readers:
                with (self._folder / f"{pod['name']}.log").open("w") as log:
                    command = [*self._command, "-n", pod["namespace"], pod["name"]]
                    self._readers[pod["name"]] = subprocess.Popen(
                        command, stdout=log, stderr=subprocess.DEVNULL
                    )
        time.sleep(1)

    def of(self, name):
        """For each of its pods, oldest first: each time that it looked, and whether it suffered."""
        texts = (file.read_text() for file in self._folder.glob(f"{name}-*.log"))
        lines = (
            [line.split() for line in text.splitlines() if line.endswith(("True", "False"))] for text in texts
        )
        return sorted(filter(None, ([(float(at), said == "True") for at, said in some] for some in lines)))

    def suffers(self, name):
        """Twice in a row, which a connection that is reset once does not show."""
        return any([said for _, said in diary[-2:]] == [True, True] for diary in self.of(name))

    def relief(self, name, pod=0):
        """When its last spell of suffering gave way to three good looks, as the copy's removal does not."""
        diary = self.of(name)[pod]
        spells = list(re.finditer("xx+(?=-{3})", "".join("x" if said else "-" for _, said in diary)))
        return diary[spells[-1].end()][0] if spells else None

    def close(self):
        for reader in self._readers.values():
            reader.kill()
            reader.wait()


@pytest.fixture
def diaries(lab, kubectl, tmp_path):
    found = Diaries(lab, kubectl, tmp_path)
    yield found
    found.close()
    seatrial("clean")


def test_every_built_in_fault_that_lasts_is_tried_here():
    """The faults of checks are in test_programs.py."""
    assert {*FAULTS, "zone-loss"} == {n for n in CHOOSABLE if KINDS[n].lasts and n in INJECTORS}


@pytest.mark.parametrize(
    "killed",
    ["nothing", *(pytest.param(what, marks=pytest.mark.slow) for what in ("seatrial", "the helpers too"))],
)
def test_each_fault_is_felt_and_ends(tmp_path, start, diaries, lab, killed):
    objects = [body for kind in FAULTS for body in sufferer(kind)] + server("far") + server("spare")
    app = write(tmp_path / "app", *objects, config={"copies": 1})
    plan = plan_file(tmp_path, "load-surge", *(fault(kind, **params) for kind, params in FAULTS.items()))
    process = start(["check", app, "--lab", "--plan", plan, "--out", tmp_path / "run"])
    felt = {}

    def all_felt():
        diaries.read()
        felt.update({kind: time.time() for kind in FAULTS if kind not in felt and diaries.suffers(kind)})
        assert process.poll() is None or len(felt) == len(FAULTS), f"never felt: {FAULTS.keys() - felt}"
        return len(felt) == len(FAULTS)

    eventually(all_felt, 300)
    if killed == "the helpers too":
        helpers = lab_processes(lab, "class NetHelper:")
        assert len(helpers) == 10
        for helper in helpers:
            helper.kill()
    if killed != "nothing":
        process.kill()
    for kind in FAULTS:
        assert eventually(partial(diaries.relief, kind), 60) - felt[kind] < SECONDS + SLACK, kind
    if killed == "nothing":
        assert process.wait(200) == 0
        history = RunFolder(tmp_path / "run").history(1)
        assert len(history.happened("landed")) == len(history.happened("lifted")) == len(FAULTS)
        assert "a lent shell" in str(history.happened("hit"))


@pytest.mark.slow
def test_a_fault_follows_the_pod_that_replaces_its_own(tmp_path, start, diaries):
    app = write(tmp_path / "app", *sufferer("network-partition"), *server("far"), config={"copies": 1})
    replace = {"kind": "forced-delete", "target": "Deployment/network-partition", "after": 1}
    plan = plan_file(tmp_path, "far", fault("network-partition", seconds=15), replace)
    process = start(["check", app, "--lab", "--plan", plan, "--out", tmp_path / "run"])
    while process.poll() is None:
        diaries.read()
    assert (process.returncode, bool(diaries.relief("network-partition", pod=1))) == (0, True)


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.slow
def test_a_zone_is_cut_off_and_comes_back(tmp_path, start, diaries, killed):
    def on(node):
        return {"pod": {"nodeSelector": {"kubernetes.io/hostname": node}}}

    callers = [
        body for n in (1, 2, 3) for body in server(f"on{n}", "zone-loss", calls="far", **on(f"node{n}"))
    ]
    app = write(tmp_path / "app", *callers, *server("far", **on("node3")), config={"copies": 1})
    plan = plan_file(tmp_path, "on3", fault("zone-loss", "on1"))
    process = start(["check", app, "--lab", "--plan", plan, "--out", tmp_path / "run"])
    eventually(lambda: diaries.read() or (diaries.suffers("on1") and diaries.suffers("on2")))
    if killed:
        process.kill()
    for name in ("on1", "on2"):
        eventually(partial(diaries.relief, name), SECONDS + SLACK)
    assert not any(said for at, said in diaries.of("on3")[0] if at < diaries.relief("on1"))
    assert killed or process.wait(200) == 0


@pytest.mark.slow
def test_a_volume_on_the_nodes_disk_is_filled_until_the_kubelet_evicts(tmp_path):
    app = write(tmp_path / "app", *with_volume("web"), config={"copies": 1})
    outcome, folder = on_lab("check", app, "--faults", "disk-pressure")
    assert outcome.findings == {("Deployment/web", "full-disk"): "open"}
    assert "it was evicted" in folder.history(1).happened("landed")[0].text


@pytest.mark.slow
def test_a_slow_redis_takes_the_shops_api_down(tmp_path):
    out = tmp_path / "run"
    outcome = seatrial(
        "check",
        EXAMPLES / "shop",
        "--lab",
        "--only",
        "api",
        "--faults",
        "network-delay",
        "--json",
        "--out",
        out,
    )
    (finding,) = outcome.record.findings
    assert (outcome.status, finding.subject, finding.cause) == (1, "Deployment/api", "slow-dependency")
    assert "Service/redis" in finding.explanation


def test_no_pass_from_a_shallow_probe_an_unused_link_or_a_container_with_no_limit(tmp_path):
    config = {"copies": 1, "services": {"shallow": {"path": "/healthz"}}}
    idle = sound("idle", env=[{"name": "FAR_HOST", "value": "far"}])
    app = write(
        tmp_path / "app",
        *server("shallow", "network-delay", calls="far"),
        *idle,
        *server("far"),
        config=config,
    )
    short = {"seconds": 2, "delay": 0.1}

    def scenario(name, target, kind):
        planned = {"kind": kind, "target": f"Deployment/{target}", "params": short}
        return {
            "name": name,
            "fault": planned,
            "occasion": "sudden",
            "steady_states": [target],
            "deadline": 60,
        }

    probes = {"shallow": {"port": 8000, "path": "/healthz"}, "idle": {"port": 80}}
    plan = {
        "steady_states": [
            {"name": n, "probe": {"type": "http", "target": f"Service/{n}"} | p, "rate": 30}
            for n, p in probes.items()
        ],
        "scenarios": [
            scenario("its probes are shallow", "shallow", "network-delay"),
            scenario("no pod was seen to meet it", "idle", "network-partition"),
            scenario("has no cpu limit", "idle", "cpu-pressure"),
        ],
    }
    (tmp_path / "plan.yaml").write_text(yaml.safe_dump(plan))
    outcome, _ = on_lab("check", app, "--plan", tmp_path / "plan.yaml")
    assert (outcome.status, {trial.verdict for trial in outcome.record.trials}) == (3, {"inconclusive"})
    for words in outcome.record.decisions:
        assert words in outcome.record.before(words)[-1].reason


def test_where_the_network_helper_cannot_run_a_fault_that_no_relay_can_make_is_refused(tmp_path):
    config = {"copies": 1, "images": {"network": "python:3"}, "only": ["idle"]}
    app = write(
        tmp_path / "app",
        *sound("idle", env=[{"name": "FAR_HOST", "value": "far"}]),
        *server("far"),
        config=config,
    )
    outcome, _ = on_lab("check", app, "--faults", "network-loss")
    assert (outcome.status, "needs a helper that does not work here" in outcome.message) == (2, True)
