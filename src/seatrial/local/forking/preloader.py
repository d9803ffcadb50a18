"""Starts a server for each Python command whose first run has noted its imports."""

import ast
import asyncio
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from seatrial.core.concurrency import together
from seatrial.local.forking import client, server
from seatrial.local.processes import Process, Processes

FORKS = "forks"
"""The name of the root folder, in a scratch folder."""
MOST_LEFT_OUT = 3
"""Each package that cannot be forked costs another start."""
PRELOAD_SECONDS = 120
_MUST_COME_FIRST = {"gevent", "eventlet"}
"""They replace parts of the standard library, which must happen before other libraries are imported."""


def through_a_client(command: Sequence[str], root: Path) -> list[str]:
    """The command that gives the same result, by a fork if a `Preloader` of `root` has made that possible."""
    return [sys.executable, "-I", "-S", client.__file__, str(root), *command]


def can_be_forked(command: Sequence[str]) -> bool:
    """On macOS a process that has used the system's frameworks cannot be forked safely."""
    return sys.platform == "linux" and client.split(list(command)) is not None


class Preloader:
    def __init__(self, processes: Processes, root: Path) -> None:
        self._processes, self.root = processes, root
        self._seen: set[Path] = set()
        self._servers: list[Process] = []
        self.notes: list[str] = []

    @property
    def is_on(self) -> bool:
        return self.root.is_dir()

    @property
    def has_forked(self) -> bool:
        return bool(self._servers)

    def turn_on(self) -> None:
        self.root.mkdir()
        self._processes.forks = self.root

    async def turn_off(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        while self._servers:
            await self._processes.end(self._servers.pop())

    def forget_first_runs(self) -> None:
        """A run that failed may have stopped before most of its imports, so the next one notes them anew."""
        for folder in self._new_folders():
            shutil.rmtree(folder)

    async def preload(self) -> None:
        folders = self._new_folders()
        self._seen |= folders
        await together(map(self._start, folders))

    def _new_folders(self) -> set[Path]:
        return {file.parent for file in self.root.glob("*/imports")} - self._seen

    async def _start(self, folder: Path) -> None:
        first, *imports = (folder / "imports").read_text(encoding="ascii").splitlines()
        python, rest, cwd, env = ast.literal_eval(first)
        names = {line.split("'")[1].partition(".")[0] for line in imports if "-packages/" in line}
        left_out: list[str] = []
        why = next((f"{name} must be imported first" for name in sorted(names & _MUST_COME_FIRST)), "")
        while names and not why:
            command = [*python, server.__file__, str(folder), "--", *left_out]
            process = await self._processes.start(command, Path(cwd), env, is_server=True)
            self._servers.append(process)
            if await _listens(process, folder):
                return
            self._servers.remove(process)
            await self._processes.end(process)
            if process.transport.get_returncode() != server.UNSAFE or len(left_out) == MOST_LEFT_OUT:
                why = process.last_words or "its libraries could not be imported beforehand"
            left_out.append(process.last_words.partition(" ")[0])
        if why:
            self.notes.append(f"{' '.join(rest[:2])} was started anew for each run, which is slower: {why}.")


async def _listens(process: Process, folder: Path) -> bool:
    for _ in range(PRELOAD_SECONDS * 50):
        if process.over.is_set() or (folder / "socket").exists():
            break
        await asyncio.sleep(0.02)
    return (folder / "socket").exists()
