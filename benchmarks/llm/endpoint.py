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
    if not file.name.startswith("ground")
}


@dataclass
class Question:
    role: str
    turns: list[str]
    """What the planner has said so far."""
    body: dict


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
    return Question(role, ["".join(_texts(m)) for m in messages if m.get("role") == "user"], body)


def _wrapped(path: str, body: dict, text: str, used: tuple[int, int]) -> dict:
    head, counts = (
        {"id": "1", "model": body.get("model")},
        {"input_tokens": used[0], "output_tokens": used[1]},
    )
    if "generateContent" in path:
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
        return {
            "candidates": [candidate],
            "usageMetadata": {"promptTokenCount": used[0], "candidatesTokenCount": used[1]},
        }
    if "/messages" in path:
        content = [{"type": "text", "text": text}]
        if body.get("tools"):
            content = [
                {"type": "tool_use", "id": "t", "name": body["tools"][0]["name"], "input": json.loads(text)}
            ]
        return head | {
            "type": "message",
            "role": "assistant",
            "content": content,
            "stop_reason": "end_turn",
            "usage": counts,
        }
    if "/responses" in path:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output = [
            {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
        ]
        return head | {
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "output": output,
            "usage": counts,
        }
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": used[0], "completion_tokens": used[1], "total_tokens": sum(used)}
    return head | {"object": "chat.completion", "created": 1, "choices": [choice], "usage": usage}


@contextmanager
def serve(
    answer: Callable[[Question], object], count: Callable[[str], int] = lambda text: len(text) // 4
) -> Iterator[Endpoint]:
    """`answer` gives data to be sent as JSON, text to be sent as it is, or a Failure."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            endpoint.questions.append(question := _question(body))
            said, status = answer(question), 200
            if isinstance(said, Failure):
                status, reply = said.status, {"error": {"message": said.message, "code": said.code}}
            else:
                text = said if isinstance(said, str) else json.dumps(said)
                reply = _wrapped(
                    self.path, body, text, (count(json.dumps(body, ensure_ascii=False)), count(text))
                )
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
