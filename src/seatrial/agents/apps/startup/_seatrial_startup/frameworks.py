"""Finds the tools of each framework.

A patch is put around the tool's own function, so the framework's timeouts and handling of errors are what
get tried.
"""

from __future__ import annotations

import functools

from .tools import asking_first, named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_patched: set[type] = set()


def _around_function(function: Callable[..., Any], name: Callable[[], str]) -> Any:
    return asking_first(function, lambda *args, **kwargs: (name(), named(function, args, kwargs), function))


def _patch_class(kind: type, bases: tuple[type, ...], name_of: Callable[[Any], str]) -> None:
    """Each class of tools has its own `_run` and `_arun`. What it inherits from `bases` only calls those."""

    def around(method: Callable[..., Any], *fields: str) -> Any:
        def describe(tool: Any, /, *args: Any, **kwargs: Any) -> tuple[str, dict[str, Any], object]:
            own = next(filter(None, (getattr(tool, field, None) for field in fields)), method)
            given = named(method, (tool, *args), kwargs)
            # LangChain adds its `config`, which has the run's ids.
            if isinstance(config := given.get("config"), dict) and "callbacks" in config:
                del given["config"]
            return name_of(tool), given, own

        return asking_first(method, describe)

    if kind not in _patched:
        _patched.add(kind)
        for name, fields in (("_run", ("func",)), ("_arun", ("coroutine", "func"))):
            if all(getattr(kind, name, None) is not getattr(base, name, None) for base in bases):
                setattr(kind, name, around(getattr(kind, name), *fields))


def _agents_sdk(module: Any) -> None:
    import inspect

    function_tool = module.function_tool

    @functools.wraps(function_tool)
    def patched(func: Any = None, **options: Any) -> Any:
        if func is None:
            return functools.partial(patched, **options)
        if inspect.isfunction(func) or inspect.ismethod(func):
            name = options.get("name_override") or func.__name__
            func = _around_function(func, lambda: name)
        return function_tool(func, **options)

    module.function_tool = patched


def _langchain(module: Any) -> None:
    base = module.BaseTool

    def patching_first(entry: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(entry)
        def run(tool: Any, /, *args: Any, **kwargs: Any) -> Any:
            _patch_class(type(tool), (base,), lambda one: one.name)
            return entry(tool, *args, **kwargs)

        return run

    base.run, base.arun = patching_first(base.run), patching_first(base.arun)


def _pydantic_ai(module: Any) -> None:
    def describe(schema: Any, args_dict: dict[str, Any], ctx: Any) -> tuple[str, dict[str, Any], object]:
        return ctx.tool_name or schema.function.__name__, args_dict, schema.function

    module.FunctionSchema.call = asking_first(module.FunctionSchema.call, describe)


def _crewai(module: Any) -> None:
    """A tool is patched when it is made, since CrewAI takes its bound `_run` before the first call."""
    base, of_a_function, create = module.BaseTool, module.Tool, module.BaseTool.__init__
    # The language model knows "Look up order" as look_up_order. Older releases send the name as it is.
    on_the_wire = getattr(module, "sanitize_tool_name", str)

    @functools.wraps(create)
    def patched(tool: Any, /, *args: Any, **kwargs: Any) -> None:
        create(tool, *args, **kwargs)
        _patch_class(type(tool), (base, of_a_function), lambda one: on_the_wire(one.name))
        if isinstance(tool, of_a_function):
            vars(tool)["func"] = _around_function(tool.func, lambda: on_the_wire(tool.name))

    base.__init__ = patched


PATCHES = {
    "agents.tool": _agents_sdk,
    "crewai.tools.base_tool": _crewai,
    "langchain_core.tools.base": _langchain,
    "pydantic_ai._function_schema": _pydantic_ai,
}
