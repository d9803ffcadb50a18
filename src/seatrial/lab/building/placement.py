"""Where a Dockerfile puts the files of its context."""

import json
import posixpath
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import NamedTuple

from seatrial.lab.building.dockerfile import Dockerfile, Instruction


class _Copying(NamedTuple):
    pattern: str
    destination: str
    into_folder: bool
    """Otherwise a file that matches gets the destination as its own path."""


class Placement:
    """Follows COPY, ADD and WORKDIR, in the target's stage and in the stages that it starts from."""

    def __init__(self, dockerfile: Dockerfile) -> None:
        self.work_folder = "/"
        self._copyings: list[_Copying] = []
        for step in dockerfile.steps_of_the_result():
            if step.keyword == "WORKDIR":
                self.work_folder = self._absolute(step.rest.strip("\"'"))
            elif step.keyword in ("COPY", "ADD") and not any(f.startswith("--from") for f in step.flags):
                self._copyings += self._read(step)

    def place_of(self, name: str) -> str | None:
        """The file's path in the image. None if no step copies it there from the context."""
        parts = PurePosixPath(name).parts
        for pattern, destination, into_folder in reversed(self._copyings):
            wanted = PurePosixPath(pattern).parts
            if len(wanted) > len(parts) or not all(map(fnmatchcase, parts, wanted)):
                continue
            if len(wanted) < len(parts):
                return posixpath.join(destination, *parts[len(wanted) :])
            return posixpath.join(destination, parts[-1]) if into_folder else destination
        return None

    def _absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.work_folder, path))

    def _read(self, step: Instruction) -> Iterator[_Copying]:
        try:
            *patterns, written = (
                json.loads(step.rest) if step.rest.startswith("[") else shlex.split(step.rest)
            )
        except ValueError:
            return
        destination = self._absolute(written)
        is_folder = written.endswith(("/", ".")) or len(patterns) > 1 or destination == self.work_folder
        for pattern in patterns if "$" not in destination else ():
            yield _Copying(posixpath.normpath(pattern).lstrip("/"), destination, is_folder)
