"""Has a tool's function ask the proxy before it runs, and then raise, hang or lose its reply if told to."""

from __future__ import annotations

import contextvars
import functools

from .proxy import tell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Iterator
    from typing import Any

    Json = dict[str, Any]
    Describe = Callable[..., tuple[str, Json, object]]
    """Takes a wrapped function's arguments. Gives the tool's name, its arguments and the app's function."""

LONGEST_TEXT = 2000
MOST_ITEMS = 50
DEEPEST = 4
_MARK = "_seatrial_tool"
_running: contextvars.ContextVar[str] = contextvars.ContextVar("seatrial_tool", default="")
"""A framework may call a tool's plain function from its async one, which is still one call."""
_called_as: contextvars.ContextVar[tuple[object, str]] = contextvars.ContextVar(
    "seatrial_name", default=(None, "")
)
"""The mark of a function under `seatrial.tool`, and the name that a framework is calling it by."""


def named(function: Callable[..., Any], args: tuple[Any, ...], kwargs: Json) -> Json:
    import inspect

    parameters = inspect.signature(function).parameters.values()
    names = [one.name for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    return {names[n] if n < len(names) else str(n): value for n, value in enumerate(args)} | kwargs


def _as_data(value: Any, depth: int = 0) -> Any:
    """None for what a language model cannot have given, such as a framework's context or a client."""
    from itertools import islice

    if isinstance(value, str):
        return value[:LONGEST_TEXT]
    if isinstance(value, (int, float)):
        return value
    if type(value).__module__ in ("datetime", "decimal", "uuid"):
        return str(value)
    if depth < DEEPEST and isinstance(value, (list, tuple)):
        return [_as_data(one, depth + 1) for one in value[:MOST_ITEMS]]
    fields = vars(value) if hasattr(type(value), "__pydantic_fields__") else value
    if depth < DEEPEST and isinstance(fields, dict):
        items = ((str(key), _as_data(one, depth + 1)) for key, one in islice(fields.items(), MOST_ITEMS))
        return {key: one for key, one in items if one is not None and key != "self"}
    return None


def _question(name: str, arguments: Json) -> Json:
    return {"tool": name, "arguments": _as_data(arguments)}


def _report(order: Json, result: Any, *, failed: bool) -> Json:
    try:
        text = _text_of(result)
    except Exception:  # The result's own methods may raise, and the app must still get it.
        text = ""
    return {"run": order.get("run"), "failed": failed, "result": text[:LONGEST_TEXT]}


def _text_of(result: Any) -> str:
    """Of a structured result, only the fields that say whether it was an error are sent."""
    import json

    def flat(value: Any) -> Any:
        if isinstance(value, (int, float)):
            return value
        return (value if isinstance(value, str) else str(value))[:200] if value else None

    if isinstance(result, tuple) and result:
        result = result[0]
    if isinstance(result, str):
        return result
    fields = result if isinstance(result, dict) else getattr(result, "__dict__", {})
    return json.dumps({key: flat(fields.get(key)) for key in ("error", "success", "ok", "status")})


def _raise_if_told(order: Json, *ways: str) -> None:
    if order.get("do") in ways:
        raise (ConnectionRefusedError if order["do"] == "raise" else TimeoutError)(order["error"])


def _hang(seconds: float) -> None:
    """Unlike that of `time.sleep`, this timeout is a plain number in /proc/PID/syscall."""
    import select

    select.poll().poll(min(int(seconds * 1000), 2**31 - 1))


def _run(name: str, arguments: Json, call: Callable[[], Any]) -> Any:
    import inspect

    order = tell(_question(name, arguments))
    if "hang" in order:
        _hang(order["hang"])
    _raise_if_told(order, "raise", "hang")
    token = _running.set(name)
    try:
        result = call()
    except BaseException:
        tell(_report(order, None, failed=True))
        raise
    finally:
        _running.reset(token)
    if inspect.iscoroutine(result):
        # A plain decorator on an async function: its work has not begun.
        return _finish(name, order, lambda: result)
    tell(_report(order, result, failed=False))
    _raise_if_told(order, "lose")
    return result


async def _run_async(name: str, arguments: Json, call: Callable[[], Awaitable[Any]]) -> Any:
    import asyncio

    order = await asyncio.to_thread(tell, _question(name, arguments))
    await asyncio.sleep(order.get("hang", 0))
    _raise_if_told(order, "raise", "hang")
    return await _finish(name, order, call)


async def _finish(name: str, order: Json, call: Callable[[], Awaitable[Any]]) -> Any:
    import asyncio

    token, result, failed = _running.set(name), None, True
    try:
        result, failed = await call(), False
    finally:
        _running.reset(token)
        await asyncio.to_thread(tell, _report(order, result, failed=failed))
    _raise_if_told(order, "lose")
    return result


def _mark_of(function: object) -> object:
    """`functools.wraps` copies the mark, so it shows through other decorators."""
    while isinstance(function, functools.partial):
        function = function.func
    return getattr(function, _MARK, None)


def asking_first(function: Callable[..., Any], describe: Describe) -> Any:
    """If the app's function is under `seatrial.tool`, that asks instead, inside its guards."""
    import contextlib
    import inspect

    @contextlib.contextmanager
    def asks_here(name: str, own: object) -> Iterator[bool]:
        token = _called_as.set((mark := _mark_of(own), name))
        try:
            yield mark is None and _running.get() != name
        finally:
            _called_as.reset(token)

    @functools.wraps(function)
    def plain(*args: Any, **kwargs: Any) -> Any:
        name, arguments, own = describe(*args, **kwargs)
        call = functools.partial(function, *args, **kwargs)
        with asks_here(name, own) as asks:
            return _run(name, arguments, call) if asks else call()

    @functools.wraps(function)
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        name, arguments, own = describe(*args, **kwargs)
        call = functools.partial(function, *args, **kwargs)
        with asks_here(name, own) as asks:
            return await (_run_async(name, arguments, call) if asks else call())

    return awaited if inspect.iscoroutinefunction(function) else plain


def under_guards(function: Callable[..., Any], name: str) -> Any:
    """Gives what `seatrial.tool` puts its guards around. Apps may have any release of that: keep the call."""
    mark = object()

    def describe(*args: Any, **kwargs: Any) -> tuple[str, Json, object]:
        called, by_name = _called_as.get()
        return by_name if called is mark else name, named(function, args, kwargs), None

    wrapped = asking_first(function, describe)
    setattr(wrapped, _MARK, mark)
    return wrapped
