"""Serves a user's function in place of a language model, in all four protocols.

Usage: python -m seatrial.agents.scripted SCRIPT PORT
"""

import asyncio
import json
import runpy
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from seatrial.agents.wire.http import Call, Handler, Reply, refusal
from seatrial.agents.wire.listener import listening
from seatrial.agents.wire.model import ModelCall
from seatrial.agents.wire.types import ModelOutput, ToolCall, fresh_id

Script = Callable[[str, list[dict[str, str]], list[str]], Any]
"""Takes the system prompt, the turns and the tools on offer. Returns a text, or a tool and its arguments."""


def serving(script: Script) -> Handler:
    async def answer(call: Call) -> Reply:
        if not (request := ModelCall.of(replace(call, role="model"))):
            return refusal(
                404,
                "the scripted model only answers chat completions, responses, messages and generateContent",
            )
        prompt = request.prompt
        # Every provider refuses this. An app that saves such a history can never use that thread again.
        if unanswered := next((one for one in prompt.calls if call.body.count(one.id.encode()) == 1), None):
            return refusal(400, f"the history has a call of {unanswered.name} with no result")
        turns = [
            {
                "role": turn.role,
                "text": turn.text,
                "tool": made.name if (made := prompt.tool_of(turn)) else "",
            }
            for turn in prompt.of("user", "assistant", "tool")
        ]
        try:
            answered = script(prompt.system, turns, list(prompt.tools))
            if isinstance(answered, str):
                output = ModelOutput(answered)
            else:
                output = ModelOutput(
                    calls=[ToolCall(fresh_id("call_"), answered[0], json.dumps(answered[1]))]
                )
        except Exception as error:
            return refusal(400, f"the scripted model failed: {error!r}")
        output.input_tokens, output.output_tokens = len(call.body) // 4, len(str(answered)) // 4 + 1
        return request.reply_with(output)

    return answer


async def _serve(script: Script, port: int) -> None:
    async with listening(serving(script), port=port):
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_serve(runpy.run_path(sys.argv[1])["reply"], int(sys.argv[2])))
