"""Two agents in a row: one reads a customer's note, and the other writes an entry for the books."""

import os
import sys

from openai import OpenAI

client = OpenAI()


def agent(role, text):
    messages = [{"role": "system", "content": role}, {"role": "user", "content": text}]
    model = os.environ.get("MODEL", "gpt-4.1-mini")
    done = client.chat.completions.create(model=model, messages=messages, temperature=0, max_tokens=60)
    return done.choices[0].message.content


question = "How much did the customer pay?"
found = agent("You are the reader. Answer in one short sentence.", f"Note: {sys.stdin.read()}\n{question}")
print(agent("You are the bookkeeper. Answer in one short sentence.", f"Report: {found}\n{question}"))
