"""What an edit of the settings may change while a server runs."""

import pytest
import yaml

from seatrial.app.mcp.pinned import PinnedSettings
from seatrial.app.spec import RunSpec
from seatrial.core.errors import InputError
from tests.systems import EXAMPLES

JOURNEYS = {"journeys": {"page": {"service": "web", "steps": [{"path": "/"}]}}}


def read(folder, settings, **flags):
    (folder / "seatrial.yaml").write_text(yaml.safe_dump(settings))
    return PinnedSettings.read(RunSpec(command="run", source=folder, **flags))


@pytest.mark.parametrize(
    "edit",
    [
        {"lab": True},
        {"context": "production"},
        {"namespace": "shop"},
        {"allow_egress": True},
        {"allowed_destinations": [{"cidr": "192.0.2.0/24"}]},
        {"allow_node_faults": True},
        {"copy_secret": "shop/db"},
        {"labels_from": "kube-system"},
        {"override": [{"kind": "Deployment"}]},
        {"budgets": {"sudden": {"outage": 60}}},
        {"workloads": {"web": {"accept": {"single-replica": "fine"}}}},
        {"workloads": {"web": {"source": ".."}}},
        {"builds": {"web": {"context": ".."}}},
        {"agents": {"command": ["true"], "tasks": [{"input": "hello", "expect": {"contains": ["hello"]}}]}},
    ],
    ids=lambda edit: next(iter(edit)),
)
def test_a_setting_of_where_and_how_far_is_fixed(tmp_path, monkeypatch, edit):
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "none"))
    pinned = read(tmp_path, {})
    with pytest.raises(InputError, match=rf"after the server started: [\w, ]*{next(iter(edit))}"):
        pinned.check_for_a_run(read(tmp_path, edit))


def test_journeys_may_change_between_runs_and_a_flag_outranks_the_file(tmp_path):
    pinned = read(tmp_path, {}, lab=True)
    now = read(tmp_path, JOURNEYS | {"context": "production"}, lab=True, only=("web",))
    assert pinned.changed_in(now) == ["journeys"]
    pinned.check_for_a_run(now)


def test_the_contents_of_an_override_are_fixed(tmp_path):
    (tmp_path / "extra.yaml").write_text("kind: Deployment\n")
    pinned = read(tmp_path, {"override": "extra.yaml"})
    (tmp_path / "extra.yaml").write_text("kind: NetworkPolicy\n")
    assert pinned.changed_in(read(tmp_path, {"override": "extra.yaml"})) == ["override"]


def test_a_context_must_lead_to_the_same_server_but_its_token_may_be_renewed(tmp_path):
    def with_kubeconfig(server, token):
        kubeconfig = {
            "contexts": [{"name": "staging", "context": {"cluster": "one", "user": "me"}}],
            "clusters": [{"name": "one", "cluster": {"server": server}}],
            "users": [{"name": "me", "user": {"token": token}}],
        }
        (tmp_path / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
        return read(tmp_path, {}, context="staging", kubeconfig=tmp_path / "kubeconfig")

    pinned = with_kubeconfig("https://staging.invalid", "old")
    assert pinned.changed_in(with_kubeconfig("https://staging.invalid", "new")) == []
    assert pinned.changed_in(with_kubeconfig("https://production.invalid", "old")) == ["context"]


def test_the_tasks_of_an_agent_app_are_fixed(tmp_path):
    settings = yaml.safe_load((EXAMPLES / "support/seatrial.yaml").read_text())
    pinned = read(tmp_path, settings)
    settings["agents"]["tasks"].pop()
    assert pinned.changed_in(read(tmp_path, settings)) == ["agents"]


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({}, "journeys.page"),
        ({"journeys": {"page": {"service": "web", "steps": [{"path": "/health"}]}}}, "journeys.page"),
        (JOURNEYS | {"services": {"db": {"optional": True}}}, "services.db.optional"),
        (
            {"journeys": JOURNEYS["journeys"] | {"new": JOURNEYS["journeys"]["page"] | {"optional": ["db"]}}},
            "journeys.new.optional",
        ),
    ],
)
def test_the_users_journeys_stay_and_nothing_becomes_optional(tmp_path, edit, words):
    pinned = read(tmp_path, JOURNEYS)
    with pytest.raises(InputError, match=f"after the server started: {words}"):
        pinned.check_for_a_run(read(tmp_path, edit))


def test_the_contents_of_a_script_are_fixed(tmp_path):
    settings = {"scripts": [{"file": "check.py", "service": "web"}]}
    (tmp_path / "check.py").write_text("def check():\n    assert visit()\n")
    pinned = read(tmp_path, settings)
    (tmp_path / "check.py").write_text("def check():\n    pass\n")
    assert pinned.changed_in(read(tmp_path, settings)) == ["scripts"]
