"""Makes one run of its shards' folders. What a lost shard left untried has not passed."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from seatrial.core import coverage
from seatrial.core.errors import InputError
from seatrial.core.finding import Finding
from seatrial.core.plan import Plan
from seatrial.core.ranking import group_findings
from seatrial.core.record import Cost, Phase, Record, Shard
from seatrial.cycle.dependencies import add_dependencies
from seatrial.cycle.phases.analysis import conclude, measure
from seatrial.store.run_folder import RunFolder
from seatrial.store.shards import WHOLE_PLAN

M = TypeVar("M", bound=BaseModel)


class ShardRun(NamedTuple):
    folder: RunFolder
    record: Record
    shard: Shard


def read_shard_runs(folders: Iterable[RunFolder]) -> list[ShardRun]:
    """Gives one run for each shard that left a record, in order. Of two tries, the further one counts."""
    found: dict[int, ShardRun] = {}
    for folder in folders:
        record = folder.record()
        if record.shard is None:
            raise InputError(f"{folder.path} is a whole run, and not a shard of one")
        run = ShardRun(folder, record, record.shard)
        for other in found.values():
            _check_alike(other, run)
        earlier = found.get(run.shard.number)
        if earlier and earlier.record.state == record.state == "done":
            raise InputError(f"{earlier.folder.path} and {folder.path} are both shard {run.shard}")
        if not earlier or _progress(run) > _progress(earlier):
            found[run.shard.number] = run
    return [found[number] for number in sorted(found)]


def merge(
    runs: Sequence[ShardRun],
    into: RunFolder,
    read_plan: Callable[[Path], Plan],
    why_missing: Mapping[int, str],
) -> Record:
    """`why_missing` has the reason for each absent shard, where that is known."""
    planned = [run for run in runs if run.shard.plan]
    if not planned:
        reasons = [*why_missing.values(), *(run.record.error or run.record.state for run in runs)]
        raise InputError(f"no shard got as far as a plan: {'; '.join(dict.fromkeys(reasons))}")
    whole = read_plan(planned[0].folder.path / WHOLE_PLAN)
    as_run = {
        s.name: s
        for p in planned
        if p.folder.plan_file.exists()
        for s in read_plan(p.folder.plan_file).scenarios
    }
    plan = whole.with_(scenarios=tuple(as_run.get(scenario.name, scenario) for scenario in whole.scenarios))
    record = _joined([run.record for run in planned])
    record.lost_shards = _lost(runs, why_missing)
    if record.lost_shards:
        record.state, record.error = "failed", f"it lacks shard {', '.join(record.lost_shards)}"
    _join_untried(record, plan, [run.record for run in planned])
    histories = [run.folder.history(trial.number) for run in planned for trial in run.record.trials]

    into.empty()
    into.create()
    into.save_plan(plan)
    for number, (trial, history) in enumerate(zip(record.trials, histories, strict=True), 1):
        trial.number = number
        into.save_history(number, history)
    for source in (run.folder.path / name for run in planned for name in ("cases", "validation", "original")):
        if source.is_dir():
            shutil.copytree(source, into.path / source.name, dirs_exist_ok=True)
    record.findings = _findings(plan, [run.record for run in planned])
    conclude(record, plan)
    measure(record, plan)
    add_dependencies(record, plan, into)
    record.findings = [finding for group in group_findings(record) for finding in group.findings]
    into.save_record(record)
    return record


def _progress(run: ShardRun) -> tuple[bool, int]:
    return run.record.state == "done", len(run.record.trials)


def _check_alike(one: ShardRun, other: ShardRun) -> None:
    both_planned = one.shard.plan and other.shard.plan
    for what, alike in (
        ("the number of shards", one.shard.of == other.shard.of),
        ("the environment", one.record.evidence == other.record.evidence),
        ("the system, or the options that shape trials", one.record.has_same_source(other.record)),
        ("--trials", one.record.passes == other.record.passes),
        ("the plan; give them all one --plan", not both_planned or one.shard.plan == other.shard.plan),
    ):
        if not alike:
            raise InputError(f"{one.folder.path} and {other.folder.path} differ in {what}")


def _lost(runs: Sequence[ShardRun], why_missing: Mapping[int, str]) -> dict[str, str]:
    records, count = {run.shard.number: run.record for run in runs}, runs[0].shard.of
    lost = {}
    for number in range(1, count + 1):
        if (record := records.get(number)) is None:
            lost[f"{number}/{count}"] = why_missing.get(number, "it left no record")
        elif record.state != "done":
            state = "it was killed" if record.state == "running" else record.state
            lost[f"{number}/{count}"] = record.error or state
    return lost


def _each_once(things: Iterable[M]) -> list[M]:
    return list({thing.model_dump_json(): thing for thing in things}.values())


def _joined(records: Sequence[Record]) -> Record:
    cost, phases = Cost(), dict.fromkeys(name for record in records for name in record.phases)
    for record in records:
        cost.add(record.cost)
    changes = {
        "shard": None,
        "state": "done",
        "error": "",
        "started": min(record.started for record in records),
        "seconds": max(record.seconds for record in records),
        "trials": [trial.model_copy() for record in records for trial in record.trials],
        "substitutions": _each_once(one for record in records for one in record.substitutions),
        "facts": _each_once(one for record in records for one in record.facts),
        "cost": cost,
        "phases": {n: Phase(seconds=max(r.phases.get(n, Phase()).seconds for r in records)) for n in phases},
    }
    for name in ("notes", "unsupported"):
        changes[name] = list(dict.fromkeys(line for record in records for line in getattr(record, name)))
    for name in ("predictions", "cases", "inapplicable"):
        changes[name] = {key: value for record in records for key, value in getattr(record, name).items()}
    return Record.model_validate(dict(records[0]) | changes)


def _join_untried(record: Record, plan: Plan, records: Sequence[Record]) -> None:
    """Keeps every shard's gaps. What one shard left to another is untried only if the other was lost."""
    gaps: dict[str, str] = {}
    excused: dict[str, str] = {}
    for one in records:
        out_of_scope = set(one.out_of_scope)
        for subject, why in one.skipped.items():
            if why != coverage.BY_SHARD:
                (excused if subject in out_of_scope else gaps)[subject] = why
    if record.lost_shards and record.evidence != "agents":
        tried = {plan.scenario(trial.scenario).fault.target for trial in record.trials}
        for target in plan.by_target:
            if target not in tried:
                gaps.setdefault(target, coverage.LOST_SHARD)
    record.skipped = excused | gaps
    record.out_of_scope = [subject for subject in excused if subject not in gaps]


def _findings(plan: Plan, records: Sequence[Record]) -> list[Finding]:
    """Each shard starts with all of the survey's findings. The one that tried a target knows which stand."""
    tried = [
        {plan.scenario(t.scenario).fault.target for t in one.trials if t.verdict != "inconclusive"}
        for one in records
    ]
    tried_by_any = set[str]().union(*tried)
    standing = [
        finding
        for one, tried_here in zip(records, tried, strict=True)
        for finding in one.findings
        if finding.scenarios
        or finding.certain
        or finding.target in tried_here
        or finding.target not in tried_by_any
    ]
    joined: dict[str, Finding] = {}
    # Of two copies of a finding, the one that trials showed is kept, since it has their evidence.
    for finding in sorted(standing, key=lambda finding: not finding.scenarios):
        first = joined.setdefault(finding.key, finding.model_copy(update={"scenarios": [], "places": []}))
        first.scenarios += [name for name in finding.scenarios if name not in first.scenarios]
        first.places += [place for place in finding.places if place not in first.places]
    return list(joined.values())
