"""Improvement: for each target the cheapest repair that is proven, and then the whole patch again."""

from collections import Counter

from seatrial.core.decide import decide, needs_quiet
from seatrial.core.finding import Attempt, Cause, Finding, variant_of
from seatrial.core.plan import Scenario
from seatrial.core.statistics import proof_size
from seatrial.core.tasks import together
from seatrial.core.verdict import Trial
from seatrial.cycle.bench import Bench
from seatrial.cycle.proof import prove

MOST_CANDIDATES = 12


async def improve(bench: Bench) -> None:
    record = bench.record
    confirmed = [finding for finding in record.findings if finding.status == "open"]
    for name in (name for finding in confirmed for name in finding.scenarios):
        verdicts = Counter(trial.verdict for trial in record.before(name))
        record.proof_sizes[name] = proof_size(verdicts["broken"], verdicts["held"])
    menders = [
        _Mender(bench, target, [finding for finding in confirmed if finding.subject == target])
        for target in dict.fromkeys(finding.subject for finding in confirmed)
    ]
    await together(mender.mend([]) for mender in menders)
    while bench.patch:
        if await _whole_patch_holds(bench, [mender for mender in menders if mender.findings]):
            record.repairs = bench.patch
            return


async def _whole_patch_holds(bench: Bench, menders: list["_Mender"]) -> bool:
    """Proves the patch as it stands, or changes it and says no. Trials of this very patch count."""
    variant = variant_of(bench.patch)
    bench.observer.say("Proving the whole patch")
    failures = await together(prove(bench, m.sizes, lambda t: t.variant == variant) for m in menders)
    if any(failures):
        await together(m.mend(against) for m, against in zip(menders, failures, strict=True) if against)
        return False

    repaired = {mender.target for mender in menders}
    others = [
        scenario
        for scenario in bench.plan.scenarios
        if scenario.fault.target not in repaired and bench.record.decisions[scenario.name] == "clear"
    ]
    still_hold = await together(_still_holds(bench, scenario, variant) for scenario in others)
    for scenario in (s for s, holds in zip(others, still_hold, strict=True) if not holds):
        # The repairs that share a steady state with it go first; failing those, any could be to blame.
        near = [mender for mender in menders if mender.steady_states & set(scenario.steady_states)]
        for mender in near or menders:
            await mender.withdraw(f"with the repair, {scenario.name} was no longer seen to hold")
        return False
    return True


async def _still_holds(bench: Bench, scenario: Scenario, variant: list[str]) -> bool:
    trials: list[Trial] = []
    while (decision := decide(trials)) == "more":
        trials.append(await bench.trial(scenario, "proof", alone=needs_quiet(trials)))
    return decision in ("clear", "unrepeated") and any(
        trial.verdict == "held" and trial.variant == variant for trial in trials
    )


class _Mender:
    """Repairs one target. `findings` are those still pursued; the adopted repairs answer them all."""

    def __init__(self, bench: Bench, target: str, findings: list[Finding]) -> None:
        self._bench = bench
        self.target = target
        self.findings = findings
        self._tried: list[list[str]] = []
        for finding in findings:
            if bench.planner.repair(target, self._causes([finding]), []) is None:
                self._leave_open(set(finding.scenarios), "there is no safe repair")

    @property
    def sizes(self) -> dict[str, int]:
        """The proof: the pursued scenarios in full, and once each those that held before."""
        record = self._bench.record
        own = (s.name for s in self._bench.plan.scenarios if s.fault.target == self.target)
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

            if not candidate or variant_of(candidate) in self._tried or len(self._tried) >= MOST_CANDIDATES:
                self._narrow(against)
                against = []
                continue
            keys = variant_of(candidate)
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
        self._bench.record.rejected.append(Attempt(repairs=self._bench.repairs(self.target), reason=reason))

    @staticmethod
    def _causes(findings: list[Finding]) -> list[Cause]:
        return [Cause(id=f.cause, text=f.explanation, advice=f.advice) for f in findings]
