"""One run of one task."""

from dataclasses import dataclass

from seatrial.agents.proxy.session import TaskSession
from seatrial.core.outcome import TaskResult


@dataclass
class TaskRun:
    result: TaskResult
    session: TaskSession
    turn: int = 0
    """The position in the task's input of the last turn that was sent."""
    recovered: bool = False
    """The server was seen to answer rightly after this run's fault."""
