"""Watches how a workload's requests are answered: when healthy, and with each of its links failing."""

import time
from collections.abc import Mapping

from seatrial.core.plan import Plan
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.copies.pool import CopyPool
from seatrial.kube.cluster.observe.inspection import Inspection
from seatrial.kube.cluster.observe.logs import read_log
from seatrial.kube.cluster.vetting.answers import Parts, steady, written_in
from seatrial.kube.cluster.vetting.behaviour import Behaviour
from seatrial.kube.cluster.vetting.failing_links import FailingLinks
from seatrial.kube.cluster.vetting.steps import Step, StepFails, parts_in, run_through, steps_of
from seatrial.kube.probes.choice import Probe
from seatrial.kube.probes.journeys import involved_in, needed_by
from seatrial.kube.repairs import edit
from seatrial.kube.system.fields import strings
from seatrial.kube.system.graph import System
from seatrial.kube.system.workload import Service

SAMPLES = 2
"""From each of two deployments, so that a pod's name or its start time is not taken to be steady."""
MOST_REQUESTS = 12
CRASHES = 2
LOG_LINES = 12


class BehaviourObserver:
    def __init__(self, system: System, pool: CopyPool, inspection: Inspection) -> None:
        self._system, self._pool, self._inspection = system, pool, inspection
        self.links = FailingLinks(system, pool, inspection)

    async def observe(self, host: str, plan: Plan, journeys: Mapping[str, Probe]) -> Behaviour:
        """A request that fails now is left out: it has no healthy answer to keep."""
        services = {service.subject for service in self._system.dependants(host)}
        requests = {
            name: one for name, one in journeys.items() if host in involved_in(self._system, one.target)
        }
        probes = (self._pool.probes.get(service.subject) for service in self._system.dependants(host))
        requests |= {one.target: one for one in probes if one and one.type.startswith(("http", "grpc"))}
        requests = {n: p for n, p in requests.items() if not needed_by(self._system, p) & self._pool.down}
        found = Behaviour(
            requests=dict(list(requests.items())[:MOST_REQUESTS]),
            scripts=[
                s for s in plan.steady_states if s.probe.get("script") and s.probe["target"] in services
            ],
        )
        samples = [await self._working(host, found) for _ in range(SAMPLES)]
        found.healthy = _steady_parts(samples)
        for link in self._system.links(host):
            if outcomes := await self.links.before(host, link, found):
                found.links[link.subject] = outcomes
                found.optional[link.subject] = self._doing_without(link, found)
        if not found.links:
            async with self._pool.borrow({host}, [host]):
                pass
        samples += [await self._working(host, found) for _ in range(SAMPLES)]
        found.healthy = _steady_parts(samples)
        found.in_program = sorted(written_in(self.program(host), found.values))
        return found

    async def healthy(self, host: str, before: Behaviour) -> dict[str, Parts]:
        """Raises StepFails."""
        async with self._inspection.borrow(set(), before.needs(self._system, host)) as slot:
            found: dict[str, Parts] = {}
            for steps in steps_of(before.requests):
                found |= await _parts(slot.copy, steps)
            return found

    def program(self, host: str) -> str:
        """All the text that decides what the workload does now, less its tests."""
        sources, copy = self._system.sources, self._pool.slots[0].copy
        workload = copy.workloads[host]
        texts = [text for body in edit.objects_of(workload).values() for text in strings(body)]
        if source := sources.of.get(host):
            files = sources.files_of(source) | copy.isolation.options.deployer.changed_files(workload)
            texts += [text for name, text in files.items() if not source.is_test(name)]
        return "\n".join(texts)

    async def why_not_started(self, host: str) -> str:
        """Waits for its new pods. One that keeps crashing is given up long before the usual timeout."""
        slot = self._pool.slots[0]
        copy, since = slot.copy, time.monotonic()

        def keeps_crashing() -> bool:
            nonlocal since
            # A program may well exit while what it calls is away.
            if not slot.undisturbed(slot.callees(host)):
                since = time.monotonic()
            return len(copy.exits.of(host, since)) >= CRASHES * copy.wanted(host) and not copy.whole(host)

        await until(lambda: not slot.renewing(host) or keeps_crashing())
        if not (slot.renewing(host) or slot.start_failed(host)):
            return ""
        lines: list[str] = []
        for pod in [pod for pod in copy.pods.of(host) if not pod.ready][:1]:
            lines = (
                await read_log(copy, pod, copy.workloads[host].main["name"], LOG_LINES, of_last_run=True)
                or []
            )
        return "\n".join([f"{host} does not start with it: {await copy.trouble(host)}", *lines])

    async def _working(self, host: str, behaviour: Behaviour) -> dict[str, Parts]:
        """One sample of each request. Those that fail are taken out of the behaviour."""
        found: dict[str, Parts] = {}
        async with self._inspection.borrow(set(), behaviour.needs(self._system, host)) as slot:
            for steps in steps_of(behaviour.requests):
                try:
                    found |= await _parts(slot.copy, steps)
                except StepFails:
                    behaviour.requests = {n: p for n, p in behaviour.requests.items() if p != steps[0].probe}
        return found

    def _doing_without(self, link: Service, behaviour: Behaviour) -> list[str]:
        name, settings = link.plain_name, self._system.settings
        steps = [step for some in steps_of(behaviour.requests) for step in some]
        if name in settings.services and settings.services[name].optional:
            return [*(step.name for step in steps), *(state.name for state in behaviour.scripts)]
        return [one.name for one in steps if one.probe.journey and name in (one.probe.journey.optional or ())]


def _steady_parts(samples: list[dict[str, Parts]]) -> dict[str, Parts]:
    return {step: steady([one[step] for one in samples]) for step in samples[-1]}


async def _parts(copy: Copy, steps: list[Step]) -> dict[str, Parts]:
    answers = await run_through(copy, steps)
    return {step.name: parts_in(copy, step, answer) for step, answer in zip(steps, answers, strict=True)}
