"""Keeps, in a trial's history, which programs exited and what they last logged."""

from collections.abc import Collection

from seatrial.core.concurrency import together
from seatrial.core.events import EventKind
from seatrial.core.history import TrialEvent
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.observe.logs import read_log
from seatrial.kube.cluster.recorder import Recorder
from seatrial.kube.diagnosis.log_excerpt import Excerpt, excerpt

LINES_READ = 500
MOST_PODS = 3


async def keep_evidence(
    copy: Copy,
    recorder: Recorder,
    affected: Collection[str],
    killed: Collection[str],
    failing: Collection[str],
) -> None:
    """Covers the first exit of each affected workload, and the running pods of those that are `failing`.

    In the workloads that the fault `killed`, an exit by SIGKILL is our own doing, and is left out.
    """
    events = recorder.history.events

    def keep_log(subject: str, at: float, log: Excerpt) -> None:
        error, lines = log
        said = [(EventKind.LOGGED_ERROR, error)] if error else []
        said += [(EventKind.LOGGED, line) for line in lines]
        events.extend(TrialEvent(at=at, kind=kind, about=subject, text=text) for kind, text in said)

    async def keep(subject: str) -> None:
        exits = [
            one
            for one in copy.exits.of(subject)
            if recorder.at(one.at) > recorder.history.injected_at
            and not (subject in killed and one.could_be_injected)
        ]
        if exits:
            first, at = exits[0], recorder.at(exits[0].at)
            text = f"container {first.container} of {first.pod.name} ended with {first.code_and_reason}"
            events.append(TrialEvent(at=at, kind=EventKind.CRASHED, about=subject, text=text))
            pod = copy.pods.now(first.pod) or first.pod
            lines = await read_log(copy, pod, first.container, LINES_READ, of_last_run=True)
            keep_log(subject, at, excerpt(lines or []))
        elif subject in failing:
            container = copy.workloads[subject].main["name"]
            pods = [pod for pod in copy.pods.of(subject) if container not in pod.stand_ins]
            for pod in pods[:MOST_PODS]:
                # An error from before the fault, as at its start, explains nothing.
                seconds = recorder.now() - recorder.history.injected_at
                log = excerpt(await read_log(copy, pod, container, LINES_READ, seconds=seconds) or [])
                if log.error:
                    keep_log(subject, recorder.now(), log)
                    return

    await together(keep(subject) for subject in sorted(affected) if subject in copy.workloads)
