"""Predicts a real run's trials on the simulator, using whatever that run has measured so far."""

from collections.abc import Callable, Sequence

from seatrial.core.errors import InputError
from seatrial.core.finding import Repair
from seatrial.core.history import History
from seatrial.core.plan import Plan, Scenario
from seatrial.core.record import Fact
from seatrial.kube.planning.program_checks import WITHOUT_OPTIONAL
from seatrial.kube.settings import Settings
from seatrial.kube.simulator.pair import SimulatorPair
from seatrial.kube.simulator.trial import simulate
from seatrial.kube.system.graph import System

DRAWS = 4
"""For each set of assumptions."""


class Forecast:
    def __init__(self, system: System, settings: Settings, known: Callable[[], list[Fact]]) -> None:
        self._system, self._settings, self._known = system, settings, known
        self._made: tuple[list[Fact], SimulatorPair] | None = None

    def __call__(self, plan: Plan, scenario: Scenario, repairs: Sequence[Repair]) -> list[History]:
        # The simulator takes every call to be needed, so it would only predict that assumption.
        if any(name.endswith(WITHOUT_OPTIONAL) for name in scenario.steady_states):
            return []
        workload, known = self._system.find(scenario.fault.target), self._known()
        try:
            if self._made is None or self._made[0] != known:
                self._made = (known, SimulatorPair(self._system, self._settings, known, plan.seed))
            simulators = self._made[1]
            if workload:
                simulators.adopt(workload.subject, repairs)
        except InputError:
            # Only the cluster may refuse manifests and repairs, so the simulator just makes no prediction.
            return []
        histories = [
            simulate(s, plan, scenario, n) for s in (simulators.best, simulators.worst) for n in range(DRAWS)
        ]
        if workload and repairs:
            simulators.adopt(workload.subject, [])
        return histories
