"""A policy is measured on recorded traffic."""

import asyncio
import json
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seatrial.agents.guards.measure import interval, lines_of, measure
from seatrial.agents.guards.policy import Policy
from seatrial.agents.guards.traffic import read_traffic
from seatrial.core.errors import InputError
from tests.commands import seatrial

GUARDS = [
    {"guard": "once", "target": "Tool/*"},
    {"guard": "limits", "repeats": 1},
    {"guard": "validate"},
    {"guard": "retry"},
    {"guard": "deadline", "seconds": 5},
    {"guard": "inspector", "model": "careful"},
]
USER, ANSWER = (
    {"role": "user", "content": "Refund order 17."},
    {"role": "assistant", "content": "It is paid."},
)


def refund(result="paid", arguments='{"order": 17}'):
    call = {"id": "a", "type": "function", "function": {"name": "refund", "arguments": arguments}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": result},
    ]


def chat(text):
    return {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]}


CONVERSATIONS = [
    [USER, *refund(), ANSWER],
    [USER, *refund(), *refund(), ANSWER],
    [
        USER,
        *refund("Error: the bank is closed"),
        ANSWER,
        USER,
        *refund({"paid": True}, {"order": 17}),
        ANSWER,
    ],
    [USER, *refund(arguments='{"order": ')],
]
ASKS, PAYS = {"model": "small", "messages": [USER]}, {"path": "/refunds", "body": {"order": 17}}
STREAM = 'data: {"choices": [{"index": 0, "delta": {"content": "It is"}}]}\n\n'
PAIRS = [
    {"request": ASKS, "response": chat("Paid."), "seconds": 1},
    {"request": ASKS, "response": chat(""), "seconds": 6},
    {"request": ASKS, "response": {"status": 429, "headers": {"Retry-After": 59}, "body": {"error": {}}}},
    {"request": ASKS | {"stream": True}, "response": STREAM, "seconds": 60},
    {"request": ASKS, "response": {"type": "message", "content": [{"type": "text", "text": "Paid."}]}},
    {"request": {"input": "Pay."}, "response": {"object": "response", "status": "completed", "output": []}},
    {"request": {"url": "http://127.0.0.1/v1/chat/completions", "body": json.dumps(ASKS)}, "response": None},
    *({"request": PAYS, "response": {"status": 201}, "conversation": name} for name in (0, "b", 0)),
]


def written(folder, lines, **how):
    (file := folder / "traffic.jsonl").write_text("".join(f"{json.dumps(line)}\n\n" for line in lines), **how)
    return file


def measured(file, guards=GUARDS, key=None):
    return {
        one.guard.guard: one for one in asyncio.run(measure(Policy(guards=guards), read_traffic(file, key)))
    }


@pytest.mark.parametrize(("name", "key"), [("messages", None), ("traj", None), ("turns", "turns")])
def test_conversations(tmp_path, name, key):
    file = written(tmp_path, [{name: one} for one in CONVERSATIONS], encoding="utf-8-sig", newline="\r\n")
    assert {guard: one.stopped for guard, one in measured(file, key=key).items()} == {
        "once": [(0, 1), (1, 2), (0, 2), (0, 1)],
        "limits": [(0, 2), (1, 3), (0, 4), (0, 1)],
        "validate": [(0, 2), (0, 3), (0, 4), (1, 1)],
        **{guard: [] for guard in ("retry", "deadline", "inspector")},
    }


def test_a_lines_own_tools_are_used(tmp_path):
    tools = [{"type": "function", "function": {"name": "refund", "parameters": {"required": ["amount"]}}}]
    found = measured(written(tmp_path, [{"messages": CONVERSATIONS[0], "tools": tools}]))
    assert found["validate"].examples[True] == [
        "line 1, message 2: the arguments of refund break its schema at $ (required)"
    ]


def test_pairs(tmp_path):
    found = measured(written(tmp_path, PAIRS))
    assert [hits for hits, _ in found["validate"].stopped] == [0, 1, 0, 1, 0, 1, 0]
    assert [hits for hits, _ in found["retry"].acted] == [0, 0, 1, 0, 0, 0, 1]
    assert (found["deadline"].stopped, found["once"].stopped) == ([(0, 1), (1, 1)], [(1, 2), (0, 1)])


def test_the_command_reports_shares_reasons_and_what_it_cannot_measure(tmp_path):
    (policy := tmp_path / "policy.yaml").write_text(json.dumps({"guards": GUARDS}))
    done = seatrial(
        "guard", policy, "--measure", written(tmp_path, [{"messages": one} for one in CONVERSATIONS])
    )
    assert done.status == 0
    assert "once on Tool/*\n  Would stop 1 of 6 calls (16.7%; " in done.out
    assert (
        "  in 1 of 4 conversations (25.0%; 4.6% to 69.9%).\n    line 3, message 5: a repeat of refund"
        in done.out
    )
    assert done.out.count("Not measured.") == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no conversation"),
        ('{"messages": []}\n{"messages": [', ":2: it is not JSON"),
        ("[]", "expected an object"),
        ('{"turns": []}', "it has turns. --messages-key"),
        ('{"messages": [{"type": "human"}]}', "message 1 needs a role"),
        (
            '{"messages": [{"role": "assistant", "content": [{"type": "tool_use"}]}]}',
            "not in the form of Chat",
        ),
        ('{"messages": [{"role": "assistant", "tool_calls": [{"name": "a"}]}]}', "not in the form of Chat"),
        ('{"request": {"input": "a"}}', "no response"),
        ('{"request": {"order": 17}, "response": {}}', "Give plain HTTP as method, path and body"),
        ('{"request": {"input": "a"}, "response": {"error": {"code": 1}}}', "an error with no status"),
        ('{"request": {"input": "a"}, "response": {}, "seconds": "2"}', "seconds must be a number"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, text, message):
    (file := tmp_path / "traffic.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        read_traffic(file)


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@settings(max_examples=200)
@given(st.data(), st.sampled_from([None, 1, True, "", "\ud800", "http://[", [], [1], {}, [{}], {"a": None}]))
def test_any_wrong_value_is_measured_or_refused(tmp_path_factory, data, wrong):
    line = json.loads(json.dumps(data.draw(st.sampled_from([{"messages": CONVERSATIONS[2]}, *PAIRS]))))
    holder, key = data.draw(st.sampled_from(list(places(line))))
    holder[key] = wrong
    with suppress(InputError):
        found = measured(written(tmp_path_factory.getbasetemp(), [line]), [*GUARDS, {"guard": "cross-check"}])
        assert sum(depth == 0 and " on " in text for depth, text in lines_of(list(found.values()))) == 7


def test_the_interval_is_wilsons_for_independent_calls():
    assert interval([(1, 1)] * 2 + [(0, 1)] * 33) == pytest.approx((0.0158, 0.1861), abs=1e-4)
    assert interval([(0, 1)] * 49) == pytest.approx((0, 0.0727), abs=1e-4)


def test_the_interval_holds_when_the_calls_of_a_conversation_are_stopped_together():
    random, covered = Random(0), 0
    for _ in range(400):
        sizes = [random.randint(1, 20) for _ in range(100)]
        low, high = interval([(size * (random.random() < 0.1), size) for size in sizes])
        covered += low <= 0.1 <= high
    assert covered >= 0.92 * 400
