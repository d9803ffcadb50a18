import base64

from hypothesis import given
from hypothesis import strategies as st

from seatrial.kube.addresses import Addresses
from seatrial.kube.cluster import marks
from seatrial.kube.cluster.isolation import Isolation, left_out
from tests.systems import service, system, thing, workload


def copied(tmp_path, *objects):
    found = system(tmp_path, *objects)
    isolation = Isolation(found, "run", "copy", share_processes=True)
    bodies = [body for _, body in isolation.supporting()]
    bodies += [body for one in found.workloads.values() for body in isolation.workload(one)]
    return {f"{body['kind']}/{body['metadata']['name']}": body for body in bodies}


def test_only_listed_kinds_are_copied(tmp_path):
    hook = workload("migrate")
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    others = [
        hook,
        thing("Job", "job", "batch/v1"),
        thing("CronJob", "cron", "batch/v1"),
        thing("Ingress", "in", "networking.k8s.io/v1"),
        thing("ClusterRole", "wide", "rbac.authorization.k8s.io/v1"),
        thing("RoleBinding", "admin", "rbac.authorization.k8s.io/v1", roleRef={"kind": "ClusterRole"}),
        thing("Service", "knative", "serving.knative.dev/v1"),
        thing("Pod", "once", spec={"restartPolicy": "Never", "containers": [{"name": "c", "image": "i"}]}),
    ]
    assert set(copied(tmp_path, workload(), *others)) == {"Deployment/web"}
    assert [m.name for m in left_out(system(tmp_path, workload(), *others))] == [
        o["metadata"]["name"] for o in others
    ]


def test_no_outside_address_is_claimed(tmp_path):
    public = service(
        type="LoadBalancer", port={"port": 80, "nodePort": 30080}, clusterIP="10.0.0.9", externalIPs=["a"]
    )
    public["metadata"]["annotations"] = {"external-dns.alpha.kubernetes.io/hostname": "shop.test"}
    copy = copied(tmp_path, workload(), public, service("headless", clusterIP="None"))
    assert copy["Service/web"]["spec"] == {"selector": {"app": "web"}, "ports": [{"port": 80}]}
    assert "annotations" not in copy["Service/web"]["metadata"]
    assert copy["Service/headless"]["spec"]["clusterIP"] == "None"


def test_addresses_lead_to_the_copy(tmp_path):
    addresses = (
        "db.data.svc.cluster.local:1 http://db.data/ $(POD).db.data.svc db.example.com x.other.svc data"
    )
    remapped = (
        "db.copy.svc.cluster.local:1 http://db.copy/ $(POD).db.copy.svc db.example.com x.other.svc data"
    )
    secret = {"url": base64.b64encode(addresses.encode()).decode(), "key": "//8="}
    copy = copied(
        tmp_path,
        workload(namespace="front", args=[addresses], image="db.data/app"),
        service("db", namespace="data"),
        thing("ConfigMap", "c", namespace="front", data={"url": addresses, "name": addresses}),
        thing("Secret", "s", namespace="front", data=secret),
    )
    container = copy["Deployment/web"]["spec"]["template"]["spec"]["containers"][0]
    assert (container["args"], container["image"]) == ([remapped], "db.data/app")
    assert copy["ConfigMap/c"]["data"] == {"url": remapped, "name": remapped}
    assert copy["Secret/s"]["data"] == {"url": base64.b64encode(remapped.encode()).decode(), "key": "//8="}
    assert [copy[name]["metadata"]["namespace"] for name in ("Service/db", "Deployment/web")] == [
        "copy",
        "copy-1",
    ]


def test_the_api_keeps_its_address():
    text = "https://kubernetes.default.svc/api my-kubernetes.default.svc $(POD).kubernetes.default.svc"
    assert Addresses([], ["default"]).remap(text, {"default": "copy"}) == (
        "https://kubernetes.default.svc/api my-kubernetes.copy.svc $(POD).kubernetes.copy.svc"
    )


@given(st.text("abz.-:/ svc"))
def test_text_that_names_nothing_of_ours_is_left_alone(text):
    assert Addresses([], ["prod"]).remap(text, {"prod": "copy"}) == text


def test_the_originals_data_and_nodes_are_out_of_reach(tmp_path):
    volumes = [
        {"name": "a", "hostPath": {"path": "/data"}},
        {"name": "b", "nfs": {"server": "s", "path": "/"}},
    ]
    pod = {"hostNetwork": True, "hostPID": True, "priorityClassName": "high", "volumes": volumes}
    copy = copied(
        tmp_path,
        workload(pod=pod, ports=[{"containerPort": 80, "hostPort": 80}]),
        thing(
            "PersistentVolumeClaim",
            "data",
            spec={"volumeName": "the-real-one", "accessModes": ["ReadWriteOnce"]},
        ),
    )
    assert copy["Deployment/web"]["spec"]["template"]["spec"] == {
        "containers": [{"name": "main", "image": "nginx:1.27", "ports": [{"containerPort": 80}]}],
        "volumes": [{"name": "a", "emptyDir": {}}, {"name": "b", "emptyDir": {}}],
        "shareProcessNamespace": True,
    }
    assert copy["PersistentVolumeClaim/data"]["spec"] == {"accessModes": ["ReadWriteOnce"]}


def test_egress_allowances_are_removed_and_the_probe_is_let_in(tmp_path):
    def policy(name, **spec):
        return thing(
            "NetworkPolicy", name, "networking.k8s.io/v1", spec={"podSelector": {}, "egress": [{}], **spec}
        )

    copy = copied(tmp_path, workload(), policy("out", policyTypes=["Egress"]), policy("both"))
    assert "NetworkPolicy/out" not in copy
    spec = copy["NetworkPolicy/both"]["spec"]
    assert (spec["policyTypes"], "egress" in spec) == (["Ingress"], False)
    assert spec["ingress"][0]["from"][0]["podSelector"] == {"matchLabels": {marks.HELPER: "probe"}}
