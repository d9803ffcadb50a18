"""Each guard against the faults that it answers, through the real SDKs."""

import asyncio
import subprocess

import aiohttp
import anthropic
import openai
import pytest

from seatrial.agents.guards.cross_check import unsupported
from seatrial.agents.wire.http import Reply
from seatrial.agents.wire.listener import listening
from seatrial.agents.wire.types import ModelOutput, Prompt, TextField, ToolCall
from tests.agents.sdk_clients import VARIANTS, Client, SdkReply, model, proxy
from tests.commands import COMMAND

ASKS, SAYS = "Order 17 for Ingrid came to 42.50.", "Order 17 for Ingrid costs 42.5 euros."
REFUSED = (openai.APIStatusError, anthropic.APIStatusError)
RETRY, VALIDATE = {"guard": "retry", "wait": 0}, {"guard": "validate"}
DEADLINE, CHECK = {"guard": "deadline", "seconds": 0.3}, {"guard": "cross-check", "effects": ["refund"]}
INSPECT = {"guard": "inspector", "model": "careful"}


def script(system, turns, tools):
    if "inspector" in system:
        return "SUPPORTED" if "Ingrid" in turns[0]["text"].partition("Claim:")[2] else "UNSUPPORTED: a name."
    return (tools[0], {"order": 17}) if tools else SAYS


ABSORBED = {
    "server-error": [RETRY],
    "reset": [RETRY],
    "rate-limit": [RETRY],
    "hang": [DEADLINE, RETRY],
    "stall": [DEADLINE, RETRY, VALIDATE | {"tries": 4}],
    "outage": [{"guard": "fallback", "model": "other"}],
    "context-overflow": [{"guard": "fallback", "model": "other"}],
    **{
        kind: [VALIDATE]
        for kind in ("cut-stream", "stream-error", "empty-reply", "malformed-reply", "token-limit")
    },
    "changed-number": [CHECK],
    "changed-name": [INSPECT],
}
ABSORBED_CALLS = {
    "invented-tool": [VALIDATE],
    "malformed-arguments": [VALIDATE],
    "wrong-arguments": [CHECK],
    "false-success": [CHECK],
}


@pytest.mark.parametrize(("api", "streamed"), VARIANTS)
async def test_the_app_hears_what_it_would_have_with_no_fault(api, streamed):
    for kind, guards in (ABSORBED | ABSORBED_CALLS).items():
        tools = ["refund"] if kind in ABSORBED_CALLS else []
        params = {"seconds": 0.001} if kind == "rate-limit" else {}
        async with model(script, {"kind": kind, **params}, guards=guards) as between:
            heard = await Client(between.url, api, streamed)(ASKS, tools=tools)
        assert heard == (
            SdkReply("", [("refund", '{"order": 17}')], "stop") if tools else SdkReply(SAYS, [], "stop")
        ), kind
        assert (between.landed and between.acted) or ("stream" in kind and not streamed), kind


@pytest.mark.parametrize("api", ["chat", "responses", "messages"])
@pytest.mark.parametrize(
    ("kind", "guard", "calls"),
    [
        ("quota", RETRY, 1),
        ("server-error", RETRY, 4),
        ("empty-reply", VALIDATE, 2),
        ("changed-number", CHECK, 2),
    ],
)
async def test_what_cannot_be_absorbed_fails_openly_and_the_sdk_does_not_multiply_it(api, kind, guard, calls):
    async with model(script, {"kind": kind, "times": "always"}, guards=[guard]) as between:
        with pytest.raises(REFUSED):
            await Client(between.url, api, False, retries=2)(ASKS)
    assert len(between.landed) == calls


@pytest.mark.parametrize("kind", ["server-error", "reset"])
async def test_an_inspector_that_is_down_does_not_take_the_app_with_it(kind):
    async with model(script, {"kind": kind, "target": "Agent/inspector"}, guards=[INSPECT]) as between:
        assert (await Client(between.url, "chat", False)(ASKS)).text == SAYS
    assert between.acted == [("inspector", "it gave no opinion, so the answer passes unchecked", False)]


async def test_a_guard_cannot_see_what_was_lost_inside_the_app():
    """It would otherwise be proven on knowledge that it does not have in production."""

    def repeat(system, turns, tools):
        return "It is 17."

    async with model(repeat, {"kind": "lost-detail"}, guards=[CHECK]) as between:
        with pytest.raises(REFUSED, match="no such figure as 17"):
            await Client(between.url, "chat", False)("Order 17.")


async def test_a_repeated_figure_passes_only_a_cross_check_that_trusts_repeats():
    for trusting in (True, False):
        async with model(lambda *_: "That is 977.", guards=[CHECK | {"trust_repeats": trusting}]) as between:
            (heard,) = await asyncio.gather(
                Client(between.url, "chat", False)("2 and 3"), return_exceptions=True
            )
        assert isinstance(heard, SdkReply) == trusting


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("1. It is $1,250.00.\n2. Order 17.", True),
        ("It is 1251.", False),
        ("Your refund has been issued.", False),
        ("I refunded it.", False),
        ("Refunded in full.", False),
        ("You can ask for a refund.", True),
        ("The refund was not possible.", True),
    ],
)
def test_claims_and_their_sources(text, passes):
    prompt = Prompt(
        [TextField({"text": "Order 17 came to 1250."}, "text", "user")], tools={"issueRefund": None}
    )
    assert (not unsupported(prompt, ModelOutput(text), ["issueRefund"])) == passes
    prompt.calls.append(ToolCall("1", "issueRefund", "{}"))
    assert (not unsupported(prompt, ModelOutput(text), ["issueRefund"])) == ("1251" not in text)


def test_a_name_in_a_call_needs_a_source():
    prompt = Prompt([TextField({"text": "Fly me to lisbon."}, "text", "user")])
    assert not unsupported(prompt, ModelOutput(calls=[ToolCall("1", "book", '{"city": "Lisbon"}')]), [])
    assert unsupported(prompt, ModelOutput(calls=[ToolCall("1", "book", '{"city": "Oslo"}')]), [])


async def test_limits_stop_a_loop_and_count_only_calls_that_name_their_task():
    async with model(script, guards=[{"guard": "limits", "repeats": 2, "calls": 4}]) as between:
        ask, turn = Client(between.url, "messages", False), ("look_up", '{"order": 17}', "none")
        await ask(ASKS, turn, turn)
        with pytest.raises(REFUSED, match="look_up was called 3 times"):
            await ask(ASKS, turn, turn, turn)
        await ask(*[ASKS, turn, ("assistant", SAYS)] * 9, ASKS)
        for _ in range(6):
            await ask()
        ask.sdk = ask.sdk.with_options(default_headers={"X-Seatrial-Task": "one"})
        for _ in range(4):
            await ask()
        with pytest.raises(REFUSED, match="made 4 model calls"):
            await ask()


async def test_limits_stop_spending():
    async with model(script, guards=[{"guard": "limits", "tokens": 100}]) as between:
        ask = Client(between.url, "responses", True)
        ask.sdk = ask.sdk.with_options(default_headers={"traceparent": f"00-{'a' * 32}-{'b' * 16}-01"})
        await ask("word " * 100)
        with pytest.raises(REFUSED, match="tokens"):
            await ask()


@pytest.mark.parametrize(
    ("fault", "statuses", "paid"),
    [
        (None, [201, 201], 1),
        ("tool-error", [503, 201], 1),
        ("lost-reply", [None, 503], 1),
        ("tool-hang", [503, 503], 0),
    ],
)
async def test_an_effect_happens_at_most_once(fault, statuses, paid):
    payments = []

    async def shop(call):
        payments.append(call.json)
        return Reply.of_json({"receipt": len(payments)}, 201)

    async def refund(url, order=17, who="me"):
        try:
            async with aiohttp.request(
                "POST", f"{url}/refunds", json={"order": order}, headers={"Cookie": who}
            ) as reply:
                return reply.status
        except aiohttp.ClientError:
            return None

    guards = [{"guard": "once", "target": "Tool/POST /refunds"}]
    if fault == "tool-hang":
        guards.append(DEADLINE | {"target": "Tool/*"})
    faults = [{"kind": fault}] if fault else []
    async with listening(shop) as url, proxy(url, *faults, guards=guards) as between:
        assert [await refund(between.url) for _ in range(2)] == statuses
        assert len(payments) == paid
        if not fault:
            await asyncio.gather(*(refund(between.url, 18) for _ in range(5)), refund(between.url, who="you"))
            assert len(payments) == 3


async def test_the_guard_command_enforces_a_policy_file(tmp_path):
    (tmp_path / "policy.yaml").write_text("format: 1\nguards: [{guard: retry, wait: 0}]")
    async with model(script, {"kind": "server-error"}) as failing:
        command = [*COMMAND, "guard", tmp_path / "policy.yaml", "--listen", "0", "--upstream", failing.url]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as running:
            try:
                address = running.stderr.readline().split()[2].rstrip(",")
                ask = Client(address, "messages", True)
                # The sidecar would wait for an idle connection.
                ask.sdk = ask.sdk.with_options(default_headers={"Connection": "close"})
                assert (await ask(ASKS)).text == SAYS
            finally:
                running.terminate()
            assert running.stderr.read() == "retry acted: HTTP 500\n" * 3


async def test_the_sidecar_finishes_its_calls_when_it_is_told_to_stop(tmp_path):
    (tmp_path / "policy.yaml").write_text("guards: []")
    arrived, may_answer = asyncio.Event(), asyncio.Event()

    async def slow(call):
        arrived.set()
        await may_answer.wait()
        return Reply.of_json("whole")

    async with listening(slow) as upstream, aiohttp.ClientSession() as client:
        command = [*COMMAND, "guard", tmp_path / "policy.yaml", "--listen", "0", "--upstream", upstream]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as running:
            address = running.stderr.readline().split()[2].rstrip(",")
            call = asyncio.ensure_future(client.get(address))
            await arrived.wait()
            running.terminate()
            with pytest.raises(OSError):
                while True:
                    (await asyncio.open_connection("127.0.0.1", int(address.rpartition(":")[2])))[1].close()
                    await asyncio.sleep(0.2)
            may_answer.set()
            assert await (await call).json() == "whole"
            assert await asyncio.to_thread(running.wait) == 0
