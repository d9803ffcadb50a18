"""Which edits of source may be tried, and the patch that they make."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seatrial.app.kube.prepared import prepare_manifests
from seatrial.app.silent import NoPrompts
from seatrial.app.spec import RunSpec
from seatrial.core.errors import InputError
from seatrial.core.finding import Repair
from seatrial.kube.cluster.source.deployer import SourceDeployer
from seatrial.kube.delivery import ManifestWorkspace
from seatrial.kube.repairs.catalogue import by_changed_workload, repaired
from seatrial.kube.repairs.limits import check_repairs
from seatrial.kube.source.edits import SourceEdit, applied
from tests.kube.source.shop import API, FALLBACK, SETTINGS, TIMEOUT, edit, write_shop

REPLICAS = Repair(kind="replicas", target=API, params={"count": 2}, summary="add a pod", cost="a pod")


def system_in(folder, **flags):
    spec = RunSpec(command="check", source=folder, out=folder / "unused", **{"lab": True} | flags)
    return prepare_manifests(spec, folder, NoPrompts()).system


@pytest.fixture
def shop(tmp_path):
    return write_shop(tmp_path / "shop")


@pytest.mark.parametrize(
    ("file", "old", "words"),
    [
        ("seatrial.yaml", "/amount: 100", "outside the source"),
        ("api/tests/test_api.py", "120", "belongs to the app's tests"),
        ("api/conftest.py", "", "belongs to the app's tests"),
        ("api/unittest.py", "", "belongs to the app's tests"),
        ("../outside.py", "", "outside the source"),
        ("api/../../outside.py", "", "outside the source"),
        ("/etc/hosts", "", "outside the source"),
        ("api/link/kept.py", "", "outside the source"),
        ("api/api.py\0", "", "outside the source"),
        ("api/Dockerfile", "python:3.12-slim", "how the image is built"),
        ("api/.env", "KEY", "not a file of source"),
        ("api/.git/hooks/pre-commit", "", "not a file of source"),
        ("api/api.py/below.py", "", "not a file of source"),
        ("api/api.py", "import", "more than once"),
        ("api/api.py", "no such text", "does not have the text"),
        ("api/api.py", "", "exists, so `old`"),
        ("api/new.py", "text", "does not exist"),
        ("api/api.py", "def with_tax", "invalid syntax"),
    ],
)
def test_an_edit_is_refused_with_its_reason(shop, file, old, words):
    (shop / "api/link").symlink_to(shop.parent)
    (shop / "api/.env").write_text("KEY=1\n")
    with pytest.raises(InputError, match=words):
        check_repairs(system_in(shop), API, [edit(old, "x = 1", file)])


@pytest.mark.parametrize(
    ("file", "old"), [("seatrial.yaml", "/amount: 100"), ("check.py", "pass"), ("app.yaml", "api.py")]
)
def test_journeys_checks_and_manifests_are_not_source_even_in_its_folder(tmp_path, file, old):
    whole = {"api": {"source": {"path": ".", "in_image": "/app"}}}
    shop = write_shop(
        tmp_path / "shop", builds={}, workloads=whole, scripts=[{"file": "check.py", "service": "api"}]
    )
    (shop / "check.py").write_text("def check():\n    pass\n")
    system = system_in(shop)
    assert file not in system.sources.texts
    with pytest.raises(InputError, match="it holds journeys, checks, settings or manifests"):
        check_repairs(system, API, [edit(old, "0", file)])


def test_an_edit_cannot_recognise_the_test(shop):
    with pytest.raises(InputError, match="behave differently under test"):
        check_repairs(
            system_in(shop), API, [edit("import os\n", "import os\nQUIET = 'SEATRIAL' in os.environ\n")]
        )


def test_source_of_a_workload_with_no_part_in_the_finding_stays(shop):
    system, change = system_in(shop), edit('"stars": 47', '"stars": 5', "store/store.py")
    with pytest.raises(InputError, match="has no part in these findings"):
        check_repairs(system, API, [change])
    system.add_call(system.workloads[API], system.services["Service/store"])
    check_repairs(system, API, [change])
    assert list(by_changed_workload(system, [change])) == ["Deployment/store", "Deployment/reviews"]


def test_the_simulator_takes_no_edit_of_source(shop):
    with pytest.raises(InputError, match="the simulator runs no programs"):
        check_repairs(system_in(shop, lab=None), API, [TIMEOUT])


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"path": "../.."}, "outside the project"),
        ({"path": "absent"}, "is not a folder"),
        ({"test": "true"}, "give `path`"),
        ({"path": "api/tests"}, "give `in_image`"),
        ({"path": "api", "how": "build"}, "a build needs the image"),
        ({"path": "api", "container": "other"}, "has none named other"),
    ],
)
def test_a_wrong_setting_names_its_cause(tmp_path, source, words):
    shop = write_shop(tmp_path / "shop", builds={}, workloads={"api": {"source": source}})
    with pytest.raises(InputError, match=f"workloads.api.source.*{words}"):
        system_in(shop)


def test_changed_files_are_mounted_where_the_dockerfile_puts_them(shop):
    system = system_in(shop)
    workload = repaired(system.workloads[API], [TIMEOUT, edit("", "LIMIT = 4\n", "api/limits.py")])
    (files,) = SourceDeployer(system.sources).apply(workload, workload.pod_spec, {})
    mounted = {one["mountPath"]: files["data"][one["subPath"]] for one in workload.main["volumeMounts"]}
    assert list(mounted) == ["/app/api.py", "/app/limits.py"]
    assert "timeout=0.4" in mounted["/app/api.py"]


def test_a_file_that_only_a_build_reads_is_not_laid_over_the_image(shop):
    system = system_in(shop)
    workload = repaired(system.workloads[API], [edit("", "redis\n", "api/requirements.txt")])
    with pytest.raises(InputError, match="a build needs --lab --build"):
        SourceDeployer(system.sources).check(workload)


@pytest.mark.parametrize("manifests", [".", "k8s"])
def test_one_patch_holds_source_and_manifests(shop, tmp_path, manifests):
    subprocess.run(["git", "init", "-q", shop], check=True)
    if manifests != ".":
        builds = {image: {"context": f"../{one['context']}"} for image, one in SETTINGS["builds"].items()}
        write_shop(shop, builds=builds)
        (shop / manifests).mkdir()
        for name in ("app.yaml", "seatrial.yaml"):
            (shop / name).rename(shop / manifests / name)
    workspace, repairs = (
        ManifestWorkspace(shop / manifests, system_in(shop / manifests)),
        [REPLICAS, TIMEOUT, FALLBACK],
    )
    (run := tmp_path / "run").mkdir()
    patches = workspace.deliver(repairs, run)
    assert workspace.patch_folder(repairs) == ("" if manifests == "." else "..")
    assert (run / patches[API]).read_bytes() == (run / "fixes.patch").read_bytes()
    subprocess.run(["git", "apply", run / "fixes.patch"], cwd=shop, check=True)
    assert "replicas: 2" in (shop / manifests / "app.yaml").read_text()
    assert "stars = None" in (shop / "api/api.py").read_text()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.data(), st.sampled_from(["\n", "\r\n"]))
def test_any_edits_apply_in_any_order_and_keep_the_line_endings(data, ending):
    lines = [f"line {number};" for number in range(8)]
    changes = data.draw(
        st.dictionaries(st.sampled_from(lines), st.sampled_from(["", "line 3;", "a\nb"]), min_size=1)
    )
    edits = data.draw(
        st.permutations([SourceEdit(file="f", old=old, new=new) for old, new in changes.items()])
    )
    wanted = "".join(f"{changes.get(line, line)}\n" for line in lines).replace("\n", ending)
    assert applied("".join(line + ending for line in lines), edits) == wanted


def test_edits_that_overlap_are_refused():
    with pytest.raises(InputError, match="two edits change the same text"):
        applied("abcd", [SourceEdit(file="f", old=old, new="x") for old in ("abc", "cd")])


@pytest.mark.parametrize(
    ("command", "tests"),
    [
        ("cd app && pytest", []),
        ("ruff check app.py && pytest --cov app", []),
        ("python -m unittest discover -s app", []),
        ("python checks.py app", ["checks.py"]),
        ("DEBUG=1 python3 -m checks", ["checks.py"]),
        ("python -m unittest checks", ["checks.py"]),
        ("./run.sh; node --test ./checks.js", ["run.sh", "checks.js"]),
    ],
)
def test_what_the_test_command_runs_is_a_test(tmp_path, command, tests):
    shop = write_shop(tmp_path / "shop", workloads={"api": {"source": {"test": command}}})
    source = system_in(shop).sources.of[API]
    assert list(filter(source.is_test, ["app.py", "checks.py", "run.sh", "checks.js"])) == tests


def test_an_edit_reaches_every_workload_that_runs_the_image(tmp_path):
    shop = write_shop(tmp_path / "shop", builds={}, workloads={"store": {"source": "store"}})
    users = system_in(shop).sources.users_of("store/store.py")
    assert [one.workload for one in users] == ["Deployment/store", "Deployment/reviews"]


def test_in_one_context_a_compiled_file_belongs_to_the_image_that_is_built_from_it(tmp_path):
    builds = {f"shop/{name}": {"dockerfile": f"{name}/Dockerfile"} for name in ("api", "store")}
    shop = write_shop(tmp_path / "shop", builds=builds)
    (shop / "api/Dockerfile").write_text("FROM python\nCOPY . /app\n")
    (shop / "store/Dockerfile").write_text("FROM golang\nCOPY . /src\nFROM scratch\nCOPY --from=0 /out /\n")
    sources = system_in(shop).sources
    assert "Deployment/store" in [one.workload for one in sources.users_of("store/main.go")]
    assert [one.workload for one in sources.users_of("api/api.py")] == [API]
