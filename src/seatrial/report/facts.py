"""The figures and phrases that every report shares."""

from collections.abc import Sequence
from statistics import median

from seatrial.core.finding import Finding, Repair
from seatrial.core.record import Record
from seatrial.core.verdict import Trial

EVIDENCE = {
    "lab": "Observed on the lab, a real three-node Kubernetes.",
    "cluster": "Observed on a copy in the named cluster.",
    "model": "Predicted by the model, not observed.",
    "agents": "Observed on the running agents.",
}


def plain(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def figures(trials: Sequence[Trial]) -> str:
    """The broken trials' median loss at their worst steady state, or else the held trials' worst."""
    broken = [trial for trial in trials if trial.verdict == "broken"]
    held = [trial for trial in trials if trial.verdict == "held"]
    shown, pick = (broken, median) if broken else (held, max)
    if not shown:
        return "inconclusive" if trials else "not tried"
    verdict = f"{'broke' if broken else 'held'} {len(shown)}/{len(broken) + len(held)}"
    requests = [[m for m in trial.measures.values() if not m.gauge] for trial in shown]
    if not all(requests):
        return verdict
    outage = pick(max(m.outage for m in measures) for measures in requests)
    lost = pick(max(m.lost_seconds for m in measures) for measures in requests)
    # A trial that ended before recovery saw only the start of the loss.
    bound = "≥" if any(trial.recovery_seconds is None for trial in shown) else ""
    return f"{verdict}, out {bound}{outage:.2f} s, lost {bound}{lost:.2f} s"


def before_and_after(record: Record, finding: Finding) -> tuple[str, str]:
    if not finding.scenarios:
        return "not tried", ""
    before = [trial for name in finding.scenarios for trial in record.before(name)]
    after = [trial for name in finding.scenarios for trial in record.after(name)]
    return figures(before), figures(after) if finding.status == "fixed" else ""


def describe(repair: Repair) -> str:
    return repair.summary + (" (unconfirmed on the real image)" if repair.unconfirmed else "")


def headline(record: Record) -> str:
    statuses = [finding.status for finding in record.findings]
    found = ", ".join(f"{statuses.count(s)} {s}" for s in ("fixed", "open", "suspected") if s in statuses)
    unsure = sum(trial.verdict == "inconclusive" for trial in record.trials)
    trials = count(len(record.trials), "trial") + f" ({unsure} inconclusive)" * bool(unsure)
    ending = (
        ""
        if record.state == "done"
        else f" The run did not finish: {record.error.rstrip('.') or record.state}."
    )
    return f"Findings: {found or 'none'}. {trials} in {record.seconds:.0f} s.{ending}"


def unsettled(record: Record) -> list[str]:
    """A line for each scenario that counts neither as a pass nor as a finding."""
    lines = []
    for name in record.unsettled:
        trials = record.before(name)
        if not trials:
            lines.append(f"{name}: not tried")
        elif any(trial.verdict == "broken" for trial in trials):
            lines.append(f"{name}: a break was not seen to repeat")
        else:
            lines.append(f"{name}: {trials[-1].reason if trials[-1].verdict != 'held' else 'too few trials'}")
    return lines
