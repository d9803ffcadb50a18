"""What --resume and --replay take from a saved run."""

from pathlib import Path

from seatrial.cli.config import read_file
from seatrial.core.documents import parse
from seatrial.core.errors import InputError
from seatrial.core.plan import Plan
from seatrial.core.record import Phase, Record
from seatrial.cycle.folder import RunFolder


def resume(record: Record, folder: RunFolder) -> Plan | None:
    """Gives `record` the saved run's trials, from which the cycle goes on; and gives that run's plan."""
    saved = folder.record()
    for what, then, now in (
        ("command", saved.command, record.command),
        ("place", saved.evidence, record.evidence),
        ("language model", saved.llm, record.llm or saved.llm),
    ):
        if then != now:
            raise InputError(f"--resume {folder.path}: its {what} was {then or 'none'}, and now is {now}")
    if saved.source_digest != record.source_digest:
        raise InputError(
            f"--resume {folder.path}: the manifests, or the options that shape trials, have changed"
        )
    record.llm, record.instructions = saved.llm, saved.instructions
    record.started, record.seconds, record.trials = saved.started, saved.seconds, saved.trials
    record.phases = {name: Phase(seconds=phase.seconds) for name, phase in saved.phases.items()}
    if not folder.plan_file.exists():
        return None
    # The steps that made the plan are not taken again.
    record.steps = [step for step in saved.steps if step.role in ("hypothesis", "experiment")]
    record.notes += [note for note in saved.notes if note.startswith(("Looser", "The model"))]
    return parse(Plan, read_file(folder.plan_file), str(folder.plan_file))


def replay(record: Record, run: Path) -> None:
    saved = RunFolder(run).record()
    if not saved.llm:
        raise InputError(f"--replay {run}: no language model took part in that run")
    record.llm, record.instructions = saved.llm, saved.instructions
    record.notes.append(f"The language model's answers were replayed from {run}. The trials are new.")
