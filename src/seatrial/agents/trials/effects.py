"""Finds the calls with an effect that a run made, and compares them with its control's."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from seatrial.agents.faults.tools import TIMED_OUT
from seatrial.agents.proxy.session import TaskSession
from seatrial.agents.topology.graph import AgentGraph
from seatrial.agents.wire.http import parse_json
from seatrial.agents.wire.service import is_refusal
from seatrial.agents.wire.types import ToolCall
from seatrial.core.documents import digest, near
from seatrial.core.errors import InputError

_TOKEN = re.compile(r"\w+(?:[-.]\w+)*")


class Effect(NamedTuple):
    tool: str
    identity: str
    """A digest of all its arguments."""
    fields: dict[str, str]
    """Each value of its arguments, by the names that lead to it, joined with slashes."""


class Differences(NamedTuple):
    repeated: list[str]
    wrong: list[str]
    """Each says which tool acted on what."""
    missing: list[str]


def fields_of(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """A number reads the same whether it is written 17, 17.0 or "17"."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from fields_of(inner, f"{name}/{key}".removeprefix("/"))
    else:
        text = value if isinstance(value, str) else json.dumps(value)
        yield name, re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def _effect_of(call: ToolCall) -> Effect | None:
    if (arguments := parse_json(call.arguments)) is None:
        return None
    return Effect(f"Tool/{call.name}", digest(arguments), dict(fields_of(arguments)))


def calls_with_effects(session: TaskSession, graph: AgentGraph) -> list[Effect]:
    """A tool inside the app that does not report its runs is known by the results that it gave."""
    uncalled = set(graph.uncalled_effects)
    delivered = uncalled & {one.name for one in session.delivered}
    reached = graph.reached | (uncalled & session.inside.reached) - delivered
    reported = reached if session.inside.is_complete else set()
    inside = {
        f"run {number}": effect
        for number, run in enumerate(session.inside.runs)
        if run.took_effect and run.call.name in reported and (effect := _effect_of(run.call))
    }
    counted_elsewhere = graph.on_the_wire | delivered | reported
    for request in session.model_calls():
        for result in request.prompt.of("tool"):
            call = request.prompt.tool_of(result)
            if not call or call.name in counted_elsewhere:
                continue
            if (result.text == TIMED_OUT or not is_refusal(result.text)) and (effect := _effect_of(call)):
                inside[call.id] = effect
    on_the_wire = (Effect(one.target, one.identity, dict(fields_of(one.fields))) for one in session.delivered)
    with_effects = {target for target, node in graph.nodes.items() if node.effect}
    with_effects |= {f"Tool/{name}" for name in uncalled}
    return [one for one in (*on_the_wire, *inside.values()) if one.tool in with_effects]


def effects_of(session: TaskSession, graph: AgentGraph) -> Counter[str]:
    """Counts by tool and digest of arguments."""
    effects = calls_with_effects(session, graph)
    return Counter(f"{one.tool} {one.identity}" for one in effects if one.tool in graph.nodes)


def tool_of(key: str) -> str:
    return key.rpartition(" ")[0]


def _fields_named_for(tool: str, graph: AgentGraph, named: Mapping[str, Sequence[str]]) -> Sequence[str]:
    names = (tool.partition("/")[2], *graph.nodes[tool].known_as)
    return next((named[name] for name in names if named.get(name)), ())


def check_named_fields(
    healthy: Iterable[TaskSession], graph: AgentGraph, named: Mapping[str, Sequence[str]]
) -> None:
    """Raises InputError for a field that no healthy call of its tool has."""
    effects = [one for session in healthy for one in calls_with_effects(session, graph)]
    for tool in dict.fromkeys(one.tool for one in effects):
        present = sorted({name for one in effects if one.tool == tool for name in one.fields})
        for name in (name for name in _fields_named_for(tool, graph, named) if name not in present):
            raise InputError(
                f"agents.effects: the calls of {tool} have no field {name!r}{near(name, present)}. "
                f"They have {', '.join(present) or 'none'}"
            )


class EffectComparison:
    """Judges a run's effects by those of healthy runs of the same task."""

    def __init__(
        self,
        control: TaskSession,
        others: Iterable[list[Effect]],
        graph: AgentGraph,
        named_fields: Mapping[str, Sequence[str]],
    ) -> None:
        """`others` are the effects of the task's other healthy runs. What varies among them is not judged."""
        self._graph, self._named = graph, named_fields
        self._healthy = [calls_with_effects(control, graph), *others]
        told = (one.text for request in control.model_calls() for one in request.prompt.of("user", "tool"))
        self._told = {token for text in told for token in _TOKEN.findall(text)}
        """The words that the control's agents were given, by the user or by a tool."""

    def differences(self, session: TaskSession) -> Differences:
        done, found = calls_with_effects(session, self._graph), Differences([], [], [])
        usual_tools = {one.tool for run in self._healthy for one in run}
        unusual = sorted({one.tool for one in done} - usual_tools)
        found.wrong.extend(f"{tool}, which no healthy run of this task calls" for tool in unusual)
        for tool in sorted(usual_tools & self._graph.nodes.keys()):
            names = self._identifying(tool)
            usual = [
                Counter(_identity(one, names) for one in run if one.tool == tool) for run in self._healthy
            ]
            own = Counter(_identity(one, names) for one in done if one.tool == tool)
            for identity, times in own.items():
                if not (most := max(run[identity] for run in usual)):
                    found.wrong.append(f"{tool} with {_described(names, identity, usual)}")
                elif times > most and tool not in found.repeated:
                    found.repeated.append(tool)
            if self._graph.nodes[tool].is_unasked and not session.inside.is_complete:
                continue
            if max(own.total(), self._times_asked(session, tool)) < min(run.total() for run in usual):
                found.missing.append(tool)
        return found

    def _identifying(self, tool: str) -> list[str]:
        """The fields that say what a call acts on. Unless the user names them, they are the ids and amounts.

        Those have a digit, were given to the agent, and are the same in every healthy run. So free text, a
        timestamp and a new idempotency key are none.
        """
        if named := _fields_named_for(tool, self._graph, self._named):
            return list(named)
        runs = [calls for run in self._healthy if (calls := [one for one in run if one.tool == tool])]

        def identifies(name: str) -> bool:
            values = [{one.fields.get(name, "") for one in calls} for calls in runs]
            is_given = all(value in self._told and re.search(r"\d", value) for value in values[0])
            return is_given and all(some == values[0] for some in values)

        # An item's place in a list may change with nothing wrong.
        return [name for name in runs[0][0].fields if identifies(name) and not re.search(r"/\d+(/|$)", name)]

    def _times_asked(self, session: TaskSession, tool: str) -> int:
        """A tool inside the app may have run though a fault kept its result from the language model."""
        node = self._graph.nodes[tool]
        if node.on_the_wire or (node.is_reached and session.inside.is_complete):
            return 0
        return sum(call.name in node.known_as for call in session.asked_for())


def _identity(effect: Effect, names: Sequence[str]) -> tuple[str, ...]:
    return tuple(effect.fields.get(name, "") for name in names)


def _described(
    names: Sequence[str], identity: tuple[str, ...], usual: Sequence[Counter[tuple[str, ...]]]
) -> str:
    seen = [one for run in usual for one in run]
    new = [n for n, value in enumerate(identity) if all(one[n] != value for one in seen)] or range(len(names))
    return ", ".join(f"{names[n]} {identity[n] or 'missing'}" for n in new)
