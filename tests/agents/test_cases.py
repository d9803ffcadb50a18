"""The shared cases of agent apps that an earlier release got wrong."""

import shutil

import pytest

from tests.agents.apps import try_app
from tests.commands import seatrial
from tests.systems import CORPUS

CASES = CORPUS.parent / "cases/agents"
pytestmark = pytest.mark.skipif(not CASES.is_dir(), reason="the shared cases are absent")


@pytest.mark.parametrize(
    ("case", "faults", "finding"),
    [
        ("reworded-effect", "lost-reply", ("Tool/POST /refunds", "repeated-effect")),
        ("tool-raises", "tool-error", ("Tool/track", "no-retry")),
        ("nested-output", "wrong-arguments", ("Agent/extractor", "unchecked-arguments")),
        ("random-id", "changed-number", ("Agent/clerk", "unchecked-figure")),
    ],
)
def test_the_failure_is_found_and_replays(tmp_path, case, faults, finding):
    done, _ = try_app("check", shutil.copytree(CASES / case, tmp_path / case), faults)
    assert done.findings == {finding: "open"}
    assert done.record.cases, done.record.notes


@pytest.mark.slow
def test_a_server_that_never_gets_its_mcp_session_back_is_found_and_the_run_goes_on(tmp_path):
    done, _ = try_app(
        "check", shutil.copytree(CASES / "mcp-session", tmp_path / "app"), "dead-server,tool-error"
    )
    assert done.findings == {("Tool/track", "stays-broken"): "open"}
    assert done.record.decisions["Tool/track tool-error"] == "clear"


def test_agents_behind_one_preamble_are_told_apart(tmp_path):
    done = seatrial("survey", shutil.copytree(CASES / "shared-preamble", tmp_path / "app"))
    assert all(f"Agent/{name}" in done.out for name in ("triage", "billing", "agent"))


def test_the_survey_shows_why_the_server_fails(tmp_path):
    done = seatrial("survey", shutil.copytree(CASES / "server-traceback", tmp_path / "app"))
    assert "KeyError: 'THE_REAL_CAUSE'" in done.err and "OPENAI_BASE_URL" not in done.err
