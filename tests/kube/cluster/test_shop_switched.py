"""`examples/shop` gets its usual findings with the lab's switches."""

import shutil

import pytest
import yaml

from seatrial.lab.switches import mesh, openshift
from tests.commands import on_simulator
from tests.network import dns_on_5353
from tests.systems import EXAMPLES

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("switches")]

USUAL = {
    ("Deployment/api", "single-replica"),
    ("Deployment/api", "no-readiness-probe"),
    ("Deployment/api", "no-graceful-stop"),
    ("Deployment/storefront", "single-replica"),
    ("Deployment/redis", "single-replica"),
    ("Deployment/redis", "data-loss"),
}
ON_LINKS = {
    ("Deployment/api", "stale-connection"),
    ("Deployment/storefront", "no-timeout"),
    ("Deployment/storefront", "slow-dependency"),
}
# nginx finishes its requests, so what it loses depends on when kube-proxy next looks, and on retries.
BY_CHANCE = {("Deployment/storefront", "no-graceful-stop")}


@pytest.fixture
def shop(tmp_path):
    return shutil.copytree(EXAMPLES / "shop", tmp_path / "shop")


def for_openshift(name, container, image, *writes_to):
    """What a user would have to change: a full image name, and folders that any user may write to."""
    mounts = [{"name": f"scratch-{n}", "mountPath": path} for n, path in enumerate(writes_to)]
    spec = {"containers": [{"name": container, "image": f"docker.io/library/{image}"}]}
    if mounts:
        spec["containers"][0]["volumeMounts"] = mounts
        spec["volumes"] = [{"name": mount["name"], "emptyDir": {}} for mount in mounts]
    return {"kind": "Deployment", "metadata": {"name": name}, "spec": {"template": {"spec": spec}}}


def test_under_openshifts_rules_with_only_the_role(shop, namespace, with_only_the_role, kubectl):
    names = ["project-a", "project-b"]
    for name in names:
        namespace(name, label=f"{openshift.LABEL}=true")
    override = [
        for_openshift("api", "api", "python:3.12-alpine"),
        for_openshift("redis", "redis", "redis:7-alpine", "/data"),
        for_openshift("storefront", "nginx", "nginx:1.27", "/var/cache/nginx", "/run"),
    ]
    (shop / "seatrial.yaml").write_text(yaml.safe_dump({"override": override}))
    with dns_on_5353(kubectl):
        outcome, _ = on_simulator("check", shop, *with_only_the_role(*names))
    assert set(outcome.findings) - BY_CHANCE == USUAL | ON_LINKS
    assert any("network-loss" in line and "restricted-v2" in line for line in outcome.record.unsupported)


def test_in_a_mesh(shop, namespace, lab):
    """The lab is named as any cluster is, so that the canary tests the fence from behind its proxy."""
    namespace("mesh", label=f"{mesh.LABEL}=all")
    cluster = ["--kubeconfig", lab.kubeconfig, "--context", lab.context, "--labels-from", "mesh"]
    quick = ["--only", "api,storefront", "--faults", "crash,rolling-restart"]
    outcome, _ = on_simulator("check", shop, *cluster, *quick)
    assert set(outcome.findings) - BY_CHANCE == {one for one in USUAL if one[0] != "Deployment/redis"}
