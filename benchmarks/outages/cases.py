"""Each case differs from its twin in the one thing that caused the outage."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import yaml

PORT = 8000
HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
SELECTOR = {"matchLabels": {"app": "web"}}
PROGRAM = (Path(__file__).parent / "server.py").read_text()
# One writer is down while it restarts, and a team that runs one allows for that.
ONE_WRITER = {"budgets": {"sudden": {"outage": 20, "lost_seconds": 20}, "planned": {"lost_seconds": 20}}}


@dataclass(frozen=True)
class Case:
    outage: int
    name: str
    cause: str
    flawed: list
    twin: list
    repairs: set = field(default_factory=set)
    advice: str = ""
    """Words that the advice must have, where there is no safe repair. The twin follows that advice."""
    config: dict = field(default_factory=dict)
    subject: str = "Deployment/web"

    def write(self, folder: Path, *, twin: bool) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        objects = json.loads(json.dumps(self.twin if twin else self.flawed))
        (folder / "app.yaml").write_text(yaml.safe_dump_all(objects, sort_keys=False))
        # Nothing here takes over 20 s to start, so there is no need to wait two minutes for it.
        (folder / "seatrial.yaml").write_text(yaml.safe_dump({"start_timeout": 40} | self.config))
        return folder


def thing(api, kind, name, **fields):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name}, **fields}


def given(fields):
    return {key: value for key, value in fields.items() if value is not None}


def deployment(name, container, pod, spec):
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": pod | {"containers": [given(container)]}}
    spec = given(spec | {"selector": {"matchLabels": labels}, "template": template})
    return thing("apps/v1", "Deployment", name, spec=spec)


def get(path, **timings):
    return {"httpGet": {"path": path, "port": PORT}} | timings


def web(*, start=2, env=None, spec=None, pod=None, service=None, budget=None, more=(), **container):
    """A sound service, but for what is changed. None takes a field out, and an empty budget the budget."""
    variables = {"START_SECONDS": start} | (env or {})
    container = {
        "name": "web",
        "image": "python:3.12-alpine",
        "command": ["python3", "-c", PROGRAM],
        "env": [{"name": name, "value": str(value)} for name, value in variables.items()],
        "ports": [{"name": "http", "containerPort": PORT}],
        "readinessProbe": get("/", periodSeconds=1),
        "lifecycle": {"preStop": {"sleep": {"seconds": 3}}},
    } | container
    ports = [{"name": "http", "port": 80, "targetPort": PORT}]
    limit = {"maxUnavailable": 1} if budget is None else budget
    return [
        deployment(
            "web",
            container,
            {"terminationGracePeriodSeconds": 5} | (pod or {}),
            {"replicas": 2} | (spec or {}),
        ),
        thing("v1", "Service", "web", spec={"selector": {"app": "web"}, "ports": ports} | (service or {})),
        *[thing("policy/v1", "PodDisruptionBudget", "web", spec=limit | {"selector": SELECTOR})]
        * bool(limit),
        *more,
    ]


def claim(mode):
    spec = {"accessModes": [mode], "resources": {"requests": {"storage": "1Gi"}}}
    return thing("v1", "PersistentVolumeClaim", "data", spec=spec)


def store(*, lasting=True, mode="ReadWriteOnce", strategy="Recreate"):
    container = {
        "name": "redis",
        "image": "redis:7-alpine",
        "args": ["--appendonly", "yes"],
        "ports": [{"containerPort": 6379}],
        "readinessProbe": {"tcpSocket": {"port": 6379}, "periodSeconds": 1},
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }
    volume = {"persistentVolumeClaim": {"claimName": "data"}} if lasting else {"emptyDir": {}}
    pod = {"terminationGracePeriodSeconds": 3, "volumes": [{"name": "data"} | volume]}
    return [
        deployment("store", container, pod, {"replicas": 1, "strategy": {"type": strategy}}),
        thing("v1", "Service", "store", spec={"selector": {"app": "store"}, "ports": [{"port": 6379}]}),
        *[claim(mode)] * lasting,
    ]


def with_store(liveness_path):
    liveness = get(liveness_path, periodSeconds=2, timeoutSeconds=2)
    return web(env={"STORE_HOST": "store"}, livenessProbe=liveness | {"initialDelaySeconds": 4}, more=store())


def slow_starter(**probes):
    return web(start=15, livenessProbe=get("/", periodSeconds=2), **probes)


def gathered(key, value, *, spread):
    wish = {
        "weight": 100,
        "preference": {"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]},
    }
    pod = {"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [wish]}}}
    rule = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": SELECTOR}
    rule |= {"nodeTaintsPolicy": "Honor", "matchLabelKeys": ["pod-template-hash"]}
    return web(pod=pod | ({"topologySpreadConstraints": [rule]} if spread else {}))


def autoscaled(replicas):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 6}
    return web(
        spec={"replicas": replicas},
        resources={"requests": {"cpu": "100m"}},
        more=[thing("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)],
    )


def with_sessions(limit):
    """Each request keeps 600 kB for 4 s: 36 MB at half of 30 requests a second, and 72 MB at all of them."""
    return web(start=6, env={"SESSION_BYTES": 600_000}, resources={"limits": {"memory": limit}})


def rolled(strategy):
    return web(start=6, spec={"strategy": strategy})


def rolling(unavailable):
    return rolled({"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": unavailable}})


def routed(target):
    return web(service={"ports": [{"name": "http", "port": 80, "targetPort": target}]})


CASES = [
    Case(1, "no-readiness", "no-readiness-probe", web(readinessProbe=None), web(), {"readiness"}),
    Case(
        2,
        "closes-on-sigterm",
        "no-graceful-stop",
        web(lifecycle=None, pod={"terminationGracePeriodSeconds": 2}),
        web(),
        {"graceful-stop"},
    ),
    Case(
        3,
        "liveness-on-database",
        "liveness-needs-dependency",
        with_store("/health"),
        with_store("/"),
        {"liveness"},
        config={"only": ["web"]},
    ),
    Case(
        4,
        "slow-starter",
        "killed-while-starting",
        slow_starter(),
        slow_starter(startupProbe=get("/", periodSeconds=2, failureThreshold=30)),
        {"startup"},
    ),
    Case(5, "one-node", "one-node", *(gathered(HOST, "node1", spread=s) for s in (False, True)), {"spread"}),
    Case(
        5,
        "one-zone",
        "one-zone",
        *(gathered(ZONE, "zone-a", spread=s) for s in (False, True)),
        {"zone-spread"},
    ),
    Case(
        6,
        "strict-budget",
        "budget-blocks-eviction",
        web(spec={"replicas": 1}, budget={"minAvailable": "80%"}),
        web(),
        {"replicas", "budget"},
    ),
    Case(7, "no-budget", "no-budget", web(start=12, budget={}), web(start=12), {"budget"}),
    Case(8, "recreate", "rollout-stops-all", rolled({"type": "Recreate"}), rolling(0), {"rolling-update"}),
    Case(8, "all-unavailable", "rollout-stops-all", rolling("100%"), rolling(0), {"rolling-update"}),
    Case(
        9,
        "replicas-under-autoscaler",
        "apply-resets-replicas",
        autoscaled(2),
        autoscaled(None),
        {"autoscaled"},
    ),
    Case(10, "memory-limit", "memory-limit", with_sessions("68Mi"), with_sessions("160Mi"), {"memory"}),
    Case(
        11,
        "selector",
        "selects-nothing",
        web(service={"selector": {"app": "wbe"}}),
        web(),
        {"correction"},
    ),
    Case(11, "target-port", "wrong-target-port", routed(8080), web(), {"correction"}),
    Case(
        12,
        "single-writer",
        "volume-in-use",
        store(mode="ReadWriteOncePod", strategy="RollingUpdate"),
        store(mode="ReadWriteOncePod"),
        advice="Recreate",
        config=ONE_WRITER,
        subject="Deployment/store",
    ),
    Case(
        13,
        "readiness-delay",
        "readiness-delay",
        web(readinessProbe=get("/", periodSeconds=1, initialDelaySeconds=120)),
        web(),
        {"readiness-delay"},
    ),
    Case(
        14,
        "database-on-emptydir",
        "data-loss",
        store(lasting=False),
        store(),
        {"claim"},
        config=ONE_WRITER,
        subject="Deployment/store",
    ),
]
