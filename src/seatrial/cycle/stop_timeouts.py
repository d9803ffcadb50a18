"""The finding of a program that does not exit when it is told to stop.

It need cost no request, so no trial need break for it. Trials record how each stop ended.
"""

from collections import defaultdict

from seatrial.core.events import EventKind
from seatrial.core.finding import Cause, Finding
from seatrial.core.record import Record
from seatrial.store.run_folder import RunFolder

STOP_TIMES_OUT = Cause(
    id="stop-times-out",
    text=(
        "It does not exit when it is told to stop. The stop waits out the grace period and ends in SIGKILL, "
        "which slows every rollout and drain, and cuts off the work in progress."
    ),
    advice=(
        "Have the program handle SIGTERM: finish its work, then exit. As PID 1, a program with no handler "
        "ignores the signal. If a shell starts the program, use `exec`, so that the signal reaches it."
    ),
)
MOST_EVIDENCE = 3


def add_stop_timeouts(record: Record, folder: RunFolder) -> None:
    """Gives each such workload one finding. It is only suspected if some of its pods did exit."""
    killed: defaultdict[str, list[str]] = defaultdict(list)
    seen_in: defaultdict[str, set[str]] = defaultdict(set)
    exited: defaultdict[str, int] = defaultdict(int)
    # Only a real program can show it, and other runs have thousands of histories.
    for trial in record.trials if record.evidence in ("lab", "cluster") else ():
        if trial.stage == record.stage_as_given and trial.landed:
            history = folder.history(trial.number)
            for event in history.happened(EventKind.STOP_TIMED_OUT):
                killed[event.about].append(event.text)
                seen_in[event.about].add(trial.scenario)
            for event in history.happened(EventKind.EXITED):
                exited[event.about] += 1
    for subject, texts in killed.items():
        # A trial that lost requests to the kill has made the finding already.
        finding = next(
            (f for f in record.findings if (f.subject, f.cause) == (subject, STOP_TIMES_OUT.id)), None
        )
        if finding is None:
            finding = Finding.suspect(subject, STOP_TIMES_OUT)
            record.findings.append(finding)
        finding.evidence, finding.seen_in = texts[:MOST_EVIDENCE], sorted(seen_in[subject])
        stops = f"{len(texts)} of {len(texts) + exited[subject]}"
        finding.explanation += f" Seen in {stops} stops: {texts[0]}."
        if not exited[subject]:
            finding.status, finding.certain = "open", True
            if record.command == "run":
                finding.why_open = "only a change to the program or its image can mend it"
