"""The harness of the benchmark of repairs: the relay, the kept exchanges and the score."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import openai
import pytest

from benchmarks.llm.endpoint import KEY, serve
from benchmarks.llm.scripted import diligent
from benchmarks.programs.cases import CASES
from benchmarks.repairs import __main__ as command
from benchmarks.repairs import kept
from benchmarks.repairs.relay import Relay, mark_over, open_spool
from benchmarks.repairs.runs import CaseRun, neutral_names
from benchmarks.repairs.score import Score, score, table
from benchmarks.repairs.transcript import rendered
from seatrial.core.finding import Finding, Repair
from seatrial.core.record import Record
from seatrial.llm.exchange_log import saved_exchanges
from tests.commands import seatrial
from tests.systems import ROOT

CASE = CASES[0]
OPENING = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "First question"}]


@pytest.fixture
def answer(tmp_path):
    open_spool(tmp_path / "spool", ["p01"])

    def run(*words, said=""):
        # With -I -S, it has only the standard library.
        line = [sys.executable, "-I", "-S", tmp_path / "spool/answer", *words]
        return subprocess.run(line, input=said, capture_output=True, text=True, timeout=60)

    return run


@pytest.fixture
def ask(tmp_path, answer):
    relay = Relay(tmp_path / "spool/p01", CaseRun(CASE, tmp_path / "out/p01").hide_paths, [CASE.name])
    with ThreadPoolExecutor() as pool, serve(relay) as endpoint, closing(relay):
        client = openai.OpenAI(base_url=f"{endpoint.url}/v1", api_key=KEY, max_retries=0)
        create = client.chat.completions.create
        yield lambda turns, **more: pool.submit(create, model="relay", messages=turns, **more)


def test_a_conversation_goes_through_the_spool_and_each_turn_is_shown_once(tmp_path, ask, answer):
    assert answer("next", "p01", "--wait", "0").returncode == 3
    schema = {"type": "json_schema", "json_schema": {"name": "answer", "schema": {"required": ["colour"]}}}
    first = ask(OPENING, response_format=schema)
    shown = answer("next", "p01").stdout
    assert all(text in shown for text in ("Be brief.", "First question", "colour"))
    answer("reply", "p01", "--wait", "0", said='{"colour": "red"}\n')
    assert json.loads(first.result().choices[0].message.content) == {"colour": "red"}

    more = [{"role": "assistant", "content": "red"}, {"role": "user", "content": f"See {tmp_path}/out/p01/a"}]
    ask(OPENING + more, response_format=schema)
    shown = answer("next", "p01").stdout
    assert shown.endswith("=== user\nSee ./a\n")
    assert not any(text in shown for text in ("Be brief.", "First question", "colour", "red"))
    assert "First question" in answer("next", "p01", "--whole").stdout
    assert not any(str(tmp_path) in file.read_text() for file in (tmp_path / "spool/p01").iterdir())

    mark_over(tmp_path / "spool/p01")
    assert "The run is over" in answer("reply", "p01", said="late").stdout


def test_an_answer_can_call_tools_and_then_sees_only_their_results(ask, answer):
    tools = [{"type": "function", "function": {"name": "read_source", "parameters": {}}}]
    first = ask(OPENING, tools=tools)
    assert all(text in answer("next", "p01").stdout for text in ("read_source", '{"tool_calls": ['))
    calls = {"tool_calls": [{"name": "read_source", "arguments": {"file": "app.py"}}]}
    answer("reply", "p01", "--wait", "0", said=json.dumps(calls))
    said = first.result().choices[0].message
    (call,) = said.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == ("read_source", {"file": "app.py"})
    ask([*OPENING, said, {"role": "tool", "tool_call_id": call.id, "content": "import os"}], tools=tools)
    shown = answer("next", "p01").stdout
    assert shown.endswith(f"=== tool {call.id}\nimport os\n") and "read_source" not in shown


def test_a_request_that_the_sdk_sends_again_is_answered_once(tmp_path, ask, answer):
    both = [ask(OPENING), ask(OPENING)]
    answer("next", "p01")
    answer("reply", "p01", "--wait", "0", said="once")
    assert [one.result().choices[0].message.content for one in both] == ["once", "once"]
    assert len(list(tmp_path.glob("spool/p01/*.request"))) == 1


def test_a_request_that_names_a_case_never_reaches_the_spool(tmp_path, ask):
    with pytest.raises(openai.APIStatusError, match="must not see"):
        ask([{"role": "user", "content": f"in {CASE.name}/app.py"}]).result()
    assert not list((tmp_path / "spool/p01").iterdir())


def test_an_answer_needs_a_run_a_request_that_was_seen_and_some_text(tmp_path, answer):
    (tmp_path / "spool/p01/0001.request").write_text("A question")
    assert "no run is named" in answer("next", "..").stderr
    assert "no request that you have seen" in answer("reply", "p01", said="blind").stderr
    answer("next", "p01")
    assert "standard input" in answer("reply", "p01").stderr
    assert not list(tmp_path.glob("spool/p01/*.reply"))


def test_turns_that_were_rewritten_and_tools_that_were_withdrawn_are_shown():
    said = {"role": "assistant", "content": "Look"}
    earlier = {"messages": [*OPENING, said, {"role": "user", "content": "Long"}], "tools": [{"name": "read"}]}
    shown = rendered({"messages": [*OPENING, said, {"role": "user", "content": "Short"}]}, earlier)
    assert "first 3 turns" in shown and shown.endswith("=== tools\nnull\n\n=== user\nShort")


@pytest.mark.slow
def test_kept_exchanges_replay_with_no_provider(tmp_path, monkeypatch):
    app, run = shutil.copytree(ROOT / "examples/nginx", tmp_path / "app"), tmp_path / "run"
    flags = ["run", app, "--assume", "worst", "--json", "--out"]
    with serve(diligent) as endpoint:
        for name, value in endpoint.environment.items():
            monkeypatch.setenv(name, value)
        first = seatrial(*flags, run, "--llm", "openai-chat:scripted").record
    kept.keep(run, tmp_path / "kept.yaml", Score(), "", str)
    restored = kept.restore(tmp_path / "kept.yaml", tmp_path / "restored")
    assert saved_exchanges(restored) == saved_exchanges(run)
    again = seatrial(*flags, tmp_path / "again", "--replay", restored).record
    assert again.repairs == first.repairs and {one.proposed_by for one in again.repairs} == {"llm"}


@pytest.mark.parametrize(
    ("cause", "status", "found", "proven_by"),
    [
        (CASE.cause, "fixed", True, "llm"),
        (CASE.cause, "open", True, ""),
        (CASE.cause, "suspected", False, ""),
        ("single-replica", "fixed", False, ""),
    ],
)
def test_only_the_cases_own_finding_counts(cause, status, found, proven_by):
    finding = Finding(subject=CASE.subject, cause=cause, status=status, explanation="", advice="")
    repairs = [
        Repair(kind="source", target=CASE.subject, summary="", cost="", proposed_by="llm"),
        Repair(kind="replicas", target="Deployment/other", summary="", cost=""),
    ]
    record = Record(evidence="lab", command="run", source="", workloads=[], state="done")
    record.findings, record.repairs = [finding], repairs
    result = score(CASE, record, "--- a/x\n+++ b/x\n@@ -1 +1,2 @@\n-a\n+b\n+c\n", 1)
    assert result == Score(found=found, proven_by=proven_by, added=2, removed=1)
    assert f"{int(bool(proven_by))} of 2" in table({"one": result, "other": Score()}).splitlines()[-1]


def test_the_seed_decides_the_neutral_names():
    assert neutral_names(1) == neutral_names(1) != neutral_names(2)
    assert sorted(case.name for case in neutral_names(1).values()) == sorted(case.name for case in CASES)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--out out p99", "no such case: p99"),
        ("--out repository/out", "is in a Git repository"),
        ("--out out --relay out/spool", "may lie in the other"),
        ("--out out --replay nowhere", "has no exchanges for"),
        ("--out taken", "holds runs of relay"),
    ],
)
def test_arguments_that_would_spoil_the_result_are_refused(tmp_path, monkeypatch, capsys, words, reason):
    (tmp_path / "repository/.git").mkdir(parents=True)
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken/benchmark.json").write_text('{"way": "relay", "seed": 0}')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["repairs", "--report", *words.split()])
    with pytest.raises(SystemExit):
        command.main()
    assert reason in capsys.readouterr().err
