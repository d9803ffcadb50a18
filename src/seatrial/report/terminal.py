"""The closing table, and the survey, in the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from seatrial.core.comparison import Comparison
from seatrial.core.fix_proof import FixProof
from seatrial.core.preview import Preview
from seatrial.core.ranking import group_findings
from seatrial.core.record import Record, Survey
from seatrial.report import changes, facts, fixes, remedies, tables, tasks, untried

COLOURS = {"fixed": "green", "open": "red", "suspected": "yellow", "held": "green", "broken": "red"}
COLOURS |= {"contained": "yellow", "accepted": "yellow", "known": "yellow"}
MOST_LINES = 10
MOST_ADVICE = 30


def say(console: Console, text: str, style: str = "") -> None:
    console.print(Text(facts.plain(text), style), soft_wrap=True)


def show_text(console: Console, text: str) -> None:
    for line in text.splitlines():
        console.print(Text(facts.printable(line)), soft_wrap=True)


def show_table(console: Console, head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    if not console.is_terminal:
        for first, *rest in rows:
            cells = (f"{title.lower()}: {cell}" for title, cell in zip(head[1:], rest, strict=True) if cell)
            say(console, "; ".join([first, *cells]))
        return
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for title in head:
        table.add_column(title, overflow="fold")
    for row in rows:
        table.add_row(*(Text(facts.plain(cell), COLOURS.get(cell, "")) for cell in row))
    console.print(table)


def _lines(console: Console, lines: Sequence[str], style: str = "", most: int = MOST_LINES) -> None:
    for line in lines[:most]:
        say(console, line, style)
    if len(lines) > most:
        say(console, f"... and {len(lines) - most} more, in the report.", style)


def _grouped(console: Console, lead: str, said: Iterable[tuple[str, str]]) -> None:
    """One line for all the subjects of which the same is said."""
    subjects: dict[str, list[str]] = {}
    for subject, text in dict.fromkeys(said):
        subjects.setdefault(text, []).append(subject)
    _lines(
        console,
        [f"{lead} {facts.some(names, 3)}: {text}" for text, names in subjects.items()],
        most=MOST_ADVICE,
    )


def _findings(console: Console, record: Record) -> None:
    """The table has three columns, so that it fits a terminal 80 characters wide."""
    table = Table("Cause", "Where", facts.how_known(record), box=box.SIMPLE_HEAD, pad_edge=False, leading=1)
    table.columns[0].no_wrap, table.columns[1].overflow = True, "fold"
    for group in group_findings(record):
        cause, status, where, *entries, before, after = map(facts.plain, facts.summary_row(record, group))
        figures = [f"before: {before}"]
        if after:
            figures.append(f"after: {after}")
        figures += [f"entry points: {entry}" for entry in entries]
        if not console.is_terminal:
            say(console, f"{cause} ({status}) in {where}; {'; '.join(figures)}")
            continue
        head = Text.assemble(f"{cause}\n", (status, COLOURS[status]))
        table.add_row(
            head, Text(where.replace(", ", "\n").replace(" and ", "\nand ")), Text("\n".join(figures))
        )
    if console.is_terminal:
        console.print(table)


def _unmeasured(console: Console, survey: Survey) -> None:
    if survey.unmeasured:
        say(console, f"{facts.UNMEASURED}: {facts.some(survey.unmeasured, MOST_LINES)}.", "yellow")


def _repairs(console: Console, record: Record) -> None:
    """Shows every repair, since `--write` applies them all."""
    for details, targets in remedies.of_the_patch(record).items():
        say(console, f"Repair of {facts.some(targets, 3)}: {details.fix}")
        for line in details.conditions(len(targets)):
            show_text(console, f"  {facts.plain(line)}")
    if len(record.footprints) > 1 and (total := remedies.total(record)):
        say(console, total)
    if record.repairs and record.patch_folder:
        say(
            console,
            f"The patch also changes source outside PATH. Apply it in {facts.where_to_apply(record)}.",
        )
    still_open = {finding.target for finding in record.findings if finding.status == "open"}
    partial = [one for one in record.rejected if one.mended and one.repairs[0].target in still_open]
    _lines(
        console,
        [
            f"Rejected for {one.repairs[0].target}: {'; '.join(repair.summary for repair in one.repairs)}. "
            f"{facts.partly_mended(one)}"
            for one in partial
        ],
    )


def _substitutions(console: Console, record: Record) -> None:
    for kind in dict.fromkeys(substitution.kind for substitution in record.substitutions):
        images = dict.fromkeys(s.original for s in record.substitutions if s.kind == kind)
        say(console, f"Substituted ({kind}): {', '.join(images)}")


def _closing(console: Console, record: Record) -> None:
    say(console, f"{facts.headline(record)} {facts.evidence(record)}", "bold")
    if record.confirm_with:
        say(console, facts.confirmation(record))


def _show_proof(console: Console, record: Record, proof: FixProof) -> None:
    """The verdict stands first and last, since a terminal's first screen is the end of its output."""
    say(console, f"{fixes.verdict(record, proof)}.", "bold")
    said = fixes.lines(record, proof)
    for result in dict.fromkeys(result for _, result in said):
        colour = "yellow" if result == "inconclusive" else COLOURS.get(result, "")
        _lines(console, [line for line, its in said if its == result], colour, MOST_ADVICE)
    if not proof.objections:
        left_open = [finding for finding in record.findings if finding.standing == "open"]
        quoted = (finding for finding in left_open if finding.quote)
        _grouped(console, "Seen in", ((f.subject, f"{f.explanation} {f.quote}") for f in quoted))
        _grouped(console, "Advice for", ((f.subject, remedies.with_the_reason(record, f)) for f in left_open))
        assumed = (finding for finding in record.findings if finding.assumed)
        _grouped(
            console, "Under other assumptions, suspected of", ((f.subject, f.explanation) for f in assumed)
        )
        _unmeasured(console, record)
        _lines(console, untried.lines(record, 5), "yellow")
    if record.evidence == "agents":
        _lines(console, record.notes)
    if record.cost.input_tokens:
        say(console, facts.spending(record))
    _substitutions(console, record)
    _closing(console, record)


def show_record(console: Console, record: Record) -> None:
    if record.proof:
        _show_proof(console, record, record.proof)
        return
    if record.findings:
        _findings(console, record)
    if record.finds:
        head, rows = tables.finds(record)
        show_table(console, head, rows[:MOST_LINES])
    if len(record.finds) > MOST_LINES:
        say(console, f"... and {len(record.finds) - MOST_LINES} more, in the report.")
    corrected = (f for f in record.findings if f.from_files and f.status == "fixed")
    _grouped(console, "Found in", ((finding.subject, finding.explanation) for finding in corrected))
    _repairs(console, record)
    left_open = [finding for finding in record.findings if finding.status == "open" and not finding.accepted]
    quoted = (finding for finding in left_open if finding.quote)
    _grouped(console, "Seen in", ((f.subject, f"{f.explanation} {f.quote}") for f in quoted))
    _grouped(console, "Advice for", ((f.subject, remedies.with_the_reason(record, f)) for f in left_open))
    suspected = (f for f in record.findings if f.from_files and f.standing == "suspected")
    _grouped(console, "Suspected of", ((finding.subject, finding.explanation) for finding in suspected))
    _grouped(console, "Accepted for", ((f.subject, f.accepted) for f in record.findings if f.accepted))
    _lines(
        console, [f"Mended, so it can leave the baseline: {one}" for one in facts.left_the_baseline(record)]
    )
    _unmeasured(console, record)
    if any(finding.contained for finding in record.findings):
        say(console, "Contained: the guards turn the harm into an open failure, which is no cure.")
    if record.toll:
        say(console, tasks.guard_overhead(record))
    _lines(console, [f"Not run on users: {line}" for line in facts.withheld(record)], "yellow")
    _lines(console, facts.lost_shards(record), "yellow")
    _lines(console, [f"Not settled: {line}" for line in facts.unsettled(record)], "yellow")
    _lines(console, [f"The simulator was wrong about {line}" for line in facts.surprises(record)])
    learned = (fact for fact in record.facts if (fact.name, fact.source) == ("calls", "measured"))
    _lines(console, [f"Seen, though not declared: {fact.subject} calls {fact.value}" for fact in learned])
    if any(finding.assumed for finding in record.findings):
        say(console, facts.ASSUMED)
    if record.live:
        _lines(console, facts.experiments(record))
    if record.command == "explore" or record.evidence == "agents" or record.live:
        _lines(console, record.notes)
    _lines(console, record.memory)
    if record.llm or record.cost.input_tokens:
        say(console, facts.spending(record))
    if record.state == "out of money":
        say(console, "It stopped at --max-cost. Carry on with --resume and a higher limit.", "yellow")
    _substitutions(console, record)
    # Last, since a terminal's first screen is the end of its output.
    _lines(console, untried.lines(record, 5), "yellow")
    if record.gaps and record.exit_status == 3:
        say(console, untried.how_to_accept(record))
    _closing(console, record)


def show_comparison(console: Console, comparison: Comparison) -> None:
    for line, verdict in changes.lines(comparison):
        say(console, line, COLOURS.get(verdict, "yellow" if verdict else ""))
    say(console, changes.headline(comparison), "bold")


def show_preview(console: Console, preview: Preview) -> None:
    if preview.plan:
        say(console, f"The plan has {facts.count(len(preview.plan.scenarios), 'scenario')}:", "bold")
        for name in (scenario.name for scenario in preview.plan.scenarios):
            say(console, f"- {name}: {preview.expected[name]}" if name in preview.expected else f"- {name}")
    say(console, f"Blast radius: {' '.join(preview.blast_radius)}")
    if preview.seconds:
        say(console, f"Likely time: {' to '.join(dict.fromkeys(map(facts.duration, preview.seconds)))}.")
    say(console, f"Likely cost: {' '.join(preview.cost)}")
    say(console, " ".join([*preview.notes, "No fault was injected."]), "bold")


def show_agents(console: Console, survey: Survey) -> None:
    rows = (
        [p.subject, ", ".join(p.serves), ", ".join(p.calls), p.holds_state or ""] for p in survey.workloads
    )
    show_table(console, ["Part", "Known to the language model as", "Passes to", "Has an effect, since"], rows)
    for note in survey.notes:
        say(console, note)
    say(console, "Learned from runs with no fault.", "bold")


def show_survey(console: Console, survey: Survey) -> None:
    rows = (
        [
            part.subject,
            "per node" if part.replicas is None else str(part.replicas),
            ", ".join(part.serves),
            ", ".join(part.calls),
            part.must_be_single or "",
        ]
        for part in survey.workloads
    )
    show_table(console, ["Workload", "Replicas", "Behind", "Calls", "Not scaled, since"], rows)
    say(console, f"Entry points: {', '.join(survey.entry_points) or 'none exposed'}")
    _unmeasured(console, survey)
    for title, is_certain in (("Cannot work", True), ("Suspected", False)):
        if found := [finding for finding in survey.findings if finding.certain == is_certain]:
            show_table(
                console, ["Subject", title, "Why"], ([f.subject, f.cause, f.explanation] for f in found)
            )
    for note in survey.notes:
        say(console, note)
    for line in untried.lines(survey):
        say(console, line, "yellow")
    rest = "nothing else" if any(finding.certain for finding in survey.findings) else "nothing"
    say(console, f"Read from the files alone: nothing was tried, so {rest} is confirmed.", "bold")
