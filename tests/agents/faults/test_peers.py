"""The a2a SDK, and plain HTTP, through every fault of a message to another agent."""

import asyncio
import time
from contextlib import asynccontextmanager

import aiohttp
import httpx
import pytest
from a2a import helpers, types
from a2a.client import A2AClientError, ClientConfig, create_client, minimal_agent_card
from a2a.utils.errors import A2AError

from seatrial.agents.faults.catalogue import KINDS
from seatrial.agents.wire.http import Reply
from seatrial.agents.wire.listener import listening
from tests.agents import servers
from tests.agents.sdk_clients import hangs, proxy

SAYS = "The parcel for Ingrid weighs 12.5 kg and was delivered."
ASKS = "Where is the parcel?"
VARIANTS = ["JSONRPC", "JSONRPC-stream", "HTTP+JSON", "HTTP+JSON-stream", "0.3", "plain"]
ANSWERS = {
    "changed-number": lambda text: "12.5" not in text and len(text) == len(SAYS),
    "changed-name": lambda text: "Ingrid" not in text and "12.5" in text,
    "changed-fact": lambda text: text.endswith(("lost.", "not delivered.")),
    "unworkable-plan": lambda text: text.startswith("Before anything else") and text.endswith(SAYS),
    "silence": lambda text: text == "",
    "cut": lambda text: text == SAYS[:27],
    "garble": lambda text: text.count("\ufffd") == 11,
    "cycle": lambda text: text == ASKS,
}
OTHERS = ("drop", "stall", "late", "crash", "duplicate", "storm", "reorder", "task-failed")


def test_no_fault_is_left_out():
    assert {*ANSWERS, *OTHERS, "kill"} == {name for name, kind in KINDS.items() if kind.peer}


@asynccontextmanager
async def plain_peer(received, *faults, **options):
    async def answer(call):
        received.append(call.json["message"])
        return Reply.of_json({"state": "ok", "reply": SAYS})

    async with listening(answer) as url, proxy(url, *faults, peer="courier", **options) as between:

        async def ask(text=ASKS):
            async with aiohttp.request("POST", between.url, json={"message": text}) as response:
                body = await response.json()
            return body.get("state"), body.get("reply")

        yield ask, between


@asynccontextmanager
async def a2a_peer(variant, received, *faults, **options):
    async with (
        servers.served(lambda url: servers.courier(url, received)) as url,
        proxy(url, *faults, **options) as between,
        httpx.AsyncClient(verify=False, timeout=None) as http,
    ):
        binding, card = variant.removesuffix("-stream"), between.url
        if variant == "0.3":
            binding, card = "JSONRPC", minimal_agent_card(f"{between.url}/rpc", ["JSONRPC"])
            card.supported_interfaces[0].protocol_version = "0.3"
        config = ClientConfig(
            streaming="stream" in variant, httpx_client=http, supported_protocol_bindings=[binding]
        )
        client = await create_client(card, config)

        async def ask(text=ASKS):
            request = types.SendMessageRequest(
                message=helpers.new_text_message(text, role=types.Role.ROLE_USER)
            )
            state, said = None, ""
            async for event in client.send_message(request):
                state = event.task.status.state or event.status_update.status.state or state
                artifacts = [*event.task.artifacts, event.artifact_update.artifact]
                said += "".join(map(helpers.get_artifact_text, artifacts))
            return "ok" if state == types.TaskState.TASK_STATE_COMPLETED else types.TaskState.Name(
                state
            ), said

        yield ask, between


def peer(variant, *arguments, **options):
    return (
        plain_peer(*arguments, **options) if variant == "plain" else a2a_peer(variant, *arguments, **options)
    )


@pytest.mark.parametrize("variant", VARIANTS)
async def test_what_a_peer_answers(variant):
    for kind, check in ANSWERS.items():
        async with peer(variant, [], {"kind": kind, "times": 1}) as (ask, _):
            state, text = await ask()
            assert state == "ok" and check(text), (kind, text)
            assert await ask() == ("ok", SAYS)


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("kind", OTHERS)
async def test_what_becomes_of_a_message(kind, variant):
    received, params = [], {"late": {"seconds": 0.5}, "reorder": {"seconds": 60}}.get(kind, {})
    async with peer(variant, received, {"kind": kind, **params}) as (ask, between):
        first = asyncio.ensure_future(ask())
        if kind == "late":
            began = time.monotonic()
            assert await first == ("ok", SAYS)
            assert time.monotonic() - began > 0.4
        elif kind in ("drop", "stall"):
            while not between.landed and not first.done():
                await asyncio.sleep(0.01)
            assert await hangs(first)
            assert len(received) == (kind != "drop")
        elif kind == "crash":
            for attempt in (first, ask()):
                with pytest.raises((A2AClientError, aiohttp.ClientError)):
                    await attempt
        elif kind == "reorder":
            assert await hangs(asyncio.shield(first))
            await asyncio.gather(first, ask("And the next?"))
            assert received == ["And the next?", ASKS]
        elif kind == "task-failed":
            assert await first == (("ok", SAYS) if variant == "plain" else ("TASK_STATE_FAILED", ""))
        else:
            assert await first == ("ok", SAYS)
            assert received == [ASKS] * {"duplicate": 2, "storm": 20}[kind]
    assert bool(between.landed) == ((kind, variant) != ("task-failed", "plain"))


@pytest.mark.parametrize("variant", VARIANTS[:-1])
async def test_a_guard_turns_a_failed_task_into_an_error_with_its_state_and_reason(variant):
    guards = [{"guard": "validate", "target": "Peer/*"}]
    async with peer(variant, [], {"kind": "task-failed", "times": 1}, guards=guards) as (ask, _):
        with pytest.raises(A2AError, match="state is failed: The agent could not complete"):
            await ask()
        assert await ask() == ("ok", SAYS)
