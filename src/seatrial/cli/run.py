"""`seatrial run`."""

from typing import Annotated

import typer

from seatrial.cli import options as o


@o.with_planner_options
@o.with_trial_options
def run(
    write: Annotated[bool, typer.Option("--write", help="Apply the proven patch to your files.")] = False,
    **options: object,
) -> None:
    """Find how the system breaks, repair it, and prove the repair."""
    from seatrial.cli.request import Request
    from seatrial.cli.trials import carry_out

    raise typer.Exit(carry_out(Request.from_options("run", options), write=write))
