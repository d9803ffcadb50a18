"""Which of an app's files judge it: its checks, reset hook, tool servers, scripted model and tests.

The files are found by reading, so a module that is loaded under a computed name is missed. That is why the
set-up also runs from the original files; see `apps/setup_tree.py`.
"""

import ast
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from seatrial.agents.settings import Agents
from seatrial.workspace.test_files import is_test_file
from seatrial.workspace.walk import walk

LARGEST_FILE = 200_000
_SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".rb")
_SHELL = (".sh", ".bash")
CODE = (".py", *_SCRIPTS, *_SHELL, ".go", ".java", ".rs")
_RECIPES = {"make": "Makefile", "just": "justfile"} | dict.fromkeys(("npm", "yarn", "pnpm"), "package.json")
_WORD = re.compile(r"[\w./@-]+")
_QUOTED = re.compile(r"""["'`]([\w./@-]+)["'`]""")


def is_not_copied(path: Path) -> bool:
    """Keys must not reach a run folder, and installed packages are not part of the app."""
    named = path.name.startswith(".env") or path.name in ("node_modules", "__pycache__")
    return named or (path / "pyvenv.cfg").is_file()


def names_in(folder: Path) -> list[str]:
    paths = walk(folder, without=is_not_copied)
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def setup_words(settings: Agents) -> Iterator[str]:
    """Each word of the settings that may name a file of the set-up."""
    yield from (settings.scripted_model or "", *(settings.reset or ()))
    for service in settings.services.values():
        yield from (*(service.start or ()), *(service.command or ()))
    for task in settings.tasks:
        yield from ((task.expect.python or "").rpartition(":")[0], *(task.expect.command or ()))


class SetupFiles(NamedTuple):
    own: frozenset[str]
    """Only the set-up uses these, or the settings name them. No repair may change one."""
    shared: frozenset[str]
    """The app uses these too, so a repair may change them. The set-up keeps the originals."""

    @classmethod
    def of(cls, folder: Path, settings: Agents) -> "SetupFiles":
        references = References(folder, settings)
        entries = references.named_by(setup_words(settings))
        apps_entries = references.named_by(settings.own_command or ())
        used = references.reached_from(entries)
        # The app names a stdio server in order to start it, and does not use what that imports.
        apps = references.reached_from(apps_entries, stop_at=entries - apps_entries)
        if not apps_entries:
            # Nothing tells which files the app uses, so any of these may be among them.
            apps = used - entries
        tests = {name for name in references.names if is_test_file(name)}
        own = (used | tests) - apps
        return cls(frozenset(own), frozenset(used - own))


class References:
    """Follows commands and imports to the app's own files."""

    def __init__(self, folder: Path, settings: Agents) -> None:
        self._folder, self.names = folder, frozenset(names_in(folder))
        self._roots = ["", "src", *settings.env.get("PYTHONPATH", "").split(os.pathsep)]

    def named_by(self, words: Iterable[str], beside: str = "") -> set[str]:
        """A word may be a file, a module or a folder of code, or hold several, as after `sh -c`."""
        found: set[str] = set()
        for word in dict.fromkeys(words):
            for part in dict.fromkeys([word, *_WORD.findall(word)]):
                found |= self._files(_RECIPES.get(part, part), beside) | self._module(part, beside)
                folder = f"{self._relative(part, '')}/"
                if not self._module(part, beside):
                    found |= {name for name in self.names if name.startswith(folder) and name.endswith(CODE)}
                found |= self._module(f"{part}.__main__", beside)
        return found

    def reached_from(self, entries: Iterable[str], stop_at: Collection[str] = ()) -> set[str]:
        found, waiting = set(entries), list(entries)
        while waiting:
            new = {name for name in self._used_by(waiting.pop()) if name not in found and name not in stop_at}
            found |= new
            waiting += new
        return found

    def _used_by(self, name: str) -> set[str]:
        path, beside = self._folder / name, posixpath.dirname(name)
        is_a_recipe = path.name in _RECIPES.values() or name.endswith(_SHELL)
        if not (is_a_recipe or name.endswith(CODE)) or path.stat().st_size > LARGEST_FILE:
            return set()
        text = path.read_text(encoding="utf-8", errors="replace")
        if is_a_recipe:
            return self.named_by(text.split(), beside)
        found = {file for word in _QUOTED.findall(text) for file in self._files(word, beside)}
        if name.endswith(".py"):
            found |= {file for module in _imports(text, beside) for file in self._module(module, beside)}
        return found

    def _relative(self, word: str, beside: str) -> str:
        return Path(os.path.relpath(self._folder / beside / word, self._folder)).as_posix()

    def _files(self, word: str, beside: str) -> set[str]:
        """JavaScript and Ruby leave the suffix out of an import, and TypeScript gives `.js` for `.ts`."""
        if not word:
            return set()
        forms = [word]
        if word.startswith("."):
            stem = word.removesuffix(".js")
            forms += [f"{stem}{index}{suffix}" for index in ("", "/index") for suffix in _SCRIPTS]
        return {self._relative(form, root) for form in forms for root in ("", beside)} & self.names

    def _module(self, module: str, beside: str) -> set[str]:
        """A module's file, and those of the packages above it."""
        parts = module.split(".")
        if not all(part.isidentifier() for part in parts):
            return set()
        found: set[str] = set()
        for root in {*self._roots, beside}:
            stems = [self._relative("/".join(parts[:size]), root) for size in range(1, len(parts) + 1)]
            if files := {f"{stems[-1]}.py", f"{stems[-1]}/__init__.py"} & self.names:
                found |= files | ({f"{stem}/__init__.py" for stem in stems} & self.names)
        return found


def _imports(text: str, package: str) -> Iterator[str]:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = package.split("/") if node.level and package else []
            base = [*above[: len(above) - node.level + 1], *filter(None, [node.module])]
            yield from (".".join(parts) for parts in (base, *([*base, alias.name] for alias in node.names)))
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("import_module", "__import__")):
            yield from (str(one.value) for one in node.args[:1] if isinstance(one, ast.Constant))
