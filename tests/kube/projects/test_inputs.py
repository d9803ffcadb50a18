import json
import shutil
import stat
import subprocess
import zipfile

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from kubernetes_asyncio import client

from seatrial.core.errors import InputError
from seatrial.kube.projects import archives
from seatrial.kube.projects.changes import differences, with_value
from seatrial.kube.system import pod_schema, schema
from seatrial.kube.system.graph import System
from tests.commands import COMMAND, on_simulator, seatrial
from tests.systems import EXAMPLES, read_tree

SHOP = "\n---\n".join(file.read_text() for file in sorted((EXAMPLES / "shop").iterdir()))


def test_standard_input_and_a_zip_give_the_folders_findings(tmp_path):
    archive = shutil.make_archive(tmp_path / "shop", "zip", EXAMPLES, "shop")
    piped = subprocess.run(
        [*COMMAND, "survey", "-", "--json"], input=SHOP.encode("utf-16"), capture_output=True
    )
    surveys = [
        piped.stdout,
        seatrial("survey", archive, "--json").out,
        seatrial("survey", EXAMPLES / "shop", "--json").out,
    ]
    read = [json.loads(survey) for survey in surveys]
    assert [one["workloads"][0]["file"] for one in read] == ["manifests.yaml", "shop/api.yaml", "api.yaml"]
    for one in read:
        del one["root"]
        for part in one["workloads"]:
            del part["file"], part["line"]
    assert read[0] == read[1] == read[2]
    assert "--write needs files of your own" in seatrial("run", archive, "--write").message


def test_each_finding_has_a_patch_that_applies_alone(tmp_path):
    done, run = on_simulator("run", shutil.make_archive(tmp_path / "shop", "zip", EXAMPLES / "shop"))
    patches = {
        finding.subject: finding.patch for finding in done.record.findings if finding.status == "fixed"
    }
    assert len(set(patches.values())) == 3
    for subject, name in patches.items():
        copy = shutil.copytree(EXAMPLES / "shop", tmp_path / name)
        subprocess.run(["git", "apply", run.path / name], cwd=copy, check=True)
        workloads = System(read_tree(copy)).workloads.values()
        assert [w.subject for w in workloads if w.replicas > 1 or w.single_writer] == [subject]


def test_an_older_kubernetes_gets_no_field_that_it_lacks(tmp_path):
    source = shutil.copytree(EXAMPLES / "nginx", tmp_path / "nginx")
    done, run = on_simulator("run", source, "--assume", "worst", "--kube-version", "1.29")
    assert done.record.rejected and "sleep" not in (run.path / "fixes.patch").read_text()
    assert "--kube-version 1.29" in done.record.confirm_with
    (source / "seatrial.yaml").write_text("kube_version: 1.30")
    assert "in quotes" in seatrial("survey", source).message


@pytest.mark.parametrize(
    "name", ["../out.yaml", "/tmp/out.yaml", "a\\..\\..\\out.yaml", "C:\\out.yaml", "link"]
)
def test_a_zip_cannot_lead_outside(tmp_path, name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = stat.S_IFLNK << 16 if name == "link" else 0
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(entry, "..")
    with pytest.raises(InputError, match="leads outside the zip"):
        archives.unpacked(tmp_path / "a.zip")


def test_what_is_too_large_or_no_zip_is_refused(tmp_path, monkeypatch):
    (tmp_path / "a.zip").write_text("PK")
    with pytest.raises(InputError, match="cannot be unpacked"):
        archives.unpacked(tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.yaml", " " * 2000)
    monkeypatch.setattr(archives, "LARGEST_ARCHIVE", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        archives.unpacked(tmp_path / "a.zip")
    with (tmp_path / "huge.yaml").open("wb") as file:
        file.truncate(65 << 20)
    with pytest.raises(InputError, match="larger than 64 MB"):
        read_tree(tmp_path / "huge.yaml")


def test_what_a_controller_made_is_no_workload_of_its_own(project):
    objects = [body for body in yaml.safe_load_all(SHOP) if body]
    api = next(body for body in objects if body["kind"] == "Deployment")
    owner = {"kind": "ReplicaSet", "name": "api-1", "controller": True}
    metadata = api["spec"]["template"]["metadata"] | {"name": "api-1-x", "ownerReferences": [owner]}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": api["spec"]["template"]["spec"]}
    dump = project(
        {"dump.yaml": {"apiVersion": "v1", "kind": "List", "items": [*objects, pod | {"status": {}}]}}
    )
    assert list(System(read_tree(dump)).workloads) == list(System(read_tree(EXAMPLES / "shop")).workloads)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("replicas", "replica"), ("readinessProbe", "readiness_probe"), ("containerPort", "containerport")],
)
def test_a_misspelt_field_is_named_with_its_place(project, right, wrong):
    root = project({"all.yaml": SHOP.replace(f"{right}:", f"{wrong}:", 1)})
    (reason,) = System(read_tree(root)).tree.untried.values()
    assert reason.startswith("all.yaml:") and f"no field {wrong} (did you mean {right}?)" in reason


def test_no_real_field_of_kubernetes_is_taken_for_a_misspelling():
    models = [
        set(one.attribute_map.values()) for one in vars(client).values() if hasattr(one, "attribute_map")
    ]
    for model in (
        one
        for one in (vars(schema) | vars(pod_schema)).values()
        if isinstance(one, type) and issubclass(one, pod_schema.Schema)
    ):
        own = {field.alias for field in model.model_fields.values()}
        most = max(len(own & fields) for fields in models)
        kin = {field for fields in models if len(own & fields) == most > 0 for field in fields}
        assert not {field: meant for field in kin if (meant := pod_schema._intended_field(model, field))}


documents = st.recursive(
    st.integers(0, 2) | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@given(documents, documents)
def test_the_differences_of_two_documents_make_one_the_other(now, wanted):
    for steps, _, value in list(differences(now, wanted)):
        now = with_value(now, steps, value)
    assert json.dumps(now, sort_keys=True) == json.dumps(wanted, sort_keys=True)
