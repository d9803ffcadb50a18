"""The search for one target's cheapest repair that is proven."""

from collections import Counter

from seatrial.core.finding import Attempt, Cause, Finding, keys_of
from seatrial.core.statistics import proof_size
from seatrial.core.verdict import Prediction, Trial
from seatrial.cycle.bench import Bench
from seatrial.cycle.forecast import screen
from seatrial.cycle.proof import prove

MOST_CANDIDATES = 12


class Mender:
    """Repairs one target. `findings` are those still pursued; the adopted repairs answer them all."""

    def __init__(self, bench: Bench, target: str, findings: list[Finding]) -> None:
        self._bench = bench
        self.target = target
        self.findings = findings
        self._tried: list[list[str]] = []
        self._predicted: Prediction | None = None
        for name in (name for finding in findings for name in finding.scenarios):
            verdicts = Counter(trial.verdict for trial in bench.record.before(name))
            bench.record.proof_sizes[name] = proof_size(verdicts["broken"], verdicts["held"])
        for finding in findings:
            if bench.planner.repair(target, self._causes([finding]), []) is None:
                self._leave_open(set(finding.scenarios), "there is no safe repair")

    @property
    def sizes(self) -> dict[str, int]:
        """The proof: the pursued scenarios in full, and once each those that held before."""
        record = self._bench.record
        own = (scenario.name for scenario in self._bench.plan.by_target[self.target])
        held = {name: 1 for name in own if record.decisions[name] == "clear"}
        return held | {name: record.proof_sizes[name] for f in self.findings for name in f.scenarios}

    @property
    def steady_states(self) -> set[str]:
        return {state for name in self.sizes for state in self._bench.plan.scenario(name).steady_states}

    async def mend(self, against: list[Trial]) -> None:
        """Escalates until a candidate is proven or none is left. `against` rejects the present one."""
        bench = self._bench
        while self.findings:
            if not against:
                candidate = bench.planner.repair(self.target, self._causes(self.findings), [])
            else:
                reason = f"{against[0].scenario}: {against[0].reason}"
                if against[0].verdict != "broken":
                    return await self.withdraw(f"the proof was inconclusive ({reason})")
                self._reject(reason)
                candidate = bench.planner.repair(
                    self.target, bench.causes(against), bench.repairs(self.target)
                )

            if not candidate or keys_of(candidate) in self._tried or len(self._tried) >= MOST_CANDIDATES:
                self._narrow(against)
                against = []
                continue
            candidate, self._predicted = screen(bench, self.target, list(self.sizes), candidate, self._tried)
            keys = keys_of(candidate)
            self._tried.append(keys)
            bench.observer.say(f"{self.target}: trying {'; '.join(r.summary for r in candidate)}")
            await bench.adopt(self.target, candidate)
            against = await prove(bench, self.sizes, lambda t, keys=keys: t.repairs == keys)  # type: ignore[misc]
            if not against:
                return None
        return await bench.adopt(self.target, [])

    async def withdraw(self, reason: str) -> None:
        self._reject(reason)
        self._leave_open(set(self.sizes), reason)
        await self._bench.adopt(self.target, [])

    def _narrow(self, against: list[Trial]) -> None:
        """Gives up the findings that no repair helped, so that the others can start afresh."""
        advice = "".join(f" {cause.text} {cause.advice}" for cause in self._bench.causes(against))
        stuck = {trial.scenario for trial in against}
        if not any(stuck & set(finding.scenarios) for finding in self.findings):
            stuck = set(self.sizes)
        self._leave_open(stuck, f"no repair held.{advice}".removesuffix("."))
        self._tried.clear()

    def _leave_open(self, scenarios: set[str], reason: str) -> None:
        for finding in self.findings:
            if scenarios & set(finding.scenarios):
                finding.why_open = reason
        self.findings = [finding for finding in self.findings if not finding.why_open]

    def _reject(self, reason: str) -> None:
        attempt = Attempt(repairs=self._bench.repairs(self.target), reason=reason, predicted=self._predicted)
        self._bench.record.rejected.append(attempt)

    @staticmethod
    def _causes(findings: list[Finding]) -> list[Cause]:
        return [Cause(id=f.cause, text=f.explanation, advice=f.advice) for f in findings]
