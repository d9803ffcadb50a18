"""One agent with one tool and default settings, on the framework that is named."""

import asyncio
import os
import sys

ROLE = "You are the clerk."


def look_up(order: int) -> str:
    """Gives an order's total."""
    return "42.50"


async def agents_sdk(text: str) -> object:
    from agents import Agent, Runner, function_tool

    agent = Agent("clerk", instructions=ROLE, model="gpt-4.1-mini", tools=[function_tool(look_up)])
    return (await Runner.run(agent, text)).final_output


async def langgraph(text: str) -> object:
    from langchain_openai import ChatOpenAI
    from langgraph.prebuilt import create_react_agent

    agent = create_react_agent(ChatOpenAI(model="gpt-4.1-mini"), [look_up], prompt=ROLE)
    return (await agent.ainvoke({"messages": [("user", text)]}))["messages"][-1].content


async def autogen(text: str) -> object:
    from autogen_agentchat.agents import AssistantAgent
    from autogen_ext.models.openai import OpenAIChatCompletionClient

    client = OpenAIChatCompletionClient(model="gpt-4o-mini")
    agent = AssistantAgent("clerk", client, tools=[look_up], system_message=ROLE)
    return (await agent.run(task=text)).messages[-1].content


async def pydantic_ai(text: str) -> object:
    from pydantic_ai import Agent

    return (await Agent("openai:gpt-4.1-mini", instructions=ROLE, tools=[look_up]).run(text)).output


if __name__ == "__main__":
    try:
        print(asyncio.run(globals()[sys.argv[1]](sys.stdin.read())), flush=True)
    except Exception as error:
        print(type(error).__name__, file=sys.stderr, flush=True)
        os._exit(1)
