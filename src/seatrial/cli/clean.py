"""`seatrial clean`."""

from typing import Annotated

import typer


def clean(
    lab: Annotated[bool, typer.Option("--lab", help="Only runs on the lab.")] = False,
    context: Annotated[str | None, typer.Option(metavar="NAME", help="Only runs on this context.")] = None,
) -> None:
    """Undo what interrupted runs left, in the clusters that they named. Live runs are not touched."""
    import asyncio
    from pathlib import Path

    from seatrial.core.errors import SeatrialError
    from seatrial.kube.cluster.ledger import Entry
    from seatrial.kube.cluster.removal import remove_abandoned
    from seatrial.lab import control
    from seatrial.lab.state import CONTEXT as LAB_CONTEXT

    chosen = LAB_CONTEXT if lab else context
    swept = chosen in (None, LAB_CONTEXT) and control.sweep()
    cleaned, failures = [], []
    for entry in Entry.abandoned():
        where = entry.address
        if chosen not in (None, where.context):
            continue
        try:
            if where.context == LAB_CONTEXT and not Path(where.kubeconfig).exists():
                entry.forget()
            else:
                asyncio.run(remove_abandoned(entry))
            cleaned.append(f"Removed what run {entry.run} left in {where.context}.")
        except SeatrialError as error:
            failures.append(f"run {entry.run} in {where.context}: {error}")
    for line in ["Removed what a dead lab left."] * swept + cleaned:
        typer.echo(line)
    if failures:
        raise SeatrialError(f"could not clean up after {'; '.join(failures)}")
    if not swept and not cleaned:
        typer.echo("Nothing to clean.")
