"""One trial's verdict, from its history and the plan alone."""

from collections.abc import Iterator
from dataclasses import dataclass

from seatrial.core.history import History, Sample
from seatrial.core.plan import Budget, Plan, Scenario, SteadyState
from seatrial.core.statistics import failure_runs, longest_outage, longest_silence, percentile, stalls
from seatrial.core.verdict import Judgement, Measure, Verdict

CONTROL_LOSS = 0.02
"""The share of a control's samples that may fail; one stray failure always may."""
KEEPING_UP = 0.9
SILENCE = 0.5
"""Seconds that a probe may send nothing, beyond its own interval. An outage could hide in more."""
STRAIN = {True: 0.12, False: 1.0}
"""Seconds of a probe's lateness near its failures that put a loss in doubt, by whether trials overlapped."""
NEAR = 3.0
ROUNDING = 1e-9


@dataclass(frozen=True)
class _Series:
    """One steady state's samples in order of sending, either side of the fault."""

    state: SteadyState
    budget: Budget
    control: list[Sample]
    trial: list[Sample]

    @property
    def failed(self) -> int:
        return sum(not sample.ok for sample in self.trial)

    @property
    def control_failed(self) -> int:
        return sum(not sample.ok for sample in self.control)

    @property
    def expected_failures(self) -> float:
        """What the control would have lost over a window as long as the trial's."""
        return self.control_failed * len(self.trial) / len(self.control) if self.control else 0.0

    def too_many(self, failures: float) -> bool:
        limit = self.budget.lost_seconds
        if limit is None:
            return False
        return failures > max(limit * self.state.rate, self.budget.min_requests) + ROUNDING

    def measure(self) -> Measure:
        gauge = self.state.at_least is not None
        latencies = [sample.value for sample in self.trial if sample.ok and not gauge]
        return Measure(
            gauge=gauge,
            samples=len(self.trial),
            failed=self.failed,
            outage=round(longest_outage(self.trial, self.state.rate), 3),
            lost_seconds=round(max(self.failed - self.expected_failures, 0) / self.state.rate, 3),
            latency_p50=percentile(latencies, 0.5),
            latency_p99=percentile(latencies, 0.99),
        )


def judge(history: History, plan: Plan) -> Judgement:
    scenario = plan.scenario(history.scenario)
    series = [_split(history, scenario, state) for state in plan.states_of(scenario)]
    measures = {one.state.name: one.measure() for one in series if one.trial}
    recovery = None if history.recovered_at is None else round(history.recovered_at - history.injected_at, 3)

    # The order matters: a loss means nothing without evidence, and a pass needs more than no loss.
    rulings: list[tuple[Verdict, Iterator[str]]] = [
        ("inconclusive", _missing_evidence(history, scenario, series)),
        ("inconclusive", _strain(history, scenario, series)),
        ("broken", _breaches(history, scenario, series)),
        ("inconclusive", _doubts(history, series)),
        ("held", iter(["every steady state stayed within its budget"])),
    ]
    verdict, reason = next((verdict, reason) for verdict, reasons in rulings for reason in reasons)
    return Judgement(
        verdict=verdict, landed=history.landed, reason=reason, measures=measures, recovery_seconds=recovery
    )


def is_settled(history: History, plan: Plan) -> bool:
    """Whether a trial under way can no longer hold, so that it may end."""
    scenario = plan.scenario(history.scenario)
    series = [_split(history, scenario, state) for state in plan.states_of(scenario)]
    return any(_bad_controls(scenario, series)) or (
        history.landed and any(_breaches(history, scenario, series))
    )


def _split(history: History, scenario: Scenario, state: SteadyState) -> _Series:
    samples = sorted(history.samples.get(state.name, []))
    if state.at_least is not None:
        samples = [s._replace(ok=s.ok and s.value >= state.at_least) for s in samples]
    has_control = scenario.occasion != "start"
    return _Series(
        state,
        state.budget(scenario.occasion),
        control=[s for s in samples if has_control and history.control_from <= s.at < history.injected_at],
        trial=[s for s in samples if history.injected_at <= s.at <= history.ended_at],
    )


def _bad_controls(scenario: Scenario, series: list[_Series]) -> Iterator[str]:
    for one in series:
        if scenario.occasion != "start" and not one.control:
            yield f"the probe of {one.state.name} gave no control samples"
        if one.control_failed > max(1, CONTROL_LOSS * len(one.control)) or (
            one.control and one.control_failed == len(one.control)
        ):
            yield (
                f"the control was unhealthy: {one.control_failed} of {len(one.control)} samples "
                f"of {one.state.name} failed before the fault"
            )


def _missing_evidence(history: History, scenario: Scenario, series: list[_Series]) -> Iterator[str]:
    yield from history.problems
    yield from _bad_controls(scenario, series)
    if not history.landed:
        why = "".join(f": {event.text}" for event in history.happened("missed")[:1])
        yield f"the fault was not seen to land{why}"
    for one in series:
        due = (history.ended_at - history.injected_at) * one.state.rate
        silence = longest_silence(one.trial, history.injected_at, history.ended_at)
        behind = len(one.trial) < KEEPING_UP * due - 1 or silence > SILENCE + 1 / one.state.rate
        # Where no loss is limited, there is none for a gap to hide.
        limited = one.budget.outage is not None or one.budget.lost_seconds is not None
        if not one.trial or (behind and limited):
            yield (
                f"the probe of {one.state.name} fell behind: {len(one.trial)} of {due:.0f} samples, "
                f"with a gap of {silence:.1f} s"
            )
    if history.overlapped:
        for name, samples in history.witnesses.items():
            if any(len(run) > 1 for run in failure_runs(sorted(samples))):
                yield f"{name} failed, though none of the overlapping faults was thought to reach it"


def _strain(history: History, scenario: Scenario, series: list[_Series]) -> Iterator[str]:
    """A starved machine fails requests of its own accord. That cannot fake a pass, but it can a break."""
    for one in series:
        failures = [sample.at for sample in one.trial if not sample.ok]
        lateness = stalls(one.trial, one.state.rate)
        late = sum(by for at, by in lateness if any(abs(at - failure) < NEAR for failure in failures))
        if late > STRAIN[history.overlapped] and any(_breaches(history, scenario, series)):
            yield f"the probe of {one.state.name} fell behind by {late:.2f} s around the failed requests"


def _breaches(history: History, scenario: Scenario, series: list[_Series]) -> Iterator[str]:
    for one in series:
        name, budget, measure = one.state.name, one.budget, one.measure()
        if budget.outage is not None and measure.outage > budget.outage and one.failed > budget.min_requests:
            yield f"{name} was out for {measure.outage:.2f} s; the budget is {budget.outage:g} s"
        if one.too_many(one.failed - one.expected_failures):
            yield f"{name} lost {measure.lost_seconds:.2f} s; the budget is {budget.lost_seconds:g} s"
    waited_until = history.ended_at if history.recovered_at is None else history.recovered_at
    if waited_until - history.injected_at > scenario.deadline:
        yield f"{scenario.fault.target} was not whole again within {scenario.deadline:g} s"


def _doubts(history: History, series: list[_Series]) -> Iterator[str]:
    if history.recovered_at is None:
        yield "the trial ended before the system recovered"
    for one in series:
        # One stray failure in a short control must not excuse a real loss in a long trial.
        if one.too_many(one.failed - min(one.control_failed, one.expected_failures)):
            yield f"the loss at {one.state.name} cannot be told from the control's"
        if not any(sample.ok for sample in one.trial[-3:]):
            yield f"{one.state.name} was still failing when the trial ended"
