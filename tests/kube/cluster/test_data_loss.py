"""The check `data-loss`, on stores whose folder the container's own shell may not write to."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from seatrial.kube.cluster.injectors.scripts import exec_helper
from tests.commands import on_lab, on_simulator
from tests.systems import RESTRICTED, service, thing, workload, write

linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@pytest.fixture
def store(tmp_path, monkeypatch):
    """A process that stands for a container's, and the order that finds it."""
    (tmp_path / "data").mkdir()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, cwd=tmp_path) as process:
        found = {Path(f"/proc/{process.pid}"): [os.getuid(), os.getgid()]}
        monkeypatch.setattr(exec_helper, "processes", lambda _: found)
        yield process


async def mark(action, folder):
    return await exec_helper.mark({"action": action, "folder": str(folder), "name": ".mark"})


@linux
async def test_a_mark_is_left_and_found_through_the_stores_process(store, tmp_path):
    assert [await mark("read", "data"), await mark("read", "absent")] == ["lost", "lost"]
    assert await mark("write", tmp_path / "data") == "written"
    assert [await mark("read", "data"), (tmp_path / "data/.mark").exists()] == ["kept", True]


@linux
async def test_what_cannot_be_seen_is_not_taken_for_lost(store, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "data")
    with pytest.raises(OSError, match="link is a symbolic link"):
        await mark("read", "link")
    store.communicate()
    with pytest.raises(OSError, match="No such file"):
        await mark("read", "data")


def redis(name, **changes):
    """It starts as root with just enough capabilities to hand its folder to another user, and become it."""
    capabilities = {"drop": ["all"], "add": ["CHOWN", "SETGID", "SETUID"]}
    container = {
        "image": "redis:alpine",
        "ports": [{"name": "redis", "containerPort": 6379}],
        "securityContext": {"capabilities": capabilities, "readOnlyRootFilesystem": True},
    }
    return [workload(name, **container | changes), service(name, port={"port": 6379})]


@pytest.mark.slow
@pytest.mark.usefixtures("lab")
def test_a_folder_that_only_the_store_may_write_to(tmp_path):
    size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Mi"}}}
    chmod = {"name": "chmod", "image": "busybox", "command": ["chmod", "755", "/data"]}
    mounts = {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    pod = {
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
        "initContainers": [chmod | mounts],
    }
    objects = [
        *redis("loses"),
        *redis("keeps", pod=pod, **mounts),
        thing("PersistentVolumeClaim", "data", spec=size),
    ]
    app = write(tmp_path / "app", *objects, config={"copies": 1})
    outcome, _ = on_lab("check", app, "--faults", "data-loss", "--trials", 1)
    assert {(trial.scenario.split()[0], trial.verdict) for trial in outcome.record.trials} == {
        ("Deployment/loses", "broken"),
        ("Deployment/keeps", "held"),
    }
    assert outcome.findings == {("Deployment/loses", "data-loss"): "open"}


@pytest.mark.slow
def test_claims_are_proven_and_removed_with_only_the_role(tmp_path, namespace, with_only_the_role, kubectl):
    """The quota has room for no claim that an earlier trial left behind."""
    namespace("stores", thing("ResourceQuota", "two", spec={"hard": {"persistentvolumeclaims": "2"}}))
    on_empty_dir = {
        "image": "redis:7",
        "securityContext": RESTRICTED,
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        "pod": {"volumes": [{"name": "data", "emptyDir": {}}]},
    }
    objects = [*redis("queue", **on_empty_dir), *redis("jobs", kind="StatefulSet", **on_empty_dir)]
    app = write(tmp_path / "app", *objects, config={"copies": 1})
    outcome, _ = on_simulator("run", app, *with_only_the_role("stores"), "--faults", "data-loss")
    assert outcome.findings["Deployment/queue", "data-loss"] == "fixed"
    assert outcome.findings["StatefulSet/jobs", "data-loss"] == "fixed"
    assert not kubectl("-n", "stores", "get", "persistentvolumeclaims", "-o", "name")
