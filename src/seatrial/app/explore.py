"""Wires the search to the cycle, which then tries the finds as `check` would."""

import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from seatrial.app import redaction
from seatrial.app.kube.clusters import check_login
from seatrial.app.kube.environments import cycle_in_environment
from seatrial.app.kube.prepared import PreparedManifests, prepare_manifests
from seatrial.app.protocols import Prompts, RunObserver, RunProgress
from seatrial.app.results import publish
from seatrial.app.sources import opened, repeat_with
from seatrial.app.spec import RunSpec
from seatrial.core import coverage
from seatrial.core.errors import SeatrialError
from seatrial.core.record import Find, Record
from seatrial.cycle.phases.survey import choose_targets
from seatrial.cycle.run import Scope
from seatrial.kube.explore.confirmation import ConfirmationPlanner
from seatrial.kube.explore.links import LinkPairsPlanner, link_kinds
from seatrial.kube.explore.search import Outcome, Search, chosen_kinds, describe, until
from seatrial.kube.explore.space import FaultSequence
from seatrial.kube.explore.worker import DRAWS
from seatrial.kube.faults.catalogue import KINDS
from seatrial.kube.planning.scenarios import name_of
from seatrial.lab.progress import reported_to

DEFAULT_SECONDS = 30.0


def explore(spec: RunSpec, observer: RunObserver, prompts: Prompts, *, confirm: int) -> Record:
    """Searches in the simulator. On a cluster, it then tries the first `confirm` finds."""
    with redaction.errors_hide_settings(spec):
        prepared = prepare_manifests(spec, opened(spec.source), prompts)
    prepared.folder.redactor = redaction.of_manifests(prepared.system.tree, prepared.config)
    config, record, began = prepared.config, prepared.record, time.monotonic()
    predicted = record.evidence == "model"
    progress = observer.progress("phases" if predicted else "trials", prepared.folder.redactor.text)
    check_login(config, spec.kubeconfig)
    record.repeat_with = repeat_with(spec)
    if config.only:
        coverage.narrow(record, choose_targets(record, config.only))
    if not predicted and (kinds := link_kinds(config)):
        with reported_to(observer.lab_progress()), redaction.in_errors(prepared.folder.redactor):
            _combine_links(prepared, kinds, progress, prompts, observer)
        return record
    search = Search(
        system=prepared.system,
        settings=config,
        known=prepared.known,
        targets=choose_targets(record, config.only),
        kinds=chosen_kinds(config),
        seed=config.seed,
        jobs=config.jobs,
        say=progress.tell,
    )
    memory = prepared.memory
    with reported_to(observer.lab_progress()), redaction.in_errors(prepared.folder.redactor):
        progress.phase("search")
        outcome = search.run(memory.stored.searches, until(config.max_time or DEFAULT_SECONDS))
        memory.save(lambda stored: outcome.memory.add_to(stored.searches))
        finds = [found.faults for found, _ in outcome.ranked()]
        record.findings, record.facts = [], outcome.facts
        record.notes += describe(outcome)
        record.started = datetime.now(UTC).isoformat(timespec="seconds")
        record.state = "interrupted" if outcome.interrupted else "done"
        _save_finds(prepared, outcome)
        chosen = (
            finds
            if predicted
            else [faults for faults in finds if _cluster_can_run(prepared, faults)][:confirm]
        )
        try:
            if chosen and not outcome.interrupted:
                record.state = "running"
                _confirm(prepared, chosen, progress, prompts)
            else:
                record.evidence = "model"
        except SeatrialError as error:
            record.state, record.error = "failed", str(error)
            raise
        finally:
            if record.evidence == "model":
                record.confirm_with = prepared.lab_command() if finds else ""
            record.seconds = round(time.monotonic() - began, 1)
            memory.finish(record, prepared.folder, compares=False)
            prepared.folder.save_record(record)
            publish(record, prepared.folder, observer)
    return record


def _combine_links(
    prepared: PreparedManifests,
    kinds: Sequence[str],
    progress: RunProgress,
    prompts: Prompts,
    observer: RunObserver,
) -> None:
    config, record = prepared.config, prepared.record
    scope = Scope(only=config.only, seed=config.seed, jobs=config.jobs, max_time=config.max_time)
    record.findings = []
    try:
        planner = LinkPairsPlanner(prepared.system, config, kinds)
        cycle_in_environment(prepared, planner, scope, progress, prompts, prepared.folder.empty)
    finally:
        if record.started:
            prepared.memory.finish(record, prepared.folder, compares=False)
            publish(record, prepared.folder, observer)


def _save_finds(prepared: PreparedManifests, outcome: Outcome) -> None:
    folder = prepared.folder
    folder.empty()
    folder.create()
    for number, (found, known) in enumerate(outcome.ranked(), 1):
        words = [found.faults[0].target.partition("/")[2], *(fault.kind for fault in found.faults)]
        file = f"plans/{number:03}-{re.sub(r'[^a-z0-9]+', '-', '-'.join(words).lower())[:100]}.yaml"
        folder.save_plan(outcome.builder.plan([found.faults], prepared.config.seed), file)
        prepared.record.finds.append(
            Find(
                scenario=name_of(found.faults),
                plan=file,
                breaks=found.breaks,
                draws=DRAWS,
                lost_seconds=found.lost_seconds,
                known=known,
            )
        )
    folder.save_record(prepared.record)


def _cluster_can_run(prepared: PreparedManifests, faults: FaultSequence) -> bool:
    # A search in the simulator alone should not pay for importing the cluster's code.
    from seatrial.kube.cluster.injectors.registry import cluster_faults

    may_drain = prepared.config.allow_node_faults
    return not any(
        fault.kind not in cluster_faults() or (KINDS[fault.kind].cordons and not may_drain)
        for fault in faults
    )


def _confirm(
    prepared: PreparedManifests, finds: Sequence[FaultSequence], progress: RunProgress, prompts: Prompts
) -> None:
    targets = list(dict.fromkeys(fault.target for faults in finds for fault in faults))
    scope = Scope(only=targets, seed=prepared.config.seed, jobs=prepared.config.jobs)
    cycle_in_environment(
        prepared,
        ConfirmationPlanner(prepared.system, prepared.config, finds),
        scope,
        progress,
        prompts,
        lambda: None,
    )
