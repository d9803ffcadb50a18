"""Each fault takes only its own parameters."""

import json

import pytest
import yaml

from benchmarks.llm.endpoint import serve
from benchmarks.llm.scripted import competent
from seatrial.core.errors import InputError
from seatrial.core.plan import Fault
from seatrial.investigation.stories import Story, scenarios_of
from seatrial.kube.faults.catalogue import params_of, stray_params
from seatrial.kube.planning.scenarios import PlanBuilder
from seatrial.store.run_folder import RunFolder
from tests.commands import seatrial
from tests.predictions import SimulatedSystem
from tests.systems import sound, write


def fault(kind, **params):
    return Fault(kind=kind, target="Deployment/web", params=params)


@pytest.mark.parametrize(
    ("kind", "percent"), [("network-loss", 30), ("memory-pressure", 90), ("io-error", 100)]
)
def test_a_parameter_that_is_absent_or_null_takes_the_faults_default(kind, percent):
    assert params_of(fault(kind)).percent == params_of(fault(kind, percent=None)).percent == percent


def test_another_faults_parameter_is_set_aside():
    crash = fault("crash", kbps=64, container="app")
    assert stray_params(crash) == ["kbps"]
    assert params_of(crash).model_dump(exclude_none=True) == {"container": "app"}


@pytest.mark.parametrize(
    ("params", "complaint"), [({"kbs": 64}, "unknown field.*kbps"), ({"kbps": 1}, "kbps: .*greater")]
)
def test_an_unknown_parameter_or_a_bad_value_is_refused(params, complaint):
    with pytest.raises(InputError, match=complaint):
        params_of(fault("network-bandwidth", **params))


def test_a_saved_plan_with_a_stray_parameter_runs_and_the_user_is_told(tmp_path):
    app = write(tmp_path / "app", *sound())
    first = seatrial("check", app, "--faults", "crash", "--out", tmp_path / "first")
    plan = tmp_path / "plan.yaml"
    plan.write_text((tmp_path / "first/plan.yaml").read_text().replace("params: {}", "params: {kbps: 64}"))
    again = seatrial("check", app, "--plan", plan, "--out", tmp_path / "again")
    assert again.status == first.status
    warning = "Deployment/web crash: the plan's parameter `kbps` was ignored, since crash does not take it"
    assert f"Warning: {warning}" in " ".join((again.out + again.err).split())
    record = RunFolder(tmp_path / "again").record()
    assert warning in record.notes and warning not in record.unsupported


@pytest.mark.parametrize("stray", [{"container": "web"}, {"dependency": "db"}, {"seconds": 5}])
def test_a_language_models_stray_parameter_is_sent_back(stray):
    prepared = SimulatedSystem(*sound())
    (container,) = prepared.system.workloads[prepared.target].containers
    given = {name: container["name"] if name == "container" else value for name, value in stray.items()}
    story = Story(title="t", faults=[{"kind": "graceful-delete", "target": prepared.target} | given])
    baseline = prepared.simulators.baseline([prepared.target])
    builder = PlanBuilder(prepared.system, baseline, prepared.settings)
    with pytest.raises(InputError, match=f"graceful-delete takes no {next(iter(stray))}"):
        scenarios_of([story], prepared, baseline, builder)


@pytest.mark.parametrize("stray", [{"container": "main"}, {"dependency": "db"}])
def test_a_saved_answer_with_a_stray_parameter_replays_as_it_ran(tmp_path, monkeypatch, stray):
    app, first = write(tmp_path / "app", *sound()), tmp_path / "first"
    story = {"title": "t", "faults": [{"kind": "graceful-delete", "target": "Deployment/web"} | stray]}

    def answer(question):
        return {"stories": [story]} if question.role == "hypothesis" else competent(question)

    def hypothesis_step(out, *flags):
        record = seatrial("check", app, "--json", "--out", out, *flags).record
        return next(step for step in record.steps if step.role == "hypothesis")

    with serve(answer) as endpoint:
        for name, value in endpoint.environment.items():
            monkeypatch.setenv(name, value)
        refused = hypothesis_step(first, "--llm", "openai-chat:scripted")
    assert refused.refusals[0] == f"graceful-delete takes no {next(iter(stray))}"
    assert hypothesis_step(tmp_path / "same", "--replay", first) == refused

    # A released run has no such mark, and its answer was accepted.
    for file in first.glob("exchanges/*.json"):
        saved = json.loads(file.read_text())
        del saved["strict_params"]
        file.write_text(json.dumps(saved))
    accepted = hypothesis_step(tmp_path / "released", "--replay", first)
    assert (accepted.taken_by, accepted.refusals) == ("llm", [])
    (scenario,) = yaml.safe_load((tmp_path / "released/plan.yaml").read_text())["scenarios"]
    assert scenario["fault"]["params"] == {}
