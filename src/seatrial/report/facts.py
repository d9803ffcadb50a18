"""The figures and phrases that every report shares."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

from seatrial.core import baseline
from seatrial.core.comparison import is_from_the_files
from seatrial.core.finding import Attempt, Finding, Repair
from seatrial.core.ranking import FindingGroup
from seatrial.core.record import Footprint, Record
from seatrial.core.verdict import JudgedTrial
from seatrial.report import fixes, tasks
from seatrial.report.scenarios import unconfirmed_breaks

_EVIDENCE = {
    "lab": "Observed on the lab, a real three-node Kubernetes.",
    "cluster": "Observed on a copy in the named cluster.",
    "model": "Simulated, not observed.",
    "agents": "Observed on the running agents.",
}


ASSUMED = (
    "What is suspected depends on things that the manifests cannot tell, so it is not repaired and fails no "
    "check. Set the assumptions in seatrial.yaml, give --measured RUN, or take the worst with --assume worst."
)


UNMEASURED = "Not measured, since no probe sees their work; a trial shows only that their pods come back"


def printable(text: str) -> str:
    """Keeps its lines and their indentation, and nothing that a terminal would obey or XML refuse."""
    return text if text.isprintable() else "".join(c if c.isprintable() or c in "\n\t" else " " for c in text)


def plain(text: str) -> str:
    """As one line."""
    return " ".join(printable(text).split())


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].removesuffix('.')}."


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


class Loss(NamedTuple):
    outage: float
    lost_seconds: float
    at_least: bool
    """A trial that ended before recovery saw only the start of the loss."""


def _broken_or_held(trials: Sequence[JudgedTrial]) -> list[JudgedTrial]:
    return [t for t in trials if t.verdict == "broken"] or [t for t in trials if t.verdict == "held"]


def tally(trials: Sequence[JudgedTrial]) -> str:
    shown, conclusive = _broken_or_held(trials), sum(trial.verdict != "inconclusive" for trial in trials)
    return f"{'held' if shown[0].verdict == 'held' else 'broke'} {len(shown)}/{conclusive}" if shown else ""


def loss(trials: Sequence[JudgedTrial]) -> Loss | None:
    """The broken trials' median at their worst steady state, or else the held trials' worst.

    If some broken trials saw the whole outage, only those count.
    """
    shown = _broken_or_held(trials)
    if shown and shown[0].verdict == "broken":
        shown = [trial for trial in shown if trial.recovery_seconds is not None] or shown
    requests = [[m for m in trial.measures.values() if not m.gauge] for trial in shown]
    if not (shown and all(requests)):
        return None
    pick = max if shown[0].verdict == "held" else median
    return Loss(
        pick([max(m.outage for m in measures) for measures in requests]),
        pick([max(m.lost_seconds for m in measures) for measures in requests]),
        any(trial.recovery_seconds is None for trial in shown),
    )


def figures(trials: Sequence[JudgedTrial]) -> str:
    if any(trial.pair for trial in trials):
        return tasks.outcomes(trials)
    if trials and (last := trials[-1]).verdict != "inconclusive" and not last.measures:
        # An experiment on live traffic stands alone, and its reason has its figures.
        return f"{'held' if last.verdict == 'held' else 'broke'}: {last.reason}"
    if not (counted := tally(trials)):
        return "inconclusive" if trials else "not tried"
    if not (seen := loss(trials)):
        return counted
    bound = "≥" if seen.at_least else ""
    return f"{counted}, out {bound}{seen.outage:.2f} s, lost {bound}{seen.lost_seconds:.2f} s"


def repairs_for(record: Record, finding: Finding) -> list[Repair]:
    """The finding's correction, or else all the repairs of its target. Empty if it was not repaired."""
    if finding.status != "fixed" and not finding.contained:
        return []
    key = finding.key
    return [repair for repair in record.repairs if repair.corrects == key] or record.repairs_of(
        finding.target
    )


def trials_of(record: Record, findings: Sequence[Finding]) -> tuple[list[JudgedTrial], list[JudgedTrial]]:
    """The trials that showed the findings, and the trials that proved their repair."""
    before: list[JudgedTrial] = []
    proven: list[str] = []
    for finding in findings:
        # A trial that held says nothing against what is certain.
        if not finding.certain or record.first_break(finding):
            before += record.shown_by(finding)
        if finding.status == "fixed" or finding.contained:
            of_target = (name for name in record.decisions if name.startswith(f"{finding.target} "))
            proven += finding.scenarios or of_target
    return before, [trial for name in proven for trial in record.after(name)]


def without_trials(findings: Sequence[Finding]) -> str:
    """How these are known, when no trial broke for them."""
    if all(map(is_from_the_files, findings)):
        return "certain from the files"
    if all(finding.seen_in for finding in findings):
        return "seen during trials"
    if all(finding.certain for finding in findings):
        return "fails with no fault"
    return "suspected from the files" if all(finding.from_files for finding in findings) else "not tried"


def before_and_after(record: Record, findings: Sequence[Finding]) -> tuple[str, str]:
    before, after = trials_of(record, findings)
    if before:
        shown = figures(before)
    elif any(name in record.withheld for finding in findings for name in finding.scenarios):
        shown = "not run on users"
    else:
        shown = without_trials(findings)
    return shown, figures(after) if after else ""


def grounds(record: Record, finding: Finding) -> str:
    """How it is known, as a sentence."""
    before, _ = before_and_after(record, [finding])
    if before == "not tried":
        return "Read from the files, and not tried."
    if (finding.certain or finding.from_files) and not trials_of(record, [finding])[0]:
        return sentence(before)
    return f"{how_known(record)}: {before}."


def written_at(record: Record, finding: Finding) -> tuple[str, int]:
    """The file and line of its subject; failing that, of the workload that showed it."""
    if finding.file:
        return finding.file, finding.line
    for subject in (finding.subject, finding.target):
        for part in record.workloads:
            if part.subject == subject:
                return part.file, part.line
    return "", 0


def how_known(record: Record) -> str:
    return "Predicted" if record.evidence == "model" else "Observed"


def figure_titles(record: Record) -> list[str]:
    if record.proof:
        return [f"{how_known(record)} with the fix"]
    return [f"{how_known(record)} {when}" for when in ("before", "after")]


def figure_cells(record: Record, findings: Sequence[Finding]) -> list[str]:
    """What stands under `figure_titles`."""
    return list(before_and_after(record, findings)[: len(figure_titles(record))])


def some(names: Sequence[str], most: int) -> str:
    """Lists the first `most` names and counts the rest. A single extra name is listed too."""
    if len(names) <= most + 1:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most} more"


def has_entry_points(record: Record) -> bool:
    """Whether its trials sent requests there."""
    return record.evidence != "agents" and not record.live


def summary_head(record: Record) -> list[str]:
    entries = ["Entry points"] if has_entry_points(record) else []
    return ["Cause", "Status", "Where", *entries, *figure_titles(record)]


def summary_row(record: Record, group: FindingGroup) -> list[str]:
    where = some([finding.subject for finding in group.findings], 2)
    # Few calls are declared. So an entry point may lose requests even though no trial showed it.
    entry = "not known"
    if losses := group.entry_losses:
        entry = f"lose {max(losses):.2f} s"
        if len(losses) < len(group.findings):
            entry += f" ({len(losses)} of {len(group.findings)})"
    entries = [entry] if has_entry_points(record) else []
    return [group.cause, group.status, where, *entries, *figure_cells(record, group.findings)]


def surprises(record: Record) -> list[str]:
    """Where the simulator was sure, and real trials showed otherwise."""
    lines = []
    for name, predicted in record.predictions.items():
        seen = {trial.verdict for trial in record.before(name)} - {"inconclusive"}
        if predicted != "either" and seen - {predicted}:
            lines.append(f"{name}: predicted {predicted}; observed: {figures(record.before(name))}")
    for attempt in record.rejected:
        if attempt.tried and attempt.predicted == "held" and not attempt.was_inconclusive:
            repairs = "; ".join(repair.summary for repair in attempt.repairs)
            lines.append(
                f"{attempt.repairs[0].target}, to {repairs}: predicted to hold; observed: {attempt.reason}"
            )
    return lines


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


def dollars(usd: float | None) -> str:
    return "unknown" if usd is None else f"${usd:.4f}"


def spending(record: Record) -> str:
    cost, steps = record.cost, record.steps
    tokens = f"{cost.input_tokens:,} tokens in, {cost.output_tokens:,} out"
    if not record.llm:
        return f"The app's model calls: {tokens}, cost {dollars(cost.usd)}."
    with_the_app = ", with the app's own calls" if record.evidence == "agents" else ""
    return (
        f"{record.llm}{with_the_app}: {tokens}, cost {dollars(cost.usd)}. "
        f"{count(sum(len(step.refusals) for step in steps), 'answer')} refused; the rules took "
        f"{sum(step.taken_by == 'rules' for step in steps)} of {count(len(steps), 'step')}."
    )


def confirmation(record: Record) -> str:
    return f"Confirm it on a real Kubernetes (or with --context NAME): {record.confirm_with}"


def describe(repair: Repair) -> str:
    unconfirmed = " (unconfirmed on the real image)" if repair.unconfirmed else ""
    unproven = " (not proven: no trial needed this edit, so review it)" if repair.unproven else ""
    return repair.summary + unconfirmed + unproven


def where_to_apply(record: Record) -> str:
    """The folder in which the patch applies."""
    if not record.patch_folder:
        return "the folder that was tried"
    return posixpath.normpath(posixpath.join(record.root, record.patch_folder))


def partly_mended(attempt: Attempt) -> str:
    return f"It did mend: {'; '.join(attempt.mended)}." if attempt.mended else ""


def footprint(added: Footprint) -> str:
    pods = "+1 pod" if added.pods == 1 else f"{added.pods:+} pods"
    return f"{pods}, {added.cpu * 1000:+.0f}m CPU, {added.memory / 2**20:+.0f}Mi memory"


def repeat_command(record: Record, finding: Finding, folder: Path) -> str:
    if not (record.repeat_with and finding.scenarios):
        return record.repeat_with if finding.certain else ""
    if cases := [record.cases[name] for name in finding.scenarios if name in record.cases]:
        return f"{record.repeat_with} {shlex.join(['--replay', str(folder / cases[0])])}"
    words = ["--plan", str(folder / "plan.yaml"), "--only", finding.target]
    if finding.assumed:
        words += ["--assume", "worst"]
    return f"{record.repeat_with} {shlex.join(words)}"


def left_the_baseline(record: Record) -> list[str]:
    return [f"{known.subject} {known.cause}" for known in baseline.mended(record)]


def evidence(record: Record) -> str:
    if record.live:
        on_the_lab = ", on the lab" if record.evidence == "lab" else ""
        return f"Observed on live traffic in {record.live}{on_the_lab}."
    if any(substitution.kind == "scripted" for substitution in record.substitutions):
        return f"{_EVIDENCE[record.evidence]} {tasks.SCRIPTED}"
    return _EVIDENCE[record.evidence]


def headline(record: Record) -> str:
    statuses = [finding.standing for finding in record.findings]
    found = ", ".join(
        f"{statuses.count(s)} {s}"
        for s in ("fixed", "contained", "open", "known", "accepted", "suspected")
        if s in statuses
    )
    unsure = sum(trial.verdict == "inconclusive" for trial in record.trials)
    trials = count(len(record.trials), "trial")
    if unsure:
        trials += f" ({unsure} inconclusive)"
    ending = ""
    if record.state != "done":
        ending += f" The run did not finish: {record.error.rstrip('.') or record.state}."
    if record.gaps:
        ending += f" Not tried: {some(list(record.gaps), 2)}."
    if record.withheld:
        ending += f" {count(len(record.withheld), 'scenario')} not run on users."
    if record.shard:
        ending += f" This is shard {record.shard}."
    decimals = 1 if record.seconds < 10 else 0
    if record.proof:
        return f"{fixes.verdict(record, record.proof)}. {trials} in {record.seconds:.{decimals}f} s.{ending}"
    lead = "Predicted findings" if record.evidence == "model" else "Findings"
    return f"{lead}: {found or 'none'}. {trials} in {record.seconds:.{decimals}f} s.{ending}"


def experiments(record: Record) -> list[str]:
    """The experiments on live traffic that held, each with its effect."""
    return [f"Held: {trial.scenario}: {trial.reason}" for trial in record.trials if trial.verdict == "held"]


def skipped(record: Record) -> list[str]:
    """Only what keeps the run from passing."""
    return [f"{subject}: {why}" for subject, why in record.gaps.items()]


def withheld(record: Record) -> list[str]:
    return [f"{name}: {why.reason}" for name, why in record.withheld.items()]


def lost_shards(record: Record) -> list[str]:
    return [f"Shard {shard} did not finish: {why}" for shard, why in record.lost_shards.items()]


def unsettled(record: Record) -> list[str]:
    """A line for each scenario that counts neither as a pass nor as a finding."""
    if record.proof:
        return record.proof.unsettled
    lines = []
    for name in record.unsettled:
        trials = record.before(name)
        if not trials:
            lines.append(f"{name}: not tried")
        elif any(trial.verdict == "broken" for trial in trials):
            lines.append(f"{name}: {unconfirmed_breaks(record, name)}")
        else:
            lines.append(f"{name}: {trials[-1].reason if trials[-1].verdict != 'held' else 'too few trials'}")
    return lines


def verdict(record: Record) -> str:
    """The whole run, in a few words."""
    confirmed = [finding for finding in record.findings if finding.status != "suspected"]
    fixed, new = sum(f.status == "fixed" for f in confirmed), sum(f.fails_a_check for f in confirmed)
    if record.state == "running":
        return f"Running, with {count(len(record.trials), 'trial')} so far"
    if record.proof:
        return fixes.verdict(record, record.proof)
    if new or fixed:
        is_prediction = record.evidence == "model" and not all(finding.certain for finding in confirmed)
        what = "predicted" if is_prediction else "found"
        number = new if record.baseline and not fixed else len(confirmed)
        noun = "weakness" if number == 1 else "weaknesses"
        if number < len(confirmed):
            noun = f"new {noun}"
        weaknesses = f"{number} {noun} {what}"
        return f"{weaknesses}, {fixed} fixed" if record.command == "run" else weaknesses
    if record.gaps and record.state == "done" and not record.unsettled:
        return f"Inconclusive: {count(len(record.gaps), 'object')} not tried"
    if record.exit_status:
        return "Inconclusive"
    if confirmed:
        return "Nothing new broke"
    if not record.trials:
        return "Nothing was tried"
    held = "Everything that was tried held"
    if record.evidence == "model":
        held = f"Everything{' that was tried' if record.skipped else ''} is predicted to hold"
    suspected = sum(bool(finding.scenarios) for finding in record.findings)
    return f"Nothing confirmed, {suspected} suspected" if suspected else held


def how_to_deploy(patch: str) -> str:
    """Warns if the patch adds a kustomization. Whoever deploys as before would not get its repairs."""
    added = re.search(r"(?m)^--- /dev/null\n\+\+\+ b/(.*kustomization\.yaml)", patch)
    return (
        f"The patch adds {added[1]}. Its repairs apply only if you deploy through that file." if added else ""
    )
