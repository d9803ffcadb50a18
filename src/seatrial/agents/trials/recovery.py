"""Checks that the server and the thread still work after a fault has ended."""

from collections.abc import Awaitable, Callable

from seatrial.agents.apps.hosting import HostedServer
from seatrial.agents.settings import Task
from seatrial.agents.trials.task_run import TaskRun

RunAgain = Callable[[Task, str], Awaitable[TaskRun]]
"""Runs a task with no fault, in the given thread. An empty one stands for a new thread."""

SHARED_SERVER_BROKE = "a server that several tasks shared has stopped working"


async def check_server(
    run: TaskRun, task: Task, again: RunAgain, server: HostedServer, *, was_shared: bool
) -> None:
    """A task may fail by chance. The server is blamed if it fails twice, and a restart mends it."""

    async def failure() -> str:
        other = await again(task, "")
        # The trial is then inconclusive, whatever is made of this run.
        run.session.problems |= other.session.problems
        return "" if (outcome := other.result.outcome()) == "correct" else other.result.describe(outcome)

    if not (how := await failure() and await failure()):
        run.recovered = True
        return
    await server.stop()
    if was_shared:
        run.session.problems[SHARED_SERVER_BROKE] = None
    elif server.is_ours and await failure():
        run.session.problems[f"with no fault, and after a restart, the task {how}"] = None
    else:
        run.result.broken_after = how


async def check_thread(run: TaskRun, task: Task, again: RunAgain, admission: str) -> None:
    """Asks again in the thread of a run that failed openly, as its user would.

    The thread is blamed if that fails twice, while a healthy thread can be asked again. Any answer that
    admits no failure passes, since an app may rightly answer a repeated question in another way.
    """
    rest = task.model_copy(update={"input": task.input[len(run.answers) :] or task.input[-1:]})

    async def failure(thread: str) -> str | None:
        """None if the run shows nothing."""
        other = await again(rest, thread)
        # A replay case needs these replies too.
        run.session.recorded += other.session.recorded
        if other.session.problems:
            return None
        outcome = other.result.outcome(admission)
        return "" if outcome in ("correct", "silently-wrong") else other.result.describe(outcome)

    if not (how := await failure(run.session.thread) and await failure(run.session.thread)):
        return
    healthy = await again(task, "")
    run.session.recorded += healthy.session.recorded
    if healthy.result.outcome() == "correct" and await failure(healthy.session.thread) == "":
        run.result.broken_after, run.result.only_its_thread = how, True
