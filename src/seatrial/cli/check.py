"""`seatrial check`."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options as o


def check(
    source: o.Source,
    plan: Annotated[Path | None, typer.Option(metavar="FILE", help="Repeat a saved plan.")] = None,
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
    """Run the trials and repair nothing. Exits with 1 if something breaks."""
    options = dict(locals())
    from seatrial.cli.trials import Request, carry_out

    raise typer.Exit(carry_out(Request.from_options("check", options)))
