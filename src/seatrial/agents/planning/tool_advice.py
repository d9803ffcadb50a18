"""Advice on a tool inside the app, where the proxy's guards cannot stand: the wrapper to add."""

import json
from collections.abc import Collection, Mapping, Sequence

from seatrial.agents.faults import causes
from seatrial.agents.topology.graph import AgentGraph, GraphNode, timeout_for
from seatrial.core.finding import Cause

WHERE = "Put `@seatrial.tool({})` directly on the function of {}, below any other decorator."
AROUND_THE_FUNCTION = (
    "The fault was put around the tool's function, so any handling inside that function was not tried."
)
_HAS_NO_EFFECT = (
    "That is safe only if a second call does no harm. If one does, list the tool under agents.effects."
)
_NOT_DONE = (
    "Add your client's own error to `not_done`, if it proves that nothing was done. A lost reply cannot be "
    "retried so: send the service an idempotency key, and then give `retries=2, idempotent=True`."
)
_ONCE = (
    "`once` lists the parameters that identify one effect. Write `who(arguments)` to give the id of the user "
    "or the conversation. A repeat after a lost reply is refused; to finish the task then, send the service "
    "an idempotency key, and give `retries=2, idempotent=True` in place of these."
)
_SYNC = "A sync function cannot be stopped, and runs on in its thread."


def with_wrapper(
    cause: Cause,
    target: str,
    graph: AgentGraph,
    repeated: Collection[str],
    effect_fields: Mapping[str, Sequence[str]],
    *,
    landed_inside: bool,
) -> Cause:
    """`repeated` are the tools whose effects were repeated."""
    node = graph.nodes.get(target)
    is_inside = bool(landed_inside and node and node.is_reached)
    advice = []
    if cause.id == causes.REPEATED_EFFECT.id:
        tools = [tool for tool in sorted(repeated) if not graph.nodes[tool].on_the_wire]
        advice = [WHERE.format(_once(tool, graph.nodes[tool], effect_fields), tool) for tool in tools]
        if advice:
            advice += [_ONCE, cause.advice] if len(tools) < len(repeated) else [_ONCE]
    elif node and target.startswith("Tool/") and not node.on_the_wire:
        advice = _for_a_failure(cause, target, node, effect_fields)
    advice = advice or [cause.advice]
    return cause.model_copy(
        update={"advice": " ".join([*advice, AROUND_THE_FUNCTION] if is_inside else advice)}
    )


def _for_a_failure(
    cause: Cause, tool: str, node: GraphNode, effect_fields: Mapping[str, Sequence[str]]
) -> list[str]:
    deadline, retry = f"deadline={timeout_for(node.slowest):g}", "retries=2, idempotent=True"
    if cause.id == causes.NO_RETRY.id and node.effect:
        return [WHERE.format("retries=2, not_done=ConnectionRefusedError", tool), _NOT_DONE]
    if cause.id == causes.NO_RETRY.id:
        return [WHERE.format(retry, tool), _HAS_NO_EFFECT]
    if cause.id == causes.NO_DEADLINE.id and node.effect:
        # A call that was given up may still take effect.
        return [WHERE.format(f"{deadline}, {_once(tool, node, effect_fields)}", tool), _SYNC, _ONCE]
    if cause.id == causes.NO_DEADLINE.id:
        return [WHERE.format(f"{deadline}, {retry}", tool), _SYNC, _HAS_NO_EFFECT]
    return []


def _once(tool: str, node: GraphNode, effect_fields: Mapping[str, Sequence[str]]) -> str:
    named = [field.partition("/")[0] for field in effect_fields.get(tool.partition("/")[2], ())]
    fields = list(dict.fromkeys(named)) or node.parameters
    return f"once={json.dumps(fields) if fields else '[...]'}, caller=who"
