"""What `run` and `check` share: wires manifests, a place and the rules into the cycle."""

from pathlib import Path

from seatrial.cli import output
from seatrial.cli.config import read_document
from seatrial.cli.places import cycle_in_place
from seatrial.cli.request import Request
from seatrial.cli.signals import signals_interrupt
from seatrial.core.plan import Plan
from seatrial.cycle.patch import write_back
from seatrial.cycle.run import Scope
from seatrial.kube.delivery import repaired_files
from seatrial.kube.live.plans import check_plan as check_live_plan
from seatrial.kube.planner import Rules
from seatrial.kube.scenarios import check_plan
from seatrial.report.progress import Progress


def carry_out(request: Request, *, plan_file: Path | None = None, write: bool = False) -> int:
    """Gives the exit status."""
    config, record, system = request.config, request.record, request.system
    plan = read_document(Plan, plan_file) if plan_file else None
    if plan:
        (check_live_plan if record.live else check_plan)(plan)
    predicted = record.evidence == "model"
    if predicted:
        record.confirm_with = request.on_lab(record.command, plan_file)
    scope = Scope(
        only=config.only,
        plan=plan,
        resumed_plan=request.resumed_plan,
        seed=config.seed,
        jobs=1 if record.live else config.jobs,
        max_time=config.max_time,
    )
    progress = Progress(output.console(stderr=True), detail="phases" if predicted else "trials")
    try:
        with signals_interrupt():
            begin = (lambda: None) if request.resumed else request.folder.empty
            if record.live:
                from seatrial.cli.live import cycle_on_live

                cycle_on_live(request, scope, progress, begin)
            else:
                cycle_in_place(request, Rules(system, config, request.scripts), scope, progress, begin)
    finally:
        if record.started and (record.trials or record.state != "failed"):
            output.present(record, request.folder, as_json=request.as_json)
    if write:
        for name in write_back(*repaired_files(system, record.repairs)):
            progress.tell(f"Wrote {name}")
    return record.exit_status
