"""The real pool, slots and limiters over fake copies, on a clock that jumps to the next timer."""

import asyncio
import functools
import itertools
import selectors
from collections import Counter
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from seatrial.core.errors import SeatrialError
from seatrial.core.finding import Repair
from seatrial.core.history import History
from seatrial.core.plan import Budget, Fault, Plan, Scenario, SteadyState
from seatrial.cycle.limiter import TrialLimiter
from seatrial.cycle.protocols import CompletedTrial
from seatrial.kube.client import waiting
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.cluster.copies.pool import CopyPool
from seatrial.kube.cluster.copies.slot import CopySlot
from seatrial.kube.cluster.load_limiter import TRIAL, LoadLimiter
from seatrial.kube.cluster.observe.exits import Exit
from seatrial.kube.cluster.starvation import StarvationMonitor
from seatrial.kube.manifests.read import parse_tree
from seatrial.kube.system.graph import System
from tests.systems import service, text_of, workload

CALLS = {"web": ["db"], "api": ["db"], "db": [], "docs": []}
REBUILD_SECONDS = 2
STUCK_AFTER = 1000
HITS_ALL = "node-pods-delete"


class _JumpingSelector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout or 0
        return []


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.clock = _JumpingSelector()
        super().__init__(self.clock)

    def time(self):
        return self.clock.now


def now():
    return asyncio.get_running_loop().time()


def run(coroutine):
    """A deadlock ends in a TimeoutError."""
    with (
        mock.patch.object(waiting, "time", SimpleNamespace(monotonic=now)),
        asyncio.Runner(loop_factory=_Loop) as runner,
    ):
        return runner.run(asyncio.wait_for(coroutine, STUCK_AFTER))


def on_the_fake_clock(test):
    @functools.wraps(test)
    def synchronous(**arguments):
        run(test(**arguments))

    return synchronous


def _system():
    objects = []
    for name, called in CALLS.items():
        env = [{"name": f"{other.upper()}_URL", "value": f"http://{other}"} for other in called]
        objects += [workload(name, env=env), service(name)]
    return System(parse_tree(Path(), {"app.yaml": text_of(objects).encode()}))


SYSTEM = _system()


def subject(name):
    return f"Deployment/{name}"


def replicas(name, count):
    return [Repair(kind="replicas", target=subject(name), params={"count": count}, summary="", cost="")]


def _restart(pod):
    pod.status_of("main")["restartCount"] += 1


class FakeCopy:
    def __init__(self):
        self.system, self.workloads = SYSTEM, {}
        self.pods = SimpleNamespace(listeners=[], of=lambda subject: list(self._pods.get(subject, ())))
        self.isolation = SimpleNamespace(shared_processes=set())
        self.unkillable = set()
        self.capabilities = SimpleNamespace(only_by_service=set())
        self._pods, self._uids = {}, itertools.count()
        self.exits_without_callee = set()
        self.restarts_as_it_starts = set()
        self.seconds_to_exit = 0
        """How long such a caller takes to give up."""
        self.earlier_exits = {}
        """For each workload that has exited before the test's trials, its exit code."""
        self.exits = SimpleNamespace(of=self._exits_of)
        self.prober = SimpleNamespace(lease=self._lease)
        self.lease_seconds = 0
        self.failing_rebuilds = Counter()
        self.down = set(SYSTEM.workloads)
        self.waits_for_exit = []
        self.rebuilds = []
        """The workload, the start and the end of each."""

    @asynccontextmanager
    async def _lease(self, services):
        await asyncio.sleep(self.lease_seconds)
        yield None

    async def rebuild(self, workload, *, wait_for_exit=False):
        self.waits_for_exit.append(wait_for_exit)
        self.down.add(workload.subject)
        self.rebuilds.append((workload.subject, now(), now() + REBUILD_SECONDS))
        self._pods[workload.subject] = [self._new_pod(workload.subject) for _ in range(2)]
        if workload.subject in self.restarts_as_it_starts:
            self.restart(workload.subject)
        for caller in self.exits_without_callee & self._pods.keys():
            if (SYSTEM.reach([caller]) - {caller}) & self.down:
                asyncio.get_running_loop().call_later(self.seconds_to_exit, _restart, self._pods[caller][0])
        await asyncio.sleep(REBUILD_SECONDS)
        if self.failing_rebuilds[workload.subject]:
            self.failing_rebuilds[workload.subject] -= 1
            raise SeatrialError("the cluster refuses it")
        self.workloads[workload.subject] = workload
        self.down.discard(workload.subject)

    def _new_pod(self, subject):
        status = {"name": "main", "restartCount": 0, "state": {"running": {"startedAt": "now"}}}
        return WatchedPod(
            {
                "metadata": {"uid": str(next(self._uids))},
                "spec": {"shareProcessNamespace": subject in self.isolation.shared_processes},
                "status": {"containerStatuses": [status]},
            }
        )

    def restart(self, subject):
        """One of its two pods."""
        _restart(self._pods[subject][0])

    def _exits_of(self, subject, since=0):
        if since or subject not in self.earlier_exits:
            return []
        code, (pod, _) = self.earlier_exits[subject], self._pods[subject]
        return [Exit(at=0, pod=pod, container="main", is_init=False, code=code, reason="Error", seconds=1)]

    def wanted(self, subject):
        return self.workloads[subject].replicas

    def whole(self, subject):
        return subject not in self.down

    running = whole

    async def trouble(self, subject):
        return "it is down"


@dataclass
class Span:
    """When and where a trial ran. `hit` and `used` are worked out from CALLS, without the pool."""

    copy: FakeCopy
    hit: set[str]
    used: set[str]
    alone: bool
    start: float
    end: float = 0
    replicas: int = 0
    overlapped: bool = False
    """As the judge would be told."""
    restarted: frozenset[str] = frozenset()
    """Those of `used` with a pod that had restarted when it began."""
    shared: frozenset[str] = frozenset()
    """Those of `used` whose pods shared their process namespace."""

    def overlaps(self, other):
        return self.start < other.end and other.start < self.end

    def disturbs(self, other):
        return bool(self.hit & other.used or other.hit & self.used)


class FakeCluster:
    def __init__(self, copies=1, jobs=8):
        self.load_limiter, self.trial_limiter = LoadLimiter(), TrialLimiter(jobs)
        self.copies = [FakeCopy() for _ in range(copies)]
        self.slots = [CopySlot(copy, self.load_limiter, 30, lambda: False) for copy in self.copies]
        provisioner = SimpleNamespace(
            system=SYSTEM,
            load_limiter=self.load_limiter,
            slots=self.slots,
            skipped={},
            capabilities=SimpleNamespace(by_chaos_mesh=set()),
            watchdog=None,
            add_copies_for=lambda trials: None,
        )
        collector = SimpleNamespace(
            probes={},
            silent={},
            starts=SimpleNamespace(failures={}),
            unstarted=set(),
            start_seconds={},
            measured_at=1,
        )
        self.said = []
        self.starvation = StarvationMonitor(self.load_limiter, self.said.append)
        self.pool = CopyPool(provisioner, collector, self.starvation)
        self.spans = []

    @classmethod
    async def deployed(cls, **options):
        cluster = cls(**options)
        for slot in cluster.slots:
            for one in SYSTEM.workloads:
                slot.renew(one)
        await cluster.at_rest()
        return cluster

    async def at_rest(self):
        """Returns once nothing is reserved or being rebuilt, in any copy."""
        everything = set(SYSTEM.workloads)
        await waiting.until(lambda: all(slot.admits(everything, everything) for slot in self.slots))

    async def adopt(self, name, count):
        await asyncio.gather(*(slot.adopt(subject(name), replicas(name, count)) for slot in self.slots))

    async def trial(self, name, *, kind="crash", seconds=10, after=0, alone=False, spoils=False):
        """Takes the copy, then the limits, as the runner does. Gives a Span, or why it did not begin."""
        await asyncio.sleep(after)
        budget = Budget(lost_seconds=1)
        state = SteadyState(
            name="up",
            probe={"type": "tcp", "target": f"Service/{name}"},
            rate=10,
            sudden=budget,
            planned=budget,
        )
        scenario = Scenario(
            name=name,
            fault=Fault(kind=kind, target=subject(name)),
            occasion="sudden",
            steady_states=("up",),
            deadline=30,
        )
        plan = Plan(steady_states=(state,), scenarios=(scenario,))
        hit = set(map(subject, CALLS if kind == HITS_ALL else [name]))
        async with (
            self.pool.reserve_trial(plan, scenario, 0) as reserved,
            self.trial_limiter.take(alone=alone) as permit,
        ):
            if isinstance(reserved, CompletedTrial):
                return reserved.history.problems[0]
            async with self.load_limiter.take(TRIAL):
                copy = reserved.slot.copy
                span = Span(copy, hit, hit | set(map(subject, CALLS[name])), alone, now())
                span.replicas = copy.workloads[subject(name)].replicas
                pods = [(one, pod) for one in span.used for pod in copy.pods.of(one)]
                span.restarted = {one for one, pod in pods if pod.restarts}
                span.shared = {one for one, pod in pods if pod.body["spec"]["shareProcessNamespace"]}
                self.spans.append(span)
                reserved.history, reserved.injected = History(scenario=name), True
                try:
                    await asyncio.sleep(seconds)
                finally:
                    span.end = now()
            reserved.history.recovered_at, span.overlapped = seconds, permit.overlapped
            # After a trial that ended before its fault, the pool renews all that it used.
            reserved.injected = not spoils
        return span
