"""`seatrial in-pod`, which the exported pods run. It is no command for people."""

from pathlib import Path

import typer


def in_pod(parcel: Path, records: Path) -> None:
    from seatrial.cli.errand import Errand

    raise typer.Exit(Errand(parcel, records).run())
