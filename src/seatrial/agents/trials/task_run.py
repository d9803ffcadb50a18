"""One run of one task."""

from dataclasses import dataclass, field
from typing import NamedTuple

from seatrial.agents.proxy.session import TaskSession
from seatrial.core.outcome import TaskResult


class Answer(NamedTuple):
    at: float
    text: str


@dataclass
class TaskRun:
    result: TaskResult
    session: TaskSession
    answers: list[Answer] = field(default_factory=list)
    """One for each turn that was answered."""
    recovered: bool = False
    """The server was seen to answer rightly after this run's fault."""
