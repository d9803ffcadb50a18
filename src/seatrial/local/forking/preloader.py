"""Starts a server for each Python command whose first run has noted its imports."""

import ast
import asyncio
import re
import shutil
import sys
from collections.abc import Sequence
from importlib.metadata import distributions
from pathlib import Path

from seatrial.core.concurrency import together
from seatrial.local.forking import client, server
from seatrial.local.processes import Process, Processes

FORKS = "forks"
"""The name of the root folder, in a scratch folder."""
_INSTALLED = re.compile(r"\('([^']+)', '([^']*-packages)/")
"""A line of the notes, with the module's name and the folder that it is installed in."""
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
        (self.root / client.RECORDING).touch()
        self._processes.forks = self.root

    async def turn_off(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        while self._servers:
            await self._processes.end(self._servers.pop())

    def forget_first_runs(self) -> None:
        """A run that failed may have stopped before most of its imports, so the next one notes them anew."""
        for notes in self.root.glob("*/imports"):
            shutil.rmtree(notes.parent)

    async def preload(self) -> None:
        (self.root / client.RECORDING).unlink()
        every = list(self.root.glob("*/imports"))
        await together(self._start(notes.parent) for notes in every)
        # They hold the app's environment, and so its keys.
        for notes in every:
            notes.unlink()

    async def _start(self, folder: Path) -> None:
        first, *imports = (folder / "imports").read_text(encoding="ascii").splitlines()
        python, rest, cwd, env = ast.literal_eval(first)
        files = {
            found[1].partition(".")[0]: found[2] for line in imports if (found := _INSTALLED.match(line))
        }
        own = _installed_from_source(set(files.values()))
        names, left_out = files.keys() - own, list[str]()
        why = next((f"{name} must be imported first" for name in sorted(names & _MUST_COME_FIRST)), "")
        while names and not why:
            command = [*python, server.__file__, str(folder), "--", *own, *left_out]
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


def _installed_from_source(folders: set[str]) -> set[str]:
    """The packages that came from no index. The app's own are likely to be among them."""
    own = (one for one in distributions(path=list(folders)) if one.read_text("direct_url.json"))
    return {file.parts[0].removesuffix(".py") for one in own for file in one.files or ()}


async def _listens(process: Process, folder: Path) -> bool:
    for _ in range(PRELOAD_SECONDS * 50):
        if process.over.is_set() or (folder / "socket").exists():
            break
        await asyncio.sleep(0.02)
    return (folder / "socket").exists()
