"""The figures and phrases that every report shares."""

from collections.abc import Sequence
from statistics import median

from seatrial.core.finding import Finding, Repair
from seatrial.core.ranking import Group
from seatrial.core.record import Fact, Find, Record
from seatrial.core.verdict import Trial
from seatrial.report import tasks

_EVIDENCE = {
    "lab": "Observed on the lab, a real three-node Kubernetes.",
    "cluster": "Observed on a copy in the named cluster.",
    "model": "Simulated on the model, not observed.",
    "agents": "Observed on the running agents.",
}


ASSUMED = (
    "What is suspected depends on things that the manifests cannot tell, so it is not repaired and fails no "
    "check. Set the assumptions in seatrial.yaml, give --measured RUN, or take the worst with --assume worst."
)


UNMEASURED = "Not measured, since no probe sees their work; a trial shows only that their pods come back"


def plain(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def figures(trials: Sequence[Trial]) -> str:
    """The broken trials' median loss at their worst steady state, or else the held trials' worst."""
    if any(trial.pair for trial in trials):
        return tasks.outcomes(trials)
    if trials and (last := trials[-1]).verdict != "inconclusive" and not last.measures:
        # An experiment on live traffic stands alone, and its reason has its figures.
        return f"{'held' if last.verdict == 'held' else 'broke'}: {last.reason}"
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


def before_and_after(record: Record, findings: Sequence[Finding]) -> tuple[str, str]:
    before = [trial for finding in findings for trial in record.shown_by(finding)]
    fixed = (name for f in findings if f.status == "fixed" or f.contained for name in f.scenarios)
    after = [trial for name in fixed for trial in record.after(name)]
    not_run = not before and any(name in record.withheld for f in findings for name in f.scenarios)
    return "not run on users" if not_run else figures(before), figures(after) if after else ""


def how_known(record: Record) -> str:
    return "Predicted" if record.evidence == "model" else "Observed"


def figure_titles(record: Record) -> list[str]:
    return [f"{how_known(record)} {when}" for when in ("before", "after")]


def some(names: Sequence[str], most: int) -> str:
    shown = names if len(names) <= most + 1 else names[:most]
    return ", ".join(shown) + f" and {len(names) - len(shown)} more" * (len(shown) < len(names))


def has_entry_points(record: Record) -> bool:
    """Whether its trials sent requests there."""
    return record.evidence != "agents" and not record.live


def summary_head(record: Record) -> list[str]:
    entries = ["Entry points"] * has_entry_points(record)
    return ["Cause", "Status", "Where", *entries, *figure_titles(record)]


def summary_row(record: Record, group: Group) -> list[str]:
    where = some([finding.subject for finding in group.findings], 2)
    # Few calls are declared, so no loss that we can show is not the same as none.
    entry = "not known"
    if losses := group.entry_losses:
        entry = f"lose {max(losses):.2f} s" + f" ({len(losses)} of {len(group.findings)})" * (
            len(losses) < len(group.findings)
        )
    entries = [entry] * has_entry_points(record)
    return [group.cause, group.status, where, *entries, *before_and_after(record, group.findings)]


def find_row(record: Record, find: Find) -> list[str]:
    predicted = f"broke {find.breaks}/{find.draws}, lost {find.lost_seconds:.2f} s"
    observed = [figures(record.before(find.scenario))] if record.evidence != "model" else []
    return [find.scenario + " (known)" * find.known, predicted, *observed, find.plan]


def find_head(record: Record) -> list[str]:
    return ["Smallest scenario", "Predicted", *["Observed"] * (record.evidence != "model"), "Plan"]


def fact_value(fact: Fact) -> str:
    return " or ".join(
        f"{v:g}" if isinstance(v, float) else v for v in (fact.value, fact.other) if v is not None
    )


def surprises(record: Record) -> list[str]:
    """Where the model was sure, and real trials showed otherwise."""
    lines = []
    for name, predicted in record.predictions.items():
        seen = {trial.verdict for trial in record.before(name)} - {"inconclusive"}
        if predicted != "either" and seen - {predicted}:
            lines.append(f"{name}: predicted {predicted}; observed: {figures(record.before(name))}")
    for attempt in record.rejected:
        if attempt.tried and attempt.predicted == "held":
            repairs = "; ".join(repair.summary for repair in attempt.repairs)
            lines.append(
                f"{attempt.repairs[0].target}, to {repairs}: predicted to hold; observed: {attempt.reason}"
            )
    return lines


def dollars(usd: float | None) -> str:
    return "unknown" if usd is None else f"${usd:.4f}"


def spending(record: Record) -> str:
    cost, steps = record.cost, record.steps
    tokens = f"{cost.input_tokens:,} tokens in, {cost.output_tokens:,} out"
    if not record.llm:
        return f"The app's model calls: {tokens}, cost {dollars(cost.usd)}."
    with_the_app = ", with the app's own calls" * (record.evidence == "agents")
    return (
        f"{record.llm}{with_the_app}: {tokens}, cost {dollars(cost.usd)}. "
        f"{count(sum(len(step.refusals) for step in steps), 'answer')} refused; the rules took "
        f"{sum(step.taken_by == 'rules' for step in steps)} of {count(len(steps), 'step')}."
    )


def confirmation(record: Record) -> str:
    return f"Confirm it on a real Kubernetes (or with --context NAME): {record.confirm_with}"


def describe(repair: Repair) -> str:
    return repair.summary + (" (unconfirmed on the real image)" if repair.unconfirmed else "")


def evidence(record: Record) -> str:
    if record.live:
        return f"Observed on live traffic in {record.live}{', on the lab' * (record.evidence == 'lab')}."
    is_scripted = any(substitution.kind == "scripted" for substitution in record.substitutions)
    return _EVIDENCE[record.evidence] + f" {tasks.SCRIPTED}" * is_scripted


def headline(record: Record) -> str:
    statuses = [finding.standing for finding in record.findings]
    found = ", ".join(
        f"{statuses.count(s)} {s}"
        for s in ("fixed", "contained", "open", "accepted", "suspected")
        if s in statuses
    )
    unsure = sum(trial.verdict == "inconclusive" for trial in record.trials)
    trials = count(len(record.trials), "trial") + f" ({unsure} inconclusive)" * bool(unsure)
    ending = (
        ""
        if record.state == "done"
        else f" The run did not finish: {record.error.rstrip('.') or record.state}."
    )
    ending += f" {count(len(record.skipped), 'workload')} could not be started." * bool(record.skipped)
    ending += f" {count(len(record.withheld), 'scenario')} not run on users." * bool(record.withheld)
    ending += f" This is shard {record.shard}." * bool(record.shard)
    lead = "Predicted findings" if record.evidence == "model" else "Findings"
    return f"{lead}: {found or 'none'}. {trials} in {record.seconds:.{int(record.seconds < 10)}f} s.{ending}"


def withheld(record: Record) -> list[str]:
    return [f"{name}: {why.reason}" for name, why in record.withheld.items()]


def lost_shards(record: Record) -> list[str]:
    return [f"Shard {shard} did not finish: {why}" for shard, why in record.lost_shards.items()]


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
