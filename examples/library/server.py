"""The library's catalogue, as an MCP server over stdio."""

from mcp.server import MCPServer
from mcp.types import ToolAnnotations

BOOKS = {"Middlemarch": (4, 28), "Persuasion": (2, 21), "Dracula": (7, 14)}
server = MCPServer("catalogue")


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def find(title: str) -> dict[str, str | int]:
    """Says how many copies of a book are in."""
    return {"title": title, "copies": BOOKS[title][0]}


@server.tool(annotations=ToolAnnotations(read_only_hint=False))
def lend(title: str) -> dict[str, str | int]:
    """Lends one copy."""
    return {"title": title, "days": BOOKS[title][1]}


server.run()
