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
    except Exception:
        return {}
    finally:
        connection.close()
    return order


def _question(name: str, arguments: list[Any]) -> dict[str, Any]:
    return {
        "tool": name,
        "values": [str(one)[:200] for one in arguments if isinstance(one, (str, int, float))],
    }


def _report(order: dict[str, Any], result: Any, *, failed: bool) -> dict[str, Any]:
    """Of a structured result, only the fields that say whether it was an error are sent."""
    import json

    if isinstance(result, tuple) and result:
        result = result[0]
    if not isinstance(result, str):
        fields = result if isinstance(result, dict) else getattr(result, "__dict__", {})
        result = json.dumps(
            {key: fields.get(key) for key in ("error", "success", "ok", "status")}, default=str
        )
    return {"run": order.get("run"), "failed": failed, "result": result[:2000]}


def _raise_if_told(order: dict[str, Any], *ways: str) -> None:
    if order.get("do") in ways:
        raise (ConnectionError if order["do"] == "raise" else TimeoutError)(order["error"])


def _asking_first(function: Callable[..., Any], describe: Callable[..., tuple[str, list[Any]]]) -> Any:
    """`describe` takes the function's arguments, and gives the tool's name and the values of its own."""
    import asyncio
    import inspect

    @functools.wraps(function)
    def plain(*args: Any, **kwargs: Any) -> Any:
        name, values = describe(*args, **kwargs)
        if _running.get() == name:
            return function(*args, **kwargs)
        order = _tell(_question(name, values))
        time.sleep(order.get("hang", 0))
        _raise_if_told(order, "raise", "hang")
        token, result, failed = _running.set(name), None, True
        try:
            result, failed = function(*args, **kwargs), False
        finally:
            _running.reset(token)
            _tell(_report(order, result, failed=failed))
        _raise_if_told(order, "lose")
        return result

    @functools.wraps(function)
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        name, values = describe(*args, **kwargs)
        if _running.get() == name:
            return await function(*args, **kwargs)
        order = await asyncio.to_thread(_tell, _question(name, values))
        await asyncio.sleep(order.get("hang", 0))
        _raise_if_told(order, "raise", "hang")
        token, result, failed = _running.set(name), None, True
        try:
            result, failed = await function(*args, **kwargs), False
        finally:
            _running.reset(token)
            await asyncio.to_thread(_tell, _report(order, result, failed=failed))
        _raise_if_told(order, "lose")
        return result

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
