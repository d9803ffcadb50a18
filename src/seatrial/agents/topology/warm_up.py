"""Tries the ways in which an app's runs can be made quicker, and keeps those under which it stays healthy."""

from collections.abc import Awaitable, Callable

from seatrial.agents.apps.hosting import expand_command
from seatrial.agents.trials.task_runner import TaskRunner
from seatrial.core.concurrency import together
from seatrial.core.errors import SeatrialError
from seatrial.local.forking.preloader import can_be_forked

TRIES = 3
"""A healthy app may fail a task by chance."""
NOT_FORKED = "The app was started anew for each run, which is slower: its tasks failed in a forked process."

IsHealthy = Callable[[], Awaitable[bool]]
"""Runs the first task, with no fault."""


async def _works(
    is_healthy: IsHealthy, before_each: Callable[[], object] = lambda: None, tries: int = TRIES
) -> bool:
    for _ in range(tries):
        before_each()
        try:
            if await is_healthy():
                return True
        except SeatrialError:
            return False
    return False


async def try_forking(runner: TaskRunner, is_healthy: IsHealthy, *, tries: int = TRIES) -> list[str]:
    """One run notes the imports, and a second shows that a fork works. Gives notes for the user."""
    settings, preloader = runner.stack.settings, runner.preloader
    commands = (settings.own_command, *(tool.command for tool in settings.tools.values()))
    if not settings.fork or not any(can_be_forked(expand_command(one)) for one in commands if one):
        return []
    preloader.turn_on()
    if await _works(is_healthy, preloader.forget_first_runs, tries):
        await runner.preload()
        if not preloader.has_forked:
            await preloader.turn_off()
            return preloader.notes
        if await _works(is_healthy):
            return preloader.notes
    await preloader.turn_off()
    await runner.use_instances()
    return [NOT_FORKED]


async def try_instances(runner: TaskRunner, is_healthy: IsHealthy, at_once: int) -> list[str]:
    """Gives each task a server of its own, if the app can run several times over."""
    runner.allow(at_once)
    await runner.use_instances()
    notes = await try_forking(runner, is_healthy)
    if all(await together(_works(is_healthy) for _ in range(at_once))):
        return notes
    await runner.preloader.turn_off()
    runner.allow(1)
    await runner.use_instances()
    return ["The server's tasks failed, or it did not start, with several instances of it running."]
