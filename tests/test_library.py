"""The Python API, and the pytest plugin."""

import signal
import subprocess
import sys

import pytest

import seatrial
from seatrial.app.execute import execute
from seatrial.app.spec import RunSpec
from seatrial.cli.output import TerminalObserver
from seatrial.lab import control, progress
from tests.agents.apps import quick_relay
from tests.systems import EXAMPLES, sound, write


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch, request):
    if "pytester" not in request.fixturenames:
        monkeypatch.chdir(tmp_path)


def test_it_repairs_in_silence_and_the_repair_then_holds(tmp_path, capfd):
    app, handler = write(tmp_path / "app", *sound(replicas=1)), signal.getsignal(signal.SIGTERM)
    result = seatrial.run(app, write=True, faults=["crash"])
    assert (result.held, result.evidence, "+  replicas: 2" in result.patch) == (False, "model", True)
    assert [(f.subject, f.cause, f.status) for f in result.findings] == [
        ("Deployment/web", "single-replica", "fixed")
    ]
    assert {(t.repaired, t.verdict) for t in result.trials} == {(False, "broken"), (True, "held")}
    assert result.report.is_file() and seatrial.load(result.folder) == result
    assert seatrial.check(str(app), plan=result.folder / "plan.yaml").held
    assert capfd.readouterr() == ("", "") and signal.getsignal(signal.SIGTERM) == handler
    assert (tmp_path / "seatrial-runs/.gitignore").read_text() == "*\n"


@pytest.fixture
def lab_that_speaks_and_fails(monkeypatch):
    def start(state):
        progress.say("Starting the lab")
        with progress.bar("Building the lab's images", 1) as advance:
            advance(1)
        raise seatrial.SeatrialError("no lab in this test")

    monkeypatch.setenv("SEATRIAL_LAB_DIR", "absent")
    monkeypatch.setattr(control, "_start", start)


def test_only_the_command_line_shows_the_labs_start(tmp_path, capfd, lab_that_speaks_and_fails):
    app = write(tmp_path / "app", *sound())
    with pytest.raises(seatrial.SeatrialError, match="no lab in this test"):
        seatrial.check(app, lab=True)
    assert capfd.readouterr() == ("", "")
    with pytest.raises(seatrial.SeatrialError, match="no lab in this test"):
        execute(RunSpec(command="check", source=app, lab=True), TerminalObserver())
    assert "Starting the lab\nBuilding the lab's images\n" in capfd.readouterr().err


def test_it_starts_a_real_lab_in_silence(lab_can_run, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("SEATRIAL_LAB_DIR", str(tmp_path / "lab"))
    app = write(tmp_path / "app", *sound(replicas=1), config={"pull": False, "copies": 1})
    result = seatrial.check(app, lab=True, faults=["crash"])
    assert (result.evidence, bool(result.trials)) == ("lab", True)
    assert capfd.readouterr() == ("", "") and not control.running()


async def test_it_runs_an_agent_app_from_inside_an_event_loop(tmp_path):
    result = seatrial.check(quick_relay(tmp_path), faults=["changed-number"], only=["reader"])
    assert [(f.subject, f.fails_a_check) for f in result.findings] == [("Agent/reader", True)]


def test_what_is_undecided_has_not_held(tmp_path):
    result = seatrial.check(EXAMPLES / "shop", max_time=1e-6)
    assert not result.held and result.undecided


def test_bad_input_is_an_error_that_says_what_to_do(tmp_path):
    with pytest.raises(seatrial.InputError, match="did you mean crash"):
        seatrial.check(EXAMPLES / "shop", faults=["crsh"])
    with pytest.raises(TypeError, match="did you mean faults"):
        seatrial.check(EXAMPLES / "shop", fault=["crash"])
    with pytest.raises(AttributeError):
        seatrial.execute  # noqa: B018


def test_a_users_type_checker_sees_the_api(tmp_path):
    (tmp_path / "use.py").write_text(
        "import seatrial\nfrom seatrial import extend\n"
        "ok: bool = seatrial.check('.', only=['a']).held\n"
        "seatrial.run('.', seed='1')\n"
        "@extend.agent_check()\ndef wrong(answer: str) -> bool: return True\n"
        "@seatrial.tool(deadline=1)\ndef price(order: int) -> str: return ''\n"
        "price('17')\n"
    )
    said = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "use.py"], capture_output=True, text=True
    ).stdout
    assert [line.split(":")[1] for line in said.splitlines() if ": error:" in line] == ["4", "5", "9"]


def test_the_plugin_runs_a_saved_plan(pytester):
    write(pytester.path / "sound", *sound())
    seatrial.check(write(pytester.path / "weak", *sound(replicas=1)), out=pytester.path / "saved")
    pytester.makepyfile(
        """
        def test_sound(seatrial_check): assert seatrial_check("sound", plan="saved/plan.yaml").trials
        def test_weak(seatrial_check): seatrial_check("weak", plan="saved/plan.yaml")
        def test_undecided(seatrial_check): seatrial_check("sound", max_time=1e-6)
        """
    )
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(
        ["Deployment/web single-replica: It has one replica*", "Report: *", "Undecided: *"]
    )


def test_the_plugin_puts_an_agents_test_under_a_fault(pytester):
    pytester.makepyfile(script='def reply(system, turns, tools): return "It costs 42 dollars."')
    pytester.makepyfile(
        """
        import http.server, os, threading, urllib.error, urllib.request
        import anthropic, openai, pytest

        def ask(**options):
            reply = openai.OpenAI(**options).chat.completions.create(model="m", messages=[{"role": "user", "content": "?"}])
            return reply.choices[0].message.content

        @pytest.mark.seatrial_fault("server-error", times=1, scripted_model="script.py")
        def test_that_retries(): assert "42" in ask()

        @pytest.mark.seatrial_fault("changed-number", scripted_model="script.py")
        def test_that_believes(): assert "42" in ask()

        @pytest.mark.seatrial_fault("server-error", at=5, scripted_model="script.py")
        def test_that_never_meets_it(): assert "42" in ask()

        def test_in_a_block(seatrial_fault):
            with seatrial_fault("quota", scripted_model="script.py") as landings, pytest.raises(anthropic.APIError):
                anthropic.Anthropic(max_retries=0).messages.create(model="m", max_tokens=9, messages=[{"role": "user", "content": "?"}])
            assert len(landings) == 1 and "OPENAI_BASE_URL" not in os.environ

        def test_a_tool(seatrial_fault, monkeypatch):
            server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
            threading.Thread(target=server.serve_forever, daemon=True).start()
            monkeypatch.setenv("SHOP_URL", f"http://127.0.0.1:{server.server_port}/script.py")
            with seatrial_fault("tool-error", tools=["SHOP_URL"], scripted_model="script.py"):
                with pytest.raises(urllib.error.HTTPError): urllib.request.urlopen(os.environ["SHOP_URL"])
                assert b"42 dollars" in urllib.request.urlopen(os.environ["SHOP_URL"]).read()

        @pytest.mark.seatrial_fault("server-eror")
        def test_misspelt(): pass
        """
    )
    result = pytester.runpytest_subprocess("--strict-markers")
    result.assert_outcomes(passed=3, failed=3)
    result.stdout.fnmatch_lines(
        ["*Under the fault changed-number, which landed*", "*never landed*", "*did you mean server-error*"]
    )
