"""Services that route by place: in the simulator, in a copy, and on the lab."""

from types import SimpleNamespace

import pytest

from seatrial.kube.client.api import ClusterAddress, connect, path_of
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.copies.isolation import CopyOptions, Isolation
from seatrial.kube.cluster.injectors.context import InjectionContext
from seatrial.kube.faults.params import FaultParams
from seatrial.kube.manifests.read import Manifest
from seatrial.kube.simulator.ignored import ignored_by_simulator
from tests.commands import on_lab
from tests.predictions import ZONE, SimulatedSystem
from tests.systems import PAUSE, READY, service, system, workload, write

LOCAL = {"internalTrafficPolicy": "Local"}
SURGE = {"updateStrategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}


def daemons(**changes):
    return workload(kind="DaemonSet", replicas=None, **READY | PAUSE | changes)


@pytest.mark.parametrize(
    ("objects", "fault", "outcome"),
    [
        ([daemons(), service()], "rolling-restart", "held"),
        ([daemons(), service()], "graceful-delete", "held"),
        ([daemons(), service(**LOCAL)], "rolling-restart", "node-local-routing"),
        ([daemons(), service(**LOCAL)], "graceful-delete", "node-local-routing"),
        ([daemons(), service(**LOCAL)], "crash", "node-local-routing"),
        ([daemons(spec=SURGE), service(**LOCAL)], "rolling-restart", "held"),
        # The callers on that node go with it.
        ([daemons(), service(**LOCAL)], "node-pods-delete", "held"),
        ([daemons(), service(**LOCAL, clusterIP="None")], "graceful-delete", "held"),
        ([workload(replicas=2, **READY | PAUSE), service(**LOCAL)], "graceful-delete", "held"),
    ],
)
def test_the_simulator_routes_to_the_callers_node(objects, fault, outcome):
    assert SimulatedSystem(*objects).outcomes(fault) == {outcome}


@pytest.mark.parametrize(
    ("backend", "is_kept"),
    [
        (daemons(), True),
        (daemons(pod={"nodeSelector": {"kubernetes.io/os": "linux"}}), True),
        (daemons(pod={"nodeSelector": {"kubernetes.io/hostname": "one"}}), False),
        (workload(replicas=2), False),
    ],
)
def test_the_policy_is_kept_where_every_node_has_a_pod_and_reported_elsewhere(tmp_path, backend, is_kept):
    found = system(tmp_path, backend, service(**LOCAL))
    ((_, copied),) = Isolation(found, "run", "copy", CopyOptions()).supporting()
    assert copied["spec"].get("internalTrafficPolicy") == ("Local" if is_kept else None)
    assert bool(ignored_by_simulator(found.workloads.values())) != is_kept


def test_a_preference_for_near_pods_is_copied(tmp_path):
    found = system(tmp_path, workload(), service(trafficDistribution="PreferClose"))
    ((_, copied),) = Isolation(found, "run", "copy", CopyOptions()).supporting()
    assert copied["spec"]["trafficDistribution"] == "PreferClose"


@pytest.mark.parametrize(
    ("routing", "fault", "nodes"),
    [
        ({}, "crash", {"a1", "a2", "b1"}),
        (LOCAL, "crash", {"a2"}),
        (LOCAL, "node-pods-delete", {"a1", "b1"}),
        (LOCAL, "zone-pods-delete", {"b1"}),
        ({"trafficDistribution": "PreferSameNode"}, "crash", {"a2"}),
        ({"trafficDistribution": "PreferClose"}, "crash", {"a1", "a2"}),
        ({"trafficDistribution": "PreferClose"}, "node-pods-delete", {"a1", "a2"}),
    ],
)
def test_the_victim_is_a_pod_whose_loss_a_surviving_caller_can_see(tmp_path, routing, fault, nodes):
    def pod(node):
        status = {"conditions": [{"type": "Ready", "status": "True"}]}
        return WatchedPod(
            {"metadata": {"name": node, "uid": node}, "spec": {"nodeName": node}, "status": status}
        )

    names = ("a1", "a2", "b1")
    (target,) = system(tmp_path, daemons(), service(**routing)).workloads.values()
    copy = SimpleNamespace(
        pods=SimpleNamespace(of=lambda _: list(map(pod, names))),
        capabilities=SimpleNamespace(
            nodes=[{"metadata": {"name": n, "labels": {ZONE: n[0]}}} for n in names]
        ),
    )

    def victim(attempt):
        recorder, prober = SimpleNamespace(victims=set()), SimpleNamespace(pod=pod("a2"))
        return InjectionContext(
            copy, target, fault, FaultParams(), attempt, 0, recorder, None, prober, {}, {}, []
        ).victim()

    assert {victim(attempt).node for attempt in range(6)} == nodes


@pytest.mark.slow
@pytest.mark.usefixtures("lab")
def test_on_the_lab_every_loss_of_a_node_local_pod_is_an_outage(tmp_path):
    app = write(tmp_path / "app", daemons(), service(**LOCAL), config={"copies": 1})
    outcome, _ = on_lab("check", app, "--faults", "graceful-delete")
    assert outcome.findings == {("DaemonSet/web", "node-local-routing"): "open"}
    assert "held" not in {trial.verdict for trial in outcome.record.trials}


async def test_an_edit_of_a_service_keeps_its_routing_as_written(lab):
    routing = LOCAL | {"trafficDistribution": "PreferClose"}
    manifest = Manifest(service("routed", namespace="default", **routing), "app.yaml", 1)
    async with connect(ClusterAddress(str(lab.kubeconfig), lab.context)) as api:

        async def edited(**spec):
            body = service("routed", namespace="default", **spec)
            await Copy._edit_service(SimpleNamespace(api=api), manifest, body)
            return [(await api.call("GET", path_of(body)))["spec"].get(key) for key in routing]

        await api.create(manifest.body)
        try:
            assert await edited() == ["Cluster", None]
            assert await edited(**routing) == ["Local", "PreferClose"]
        finally:
            await api.delete(path_of(manifest.body))
