import pytest

from seatrial.core.history import Event, History
from seatrial.core.plan import Fault, Scenario
from seatrial.kube import causes
from seatrial.kube.baseline import Baseline
from seatrial.kube.faults import KINDS
from seatrial.kube.planner import Rules
from seatrial.kube.probes.choice import Probe, candidates
from seatrial.kube.repairs.catalogue import repaired_tree
from seatrial.kube.settings import Settings
from seatrial.kube.system import System
from tests.systems import EXAMPLES, PAUSE, READY, read_tree, service, sound, system, thing, workload

WEB = "Deployment/web"


def planned(found, *, faults=KINDS, substituted=(), **settings):
    probes = {s: Probe(type="http", target=s, port=80, path="/", status_below=400) for s in found.services}
    baseline = Baseline(
        targets=list(found.workloads),
        probes=probes,
        silent={},
        start_seconds=dict.fromkeys(found.workloads, 1),
        substituted=set(substituted),
        faults=set(faults),
        nodes=3,
    )
    rules = Rules(found, Settings(**settings))
    return rules, rules.plan(baseline, 0)


def ladder(found, cause, target=WEB, **options):
    """Every candidate that is offered while the cause stands."""
    rules, steps, repairs = planned(found, **options)[0], [], []
    while repairs := rules.repair(target, [cause], repairs):
        steps.append(repairs)
    return steps


def bodies(found, repairs):
    return {manifest.kind: manifest.body for manifest in repaired_tree(found, repairs).manifests}


@pytest.mark.parametrize(
    ("changes", "options", "kinds"),
    [
        ({}, {}, ["crash", "rolling-restart", "drain"]),
        ({}, {"faults": set(KINDS) - {"crash", "drain"}}, ["forced-delete", "rolling-restart", "eviction"]),
        ({"kind": "DaemonSet", "replicas": None}, {}, ["crash", "rolling-restart", "graceful-delete"]),
        (
            {"kind": "StatefulSet", "replicas": 3, "spec": {"updateStrategy": {"type": "OnDelete"}}},
            {},
            ["crash", "drain"],
        ),
        ({"image": "redis"}, {}, ["crash"]),
    ],
)
def test_the_choice_of_faults(tmp_path, changes, options, kinds):
    plan = planned(system(tmp_path, workload(**changes), service()), **options)[1]
    assert [scenario.fault.kind for scenario in plan.scenarios] == kinds


def test_a_scenario_watches_the_callers_too():
    plan = planned(System(read_tree(EXAMPLES / "shop")))[1]
    assert plan.scenario("Deployment/api crash").steady_states == (
        "Service/api",
        "Service/storefront",
        "Deployment/api ready",
    )


def test_deadlines_allow_for_declared_delays(tmp_path):
    slow = {"readinessProbe": READY["readinessProbe"] | {"initialDelaySeconds": 180}}
    plan = planned(system(tmp_path, workload(**slow), service()))[1]
    assert plan.scenario(f"{WEB} rolling-restart").deadline > 3 * 180


HEALTH = {"livenessProbe": {"httpGet": {"path": "/up", "port": 80}}}


@pytest.mark.parametrize(
    ("container", "port", "wishes", "expected"),
    [
        ({}, {}, {}, ["http /", "https /", "http /", "https /", "tcp None"]),
        (HEALTH, {}, {}, ["http /up"]),
        (HEALTH, {"name": "https-web"}, {}, ["https /up"]),
        (HEALTH, {"name": "http", "appProtocol": "kubernetes.io/h2c"}, {}, ["tcp None"]),
        (HEALTH, {"appProtocol": "grpc"}, {"path": "/mine"}, ["http /mine"]),
        (HEALTH, {}, {"protocol": "tcp"}, ["tcp None"]),
        (HEALTH, {"targetPort": 6379}, {}, ["tcp None"]),
    ],
)
def test_the_choice_of_probe(tmp_path, container, port, wishes, expected):
    found = system(tmp_path, workload(**container), service(port={"port": 80} | port))
    options = candidates(found, found.services["Service/web"], Settings(services={"web": wishes}))
    assert [f"{probe.type} {probe.path}" for probe in options] == expected


@pytest.mark.parametrize(
    ("changes", "fault", "events", "late", "expected"),
    [
        ({}, "crash", [], False, ["single-replica"]),
        ({}, "drain", ["none-ready", "closed-early"], False, ["single-replica"]),
        ({}, "drain", ["eviction-refused"], True, ["budget-blocks-eviction"]),
        ({}, "rolling-restart", ["closed-early"], False, ["no-graceful-stop"]),
        ({}, "rolling-restart", ["ready-early", "stopping"], False, ["no-readiness-probe"]),
        (
            {},
            "rolling-restart",
            ["ready-early", "closed-early"],
            False,
            ["no-readiness-probe", "no-graceful-stop"],
        ),
        (PAUSE, "rolling-restart", ["ready", "stopping"], False, ["no-readiness-probe"]),
        ({}, "rolling-restart", ["none-ready"], False, ["rollout-stops-all"]),
        ({"replicas": 2}, "drain", ["none-ready"], False, ["one-node"]),
        ({"replicas": 2}, "crash", [], False, ["too-few-replicas"]),
        ({"replicas": 2}, "crash", [], True, ["no-recovery"]),
    ],
)
def test_diagnosis(tmp_path, changes, fault, events, late, expected):
    rules = planned(system(tmp_path, workload(**changes), service()))[0]
    scenario = Scenario(
        name="s",
        fault=Fault(kind=fault, target=WEB),
        occasion=KINDS[fault].occasion,
        steady_states=["x"],
        deadline=9,
    )
    history = History(
        scenario="s", ended_at=10 if late else 5, events=[Event(at=1, kind=kind) for kind in events]
    )
    assert [cause.id for cause in rules.diagnose(scenario, history, [])] == expected


def test_redundancy_grows_a_step_at_a_time_and_states_its_cost(tmp_path):
    found = system(tmp_path, workload(resources={"requests": {"cpu": "100m", "memory": "64Mi"}}), service())
    steps = ladder(found, causes.SINGLE_REPLICA)
    assert [bodies(found, step)["Deployment"]["spec"]["replicas"] for step in steps] == [2, 3, 4]
    assert steps[1][0].cost == "2 more pods, requesting 200m CPU and 128Mi memory"


@pytest.mark.parametrize("cause", [causes.SINGLE_REPLICA, causes.TOO_FEW_REPLICAS, causes.BUDGET_BLOCKS])
def test_stores_and_lone_workers_never_get_more_replicas(tmp_path, cause):
    assert ladder(system(tmp_path, workload(image="mysql:8"), service()), cause) == []
    assert ladder(system(tmp_path, workload()), cause) == []


def test_an_autoscalers_minimum_is_raised_instead(tmp_path):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    scaler = thing(
        "HorizontalPodAutoscaler", "web", "autoscaling/v2", spec={"scaleTargetRef": target, "maxReplicas": 1}
    )
    found = system(tmp_path, workload(replicas=None), service(), scaler)
    fixed = bodies(found, ladder(found, causes.SINGLE_REPLICA)[0])
    assert fixed["HorizontalPodAutoscaler"]["spec"] == {
        "scaleTargetRef": target,
        "minReplicas": 2,
        "maxReplicas": 2,
    }
    assert "replicas" not in fixed["Deployment"]["spec"]


@pytest.mark.parametrize(("substituted", "checks"), [([], ["tcpSocket", "httpGet"]), ([WEB], ["tcpSocket"])])
def test_an_http_readiness_path_must_have_worked_on_the_real_image(tmp_path, substituted, checks):
    steps = ladder(system(tmp_path, workload(), service()), causes.NO_READINESS, substituted=substituted)
    assert [list(step[0].params)[-1] for step in steps] == checks
    assert steps[0][0].unconfirmed == bool(substituted)


def test_the_grace_period_grows_by_the_pause(tmp_path):
    found = system(tmp_path, workload(pod={"terminationGracePeriodSeconds": 7}), service())
    pods = [
        bodies(found, step)["Deployment"]["spec"]["template"]["spec"]
        for step in ladder(found, causes.ABRUPT_STOP)
    ]
    assert [pod["terminationGracePeriodSeconds"] for pod in pods] == [12, 17]
    assert pods[0]["containers"][0]["lifecycle"] == PAUSE["lifecycle"]


@pytest.mark.parametrize("cause", [causes.ABRUPT_STOP, causes.NO_READINESS])
def test_the_users_own_hooks_and_probes_are_not_replaced(tmp_path, cause):
    assert ladder(system(tmp_path, *sound()), cause) == []


def test_a_spread_that_did_not_help_gives_way_to_a_budget(tmp_path):
    found = system(tmp_path, *sound())
    steps = ladder(found, causes.ONE_NODE)
    assert [[repair.kind for repair in step] for step in steps] == [
        ["spread"],
        ["budget"],
        ["spread", "budget"],
    ]
    assert bodies(found, steps[1])["PodDisruptionBudget"]["spec"]["selector"] == {
        "matchLabels": {"app": "web"}
    }


def test_a_bare_pod_becomes_a_deployment_and_keeps_its_comment():
    found = System(read_tree(EXAMPLES / "nginx"))
    (step,) = ladder(found, causes.BARE_POD, "Pod/web")
    tree = repaired_tree(found, step)
    assert tree.files["pod.yaml"].startswith(b"# One web server")
    assert b"restartPolicy" not in tree.files["pod.yaml"]
    assert System(tree).find("Pod/web").services[0].subject == "Service/web"
