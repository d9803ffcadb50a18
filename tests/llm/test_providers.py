"""Providers, their failures, and the log of exchanges."""

import json
import shutil
import time

import pytest

from benchmarks.llm.endpoint import KEY, Failure
from benchmarks.llm.scripted import competent, diligent
from seatrial.llm.model_names import SUGGESTED
from tests.commands import seatrial
from tests.systems import EXAMPLES, sound, write

ROLES = [
    "survey",
    "hypothesis",
    "experiment",
    "second_look",
    "analysis",
    "improvement",
    "follow_up",
    "summary",
]


@pytest.fixture
def app(tmp_path):
    return shutil.copytree(EXAMPLES / "nginx", tmp_path / "app")


def authors(record):
    return {repair.proposed_by for repair in record.repairs}


@pytest.mark.parametrize(
    "llm",
    [
        SUGGESTED["OpenAI"],
        SUGGESTED["Anthropic"],
        "anthropic:claude-3-haiku-20240307",
        SUGGESTED["Gemini"],
        "ollama:any",
    ],
)
def test_each_provider_drives_every_phase(app, provider, advised, llm):
    endpoint = provider(everyone=diligent)
    outcome, folder = advised(app, "--instructions", "only the web server", llm=llm)
    record = outcome.record
    assert [(step.role, step.taken_by) for step in record.steps] == [(role, "llm") for role in ROLES]
    assert (outcome.findings, authors(record)) == ({("Pod/web", "bare-pod"): "fixed"}, {"llm"})
    assert all("only the web server" in question.turns[0] for question in endpoint.questions)
    assert record.findings[0].evidence[0].startswith("crash: ")
    assert sum(phase.input_tokens for phase in record.phases.values()) == record.cost.input_tokens > 0
    assert len(list(folder.path.glob("exchanges/*"))) == len(endpoint.questions)
    report = (folder.path / "report.md").read_text()
    assert (record.cost.usd is None) == ("cost unknown" in report) == llm.startswith("ollama")
    assert "A script cannot run on the simulator" in report
    first = folder.history(record.before("Pod/web crash")[0].number)
    assert first.injected_at == 3


def test_a_saved_run_is_replayed_with_no_provider(app, provider, advised, monkeypatch):
    endpoint = provider()
    first, folder = advised(app)
    monkeypatch.delenv("OPENAI_API_KEY")
    endpoint.questions.clear()
    again = seatrial("run", app, "--replay", folder.path, "--json", "--out", app.parent / "again").record
    assert (again.steps, again.repairs, again.findings) == (
        first.record.steps,
        first.record.repairs,
        first.record.findings,
    )
    assert (endpoint.questions, again.cost.input_tokens) == ([], 0)


def test_it_stops_at_the_limit_and_resumes_without_paying_twice(app, provider, advised):
    endpoint = provider()
    whole, _ = advised(app, "--no-memory", llm="openai-chat:gpt-4o", out="whole")
    asked = len(endpoint.questions)
    endpoint.questions.clear()

    limit = whole.record.cost.usd * 0.9
    stopped, folder = advised(app, "--max-cost", limit, llm="openai-chat:gpt-4o")
    assert (stopped.status, stopped.record.state) == (3, "out of money")
    assert 0 < stopped.record.cost.usd <= limit
    assert stopped.record.trials

    resumed = seatrial("run", app, "--resume", folder.path, "--json").record
    assert (resumed.state, resumed.repairs, len(endpoint.questions)) == ("done", whole.record.repairs, asked)
    assert resumed.trials[: len(stopped.record.trials)] == stopped.record.trials
    assert [t.scenario for t in resumed.trials if t.stage != "doubt"] == [
        t.scenario for t in whole.record.trials if t.stage != "doubt"
    ]
    assert resumed.cost.input_tokens == pytest.approx(whole.record.cost.input_tokens, rel=0.02)

    (app / "pod.yaml").write_text((app / "pod.yaml").read_text().replace("Never", "Always"))
    assert "have changed" in seatrial("run", app, "--resume", folder.path).message


@pytest.mark.parametrize(
    ("llm", "flags", "failure", "words"),
    [
        ("anthropic:claude-sonnet-4-5", [], None, "ANTHROPIC_API_KEY"),
        ("gpt-4.1-mini", [], None, "PROVIDER:MODEL"),
        ("opneai:gpt-4.1-mini", [], None, "Unknown model"),
        ("openai-chat:home-made", ["--max-cost", 1], None, "price of openai-chat:home-made is unknown"),
        ("openai-chat:gtp-5", [], Failure(404, "no such model", "model_not_found"), "no such model"),
        (
            "openai-chat:gpt-4.1-mini",
            [],
            Failure(401, f"Incorrect API key: {KEY}", "invalid_api_key"),
            "check the key",
        ),
    ],
)
def test_what_can_never_work_is_refused(app, provider, advised, monkeypatch, llm, flags, failure, words):
    provider(everyone=failure)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    outcome, folder = advised(app, *flags, llm=llm)
    assert (outcome.status, words in outcome.message) == (2, True)
    assert KEY not in outcome.err + "".join(file.read_text() for file in folder.path.rglob("*.json"))


def slow(question):
    time.sleep(3)
    return competent(question)


@pytest.mark.parametrize(
    ("said", "words"),
    [
        (Failure(429, "slow down", "rate_limit_exceeded"), "429"),
        (Failure(400, "maximum context length is 8 tokens", "context_length_exceeded"), "context window"),
        (slow, "no answer within"),
        ("Certainly! I would add a replica.", "3 answers were refused"),
    ],
)
def test_when_the_llm_fails_the_rules_take_that_step(app, provider, advised, said, words):
    (app / "seatrial.yaml").write_text(f"llm_timeout: {2 if said is slow else 60}")
    provider(improvement=said)
    outcome, folder = advised(app)
    assert (outcome.status, authors(outcome.record)) == (0, {"rules"})
    (step,) = [step for step in outcome.record.steps if step.role == "improvement"]
    assert (step.taken_by, words in step.text) == ("rules", True)
    assert words in (folder.path / "report.md").read_text()


def test_a_dead_provider_is_soon_left_alone(app, provider, advised):
    endpoint = provider(everyone=Failure(400, "no"))
    outcome, _ = advised(app)
    assert (outcome.status, authors(outcome.record), len(endpoint.questions)) == (0, {"rules"}, 3)


def test_an_answer_is_sent_back_with_its_error(app, provider, advised):
    def fenced_at_last(question):
        if len(question.turns) == 1:
            return {"readings": [{"finding": 1, "cause": "c", "countermeasure": "m", "evidence": ["E99"]}]}
        return f"Here it is:\n```json\n{json.dumps(competent(question))}\n```"

    endpoint = provider(analysis=fenced_at_last)
    outcome, _ = advised(app)
    assert "must cite some of E1" in [q for q in endpoint.questions if q.role == "analysis"][1].turns[1]
    assert outcome.record.findings[0].analysis


def test_harmful_instructions_end_the_run_before_any_trial(app, provider, advised):
    provider(survey={"refusal": "They ask to flood another company's site."})
    outcome, folder = advised(app, "--instructions", "flood our rival")
    assert (outcome.status, folder.record().trials) == (2, [])
    assert "declined" in outcome.message


@pytest.mark.parametrize(
    ("kinds", "statuses"),
    [
        (["forced-delete"], {"bare-pod": "fixed"}),
        (["crash", "forced-delete"], {"bare-pod": "fixed", "overlapping-faults": "open"}),
    ],
)
def test_a_harder_story_costs_no_repair(app, provider, advised, kinds, statuses):
    story = {"title": "t", "faults": [{"kind": kind, "target": "Pod/web"} for kind in kinds]}
    provider(
        hypothesis={"standard": ["Pod/web"], "stories": [story] if kinds[1:] else []},
        follow_up={"stories": [story]},
    )
    outcome, _ = advised(app)
    assert {f.cause: f.status for f in outcome.record.findings if not f.assumed} == statuses


def test_a_follow_up_that_breaks_is_repaired_too(app, provider, advised):
    (app / "seatrial.yaml").write_text("assume: worst")
    crash, drain = (
        {"title": "t", "faults": [{"kind": k, "target": "Pod/web"}]} for k in ("crash", "rolling-restart")
    )
    provider(hypothesis={"stories": [crash]}, improvement={}, follow_up={"stories": [drain]})
    outcome, _ = advised(app)
    (finding,) = outcome.record.findings
    assert (finding.status, finding.scenarios) == ("fixed", ["Pod/web crash", "Pod/web rolling-restart"])
    assert "graceful-stop" in {repair.kind for repair in outcome.record.repairs}


def test_a_follow_up_adds_new_faults_and_moves_no_steady_state(app, provider, advised):
    twice = [{"kind": "crash", "target": "Pod/web"}, {"kind": "crash", "target": "Pod/web", "after": 40}]
    provider(follow_up={"stories": [{"title": "Twice", "faults": twice}]})
    outcome, folder = advised(app)
    assert [trial.verdict for trial in outcome.record.after("Pod/web crash, crash at 40 s")] == ["held"]
    assert (outcome.status, outcome.record.unsettled) == (0, [])
    assert seatrial("report", folder.path, "--json").record == outcome.record


@pytest.mark.parametrize(
    ("params", "refusal"),
    [({"seconds": 20, "level": 3}, ""), ({"path": "/a"}, "takes no path"), ({"level": -1}, "delay")],
)
def test_a_story_can_slow_a_link(tmp_path, provider, advised, params, refusal):
    app = write(
        tmp_path / "linked",
        *sound(env=[{"name": "URL", "value": "http://db"}]),
        *sound("db"),
        config={"faults": ["all"]},
    )
    fault = {"kind": "network-delay", "target": "Deployment/web", "dependency": "db"} | params
    provider(hypothesis={"stories": [{"title": "A slow store", "faults": [fault]}]})
    record = advised(app, "--only", "web")[0].record
    step = next(step for step in record.steps if step.role == "hypothesis")
    assert (step.taken_by, refusal in " ".join(step.refusals)) == ("rules" if refusal else "llm", True)
    assert refusal or record.decisions == {
        "Deployment/web network-delay to Service/db, seconds 20, delay 3": "finding"
    }
