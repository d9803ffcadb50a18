"""The real MCP client, connected to a real `seatrial mcp`."""

import os
import re
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters

from tests.commands import COMMAND


class CodingAgent:
    def __init__(self, client):
        self.client, self.progress = client, []

    async def once(self, tool, **arguments):
        """Gives the result's text, and whether it is an error."""

        async def note(progress, total, message):
            self.progress.append(message)

        result = await self.client.call_tool(tool, arguments, progress_callback=note)
        (content,) = result.content
        # Shown when the test fails.
        print(f"--- {tool}\n{content.text}")
        return content.text, result.is_error

    async def to_the_end(self, tool, **arguments):
        text, is_error = await self.once(tool, **arguments)
        while "Call `wait` for its result" in text:
            text, is_error = await self.once("wait")
        return text, is_error

    async def call(self, tool, **arguments):
        text, is_error = await self.to_the_end(tool, **arguments)
        assert not is_error, text
        return text

    async def refusal(self, tool, **arguments):
        text, is_error = await self.to_the_end(tool, **arguments)
        assert is_error, text
        return text


@asynccontextmanager
async def connected(source, *flags, **options):
    arguments = [*COMMAND[1:], "mcp", str(source), *flags]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    async with Client(server, **options) as client:
        yield CodingAgent(client)


def path_after(label, text):
    return Path(re.search(rf"^{label}: (.+)$", text, re.MULTILINE)[1])
