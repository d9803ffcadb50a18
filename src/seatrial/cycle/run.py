"""The cycle, from survey to summary."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from seatrial.core.plan import Plan
from seatrial.core.record import Record
from seatrial.cycle import hypothesis
from seatrial.cycle.analysis import analyse, conclude
from seatrial.cycle.bench import Bench
from seatrial.cycle.doubt import doubt_findings, doubt_passes
from seatrial.cycle.experiment import experiment
from seatrial.cycle.folder import RunFolder
from seatrial.cycle.improvement import improve
from seatrial.cycle.protocols import Forecaster, Observer, Planner, Staging, Subject
from seatrial.cycle.summary import summarise
from seatrial.cycle.survey import choose_targets
from seatrial.cycle.turns import Turns

B = TypeVar("B")


@dataclass(frozen=True, kw_only=True)
class Scope:
    only: Sequence[str] = ()
    plan: Plan | None = None
    seed: int = 0
    jobs: int = 16
    max_time: float | None = None
    otherwise: Staging | None = None
    """For a subject that rests on assumptions."""
    forecaster: Forecaster | None = None


async def run_cycle(
    subject: Subject[B],
    planner: Planner[B],
    record: Record,
    *,
    folder: RunFolder,
    observer: Observer,
    scope: Scope,
) -> None:
    """Fills in `record`, which starts as the subject's survey, and keeps the folder up to date with it."""
    began = time.monotonic()
    record.started = datetime.now(UTC).isoformat(timespec="seconds")
    targets = choose_targets(record, scope.only)
    left_out = {part.subject for part in record.workloads} - set(targets)
    record.findings = [finding for finding in record.findings if finding.subject not in left_out]
    folder.create()
    folder.save_record(record)
    plan = None
    try:
        async with asyncio.timeout(scope.max_time) as limit:
            observer.phase("hypothesis")
            if scope.plan is None:
                plan = await hypothesis.propose(subject, planner, targets, scope.seed)
            else:
                plan = await hypothesis.repeat(subject, scope.plan, targets if scope.only else None)
            folder.save_plan(plan)
            conclude(record, plan)
            turns = Turns(scope.jobs)
            await _try_and_repair(
                Bench(
                    subject, planner, plan, record, folder, observer, turns, scope.otherwise, scope.forecaster
                )
            )
        record.state = "done"
    except asyncio.CancelledError:
        record.state = "interrupted"
        raise
    except Exception as error:
        if not limit.expired():
            record.state, record.error = "failed", str(error)
            raise
        record.state = "out of time"
    finally:
        observer.phase("summary")
        record.seconds = round(time.monotonic() - began, 1)
        summarise(subject, record, plan, folder)


async def _try_and_repair(bench: Bench) -> None:
    bench.observer.phase("experiment")
    try:
        await experiment(bench)
    finally:
        bench.observer.phase("analysis")
        analyse(bench)
    await doubt_findings(bench, bench.record.findings)
    if bench.record.command == "run":
        bench.folder.save_record(bench.record)
        bench.observer.phase("improvement")
        await improve(bench)
    await doubt_passes(bench)
