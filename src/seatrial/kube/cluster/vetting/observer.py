"""Watches how a workload's requests are answered: when healthy, and with each of its links failing."""

import asyncio
import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress

from seatrial.core.concurrency import together
from seatrial.core.errors import SeatrialError
from seatrial.core.plan import Plan
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.copies.pool import CopyPool
from seatrial.kube.cluster.injectors.calls import LATE_CALLS, MARGIN
from seatrial.kube.cluster.injectors.relays import Relays
from seatrial.kube.cluster.observe.inspection import Inspection
from seatrial.kube.cluster.observe.logs import read_log
from seatrial.kube.cluster.vetting.answers import STATUS, Parts, differences, parts_of, steady, written_in
from seatrial.kube.cluster.vetting.behaviour import Behaviour, Failure, Outcome, Outcomes
from seatrial.kube.cluster.vetting.steps import Answer, Step, StepFails, run_through, send, steps_of
from seatrial.kube.faults.families.calls import DEPENDENCY_ERRORS
from seatrial.kube.probes.choice import Probe
from seatrial.kube.probes.journeys import involved_in, needed_by
from seatrial.kube.repairs import edit
from seatrial.kube.system.fields import Body, strings
from seatrial.kube.system.graph import System
from seatrial.kube.system.secrets import ManifestSecrets
from seatrial.kube.system.workload import Service

SAMPLES = 2
"""From each of two deployments, so that a pod's name or its start time is not taken to be steady."""
COUNTED_RUNS = 2
FAILING_SECONDS = 5.0
MOST_REQUESTS = 12
RELAY_TRIES = 2
CRASHES = 2
LOG_LINES = 12


class BehaviourObserver:
    def __init__(self, system: System, pool: CopyPool, inspection: Inspection) -> None:
        self._system, self._pool, self._inspection = system, pool, inspection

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
            if outcomes := await self._first_outcomes(host, link, found):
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
        async with self._inspection.borrow(set(), self._needed(host, before)) as slot:
            found: dict[str, Parts] = {}
            for steps in steps_of(before.requests):
                found |= await _parts(slot.copy, steps)
            return found

    async def outcomes(self, host: str, link: Service, before: Behaviour, silent_seconds: float) -> Outcomes:
        """Of the steps that had something to hide on this link."""
        earlier = before.links[link.subject]
        wanted = {step for step, its in earlier.items() if set(its.values()) != {"same"}}
        switched_off = {step for step in wanted if "off" in earlier[step]}
        found = await self._switched_off(host, link, before, switched_off)
        if wanted - switched_off:
            found |= await self._relayed(host, link, before, wanted - switched_off, silent_seconds)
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

    def _needed(self, host: str, behaviour: Behaviour) -> list[str]:
        probes = behaviour.requests.values()
        return [
            host,
            *(p.target for p in probes),
            *(one for p in probes for one in needed_by(self._system, p)),
        ]

    async def _working(self, host: str, behaviour: Behaviour) -> dict[str, Parts]:
        """One sample of each request. Those that fail are taken out of the behaviour."""
        found: dict[str, Parts] = {}
        async with self._inspection.borrow(set(), self._needed(host, behaviour)) as slot:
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

    async def _first_outcomes(self, host: str, link: Service, behaviour: Behaviour) -> Outcomes:
        # A health check may stop asking its dependency: that is the cure for one finding.
        steps = {s.name for some in steps_of(behaviour.requests) for s in some if not s.probe.is_shallow}
        scripts = {state.name for state in behaviour.scripts}
        capabilities = self._pool.slots[0].copy.capabilities
        for _ in range(RELAY_TRIES if steps and DEPENDENCY_ERRORS.name in capabilities.faults else 0):
            with suppress(SeatrialError):
                relayed = await self._relayed(host, link, behaviour, steps, 0)
                return relayed | await self._switched_off(host, link, behaviour, scripts)
        return await self._switched_off(host, link, behaviour, steps | scripts)

    async def _relayed(
        self, host: str, link: Service, behaviour: Behaviour, wanted: Collection[str], silent_seconds: float
    ) -> Outcomes:
        """With no `silent_seconds`, this is the first look, which also finds the steps that make calls."""
        async with self._pool.relayed(host, link, self._needed(host, behaviour)) as (slot, relays):
            copy = slot.copy
            await self._inspection.wait_for_routes(slot, self._needed(host, behaviour))
            chosen = [
                (s, some[: s.place])
                for some in steps_of(behaviour.requests)
                for s in some
                if s.name in wanted
            ]
            if not silent_seconds:
                chosen = [
                    (step, before)
                    for step, before in chosen
                    if await _makes_calls(copy, relays, step, before)
                ]
            failures: list[Failure] = ["error", "reset"] if (await relays.counts()).http_calls else ["reset"]
            if silent_seconds:
                failures = [
                    *dict.fromkeys(f for s, _ in chosen for f in behaviour.links[link.subject][s.name])
                ]
                failures.insert(0, "silent")
            # Every journey is brought up to its step first, since a program may not recover from a failure.
            runs = {(f, s.name): await _run_up_to(copy, before) for f in failures for s, before in chosen}
            found: Outcomes = {step.name: {} for step, _ in chosen}
            for failure in failures:
                seconds = silent_seconds if failure == "silent" else FAILING_SECONDS
                await relays.start(len(chosen) * seconds + MARGIN, failure)
                sending = (send(copy, step, runs[failure, step.name], seconds) for step, _ in chosen)
                answers = await together(sending) if failure == "silent" else [await one for one in sending]
                for (step, _), answer in zip(chosen, answers, strict=True):
                    found[step.name][failure] = _outcome(copy, step, answer, behaviour)
            await relays.end()
            if not relays.alive:
                raise SeatrialError(f"a relay on the link to {link.subject} ended too soon")
            return found

    async def _switched_off(
        self, host: str, link: Service, behaviour: Behaviour, wanted: Collection[str]
    ) -> Outcomes:
        """For scripts, whose requests are unknown, and for a cluster on which no relay can be placed."""
        found: Outcomes = {}
        if scripts := [state for state in behaviour.scripts if state.name in wanted]:
            shares, _ = await self._inspection.observe(scripts, off=link.backends)
            found |= {name: {"off": "right" if share > 0.5 else "failed"} for name, share in shares.items()}
        chosen = [
            (s, some[: s.place]) for some in steps_of(behaviour.requests) for s in some if s.name in wanted
        ]
        if chosen:
            victims = {one for one in link.backends if one in self._system.workloads}
            async with self._inspection.borrow({host, *victims}, self._needed(host, behaviour)) as slot:
                runs = [await _run_up_to(slot.copy, before) for _, before in chosen]
                await self._inspection.switch_off(slot, victims - {host})
                for (step, _), run in zip(chosen, runs, strict=True):
                    answer = await send(slot.copy, step, run, FAILING_SECONDS)
                    found[step.name] = {"off": _outcome(slot.copy, step, answer, behaviour)}
        return found


def _steady_parts(samples: list[dict[str, Parts]]) -> dict[str, Parts]:
    return {step: steady([one[step] for one in samples]) for step in samples[-1]}


def _parts_of(copy: Copy, step: Step, answer: Answer) -> Parts:
    if step.probe.is_shallow:
        return {STATUS: str(answer.status)}
    secrets, body = ManifestSecrets(copy.system.tree), answer.body
    # These differ in another copy, and after any workload has been deployed again.
    names = {*copy.isolation.namespaces, *copy.hosts.values()}
    names |= {name for pod in copy.pods.all() for name in (pod.name, pod.ip, pod.node) if name}
    for name in sorted(names, key=len, reverse=True):
        body = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", "name-in-the-copy", body)
    return parts_of(answer.status, body, lambda text: secrets.scrub(copy.capabilities.hide(text)))


async def _parts(copy: Copy, steps: list[Step]) -> dict[str, Parts]:
    answers = await run_through(copy, steps)
    return {step.name: _parts_of(copy, step, answer) for step, answer in zip(steps, answers, strict=True)}


async def _run_up_to(copy: Copy, steps: list[Step]) -> Body | None:
    return (await run_through(copy, steps))[-1].run if steps else None


async def _makes_calls(copy: Copy, relays: Relays, step: Step, before: list[Step]) -> bool:
    """In every run. A single call could be a health check's, or the one that fills a cache."""
    await run_through(copy, [*before, step])
    for _ in range(COUNTED_RUNS):
        run = await _run_up_to(copy, before)
        calls = (await relays.counts()).calls
        await send(copy, step, run)
        await asyncio.sleep(LATE_CALLS)
        if (await relays.counts()).calls == calls:
            return False
    return True


def _outcome(copy: Copy, step: Step, answer: Answer, behaviour: Behaviour) -> Outcome:
    if not answer.problem:
        is_same = not differences(behaviour.healthy.get(step.name, {}), _parts_of(copy, step, answer))
        return "same" if is_same else "right"
    # To say "no such order" when the store is away hides the error as much as a success does.
    denies = step.reads_back and answer.status in (404, 410)
    return "wrong" if 200 <= answer.status < 300 or denies else "failed"
