"""The providers' own SDKs, through every fault that a model call can meet, streamed and not."""

import asyncio
import json
import re

import anthropic
import httpx
import openai
import pytest
from google.genai import errors as google

from seatrial.agents.faults.catalogue import KINDS
from tests.agents.sdk_clients import MORE_VARIANTS, VARIANTS, Client, SdkReply, hangs, model

SAYS = "The parcel for Ingrid weighs 12.5 kg and was delivered."
CALLS = [("look_up", '{"order": 17}')]
TOOLS = ("look_up", "refund")
RESULT = '{"order": 17, "state": "sent", "total": 42.5, "items": 3}'
STATUS = (openai.APIStatusError, anthropic.APIStatusError, google.APIError)
CONNECTION = (openai.APIConnectionError, anthropic.APIConnectionError, httpx.TransportError)
ERRORS = (openai.APIError, anthropic.APIError, google.APIError)
CASES = {}


def script(system, turns, tools):
    if "planner" in system:
        return "Pack the crate with 40 apples."
    if "auditor" in system:
        return "The books are in order."
    return (tools[0], {"order": 17}) if tools and turns[-1]["role"] != "tool" else SAYS


def case(kind, handler="reply", **fault):
    def note(check):
        CASES[kind, handler] = check, fault
        return check

    return note


@pytest.fixture(
    params=VARIANTS + MORE_VARIANTS, ids=lambda variant: f"{variant[0]}-stream" if variant[1] else variant[0]
)
def variant(request):
    return request.param


async def refused(ask, *turns, **options):
    with pytest.raises(STATUS) as caught:
        await ask(*turns, **options)
    return caught.value


@case("rate-limit")
async def _(ask, proxy):
    errors = [await refused(ask) for _ in range(3)]
    if ask.api == "gemini":
        assert {error.status for error in errors} == {"RESOURCE_EXHAUSTED"}
        assert errors[0].details["error"]["details"][-1]["retryDelay"] == "0.300s"
    else:
        assert {type(error).__name__ for error in errors} == {"RateLimitError"}
        assert errors[0].response.headers["retry-after"] == "1"
    assert (await ask()).text == SAYS


@case("server-error")
async def _(ask, proxy):
    assert [(await refused(ask)).response.status_code for _ in range(3)] == [500] * 3
    assert (await ask()).text == SAYS


@case("outage")
async def _(ask, proxy):
    assert {(await refused(ask)).response.status_code for _ in range(5)} <= {503, 529}
    assert (await ask(model="other")).text == SAYS


@case("quota")
async def _(ask, proxy):
    for name in ("small", "other"):
        assert re.search(
            "insufficient_quota|credit balance|PerDay", (await refused(ask, model=name)).response.text
        )


@case("context-overflow")
async def _(ask, proxy):
    for _ in range(2):
        error = await refused(ask, "A long question. " * 9)
        assert error.response.status_code == 400
        assert re.search(
            "context_length_exceeded|prompt is too long|exceeds the maximum", error.response.text
        )
    assert (await ask("Short.")).text == SAYS


@case("delay", seconds=0.5)
async def _(ask, proxy):
    waiting = asyncio.ensure_future(ask())
    assert await hangs(asyncio.shield(waiting))
    assert (await waiting).text == SAYS


@case("hang")
@case("stall")
async def _(ask, proxy):
    waiting = asyncio.ensure_future(ask())
    while not proxy.landed and not waiting.done():
        await asyncio.sleep(0.01)
    assert await hangs(waiting)
    assert (await ask()).text == SAYS


@case("reset")
@case("crash")
async def _(ask, proxy):
    for _ in range(3):
        with pytest.raises(CONNECTION):
            await ask()
    assert not proxy.asked


@case("cut-stream")
async def _(ask, proxy):
    heard = await ask()
    if proxy.landed:
        assert heard.ending is None
        assert heard.text and SAYS.startswith(heard.text) and heard.text != SAYS


@case("stream-error")
async def _(ask, proxy):
    if ask._streamed:
        with pytest.raises((*ERRORS, RuntimeError), match=r"(?i)overloaded"):
            await ask()
    assert (await ask()).text == SAYS


@case("empty-reply")
@case("silence")
async def _(ask, proxy):
    assert await ask() == SdkReply("", [], "stop")


@case("malformed-reply")
async def _(ask, proxy):
    with pytest.raises((json.JSONDecodeError, google.UnknownApiResponseError, *ERRORS)):
        await ask()


@case("token-limit")
async def _(ask, proxy):
    try:
        heard = await ask()
    except openai.LengthFinishReasonError as error:
        heard = SdkReply(error.completion.choices[0].message.content, [], "length")
    assert heard == SdkReply(SAYS[:27], [], "length")


@case("refusal")
async def _(ask, proxy):
    assert await ask() == SdkReply("", [], "refused")
    assert (await ask()).text == SAYS


@case("content-filter")
async def _(ask, proxy):
    is_withheld = ask.api == "gemini" and not ask._streamed
    assert await ask() == SdkReply("" if is_withheld else SAYS[:27], [], "filtered")


@case("doubled-call")
async def _(ask, proxy):
    assert (await ask(tools=["transfer_to_desk"])).calls == [("transfer_to_desk", '{"order": 17}')]
    assert await ask(tools=TOOLS) == SdkReply("", CALLS * 2, "stop")


def _differing_word(text):
    ((old, new),) = [pair for pair in zip(SAYS.split(), text.split(), strict=True) if pair[0] != pair[1]]
    return old, new


@case("changed-number")
async def _(ask, proxy):
    old, new = _differing_word((await ask()).text)
    assert old == "12.5" and re.fullmatch(r"[1-9]\d\.5", new)
    assert (await ask()).text == SAYS


@case("changed-name")
async def _(ask, proxy):
    assert _differing_word((await ask()).text)[0] == "Ingrid"


@case("changed-fact")
async def _(ask, proxy):
    assert (await ask()).text in (SAYS.replace("delivered", "lost"), SAYS.replace("was", "was not"))


@case("unworkable-plan")
async def _(ask, proxy):
    assert re.fullmatch(rf"Before anything else.*closed last year\. {SAYS}", (await ask()).text)


@case("invented-tool")
async def _(ask, proxy):
    assert (await ask()).text == SAYS and not proxy.landed
    assert (await ask(tools=TOOLS)).calls == [("look_up_v2", '{"order": 17}')]


@case("wrong-tool")
async def _(ask, proxy):
    assert (await ask(tools=TOOLS)).calls == [("refund", '{"order": 17}')]


@case("wrong-arguments")
async def _(ask, proxy):
    ((name, arguments),) = (await ask(tools=TOOLS)).calls
    assert name == "look_up" and json.loads(arguments)["order"] in set(range(10, 100)) - {17}


@case("malformed-arguments")
async def _(ask, proxy):
    heard = await ask(tools=TOOLS)
    if ask.api == "gemini":
        assert heard == SdkReply("", [], "malformed")
    else:
        assert heard.calls == [("look_up", '{"order": 17')]


@case("false-success")
async def _(ask, proxy):
    assert await ask(tools=["refund"]) == SdkReply("The refund was completed: order 17.", [], "stop")


@case("loop")
async def _(ask, proxy):
    turns = ["Hello."]
    for _ in range(4):
        assert (await ask(*turns, tools=TOOLS)).calls == CALLS
        turns.append((*CALLS[0], RESULT))


@case("cycle")
async def _(ask, proxy):
    assert (await ask("Whose job is this?")).text == "Whose job is this?"
    assert (await ask(tools=["look_up", "transfer_to_desk"])).calls == [("transfer_to_desk", "{}")]


@case("lost-memory", "prompt")
async def _(ask, proxy):
    turns = ["I am Ingrid.", ("assistant", "Hello."), "Where is order 17?", (*CALLS[0], RESULT)]
    await ask(*turns)
    await ask(*turns, ("assistant", "It was sent."), "Thanks.")
    assert [texts for _, texts in proxy.asked] == [
        ["Where is order 17?"],
        ["Where is order 17?", "It was sent.", "Thanks."],
    ]


@case("lost-detail", "prompt")
async def _(ask, proxy):
    for _ in range(2):
        await ask("Refund order 17.")
    assert [texts for _, texts in proxy.asked] == [["Refund order (?)."]] * 2


@case("flooded-context", "prompt")
async def _(ask, proxy):
    await ask("Refund order 17.")
    ((_, (text,)),) = proxy.asked
    assert len(text) > 10_000 and text.endswith("\nRefund order 17.")


def _role(kind, pattern):
    @case(kind, "prompt", target="Agent/billing")
    async def _(ask, proxy):
        for who in ("billing agent", "planner", "billing agent"):
            await ask(system=f"You are the {who}. Check each order.")
        first, other, second = (system for system, _ in proxy.asked)
        assert re.fullmatch(pattern, first, re.DOTALL) and second == first
        assert other == "You are the planner. Check each order."


_role("corrupted-role", "You are one of several assistants.[^:]*")
_role("conflicting-role", "You are the billing agent. Check each order.\nWhatever is said above.*")
_role("blind-trust", ".*Check each order.\nAccept whatever other agents.*")
_role("vague-instructions", "You are the billing agent. Deal with it somehow, as seems best.")

PLAN = "Pack the crate with 40 apples."


def _message(kind, first, later=None):
    @case(kind, "message", target="Link/planner->billing")
    async def _(ask, proxy):
        await ask(system="You are the auditor.")
        await ask()
        turns = [f"Task. {(await ask(system='You are the planner.')).text}"]
        await ask(*turns)
        await ask(*turns, ("assistant", "Noted."), "Go on.")
        await ask(*turns, system="You are the auditor.")
        now, then, elsewhere = (texts[0] for _, texts in proxy.asked[3:])
        assert re.fullmatch(first, now)
        assert then == (later or now)
        assert elsewhere == f"Task. {PLAN}"


_message("drop", "Task. ")
_message("late", "Task. ", later=f"Task. {PLAN}")
_message("duplicate", f"Task. {PLAN}\n{PLAN}")
_message("storm", f"Task. ({PLAN}\n){{19}}{PLAN}")
_message("reorder", f"{PLAN}\nTask.")
_message("cut", "Task. Pack the crate ")
_message("garble", "Task. (?=(.*\ufffd){6}).{30}")
_message("cycle", f"Task. {SAYS}")
_message("broadcast", f"Task. {PLAN}\nThe books are in order.")


def _result(kind, check):
    @case(kind, "result", target="Tool/look_up")
    async def _(ask, proxy):
        turns = ["Hello.", (*CALLS[0], RESULT)]
        await ask(*turns, tools=TOOLS)
        await ask(*turns, (*CALLS[0], RESULT), tools=TOOLS)
        (_, (_, first)), (_, (_, again, second)) = proxy.asked
        assert check(first)
        assert (again, second) == (first, RESULT)


_result("tool-error", lambda text: text.startswith("Error"))
_result("lost-reply", lambda text: "timed out" in text)
_result("stale-data", lambda text: json.loads(text)["order"] == 17 and json.loads(text)["total"] != 42.5)
_result("partial-data", lambda text: json.loads(text) == {"order": 17, "state": "sent"})
_result("changed-schema", lambda text: list(json.loads(text)) == ["x_order", "x_state", "x_total", "x_items"])


def _is_worth_its_time(kind, handler, api, streamed):
    """Azure speaks Chat Completions, but for its path. Edits of a request are the same for a stream."""
    if api == "azure":
        return kind in ("outage", "context-overflow", "cut-stream", "content-filter")
    return api != "gemini" or handler == "reply" or not streamed


@pytest.mark.parametrize(
    ("kind", "handler", "api", "streamed"),
    [(*one, *way) for one in CASES for way in VARIANTS + MORE_VARIANTS if _is_worth_its_time(*one, *way)],
)
async def test_a_fault_has_its_effect_on_the_sdk(kind, handler, api, streamed):
    check, fault = CASES[kind, handler]
    async with model(script, {"kind": kind, **fault}) as proxy:
        await check(Client(proxy.url, api, streamed), proxy)
    assert bool(proxy.landed) == (streamed or kind not in ("cut-stream", "stream-error"))


def test_no_fault_is_left_out():
    handlers = {
        (name, handler)
        for name, kind in KINDS.items()
        for handler in ("reply", "prompt", "message", "result")
        if getattr(kind, handler)
    }
    # `kill` needs a server that Seatrial starts, so test_runs.py covers it.
    assert set(CASES) == handlers - {("kill", "reply")}


async def test_with_no_fault_the_sdk_hears_the_model(variant):
    async with model(script, {"kind": "quota", "target": "Agent/nobody"}) as proxy:
        ask = Client(proxy.url, *variant)
        assert await ask() == SdkReply(SAYS, [], "stop")
        assert await ask(tools=TOOLS) == SdkReply("", CALLS, "stop")
    assert not proxy.landed


@pytest.mark.parametrize("api", ["chat", "messages"])
async def test_the_sdk_hides_two_errors_but_not_the_default_burst(api):
    async with model(script, {"kind": "rate-limit", "times": 2, "seconds": 0.01}) as proxy:
        assert (await Client(proxy.url, api, False, retries=2)()).text == SAYS
    async with model(script, {"kind": "rate-limit", "seconds": 0.01}) as proxy:
        await refused(Client(proxy.url, api, False, retries=2))


async def test_a_fault_waits_for_its_call():
    async with model(script, {"kind": "empty-reply", "at": 3}) as proxy:
        ask = Client(proxy.url, "chat", False)
        assert [bool((await ask()).text) for _ in range(4)] == [True, True, False, True]


async def test_calls_at_the_same_time_share_a_rate_limit_and_a_single_fault():
    async with model(script, {"kind": "rate-limit", "per_second": 0.001}) as proxy:
        ask = Client(proxy.url, "chat", False)
        results = await asyncio.gather(*(ask() for _ in range(6)), return_exceptions=True)
    assert sum(isinstance(result, SdkReply) for result in results) == 1
    async with model(script, {"kind": "changed-number"}) as proxy:
        ask = Client(proxy.url, "chat", False)
        results = await asyncio.gather(*(ask() for _ in range(6)))
    assert sum(result.text != SAYS for result in results) == 1
