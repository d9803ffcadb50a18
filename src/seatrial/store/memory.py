"""The file in which a project's runs and searches keep what they learned."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

from seatrial.core.documents import parse
from seatrial.core.earlier import EarlierAttempt
from seatrial.core.errors import InputError

LOCK_SECONDS = 20


class _Stored(BaseModel, extra="forbid", allow_inf_nan=False):
    """A file with fields that this release does not know is left alone, since saving would drop them."""


class StoredFault(NamedTuple):
    target: str
    kind: str
    after: float = 0.0
    dependency: str = ""


class Fingerprints(_Stored):
    shared: str = ""
    """Of what every result depends on."""
    workloads: dict[str, str] = {}


class KnownBreak(_Stored):
    faults: list[StoredFault] = Field(min_length=1)
    steady_states: list[str]


class KnownFinding(_Stored):
    subject: str
    cause: str
    target: str
    scenarios: dict[str, KnownBreak] = {}
    needs_no_fault: bool = False
    """The files or the start showed it, and every run looks at those."""
    is_void: bool = False
    """What it depended on has changed. It is kept until it has been tried again."""

    @property
    def key(self) -> str:
        return f"{self.subject} {self.cause}"


class Results(_Stored):
    """What trials showed in one environment. An entry depends on its targets and on all that they call."""

    fingerprints: Fingerprints = Fingerprints()
    calls: dict[str, list[str]] = {}
    """For each workload, those that it calls directly."""
    covered: dict[str, list[str]] = {}
    """For each scenario that was tried, its targets."""
    findings: list[KnownFinding] = []
    suspected: list[str] = []
    """The targets that broke by chance, or only under some assumptions."""
    rejected: list[EarlierAttempt] = []


class Measurement(_Stored):
    subject: str
    name: Literal["start_seconds", "stop_seconds", "calls"]
    value: float | str
    evidence: Literal["lab", "cluster"]
    program: str
    """The fingerprint of the program that was measured."""

    @model_validator(mode="after")
    def _fits_its_name(self) -> Self:
        if self.name != "calls" and (isinstance(self.value, str) or not 0 <= self.value <= 86_400):
            raise ValueError(f"{self.name} cannot be {self.value!r}")
        return self


class Searches(_Stored):
    covered: dict[str, list[str]] = {}
    """By the fingerprint of the first fault's workload: a digest of each scenario that was tried."""
    breaks: list[list[StoredFault]] = []


class _FirstFormat(Searches):
    """It held only searches."""

    format: Literal[1] = 1


class Memory(_Stored):
    format: Literal[2] = 2
    results: dict[str, Results]
    """By environment."""
    measurements: list[Measurement] = []
    searches: Searches = Searches()


class MemoryFile:
    def __init__(self, path: Path, older: Path | None = None) -> None:
        """`older` is where an earlier release kept it. That file is read until this one exists."""
        self.path, self._older = path, older

    def read(self) -> Memory:
        """Raises InputError if the file is there and is not a memory that this release can read."""
        for file in filter(None, (self.path, self._older)):
            try:
                data = json.loads(file.read_bytes())
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                raise InputError(f"{file}: {error.strerror}") from None
            except (ValueError, RecursionError) as error:
                raise InputError(f"{file}: not JSON: {error}") from None
            if isinstance(data, dict) and data.get("format", 1) == 1:
                first = parse(_FirstFormat, data, str(file))
                return Memory(results={}, searches=Searches(covered=first.covered, breaks=first.breaks))
            return parse(Memory, data, str(file))
        return Memory(results={})

    def update(self, change: Callable[[Memory], None]) -> None:
        """Changes the file as it is now, which another run may have added to. Raises InputError."""
        # Every command imports this file, and most take no lock.
        from filelock import FileLock, Timeout

        draft = self.path.with_name(f"{self.path.name}.{os.getpid()}.part")
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_name(f"{self.path.name}.lock"), timeout=LOCK_SECONDS):
                memory = self.read()
                change(memory)
                try:
                    draft.write_text(memory.model_dump_json() + "\n", encoding="utf-8")
                    draft.replace(self.path)
                finally:
                    with suppress(OSError):
                        draft.unlink()
        except Timeout:
            raise InputError(f"{self.path}: another run kept it locked for {LOCK_SECONDS} s") from None
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from None
