"""Makes a workload's calls on one link fail, and sees which steps succeed all the same."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from seatrial.core.concurrency import together
from seatrial.core.errors import SeatrialError
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.copies.pool import CopyPool
from seatrial.kube.cluster.injectors.calls import LATE_CALLS, MARGIN
from seatrial.kube.cluster.injectors.relays import Relays
from seatrial.kube.cluster.observe.inspection import Inspection
from seatrial.kube.cluster.vetting.answers import differences
from seatrial.kube.cluster.vetting.behaviour import Behaviour, Failure, Outcome, Outcomes
from seatrial.kube.cluster.vetting.steps import Answer, Step, parts_in, run_through, send, steps_of
from seatrial.kube.faults.families.calls import DEPENDENCY_ERRORS
from seatrial.kube.system.fields import Body
from seatrial.kube.system.graph import System
from seatrial.kube.system.workload import Service

COUNTED_RUNS = 2
FAILING_SECONDS = 5.0
RELAY_TRIES = 2


class FailingLinks:
    def __init__(self, system: System, pool: CopyPool, inspection: Inspection) -> None:
        self._system, self._pool, self._inspection = system, pool, inspection

    async def before(self, host: str, link: Service, behaviour: Behaviour) -> Outcomes:
        # A health check may stop asking its dependency: that is the cure for one finding.
        steps = {s.name for some in steps_of(behaviour.requests) for s in some if not s.probe.is_shallow}
        scripts = {state.name for state in behaviour.scripts}
        capabilities = self._pool.slots[0].copy.capabilities
        for _ in range(RELAY_TRIES if steps and DEPENDENCY_ERRORS.name in capabilities.faults else 0):
            with suppress(SeatrialError):
                relayed, _ = await self._relayed(host, link, behaviour, steps, 0)
                return relayed | await self._switched_off(host, link, behaviour, scripts)
        return await self._switched_off(host, link, behaviour, steps | scripts)

    async def after(self, host: str, link: Service, before: Behaviour, silent_seconds: float) -> Outcomes:
        """Of the steps that had something to hide on this link."""
        earlier = before.links[link.subject]
        wanted = {step for step, its in earlier.items() if set(its.values()) != {"same"}}
        switched_off = {step for step in wanted if "off" in earlier[step]}
        found = await self._switched_off(host, link, before, switched_off)
        for _ in range(RELAY_TRIES if wanted - switched_off else 0):
            relayed, met_relay = await self._relayed(
                host, link, before, wanted - switched_off, silent_seconds
            )
            found |= relayed
            if met_relay:
                break
        return found

    async def _relayed(
        self, host: str, link: Service, behaviour: Behaviour, wanted: Collection[str], silent_seconds: float
    ) -> tuple[Outcomes, bool]:
        """With no `silent_seconds`, this is the first look, which also finds the steps that make calls.

        Also gives False if a step succeeded while no call met the fault. Either the program no longer makes
        the call, or its connection went past the relay. Only the first recurs with new pods and relays.
        """
        async with self._pool.relayed(host, link, behaviour.needs(self._system, host)) as (slot, relays):
            copy = slot.copy
            await self._inspection.wait_for_routes(slot, behaviour.needs(self._system, host))
            chosen = _chosen(behaviour, wanted)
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
            met_relay = True
            for failure in failures:
                felt = await relays.felt()
                seconds = silent_seconds if failure == "silent" else FAILING_SECONDS
                await relays.start(len(chosen) * seconds + MARGIN, failure)
                sending = (send(copy, step, runs[failure, step.name], seconds) for step, _ in chosen)
                answers = await together(sending) if failure == "silent" else [await one for one in sending]
                for (step, _), answer in zip(chosen, answers, strict=True):
                    found[step.name][failure] = _outcome(copy, step, answer, behaviour)
                if await relays.felt() == felt and any(its[failure] != "failed" for its in found.values()):
                    met_relay = False
            await relays.end()
            if not relays.alive:
                raise SeatrialError(f"a relay on the link to {link.subject} ended too soon")
            return found, met_relay

    async def _switched_off(
        self, host: str, link: Service, behaviour: Behaviour, wanted: Collection[str]
    ) -> Outcomes:
        """For scripts, whose requests are unknown, and for a cluster on which no relay can be placed."""
        found: Outcomes = {}
        if scripts := [state for state in behaviour.scripts if state.name in wanted]:
            shares, _ = await self._inspection.observe(scripts, off=link.backends)
            found |= {name: {"off": "right" if share > 0.5 else "failed"} for name, share in shares.items()}
        chosen = _chosen(behaviour, wanted)
        if chosen:
            victims = {one for one in link.backends if one in self._system.workloads}
            async with self._inspection.borrow({host, *victims}, behaviour.needs(self._system, host)) as slot:
                runs = [await _run_up_to(slot.copy, before) for _, before in chosen]
                await self._inspection.switch_off(slot, victims - {host})
                for (step, _), run in zip(chosen, runs, strict=True):
                    answer = await send(slot.copy, step, run, FAILING_SECONDS)
                    found[step.name] = {"off": _outcome(slot.copy, step, answer, behaviour)}
        return found


def _chosen(behaviour: Behaviour, wanted: Collection[str]) -> list[tuple[Step, list[Step]]]:
    """Each wanted step, with the steps that come before it."""
    return [(s, some[: s.place]) for some in steps_of(behaviour.requests) for s in some if s.name in wanted]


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
        is_same = not differences(behaviour.healthy.get(step.name, {}), parts_in(copy, step, answer))
        return "same" if is_same else "right"
    # To say "no such order" when the store is away hides the error as much as a success does.
    denies = step.reads_back and answer.status in (404, 410)
    return "wrong" if 200 <= answer.status < 300 or denies else "failed"
