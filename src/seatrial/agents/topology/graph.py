"""The graph of an app's agents, links, tools and peers, built from the calls of its healthy runs."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from pydantic import BaseModel

from seatrial.agents.faults.fault import APP, PROVIDER
from seatrial.agents.proxy.inside import ToolRun
from seatrial.agents.proxy.session import ProxiedCall
from seatrial.agents.settings import Agents
from seatrial.agents.topology.message_flow import HANDOFF, MessageFlow
from seatrial.agents.trials.task_run import TaskRun
from seatrial.agents.wire import mcp
from seatrial.agents.wire.http import parse_json
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import ServiceCall, documents
from seatrial.agents.wire.types import ToolCall
from seatrial.core.errors import InputError
from seatrial.core.record import Part

SHORTEST_TIMEOUT = 1.0
_OUTPUT_FUNCTION = re.compile(r"final_result(?:_\w+)?")
"""The names that pydantic-ai gives a schema. It answers their calls itself, if the conversation goes on."""


def timeout_for(slowest: float) -> float:
    """Four times the slowest healthy call, rounded up to a tenth of a second."""
    return max(SHORTEST_TIMEOUT, math.ceil(40 * slowest) / 10)


class HealthyMaxima(BaseModel):
    """The largest figures of any healthy run."""

    seconds: float
    calls: int
    tokens: int
    repeats: int
    """How often one conversation made the same tool call."""
    patience: float
    """A timeout for one call, which every healthy call is well within."""

    @classmethod
    def of(cls, runs: Sequence[TaskRun]) -> "HealthyMaxima":
        exchanges = [exchange for run in runs for exchange in run.session.exchanges]
        requests = [request for run in runs for request in run.session.model_calls()]
        made = (Counter((call.name, call.arguments) for call in request.prompt.calls) for request in requests)
        waits = (e.ended - e.began for e in exchanges if ModelCall.of(e.call) or ServiceCall.of(e.call))
        return cls(
            seconds=max(run.result.seconds for run in runs),
            calls=max(run.result.calls for run in runs),
            tokens=max(run.result.tokens for run in runs),
            repeats=max((times for counts in made for times in counts.values()), default=0),
            patience=timeout_for(max(waits, default=0)),
        )


class GraphNode(BaseModel):
    calls: list[str] = []
    slowest: float = 0.0
    on_the_wire: bool = False
    """For a tool: its own calls pass through the proxy."""
    is_reached: bool = False
    """For a tool inside the app: it asks the proxy before it runs."""
    is_unasked: bool = False
    """For a tool inside the app: only its own reports show it, since no reply has it as a tool call."""
    is_schema: bool = False
    """It is no tool, and is neither shown nor planned. A plan of release 0.1.0 may still aim at it."""
    parameters: list[str] = []
    """For a tool that was reached: the parameters that were given something other than free text."""
    known_as: list[str] = []
    """For a tool: the names by which the language models call it."""
    effect: str = ""
    """For a tool: why it is taken to change something."""
    fields: list[str] | None = None
    """For a tool: the fields that all of its results had."""
    asks_back: bool = False
    """For an MCP tool over HTTP: its reply has a request of its own, such as an elicitation."""
    held_remotely: bool = False
    can_be_killed: bool = False


class AgentGraph(BaseModel):
    nodes: dict[str, GraphNode] = {}
    most: HealthyMaxima
    output_schemas: list[str] = []
    """The functions that were called, and are taken for no tools."""
    uncalled_effects: list[str] = []
    """The tools with an effect that an agent is offered, and that no healthy run called."""

    def of(self, target_type: str) -> dict[str, GraphNode]:
        nodes = ((target, node) for target, node in self.nodes.items() if not node.is_schema)
        return {target: node for target, node in nodes if target.startswith(f"{target_type}/")}

    @property
    def effects(self) -> set[str]:
        called = (name for node in self.nodes.values() if node.effect for name in node.known_as)
        return {*called, *self.uncalled_effects}

    @property
    def on_the_wire(self) -> set[str]:
        return {name for node in self.nodes.values() if node.on_the_wire for name in node.known_as}

    @property
    def reached(self) -> set[str]:
        return {name for node in self.nodes.values() if node.is_reached for name in node.known_as}

    def parts(self) -> list[Part]:
        parts = []
        for target, node in self.nodes.items():
            if node.is_schema:
                continue
            kind, _, name = target.partition("/")
            serves = node.known_as if node.known_as != [name] else []
            parts.append(
                Part(
                    kind=kind,
                    name=name,
                    subject=target,
                    file="seatrial.yaml",
                    line=1,
                    serves=serves,
                    calls=[one for one in node.calls if not self.nodes[one].is_schema],
                    holds_state=node.effect or None,
                )
            )
        return parts

    def node(self, target: str, caller: str = "") -> GraphNode:
        """Returns the target's node, which is created if it is new, and notes that `caller` calls it."""
        if caller and target not in self.node(caller).calls:
            self.node(caller).calls.append(target)
        return self.nodes.setdefault(target, GraphNode())


def build_graph(
    runs: Sequence[Sequence[ProxiedCall]],
    settings: Agents,
    most: HealthyMaxima,
    reached: Collection[str] = (),
    tool_runs: Sequence[Sequence[ToolRun]] = (),
) -> AgentGraph:
    """The tools that were `reached` are those inside the app that asked the proxy before they ran.

    `tool_runs` has what they reported in each of the `runs`.
    """
    graph = AgentGraph(most=most, nodes={PROVIDER: GraphNode()})
    if settings.server:
        graph.nodes[APP] = GraphNode(can_be_killed=bool(settings.server.start))
    declared: set[str] = set()
    asked: list[tuple[str, str, set[str]]] = []
    for exchanges in runs:
        asked += _add_run(graph, exchanges, settings)
        declared |= {name for e in exchanges if e.reply for name in mcp.declared_effects(documents(e.reply))}
    on_the_wire = {name for _, name, _ in asked}
    for exchanges, reported in zip(runs, tool_runs, strict=False):
        asked += _unasked_calls(exchanges, reported)
    outputs = _never_answered(runs) - {*(settings.effects or ()), *reached}
    graph.output_schemas = sorted({name for _, name, during in asked if name in outputs and not during})
    _add_tools(graph, [one for one in asked if one[2] or one[1] not in outputs])
    for name in set(reached) - graph.on_the_wire:
        if node := graph.nodes.get(f"Tool/{name}"):
            node.is_reached, node.is_unasked = True, name not in on_the_wire
            _note_runs(node, [run for reported in tool_runs for run in reported if run.call.name == name])
    _add_agents_inside_tools(graph, runs, tool_runs)
    requests = (ModelCall.of(exchange.call) for exchanges in runs for exchange in exchanges)
    _mark_effects(graph, declared, {name for one in requests if one for name in one.prompt.tools}, settings)
    for target, node in graph.of("Tool").items():
        is_real = node.on_the_wire or node.is_reached or node.effect
        node.is_schema = not is_real and bool(_OUTPUT_FUNCTION.fullmatch(target.removeprefix("Tool/")))
    order = ("Provider", "App", "Agent", "Link", "Peer", "Tool")
    graph.nodes = dict(sorted(graph.nodes.items(), key=lambda item: order.index(item[0].partition("/")[0])))
    return graph


def _add_run(
    graph: AgentGraph, exchanges: Sequence[ProxiedCall], settings: Agents
) -> list[tuple[str, str, set[str]]]:
    """Adds one run's calls to the graph.

    Returns each tool call as its agent, the tool's name, and the targets that were called while the agent
    waited for the result.
    """
    flow, asked = MessageFlow(), []
    waiting: dict[ToolCall, set[str]] = {}
    for exchange in exchanges:
        took = exchange.ended - exchange.began
        if request := ModelCall.of(exchange.call):
            agent = exchange.call.agent
            node, provider = graph.node(f"Agent/{agent}"), graph.nodes[PROVIDER]
            node.held_remotely |= request.prompt.held_remotely
            provider.slowest = max(provider.slowest, took)
            for sender, _ in flow.messages_in(agent, request.prompt):
                graph.node(f"Link/{sender}->{agent}")
                graph.node(f"Agent/{agent}", f"Agent/{sender}")
            for result in request.prompt.of("tool"):
                answered = request.prompt.tool_of(result) or ToolCall(result.call_id, "", "")
                waiting = {call: during for call, during in waiting.items() if not call.is_same_as(answered)}
            output = request.parse_reply(exchange.reply) if exchange.reply else None
            flow.note(agent, output)
            for call in output.calls if output else ():
                if not HANDOFF.match(call.name):
                    asked.append((agent, call.name, waiting.setdefault(call, set())))
        elif service := ServiceCall.of(exchange.call):
            node = graph.node(service.target)
            node.on_the_wire, node.slowest = True, max(node.slowest, took)
            node.effect = f"it is a {exchange.call.method}" if service.has_effect else ""
            node.can_be_killed = service.to_peer and bool(settings.services[exchange.call.service].start)
            if exchange.reply and exchange.reply.is_events and service.protocol is mcp:
                node.asks_back |= mcp.has_request(documents(exchange.reply))
            if exchange.reply and not service.error_in(exchange.reply):
                results = map(parse_json, service.payloads(exchange.reply))
                fields = [key for result in results if isinstance(result, dict) for key in result]
                node.fields = [
                    key for key in dict.fromkeys(fields) if node.fields is None or key in node.fields
                ]
            for during in waiting.values():
                during.add(service.target)
    return asked


def _unasked_calls(
    exchanges: Sequence[ProxiedCall], reported: Sequence[ToolRun]
) -> Iterator[tuple[str, str, set[str]]]:
    """In the form that `_add_run` returns. A run belongs to the agent that called its language model last."""
    for run in reported:
        if run.is_unasked and not HANDOFF.match(run.call.name):
            agents = [one.call.agent for one in exchanges[: run.during.start] if ModelCall.of(one.call)]
            services = (ServiceCall.of(exchanges[place].call) for place in run.during)
            yield agents[-1] if agents else "", run.call.name, {one.target for one in services if one}


def _add_agents_inside_tools(
    graph: AgentGraph, runs: Sequence[Sequence[ProxiedCall]], tool_runs: Sequence[Sequence[ToolRun]]
) -> None:
    """An agent that calls its language model during every run of a tool is run by that tool."""
    always: dict[str, set[str]] = {}
    for exchanges, reported in zip(runs, tool_runs, strict=False):
        for run in reported:
            calls = (exchanges[place].call for place in run.during)
            agents = {f"Agent/{call.agent}" for call in calls if ModelCall.of(call)}
            always[run.call.name] = always.get(run.call.name, agents) & agents
    for name, agents in always.items():
        for agent in sorted(agents) if f"Tool/{name}" in graph.nodes else ():
            graph.node(agent, f"Tool/{name}")


def _note_runs(node: GraphNode, runs: Sequence[ToolRun]) -> None:
    node.slowest = max((run.seconds for run in runs), default=0)
    given = [item for run in runs for item in run.arguments.items()]
    free_text = {name for name, value in given if isinstance(value, str) and " " in value}
    node.parameters = list(dict.fromkeys(name for name, _ in given if name not in free_text))


def _never_answered(runs: Sequence[Sequence[ProxiedCall]]) -> set[str]:
    """The functions of which no result goes back to the language model, as when one only shapes an answer."""
    calls, results = list[ToolCall](), set[str]()
    for exchange in (exchange for exchanges in runs for exchange in exchanges):
        if request := ModelCall.of(exchange.call):
            results.update(result.call_id for result in request.prompt.of("tool"))
            output = request.parse_reply(exchange.reply) if exchange.reply else None
            calls += [*request.prompt.calls, *(output.calls if output else ())]
    return {call.name for call in calls} - {call.name for call in calls if call.id in results}


def _add_tools(graph: AgentGraph, asked: Sequence[tuple[str, str, set[str]]]) -> None:
    """A function that always makes the same call through the proxy counts as that call, not as a tool."""
    for agent, name, _ in asked:
        always = set.intersection(*(during for _, other, during in asked if other == name))
        targets = [f"Tool/{name}"] if f"Tool/{name}" in always or not always else sorted(always)
        for target in targets:
            node = graph.node(target, agent and f"Agent/{agent}")
            if name not in node.known_as:
                node.known_as.append(name)


def _mark_effects(graph: AgentGraph, declared: set[str], offered: set[str], settings: Agents) -> None:
    tools = {target: node for target, node in graph.nodes.items() if target.startswith(("Tool/", "Peer/"))}
    names = {target: {target.partition("/")[2], *node.known_as} for target, node in tools.items()}
    called = {name for known in names.values() for name in known}
    if unknown := [name for name in settings.effects or () if name not in called | offered]:
        seen = ", ".join(sorted(called)) or "none"
        raise InputError(f"agents.effects: no task calls {unknown[0]}. The tools that were called: {seen}")
    listed = declared if settings.effects is None else set(settings.effects)
    graph.uncalled_effects = sorted((listed & offered) - called)
    for target, node in tools.items():
        if settings.effects is not None:
            node.effect = "agents.effects lists it" if names[target] & set(settings.effects) else ""
        elif names[target] & declared:
            node.effect = "its server says so"
