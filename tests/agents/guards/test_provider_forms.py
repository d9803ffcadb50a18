"""Guards before Gemini and Azure, and before refusals, filters and tools that a request does not list."""

import pytest
from google.genai import errors

from tests.agents.sdk_clients import MORE_VARIANTS, VARIANTS, Client, SdkReply, model

SAYS = "The parcel was delivered."
VALIDATE = [{"guard": "validate"}]


@pytest.mark.parametrize(("api", "streamed"), VARIANTS + MORE_VARIANTS)
async def test_a_refusal_is_passed_on_and_a_filtered_answer_is_asked_again(api, streamed):
    async with model(
        lambda *_: SAYS, {"kind": "refusal"}, {"kind": "content-filter"}, guards=VALIDATE
    ) as proxy:
        ask = Client(proxy.url, api, streamed)
        assert [await ask(), await ask()] == [SdkReply("", [], "refused"), SdkReply(SAYS, [], "stop")]
    assert len(proxy.landed) == 2


async def test_a_stored_prompt_may_have_the_tool():
    async with model(lambda *_: ("pay", {}), guards=VALIDATE) as proxy:
        reply = await Client(proxy.url, "responses", False).sdk.responses.create(prompt={"id": "pmpt_1"})
    assert reply.output[0].name == "pay"


@pytest.mark.parametrize("fault", [{"kind": "quota"}, {"kind": "rate-limit", "seconds": 3600}])
async def test_geminis_lasting_limits_are_not_retried(fault):
    async with model(lambda *_: SAYS, fault, guards=[{"guard": "retry", "wait": 0}]) as proxy:
        with pytest.raises(errors.ClientError):
            await Client(proxy.url, "gemini", False)()
    assert len(proxy.landed) == 1


@pytest.mark.parametrize("api", ["gemini", "azure"])
@pytest.mark.parametrize("kind", ["outage", "context-overflow"])
async def test_the_fallback_changes_the_model_in_the_path(kind, api):
    async with model(
        lambda *_: SAYS, {"kind": kind}, guards=[{"guard": "fallback", "model": "big"}]
    ) as proxy:
        assert (await Client(proxy.url, api, False)()).text == SAYS
    assert proxy.landed
