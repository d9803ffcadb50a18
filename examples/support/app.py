"""A support team of three agents, with the weaknesses of a first draft.

With a port it is a server. With none it answers the one message on its standard input.
"""

import json
import os
import sys
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from openai import OpenAI

TRIAGE = "You are the triage agent. Tell billing in one sentence which order to look up or to refund."
BILLING = "You are the billing agent. Look the order up, refund it if you are told to, and report the result."
WRITER = "You are the writer agent. Answer the customer politely, from billing's report."
MODEL = os.environ.get("MODEL", "gpt-4.1-mini")
client = OpenAI()


def tool(name, description, **fields):
    properties = {field: {"type": kind} for field, kind in fields.items()}
    parameters = {"type": "object", "properties": properties, "required": list(fields)}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


TOOLS = [
    tool("look_up", "Gives an order's total and state.", order="integer"),
    tool("refund", "Pays an amount back.", order="integer", amount="number"),
]


def use(name, arguments, trace):
    path, body = ("/refunds", arguments) if name == "refund" else (f"/orders/{arguments['order']}", None)
    request = urllib.request.Request(os.environ["SHOP_URL"] + path, body and json.dumps(body).encode(), trace)
    try:
        with urllib.request.urlopen(request) as response:
            return response.read().decode()
    except urllib.error.HTTPError as error:
        return error.read().decode()


def agent(role, message, trace, **options):
    messages = [{"role": "system", "content": role}, {"role": "user", "content": message}]
    while True:
        done = client.chat.completions.create(model=MODEL, messages=messages, extra_headers=trace, **options)
        said = done.choices[0].message
        if not said.tool_calls:
            return said.content
        messages.append(said.model_dump(exclude_none=True))
        for call in said.tool_calls:
            result = use(call.function.name, json.loads(call.function.arguments), trace)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def team(message, trace):
    order = agent(TRIAGE, message, trace)
    report = agent(BILLING, order, trace, tools=TOOLS)
    return agent(WRITER, f"Customer: {message}\nBilling: {report}", trace)


def answer(message, trace):
    try:
        return team(message, trace)
    except Exception:
        return team(message, trace)


class Desk(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["message"]
        # As OpenTelemetry would. It lets the calls of tasks that overlap be told apart.
        trace = {name: self.headers[name] for name in ["traceparent"] if name in self.headers}
        try:
            status, body = 200, {"reply": answer(message, trace)}
        except Exception as error:
            status, body = 500, {"error": str(error)}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    if sys.argv[1:]:
        ThreadingHTTPServer.request_queue_size = 128
        ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Desk).serve_forever()
    else:
        print(answer(sys.stdin.read(), {}))
