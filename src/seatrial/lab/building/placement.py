"""Where a Dockerfile puts the files of its context."""

import json
import posixpath
import shlex
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from string import Template
from typing import NamedTuple

from seatrial.lab.building.dockerfile import Dockerfile, Instruction


class _Copying(NamedTuple):
    pattern: str
    destination: str
    into_folder: bool
    """Otherwise a file that matches gets the destination as its own path."""
    stage: "Placement | None"
    """The earlier stage that it copies from, if it does not copy from the context."""

    def place_of(self, name: str) -> str | None:
        path = self.stage.place_of(name) if self.stage else name
        parts, wanted = PurePosixPath((path or "").lstrip("/")).parts, PurePosixPath(self.pattern).parts
        if not path or len(wanted) > len(parts) or not all(map(fnmatchcase, parts, wanted)):
            return None
        if len(wanted) < len(parts):
            return posixpath.join(self.destination, *parts[len(wanted) :])
        return posixpath.join(self.destination, parts[-1]) if self.into_folder else self.destination


class Placement:
    """Follows COPY, ADD and WORKDIR. What a RUN moves, and what the base image sets, are not known."""

    def __init__(self, dockerfile: Dockerfile, stage: int | None = None) -> None:
        """By default, of the target's stage."""
        self.work_folder = "/"
        self._dockerfile = dockerfile
        self._copyings: list[_Copying] = []
        self._variables = dockerfile.arguments
        for at, step in dockerfile.steps_of(stage):
            # A step that cannot be read places nothing.
            with suppress(ValueError):
                self._take(step, at)

    def place_of(self, name: str) -> str | None:
        """The file's path in the image. None if no step is known to copy it there as it is."""
        return next(filter(None, (one.place_of(name) for one in reversed(self._copyings))), None)

    def is_built_from(self, name: str) -> bool:
        """Whether any stage that the target needs copies the file."""
        return any(Placement(self._dockerfile, at).place_of(name) for at in self._dockerfile.needed_stages)

    def _take(self, step: Instruction, at: int) -> None:
        if step.keyword not in ("ARG", "ENV", "WORKDIR", "COPY", "ADD"):
            return
        given = json.loads(step.rest) if step.rest.startswith("[") else shlex.split(step.rest)
        *first, last = words = [Template(str(word)).safe_substitute(self._variables) for word in given]
        if step.keyword == "WORKDIR":
            self.work_folder = self._absolute(" ".join(words))
        elif step.keyword == "ENV" and "=" not in words[0]:
            self._variables[words[0]] = " ".join(words[1:])
        elif step.keyword in ("ARG", "ENV"):
            values = dict(word.split("=", 1) for word in words if "=" in word)
            self._variables |= values | (self._dockerfile.arguments if step.keyword == "ARG" else {})
        elif "$" not in (destination := self._absolute(last)):
            origin = next(
                (flag.removeprefix("--from=") for flag in step.flags if flag.startswith("--from=")), ""
            )
            earlier = self._dockerfile.position(origin, at)
            if origin and earlier is None:
                return
            stage = None if earlier is None else Placement(self._dockerfile, earlier)
            is_folder = last.endswith(("/", ".")) or len(first) > 1 or destination == self.work_folder
            patterns = (posixpath.normpath(pattern).lstrip("/") for pattern in first)
            self._copyings += [_Copying(pattern, destination, is_folder, stage) for pattern in patterns]

    def _absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.work_folder, path))
