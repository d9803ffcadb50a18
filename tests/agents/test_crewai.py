"""The real CrewAI. It pins older SDKs, so it is installed once into a cached environment of its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import filelock
import platformdirs
import pytest

from tests.agents.apps import outcomes, try_app, write_app
from tests.agents.test_startup import assert_each_is_mended_by_its_retry

pytestmark = pytest.mark.slow
RELEASE = "1.15.44"


@pytest.fixture(scope="module")
def python():
    if not (uv := shutil.which("uv", path=f"{Path(__file__).parents[2]}/.uv/bin:{os.environ['PATH']}")):
        pytest.skip("CrewAI is installed with uv, which was not found")
    venv = platformdirs.user_cache_path("seatrial", ensure_exists=True) / f"test-crewai-{RELEASE}"
    steps = (
        ["venv", "--clear", "--python", sys.executable, venv],
        ["pip", "install", "--compile-bytecode", "--python", venv / "bin/python", f"crewai=={RELEASE}"],
    )
    with filelock.FileLock(f"{venv}.lock"):
        for step in () if (venv / "complete").exists() else steps:
            done = subprocess.run([uv, *step], cwd=venv.parent, capture_output=True, text=True, timeout=900)
            if done.returncode:
                pytest.skip(f"CrewAI could not be installed: {done.stderr[-300:]}")
        (venv / "complete").touch()
    return str(venv / "bin/python")


@pytest.fixture
def quiet(tmp_path):
    off = ("CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_VERSION_CHECK", "OTEL_SDK_DISABLED")
    return dict.fromkeys(off, "true") | {"CREWAI_TRACING_ENABLED": "false", "HOME": str(tmp_path)}


CREW = '''
from crewai import LLM, Agent, Crew, Task
from crewai.tools import BaseTool, tool

@tool("Look Up Order")
def look_up(order: int) -> str:
    """Gives an order's price."""
    return "It costs 42.50"

class Pay(BaseTool):
    name: str = "Pay order"
    description: str = "Pays an order."

    def _run(self, order: int) -> str:
        return "It is paid"

def work(request, text):
    llm = LLM(model="gpt-4o")
    type(llm).supports_function_calling = lambda self: os.environ["PROTOCOL"] == "native"
    about = {"goal": "Serve the customer", "backstory": "You're a seasoned worker.", "llm": llm}
    clerk = Agent(role="Orders and Payments Clerk", tools=[look_up, Pay()], **about)
    writer = Agent(role="Letter Writer", **about)
    tasks = [
        Task(description=text, expected_output="A note", agent=clerk),
        Task(description="Write to the customer.", expected_output="A letter", agent=writer),
    ]
    return {"answer": Crew(agents=[clerk, writer], tasks=tasks).kickoff().raw}

serve(work)
'''
SCRIPT = r"""
def reply(system, turns, tools):
    said = " ".join(turn["text"] for turn in turns)
    if "Letter Writer" in system:
        return "Dear customer: " + said.rpartition("working with:")[2]
    for name, result in (("look_up_order", "It costs"), ("pay_order", "It is paid")):
        if result not in said:
            in_text = f'Thought: go on\nAction: {name}\nAction Input: {{"order": 17}}'
            return (name, {"order": 17}) if tools else in_text
    return ("" if tools else "Thought: done\nFinal Answer: ") + "Order 17 is settled."
"""


@pytest.mark.parametrize("protocol", ["native", "text"])
def test_a_crew_is_surveyed_and_its_tools_are_made_to_fail(tmp_path, python, quiet, protocol):
    app = write_app(
        tmp_path,
        CREW,
        SCRIPT,
        server={"start": [python, "app.py"], "request": {"json": "{input}"}, "answer": "/answer"},
        env=quiet | {"PROTOCOL": protocol},
        tasks=[{"input": "Pay order 17.", "expect": {"contains": "Order 17 is settled"}}],
        effects=["pay_order"],
        sampling={"most_pairs": 3},
        at_once=2,
    )
    record = try_app("check", app, "tool-error,lost-reply")[0].record
    assert {part.subject: set(part.calls) for part in record.workloads if part.kind == "Agent"} == {
        "Agent/orders-and-payments-clerk": {"Tool/look_up_order", "Tool/pay_order", "Agent/letter-writer"},
        "Agent/letter-writer": set(),
    }
    assert outcomes(record, "Tool/look_up_order tool-error") == {"correct"}
    assert outcomes(record, "Tool/pay_order tool-error") == {"correct"}
    assert outcomes(record, "Tool/pay_order lost-reply") == {"repeated-effect"}
    assert not any("cannot reach" in note or "past the proxy" in note for note in record.notes)


GUARDED = """
from crewai.tools import BaseTool, tool

class Pay(BaseTool):
    name: str
    description: str = "Pays."
    @guard
    def _run(self, order: int) -> str:
        return f"paid {order}"

for way in ("native", "text"):
    for one in (tool(f"{way} plain")(plain), tool(f"{way} awaited")(awaited), Pay(name=f"{way} Class")):
        print(one.run(order=0) if way == "native" else one.to_structured_tool().invoke({"order": 0}))
"""


def test_a_fault_lands_inside_the_guards_under_crewais_name(python, quiet):
    names = [f"{way}_{kind}" for way in ("native", "text") for kind in ("plain", "awaited", "class")]
    assert_each_is_mended_by_its_retry(python, GUARDED, names, quiet)
