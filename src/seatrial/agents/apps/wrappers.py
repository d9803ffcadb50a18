"""Replaces a stdio MCP server's command with the shim, through the PATH or through a variable."""

import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from seatrial.agents.apps.hosting import expand_command
from seatrial.agents.settings import ExternalService
from seatrial.agents.wire import shim
from seatrial.core.errors import InputError
from seatrial.local.forking.preloader import FORKS, can_be_forked, through_a_client


def wrap_stdio_servers(
    services: Mapping[str, ExternalService],
    destination: Path,
    port: int,
    task_id: str,
    path: str,
    first: Mapping[str, str],
) -> dict[str, str]:
    """Writes the wrapper scripts, and returns the variables to set.

    MCP clients pass few variables on to a server, so each script holds all that it needs. `first`
    has the shell commands to run before a server starts.
    """
    env: dict[str, str] = {}
    cases: dict[str, list[str]] = {}
    for name, service in services.items():
        if not service.command:
            continue
        program, *arguments = expand_command(service.command)
        real, forks = [_real(program, path)], destination.parent / FORKS
        if forks.is_dir() and can_be_forked([program, *arguments]):
            real = through_a_client(real, forks)
        relay = [
            sys.executable,
            "-I",
            "-S",
            shim.__file__,
            str(port),
            f"{task_id} {name}",
            *real,
        ]
        if service.env:
            env[service.env] = str(
                _script(
                    destination / name, [f'{first.get(name, "")}exec {shlex.join(relay + arguments)} "$@"']
                )
            )
        else:
            words = shlex.quote(" ".join([*arguments, ""]) if arguments else "")
            cases.setdefault(program, []).append(
                f'case "$* " in {words}*) {first.get(name, "")}exec {shlex.join(relay)} "$@";; esac'
            )
    for program, lines in cases.items():
        _script(destination / "bin" / program, [*lines, f'exec {shlex.quote(_real(program, path))} "$@"'])
        env["PATH"] = f"{destination / 'bin'}{os.pathsep}{path}"
    return env


def _real(program: str, path: str) -> str:
    if found := program if os.sep in program else shutil.which(program, path=path):
        return found
    raise InputError(f"cannot start {program}: it is not on the PATH")


def _script(file: Path, lines: list[str]) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join(["#!/bin/sh", *lines, ""]), encoding="utf-8")
    file.chmod(0o700)
    return file
