"""The real proxy on loopback, and the real SDKs in front of it."""

import asyncio
import json
import ssl
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

import anthropic
import httpx
import openai
from google import genai

from seatrial.agents.guards.context import GuardContext
from seatrial.agents.guards.enforcer import Enforcer
from seatrial.agents.guards.policy import Policy
from seatrial.agents.proxy.sidecar import FaultFile, fault_layers, in_front_of
from seatrial.agents.scripted import serving
from seatrial.agents.wire.listener import listening
from seatrial.agents.wire.upstream import Upstream, session

SCHEMA = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}
VARIANTS = [(api, streamed) for api in ("chat", "responses", "messages") for streamed in (False, True)]
MORE_VARIANTS = [(api, streamed) for api in ("gemini", "azure") for streamed in (False, True)]
KEY = "key-of-no-real-provider"


@dataclass
class Proxy:
    url: str = ""
    landed: list = field(default_factory=list)
    acted: list = field(default_factory=list)


@asynccontextmanager
async def proxy(upstream, *faults, guards=(), peer="", effects=()):
    """As in a trial, the guards stand between the injector's two layers."""
    made = Proxy()
    layers = fault_layers(FaultFile(faults=faults, effects=effects), made.landed.append)
    if guards:
        enforcer = Enforcer(Policy(guards=guards), GuardContext(lambda *what: made.acted.append(what)))
        layers.insert(max(len(layers) - 1, 0), enforcer.layer)
    async with (
        session() as client,
        listening(in_front_of(layers, Upstream(client, upstream), peer)) as made.url,
    ):
        yield made


@asynccontextmanager
async def model(script, *faults, **options):
    """A scripted model behind the proxy. The proxy's `asked` lists the requests that reached it."""
    asked = []

    def noted(system, turns, tools):
        asked.append((system, [turn["text"] for turn in turns]))
        return script(system, turns, tools)

    async with listening(serving(noted)) as upstream, proxy(upstream, *faults, **options) as made:
        made.asked = asked
        yield made


async def hangs(awaitable):
    """Loopback answers in milliseconds, so 0.3 s of silence counts as a hang."""
    try:
        await asyncio.wait_for(awaitable, 0.3)
    except TimeoutError:
        return True
    return False


@dataclass
class SdkReply:
    text: str
    calls: list
    ending: str | None
    """`stop`, `length`, `filtered`, `refused`, `malformed`, or None if the SDK was given no reason."""


_CLIENTS = {}


class Client:
    """A turn is a user's text, or `(tool, arguments, result)`, or `("assistant", text)`."""

    def __init__(self, url, api, streamed, retries=0):
        self.api, self._streamed = api, streamed
        self._ask = self._chat if api == "azure" else getattr(self, f"_{api}")
        if api == "gemini":
            self.sdk, self._url = _gemini_client(), url
            return
        sdk = {"messages": anthropic.AsyncAnthropic, "azure": openai.AsyncAzureOpenAI}.get(
            api, openai.AsyncOpenAI
        )
        version = {"api_version": "2024-10-21"} if api == "azure" else {}
        url += "/openai" if api == "azure" else ""
        # Making a client loads the system's certificates, which takes longer than most of these tests.
        key = (sdk, asyncio.get_running_loop())
        if key not in _CLIENTS:
            http = (anthropic if api == "messages" else openai).DefaultAsyncHttpxClient(verify=False)
            _CLIENTS[key] = sdk(api_key=KEY, base_url=url, http_client=http, **version)
        self.sdk = _CLIENTS[key].with_options(base_url=url, max_retries=retries)

    async def __call__(self, *turns, system="You are the billing agent.", tools=(), model="small"):
        return await self._ask(model, system, turns or ["Hello."], tools)

    async def _chat(self, model, system, turns, tools):
        messages = [{"role": "system", "content": system}]
        for number, turn in enumerate(turns):
            if isinstance(turn, str) or len(turn) == 2:
                messages.append(_text_message(turn))
                continue
            call = {
                "id": f"c{number}",
                "type": "function",
                "function": {"name": turn[0], "arguments": turn[1]},
            }
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": turn[2]})
        offered = [{"type": "function", "function": {"name": name, "parameters": SCHEMA}} for name in tools]
        request = {"model": model, "messages": messages, "tools": offered or openai.omit}
        if self._streamed:
            async with self.sdk.chat.completions.stream(**request) as stream:
                with suppress(openai.ContentFilterFinishReasonError):
                    await stream.until_done()
                done = stream.current_completion_snapshot
        else:
            done = await self.sdk.chat.completions.create(**request)
        if not done.choices:
            return SdkReply("", [], "stop")
        said, reason = done.choices[0].message, done.choices[0].finish_reason
        calls = [(call.function.name, call.function.arguments) for call in said.tool_calls or ()]
        ending = {"tool_calls": "stop", "content_filter": "filtered"}.get(reason, reason)
        return SdkReply(said.content or "", calls, "refused" if said.refusal else ending)

    async def _responses(self, model, system, turns, tools):
        items = []
        for number, turn in enumerate(turns):
            if isinstance(turn, str) or len(turn) == 2:
                items.append(_text_message(turn))
                continue
            items.append(
                {"type": "function_call", "call_id": f"c{number}", "name": turn[0], "arguments": turn[1]}
            )
            items.append({"type": "function_call_output", "call_id": f"c{number}", "output": turn[2]})
        offered = [
            {"type": "function", "name": name, "parameters": SCHEMA, "strict": False} for name in tools
        ]
        request = {"model": model, "instructions": system, "input": items, "tools": offered}
        if self._streamed:
            text, done = "", None
            async with self.sdk.responses.stream(**request) as stream:
                async for event in stream:
                    if event.type == "error":
                        raise RuntimeError(event.message)
                    text += event.delta if event.type == "response.output_text.delta" else ""
                    done = (
                        event.response
                        if event.type in ("response.completed", "response.incomplete")
                        else done
                    )
            if done is None:
                return SdkReply(text, [], None)
            assert text == done.output_text
        else:
            done = await self.sdk.responses.create(**request)
        openai.types.responses.Response.model_validate(done.to_dict(warnings=False))
        calls = [(item.name, item.arguments) for item in done.output if item.type == "function_call"]
        reason = done.incomplete_details and done.incomplete_details.reason
        ending = {None: "stop", "max_output_tokens": "length", "content_filter": "filtered"}[reason]
        parts = [part.type for item in done.output if item.type == "message" for part in item.content]
        return SdkReply(done.output_text, calls, "refused" if "refusal" in parts else ending)

    async def _messages(self, model, system, turns, tools):
        messages = []
        for number, turn in enumerate(turns):
            if isinstance(turn, str) or len(turn) == 2:
                messages.append(_text_message(turn))
                continue
            use = {"type": "tool_use", "id": f"c{number}", "name": turn[0], "input": json.loads(turn[1])}
            result = {"type": "tool_result", "tool_use_id": f"c{number}", "content": turn[2]}
            messages += [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
        offered = [{"name": name, "input_schema": SCHEMA} for name in tools]
        request = {
            "model": model,
            "max_tokens": 100,
            "system": system,
            "messages": messages,
            "tools": offered,
        }
        raw = {}
        if self._streamed:
            async with self.sdk.messages.stream(**request) as stream:
                async for event in stream:
                    if event.type == "content_block_delta" and event.delta.type == "input_json_delta":
                        raw[event.index] = raw.get(event.index, "") + event.delta.partial_json
                done = stream.current_message_snapshot
        else:
            done = await self.sdk.messages.create(**request)
        calls = [
            (
                block.name,
                raw.get(place) or (block.input if isinstance(block.input, str) else json.dumps(block.input)),
            )
            for place, block in enumerate(done.content)
            if block.type == "tool_use"
        ]
        endings = {None: None, "max_tokens": "length", "refusal": "filtered" if done.content else "refused"}
        ending = endings.get(done.stop_reason, "stop")
        return SdkReply("".join(block.text for block in done.content if block.type == "text"), calls, ending)

    async def _gemini(self, model, system, turns, tools):
        """Its calls have no ids, as with Gemini 2."""
        contents = []
        for turn in turns:
            if isinstance(turn, str) or len(turn) == 2:
                role, text = _text_message(turn).values()
                contents.append({"role": "user" if role == "user" else "model", "parts": [{"text": text}]})
                continue
            call = {"function_call": {"name": turn[0], "args": json.loads(turn[1])}}
            result = {"function_response": {"name": turn[0], "response": {"result": turn[2]}}}
            contents += [{"role": "model", "parts": [call]}, {"role": "user", "parts": [result]}]
        offered = [{"name": name, "parameters": SCHEMA} for name in tools]
        config = {
            "system_instruction": system,
            "tools": [{"function_declarations": offered}] if tools else None,
            "automatic_function_calling": {"disable": True},
            "http_options": {"base_url": self._url},
        }
        request = {"model": model, "contents": contents, "config": config}
        if self._streamed:
            chunks = [chunk async for chunk in await self.sdk.aio.models.generate_content_stream(**request)]
        else:
            chunks = [await self.sdk.aio.models.generate_content(**request)]
        if chunks[-1].prompt_feedback and chunks[-1].prompt_feedback.block_reason:
            return SdkReply("", [], "refused")
        parts = [part for chunk in chunks for part in chunk.parts or ()]
        calls = [(call.name, json.dumps(call.args)) for part in parts if (call := part.function_call)]
        ending = _GEMINI_ENDINGS[chunks[-1].candidates[0].finish_reason]
        return SdkReply("".join(part.text or "" for part in parts), calls, ending)


_GEMINI_ENDINGS = {
    None: None,
    "STOP": "stop",
    "MAX_TOKENS": "length",
    "SAFETY": "filtered",
    "MALFORMED_FUNCTION_CALL": "malformed",
}


def _gemini_client():
    """Each call gives its own address. The client's leads nowhere."""
    if (key := (genai, asyncio.get_running_loop())) not in _CLIENTS:
        unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        options = {
            "base_url": "http://127.0.0.1:0",
            "httpx_async_client": httpx.AsyncClient(verify=unchecked),
            "client_args": {"verify": unchecked},
            "async_client_args": {"verify": unchecked, "ssl": unchecked},
        }
        _CLIENTS[key] = genai.Client(api_key=KEY, vertexai=False, http_options=options)
    return _CLIENTS[key]


def _text_message(turn):
    role, text = ("user", turn) if isinstance(turn, str) else turn
    return {"role": role, "content": text}
