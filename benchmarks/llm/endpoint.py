"""A provider on loopback whose answers come from a function. It speaks four wire formats."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources

KEY = "key-of-no-real-provider"
PROMPTS = {
    file.name.removesuffix(".md"): file.read_text().strip()
    for file in (resources.files("seatrial.llm") / "prompts").iterdir()
    if file.is_file() and not file.name.startswith("ground")
}


@dataclass
class Question:
    role: str
    turns: list[str]
    """What the planner has said so far."""
    body: dict
    """The whole request, as it was sent."""
    tools: list[str] = field(default_factory=list)
    """The names of the tools that are offered, with `answer` if the answer is a call."""
    results: list[str] = field(default_factory=list)
    """What the calls of tools have given so far."""


class Calls:
    """A reply that calls tools. Each call is a name and its arguments, as data or as text."""

    def __init__(self, *calls: tuple[str, object]) -> None:
        self.calls = list(calls)


@dataclass
class Cut:
    """A reply that ends at the limit on tokens."""

    text: str


@dataclass
class Failure:
    status: int
    message: str
    code: str = ""


@dataclass
class Endpoint:
    url: str
    questions: list[Question] = field(default_factory=list)

    @property
    def environment(self) -> dict[str, str]:
        keys = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"), KEY)
        addresses = dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), self.url)
        return keys | addresses | dict.fromkeys(("OPENAI_BASE_URL", "OLLAMA_BASE_URL"), f"{self.url}/v1")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (text for inner in value for text in _texts(inner))
    elif isinstance(value, dict):
        yield from _texts([value.get(key) for key in ("content", "parts", "text")])


def _question(body: dict) -> Question:
    messages = body.get("messages") or body.get("input") or body["contents"]
    system = [message for message in messages if message.get("role") in ("system", "developer")]
    standing = " ".join(_texts([system, *map(body.get, ("system", "instructions", "systemInstruction"))]))
    role = next((role for role, prompt in PROMPTS.items() if prompt in standing), "")
    turns, results = [], []
    for message in messages:
        if returned := list(_results(message)):
            results += returned
        elif message.get("role") == "user":
            turns.append("".join(_texts(message)))
    declared = (one for tool in body.get("tools", ()) for one in tool.get("functionDeclarations", [tool]))
    return Question(role, turns, body, [one.get("function", one)["name"] for one in declared], results)


def _results(message: dict) -> Iterator[str]:
    if message.get("role") == "tool" or message.get("type") == "function_call_output":
        yield "".join(_texts([message, message.get("output")]))
        return
    parts = message.get("parts") or message.get("content")
    for part in parts if isinstance(parts, list) else ():
        if part.get("type") == "tool_result":
            yield "".join(_texts(part))
        elif "functionResponse" in part:
            yield "".join(part["functionResponse"]["response"].values())


@dataclass
class _Reply:
    text: str = ""
    calls: list[tuple[str, str]] = field(default_factory=list)
    was_cut: bool = False


def _calls_in(text: str) -> Calls | None:
    """For whoever can answer only in text: {"tool_calls": [{"name": ..., "arguments": ...}, ...]}."""
    with suppress(ValueError, TypeError, KeyError):
        return Calls(*((call["name"], call.get("arguments", {})) for call in json.loads(text)["tool_calls"]))
    return None


def _reply_of(said: object, question: Question) -> _Reply:
    if isinstance(said, Cut):
        return _Reply(said.text, was_cut=True)
    if isinstance(said, str):
        said = _calls_in(said) or said
    if isinstance(said, str):
        return _Reply(said)
    if not isinstance(said, Calls):
        if "answer" not in question.tools:
            return _Reply(json.dumps(said))
        said = Calls(("answer", said))
    return _Reply(
        calls=[(name, one if isinstance(one, str) else json.dumps(one)) for name, one in said.calls]
    )


def _gemini(reply: _Reply, given: int, got: int) -> dict:
    parts = [{"functionCall": {"name": name, "args": json.loads(text)}} for name, text in reply.calls]
    content = {"role": "model", "parts": parts or [{"text": reply.text}]}
    return {
        "candidates": [{"content": content, "finishReason": "MAX_TOKENS" if reply.was_cut else "STOP"}],
        "usageMetadata": {"promptTokenCount": given, "candidatesTokenCount": got},
    }


def _messages(reply: _Reply, given: int, got: int) -> dict:
    uses = [
        {"type": "tool_use", "id": f"t{number}", "name": name, "input": json.loads(text)}
        for number, (name, text) in enumerate(reply.calls)
    ]
    return {
        "type": "message",
        "role": "assistant",
        "content": uses or [{"type": "text", "text": reply.text}],
        "stop_reason": "max_tokens" if reply.was_cut else "tool_use" if uses else "end_turn",
        "usage": {"input_tokens": given, "output_tokens": got},
    }


def _responses(reply: _Reply, given: int, got: int) -> dict:
    calls = [
        {
            "type": "function_call",
            "id": f"f{number}",
            "call_id": f"t{number}",
            "name": name,
            "arguments": text,
        }
        for number, (name, text) in enumerate(reply.calls)
    ]
    content = [{"type": "output_text", "text": reply.text, "annotations": []}]
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
    return {
        "object": "response",
        "created_at": 1,
        "status": "incomplete" if reply.was_cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if reply.was_cut else None,
        "output": calls or [message],
        "usage": {"input_tokens": given, "output_tokens": got},
    }


def _chat(reply: _Reply, given: int, got: int) -> dict:
    calls = [
        {"type": "function", "id": f"t{number}", "function": {"name": name, "arguments": text}}
        for number, (name, text) in enumerate(reply.calls)
    ]
    message = {"role": "assistant"} | ({"tool_calls": calls} if calls else {"content": reply.text})
    reason = "length" if reply.was_cut else "tool_calls" if calls else "stop"
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "finish_reason": reason, "message": message}],
        "usage": {"prompt_tokens": given, "completion_tokens": got, "total_tokens": given + got},
    }


def _wrapped(path: str, body: dict, reply: _Reply, count: Callable[[str], int]) -> dict:
    written = reply.text + "".join(name + text for name, text in reply.calls)
    used = count(json.dumps(body, ensure_ascii=False)), count(written)
    if "generateContent" in path:
        return _gemini(reply, *used)
    wrap = _messages if "/messages" in path else _responses if "/responses" in path else _chat
    return {"id": "1", "model": body.get("model")} | wrap(reply, *used)


@contextmanager
def serve(
    answer: Callable[[Question], object], count: Callable[[str], int] = lambda text: len(text) // 4
) -> Iterator[Endpoint]:
    """`answer` gives the answer as data, text to be sent as it is, Calls, a Cut or a Failure."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            endpoint.questions.append(question := _question(body))
            said, status = answer(question), 200
            if isinstance(said, Failure):
                status, reply = said.status, {"error": {"message": said.message, "code": said.code}}
            else:
                reply = _wrapped(self.path, body, _reply_of(said, question), count)
            data = json.dumps(reply).encode()
            # The planner may have stopped waiting.
            with suppress(OSError):
                self.send_response(status)
                for header in (
                    ("Content-Type", "application/json"),
                    ("Content-Length", len(data)),
                    ("Retry-After-Ms", 1),
                ):
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        endpoint = Endpoint(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield endpoint
        finally:
            server.shutdown()
