import pytest

from seatrial.agents.planning.rotation import TaskRotation
from seatrial.agents.topology.identifier import AgentIdentifier, agents_named_in
from seatrial.agents.wire.types import Prompt, TextField

RULES = " Be brief, be kind, never guess, always cite the order, and ask when anything is unclear to anyone."


def prompt(system, *tools):
    return Prompt([TextField({"text": system}, "text", "system")], tools=dict.fromkeys(tools))


def learned(*runs, names=None):
    identifier = AgentIdentifier(names or {})
    warnings = identifier.learn(one for run in runs for one in run)
    return [[identifier.name_of(one) for one in run] for run in runs], warnings


def test_a_prompt_that_carries_the_date_is_still_one_agent():
    runs = [
        [prompt(f"You are the billing agent for a shop. It is {day}.{RULES}")] for day in ("May 1", "May 22")
    ]
    assert learned(*runs) == ([["billing"], ["billing"]], [])


def test_the_same_prompt_with_other_tools_is_another_agent():
    names, (note,) = learned([prompt("Help.", "a"), prompt("Help with sk-abc123 now.", "b")])
    assert names == [["agent", "agent-2"]]
    assert 'Agent/agent is "Help...."; Agent/agent-2 is "Help with now...."' in note


@pytest.mark.parametrize(
    ("one", "other", "warns"),
    [
        ("Booking: [unknown]", "Booking: IR-D204", False),
        ("Booking: {}", "Booking: {'airline': 'Jet Blue'}", False),
        ("Handle refunds.", "Handle returns.", True),
        ("", "Handle returns.", True),
    ],
)
def test_state_in_a_prompt_brings_no_warning(one, other, warns):
    run = [prompt(f"You are the clerk.{RULES} {end}") for end in (one, other)]
    run[0].passages.append(TextField({"text": '{"airline": "Jet Blue"}'}, "text", "tool"))
    assert bool(learned(run)[1]) == warns


def test_agents_that_look_alike_bring_a_warning_until_they_are_named():
    run = [prompt(f"{RULES} Handle refunds."), prompt(f"{RULES} Handle returns.")]
    assert "agents.names" in learned(run)[1][0]
    assert "agents.names" in learned(run[:1], run[1:])[1][0]
    assert learned(run, names={"one": "refunds", "two": "returns"}) == ([["one", "two"]], [])
    assert "no system prompt has" in learned(run, names={"one": "refunds", "two": "exchanges"})[1][0]


def test_tasks_are_held_out_only_if_the_others_break():
    rotation = TaskRotation(range(1, 7), "seed", hold_out=True)
    assert {rotation.for_an_experiment() for _ in range(6)} == set(range(1, 7))

    rotation = TaskRotation(range(1, 7), "seed", hold_out=True)
    rotation.broke(first := rotation.for_an_experiment(), 2)
    seen = {first, *(rotation.for_an_experiment() for _ in range(20))}
    proof = [rotation.for_a_proof() for _ in range(4)]
    assert proof[::2] == [(first, 2)] * 2
    assert {task for task, _ in proof[1::2]} == set(range(1, 7)) - seen


TEAM = "You are part of a team of assistants.\n"
SHARED = [prompt(f"{TEAM}You are the Triage Agent."), prompt(f"{TEAM}You are the Billing Agent.")]


@pytest.mark.parametrize(
    ("prompts", "names"),
    [
        (SHARED, ["triage", "billing"]),
        ([prompt("You are a team supervisor managing a research expert.")], ["team-supervisor"]),
        ([prompt("You are ONLY evaluating the last message. You are reading a chat.")], ["agent"]),
        ([prompt("Read files. If you are unable to find any, say so.")], ["agent"]),
        ([prompt("You are given a list. You are Ada.")], ["ada"]),
        (
            [prompt(f"You are a helpful assistant. You are the {role}.") for role in ("clerk", "editor")],
            ["clerk", "editor"],
        ),
    ],
)
def test_an_agent_is_named_by_the_role_that_is_its_own(prompts, names):
    assert learned(prompts) == ([names], [])


def test_a_released_name_that_is_in_use_keeps_its_meaning():
    identifier = AgentIdentifier({}, in_use=agents_named_in(["Link/part->x", "Tool/billing"]))
    assert "Agent/part" in identifier.learn(SHARED)[-1]
    assert [identifier.name_of(one) for one in SHARED] == ["part", "part"]


@pytest.mark.parametrize("name", ["part", "billing"])
def test_with_no_survey_an_agent_answers_to_its_old_name_and_its_new(name):
    assert AgentIdentifier({}, in_use={name}).name_of(SHARED[1]) == name


def crew_member(role, goal="Do it well"):
    return prompt(f"You are {role}\n. You're a seasoned worker.{RULES}\nYour personal goal is: {goal}")


@pytest.mark.parametrize(
    ("role", "name"),
    [
        ("Research and Development Lead", "research-and-development-lead"),
        ("Automated Tester", "automated-tester"),
        ("Sr. Editor", "sr-editor"),
        ("The Billing Agent", "billing"),
    ],
)
def test_a_crews_agent_is_named_by_its_whole_role(role, name):
    assert learned([crew_member(role)]) == ([[name]], [])


def test_a_tasks_topic_in_a_role_makes_no_new_agent():
    topics = ["AI LLMs", "AI agents", "Cats"]
    prompts = [
        crew_member(f"{one} {role}", f"Study {one}") for one in topics for role in ("Analyst", "Writer")
    ]
    identifier = AgentIdentifier({})
    assert identifier.learn(prompts, [f"Report on {one}." for one in topics]) == []
    from_a_case = AgentIdentifier({}, identifier.agents)
    assert [from_a_case.name_of(one) for one in prompts] == ["analyst", "writer"] * 3
    assert all(identifier.unique_prompt_text("writer") in one.system for one in prompts[1::2])


@pytest.mark.parametrize("inputs", [["Into French and German.", "Into German."], ["Translate it."]])
def test_two_agents_from_one_template_stay_two(inputs):
    identifier = AgentIdentifier({})
    identifier.learn([crew_member("French Translator"), crew_member("German Translator")], inputs)
    assert [one.name for one in identifier.agents] == ["french-translator", "german-translator"]


def test_an_agent_whose_tools_are_withheld_for_its_last_answer_is_one_agent():
    run = [prompt("You are the clerk.", "pay"), prompt("You are the clerk.")]
    assert learned(run)[0] == [["clerk", "clerk"]]
