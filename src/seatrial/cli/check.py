"""`seatrial check`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from seatrial.cli import options as o


@o.with_planner_options
@o.with_trial_options
def check(
    plan: Annotated[Path | None, typer.Option(metavar="FILE", help="Repeat a saved plan.")] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Run one of N parts of the plan. `merge` joins them.")
    ] = None,
    run_id: Annotated[str, typer.Option(hidden=True)] = "",
    **options: Any,
) -> None:
    """Run the trials and repair nothing. Exits with 1 if something breaks."""
    from seatrial.cli.config import is_agent_app

    options |= {"shard": shard, "run_id": run_id}
    if is_agent_app(options["source"]):
        from seatrial.cli import agents
        from seatrial.cli.agent_request import AgentRequest

        request = AgentRequest.from_options("check", options, plan)
        raise typer.Exit(agents.carry_out(request, as_json=options["as_json"]))
    from seatrial.cli.request import Request
    from seatrial.cli.trials import carry_out

    raise typer.Exit(carry_out(Request.from_options("check", options), plan_file=plan))
