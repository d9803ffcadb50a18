"""A run's dealings with the project's memory: whether it has one, where, what it reads and what it adds."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from seatrial.app.spec import RunSpec
from seatrial.core.documents import digest
from seatrial.core.errors import InputError
from seatrial.core.record import Record
from seatrial.core.redaction.secrets import hide_credentials
from seatrial.cycle.memory.changes import describe
from seatrial.cycle.memory.learning import learn
from seatrial.cycle.memory.recall import Extender, Recall, Recalled
from seatrial.cycle.memory.voiding import void
from seatrial.store.memory import Fingerprints, Memory, MemoryFile, Results
from seatrial.store.run_folder import RunFolder, state_folder

_BY_DEFAULT = ("run", "explore")


def is_wanted(spec: RunSpec, *, configured: bool) -> bool:
    """`configured` is `memory` in seatrial.yaml. It can only turn memory off, so no gate gets it unasked."""
    if spec.memory is False and spec.memory_file:
        raise InputError("--no-memory takes no file for the memory")
    is_asked = bool(spec.memory or spec.memory_file)
    if is_asked and spec.shard:
        raise InputError("--shard takes no --memory, since every shard must come to the same plan")
    if is_asked and spec.live:
        raise InputError("--live takes no --memory. Give an earlier run as --measured")
    if spec.run_id or spec.live or spec.memory is False:
        return False
    return is_asked or (configured and spec.command in _BY_DEFAULT)


def file_of(spec: RunSpec, subjects: Sequence[str] = ()) -> MemoryFile:
    """Standard input has no name, so its `subjects` tell one system from another."""
    if spec.memory_file:
        return MemoryFile(spec.memory_file)
    path = str(spec.source.resolve())
    # One chart with two sets of values is two systems, and each would void the other's results.
    values = [str(file.resolve()) for file in spec.values or ()]
    piped = sorted(subjects) if str(spec.source) == "-" else []
    name = digest(path, values, spec.release, spec.deployed, piped)
    return MemoryFile(
        state_folder() / "memory" / f"{name}.json", older=state_folder() / "searches" / f"{digest(path)}.json"
    )


@dataclass
class RunMemory:
    """With no `file` nothing is written, and with no `recall` nothing is known."""

    file: MemoryFile | None = None
    stored: Memory = field(default_factory=lambda: Memory(results={}))
    earlier: Recalled | None = None
    """What the run that is resumed or replayed knew. It stands in for the file."""
    recall: Recall | None = None
    lines: list[str] = field(default_factory=list)
    _environment: str = ""
    _fingerprints: Fingerprints = field(default_factory=Fingerprints)
    _learn_more: Callable[[Memory, Record], None] | None = None

    @classmethod
    def open(cls, spec: RunSpec, *, configured: bool, subjects: Sequence[str] = ()) -> "RunMemory":
        """A file that the user named must be readable. If Seatrial's own is not, the run goes on."""
        memory, wanted = cls(), is_wanted(spec, configured=configured)
        if spec.resume and RunFolder(spec.resume).plan_file.exists():
            memory.earlier = Recalled.of(RunFolder(spec.resume))
        elif spec.replay:
            is_repeated = wanted or spec.command == "run"
            memory.earlier = Recalled.of(RunFolder(spec.replay)) if is_repeated else None
        if not wanted or spec.replay:
            return memory
        file = file_of(spec, subjects)
        try:
            memory.stored, memory.file = file.read(), file
        except InputError as error:
            if spec.memory_file:
                raise InputError(f"{error}. It was left as it is; name another file for the memory") from None
            memory.lines.append(f"This run has no memory. {error}. Delete that file to start afresh.")
        return memory

    @property
    def is_used(self) -> bool:
        return bool(self.file or (self.earlier and not self.earlier.is_empty))

    def begin(
        self,
        record: Record,
        environment: str,
        fingerprints: Fingerprints,
        *,
        extender: Extender | None = None,
        learn_more: Callable[[Memory, Record], None] | None = None,
    ) -> Recalled:
        """Recalls what still holds in this environment."""
        self._environment, self._fingerprints, self._learn_more = environment, fingerprints, learn_more
        recalled = self.earlier
        if recalled is None:
            results = self.stored.results.get(environment, Results())
            recalled = Recalled(voided=void(results, fingerprints), results=results)
        self.recall = Recall(recalled, extender)
        if recalled.results.rejected:
            record.rejected_earlier = list(recalled.results.rejected)
        return recalled

    def save(self, change: Callable[[Memory], None]) -> None:
        """A memory that cannot be written costs the run nothing but a line that says so."""
        try:
            if self.file:
                self.file.update(change)
        except InputError as error:
            self.file = None
            self.lines.append(f"What this run showed was not remembered. {error}.")

    def finish(self, record: Record, folder: RunFolder, *, compares: bool = True) -> None:
        """Saves what the run showed, however it ended, and says in the record what has changed."""
        # A proof's findings are an earlier run's, and its trials are of another tree.
        tried = folder.plan if record.trials and not record.proof else None
        if self.recall and self.recall.recalled.measurements and record.repeat_with:
            # A `check` or a proof of this run needs the same measurements, whatever the memory has by then.
            record.repeat_with += f" {shlex.join(['--measured', str(folder.path)])}"
        if tried and self.recall and self.file and compares:
            self.lines += describe(self.recall.recalled, record, tried)

        def add(memory: Memory) -> None:
            if tried:
                results = memory.results.setdefault(self._environment, Results())
                void(results, self._fingerprints)
                unplanned = self.recall.recalled.unplanned if self.recall else []
                learn(results, record, tried, unplanned, lambda t: hide_credentials(folder.redactor.text(t)))
            if self._learn_more:
                self._learn_more(memory, record)

        if record.trials:
            self.save(add)
        if self.lines and record.started:
            record.memory = self.lines
            folder.save_record(record)
