"""A real MCP server whose tool asks the user before it pays. Run as a program, it serves stdio."""

import asyncio
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver import Elicit, Resolve
from pydantic import BaseModel


class Consent(BaseModel):
    sure: bool


def consent(order: int) -> Elicit[Consent]:
    return Elicit(f"Refund order {order}?", Consent)


def bank(paid):
    server = MCPServer("bank", log_level="CRITICAL")

    @server.tool()
    async def refund(order: int, answer: Annotated[Consent, Resolve(consent)]) -> dict[str, int]:
        if not order:
            await asyncio.Event().wait()
        paid.append(order)
        return {"receipt": len(paid)}

    return server


if __name__ == "__main__":
    bank([]).run()
