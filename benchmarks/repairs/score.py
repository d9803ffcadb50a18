"""What came of each case, and the table that shows it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from benchmarks.programs.cases import Case
from seatrial.core.record import Record

HEADS = ("Case", "Run", "Found", "Proven by", "Patch", "Requests", "Tokens in", "Tokens out", "Seconds")


@dataclass(frozen=True, kw_only=True)
class Score:
    run: int = 1
    """It is 1 on the case's first run."""
    found: bool = False
    proven_by: str = ""
    """Who proposed the repair. Empty if none was proven."""
    added: int = 0
    removed: int = 0
    """Lines of the whole patch."""
    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: int = 0
    problem: str = ""
    """Why the run did not finish."""


def score(case: Case, record: Record, patch: str, run: int) -> Score:
    statuses = {
        one.status for one in record.findings if (one.subject, one.cause) == (case.subject, case.cause)
    }
    # A repair of another workload can mend the subject too.
    authors = {repair.proposed_by for repair in record.repairs_of(case.subject) or record.repairs}
    signs = Counter(line[:1] for line in patch.splitlines() if not line.startswith(("--- ", "+++ ")))
    return Score(
        run=run,
        found=bool(statuses & {"open", "fixed"}),
        proven_by=" and ".join(sorted(authors)) if statuses == {"fixed"} else "",
        added=signs["+"],
        removed=signs["-"],
        requests=sum(phase.requests for phase in record.phases.values()),
        input_tokens=record.cost.input_tokens,
        output_tokens=record.cost.output_tokens,
        seconds=round(record.seconds),
        problem="" if record.state == "done" else f"{record.state}: {record.error}".rstrip(": "),
    )


def table(scores: Mapping[str, Score]) -> str:
    def amounts(*some: Score) -> list[str]:
        names = ("added", "removed", "requests", "input_tokens", "output_tokens", "seconds")
        added, removed, *rest = (f"{sum(getattr(one, name) for one in some):,}" for name in names)
        return [f"+{added} -{removed}", *rest]

    rows = [
        [name, str(one.run), "yes" if one.found else "no", one.proven_by or "-", *amounts(one)]
        for name, one in scores.items()
    ]
    found = sum(one.found for one in scores.values())
    authors = Counter(one.proven_by for one in scores.values() if one.proven_by)
    proven = ", ".join([f"{authors.total()} of {len(scores)}", *(f"{n} {who}" for who, n in authors.items())])
    rows = [list(HEADS), *rows, ["All", "", f"{found} of {len(scores)}", proven, *amounts(*scores.values())]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, *(f"{name}: {one.problem}" for name, one in scores.items() if one.problem)])
