"""Our pods and containers where each namespace has a range of user ids, and short image names are refused."""

import copy
import json
from types import SimpleNamespace

import pytest
import yaml

from seatrial.kube.client.api import ApiError
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.cluster.helpers.helper_pod import HelperPod, container
from seatrial.kube.settings import Helpers
from seatrial.lab.admission.substitution import Refused
from seatrial.lab.switches import openshift
from tests.commands import on_simulator, seatrial
from tests.systems import service, sound, workload, write

PYTHON = "docker.io/library/python:3"
SERVER = "trap exit TERM; python3 -m http.server 8000 -d /tmp 2>/dev/null & wait"


def as_openshift(pod):
    try:
        openshift.constrain(pod, None, "shop")
    except Refused as refusal:
        raise ApiError(403, str(refusal)) from None


def with_a_full_quota(pod):
    as_openshift(pod)
    raise ApiError(403, "exceeded quota: small")


def refusing_our_user_and_assigning_none(pod):
    if "runAsUser" in pod["spec"]["securityContext"]:
        raise ApiError(403, "no such user")


def refusing_all(pod):
    raise ApiError(403, "no pods today")


@pytest.mark.parametrize(
    ("admit", "user"),
    [
        (lambda pod: None, 65532),
        (as_openshift, None),
        (with_a_full_quota, None),
        (refusing_our_user_and_assigning_none, 65532),
        (refusing_all, 65532),
    ],
)
async def test_a_helper_pod_names_no_user_only_where_the_cluster_assigns_one(admit, user):
    async def create(body, *, dry_run):
        admit(admitted := copy.deepcopy(body))
        return admitted

    async def visible(*_):
        return []

    spec = {"containers": [container("python", PYTHON, cpu="10m", memory="48Mi")]}
    api, metadata = SimpleNamespace(create=create, visible=visible), {"namespace": "shop", "labels": {}}
    body = await HelperPod(api, None, "probe", metadata, spec, Helpers()).body("probe")
    assert body["spec"]["securityContext"].get("runAsUser") == user


def test_a_pod_whose_image_cannot_be_inspected_is_not_waited_for():
    status = {"name": "k6", "state": {"waiting": {"reason": "ImageInspectError"}}}
    assert WatchedPod({"status": {"containerStatuses": [status]}}).hopeless


@pytest.mark.parametrize("to", ["cronjob", "chaos-mesh"])
@pytest.mark.parametrize("user", ["assigned", openshift.users_of("shop")[0], None])
def test_exported_pods_are_admitted_once_the_user_is_set(tmp_path, to, user):
    app = write(tmp_path / "app", *sound(), config={"helpers": {"user": user} if user else {}})
    if to == "cronjob":
        *_, job = yaml.safe_load_all(seatrial("export", app, "--to", to, "--image", "example/seatrial:1").out)
        pod = job["spec"]["jobTemplate"]["spec"]["template"]
    else:
        _, run = on_simulator("check", app, "--faults", "crash")
        templates = yaml.safe_load(seatrial("export", run.path, "--to", to).out)["spec"]["templates"]
        pod = {"spec": {"containers": [one["task"]["container"] for one in templates if "task" in one]}}
    if user:
        as_openshift(pod)
    else:
        with pytest.raises(ApiError, match="Invalid value: 65532"):
            as_openshift(pod)


@pytest.fixture
def tenant(switches, namespace, with_only_the_role):
    namespace("project", label=f"{openshift.LABEL}=true")
    return with_only_the_role("project")


@pytest.mark.slow
def test_every_container_that_a_fault_adds_is_admitted(tmp_path, tenant):
    doctor = json.loads(seatrial("doctor", *tenant, "--json").out)
    how = {one["fault"]: one["how"] for one in doctor["faults"]}
    assert how["network-loss"].endswith("refused by provider restricted-v2")
    program = {
        "image": PYTHON,
        "command": ["sh", "-c", SERVER],
        "ports": [{"containerPort": 8000}],
        "resources": {"limits": {"cpu": "300m", "memory": "64Mi"}},
    }
    app = write(
        tmp_path / "app",
        workload("web", env=[{"name": "DB_HOST", "value": "db"}], **program),
        workload("db", **program),
        *(service(name, port={"name": "http", "port": 8000}) for name in ("web", "db")),
    )
    faults = ["--faults", "cpu-pressure,dependency-off", "--only", "web"]
    outcome, _ = on_simulator("check", app, *tenant, *faults)
    assert outcome.record.decisions == {
        "Deployment/web cpu-pressure": "clear",
        "Deployment/web dependency-off to Service/db": "clear",
    }


@pytest.mark.slow
def test_a_helpers_short_image_name_is_reported_in_the_clusters_words(tmp_path, tenant):
    app = write(tmp_path / "app", *sound(), config={"images": {"k6": "grafana/k6:1.2.3"}})
    outcome, _ = on_simulator("check", app, *tenant)
    assert "container k6 (image grafana/k6:1.2.3) is in ImageInspectError" in outcome.message
