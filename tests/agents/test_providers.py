"""Which variables are redirected, and that real clients follow them."""

import os

import aiohttp
import openai
import pytest
from google import genai
from langchain_openai import AzureChatOpenAI
from pydantic_ai import Agent

from seatrial.agents.proxy.providers import providers
from seatrial.agents.scripted import serving
from seatrial.agents.settings import Agents
from seatrial.agents.stack import open_stack
from seatrial.agents.wire.http import Call
from seatrial.agents.wire.listener import listening
from seatrial.agents.wire.upstream import Upstream, session
from tests.agents.apps import ECHO, TASKS

AZURE = "AZURE_OPENAI_ENDPOINT"


@pytest.fixture(autouse=True)
def _no_real_provider(monkeypatch):
    for name in [name for name in os.environ if name.startswith(("AZURE_", "GOOGLE_", "GEMINI_"))]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize(
    ("is_scripted", "env", "routes"),
    [
        (False, {}, {"openai"}),
        (True, {}, {"openai"}),
        (False, {AZURE: ""}, {"openai"}),
        (True, {AZURE: ""}, {"azure"}),
        (False, {AZURE: "http://127.0.0.1:1"}, {"azure"}),
        (True, {AZURE: "http://127.0.0.1:1"}, {"azure", "openai"}),
        (False, {AZURE: "http://127.0.0.1:1", "OPENAI_API_KEY": "k"}, {"azure", "openai"}),
    ],
)
def test_azure_is_redirected_if_it_is_set_and_openai_unless_only_azure_is(is_scripted, env, routes):
    assert {one.route for one in providers(is_scripted, env).values()} == routes | {"anthropic", "gemini"}


def settings(**more):
    return Agents(command=["true"], tasks=TASKS, **more)


def enter(stack, monkeypatch):
    """Takes the app's environment. No client is made unless it leads to the proxy."""
    env = stack.env_for("0" * 32)
    assert all(env[name].startswith(stack.router.address) for name in (AZURE, "GOOGLE_GEMINI_BASE_URL"))
    monkeypatch.setattr(os, "environ", env)


async def test_real_clients_reach_the_scripted_model_by_the_environment_alone(tmp_path, monkeypatch):
    (tmp_path / "script.py").write_text(ECHO)
    env = {AZURE: "", "OPENAI_API_VERSION": "2024-10-21"}
    async with open_stack(settings(scripted_model="script.py", env=env), tmp_path, offline=False) as stack:
        enter(stack, monkeypatch)

        def look_up(about: str) -> str:
            return f"{about} It is paid."

        async with genai.Client().aio as client:
            reply = await client.models.generate_content(
                model="m", contents="Hi.", config={"tools": [look_up]}
            )
        assert reply.text == "Noted: Hi. It is paid."
        assert (await Agent("azure:m", tools=[look_up]).run("Hi.")).output == "Noted: Hi. It is paid."
        assert (await AzureChatOpenAI(azure_deployment="d").ainvoke("Hi.")).text == "Noted: Hi."
        assert stack.router.used == {"gemini", "azure"}


@pytest.mark.parametrize("path", ["/", "/openai/v1/"])
async def test_azures_endpoint_keeps_its_path_and_a_tool_keeps_its_name(tmp_path, monkeypatch, path):
    paths = []

    async def azure(call):
        paths.append(call.path)
        return await serving(lambda *_: "Hello.")(call)

    async with listening(azure) as url:
        tools = {"azure": {"url": f"{url}/tool", "env": "TOOL"}}
        env = {AZURE: url + path, "GOOGLE_GEMINI_BASE_URL": url, "ANTHROPIC_BASE_URL": url}
        async with open_stack(settings(env=env, tools=tools), tmp_path, offline=False) as stack:
            enter(stack, monkeypatch)
            if path == "/":
                client = openai.AsyncAzureOpenAI(api_key="none", api_version="1")
            else:
                client = openai.AsyncOpenAI(api_key="none", base_url=os.environ[AZURE])
            await client.chat.completions.create(model="d", messages=[])
            async with aiohttp.request("GET", f"{stack.router.address}/azure/tool"):
                assert stack.router.routes["azure"].role == "tool"
    asked = (
        "/openai/deployments/d/chat/completions?api-version=1" if path == "/" else f"{path}chat/completions"
    )
    assert paths[-2:] == [asked, "/tool"]


async def test_a_key_for_azure_is_not_sent_to_openai():
    async with listening(serving(lambda *_: "Hello.")) as url, session() as client:
        upstream = Upstream(client, url, refuses_azure=True)
        for header, status in (("Authorization", 200), ("api-key", 400)):
            reply = await upstream(Call("POST", "/responses", {header: "none"}, b"{}"))
            assert reply.status == status
    assert b"AZURE_OPENAI_ENDPOINT" in reply.body
