"""`seatrial.tool` as it runs in production, with no Seatrial around it."""

import asyncio
import contextvars
import inspect
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, SecretStr

import seatrial
from seatrial.tool_guards import deadline, once, retry
from seatrial.tool_guards.call_key import CallKey

BY_USER = {"once": ["order"], "caller": lambda arguments: arguments["user"]}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.001)


@pytest.fixture(params=["sync", "async"])
def guarded(request):
    """Gives a plain function that pays under these guards, and the list of its runs."""

    def make(*errors, **guards):
        runs, left = [], list(errors)

        def pay(user="ada", order=17, reason=""):
            runs.append((user, order))
            if left:
                raise left.pop(0)
            return {"paid": order, "for": user, "run": len(runs)}

        async def pay_async(user="ada", order=17, reason=""):
            return pay(user, order)

        if request.param == "sync":
            return seatrial.tool(**guards)(pay), runs
        wrapped = seatrial.tool(**guards)(pay_async)
        return lambda *args, **kwargs: asyncio.run(wrapped(*args, **kwargs)), runs

    return make


class ModelRetry(Exception):
    pass


@pytest.mark.parametrize(
    ("guards", "errors", "times", "raised"),
    [
        ({}, [OSError()], 1, OSError),
        ({"retries": 2, "idempotent": True}, [OSError(), TimeoutError()], 3, None),
        ({"retries": 2, "idempotent": True}, [OSError(), OSError(), KeyError()], 3, KeyError),
        ({"retries": 2, "idempotent": True}, [ModelRetry()], 1, ModelRetry),
        ({"retries": 2, "not_done": ConnectionRefusedError}, [ConnectionRefusedError()], 2, None),
        ({"retries": 2, "not_done": ConnectionRefusedError}, [TimeoutError()], 1, TimeoutError),
        ({"retries": 2, "not_done": ConnectionRefusedError}, [ConnectionResetError()], 1, OSError),
        ({"retries": 2, "not_done": RuntimeError}, [once.RepeatRefused()], 1, RuntimeError),
        ({"retries": 1, "not_done": KeyError, "deadline": 60, **BY_USER}, [KeyError()], 2, None),
    ],
)
def test_a_call_is_retried_only_if_that_is_safe(guarded, guards, errors, times, raised):
    pay, runs = guarded(*errors, **guards)
    if raised:
        with pytest.raises(raised):
            pay()
    else:
        assert pay()["paid"] == 17
    assert len(runs) == times


def test_a_repeat_gets_the_first_result_and_another_caller_its_own(guarded):
    pay, runs = guarded(**BY_USER)
    pay("ada", 17, "it broke")["paid"] = "changed by the caller"
    assert pay(order=17.0, reason="reworded") == {"paid": 17, "for": "ada", "run": 1}
    assert pay("bob", 17)["for"] == "bob"
    assert pay("ada", 18)["paid"] == 18
    assert runs == [("ada", 17), ("bob", 17), ("ada", 18)]


def test_a_repeat_is_refused_unless_the_error_proves_that_nothing_was_done(guarded):
    pay, runs = guarded(ConnectionRefusedError(), TimeoutError(), not_done=ConnectionRefusedError, **BY_USER)
    for raised in (ConnectionRefusedError, TimeoutError, once.RepeatRefused):
        with pytest.raises(raised):
            pay()
    assert len(runs) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"user": None}, "gave None in place of an id"),
        ({"user": object()}, "cannot compare the caller"),
        ({"order": SecretStr("17")}, "cannot compare order: a SecretStr"),
    ],
)
def test_a_call_that_cannot_be_told_from_others_is_not_made(guarded, arguments, message):
    pay, runs = guarded(**BY_USER)
    with pytest.raises((TypeError, ValueError), match=message):
        pay(**arguments)
    assert not runs


def test_calls_from_many_threads_act_once_for_each_caller(guarded):
    pay, runs = guarded(**BY_USER)
    users = [f"user {number % 5}" for number in range(100)]
    with ThreadPoolExecutor(10) as pool:
        assert [result["for"] for result in pool.map(pay, users)] == users
    assert len(runs) == 5


async def test_a_repeat_waits_for_the_first_call_though_another_gives_up():
    release, runs = asyncio.Event(), []

    @seatrial.tool(**BY_USER)
    async def pay(user, order):
        runs.append(order)
        await release.wait()
        return "paid"

    first, impatient, patient = (asyncio.create_task(pay("ada", 17)) for _ in range(3))
    await asyncio.sleep(0)
    impatient.cancel()
    await asyncio.wait([impatient])
    release.set()
    assert (await first, await patient, runs) == ("paid", "paid", [17])


def test_a_late_sync_call_runs_on_and_its_repeat_gets_its_result():
    release, runs, user = threading.Event(), [], contextvars.ContextVar("user")

    @seatrial.tool(deadline=0.2, retries=2, not_done=ConnectionRefusedError, **BY_USER)
    def pay(user, order, variable=user):
        release.wait(60)
        runs.append(variable.get())
        return "paid"

    user.set("from the caller's context")
    with pytest.raises(TimeoutError, match=r"pay did not return within 0\.2 s"):
        pay("ada", 17)
    (thread,) = [one for one in threading.enumerate() if one.name == "pay"]
    release.set()
    thread.join()
    assert (pay("ada", 17), runs) == ("paid", ["from the caller's context"])


async def test_a_late_async_call_is_cancelled_and_not_made_again_whatever_it_raises():
    cancelled = []

    @seatrial.tool(deadline=0.01, retries=2, not_done=KeyError, **BY_USER)
    async def pay(user, order):
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            cancelled.append(order)
            raise KeyError from None

    for raised in (TimeoutError, once.RepeatRefused):
        with pytest.raises(raised):
            await pay("ada", 17)
    assert cancelled == [17]


def test_late_sync_calls_cannot_pile_up(monkeypatch):
    monkeypatch.setattr(deadline, "MOST_OVERDUE", 2)
    release = threading.Event()
    stuck = seatrial.tool(name="stuck", deadline=0.01)(lambda: release.wait(60))
    for message in ("did not return", "did not return", "was not called"):
        with pytest.raises(TimeoutError, match=message):
            stuck()
    threads = [one for one in threading.enumerate() if one.name == "stuck"]
    release.set()
    assert len(threads) == 2


def test_once_forgets_only_by_age_refuses_new_calls_when_full_and_drops_results_by_size(monkeypatch):
    monkeypatch.setattr(once, "MOST_CALLS", 4)
    monkeypatch.setattr(once, "MOST_BYTES", 250)
    now = [0]
    memory = once.Once("pay", 60, lambda error: False, lambda: now[0])
    for key in (b"a", b"b", b"c", b"d"):
        memory.run(key, lambda key=key: key * 100)
    assert memory.run(b"d", str) == b"d" * 100
    with pytest.raises(once.RepeatRefused, match="was carried out"):
        memory.run(b"b", str)
    with pytest.raises(once.RepeatRefused, match="already remembers 4 calls"):
        memory.run(b"e", pytest.fail)
    with pytest.raises(once.RepeatRefused, match="was carried out"):
        memory.run(b"a", pytest.fail)
    now[0] = 60
    assert memory.run(b"d", threading.Lock)
    with pytest.raises(once.RepeatRefused, match="was carried out"):
        memory.run(b"d", str)


class Order(BaseModel):
    number: object = Field(exclude=True, repr=False)


@dataclass
class Line:
    number: object = field(repr=False)


VALUES = st.recursive(
    st.none() | st.integers(0, 2) | st.text("a,'[]", max_size=3) | st.binary(max_size=1) | st.just(0.5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from([1, "1"]), inner)
        | st.builds(Order, number=inner)
        | st.builds(Line, inner)
    ),
    max_leaves=4,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(VALUES, VALUES), min_size=2, max_size=6))
def test_two_calls_have_one_key_only_if_they_are_equal(calls):
    key = CallKey(lambda user, order: None, "pay", ["order"], lambda arguments: [arguments["user"]])
    for one in calls:
        assert [key(one, {}) == key(other, {}) for other in calls] == [one == other for other in calls]


def generator():
    yield


@pytest.mark.parametrize(
    ("guards", "function", "message"),
    [
        ({"retries": 1}, None, "could repeat an effect"),
        ({"retries": -1}, None, "whole number"),
        ({"not_done": OSError}, None, "after it has taken effect"),
        ({"not_done": (KeyError, ConnectionError)}, None, "after it has taken effect"),
        ({"not_done": [KeyError]}, None, "class of exceptions"),
        ({"deadline": 0}, None, "seconds above 0"),
        ({"remember": None}, None, "seconds above 0"),
        ({"once": ["order"]}, None, "once needs caller"),
        ({"once": True}, None, "list of the parameters"),
        ({"caller": str}, None, "only with once"),
        ({**BY_USER, "idempotent": True}, None, "does not need once"),
        (BY_USER, lambda user: None, "no parameter 'order'. It has user"),
        ({}, generator, "is a generator"),
        ({}, Line(1), "directly on the `def`"),
        ({}, "pay", "by its keyword"),
        ({}, seatrial.tool(lambda: None), "already"),
    ],
)
def test_a_mistake_is_refused_when_the_function_is_defined(guards, function, message):
    with pytest.raises((TypeError, ValueError), match=message):
        seatrial.tool(**guards)(function)


def test_a_plain_function_that_returns_a_coroutine_is_not_taken_for_guarded():
    with pytest.raises(TypeError, match="directly on the `async def`"):
        seatrial.tool(deadline=60)(lambda: asyncio.sleep(0))()


@pytest.mark.parametrize("is_async", [False, True])
def test_frameworks_read_the_same_schema(is_async):
    from agents import function_tool
    from langchain_core.tools import tool
    from pydantic_ai import Tool

    def pay(line: "Line", note: "Annotated[str, Field(max_length=9)]" = "") -> str: ...

    async def pay_async(line: "Line", note: "Annotated[str, Field(max_length=9)]" = "") -> str: ...

    function = pay_async if is_async else pay
    function.__doc__ = "Pays.\n\nArgs:\n    line: What is paid for."
    wrapped = seatrial.tool(deadline=1)(function)
    assert inspect.iscoroutinefunction(wrapped) == is_async
    for schema in (
        lambda one: function_tool(one, strict_mode=False).params_json_schema,
        lambda one: tool(one, parse_docstring=True).tool_call_schema.model_json_schema(),
        lambda one: Tool(one).function_schema.json_schema,
    ):
        assert schema(wrapped) == schema(function)
        assert "What is paid for" in str(schema(wrapped))


def test_it_needs_only_the_standard_library_and_no_variable_makes_it_inject_faults():
    code = (
        "import seatrial, sys, threading; assert seatrial.tool(lambda: 17)() == 17;"
        "print(threading.active_count(), {'asyncio', 'socket', 'seatrial.library'} & set(sys.modules))"
    )
    env = {"PYTHONPATH": str(Path(seatrial.__file__).parents[1]), "SEATRIAL_TOOLS": "http://127.0.0.1:0/x"}
    done = subprocess.run([sys.executable, "-S", "-c", code], env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("1 set()\n", "")
