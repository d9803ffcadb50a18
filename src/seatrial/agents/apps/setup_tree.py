"""Where an app's set-up runs once the app has been edited: with the original code, on the present state.

A check may import a module that the app shares, and read a file that the app has just written. So it runs
in a mirror of the app's folder, which has the original of each edited file, and links to the data.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from seatrial.agents.setup_files import CODE, is_not_copied
from seatrial.store.run_folder import MARKER

Originals = Mapping[str, bytes | None]
"""What each changed file held. None for a file that was added."""


@dataclass
class SetupTree:
    folder: Path
    """Where the tool servers and the scripted model run. It has no edit."""
    scratch: Path
    has_servers: bool
    """Whether anything that runs in `folder` may keep state there."""
    originals: dict[str, bytes | None] = field(default_factory=dict)

    @contextmanager
    def for_a_check(self, app: Path) -> Iterator[Path]:
        """A check sees the state of both the app and the tool servers."""
        with self._beside(app, [self.folder] if self.has_servers else []) as folder:
            yield folder

    @contextmanager
    def for_a_reset(self, app: Path) -> Iterator[list[Path]]:
        """The hook must run in each of these, since each has state of its own."""
        with self._beside(app, []) as folder:
            yield [folder, self.folder] if self.has_servers and app != self.folder else [folder]

    @contextmanager
    def _beside(self, app: Path, others: Sequence[Path]) -> Iterator[Path]:
        if app == self.folder:
            yield app
            return
        with TemporaryDirectory(prefix="setup-", dir=self.scratch, ignore_cleanup_errors=True) as name:
            placed = mirror([app, *others], self.originals, Path(name))
            yield Path(name)
            _pass_changes_on(Path(name), placed, self.originals, app)


def mirror(folders: Sequence[Path], originals: Originals, destination: Path) -> dict[str, Path]:
    """Of a file that several folders have, takes the newest. Gives where each file came from."""
    placed: dict[str, Path] = {}
    destination.mkdir(exist_ok=True)
    for folder in folders:
        for name, path in _entries(folder):
            if path.is_dir() and not _is_taken_whole(path):
                (destination / name).mkdir(exist_ok=True)
            elif name not in originals and (name not in placed or _age(path) < _age(placed[name])):
                placed[name] = path
    for name, path in placed.items():
        # An interpreter follows a link, and would import the modules beside its target.
        if name.endswith(CODE) and path.is_file():
            shutil.copy2(path, destination / name)
        elif not (destination / name).exists():
            (destination / name).symlink_to(path)
    for name, data in originals.items():
        if data is not None:
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            (destination / name).write_bytes(data)
            if (folders[0] / name).is_file():
                shutil.copymode(folders[0] / name, destination / name)
    return placed


def _is_taken_whole(folder: Path) -> bool:
    is_apart = folder.name.startswith(".") or is_not_copied(folder) or (folder / MARKER).is_file()
    return is_apart or folder.is_symlink()


def _entries(folder: Path, prefix: str = "") -> Iterator[tuple[str, Path]]:
    """Each folder comes before what is in it. Compiled modules are left out: they may be of an edit."""
    for path in sorted(folder.iterdir()):
        if path.name != "__pycache__":
            yield prefix + path.name, path
            if path.is_dir() and not _is_taken_whole(path):
                yield from _entries(path, f"{prefix}{path.name}/")


def _age(path: Path) -> float:
    return -path.stat().st_mtime_ns if path.exists() else 0


def _pass_changes_on(view: Path, placed: Mapping[str, Path], originals: Originals, app: Path) -> None:
    """A write through a link has arrived already. What was made, replaced or removed has not."""
    for name, source in placed.items():
        if not os.path.lexists(view / name) and source.is_file():
            source.unlink()
    for name, path in _entries(view):
        target = placed.get(name, app / name)
        if path.is_symlink() or name in originals:
            continue
        if path.is_dir():
            if not any(one.startswith(f"{name}/") for one in (*placed, *originals)):
                shutil.copytree(path, target, symlinks=True, dirs_exist_ok=True, ignore=_links)
        elif not target.exists() or target.stat().st_mtime_ns < path.stat().st_mtime_ns:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, target)


def _links(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if Path(folder, name).is_symlink()]
