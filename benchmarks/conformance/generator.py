"""Draws small systems, and faults for each. It knows nothing of the model, and rejects no draw."""

from dataclasses import dataclass, field
from random import Random

HOST = "kubernetes.io/hostname"
FAULTS = ["crash", "forced-delete", "graceful-delete", "rolling-restart", "eviction", "drain"]
GRACE = 10

SERVER = """
import http.server, os, signal, sys, threading, time
start, stop = map(float, sys.argv[1:])
signal.signal(signal.SIGTERM, lambda *_: threading.Timer(stop, os._exit, [0]).start())
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()
    def log_message(self, *_): pass
time.sleep(start)
http.server.HTTPServer.request_queue_size = 128
http.server.HTTPServer(("", 80), Handler).serve_forever()
"""
INTERPRETER = 0.3
"""Seconds that Python takes to reach the first line."""


@dataclass
class Case:
    name: str
    program: str
    kind: str
    faults: list[str]
    objects: list[dict] = field(default_factory=list)
    habits: dict[str, dict] = field(default_factory=dict)
    """The truth about each program, as a user would write it in seatrial.yaml."""

    @property
    def target(self) -> str:
        return f"{self.kind}/{self.name}"


def generate(seed: int, systems: int, faults_each: int = 2) -> list[Case]:
    return [_case(Random(f"{seed} {number}"), f"s{number}", faults_each) for number in range(systems)]


def _pick(random: Random, weights: dict):
    return random.choices(list(weights), list(weights.values()))[0]


def _case(random: Random, name: str, faults_each: int) -> Case:
    program = _pick(random, {"stand-in": 4, "nginx": 2, "python": 3, "redis": 1})
    kind = _pick(random, {"Deployment": 14, "StatefulSet": 3, "DaemonSet": 2, "Pod": 1})
    faults = [fault for fault in FAULTS if kind != "DaemonSet" or fault not in ("eviction", "drain")]
    case = Case(name, program, kind, random.sample(faults, faults_each))
    replicas = _pick(random, {1: 3, 2: 5, 3: 2})
    container, port, case.habits[name] = _program(random, program)
    container |= _defences(random, port, program)
    pod = {"terminationGracePeriodSeconds": GRACE, "containers": [container]}
    spec = {}
    if kind in ("Deployment", "StatefulSet"):
        pod |= _placement(random, name)
        spec = {"replicas": replicas} | _rollout(random, kind, name)
        if budget := random.choices([None, {"maxUnavailable": 1}, {"minAvailable": 1}], [6, 2, 2])[0]:
            selector = {"selector": {"matchLabels": {"app": name}}}
            case.objects.append(_object("policy/v1", "PodDisruptionBudget", name, budget | selector))
    case.objects += _served(kind, name, pod, spec, port)
    if random.random() < 0.2 and program != "redis":
        caller = {"name": "main", "image": "example.com/caller:1", "ports": [{"containerPort": 80}]}
        caller["env"] = [{"name": "BACKEND_URL", "value": f"http://{name}:{port}"}]
        case.objects += _served("Deployment", f"{name}-caller", {"containers": [caller]}, {}, 80)
        case.habits[f"{name}-caller"] = {"start_seconds": 2, "stop_seconds": 0}
    return case


def _program(random: Random, program: str) -> tuple[dict, int, dict]:
    images = {
        "stand-in": "example.com/app:1",
        "nginx": "nginx:1.27",
        "python": "python:3",
        "redis": "redis:7",
    }
    port = 6379 if program == "redis" else 80
    container = {"name": "main", "image": images[program], "ports": [{"containerPort": port}]}
    start, stop = 2 if program == "stand-in" else 0.1, 0
    if program == "python":
        sleep, stop = random.choice([0, 1, 4]), random.choice([0, 0, 3, 60])
        container["command"] = ["python3", "-c", SERVER, str(sleep), str(stop)]
        start = sleep + INTERPRETER
    return container, port, {"start_seconds": start, "stop_seconds": stop}


def _defences(random: Random, port: int, program: str) -> dict:
    defences = {}
    if random.random() < 0.65:
        over_http = program != "redis" and random.random() < 0.5
        check = {"httpGet": {"path": "/", "port": port}} if over_http else {"tcpSocket": {"port": port}}
        timing = {
            "periodSeconds": random.choice([1, 2, 5]),
            "initialDelaySeconds": random.choice([0, 0, 3, 8]),
        }
        defences["readinessProbe"] = check | timing
    if random.random() < 0.25:
        defences["livenessProbe"] = {
            "tcpSocket": {"port": port},
            "initialDelaySeconds": 5,
            "periodSeconds": 5,
        }
    if pause := _pick(random, {0: 4, 2: 2, 5: 4}):
        defences["lifecycle"] = {"preStop": {"sleep": {"seconds": pause}}}
    return defences


def _placement(random: Random, name: str) -> dict:
    term = {"topologyKey": HOST, "labelSelector": {"matchLabels": {"app": name}}}
    required = {"requiredDuringSchedulingIgnoredDuringExecution": [term]}
    options = [
        {},
        {"affinity": {"podAntiAffinity": required}},
        {"affinity": {"podAffinity": required}},
        {"topologySpreadConstraints": [term | {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]},
    ]
    return random.choices(options, [6, 1.5, 1.5, 1])[0]


def _rollout(random: Random, kind: str, name: str) -> dict:
    waits = {"minReadySeconds": 3} if random.random() < 0.15 else {}
    if kind == "StatefulSet":
        return waits | {
            "serviceName": name,
            "podManagementPolicy": random.choice(["OrderedReady", "Parallel"]),
        }
    strategies = [
        {},
        {"type": "Recreate"},
        {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}},
        {"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": "50%"}},
    ]
    return waits | {"strategy": random.choices(strategies, [6, 1, 2, 1])[0]}


def _served(kind: str, name: str, pod: dict, spec: dict, port: int) -> list[dict]:
    labels = {"app": name}
    if kind == "Pod":
        workload = _object("v1", kind, name, pod)
        workload["metadata"]["labels"] = labels
    else:
        template = {"metadata": {"labels": labels}, "spec": pod}
        workload = _object(
            "apps/v1", kind, name, spec | {"selector": {"matchLabels": labels}, "template": template}
        )
    ports = [{"name": "redis" if port == 6379 else "http", "port": port}]
    return [workload, _object("v1", "Service", name, {"selector": labels, "ports": ports})]


def _object(api: str, kind: str, name: str, spec: dict) -> dict:
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, "spec": spec}
