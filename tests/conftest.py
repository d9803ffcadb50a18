"""What every test may use: the lab, shared by the whole run, and a repeatable Hypothesis."""

import os
import subprocess
from collections.abc import Callable, Iterator

import pytest
from hypothesis import settings

from seatrial.lab import control

settings.register_profile("repeatable", derandomize=True, deadline=None)
settings.load_profile("repeatable")


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if "lab_can_run" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.lab)
        if item.get_closest_marker("safety") and item.get_closest_marker("slow"):
            raise pytest.UsageError(f"{item.nodeid} tests safety, so it may not be marked slow")


@pytest.fixture(scope="session")
def lab_can_run() -> None:
    if reason := control.why_unavailable():
        if os.environ.get("CI"):
            pytest.fail(f"In CI the lab's tests must run, but {reason}.", pytrace=False)
        pytest.skip(reason)


@pytest.fixture(scope="session")
def lab(lab_can_run: None, tmp_path_factory: pytest.TempPathFactory) -> Iterator[control.Access]:
    """A lab of this run's own, or the one in SEATRIAL_LAB_DIR if that is set."""
    with pytest.MonkeyPatch.context() as patch:
        if not os.environ.get("SEATRIAL_LAB_DIR"):
            patch.setenv("SEATRIAL_LAB_DIR", str(tmp_path_factory.mktemp("lab") / "state"))
        patch.setenv("SEATRIAL_LAB_PULL", "0")
        with control.borrowed(images=(), archives=(), pull=False) as access:
            yield access


@pytest.fixture(scope="session")
def kubectl(lab: control.Access, tmp_path_factory: pytest.TempPathFactory) -> Callable[..., str]:
    """Runs kubectl against the lab and returns its output: `kubectl("apply", "-f-", stdin=text)`.

    A failure raises AssertionError with kubectl's message, unless `check=False`.
    """
    from seatrial.lab.artifacts import programs

    program = programs.binaries() / "kubectl"
    command = [program, f"--kubeconfig={lab.kubeconfig}", f"--cache-dir={tmp_path_factory.mktemp('kubectl')}"]

    def run(*arguments: str, stdin: str = "", check: bool = True) -> str:
        done = subprocess.run(
            [*command, *arguments], input=stdin, capture_output=True, text=True, timeout=600
        )
        assert not (check and done.returncode), f"kubectl {' '.join(arguments)}: {done.stderr}"
        return done.stdout

    return run


@pytest.fixture(autouse=True, scope="module")
def state_folder_of_the_module(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    """For the runs of fixtures that outlast a test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEATRIAL_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True, scope="session")
def state_folder_of_the_session(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEATRIAL_STATE", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> None:
    """Each test has its own memory, and `seatrial clean` never sees the runs of whoever is testing."""
    monkeypatch.setenv("SEATRIAL_STATE", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs this source as a package of extensions, for the commands that the test starts."""

    def as_a_package(source):
        (info := tmp_path / "site/ours-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: ours\nVersion: 1\n")
        (info / "entry_points.txt").write_text("[seatrial]\nours = ours\n")
        (info.parent / "ours.py").write_text(source)
        monkeypatch.setenv("PYTHONPATH", str(info.parent), prepend=os.pathsep)

    return as_a_package


@pytest.fixture(autouse=True)
def no_real_provider(monkeypatch):
    for name in [
        name
        for name in os.environ
        if name.startswith(
            ("OPENAI_", "ANTHROPIC_", "AZURE_", "GOOGLE_", "GEMINI_", "LANGSMITH_", "LANGCHAIN_")
        )
    ]:
        monkeypatch.delenv(name)
