"""An investigator's access to the copies: logs, events, single requests and new journeys."""

import re
from collections.abc import Awaitable, Callable

from seatrial.core.concurrency import together
from seatrial.core.errors import InputError
from seatrial.core.history import History
from seatrial.kube.client.api import collection
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.copies.pool import CopyPool
from seatrial.kube.cluster.helpers.channel import request_for
from seatrial.kube.cluster.observe.baseline import BaselineCollector
from seatrial.kube.cluster.observe.logs import read_log, scrubbed
from seatrial.kube.cluster.observe.writes import vet_journey
from seatrial.kube.cluster.trial import ClusterTrial
from seatrial.kube.copy_access import CopyAccess
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.probes.choice import Probe
from seatrial.kube.probes.journeys import needed_by
from seatrial.kube.probes.scripts.journey import READING_METHODS
from seatrial.kube.system.graph import System

MOST_PODS = 3
MOST_KEPT_WORKLOADS = 8
KEPT_LINES = 80


class ClusterAccess(CopyAccess):
    def __init__(
        self,
        system: System,
        pool: CopyPool,
        collector: BaselineCollector,
        baseline: Callable[[], Awaitable[KubeBaseline]],
    ) -> None:
        self._system, self._pool, self._collector, self._baseline = system, pool, collector, baseline
        self._kept: dict[tuple[str, float, float], dict[str, list[str]]] = {}
        self._vetted: set[str] = set()

    async def keep_logs_of(self, trial: ClusterTrial) -> None:
        """The pods that a trial spoiled are replaced after it, and their logs go with them."""
        history, copy = trial.history, trial.slot.copy
        if history is None or not (trial.failed or _may_have_broken(history)):
            return
        nearest = dict.fromkeys([*trial.targets.values(), *sorted(trial.victims), *sorted(trial.used)])
        subjects = [subject for subject in nearest if subject in copy.workloads][:MOST_KEPT_WORKLOADS]
        logs = await together(_logs(copy, subject, "", KEPT_LINES) for subject in subjects)
        self._kept[_key(history)] = dict(zip(subjects, logs, strict=True))

    def kept_logs(self, history: History) -> dict[str, list[str]]:
        return self._kept.get(_key(history), {})

    async def logs(self, workload: str, container: str, lines: int) -> list[str]:
        # The copy is not borrowed, since that would wait for a workload that may never be healthy.
        return await _logs(self._copy_with(workload), workload, container, lines)

    async def events(self, workload: str) -> list[str]:
        copy = self._copy_with(workload)
        manifest = copy.workloads[workload].manifest
        events = await copy.api.every(collection("v1", "Event", copy.isolation.namespace(manifest)))
        others = [one.manifest.name for one in copy.workloads.values() if one.subject != workload]
        longer = [name for name in others if name.startswith(f"{manifest.name}-")]
        lines = []
        for event in events:
            about = event["involvedObject"]
            if "{seatrial-" in about.get("fieldPath", ""):
                # It is about a helper container of ours.
                continue
            if _is_named_for(about["name"], manifest.name) and not any(
                _is_named_for(about["name"], other) for other in longer
            ):
                at = event.get("lastTimestamp") or event["metadata"]["creationTimestamp"]
                times = f" ({event['count']} times)" if (event.get("count") or 1) > 1 else ""
                said = f"{event.get('reason', '')}: {event.get('message', '')}{times}"
                lines.append(f"{at} {about['kind']}/{about['name']} {said}")
        return scrubbed(copy, "\n".join(sorted(lines))).splitlines()

    async def send(self, request: Probe) -> str:
        self._refuse_if_down({request.target})
        async with self._pool.borrow(set(), [request.target]) as slot:
            if (request.method or "GET") not in READING_METHODS:
                self._pool.renew_before_next_trial(slot, self._system.reach([request.target]))
            order = request_for(request, slot.copy.hosts[request.target])
            return scrubbed(slot.copy, await slot.copy.prober.ask("fetch", order))

    async def vet_journey(self, name: str, journey: Probe) -> None:
        if (key := journey.model_dump_json()) in self._vetted:
            return
        needed = needed_by(self._system, journey)
        self._refuse_if_down({journey.target, *needed})
        async with self._pool.borrow(set(), [journey.target, *needed]) as slot:
            if journey.journey and journey.journey.may_change_something:
                self._pool.renew_before_next_trial(slot, needed)
            await vet_journey(slot.copy, name, journey)
        self._vetted.add(key)

    async def use_journeys(self, journeys: dict[str, Probe]) -> KubeBaseline:
        new = [one for name, one in journeys.items() if self._collector.journeys.get(name) != one]
        self._collector.journeys = journeys
        if new:
            async with self._pool.borrow(set(), [one.target for one in new]) as slot:
                await self._collector.look_for_calls(slot.copy, new)
        return await self._baseline()

    def _refuse_if_down(self, subjects: set[str]) -> None:
        if down := sorted(self._system.reach(subjects) & self._pool.down):
            raise InputError(f"{down[0]} is down in the copy, and the request may need it")

    def _copy_with(self, workload: str) -> Copy:
        for slot in self._pool.slots:
            if workload in slot.copy.workloads:
                return slot.copy
        raise InputError(f"{workload} is not deployed in the copy now")


def _key(history: History) -> tuple[str, float, float]:
    """A trial has no number yet when its logs are kept."""
    return history.scenario, history.injected_at, history.ended_at


def _is_named_for(name: str, workload: str) -> bool:
    """Whether it is the workload's name, or that of one of its ReplicaSets or pods."""
    return bool(re.fullmatch(re.escape(workload) + "(-[a-z0-9]+){0,2}", name))


def _may_have_broken(history: History) -> bool:
    failed = any(not sample.ok for samples in history.samples.values() for sample in samples)
    return bool(failed or history.requests or history.operations or history.recovered_at is None)


async def _logs(copy: Copy, subject: str, container: str, lines: int) -> list[str]:
    container, found = container or copy.workloads[subject].main["name"], []
    for pod in sorted(copy.pods.of(subject), key=lambda pod: -pod.restarts)[:MOST_PODS]:
        now = await read_log(copy, pod, container, lines)
        earlier = await read_log(copy, pod, container, lines, of_last_run=True) if pod.restarts else None
        if earlier and earlier != now:
            found += [f"# {pod.name}, before its container last ended", *earlier]
        found += [f"# {pod.name}", *(["(it cannot be read)"] if now is None else now or ["(empty)"])]
    return found
