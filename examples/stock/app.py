"""A clerk reserves stock with a tool, and a writer tells the customer. A small language model can do this."""

import json
import os
import sys

from openai import OpenAI

import seatrial

CLERK = "You are the stock clerk. Reply only with a call of the tool."
WRITER = "You are the writer. Repeat the message for a customer, in one short sentence."
MODEL = os.environ.get("MODEL", "gpt-4.1-mini")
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
    return f"{count} of {item} are reserved, for {PRICES[item] * count} euros."


def ask(role, text, **options):
    messages = [{"role": "system", "content": role}, {"role": "user", "content": text}]
    return client.chat.completions.create(model=MODEL, messages=messages, **options).choices[0].message


result = "Nothing was reserved."
reply = ask(CLERK, sys.stdin.read(), tools=TOOLS, tool_choice="required", parallel_tool_calls=False)
for call in reply.tool_calls or ():
    try:
        result = reserve(**json.loads(call.function.arguments))
    except Exception as error:
        result = f"Error: {error}"
print(ask(WRITER, result).content)
