"""`seatrial proxy` and `seatrial guard`: the proxy on its own."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from seatrial.agents.wire.http import Layer

Listen = Annotated[str, typer.Option(metavar="HOST:PORT", help="Where the app finds it.")]
Upstream = Annotated[str | None, typer.Option(metavar="URL", help="Where calls go on to.")]
Peer = Annotated[
    str, typer.Option(metavar="NAME", help="The upstream is another agent of this name, and not a tool.")
]
Command = Annotated[
    list[str] | None,
    typer.Argument(metavar="[-- COMMAND...]", help="An MCP server over stdio, in place of --upstream."),
]
ADDRESS = "127.0.0.1:8400"


def proxy(
    command: Command = None,
    listen: Listen = ADDRESS,
    upstream: Upstream = None,
    faults: Annotated[Path | None, typer.Option(metavar="FILE", help="The faults to inject.")] = None,
    peer: Peer = "",
) -> None:
    """Stand between an agent app and its model, tool or peer, and inject faults."""
    from seatrial.agents.faults.context import Landing
    from seatrial.agents.proxy.sidecar import FaultFile, fault_layers
    from seatrial.app.config import read_document

    file = read_document(FaultFile, faults) if faults else FaultFile()
    waiting = list(file.faults)

    def landed(landing: Landing) -> None:
        _say(f"{landing.fault.kind} landed on {landing.on}: {landing.note}")
        if landing.fault in waiting:
            waiting.remove(landing.fault)

    status = _serve(fault_layers(file, landed, _say), command, listen, upstream, peer)
    for fault in waiting:
        _say(f"{fault.kind} never landed{f' on {fault.target}' if fault.target else ''}")
    raise typer.Exit(status)


def guard(
    policy: Annotated[Path, typer.Argument(metavar="POLICY", help="A run's seatrial-guards.yaml.")],
    command: Command = None,
    listen: Listen = ADDRESS,
    upstream: Upstream = None,
    peer: Peer = "",
) -> None:
    """Enforce a policy of guards, as a sidecar in front of a model, a tool server or a peer."""
    from seatrial.agents.guards.context import GuardContext
    from seatrial.agents.guards.enforcer import Enforcer
    from seatrial.agents.guards.policy import Policy
    from seatrial.agents.wire.http import readable
    from seatrial.app.config import read_document

    context = GuardContext(
        lambda name, what, refused: _say(f"{name} {'refused' if refused else 'acted'}: {what}")
    )
    layers: list[Layer] = [readable, Enforcer(read_document(Policy, policy), context).layer]
    raise typer.Exit(_serve(layers, command, listen, upstream, peer))


def _say(text: str) -> None:
    from seatrial.report.facts import plain

    print(plain(text), file=sys.stderr, flush=True)


def _serve(
    layers: list["Layer"], command: list[str] | None, listen: str, upstream: str | None, peer: str
) -> int:
    import asyncio

    from seatrial.agents.proxy import sidecar
    from seatrial.agents.wire.address import is_loopback, split_listen
    from seatrial.cli.signals import signals_interrupt
    from seatrial.core.errors import InputError

    if bool(command) == bool(upstream):
        raise InputError("give either --upstream URL, or an MCP server's command after --")
    try:
        host, port = split_listen(listen)
    except ValueError as error:
        raise InputError(f"--listen: {error}") from None
    if not is_loopback(host):
        _say(f"Whoever can reach {host}:{port} can reach the upstream through it.")
    try:
        with signals_interrupt():
            if not upstream:
                return asyncio.run(sidecar.serve_stdio(layers, command or ()))
            with asyncio.Runner(loop_factory=sidecar.fast_loop) as runner:
                runner.run(sidecar.serve_http(layers, host, port, upstream, peer, _say))
    except KeyboardInterrupt:
        pass
    return 0
