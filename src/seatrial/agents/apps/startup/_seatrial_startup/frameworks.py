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


def _without_config(given: dict[str, Any]) -> dict[str, Any]:
    """LangChain adds its `config`, which has the run's ids."""
    if isinstance(config := given.get("config"), dict) and "callbacks" in config:
        del given["config"]
    return given


class _AroundAttribute:
    """Stands for a `_run` that is not a plain method, such as a static one, and binds it as Python would."""

    def __init__(self, attribute: Any, name_of: Callable[[Any], str]) -> None:
        self._attribute, self._name_of = attribute, name_of

    def __get__(self, tool: Any, kind: type | None = None) -> Any:
        bind = getattr(type(self._attribute), "__get__", None)
        function = bind(self._attribute, tool, kind) if bind else self._attribute
        if tool is None or not callable(function):
            return function

        def describe(*args: Any, **kwargs: Any) -> tuple[str, dict[str, Any], object]:
            return self._name_of(tool), _without_config(named(function, args, kwargs)), function

        return asking_first(function, describe)


def _patch_class(kind: type, bases: tuple[type, ...], name_of: Callable[[Any], str]) -> None:
    """Each class of tools has its own `_run` and `_arun`. What it inherits from `bases` only calls those."""
    import inspect

    def around(method: Callable[..., Any], *fields: str) -> Any:
        def describe(tool: Any, /, *args: Any, **kwargs: Any) -> tuple[str, dict[str, Any], object]:
            own = next(filter(None, (getattr(tool, field, None) for field in fields)), method)
            return name_of(tool), _without_config(named(method, (tool, *args), kwargs)), own

        return asking_first(method, describe)

    if kind not in _patched:
        _patched.add(kind)
        for name, fields in (("_run", ("func",)), ("_arun", ("coroutine", "func"))):
            if all(getattr(kind, name, None) is not getattr(base, name, None) for base in bases):
                found = inspect.getattr_static(kind, name)
                is_plain = inspect.isfunction(found)
                setattr(kind, name, around(found, *fields) if is_plain else _AroundAttribute(found, name_of))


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
    base, run, arun = module.BaseTool, module.BaseTool.run, module.BaseTool.arun

    @functools.wraps(run)
    def plain(tool: Any, /, *args: Any, **kwargs: Any) -> Any:
        _patch_class(type(tool), (base,), lambda one: one.name)
        return run(tool, *args, **kwargs)

    @functools.wraps(arun)
    async def awaited(tool: Any, /, *args: Any, **kwargs: Any) -> Any:
        _patch_class(type(tool), (base,), lambda one: one.name)
        return await arun(tool, *args, **kwargs)

    base.run, base.arun = plain, awaited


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
