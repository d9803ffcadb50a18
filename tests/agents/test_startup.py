"""What an app's Python tells the proxy, and what it does when told, on the real frameworks."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import seatrial
from seatrial.agents.apps import startup
from tests.commands import eventually


@contextmanager
def proxy_that_orders(order):
    """Yields the app's environment and the names of the tools that asked. Each gets the order once."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            name = json.loads(self.rfile.read(int(self.headers["Content-Length"]))).get("tool")
            answer = order if name and name not in asked else {}
            asked.extend([name] if name else [])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        path = os.pathsep.join(map(str, (Path(startup.__file__).parent, Path(seatrial.__file__).parents[1])))
        address = f"http://127.0.0.1:{server.server_port}/~tools"
        try:
            yield {"PYTHONPATH": path, "SEATRIAL_TOOLS": address, "PYTHONDONTWRITEBYTECODE": "1"}, asked
        finally:
            server.shutdown()


GUARDED = '''
import asyncio, seatrial
guard = seatrial.tool(deadline=60, retries=1, idempotent=True)
@guard
def plain(order: int) -> str:
    """Pays."""
    return f"paid {order}"
@guard
async def awaited(order: int) -> str:
    """Pays."""
    return f"paid {order}"
'''
FRAMEWORKS = """
from agents import function_tool
from agents.tool_context import ToolContext
from langchain_core.tools import BaseTool, tool
from pydantic_ai import Agent, Tool
from pydantic_ai.models.test import TestModel

for function in (plain, awaited):
    name, arguments = function.__name__, '{"order": 0}'
    context = ToolContext(None, tool_name=name, tool_call_id="1", tool_arguments=arguments)
    of_the_sdk = function_tool(function, name_override=f"sdk_{name}")
    print(asyncio.run(of_the_sdk.on_invoke_tool(context, arguments)))
    print(asyncio.run(tool(f"langchain_{name}")(function).ainvoke({"order": 0})))
    print(Agent(TestModel(), tools=[Tool(function, name=f"pydantic_{name}")]).run_sync("Pay.").output)

class Pay(BaseTool):
    name: str = "langchain_class"
    description: str = "Pays."
    @guard
    def _run(self, order: int) -> str:
        return f"paid {order}"

print(Pay().invoke({"order": 0}))
print(plain(0))
"""


def assert_each_is_mended_by_its_retry(python, code, names, more_env=None):
    with proxy_that_orders({"do": "raise", "error": "down"}) as (env, asked):
        command = [python, "-c", GUARDED + code]
        done = subprocess.run(
            command, env=env | (more_env or {}), capture_output=True, text=True, timeout=180
        )
    assert done.stdout.count("paid 0") == len(names), done.stdout + done.stderr
    assert asked == [name for name in names for _attempt in range(2)]


def test_a_fault_lands_inside_the_guards_under_the_frameworks_name():
    names = [f"{one}_{kind}" for kind in ("plain", "awaited") for one in ("sdk", "langchain", "pydantic")]
    names += ["langchain_class", "plain"]
    assert_each_is_mended_by_its_retry(
        sys.executable, FRAMEWORKS, names, {"OPENAI_AGENTS_DISABLE_TRACING": "1"}
    )


@pytest.mark.skipif(
    sys.platform != "linux" or os.uname().machine != "x86_64", reason="elsewhere, poll is another system call"
)
def test_a_sync_hang_shows_its_timeout_as_a_number():
    with proxy_that_orders({"do": "hang", "hang": 61.5, "error": "late"}) as (env, _):
        app = subprocess.Popen([sys.executable, "-c", "import seatrial; seatrial.tool(lambda: 1)()"], env=env)
        try:
            call = Path(f"/proc/{app.pid}/syscall")
            assert eventually(lambda: call.read_text().split()[2:4] == ["0x0", hex(61_500)], 30)
        finally:
            app.kill()
            app.wait()


ODD_BUT_HEALTHY = '''
import asyncio, datetime, inspect
from langchain_core.tools import BaseTool, tool

@tool
def days(order: int) -> dict:
    """Gives days."""
    return {"status": {datetime.date(2026, 1, 1): "sent"}}

class Static(BaseTool):
    name: str = "static"
    description: str = "Echoes."
    @staticmethod
    def _run(text: str) -> str:
        return text

class OfTheClass(Static):
    name: str = "of_the_class"
    @classmethod
    def _run(cls, text: str) -> str:
        return cls.__name__

assert inspect.iscoroutinefunction(days.arun)
assert list(days.invoke({"order": 1})["status"].values()) == ["sent"]
assert [Static().invoke("a"), asyncio.run(Static().arun("b")), Static._run("c")] == ["a", "b", "c"]
assert OfTheClass().invoke("a") == "OfTheClass"
'''


def test_the_patches_leave_a_healthy_app_as_it_is():
    with proxy_that_orders({}) as (env, asked):
        command = [sys.executable, "-c", ODD_BUT_HEALTHY]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=180)
    assert (done.returncode, asked) == (0, ["days", "static", "static", "of_the_class"]), done.stderr


@pytest.mark.parametrize(("version", "is_installed"), [((3, 8), False), ((3, 9), True)])
def test_an_old_python_is_not_patched(version, is_installed):
    code = (
        f"import sys; sys.version_info = {version}; import sitecustomize; "
        "print('_seatrial_startup' in sys.modules)"
    )
    with proxy_that_orders({}) as (env, _):
        done = subprocess.run([sys.executable, "-S", "-c", code], env=env, capture_output=True, timeout=60)
    assert done.stdout.decode().strip() == str(is_installed), done.stderr
