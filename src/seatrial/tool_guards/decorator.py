"""Marks a function as a tool, and puts guards around it."""

import functools
import inspect
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast, overload

from seatrial.tool_guards.deadline import Deadline, DeadlineExceeded
from seatrial.tool_guards.once import Once, RepeatRefused
from seatrial.tool_guards.retry import Retry

F = TypeVar("F", bound=Callable[..., Any])
Caller = Callable[[Mapping[str, Any]], object]
Errors = type[Exception] | tuple[type[Exception], ...]
_GUARDED = "_seatrial_guarded"


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *,
    name: str | None = None,
    deadline: float | None = None,
    retries: int = 0,
    idempotent: bool = False,
    not_done: Errors = (),
    once: Sequence[str] | None = None,
    caller: Caller | None = None,
    remember: float = 60,
) -> Callable[[F], F]: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    deadline: float | None = None,
    retries: int = 0,
    idempotent: bool = False,
    not_done: Errors = (),
    once: Sequence[str] | None = None,
    caller: Caller | None = None,
    remember: float = 60,
) -> Any:
    """Guards a function, sync or async, and lets Seatrial's trials inject faults inside those guards.

    Args:
        name: The tool's name, if no framework gives it one. By default, the function's.
        deadline: Seconds for each attempt, after which `TimeoutError` is raised. An async function is
            cancelled. A sync one cannot be stopped: it runs in a thread, and goes on there.
        retries: How often to call again after an error. It needs `idempotent` or `not_done`.
        idempotent: A second call can do no harm, so any error may be retried.
        not_done: The errors which prove that the call did nothing.
        once: The parameters that identify an effect. A caller's repeat gets the first call's result.
        caller: For `once`. Takes the call's arguments by name, and gives the user's or conversation's id.
            A method's instances share one memory, so the id must tell them apart. `self` is an argument.
        remember: For how many seconds after a call has ended `once` takes the same call for a repeat.
    """
    _check_seconds(deadline=deadline, remember=remember)
    _check_retries(retries, idempotent, not_done)
    _check_once(once, caller, idempotent)

    def did_nothing(error: BaseException) -> bool:
        # These two may come from another guarded function, and `not_done=OSError` would cover the first.
        return isinstance(error, not_done) and not isinstance(error, DeadlineExceeded | RepeatRefused)

    def decorate(function: F) -> F:
        _check_function(function)
        known_as = name or function.__name__
        key = None
        if once is not None and caller:
            # The types that it compares take longer to import than all the rest.
            from seatrial.tool_guards.call_key import CallKey

            key = CallKey(function, known_as, once, caller)
        memory = Once(known_as, remember, did_nothing)
        # `once` is inside the deadline, so that it learns the result of a sync call that ends late.
        guards: list[Deadline | Retry] = [Deadline(known_as, deadline)] if deadline else []
        if retries:
            guards.append(Retry(retries, lambda error: idempotent or did_nothing(error)))
        # That module is there only in an app that Seatrial has started.
        trial = sys.modules.get("_seatrial_startup.tools")
        inner = trial.under_guards(function, known_as) if trial else function

        @functools.wraps(inner)
        def plain(*args: Any, **kwargs: Any) -> Any:
            call: Callable[[], Any] = functools.partial(inner, *args, **kwargs)
            if key or guards:
                call = functools.partial(_to_its_end, known_as, call)
            if key:
                call = functools.partial(memory.run, key(args, kwargs), call)
            for guard in guards:
                call = functools.partial(guard.run, call)
            return call()

        @functools.wraps(inner)
        async def awaited(*args: Any, **kwargs: Any) -> Any:
            call: Callable[[], Any] = functools.partial(inner, *args, **kwargs)
            if key:
                call = functools.partial(memory.run_async, key(args, kwargs), call)
            for guard in guards:
                call = functools.partial(guard.run_async, call)
            return await call()

        guarded = awaited if inspect.iscoroutinefunction(function) else plain
        setattr(guarded, _GUARDED, True)
        return cast(F, guarded)

    return decorate if function is None else decorate(function)


def _to_its_end(name: str, call: Callable[[], Any]) -> Any:
    if inspect.iscoroutine(result := call()):
        result.close()
        raise TypeError(f"{name} returned a coroutine. Put seatrial.tool directly on the `async def`")
    return result


def _check_function(function: object) -> None:
    if isinstance(function, str):
        raise TypeError(f"give the name by its keyword: seatrial.tool(name={function!r})")
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        raise TypeError(
            f"seatrial.tool takes a function, not a {type(function).__name__}. "
            "Put it directly on the `def`, below any other decorator"
        )
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"{function.__name__} is a generator, whose work is not done when it returns")
    if hasattr(function, _GUARDED):
        raise TypeError(f"{function.__name__} has seatrial.tool already. Give all its guards in one")


def _check_seconds(**given: float | None) -> None:
    for option, value in given.items():
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if not (is_number and value and 0 < value < math.inf) and (option, value) != ("deadline", None):
            raise ValueError(f"{option} must be a number of seconds above 0, not {value!r}")


def _check_retries(retries: int, idempotent: bool, not_done: Errors) -> None:
    if not isinstance(retries, int) or retries < 0:
        raise ValueError(f"retries must be a whole number from 0 up, not {retries!r}")
    for kind in not_done if isinstance(not_done, tuple) else (not_done,):
        if not (isinstance(kind, type) and issubclass(kind, Exception)):
            raise TypeError(f"not_done takes a class of exceptions, or a tuple of them, not {kind!r}")
        if issubclass(TimeoutError, kind) or issubclass(ConnectionResetError, kind):
            raise ValueError(
                f"not_done: a call can raise {kind.__name__} after it has taken effect. Name a narrower "
                "error, such as ConnectionRefusedError; or give idempotent=True, if a repeat does no harm"
            )
    if retries and not (idempotent or not_done):
        raise ValueError(
            "retries could repeat an effect. Give idempotent=True if a second call can do no harm, "
            "or list under not_done the errors which prove that nothing was done"
        )


def _check_once(once: Sequence[str] | None, caller: Caller | None, idempotent: bool) -> None:
    if once is None:
        if caller:
            raise ValueError("caller is used only with once")
        return
    if isinstance(once, str) or not isinstance(once, Sequence):
        raise TypeError(f"once takes a list of the parameters that identify an effect, not {once!r}")
    if not callable(caller):
        raise TypeError(
            "once needs caller, so that nobody is given another's result: a function that takes the "
            "call's arguments by name, and gives the id of the user or the conversation"
        )
    if idempotent:
        raise ValueError("an idempotent function may be repeated, so it does not need once")
