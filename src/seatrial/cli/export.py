"""`seatrial export`."""

from pathlib import Path
from typing import Annotated

import typer


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    to: Annotated[str, typer.Option(metavar="chaos-mesh", help="What to write.")],
    namespace: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where the app runs, if not where its manifests say.")
    ] = None,
) -> None:
    """Print a run's plan as a Chaos Mesh Workflow, which runs without Seatrial."""
    from seatrial.cli.config import read_document
    from seatrial.core.documents import parse
    from seatrial.core.errors import InputError
    from seatrial.core.plan import Plan
    from seatrial.cycle.folder import RunFolder, as_yaml
    from seatrial.kube import atlas
    from seatrial.kube.chaos_mesh.workflow import workflow_of
    from seatrial.kube.scenarios import check_plan
    from seatrial.kube.settings import Settings
    from seatrial.report.facts import plain

    if to != "chaos-mesh":
        raise InputError(f"--to {to} is not known; choose chaos-mesh")
    folder, file = RunFolder(run), f"validation/{atlas.FILE}"
    if folder.record().evidence == "agents":
        raise InputError(f"{run} is a run on agents, and Chaos Mesh is for Kubernetes")
    check_plan(plan := read_document(Plan, folder.plan_file))
    found = parse(atlas.Atlas, folder.read(file), str(run / file))
    if namespace is not None:
        found = found.moved(parse(Settings, {"namespace": namespace}, "options").namespace[0])
    exported = workflow_of(plan, found)
    notes = [plain(note) for note in exported.notes]
    for line in (
        "This acts on the app itself, and not on a copy. It aborts at the first steady state that breaks.",
        *notes,
    ):
        print(f"# {line}")
    print(as_yaml(exported.workflow), end="")
    for note in notes:
        typer.echo(note, err=True)
