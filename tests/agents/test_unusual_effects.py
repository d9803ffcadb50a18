"""An effect that no healthy run of the task has is a failure, however the answer reads."""

from tests.agents.apps import outcomes, try_app, write_app

APP = """
turns = [sys.stdin.read()]
while calls := (reply := say("You are the clerk.", *turns, tools=["look", "cancel"])).get("tool_calls"):
    turns += [reply, {"role": "tool", "tool_call_id": calls[0]["id"], "content": "done"}]
print(reply["content"])
"""
SCRIPT = """
def reply(system, turns, tools):
    return "It is on time." if turns[-1]["tool"] == "look" else ("look", {"flight": 17})
"""


def test_a_tool_with_an_effect_that_only_a_fault_calls_breaks_the_trial(tmp_path):
    tasks = [{"input": "Is flight 17 late?", "expect": {"contains": "on time"}}]
    app = write_app(tmp_path, APP, SCRIPT, tasks=tasks, effects=["cancel"], sampling={"most_pairs": 3})
    record = try_app("check", app, "wrong-tool")[0].record
    assert outcomes(record, "Agent/clerk wrong-tool") == {"wrong-effect"}
