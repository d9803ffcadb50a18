"""Runs in the app's own Python as it starts, and has each of its tools ask the proxy before it runs.

It uses only the standard library, and patches a framework only once the app has imported it. The patch is
put around the tool's own function, so the framework's timeouts and handling of errors are what get tried.
"""

from __future__ import annotations

import contextvars
import functools
import importlib.machinery
import importlib.util
import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any

_running: contextvars.ContextVar[str] = contextvars.ContextVar("seatrial_tool", default="")
"""A framework may call a tool's plain function from its async one, which is still one call."""


def _tell(message: dict[str, Any]) -> dict[str, Any]:
    """With no answer, as after the task has ended, the tool just runs."""
    import http.client
    import json

    host, _, path = os.environ["SEATRIAL_TOOLS"].removeprefix("http://").partition("/")
    connection = http.client.HTTPConnection(host, timeout=10)
    try:
        connection.request("POST", f"/{path}", json.dumps(message))
        order: dict[str, Any] = json.loads(connection.getresponse().read())
    except (OSError, ValueError, http.client.HTTPException):
        return {}
    finally:
        connection.close()
    return order


class _ToolRun:
    """Surrounds one call of a tool."""

    def __init__(self, name: str, arguments: list[Any]) -> None:
        plain = [str(one)[:200] for one in arguments if isinstance(one, (str, int, float))]
        self._name, self._order = name, _tell({"tool": name, "values": plain})
        self.hang: float = self._order.get("hang", 0)
        self.result: Any = None

    def __enter__(self) -> None:
        if self.hang or self._order.get("do") == "raise":
            raise (TimeoutError if self.hang else ConnectionError)(self._order["error"])
        self._token = _running.set(self._name)

    def __exit__(self, kind: object, *_: object) -> None:
        _running.reset(self._token)
        if "run" in self._order:
            result = self.result if isinstance(self.result, str) else ""
            is_error = isinstance(self.result, dict) and self.result.get("error")
            _tell({"run": self._order["run"], "failed": bool(kind or is_error), "result": result[:2000]})
        if not kind and self._order.get("do") == "lose":
            raise TimeoutError(self._order["error"])


def _asking_first(function: Callable[..., Any], describe: Callable[..., tuple[str, list[Any]]]) -> Any:
    """`describe` takes the function's arguments, and gives the tool's name and the values of its own."""
    import asyncio
    import inspect

    @functools.wraps(function)
    def plain(*args: Any, **kwargs: Any) -> Any:
        name, values = describe(*args, **kwargs)
        if _running.get() == name:
            return function(*args, **kwargs)
        run = _ToolRun(name, values)
        time.sleep(run.hang)
        with run:
            run.result = function(*args, **kwargs)
        return run.result

    @functools.wraps(function)
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        name, values = describe(*args, **kwargs)
        if _running.get() == name:
            return await function(*args, **kwargs)
        run = _ToolRun(name, values)
        if run.hang:
            await asyncio.sleep(run.hang)
        with run:
            run.result = await function(*args, **kwargs)
        return run.result

    return awaited if inspect.iscoroutinefunction(function) else plain


def _agents_sdk(module: Any) -> None:
    import inspect

    function_tool = module.function_tool

    @functools.wraps(function_tool)
    def patched(func: Any = None, **options: Any) -> Any:
        if func is None:
            return functools.partial(patched, **options)
        if inspect.isfunction(func) or inspect.ismethod(func):
            name = options.get("name_override") or func.__name__
            func = _asking_first(func, lambda *args, **kwargs: (name, [*args, *kwargs.values()]))
        return function_tool(func, **options)

    module.function_tool = patched


def _langchain(module: Any) -> None:
    """Each class of tools has its own `_run`, so it is patched when one of its tools is first used."""
    base, patched = module.BaseTool, set()

    def describe(tool: Any, /, *args: Any, **kwargs: Any) -> tuple[str, list[Any]]:
        return tool.name, [*args, *kwargs.values()]

    def patching_first(entry: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(entry)
        def run(tool: Any, /, *args: Any, **kwargs: Any) -> Any:
            if (kind := type(tool)) not in patched:
                patched.add(kind)
                for name in ("_run", "_arun"):
                    if getattr(kind, name) is not getattr(base, name):
                        setattr(kind, name, _asking_first(getattr(kind, name), describe))
            return entry(tool, *args, **kwargs)

        return run

    base.run, base.arun = patching_first(base.run), patching_first(base.arun)


def _pydantic_ai(module: Any) -> None:
    def describe(schema: Any, args_dict: dict[str, Any], ctx: Any) -> tuple[str, list[Any]]:
        return ctx.tool_name or schema.function.__name__, list(args_dict.values())

    module.FunctionSchema.call = _asking_first(module.FunctionSchema.call, describe)


_PATCHES = {
    "agents.tool": _agents_sdk,
    "langchain_core.tools.base": _langchain,
    "pydantic_ai._function_schema": _pydantic_ai,
}


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> Any:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in _PATCHES else None
        if not (spec and spec.loader):
            return None
        loader: Any = spec.loader
        load = loader.exec_module

        def load_and_patch(module: ModuleType) -> None:
            load(module)
            try:  # noqa: SIM105
                _PATCHES[name](module)
            except AttributeError:
                # Another version, or the app's own module. The report lists its tools as not reached.
                pass

        loader.exec_module = load_and_patch
        return spec


def _run_the_other_sitecustomize() -> None:
    """This file hides one that the app or its Python may have."""
    here = os.path.dirname(__file__)  # noqa: PTH120
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [one for one in sys.path if one != here])
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    if os.environ.get("SEATRIAL_TOOLS"):
        sys.meta_path.insert(0, _Finder)
    _run_the_other_sitecustomize()
