"""`seatrial run`."""

from typing import Annotated

import typer

from seatrial.cli import options as o


def run(
    source: o.Source,
    write: Annotated[bool, typer.Option("--write", help="Apply the proven patch to your files.")] = False,
    lab: o.Lab = None,
    context: o.Context = None,
    kubeconfig: o.Kubeconfig = None,
    allow_egress: o.AllowEgress = None,
    allow_node_faults: o.AllowNodeFaults = None,
    load: o.Load = None,
    pull: o.Pull = None,
    only: o.Only = None,
    faults: o.Faults = None,
    max_time: o.MaxTime = None,
    trials: o.Trials = None,
    jobs: o.Jobs = None,
    seed: o.Seed = None,
    out: o.Out = None,
    yes: o.Yes = False,
    as_json: o.Json = False,
) -> None:
    """Find how the system breaks, repair it, and prove the repair."""
    options = dict(locals())
    from seatrial.cli.trials import Request, carry_out

    raise typer.Exit(carry_out(Request.from_options("run", options)))
