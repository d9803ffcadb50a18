"""`seatrial check`."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options as o


@o.with_planner_options
@o.with_trial_options
def check(
    plan: Annotated[Path | None, typer.Option(metavar="FILE", help="Repeat a saved plan.")] = None,
    **options: object,
) -> None:
    """Run the trials and repair nothing. Exits with 1 if something breaks."""
    from seatrial.cli.request import Request
    from seatrial.cli.trials import carry_out

    raise typer.Exit(carry_out(Request.from_options("check", options), plan_file=plan))
