"""The figures and phrases of paired trials."""

from collections import Counter
from collections.abc import Iterator, Sequence

from seatrial.core.finding import Finding
from seatrial.core.methods import rates
from seatrial.core.record import Record
from seatrial.core.verdict import JudgedTrial

LEGEND = (
    "Each count is of runs with the fault whose control was correct. *Contained* means that the guards turn "
    "the harm into an open failure: that is proven, and is no cure, so the finding stays open."
)
SCRIPTED = (
    "The language model was a script: this shows the app and the machinery, and nothing of any real model."
)
IMPACT_HEAD = [
    "Scenario",
    "Decision",
    "Pairs",
    "Drop (95%)",
    "pass^k, and the control's",
    "Added",
    "With the patch",
]


def outcomes(trials: Sequence[JudgedTrial]) -> str:
    seen = Counter(trial.pair.outcome for trial in trials if trial.pair and trial.verdict != "inconclusive")
    counts = (f"{times} {outcome.replace('-', ' ')}" for outcome, times in seen.most_common())
    return ", ".join(counts) or "inconclusive"


def impact_rows(record: Record) -> Iterator[list[str]]:
    for name, decision in record.decisions.items():
        after = outcomes(record.after(name)) if record.after(name) else ""
        if not (impact := record.impacts.get(name)):
            yield [name, decision, "0", "", "", "", after]
            continue
        low, high = impact.interval
        yield [
            name,
            decision,
            str(impact.pairs),
            f"{impact.drop:.0%} ({low:.0%} to {high:.0%})",
            f"pass^{impact.k}: {impact.pass_k:.0%}, {impact.control_pass_k:.0%}",
            f"{impact.added_seconds:+.2f} s, {impact.added_tokens:+.0f} tokens",
            after,
        ]


def guard_overhead(record: Record) -> str:
    if not (cost := record.toll):
        return ""
    runs = (
        f"The guards blocked {rates.described(cost.blocked, cost.healthy_runs, 'healthy run')}, and added "
        f"{cost.added_seconds * 1000:.1f} ms to the median one."
    )
    if not cost.tasks:
        return runs
    return (
        f"{runs} Runs of one task are alike, and by task it is "
        f"{rates.described(cost.blocked_tasks, cost.tasks, 'task')}. The interval bounds each guard's false "
        "refusals, on tasks like these only."
    )


def evidence(record: Record, finding: Finding) -> Iterator[str]:
    """The path of the first error, the tasks that the proof covered, and how to replay the break."""
    first = record.first_break(finding)
    if first and first.pair and first.pair.trace:
        yield f"In trial {first.number}: {'; '.join(first.pair.trace)}."
    proof, unseen = [], 0
    proven = finding.scenarios if finding.status == "fixed" or finding.contained else []
    for name in proven:
        seen = {trial.pair.task for trial in record.before(name) if trial.pair}
        pairs = [t.pair for t in record.after(name) if t.pair and t.verdict != "inconclusive"]
        proof += pairs
        unseen += sum(pair.task not in seen for pair in pairs)
    if proof:
        yield f"Proven by {len(proof)} trials with new seeds, {unseen} of them on tasks that were kept back."
        yield f"With the patch: {'; '.join(proof[0].trace)}."
    for name in finding.scenarios:
        if name in record.cases:
            yield f"Replay {name} offline: seatrial check PATH --replay RUN/{record.cases[name]}"
