"""Apps and settings that must never pass."""

import shutil
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest
import yaml

from seatrial.app.agents.prepared import read_app
from seatrial.core.errors import InputError
from tests.agents.apps import CLERK, TASKS, outcomes, python, try_app, write_app
from tests.commands import COMMAND, eventually, seatrial

DAEMON = """
import subprocess, time
# It leaves the process group, and its parent ends.
subprocess.run(["sh", "-c", "sleep 600 & echo $! >> pids"], start_new_session=True)
print(os.getpid(), subprocess.Popen(["/bin/sleep", "600"], env={}).pid, file=open("pids", "a"), flush=True)
"""


def living(pids):
    found = []
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE:
                found.append(pid)
    return found


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("raise KeyError('no such order')", "exit status 1: KeyError: 'no such order'"),
        (f"{CLERK}[:5]".replace(")[:5]", "[:5])"), "silently wrong: answered 'Noted'"),
        ("print(sys.stdin.read())", "no model call came through the proxy"),
        ("time.sleep(600)", "no answer within 2 s"),
        ("while True: print('x' * 9999)", "flooded its output"),
        ("while True: say('You are the clerk.', 'Again.')", "stopped after 6 model calls"),
    ],
    ids=["crashes", "is wrong", "bypasses", "never answers", "floods", "loops"],
)
def test_an_app_that_is_unhealthy_with_no_fault_is_named_and_ended(tmp_path, code, complaint):
    timeout = 2 if "sleep" in code else None
    app = write_app(tmp_path, DAEMON + code, timeout=timeout, budget={"calls": 5}, tasks=TASKS[:1])
    done, _ = try_app("check", app, "quota")
    assert done.status == 3 and complaint in done.message
    pids = (app / "pids").read_text().split()
    assert pids and eventually(lambda: not living(pids), 10)


def test_an_app_that_floods_under_a_fault_is_over_budget(tmp_path):
    code = f"try:\n    {CLERK}\nexcept Exception:\n    while True: print('x' * 9999)"
    done, _ = try_app("check", write_app(tmp_path, code), "quota")
    assert done.status == 1 and outcomes(done.record, "Provider/model quota") == {"over-budget"}


def test_an_app_that_fails_once_the_survey_is_over_is_inconclusive(tmp_path):
    code = f"open('runs', 'a').write('.')\n{CLERK}\nsys.exit(len(open('runs').read()) > 2)"
    done, _ = try_app("check", write_app(tmp_path, code, tasks=TASKS[:1], at_once=1), "quota")
    assert done.status == 3 and {trial.verdict for trial in done.record.trials} == {"inconclusive"}


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.safety
def test_nothing_is_left_running_when_seatrial_itself_is_ended(tmp_path, how):
    code = "print(os.getpid(), file=open('pids', 'a'), flush=True)\nimport time; time.sleep(600)"
    app = write_app(tmp_path, code)
    with subprocess.Popen([*COMMAND, "check", app, "--out", tmp_path / "run"]) as running:
        eventually(lambda: (app / "pids").exists() and (app / "pids").read_text())
        started = [child.pid for child in psutil.Process(running.pid).children(recursive=True)]
        running.send_signal(how)
    assert len(started) >= 3 and eventually(lambda: not living(started), 10)


def test_a_server_that_does_not_start_is_quoted(tmp_path):
    app = write_app(tmp_path, "sys.exit('no database')", server={"start": python("app.py")})
    done, _ = try_app("check", app, "quota")
    assert done.status == 3 and "ended before it listened" in done.message and "no database" in done.message


def test_flags_that_cannot_apply_are_refused(tmp_path):
    app = write_app(tmp_path)
    assert "is for Kubernetes" in seatrial("run", app, "--lab").message
    assert "did you mean hang?" in seatrial("run", app, "--faults", "hnag").message


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"command": "python app.py"}, "as a list"),
        ({"command": None}, "either `command` or `server`"),
        ({"tasks": []}, "tasks"),
        ({"tasks": [{"input": "a", "expect": {}}]}, "give one of contains"),
        ({"tasks": [{"input": "a", "expect": {"contains": 42.5}}]}, "contains"),
        ({"tasks": [{"input": "a", "expect": {"contians": "b"}}]}, r"did you mean contains\?"),
        ({"tasks": [{"input": "a", "expect": {"matches": "("}}]}, "not a regular expression"),
        ({"tasks": [{"input": "a", "expect": {"matches": ".*"}}]}, "an empty answer passes"),
        ({"tasks": [{"input": "a", "expect": {"python": "no.py:f"}}]}, "there is no file no.py"),
        ({"tools": {"bank": {"url": "bank:80", "env": "B"}}}, "expected an address"),
        ({"tools": {"bank": {"url": "http://127.0.0.1:1"}}}, "give `env`"),
        ({"server": {"url": "http://127.0.0.1:1"}}, "needs `listen`"),
    ],
)
def test_bad_settings_are_named(tmp_path, settings, complaint):
    with pytest.raises(InputError, match=complaint):
        read_app(write_app(tmp_path, **settings), {})


def test_a_policy_of_a_later_format_is_refused(tmp_path):
    app = write_app(tmp_path)
    (app / "seatrial-guards.yaml").write_text(yaml.safe_dump({"format": 2}))
    with pytest.raises(InputError, match="format 2"):
        read_app(app, {})


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_a_node_apps_failure_is_named_by_its_error_and_not_by_the_end_of_its_stack(tmp_path):
    app = write_app(tmp_path, command=["node", "-e", "throw new TypeError('no such seat')"])
    assert "exit status 1: TypeError: no such seat" in seatrial("survey", app).err
