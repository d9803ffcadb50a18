"""One agent with one tool, which reserves stock. A small language model can do its tasks."""

import json
import os
import sys

from openai import OpenAI

import seatrial

ROLE = "You are the stock clerk. Reserve what the user asks for, and tell them the price in one sentence."
PRICES = {"lamp": 24, "chair": 65, "desk": 190}
PARAMETERS = {
    "type": "object",
    "properties": {"item": {"enum": list(PRICES)}, "count": {"type": "integer"}},
    "required": ["item", "count"],
}
TOOLS = [{"type": "function", "function": {"name": "reserve", "parameters": PARAMETERS}}]
client = OpenAI()


@seatrial.tool()
def reserve(item, count):
    return f"Reserved. The price is {PRICES[item] * count} euros."


def ask(messages, **options):
    model = os.environ.get("MODEL", "gpt-4.1-mini")
    done = client.chat.completions.create(model=model, messages=messages, max_tokens=60, **options)
    return done.choices[0].message


messages = [{"role": "system", "content": ROLE}, {"role": "user", "content": sys.stdin.read()}]
reply = ask(messages, tools=TOOLS, tool_choice="required", parallel_tool_calls=False)
messages.append(reply.model_dump(exclude_none=True))
for call in reply.tool_calls or ():
    try:
        result = reserve(**json.loads(call.function.arguments))
    except Exception as error:
        result = f"Error: {error}"
    messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
print(ask(messages).content)
