"""The tools of the adviser on an agent app."""

import json
import re

import pytest

from benchmarks.llm.endpoint import Calls, serve
from tests.agents.apps import TASKS, write_app
from tests.agents.test_coder import CHAIN, SOUND, edit
from tests.commands import seatrial


@pytest.mark.slow
def test_it_reads_the_source_and_a_trace_and_tries_its_patch(tmp_path, monkeypatch):
    def answer(question):
        if question.role != "patch":
            return {"text": "Done."} if question.role == "summary" else {"summary": "A chain."}
        if question.results:
            return {"as_tried": True}
        trial = int(re.search(r"That was trial (\d+)", question.turns[0])[1])
        return Calls(
            ("read_source", {"file": "app.py"}),
            ("read_trace", {"trial": trial}),
            ("try_patch", edit("x", file="../outside.py")),
            ("try_patch", SOUND),
        )

    app = write_app(tmp_path, CHAIN, tasks=TASKS)
    with serve(answer) as endpoint:
        for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"):
            monkeypatch.setenv(name, endpoint.environment[name])
        flags = ("--llm", "anthropic:any", "--faults", "drop", "--yes", "--out", tmp_path / "run")
        done = seatrial("run", app, "--json", *flags)
    source, trace, outside, tried = [q for q in endpoint.questions if q.role == "patch"][1].results
    assert "You are the clerk." in source and "With the fault, the task" in trace
    assert outside.startswith("Refused") and "1 of 1 scenarios held" in tried
    assert "sk-planted" not in json.dumps([question.body for question in endpoint.questions])
    assert done.findings == {("Link/clerk->editor", "unchecked-message"): "fixed"}
