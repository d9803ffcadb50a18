"""Looks at a copy outside trials: whether a probe can be trusted, and what a Service answers."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress

from seatrial.core.concurrency import together
from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.plan import Plan, SteadyState
from seatrial.kube.client.waiting import POLL, until
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.copies.pool import CopyPool
from seatrial.kube.cluster.copies.slot import CopySlot
from seatrial.kube.cluster.copies.workload_remover import FORCED_EXIT_SECONDS
from seatrial.kube.cluster.helpers.channel import request_for
from seatrial.kube.cluster.observe.sampling import IN_FLIGHT, sampling
from seatrial.kube.cluster.observe.writes import vet_journey
from seatrial.kube.cluster.recorder import Recorder
from seatrial.kube.cluster.trial import PROBE_START, ClusterTrial
from seatrial.kube.probes.choice import Probe, probes_of
from seatrial.kube.probes.journeys import needed_by
from seatrial.kube.system.graph import System

SECONDS = 2.0
NEARLY_ALL = 0.9
ROUTED_WITHIN = 15.0
IN_A_ROW = 8
LOG_LINES = 4


class Inspection:
    def __init__(self, system: System, pool: CopyPool) -> None:
        self._system, self._pool = system, pool
        self._trusted: set[str] = set()
        self.logs: dict[str, list[str]] = {}
        """For each target, the last log lines of its pods and its callers after a trial with failures."""

    async def check_probes(self, plan: Plan, *, paths_too: bool = False) -> None:
        """Refuses a script that fails on the healthy system, or that cannot fail.

        Paths are checked only with `paths_too`. If a person chose a wrong path, a trial's control shows that.
        """
        usual = [probe.written() for probe in (self._pool.probes | self._pool.silent).values()]
        for name, probe in probes_of(plan.steady_states).items():
            if probe.journey:
                await self._vet_journey(name, probe)
        for state in plan.steady_states:
            doubtful = state.probe.get("script") or (
                paths_too and state.probe.get("path") and state.probe not in usual
            )
            if doubtful and (key := json.dumps(state.probe, sort_keys=True)) not in self._trusted:
                await self._vet(state)
                self._trusted.add(key)

    async def answer(self, service: str) -> str:
        async with self.borrow(set(), [service]) as slot:
            return await self._fetch(slot.copy, service)

    @asynccontextmanager
    async def borrow(self, victims: set[str], subjects: Collection[str]) -> AsyncIterator[CopySlot]:
        """Borrows a copy, and waits for its routes: new pods answer before their Services lead to them."""
        async with self._pool.borrow(victims, subjects) as slot:
            await self.wait_for_routes(slot, subjects)
            yield slot

    async def wait_for_routes(self, slot: CopySlot, subjects: Collection[str]) -> None:
        await slot.copy.remover.wait_after_forced_deletes(self._system.reach(subjects))
        channel, deadline = await slot.copy.prober.channel(), time.monotonic() + ROUTED_WITHIN
        for probe in filter(None, map(self._pool.probes.get, dict.fromkeys(subjects))):
            answered = 0
            while answered < IN_A_ROW and time.monotonic() < deadline:
                ok = await channel.ask("knock", request_for(probe, slot.copy.hosts[probe.target])) == "ok"
                answered = answered + 1 if ok else 0
                await asyncio.sleep(0 if ok else POLL)

    async def switch_off(self, slot: CopySlot, victims: Collection[str]) -> None:
        await together(slot.copy.unmake(slot.copy.workloads[victim]) for victim in victims)
        # Deleted by force, a program may still run for a moment, and keep the connections that it has.
        await asyncio.sleep(FORCED_EXIT_SECONDS if victims else 0)

    async def why_unusable(self, name: str, probe: Probe, stand_ins: Collection[str]) -> str:
        """Empty unless the copy is why a journey cannot work. It may work in spite of a stand-in."""
        needed = needed_by(self._system, probe)
        if down := sorted(needed & self._pool.down):
            return f"{down[0]} is down"
        if not (replaced := sorted(needed.intersection(stand_ins))):
            return ""
        if first := set(replaced).intersection(self._system.services[probe.target].backends):
            return f"{min(first)} is a stand-in"
        try:
            await self._vet_journey(f"journey {name}", probe)
        except InputError as error:
            return f"{replaced[0]} is a stand-in, and {error}"
        return ""

    async def _vet_journey(self, name: str, probe: Probe) -> None:
        """A journey through a workload that is down is not to blame, and its trials will say so."""
        needed = needed_by(self._system, probe)
        is_up = probe.target in self._pool.probes and not needed & self._pool.down
        if is_up and (key := probe.model_dump_json()) not in self._trusted:
            async with self.borrow(set(), [probe.target, *needed]) as slot:
                await vet_journey(slot.copy, name.removesuffix(" writes"), probe)
            self._trusted.add(key)

    async def _vet(self, state: SteadyState) -> None:
        service = self._system.services.get(str(state.probe["target"]))
        if not service or not service.backends:
            raise InputError(
                f"steady state {state.name!r}: nothing in the system is behind {state.probe['target']}"
            )
        shares, said = await self.observe([state], off=())
        if shares[state.name] < NEARLY_ALL:
            raise InputError(f"steady state {state.name!r} fails on the healthy system: {said}")
        shares, _ = await self.observe([state], off=service.backends)
        if shares[state.name] > 1 - NEARLY_ALL:
            raise InputError(
                f"steady state {state.name!r} cannot fail: it passes with {service.subject} switched off"
            )

    async def observe(self, states: list[SteadyState], off: Collection[str]) -> tuple[dict[str, float], str]:
        """The share of each state's samples that pass, and what those that fail say."""
        victims = {workload.subject for workload in map(self._system.find, off) if workload}
        recorder = Recorder("", faults=0)
        history, probed = recorder.history, [str(state.probe["target"]) for state in states]
        async with self.borrow(victims, probed) as slot, slot.copy.prober.lease(probed) as prober:
            await self.switch_off(slot, victims)
            async with sampling(slot.copy, prober, states, PROBE_START + 2 * SECONDS, recorder):
                await until(lambda: history.problems or len(history.samples) == len(states), PROBE_START)
                await asyncio.sleep(SECONDS + IN_FLIGHT)
        said = [event.text for event in history.events if event.text.strip()][-3:] + history.problems
        passed = {
            state.name: [sample.ok for sample in history.samples.get(state.name, [])] for state in states
        }
        if victims and not all(passed.values()):
            raise InputError(f"a probe gave no samples: {' '.join(said)}")
        return {name: sum(oks) / max(len(oks), 1) for name, oks in passed.items()}, " ".join(said)

    async def _fetch(self, copy: Copy, service: str) -> str:
        probe = self._pool.probes.get(service)
        if not probe or not probe.type.startswith("http"):
            return ""
        return copy.capabilities.hide(await copy.prober.ask("fetch", request_for(probe, copy.hosts[service])))

    async def keep_logs_of(self, trial: ClusterTrial) -> None:
        if not trial.failed:
            return
        copy, target, lines = trial.slot.copy, trial.targets[trial.scenario.fault.target], []
        for subject in (target, *self._system.callers_of(target)[:2]):
            for pod in copy.pods.of(subject)[:1]:
                query = {"container": copy.workloads[subject].main["name"], "tailLines": str(LOG_LINES)}
                for earlier in ["true", "false"] if pod.restarts else ["false"]:
                    with suppress(SeatrialError):
                        text = await copy.api.text(
                            f"{pod.path}/log", previous=earlier, limitBytes="20000", **query
                        )
                        lines += [
                            f"{subject}: {line}"
                            for line in copy.capabilities.hide(text).splitlines()
                            if line.strip()
                        ]
        self.logs[target] = lines
