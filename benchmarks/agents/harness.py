"""Runs an app under a fault, with the same code as a trial."""

import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from seatrial.agents.faults.fault import AgentFault
from seatrial.agents.guards.policy import Policy
from seatrial.agents.settings import Agents
from seatrial.agents.stack import open_stack
from seatrial.agents.topology.identifier import AgentIdentifier
from seatrial.agents.topology.survey import take_baseline
from seatrial.agents.trials.pairs import AppVariant, Pairs
from seatrial.agents.trials.task_run import TaskRun
from seatrial.agents.trials.task_runner import TaskRunner

HERE = Path(__file__).parent


@dataclass
class App:
    pairs: Pairs

    async def under(self, *faults: dict, guards: Sequence[dict] = ()) -> TaskRun:
        settings, pairs = self.pairs.task_runner.stack.settings, self.pairs
        variant = AppVariant(
            number=1,
            task=settings.tasks[0],
            policy=Policy(guards=guards),
            folder=HERE,
            seconds=pairs.baseline.seconds,
        )
        run = await pairs.faulted(variant, pairs.healthy[1][0], [AgentFault(**fault) for fault in faults], 0)
        assert run.session.landings and not run.session.problems, (faults, run.session.problems)
        return run


@asynccontextmanager
async def app(**given: object) -> AsyncIterator[App]:
    # An empty address counts as unset, so the script answers even where a real provider is set.
    unset = dict.fromkeys(
        ("OPENAI_BASE_URL", "OPENAI_API_BASE", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"), ""
    )
    settings = Agents.model_validate({"at_once": 1, "env": unset, "scripted_model": "script.py", **given})
    async with open_stack(settings, HERE, offline=False) as stack:
        task_runner = TaskRunner(stack, AgentIdentifier({}))
        seen = await take_baseline(task_runner, Policy(), 1, lambda text: None)
        yield App(Pairs(task_runner, seen.baseline, seen.healthy))


def environment_with(name: str, *packages: str) -> Path:
    """Makes a virtual environment for packages that clash with the project's. Returns its `bin`."""
    home = Path(platformdirs.user_cache_dir("seatrial"), "benchmarks", name)
    if not (home / "ready").exists():
        uv = HERE.parents[1] / ".uv" / "bin" / "uv"
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, home], check=True)
        subprocess.run(
            [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", home, *packages], check=True
        )
        (home / "ready").touch()
    return home / "bin"


def table(head: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
