"""A real MCP server and a real A2A agent. Run as a program, it is one of them: `mcp [PORT]` or `a2a PORT`."""

import asyncio
import socket
import sys
from contextlib import asynccontextmanager


def shop(done):
    from mcp.server import MCPServer
    from mcp.types import ToolAnnotations

    server = MCPServer("shop", log_level="CRITICAL")

    @server.tool()
    def look_up(order: int) -> dict[str, str | int | float]:
        done.append(("look_up", order))
        return {"order": order, "state": "sent", "total": 42.5, "items": 3}

    @server.tool(annotations=ToolAnnotations(read_only_hint=False))
    def refund(order: int) -> str:
        done.append(("refund", order))
        return f"Refund {len(done)} is paid."

    return server


def courier(url, heard):
    from a2a import helpers, types
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from starlette.applications import Starlette

    class Courier(AgentExecutor):
        async def execute(self, context, event_queue):
            heard.append(context.get_user_input())
            task = helpers.new_task_from_user_message(context.message)
            await event_queue.enqueue_event(task)
            updater = TaskUpdater(event_queue, task.id, task.context_id)
            await updater.add_artifact(
                [types.Part(text="The parcel for Ingrid weighs 12.5 kg and was delivered.")]
            )
            await updater.complete()

        async def cancel(self, context, event_queue):
            raise NotImplementedError

    bindings = [("/rpc", "JSONRPC", "1.0"), ("/rest", "HTTP+JSON", "1.0")]
    card = types.AgentCard(
        name="courier",
        capabilities=types.AgentCapabilities(streaming=True),
        supported_interfaces=[
            types.AgentInterface(url=url + path, protocol_binding=binding, protocol_version=version)
            for path, binding, version in bindings
        ],
    )
    handler = DefaultRequestHandler(Courier(), InMemoryTaskStore(), card)
    routes = create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=True)
    return Starlette(
        routes=[*create_agent_card_routes(card), *routes, *create_rest_routes(handler, path_prefix="/rest")]
    )


@asynccontextmanager
async def served(app_at, port=0):
    import uvicorn

    with socket.create_server(("127.0.0.1", port)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(
            uvicorn.Config(app_at(url), log_level="critical", timeout_graceful_shutdown=0)
        )
        running = asyncio.create_task(server._serve([listener]))
        while not server.started and not running.done():
            await asyncio.sleep(0.005)
        try:
            yield url
        finally:
            server.should_exit = True
            await running


async def _for_ever(app_at, port):
    async with served(app_at, port):
        await asyncio.Event().wait()


if __name__ == "__main__":
    if sys.argv[1] == "a2a":
        asyncio.run(_for_ever(lambda url: courier(url, []), int(sys.argv[2])))
    elif sys.argv[2:]:
        asyncio.run(_for_ever(lambda url: shop([]).streamable_http_app(), int(sys.argv[2])))
    else:
        shop([]).run()
