"""The app's own files: edits to them, the scratch copies in which those are tried, and the patch."""

import ast
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from seatrial.agents.guards.policy import Policy
from seatrial.agents.planning.heuristics import HEURISTICS
from seatrial.agents.planning.repairs import EDIT, policy_with
from seatrial.agents.settings import Agents
from seatrial.agents.setup_files import CODE, LARGEST_FILE, SetupFiles, is_not_copied, setup_words
from seatrial.core.errors import InputError
from seatrial.core.finding import Repair
from seatrial.core.plan import Frozen
from seatrial.store.run_folder import GUARDS, as_yaml
from seatrial.workspace.patch import Files, unified_diff, write_back, write_copy
from seatrial.workspace.walk import walk

_SUFFIXES = {
    ".py",
    ".js",
    ".mjs",
    ".ts",
    ".go",
    ".rb",
    ".java",
    ".rs",
    ".txt",
    ".md",
    ".j2",
    ".jinja",
    ".prompt",
}


class FileEdit(Frozen):
    file: str
    old: str
    new: str


def _syntax_error(text: bytes) -> str:
    try:
        ast.parse(text)
    except (SyntaxError, ValueError) as error:
        return str(error)
    return ""


def policy_text(policy: Policy) -> str:
    guards = [{"guard": g.guard} | g.model_dump(mode="json", exclude_none=True) for g in policy.guards]
    kinds = sorted({guard.guard for guard in policy.guards}.intersection(HEURISTICS))
    warnings = "".join(
        f"# {kind} is a heuristic: it misses errors, and can refuse a sound reply.\n" for kind in kinds
    )
    return warnings + as_yaml({"format": policy.format, "guards": guards})


class AppFiles:
    def __init__(self, folder: Path, settings: Agents, given: Policy) -> None:
        self.folder, self._settings = folder.resolve(), settings
        self.given = given
        """The guards that the app had before this run."""
        self._originals: dict[str, bytes] = {}
        if (folder / GUARDS).exists():
            self._originals[GUARDS] = (folder / GUARDS).read_bytes()

    @property
    def runs_in_a_copy(self) -> bool:
        """Whether an edited copy of the app can be run. A server needs a port of Seatrial's choosing."""
        server = self._settings.server
        return not server or bool(server.start and "{port}" in server.url)

    @cached_property
    def setup(self) -> SetupFiles:
        return SetupFiles.of(self.folder, self._settings)

    def editable(self) -> dict[str, str]:
        """The app's prompts and code, by file name. Its tests and the files of its set-up are left out."""
        return {name: text for name, text in self.texts().items() if name not in self.setup.own}

    def originals_for_the_setup(self, repairs: Sequence[Repair]) -> dict[str, bytes]:
        """The edited files, and the set-up's own code, which the edited app could overwrite as it runs."""
        own = {name: (self.folder / name).read_bytes() for name in self.setup.own if name.endswith(CODE)}
        return own | {name: self._originals[name] for name in self.edited(repairs)}

    def texts(self) -> dict[str, str]:
        """Prompts and code that the settings do not name. `--resume` compares a digest of exactly these."""
        excluded = {os.path.normpath(word) for word in setup_words(self._settings)}
        texts = {}
        for path in walk(self.folder, without=is_not_copied):
            name = path.relative_to(self.folder).as_posix()
            fits = path.suffix in _SUFFIXES and not path.is_symlink() and path.stat().st_size <= LARGEST_FILE
            if fits and path.is_file() and name not in excluded and not path.name.startswith("."):
                try:
                    texts[name] = self._originals.setdefault(name, path.read_bytes()).decode()
                except UnicodeDecodeError:
                    continue
        return texts

    def edited(self, repairs: Sequence[Repair]) -> dict[str, bytes]:
        edits = dict.fromkeys(FileEdit.model_validate(r.params) for r in repairs if r.kind == EDIT)
        texts = self.editable() if edits else {}
        for edit in edits:
            if edit.file in self.setup.own:
                raise InputError(
                    f"{edit.file} is not one of the app's own prompts or source files: it belongs to the "
                    "checks, tests, tool servers or scripted model"
                )
            if edit.file not in texts:
                raise InputError(f"{edit.file} is not one of the app's own prompts or source files")
            if not edit.old or texts[edit.file].count(edit.old) != 1:
                raise InputError(f"{edit.file}: the text to replace must stand in it exactly once")
            texts[edit.file] = texts[edit.file].replace(edit.old, edit.new)
        return {edit.file: texts[edit.file].encode() for edit in edits}

    def check(self, repairs: Sequence[Repair]) -> None:
        """Raises InputError if repairs from a language model or an extension must not be tried."""
        try:
            policy_with(self.given, repairs)
            edits = [FileEdit.model_validate(repair.params) for repair in repairs if repair.kind == EDIT]
        except ValidationError as error:
            raise InputError(f"it is neither a guard nor an edit: {error.errors()[0]['msg']}") from None
        if edits and not self.runs_in_a_copy:
            raise InputError("an edit needs a server that Seatrial starts, on a {port} of its choice")
        for name, text in self.edited(repairs).items():
            if text == self._originals[name]:
                raise InputError(f"{name}: the edit changes nothing")
            if (
                name.endswith(".py")
                and (flaw := _syntax_error(text))
                and not _syntax_error(self._originals[name])
            ):
                raise InputError(f"{name}: {flaw}")
        if any("SEATRIAL" in edit.new.upper() for edit in edits):
            raise InputError("the app must not behave differently under test")

    def _after(self, repairs: Sequence[Repair]) -> Files:
        policy = policy_with(self.given, repairs)
        files = self.edited(repairs)
        if set(policy.guards) != set(self.given.guards):
            files[GUARDS] = policy_text(policy).encode()
        return Files(self.folder, files)

    def diff(self, repairs: Sequence[Repair]) -> bytes:
        after = self._after(repairs)
        return unified_diff(Files(self.folder, self._originals), after)

    def scratch_copy(self, repairs: Sequence[Repair], destination: Path) -> None:
        write_copy(self.folder, Files(self.folder, self.edited(repairs)), destination, is_not_copied)
        # The copy needs the app's keys and packages in order to run, so it gets links to them.
        for entry in self.folder.iterdir():
            if (is_not_copied(entry) or entry.name.startswith(".")) and not (
                destination / entry.name
            ).exists():
                (destination / entry.name).symlink_to(entry)

    def deliver(self, repairs: Sequence[Repair], folder: Path) -> None:
        after = self._after(repairs)
        (folder / "fixes.patch").write_bytes(unified_diff(Files(self.folder, self._originals), after))
        if GUARDS in after.files:
            (folder / GUARDS).write_bytes(after.files[GUARDS])
        write_copy(self.folder, after, folder / "fixed", is_not_copied)

    def write_back(self, repairs: Sequence[Repair]) -> list[str]:
        after = self._after(repairs)
        return write_back(Files(self.folder, self._originals), after)
