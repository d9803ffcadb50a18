import pytest

from seatrial.core.history import History, TrialEvent
from seatrial.core.plan import Fault, Scenario
from seatrial.kube.diagnosis import causes
from seatrial.kube.faults.catalogue import CHECKS, CHOOSABLE, KINDS
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.planning.planner import KubePlanner
from seatrial.kube.planning.scenarios import choose_plan
from seatrial.kube.probes.choice import Probe, candidates
from seatrial.kube.repairs.catalogue import repaired_tree
from seatrial.kube.settings import Settings
from seatrial.kube.system.graph import System
from tests.systems import EXAMPLES, PAUSE, READY, budget, read_tree, service, sound, system, thing, workload

WEB = "Deployment/web"


def planned(found, *, faults=KINDS, substituted=(), used=(), path="/", **settings):
    probes = {s: Probe(type="http", target=s, port=80, path=path, status_below=400) for s in found.services}
    baseline = KubeBaseline(
        targets=list(found.workloads),
        probes=probes,
        silent={},
        start_seconds=dict.fromkeys(found.workloads, 1),
        substituted=set(substituted),
        faults=set(faults),
        nodes=3,
        used_links=frozenset(used),
    )
    rules = KubePlanner(found, Settings(**settings))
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
        ({}, {}, ["crash", "rolling-restart", "node-rotation"]),
        (
            {},
            {"faults": set(KINDS) - {"crash", "node-rotation"}},
            ["forced-delete", "rolling-restart", "eviction"],
        ),
        ({"kind": "DaemonSet", "replicas": None}, {}, ["crash", "rolling-restart", "graceful-delete"]),
        (
            {"kind": "StatefulSet", "replicas": 3, "spec": {"updateStrategy": {"type": "OnDelete"}}},
            {},
            ["crash", "node-rotation"],
        ),
        ({"image": "memcached"}, {}, ["crash"]),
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
        ({}, {}, {}, ["http /", "https /", "http /", "https /", "grpc None", "grpc None", "tcp None"]),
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
        (PAUSE | {"replicas": 2}, "node-rotation", ["next-node", "none-ready"], False, ["no-budget"]),
        ({"replicas": 2}, "node-rotation", ["none-ready"], False, ["one-node"]),
        ({"replicas": 2}, "zone-pods-delete", ["none-ready"], False, ["one-zone"]),
        ({"replicas": 2}, "crash", ["out-of-memory"], False, ["memory-limit"]),
        ({}, "rolling-restart", ["unschedulable", "volume-in-use"], True, ["volume-in-use"]),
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
        scenario="s", ended_at=10 if late else 5, events=[TrialEvent(at=1, kind=kind) for kind in events]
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
    found = system(tmp_path, workload(replicas=None), service(), scaler(maxReplicas=2))
    fixed = bodies(found, ladder(found, causes.SINGLE_REPLICA)[0])
    assert fixed["HorizontalPodAutoscaler"] == scaler(minReplicas=2, maxReplicas=2)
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


def scaler(**spec):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    return thing("HorizontalPodAutoscaler", "web", "autoscaling/v2", spec={"scaleTargetRef": target} | spec)


CALLS_DB = {"env": [{"name": "DB_HOST", "value": "db"}]}


@pytest.mark.parametrize(
    ("objects", "checks"),
    [
        (sound(), []),
        ([*sound(**HEALTH), *sound("db")], []),
        ([*sound(**HEALTH | CALLS_DB), *sound("db")], ["needless-restart"]),
        ([*sound(livenessProbe=READY["readinessProbe"], **CALLS_DB), *sound("db")], []),
        ([*sound(), scaler(minReplicas=2, maxReplicas=5)], ["reapply"]),
        (sound(readinessProbe=READY["readinessProbe"] | {"initialDelaySeconds": 90}), ["recovery-time"]),
        (sound(image="postgres", replicas=1), ["data-loss"]),
    ],
)
def test_a_check_is_planned_only_where_its_harm_is_possible(tmp_path, objects, checks):
    names = [scenario.name for scenario in planned(system(tmp_path, *objects))[1].scenarios]
    assert [check for check in CHECKS if f"{WEB} {check}" in names] == checks


def mended(tmp_path, cause, *objects):
    """The objects after each step."""
    found = system(tmp_path, *objects)
    return [bodies(found, step) for step in ladder(found, cause)]


def main(objects):
    return objects["Deployment"]["spec"]["template"]["spec"]["containers"][0]


def test_a_liveness_probe_is_narrowed_to_its_port_and_keeps_its_timings(tmp_path):
    probe = {"httpGet": {"path": "/up", "port": "http"}, "periodSeconds": 7}
    (step,) = mended(tmp_path, causes.LIVENESS_NEEDS_CALLS, *sound(livenessProbe=probe))
    assert main(step)["livenessProbe"] == {"tcpSocket": {"port": "http"}, "periodSeconds": 7}


def test_a_startup_probe_asks_what_the_liveness_probe_asks(tmp_path):
    (step,) = mended(tmp_path, causes.KILLED_STARTING, *sound(**HEALTH))
    assert main(step)["startupProbe"] == HEALTH["livenessProbe"] | {
        "periodSeconds": 2,
        "failureThreshold": 150,
    }
    assert main(step)["livenessProbe"] == HEALTH["livenessProbe"]


def test_a_delay_that_is_dropped_from_a_startup_probe_is_still_allowed_for(tmp_path):
    probe = READY["readinessProbe"] | {"initialDelaySeconds": 90, "periodSeconds": 10}
    (step,) = mended(tmp_path, causes.READINESS_DELAY, *sound(startupProbe=probe))
    assert main(step)["startupProbe"] == {
        "tcpSocket": {"port": 80},
        "periodSeconds": 10,
        "failureThreshold": 12,
    }


@pytest.mark.parametrize(("asked", "requests"), [("512Mi", ["1Gi", "2Gi"]), ("64Mi", ["64Mi", "64Mi"])])
def test_a_memory_limit_doubles_and_a_guaranteed_pod_stays_one(tmp_path, asked, requests):
    resources = {"requests": {"memory": asked}, "limits": {"memory": "512Mi"}}
    steps = [
        main(step)["resources"] for step in mended(tmp_path, causes.MEMORY_LIMIT, *sound(resources=resources))
    ]
    assert [step["limits"]["memory"] for step in steps] == ["1Gi", "2Gi"]
    assert [step["requests"]["memory"] for step in steps] == requests


def test_a_rollout_that_may_not_surge_is_given_room_to(tmp_path):
    strategy = {"rollingUpdate": {"maxUnavailable": "100%", "maxSurge": 0}}
    (step,) = mended(tmp_path, causes.ROLLOUT_EMPTIES, *sound(spec={"strategy": strategy}))
    assert step["Deployment"]["spec"]["strategy"] == {"rollingUpdate": {"maxUnavailable": 0, "maxSurge": 1}}


def test_a_store_keeps_its_recreate(tmp_path):
    store = sound(image="mysql", spec={"strategy": {"type": "Recreate"}})
    assert mended(tmp_path, causes.ROLLOUT_EMPTIES, *store) == []


@pytest.mark.parametrize(
    ("limit", "changed"),
    [({"minAvailable": "80%"}, True), ({"maxUnavailable": 0}, True), ({"minAvailable": 1}, False)],
)
def test_a_budget_is_changed_only_if_it_lets_no_pod_go(tmp_path, limit, changed):
    steps = mended(tmp_path, causes.BUDGET_BLOCKS, *sound(), budget(**limit))
    assert [step["PodDisruptionBudget"] for step in steps] == [budget(maxUnavailable=1)] * changed


LINK = (WEB, "Service/db")
LIMITED = {
    "resources": {"limits": {"cpu": 1, "memory": "1Gi"}},
    "volumeMounts": [{"name": "v", "mountPath": "/v"}],
}


def volume(**empty_dir):
    return {"volumes": [{"name": "v", "emptyDir": empty_dir}]}


def lasting(found, settings=(), **options):
    rules = planned(found, **options)[0]
    plan = choose_plan(found, rules._baseline, Settings(faults=settings), 0)
    scenarios = (s for s in plan.by_target[WEB] if s.name.split()[1] not in CHECKS)
    return {s.fault.kind: s.fault.params for s in scenarios if KINDS[s.fault.kind].lasts}


def test_a_link_is_slowed_unasked_only_if_a_real_request_uses_it(tmp_path):
    found = system(tmp_path, *sound(**CALLS_DB), *sound("db"))
    slow = {"network-delay": {"seconds": 10, "dependency": "Service/db", "delay": 2}}
    assert lasting(found, used=[LINK]) == slow
    assert lasting(found) == lasting(found, used=[LINK], path="/healthz") == {}
    assert lasting(found, ["network-delay"], path="/healthz") == slow


def test_with_all_faults_each_is_planned_where_it_has_something_to_act_on(tmp_path):
    equipped = system(tmp_path, *sound(**CALLS_DB | LIMITED, pod=volume(sizeLimit="1Gi")), *sound("db"))
    every = {name for name in CHOOSABLE if KINDS[name].lasts}
    assert set(lasting(equipped, ["all"], used=[LINK])) == every - {"zone-loss"}
    assert set(lasting(system(tmp_path, *sound()), ["all"])) == {"load-surge", "pod-failure", "clock-skew"}
    assert "disk-pressure" not in lasting(system(tmp_path, *sound(**LIMITED, pod=volume())), ["all"])


@pytest.mark.parametrize(
    ("probe", "shallow"),
    [
        ({"type": "tcp"}, True),
        ({"type": "tls"}, True),
        ({"type": "grpc"}, True),
        ({"type": "grpc", "path": "/shop.Orders/List"}, False),
        *(
            ({"type": "http", "path": path}, True)
            for path in ("/healthz", "/-/ready", "/api/v1/ping?x", "/_status")
        ),
        *(({"type": "http", "path": path}, False) for path in ("/", "/signup", "/delivery", "/shopping")),
        ({"type": "http", "path": "/", "shallow": True}, True),
        ({"type": "http", "path": "/health", "shallow": False}, True),
    ],
)
def test_what_is_shallow(probe, shallow):
    assert Probe(target="Service/web", **probe).is_shallow == shallow


def test_the_apps_own_container_is_aimed_at(tmp_path):
    body = workload(name="web", ports=[])
    proxy = {"name": "front", "image": "envoyproxy/envoy:v1", "ports": [{"containerPort": 80}]}
    body["spec"]["template"]["spec"]["containers"].insert(0, proxy)
    web = system(tmp_path, body, service()).workloads[WEB]
    assert (web.main["name"], web.serving[0]["name"]) == ("main", "front")
