"""A relay in a dependency's own pod, to which its Service is pointed. It needs no privilege."""

import asyncio
from functools import partial

from seatrial.kube.cluster.injectors.scripts.relay import Relay
from seatrial.kube.probes.scripts.commands import Jobs, Order, reply, serve

JOBS: Jobs = {}


async def listen(order: Order) -> None:
    """`ports` pairs each port of the program with one to listen on, or 0. Replies with those opened."""
    relay, address, opened = Relay(order), order["address"], []
    JOBS.update(relay.jobs)
    for theirs, ours in order["ports"]:
        carry = partial(relay.carry, to=(address, theirs))
        opened.append(await asyncio.start_server(carry, address, ours, backlog=1024))
    reply(order, result=[server.sockets[0].getsockname()[1] for server in opened])
    await relay.watch_itself()


if __name__ == "__main__":
    JOBS["listen"] = listen
    asyncio.run(serve(JOBS))
