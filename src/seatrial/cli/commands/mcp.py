"""`seatrial mcp`."""

import signal
from pathlib import Path
from typing import Annotated, Any

import typer

from seatrial.cli import options as o


def mcp(
    source: Annotated[
        Path, typer.Argument(metavar="[PATH]", help="Manifests, a chart, a kustomization, or an agent app.")
    ] = Path(),
    lab: o.Lab = None,
    context: o.Context = None,
    kubeconfig: o.Kubeconfig = None,
    allow_egress: o.AllowEgress = None,
    allow_node_faults: o.AllowNodeFaults = None,
    namespace: o.Namespace = None,
    labels_from: o.LabelsFrom = None,
    copy_secret: o.CopySecret = None,
    override: o.Override = None,
    load: o.Load = None,
    pull: o.Pull = None,
    build: o.Build = False,
    values: o.Values = None,
    set: o.Set = None,
    release: o.Release = None,
    kube_version: o.KubeVersion = None,
    assume: o.Assume = None,
    trials: o.Trials = None,
    jobs: o.Jobs = None,
    seed: o.Seed = None,
    memory: o.Memory = None,
    memory_file: o.MemoryFile = None,
    yes: o.Yes = False,
    wait: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0, help="A longer call returns, and goes on in the background."),
    ] = 45,
) -> None:
    """Serve the tools and the proof to a coding agent, over standard input and output."""
    flags: dict[str, Any] = {name: value for name, value in locals().items() if name != "wait"}

    from seatrial.app.mcp.streams import off_the_protocol

    with off_the_protocol():
        from seatrial.app.mcp.server import prepare_server
        from seatrial.app.spec import RunSpec

        serve = prepare_server(RunSpec(command="run", **flags), longest_wait=wait)
    # A run has a process of its own, which cleans up however this one ends.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve()
