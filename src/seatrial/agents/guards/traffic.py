"""Reads recorded traffic: JSON Lines of conversations, or of requests with their responses."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from multidict import CIMultiDict

from seatrial.agents.guards.context import task_of
from seatrial.agents.guards.dry_run import Exchange
from seatrial.agents.wire import mcp
from seatrial.agents.wire.address import path_and_query
from seatrial.agents.wire.http import Call, Reply, dump_json, parse_json
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.service import ServiceCall, is_refusal
from seatrial.agents.wire.types import Json, dict_at, dicts, passages, text_at
from seatrial.core.errors import InputError

MESSAGE_KEYS = ("messages", "traj")
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_OTHER_APIS_PARTS = ("tool_use", "tool_result", "tool-call", "tool-result")


@dataclass
class Recorded:
    place: str
    exchange: Exchange | None
    """None for a call that no guard checks."""
    call: Call
    reply: Reply | None
    is_from_messages: bool = False
    """It was rebuilt from a conversation, which has no statuses, times or counts of tokens."""
    lacks_tools: bool = False
    is_alone: bool = False
    """It is a pair that names no conversation."""


@dataclass
class Traffic:
    conversations: list[tuple[int, list[Json], list[Json]]] = field(default_factory=list)
    """Each with its line's number, its messages and its tools."""
    pairs: dict[str | int, list[Recorded]] = field(default_factory=dict)
    """By the name of their conversation. A pair that names none stands alone, under its line's number."""

    def calls(self) -> Iterator[Iterable[Recorded]]:
        """The calls of each conversation. They are made one at a time, since each holds all earlier turns."""
        said = (message for _, messages, _ in self.conversations for message in messages)
        called = dict.fromkeys(_name(call) for message in said for call in dicts(message.get("tool_calls")))
        # Where a line does not list its tools, those that any conversation calls stand for them.
        offered = [{"type": "function", "function": {"name": name, "parameters": {}}} for name in called]
        for number, messages, tools in self.conversations:
            calls = _calls_in(number, messages, tools or offered)
            yield calls if tools else (replace(one, lacks_tools=True) for one in calls)
        yield from self.pairs.values()


def read_traffic(path: Path, key: str | None = None, peer: str = "") -> Traffic:
    traffic = Traffic()
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        _add(traffic, number, _document(line), key, peer)
                except ValueError as error:
                    raise InputError(f"{path}:{number}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text. Save it as UTF-8, uncompressed") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not (traffic.conversations or traffic.pairs):
        raise InputError(f"{path}: it has no conversation and no request")
    return traffic


def _document(line: str) -> Json:
    try:
        document = json.loads(line)
    except (ValueError, RecursionError) as error:
        why = getattr(error, "msg", "too deeply nested")
        raise ValueError(f"it is not JSON ({why}). Each line must be one whole JSON object") from None
    if not isinstance(document, dict):
        raise ValueError('expected an object, such as {"messages": [...]}')
    return document


def _add(traffic: Traffic, number: int, line: Json, key: str | None, peer: str) -> None:
    keys = (key,) if key else MESSAGE_KEYS
    if "request" in line and key not in line:
        recorded = _pair(number, line, peer)
        named = line.get("conversation")
        name = task_of(recorded.call) if named is None else str(named)
        traffic.pairs.setdefault(name or number, []).append(replace(recorded, is_alone=not name))
    elif found := next((one for one in keys if one in line), None):
        messages, tools = _messages(line[found], found), dicts(line.get("tools"))
        if not all(map(_name, tools)):
            raise ValueError('each of tools must be like {"type": "function", "function": {"name": ...}}')
        traffic.conversations.append((number, messages, tools))
    else:
        has = ", ".join(list(line)[:8]) or "no keys"
        raise ValueError(
            f"expected {' or '.join(keys)}, or request and response; it has {has}. "
            "--messages-key names the key that holds a conversation"
        )


def _name(call: Json) -> str:
    return text_at(dict_at(call, "function") or dict_at(call, "custom"), "name")


def _messages(given: Any, key: str) -> list[Json]:
    """Another API's messages are refused, since their tool calls would be passed over in silence."""
    if not isinstance(given, list):
        raise ValueError(f"{key} must be a list of Chat Completions messages")
    for number, message in enumerate(given, 1):
        if not isinstance(message, dict) or message.get("role") not in _ROLES:
            raise ValueError(f"message {number} needs a role: system, developer, user, assistant or tool")
        calls = message.get("tool_calls") or []
        is_foreign = any(part.get("type") in _OTHER_APIS_PARTS for part in dicts(message.get("content")))
        if is_foreign or not isinstance(calls, list) or not all(map(_name, calls)):
            raise ValueError(
                f"message {number} has a tool call or result that is not in the form of Chat Completions. "
                "Give other APIs' traffic as pairs of request and response"
            )
        for function in (dict_at(call, "function") for call in calls):
            # Many logs store the arguments parsed.
            if isinstance(function.get("arguments"), dict):
                function["arguments"] = json.dumps(function["arguments"])
        if message["role"] == "tool" and not _is_content(content := message.get("content")):
            message["content"] = json.dumps(content)
    return given


def _is_content(value: Any) -> bool:
    return isinstance(value, str) or any("type" in part and "text" in part for part in dicts(value))


def _calls_in(number: int, messages: list[Json], tools: list[Json]) -> Iterator[Recorded]:
    """Each assistant's message is a model call, and each tool's result a call to that tool."""
    asked: dict[str, Json] = {}
    for index, message in enumerate(messages):
        if message["role"] == "assistant":
            asked |= {text_at(call, "id"): call for call in dicts(message.get("tool_calls"))}
            body = {"messages": messages[:index], "tools": tools}
            call = Call("POST", "/chat/completions", CIMultiDict(), dump_json(body))
            reply = Reply.of_json({"choices": [{"message": message, "finish_reason": "stop"}]})
        elif message["role"] == "tool" and (made := asked.get(text_at(message, "tool_call_id"))):
            text = text_at(dict_at(made, "function"), "arguments") or text_at(
                dict_at(made, "custom"), "input"
            )
            params = {"name": _name(made), "arguments": parse_json(text) or text}
            rpc = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            call = Call("POST", "", CIMultiDict(), dump_json(rpc), "tool")
            result = "".join(part.text for part in passages(message, "content", "tool"))
            done = {"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": result}]}}
            reply = mcp.failure(call, result) if is_refusal(result) else Reply.of_json(done)
        else:
            continue
        yield _recorded(f"line {number}, message {index + 1}", call, reply, None, is_from_messages=True)


def _recorded(
    place: str, call: Call, reply: Reply | None, seconds: float | None, *, is_from_messages: bool = False
) -> Recorded:
    request = ModelCall.of(call) or ServiceCall.of(call)
    if isinstance(request, ModelCall) and request.streamed:
        # A deadline applies to each pause in a stream, and not to its whole length.
        seconds = None
    exchange = Exchange(request, reply, longest_wait=seconds) if request else None
    return Recorded(place, exchange, call, reply, is_from_messages)


def _pair(number: int, line: Json, peer: str) -> Recorded:
    request, seconds = line["request"], line.get("seconds")
    if not isinstance(request, dict):
        raise ValueError("request must be an object")
    if "response" not in line:
        raise ValueError("it has a request and no response. Write null for a response that was lost")
    if seconds is not None and (type(seconds) not in (int, float) or not 0 <= seconds < math.inf):
        raise ValueError("seconds must be a number, 0 or more")
    reply = _reply(line["response"])
    if address := text_at(request, "url") or text_at(request, "path"):
        body = _body(request.get("body"))
        method = text_at(request, "method").upper() or ("POST" if body else "GET")
        path = path_and_query(address) if urlsplit(address).scheme else address
        call = Call(method, path, _headers(request), body)
    else:
        route = _route_for(request, reply)
        call = Call("POST", route, CIMultiDict(), dump_json(request), "model" if route else "any")
    if peer and not ModelCall.of(call):
        call.role, call.service = "peer", peer
    return _recorded(f"line {number}", call, reply, seconds)


def _route_for(body: Json, reply: Reply | None) -> str:
    """Tells the API of a bare request from its form, or from its response's."""
    if "jsonrpc" in body:
        return ""
    if isinstance(body.get("messages"), list):
        answer = reply.body if reply else b""
        is_anthropic = "system" in body or b"message_start" in answer[:100]
        is_anthropic |= any(one.get("type") in ("message", "error") for one in dicts([parse_json(answer)]))
        return "/messages" if is_anthropic else "/chat/completions"
    if "contents" in body:
        return "/models/recorded:generateContent"
    if "input" in body:
        return "/responses"
    raise ValueError("request is not a call to a model, MCP or A2A. Give plain HTTP as method, path and body")


def _reply(response: Any) -> Reply | None:
    if response is None:
        return None
    status, headers = 200, CIMultiDict[str]()
    if isinstance(response, dict):
        stated = response.get("status_code", response.get("status"))
        if "body" in response or type(stated) is int:
            if stated is not None and (type(stated) is not int or not 100 <= stated <= 599):
                raise ValueError(f"the response's status is {stated!r}; expected a number such as 200")
            status, headers, response = stated or 200, _headers(response), response.get("body")
        elif response.get("error") and "jsonrpc" not in response and "output" not in response:
            raise ValueError(
                'the response is an error with no status. Write it as {"status": 500, "body": ...}'
            )
    if isinstance(response, list) and any("choices" in one or "type" in one for one in dicts(response)):
        raise ValueError("the response is a list of chunks. Give a stream as its text, with each data: line")
    reply = Reply(status, headers).with_body(_body(response))
    if reply.body.lstrip().startswith((b"data:", b"event:")):
        reply.headers["Content-Type"] = "text/event-stream"
    elif isinstance(response, dict):
        reply.headers["Content-Type"] = "application/json"
    return reply


def _headers(holder: Json) -> CIMultiDict[str]:
    if not isinstance(given := holder.get("headers") or {}, dict):
        raise ValueError("headers must be an object of names and values")
    return CIMultiDict(
        (name, str(one))
        for name, value in given.items()
        for one in (value if isinstance(value, list) else [value])
    )


def _body(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode(errors="replace")
    return b"" if value is None else dump_json(value)
