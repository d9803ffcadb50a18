"""`seatrial run`."""

from typing import Annotated, Any

import typer

from seatrial.cli import options as o


@o.with_planner_options
@o.with_trial_options
def run(
    write: Annotated[bool, typer.Option("--write", help="Apply the proven patch to your files.")] = False,
    **options: Any,
) -> None:
    """Find how the system breaks, repair it, and prove the repair."""
    from seatrial.cli.config import is_agent_app

    if is_agent_app(options["source"]):
        from seatrial.cli import agents
        from seatrial.cli.agent_request import AgentRequest

        request = AgentRequest.from_options("run", options)
        raise typer.Exit(agents.carry_out(request, as_json=options["as_json"], write=write))
    from seatrial.cli.request import Request
    from seatrial.cli.trials import carry_out

    raise typer.Exit(carry_out(Request.from_options("run", options | {"write": write}), write=write))
