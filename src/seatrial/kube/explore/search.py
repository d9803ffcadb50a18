"""The search: known breaks first, then whatever has not been covered, until the time is up."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, islice

from seatrial.core.documents import digest
from seatrial.core.errors import InputError
from seatrial.core.record import Fact
from seatrial.kube.explore.memory import SearchMemory, Signature, signature_of
from seatrial.kube.explore.space import FaultSequence, Space, horizon
from seatrial.kube.explore.worker import Examine, FoundBreak, Worker, worker_pool
from seatrial.kube.faults.catalogue import KINDS, LOSSES
from seatrial.kube.planning.scenarios import PlanBuilder, name_of
from seatrial.kube.planning.selection import possible_losses
from seatrial.kube.settings import Settings
from seatrial.kube.simulator.injectors.context import INJECTORS
from seatrial.kube.simulator.pair import SimulatorPair
from seatrial.kube.system.graph import System
from seatrial.store.memory import Searches

BATCH = 256
_NO_BEARING = {"services": {"__all__": {"optional"}}}
"""Left out of a fingerprint, since it changes no simulated trial."""


@dataclass
class Outcome:
    builder: PlanBuilder
    facts: list[Fact]
    memory: SearchMemory
    breaks: dict[Signature, FoundBreak] = field(default_factory=dict)
    known: set[Signature] = field(default_factory=set)
    fixed: list[FaultSequence] = field(default_factory=list)
    tried: int = 0
    tried_before: int = 0
    exhausted: bool = False
    interrupted: bool = False

    def ranked(self) -> list[tuple[FoundBreak, bool]]:
        """The breaks, each with whether it was known before.

        The fewest faults come first, then the most repeatable, then the worst. Workloads take turns.
        """
        order = sorted(
            self.breaks.items(), key=lambda one: (len(one[0]), -one[1].breaks, -one[1].lost_seconds, one[0])
        )
        seen: Counter[str] = Counter()
        turns = {}
        for signature, _ in order:
            turns[signature] = seen[signature[0][0]]
            seen[signature[0][0]] += 1
        order.sort(key=lambda one: turns[one[0]])
        return [(found, signature in self.known) for signature, found in order]


@dataclass(frozen=True, kw_only=True)
class Search:
    system: System
    settings: Settings
    known: Sequence[Fact]
    targets: Collection[str]
    kinds: Collection[str]
    seed: int
    jobs: int
    say: Callable[[str], None]

    def run(self, earlier: Searches, out_of_time: Callable[[], bool]) -> Outcome:
        simulators = SimulatorPair(self.system, self.settings, self.known, self.seed)
        simulators.deploy()
        baseline = simulators.baseline(self.targets)
        kinds = {
            target: [k for k in possible_losses(self.system, target, baseline) if k in self.kinds]
            for target in self.targets
        }
        if not any(kinds.values()):
            raise InputError("nothing to try: the chosen workloads do not start, or no chosen fault applies")
        memory = SearchMemory(earlier, self._fingerprints(simulators))
        facts = simulators.main.assumption_set.facts(simulators.main.workload_params.values(), None)
        outcome = Outcome(
            PlanBuilder(self.system, baseline, self.settings), facts, memory, tried_before=len(memory)
        )
        space = Space(self.system, kinds, {t: horizon(self.system, t, baseline) for t in kinds}, self.seed)
        try:
            with worker_pool(Worker(simulators.main, outcome.builder, self.seed), self.jobs) as examine:
                self._revisit(memory, kinds, examine, outcome)
                untried = (one for one in space if one not in memory and not _contains_a_break(one, outcome))
                self._discover(untried, memory, examine, outcome, out_of_time)
        except KeyboardInterrupt:
            outcome.interrupted = True
        # A break that is fixed stays, to be tried first again.
        kept = {signature_of(faults): faults for faults in memory.breaks}
        memory.breaks = list((kept | {s: found.faults for s, found in outcome.breaks.items()}).values())
        return outcome

    def _revisit(
        self, memory: SearchMemory, kinds: dict[str, list[str]], examine: Examine, outcome: Outcome
    ) -> None:
        def renamed(faults: FaultSequence) -> FaultSequence:
            found = ((fault, self.system.find(fault.target)) for fault in faults)
            return tuple(fault._replace(target=w.subject) if w else fault for fault, w in found)

        memory.breaks = [renamed(faults) for faults in memory.breaks]
        due = [faults for faults in memory.breaks if all(f.kind in kinds.get(f.target, ()) for f in faults)]
        for faults, found in zip(due, examine(due, True), strict=True):
            if found:
                outcome.breaks.setdefault(signature_of(found.faults), found)
            else:
                outcome.fixed.append(faults)
        outcome.known = set(outcome.breaks)
        if due:
            self.say(f"Of {len(due)} known breaks, {len(outcome.fixed)} no longer show")

    def _discover(
        self,
        untried: Iterator[FaultSequence],
        memory: SearchMemory,
        examine: Examine,
        outcome: Outcome,
        out_of_time: Callable[[], bool],
    ) -> None:
        # A batch starts small, so that what it finds can rule out the longer scenarios that contain it.
        size = min(BATCH, len(self.targets) * len(self.kinds))
        while batch := list(islice(untried, size)):
            for faults, found in zip(batch, examine(batch, False), strict=True):
                memory.cover(faults)
                if found and signature_of(found.faults) not in outcome.breaks:
                    outcome.breaks[signature_of(found.faults)] = found
            outcome.tried += len(batch)
            size = min(BATCH, 2 * size)
            if out_of_time():
                return
        outcome.exhausted = True

    def _fingerprints(self, simulators: SimulatorPair) -> dict[str, str]:
        assumption_set, settings = simulators.main.assumption_set, self.settings
        shared = digest(
            settings.model_dump(mode="json", include={"rate", "budgets", "services"}, exclude=_NO_BEARING),
            [assumption_set.nodes, assumption_set.capacity, assumption_set.volumes, assumption_set.churn],
        )
        return {
            subject: digest(
                shared,
                [subject, w.body["spec"], w.autoscaler, w.budgets],
                [(s.subject, s.spec) for s in (*w.services, *w.calls)],
                [
                    assumed(simulators.main.workload_params[subject])
                    for assumed in (
                        assumption_set.start_seconds,
                        assumption_set.stop_seconds,
                        assumption_set.demand,
                    )
                ],
            )
            for subject, w in self.system.workloads.items()
        }


def chosen_kinds(settings: Settings) -> list[str]:
    """A fault on whole nodes is a combination already, so it is searched only when asked for."""
    named = [kind for kind in settings.faults if kind in KINDS]
    if lasting := [kind for kind in named if KINDS[kind].lasts]:
        raise InputError(
            f"a search on the simulator combines losses of pods, and {lasting[0]} is none. "
            "Try it with `check`. To combine faults on links, name only those, and give --lab or --context"
        )
    if missing := [kind for kind in named if kind not in INJECTORS]:
        raise InputError(
            f"a search runs on the simulator, which cannot simulate {missing[0]}; "
            "try it with `check` on a cluster"
        )
    losses = [kind for kind in LOSSES if kind in INJECTORS]
    if settings.faults:
        return [kind for kind in losses if {kind, "all"} & set(settings.faults)]
    return [kind for kind in losses if not (KINDS[kind].hits_other_workloads or KINDS[kind].many_nodes)]


def until(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def describe(outcome: Outcome) -> list[str]:
    ending = "Nothing is left to try." if outcome.exhausted else "Run it again to go on from there."
    lines = [
        f"Searched {outcome.tried} new simulated scenarios, after {outcome.tried_before} earlier. {ending}"
    ]
    return lines + [f"No longer breaks on the simulator: {name_of(faults)}." for faults in outcome.fixed]


def _contains_a_break(faults: FaultSequence, outcome: Outcome) -> bool:
    signature = signature_of(faults)
    parts = (part for size in range(len(faults)) for part in combinations(signature, size + 1))
    return any(part in outcome.breaks for part in parts)
