"""The MCP server: its tools, and its life from the client's first message to the end of standard input."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from importlib import resources
from pathlib import Path

import mcp_types as types
from mcp import MCPError
from mcp.server import Server
from mcp.server.stdio import stdio_server
from pydantic import BaseModel

from seatrial import __version__
from seatrial.app import redaction
from seatrial.app.config import is_agent_app
from seatrial.app.kube.prepared import prepare_manifests
from seatrial.app.mcp.calls import Calls, Result, as_result
from seatrial.app.mcp.consent import Context
from seatrial.app.mcp.messages import Call, Reply
from seatrial.app.mcp.run_tools import run_tools
from seatrial.app.mcp.runs import Runs
from seatrial.app.prepared import PreparedRun
from seatrial.app.silent import NoPrompts
from seatrial.app.sources import home_of, opened
from seatrial.app.spec import RunSpec
from seatrial.core.documents import near, parse
from seatrial.core.errors import InputError
from seatrial.investigation.toolbox import Arguments
from seatrial.kube.projects.archives import is_unpacked


class StartRun(Arguments):
    only: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()


class Prove(Arguments):
    only: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Listed:
    description: str
    arguments: type[BaseModel] = Arguments
    read_only: bool = False


def _own_tools(faults: list[str]) -> dict[str, _Listed]:
    return {
        "start_run": _Listed(
            "Call this first, before you edit any file. It starts a copy of the system, injects faults, and "
            "returns the findings with their evidence. The run then stays open for the other tools. `only` "
            "names the workloads, Services, agents or tools to try: name callers and what they call. "
            f"`faults` chooses from: {', '.join(faults)}. Without them, the run has the project's defaults.",
            StartRun,
        ),
        "prove": _Listed(
            "Call this after you have edited the files yourself. It ends the run, and repeats its plan on "
            "the folder as it stands now. It returns whether the run's findings are proven fixed, all of "
            "them or those of the targets in `only`, and whether anything else broke. You can edit the files "
            "and call it again.",
            Prove,
        ),
        "end_run": _Listed("Stops any work, removes the copy, and writes the run's reports and its patch."),
        "wait": _Listed("Waits for the call that is still running, and returns its result.", read_only=True),
        "cancel": _Listed("Stops the call that is still running. A run that has its findings stays open."),
    }


def prepare_server(spec: RunSpec, *, longest_wait: float) -> Callable[[], None]:
    """Reads the project. The function that it gives serves until the client has gone, and then cleans up."""
    if is_unpacked(spec.source):
        raise InputError("`mcp` needs a folder or a file of your own, and not standard input or a zip")
    # A run's process starts in the project's folder. The coding agent stands in for any language model.
    spec = replace(_with_absolute_paths(spec), llm="")
    with redaction.errors_hide_settings(spec):
        source = opened(spec.source)
        tools = _tools(spec, source)
        runs = Runs(spec, home_of(source))
    return lambda: asyncio.run(_serve(runs, tools, Calls(longest_wait)))


def _with_absolute_paths(spec: RunSpec) -> RunSpec:
    def absolute(value: object) -> object:
        if isinstance(value, tuple):
            return tuple(map(absolute, value))
        return value.resolve() if isinstance(value, Path) else value

    return replace(spec, **{name: absolute(value) for name, value in spec.flags().items()})  # type: ignore[arg-type]


def _tools(spec: RunSpec, source: Path) -> dict[str, _Listed]:
    """The list never changes, since many clients read it only once. Reading the project also checks it."""
    prompts = NoPrompts()
    prepared: PreparedRun
    if is_agent_app(source):
        from seatrial.agents.faults.catalogue import KINDS
        from seatrial.app.agents.prepared import prepare_agents

        prepared, faults = prepare_agents(spec, source, prompts), list(KINDS)
    else:
        from seatrial.kube.faults.catalogue import CHECKS, CHOOSABLE

        prepared, faults = prepare_manifests(spec, source, prompts), [*CHOOSABLE, *CHECKS]
    toolbox = run_tools(prepared, _never, None)
    of_a_run = {
        tool.name: _Listed(tool.description, tool.arguments, tool.read_only) for tool in toolbox.tools
    }
    return _own_tools(faults) | of_a_run


async def _never(question: str, details: str = "") -> bool:
    return False


async def _serve(runs: Runs, tools: dict[str, _Listed], calls: Calls) -> None:
    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(name, tool) for name, tool in tools.items()])

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> Result:
        name, arguments = params.name, params.arguments or {}
        if name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"there is no tool {name!r}{near(name, tools)}")
        if params.request_state is not None:
            return await calls.answered(context, params)
        try:
            given = parse(tools[name].arguments, arguments, name)
        except InputError as error:
            return as_result(Reply(str(error), is_error=True))
        if isinstance(given, StartRun):
            return await calls.begin(context, name, partial(runs.start, given.only, given.faults))
        if isinstance(given, Prove):
            return await calls.begin(context, name, partial(runs.prove, given.only))
        if name == "end_run":
            return await calls.replace(context, name, runs.end)
        if name in ("wait", "cancel"):
            return await (calls.wait if name == "wait" else calls.cancel)(context)
        return await calls.begin(context, name, partial(runs.call, Call(name, arguments)))

    server = Server(
        "seatrial",
        version=__version__,
        instructions=resources.files(__package__).joinpath("instructions.md").read_text("utf-8"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    # The transport moves the protocol off standard input and output, so no stray read or print reaches it.
    async with stdio_server() as (read, write):
        await server.run(read, write, server.create_initialization_options())
    await calls.close(runs.end)


def _described(name: str, tool: _Listed) -> types.Tool:
    return types.Tool(
        name=name,
        description=tool.description,
        input_schema=tool.arguments.model_json_schema(),
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only),
    )
