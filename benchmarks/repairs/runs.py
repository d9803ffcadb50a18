"""One case's run of `seatrial run`, in a folder whose name says nothing of the case."""

import os
import random
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.programs.cases import CASES, Case
from benchmarks.repairs.score import Score, score
from seatrial.store.run_folder import RunFolder

CHECKOUT = Path(__file__).resolve().parents[2]
LLM_TIMEOUT = 3600


def neutral_names(seed: int) -> dict[str, Case]:
    """In the order in which they run. A case's name is the same whichever others are run."""
    shuffled = random.Random(seed).sample(CASES, len(CASES))
    return {f"p{number:02}": case for number, case in enumerate(shuffled, 1)}


@dataclass(frozen=True)
class CaseRun:
    case: Case
    folder: Path
    """It holds project/, run/ and log."""

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def run_folder(self) -> Path:
        return self.folder / "run"

    @property
    def has_begun(self) -> bool:
        return (self.run_folder / "result.json").exists()

    @property
    def is_done(self) -> bool:
        return self.has_begun and RunFolder(self.run_folder).record().state == "done"

    @property
    def patch(self) -> str:
        file = self.run_folder / "fixes.patch"
        return file.read_text(encoding="utf-8") if file.exists() else ""

    @property
    def number(self) -> int:
        return 1 + len(list(self.folder.parent.glob(f"{self.name}.*")))

    def set_aside(self) -> None:
        """The earlier run stays, so that a second try is never taken for a first."""
        if self.has_begun:
            self.folder.rename(self.folder.with_suffix(f".{self.number}"))

    def hide_paths(self, text: str) -> str:
        for path, name in ((self.folder, "."), (CHECKOUT, "CHECKOUT")):
            text = text.replace(str(path), name)
        return text

    def execute(self, flags: Sequence[str], environment: Mapping[str, str]) -> None:
        """Carries on with a run that has begun."""
        if not self.has_begun:
            self.case.write(self.folder / "project", twin=False, llm_timeout=LLM_TIMEOUT)
        command = [sys.executable, "-m", "seatrial", "run", "project", "--faults", self.case.check, *flags]
        command += ["--lab", "--no-pull", "--build", "--yes", "--no-memory"]
        command += ["--resume" if self.has_begun else "--out", "run"]
        with (self.folder / "log").open("a") as log:
            subprocess.run(
                command,
                cwd=self.folder,
                env={**os.environ, **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def score(self) -> Score:
        if self.has_begun:
            return score(self.case, RunFolder(self.run_folder).record(), self.patch, self.number)
        log = self.folder / "log"
        last_words = log.read_text(errors="replace").splitlines()[-1:] if log.exists() else []
        return Score(run=self.number, problem=": ".join(["not run", *last_words]))
