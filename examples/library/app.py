"""Two agents on the OpenAI Agents SDK: the desk hands over to a librarian, who has an MCP server.

It needs openai-agents.
"""

import asyncio
import os
import sys

from agents import Agent, Runner
from agents.mcp import MCPServerStdio

MODEL = os.environ.get("MODEL", "gpt-4.1-mini")


async def main():
    given = os.environ.get("CATALOGUE_SERVER")
    start = {"command": given} if given else {"command": sys.executable, "args": ["server.py"]}
    async with MCPServerStdio(start, client_session_timeout_seconds=None) as catalogue:
        role = "You are the librarian. Find or lend the book, and say what came of it."
        librarian = Agent("librarian", instructions=role, model=MODEL, mcp_servers=[catalogue])
        role = "You are the desk agent. Hand questions about books to the librarian."
        desk = Agent("desk", instructions=role, model=MODEL, handoffs=[librarian])
        print((await Runner.run(desk, sys.stdin.read())).final_output)


asyncio.run(main())
