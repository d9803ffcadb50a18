"""The user's checks of an answer, and of the state that a task leaves."""

import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from seatrial.agents.apps.hosting import expand_command
from seatrial.agents.settings import Agents, Expect
from seatrial.agents.wire.http import parse_json
from seatrial.core import extensions
from seatrial.core.errors import InputError, SeatrialError
from seatrial.local.processes import Processes

CHECK_SECONDS = 60
_NOT_LOADED = 78
_CALL = f"""
import runpy, sys, traceback
try:
    sys.path.insert(0, ".")
    check = runpy.run_path(sys.argv[1])[sys.argv[2]]
except BaseException:
    traceback.print_exc()
    sys.exit({_NOT_LOADED})
passed = check(sys.stdin.buffer.read().decode())
sys.exit(0 if passed else "it returned " + repr(passed))
"""


class CheckFailed(SeatrialError):
    """The check could not be made. This says nothing about the app."""


def has_json(found: Any, wanted: Any) -> bool:
    """Whether `found` has the wanted JSON values. An object may have more fields than those wanted."""
    if isinstance(wanted, dict):
        return isinstance(found, dict) and all(
            k in found and has_json(found[k], v) for k, v in wanted.items()
        )
    if isinstance(wanted, list):
        return isinstance(found, list) and len(found) == len(wanted) and all(map(has_json, found, wanted))
    return bool(found == wanted) and isinstance(found, bool) == isinstance(wanted, bool)


def unmet_by_text(expect: Expect, answer: str) -> Iterator[str]:
    yield from (f"it lacks {text!r}" for text in expect.contains if text not in answer)
    yield from (f"it has {text!r}" for text in expect.lacks if text in answer)
    if expect.equals is not None and answer.strip() != expect.equals.strip():
        yield f"it is not {expect.equals!r}"
    if expect.matches is not None and not re.search(expect.matches, answer):
        yield f"it does not match {expect.matches!r}"
    if expect.json_has is not None and not has_json(parse_json(answer), expect.json_has):
        yield "it is not the expected JSON"
    if expect.check and (complaint := _complaint(expect.check, answer)):
        yield f"{expect.check}: {complaint}"


def _complaint(check: str, answer: str) -> str:
    try:
        return extensions.named("agent_check", check).text(answer)
    except SeatrialError as error:
        raise CheckFailed(str(error)) from None


def validate_checks(settings: Agents, folder: Path) -> None:
    """Raises InputError for a task whose check is missing, or would pass an empty answer."""
    for number, task in enumerate(settings.tasks, 1):
        expect = task.expect
        if expect.python and not (folder / expect.python.rpartition(":")[0]).is_file():
            raise InputError(f"task {number}: there is no file {expect.python.rpartition(':')[0]}")
        needs_a_call = any(call.times != 0 for call in expect.calls)
        if not (
            expect.python or expect.command or expect.judge or needs_a_call or any(unmet_by_text(expect, ""))
        ):
            raise InputError(f"task {number}: an empty answer passes its checks; say what a right one has")


async def unmet(
    settings: Agents, expect: Expect, answer: str, processes: Processes, cwd: Path, env: Mapping[str, str]
) -> list[str]:
    found = list(unmet_by_text(expect, answer))
    commands = {" ".join(expect.command): expand_command(expect.command)} if expect.command else {}
    if expect.python:
        # The app's own interpreter has the libraries that its checks are likely to need.
        app = expand_command(settings.own_command or [""])[0]
        python = app if Path(app).name.startswith("python") else sys.executable
        commands[expect.python] = [python, "-B", "-c", _CALL, *expect.python.rsplit(":", 1)]
    for name, command in commands.items():
        ended = await processes.run(command, cwd, env, answer, CHECK_SECONDS)
        if ended.how != "exited" or (name == expect.python and ended.status == _NOT_LOADED):
            raise CheckFailed(f"the check {name} could not be made: {ended.trouble}")
        if ended.status:
            found.append(f"{name}: {ended.trouble}")
    return found
