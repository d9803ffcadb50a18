"""The app as a run found it, saved so that `seatrial prove` can tell a fix from a change to its judges."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Literal

from pydantic import BaseModel, field_validator

from seatrial.agents.apps.setup_tree import Originals
from seatrial.agents.guards.policy import Policy
from seatrial.agents.settings import Agents
from seatrial.agents.setup_files import CODE, LARGEST_FILE, SetupFiles, names_in
from seatrial.core.documents import digest, parse
from seatrial.core.errors import InputError
from seatrial.store.run_folder import ORIGINAL, RunFolder

FILE = f"{ORIGINAL}/agents.json"
_JUDGING = (
    *("tasks", "reset", "tools", "peers", "scripted_model", "judge_model"),
    *("effects", "admission", "timeout", "budget"),
)
"""The settings that decide a trial's outcome, and are no part of the app."""
_OUR_VARIABLES = re.compile(rb"SEATRIAL_(?!THREAD\b)[A-Z_]+")


class OriginalApp(BaseModel):
    format: Literal[1] = 1
    settings: dict[str, str]
    """A digest of each setting that judges the app."""
    policy: Policy
    digests: dict[str, str]
    """Of the app's code, and of every file of its set-up."""
    own: list[str]
    shared: list[str]
    """See `SetupFiles`."""
    texts: dict[str, str]
    """The files that a fix may change, apart from any that is large or holds a secret."""
    state: list[str] = []
    """Code that the app itself wrote during the run."""
    variables: list[str] = []
    """Those of Seatrial's variables that the code names."""

    @field_validator("digests", "texts", "own", "shared")
    @classmethod
    def _are_inside_the_app(cls, names: Iterable[str]) -> Iterable[str]:
        for name in names:
            if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
                raise ValueError(f"{name} is outside the app")
        return names

    @classmethod
    def saved_in(cls, run: RunFolder) -> "OriginalApp":
        if not (run.path / FILE).is_file():
            raise InputError(
                f"{run.path} did not save the app's tasks and checks, so they cannot be shown to be the same "
                "now. Run `seatrial check` on the app without the fix, and give that run"
            )
        return parse(cls, run.read(FILE), str(run.path / FILE))

    def changed_in(self, folder: Path) -> list[str]:
        return [name for name, was in self.digests.items() if _digest_of(folder / name) != was]

    def objections(self, folder: Path, settings: Agents) -> Iterator[str]:
        """What was changed, and must not be. Nothing needs to run for this."""
        for key, now in _settings_digests(settings).items():
            if now != self.settings.get(key):
                where = (
                    "seatrial.yaml, or a file of tasks that it names," if key == "tasks" else "seatrial.yaml"
                )
                yield f"{where} has changed agents.{key}, by which the app is judged"
        for name in self.changed_in(folder):
            if name in self.own:
                how = "changed" if (folder / name).exists() else "been removed"
                yield f"{name} has {how}, and it belongs to the checks, tests, tool servers or scripted model"
            elif name in self.shared and name not in self.texts:
                yield (
                    f"{name} has changed, and the checks or servers use it too. Its original was not saved, "
                    "since it is large or holds a secret"
                )
        for name in names_in(folder):
            if name.endswith(CODE) and name not in self.state:
                for variable in sorted(_variables_in(folder / name) - set(self.variables)):
                    yield f"{name} now names {variable}, and the app must not behave differently under test"

    def originals(self, folder: Path) -> Originals:
        """Undoes the fix in `folder`, as far as the saved texts can."""
        known = {*self.digests, *self.state}
        added = [name for name in names_in(folder) if name.endswith(CODE) and name not in known]
        changed = [name for name in self.changed_in(folder) if name in self.texts]
        return dict.fromkeys(added) | {name: self.texts[name].encode() for name in changed}


class Snapshot:
    """Taken before the app first runs, so that what it writes can be told from what it is."""

    def __init__(self, folder: Path, settings: Agents, policy: Policy, setup: SetupFiles) -> None:
        self._folder = folder
        self._settled: OriginalApp | None = None
        code = [name for name in names_in(folder) if name.endswith(CODE)]
        names = sorted({*code, *setup.own, *setup.shared})
        self._written = {name: _written_at(folder / name) for name in names}
        self._app = OriginalApp(
            settings=_settings_digests(settings),
            policy=policy,
            digests={name: _digest_of(folder / name) for name in names},
            own=sorted(setup.own),
            shared=sorted(setup.shared),
            texts={
                n: text for n in names if n not in setup.own and (text := _text_of(folder / n)) is not None
            },
            variables=sorted({variable for name in code for variable in _variables_in(folder / name)}),
        )

    def settle(self, run: RunFolder) -> OriginalApp:
        """What changes from now on is an edit of the app, and not something that it wrote."""
        self._settled = self._settled or self._less_its_state(run)
        return self._settled

    def save(self, run: RunFolder) -> None:
        run.write(FILE, self.settle(run).model_dump_json(indent=2) + "\n")

    def _less_its_state(self, run: RunFolder) -> OriginalApp:
        app, folder = self._app, self._folder
        rewritten = {name for name, at in self._written.items() if _written_at(folder / name) != at}
        # A check that was edited while the run went on is still a check.
        state = {name for name in rewritten if not (name in app.own and name.endswith(CODE))}
        state |= {name for name in names_in(folder) if name.endswith(CODE) and name not in self._written}
        changes = {
            "digests": {name: one for name, one in app.digests.items() if name not in state},
            "texts": {n: t for n, t in app.texts.items() if n not in state and run.redactor.text(t) == t},
            "state": sorted(name for name in state if name.endswith(CODE)),
        }
        return app.model_copy(update=changes)


def _settings_digests(settings: Agents) -> dict[str, str]:
    """Defaults are left out, so that a field of a later release changes no digest."""
    values = settings.model_dump(mode="json", exclude_defaults=True)
    return {key: digest(values.get(key)) for key in _JUDGING}


def _digest_of(file: Path) -> str:
    if not file.is_file():
        return ""
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _written_at(file: Path) -> int | None:
    return file.stat().st_mtime_ns if file.is_file() else None


def _text_of(file: Path) -> str | None:
    try:
        return file.read_bytes().decode() if file.stat().st_size <= LARGEST_FILE else None
    except UnicodeDecodeError:
        return None


def _variables_in(file: Path) -> set[str]:
    return {name.decode() for name in _OUR_VARIABLES.findall(file.read_bytes())}
