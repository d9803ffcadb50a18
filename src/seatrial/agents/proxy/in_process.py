"""The proxy in a thread of the app's own process, for a test that calls the app directly."""

import asyncio
import runpy
import threading
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from seatrial.agents.proxy.providers import OPENAI, providers
from seatrial.agents.proxy.sidecar import in_front_of
from seatrial.agents.scripted import serving
from seatrial.agents.wire.address import checked_url, path_and_query
from seatrial.agents.wire.http import Layer, stacked
from seatrial.agents.wire.listener import listening
from seatrial.agents.wire.upstream import Upstream, session
from seatrial.core.errors import InputError


@contextmanager
def interposed(
    layers: Sequence[Layer], env: Mapping[str, str], tools: Sequence[str], script: Path | None
) -> Iterator[dict[str, str]]:
    """Runs the proxy, and yields the environment variables that point to it.

    `tools` names further variables to redirect, each of which holds a tool server's address.
    """
    loop, exits = asyncio.new_event_loop(), AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        entered = exits.enter_async_context(_listening(layers, env, tools, script))
        yield asyncio.run_coroutine_threadsafe(entered, loop).result()
    finally:
        asyncio.run_coroutine_threadsafe(exits.aclose(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@asynccontextmanager
async def _listening(
    layers: Sequence[Layer], env: Mapping[str, str], tools: Sequence[str], script: Path | None
) -> AsyncIterator[dict[str, str]]:
    redirects = providers(bool(script), env)
    urls = {variable: one.url for variable, one in redirects.items()}
    for variable in tools:
        try:
            urls[variable] = checked_url(env.get(variable, ""))
        except ValueError as error:
            raise InputError(f"{variable} must hold a tool server's address: {error}") from None
    async with AsyncExitStack() as exits:
        client, addresses = await exits.enter_async_context(session()), dict[str, str]()
        for url in dict.fromkeys(urls.values()):
            parts = urlsplit(url)
            if url:
                origin = f"{parts.scheme}://{parts.netloc}"
                handler = in_front_of(layers, Upstream(client, origin, refuses_azure=url == OPENAI.url))
            else:
                handler = stacked(layers, serving(runpy.run_path(str(script))["reply"]))
            address = await exits.enter_async_context(listening(handler))
            addresses[url] = address + path_and_query(url)
        keys = {one.provider.key: "none" for one in redirects.values() if not one.url}
        yield keys | {variable: addresses[url] for variable, url in urls.items()}
