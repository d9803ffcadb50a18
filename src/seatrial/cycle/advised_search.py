"""The search for one target's repair, when a language model or a coding agent proposes repairs too."""

from typing import Any

from seatrial.core.finding import Finding, Repair, each_once, keys_of
from seatrial.cycle.capabilities import VetsRepairs
from seatrial.cycle.combining import added_to
from seatrial.cycle.corrections import cause_of
from seatrial.cycle.proof import holds_throughout
from seatrial.cycle.protocols import Adviser
from seatrial.cycle.pruning import mark_unproven
from seatrial.cycle.repair_search import RepairSearch
from seatrial.cycle.runner import TrialRunner

MOST_ADVISED = 3


class AdvisedSearch(RepairSearch):
    """The adviser is asked before the rules, if it goes first, and about what they leave open."""

    def __init__(
        self, runner: TrialRunner, target: str, findings: list[Finding], adviser: Adviser[Any]
    ) -> None:
        super().__init__(runner, target, findings)
        self._adviser = adviser

    async def _search(self, given: list[Finding]) -> None:
        is_first = self._adviser.repairs_first
        # A bug in a program has nothing to do with the other findings, so it gets a repair of its own.
        is_apart = is_first and isinstance(self._runner.components.environment, VetsRepairs)
        if is_apart:
            self._leave_unanswered(given)
        asked_first = list(self.findings) if is_first else []
        if not (asked_first and await self._replace_by_advice()):
            self._tried.clear()
            if not is_apart:
                self._leave_unanswered(given)
            await self._follow_rules()
        left = [finding for finding in given if finding.why_open and finding not in asked_first]
        for findings in _sharing_scenarios(left) if is_first else ([finding] for finding in left):
            if not (is_first and await self._is_mended_already(findings)):
                await self._add_advice(findings)

    async def _replace_by_advice(self) -> bool:
        """Asks for one repair of all the findings that are pursued. Gives whether one was proven."""
        for _ in range(MOST_ADVISED):
            if not (candidate := await self._adviser.repair(self._runner.baseline, self.findings)):
                break
            if await self._attempt(self._with_corrections(candidate)) is None:
                self._asked_about += map(cause_of, self.findings)
                await self._prune()
                await self._mark_unproven(self._corrections, self.findings)
                return True
        return False

    async def _is_mended_already(self, findings: list[Finding]) -> bool:
        """Whether an edit that was made for other findings mends these too, as a timeout often does."""
        runner, standing = self._runner, self._runner.repairs(self.target)
        sizes = {name: runner.record.proof_sizes[name] for f in findings for name in f.scenarios}
        keys, is_edited = keys_of(standing), any(repair.is_free_edit for repair in standing)
        if not (is_edited and await holds_throughout(runner, sizes, lambda trial: trial.repairs == keys)):
            return False
        self._take_up(findings)
        return True

    def _take_up(self, findings: list[Finding]) -> None:
        self.findings += [finding for finding in findings if finding not in self.findings]
        for finding in findings:
            finding.why_open = ""

    async def _add_advice(self, findings: list[Finding]) -> None:
        """Asks for repairs of findings that are open, on top of those that the target carries."""
        runner, others = self._runner, self.findings
        standing = runner.repairs(self.target)
        self.findings = [*others, *findings]
        for _ in range(MOST_ADVISED):
            if not (more := await self._adviser.repair(runner.baseline, findings)):
                break
            proposal = added_to(standing, more) if self._adviser.repairs_first else each_once(standing + more)
            against = await self._attempt(proposal, standing)
            if against is None or await self._prove_containment(against) is None:
                self._take_up(findings)
                await self._mark_unproven(standing, findings)
                return
            await runner.adopt(self.target, standing)
            for finding in findings if self._adviser.repairs_first else ():
                finding.why_open = "no proposed repair held"
        self.findings = others

    async def _mark_unproven(self, standing: list[Repair], findings: list[Finding]) -> None:
        scenarios = list(dict.fromkeys(name for finding in findings for name in finding.scenarios))
        await mark_unproven(self._runner, self.target, standing, scenarios)


def _sharing_scenarios(findings: list[Finding]) -> list[list[Finding]]:
    """A scenario holds only once all its findings are mended, so those go together."""
    groups: list[list[Finding]] = []
    for finding in findings:
        joined = [group for group in groups if any(set(f.scenarios) & set(finding.scenarios) for f in group)]
        groups = [group for group in groups if group not in joined]
        groups.append([*(other for group in joined for other in group), finding])
    return groups
