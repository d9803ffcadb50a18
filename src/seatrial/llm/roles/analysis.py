"""Explains findings from their timelines and logs. An explanation must cite them, and changes no verdict."""

from collections.abc import Iterator, Sequence

from seatrial.core.errors import InputError
from seatrial.core.events import EventKind
from seatrial.core.finding import Finding
from seatrial.investigation.context import KubeContext
from seatrial.investigation.toolbox import Toolbox
from seatrial.llm.loop import Answer, AnswerLoop, Inquiry, Role, data

ROLE = Role("analysis", "analysis")
AT_ONCE = 15
MOST_FINDINGS = 60
MOST_EVENTS = 10
MOST_LOG_LINES = 6
LONGEST_LINE = 200
_RELEVANT_EVENTS = {
    EventKind.HIT,
    EventKind.STOPPING,
    EventKind.NONE_READY,
    EventKind.READY,
    EventKind.READY_EARLY,
    EventKind.CLOSED_EARLY,
    EventKind.RESTARTED,
    EventKind.UNREADY,
    EventKind.OUT_OF_MEMORY,
    EventKind.PROBE_KILLED,
    EventKind.DATA_LOST,
    EventKind.VOLUME_IN_USE,
    EventKind.EVICTION_REFUSED,
    EventKind.UNSCHEDULABLE,
}


class Reading(Answer):
    finding: int
    cause: str
    countermeasure: str
    evidence: list[str]


class Analysis(Answer):
    readings: list[Reading]


async def analyse(loop: AnswerLoop, context: KubeContext, toolbox: Toolbox | None) -> None:
    record = context.record
    findings = [f for f in record.findings if f.status == "open" and record.first_break(f)][:MOST_FINDINGS]
    findings.sort(key=lambda finding: (finding.subject, finding.cause))
    for first in range(0, len(findings), AT_ONCE):
        await _analyse(
            loop, context, findings[first : first + AT_ONCE], Inquiry(toolbox) if toolbox else None
        )


async def _analyse(
    loop: AnswerLoop, context: KubeContext, findings: Sequence[Finding], inquiry: Inquiry | None
) -> None:
    ids: dict[tuple[str, str], str] = {}
    evidence: list[dict[str, str]] = []  # For each finding, the lines that it may cite, by id.
    lines = []
    for number, finding in enumerate(findings, 1):
        lines.append(f"{number}. {finding.subject}, which the rules call {finding.cause}")
        evidence.append({})
        for text in _evidence(context, finding):
            if is_new := (finding.subject, text) not in ids:
                ids[finding.subject, text] = f"E{len(ids) + 1}"
            evidence[-1][ids[finding.subject, text]] = text
            lines.append(f" {ids[finding.subject, text]} {text if is_new else 'as above'}")
        if inquiry and (trial := context.record.first_break(finding)):
            lines.append(f" Seen in trial {trial.number}. {context.secrets.scrub(finding.explanation)}")

    async def accept(answer: Analysis) -> None:
        if sorted(reading.finding for reading in answer.readings) != list(range(1, len(findings) + 1)):
            raise InputError(f"give one reading for each finding, from 1 to {len(findings)}")
        for reading in answer.readings:
            known = evidence[reading.finding - 1]
            if not reading.evidence or set(reading.evidence) - set(known):
                raise InputError(
                    f"finding {reading.finding} must cite some of {', '.join(known)}, and no other"
                )
        for reading in answer.readings:
            finding, known = findings[reading.finding - 1], evidence[reading.finding - 1]
            finding.analysis = f"{reading.cause} Countermeasure: {reading.countermeasure}"
            finding.evidence = [known[name] for name in dict.fromkeys(reading.evidence)]

    await loop.ask(ROLE, findings[0].subject, data("\n".join(lines)), Analysis, accept, inquiry)


def _evidence(context: KubeContext, finding: Finding) -> Iterator[str]:
    trial = context.record.first_break(finding)
    assert trial
    history = context.folder.history(trial.number)
    yield f"{trial.scenario.removeprefix(f'{finding.target} ')}: {trial.reason}"
    events = sorted(
        (event for event in history.events if event.kind in _RELEVANT_EVENTS), key=lambda event: event.at
    )
    yield "timeline: " + ", ".join(
        f"{e.at - history.injected_at:.1f}s {e.kind}" for e in events[:MOST_EVENTS]
    )
    said = [f"{event.about}: {event.text}" for event in history.happened(EventKind.REQUEST_FAILED)[:1]]
    said += [f"log of {line}" for line in dict.fromkeys(context.logs(finding.target))][-MOST_LOG_LINES:]
    yield from (context.secrets.scrub(line)[:LONGEST_LINE] for line in said)
