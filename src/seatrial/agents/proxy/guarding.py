"""The layers of `seatrial guard`: a policy, where its state is kept, and who is told what it does."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from cachetools import TTLCache

from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.dry_run import needs_a_model
from seatrial.agents.guards.enforcer import Enforcer
from seatrial.agents.guards.log_only import LogOnly
from seatrial.agents.guards.policy import Policy
from seatrial.agents.wire.http import Layer, readable
from seatrial.core.documents import digest
from seatrial.core.errors import InputError

if TYPE_CHECKING:
    from seatrial.agents.guards.redis_state import RedisState
    from seatrial.agents.proxy.admin import Admin

QUIET_SECONDS = 10
"""A problem that every call meets is logged only once in this time."""


@asynccontextmanager
async def guard_layers(
    policy: Policy,
    say: Callable[[str], object],
    *,
    log_only: bool = False,
    admin: "Admin | None" = None,
    redis: str | None = None,
    upstream: str = "",
) -> AsyncIterator[list[Layer]]:
    mode, said = "log-only" if log_only else "enforce", TTLCache[str, None](100, QUIET_SECONDS)

    def acted(guard: str, what: str, refused: bool) -> None:
        action = "refused" if refused else "acted"
        say(f"{guard} {'would have ' if log_only else ''}{action}: {what}")
        if admin:
            admin.actions.labels(guard, action, mode).inc()

    def complain(text: str) -> None:
        if text not in said:
            said[text] = None
            say(text)

    def redis_failed(why: str) -> None:
        complain(f"Redis cannot be used: {why}")
        if admin:
            admin.redis_errors.inc()

    def unchecked(why: str) -> None:
        complain(f"Not checked: {why}")
        if admin:
            admin.unchecked.inc()

    layers: list[Layer] = [admin.layer] if admin else []
    if admin:
        # A series that starts at 1 shows no increase.
        for guard in policy.guards:
            for action in ("acted", "refused"):
                admin.actions.labels(guard.guard, action, mode)
    context = GuardContext(acted)
    async with AsyncExitStack() as exits:
        if redis:
            context.state = shared = _redis_state(redis, namespace_of(upstream, mode), redis_failed)
            exits.push_async_callback(shared.close)
            await shared.check()
        if not log_only:
            yield [*layers, readable, Enforcer(policy, context).layer]
            return
        for name in dict.fromkeys(guard.guard for guard in policy.guards if needs_a_model(guard)):
            say(f"With --log-only, {name} is left out, since it makes calls of its own.")
        watcher = LogOnly(policy, context, unchecked)
        exits.push_async_callback(watcher.close)
        yield [*layers, watcher.layer]


def namespace_of(upstream: str, mode: str) -> str:
    """Sidecars of other upstreams may use the same Redis, and one that only logs must affect none.

    The URL's user and query count, since they may be all that tells two tenants apart.
    """
    parts = urlsplit(upstream)
    return digest(parts._replace(path=parts.path.rstrip("/")).geturl(), mode)


def _redis_state(url: str, namespace: str, failed: Callable[[str], object]) -> "RedisState":
    try:
        from seatrial.agents.guards.redis_state import RedisState
    except ModuleNotFoundError:
        raise InputError(
            "--redis needs the redis extra: in Seatrial's folder, pip install '.[redis]'"
        ) from None
    return RedisState(url, namespace, failed)
