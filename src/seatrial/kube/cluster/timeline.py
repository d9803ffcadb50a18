"""Notes what the target's pods do during a trial, and asks them whether they can serve."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from seatrial.core.errors import SeatrialError
from seatrial.core.tasks import stop
from seatrial.kube.cluster import marks
from seatrial.kube.cluster.copy import Copy
from seatrial.kube.cluster.discovery import ask_pod
from seatrial.kube.cluster.pods import Pod
from seatrial.kube.cluster.recorder import Recorder
from seatrial.kube.probes.choice import Probe

ROUTING_LAG = 1.0
"""kube-proxy rewrites its rules at most once a second by default."""
_NO_ROOM = ("Insufficient", "Too many pods")


@asynccontextmanager
async def timeline(
    copy: Copy, probes: dict[str, Probe], subject: str, recorder: Recorder
) -> AsyncIterator[None]:
    tag = marks.tag(subject)
    questions: list[asyncio.Task[None]] = []

    async def on_ready(pod: Pod) -> None:
        with suppress(SeatrialError):
            result = await ask_pod(copy, probes, subject, pod)
            if result != "ok":
                recorder.note("ready-early", pod.name, f"marked ready, but {result} when asked")

    async def on_stopping(pod: Pod) -> None:
        since = recorder.now()
        with suppress(SeatrialError):
            while recorder.now() - since < ROUTING_LAG:
                if await ask_pod(copy, probes, subject, pod) != "ok":
                    return recorder.note(
                        "closed-early", pod.name, "stopped answering as soon as it was told to stop"
                    )
                await asyncio.sleep(0.2)
        return None

    def changed(old: Pod | None, new: Pod | None) -> None:
        pod = new or old
        if pod is None or pod.group != tag:
            return
        was_ready, is_ready = bool(old and old.ready), bool(new and new.ready)
        restarted = bool(old and new and new.restarts > old.restarts)
        if old is None:
            recorder.note("created", pod.name)
        if restarted:
            recorder.note("restarted", pod.name)
        if is_ready and (restarted or not was_ready):
            recorder.note("ready", pod.name, f"on {pod.node}")
            questions.append(asyncio.create_task(on_ready(pod)))
        if new is None:
            recorder.note("gone", pod.name)
        elif new.stopping and old and not old.stopping:
            recorder.note("stopping", pod.name)
            questions.append(asyncio.create_task(on_stopping(pod)))
        elif was_ready and not is_ready:
            recorder.note("unready", pod.name, pod.trouble)
        if was_ready and not any(other.ready for other in copy.pods.of(subject)):
            recorder.note("none-ready", subject)
        if pod.unschedulable and not (old and old.unschedulable):
            recorder.note("unschedulable", pod.name, pod.unschedulable)
            if any(words in pod.unschedulable for words in _NO_ROOM):
                recorder.problem(f"the cluster had no room for {pod.name}: {pod.unschedulable}")

    copy.pods.listeners.append(changed)
    try:
        yield
    finally:
        copy.pods.listeners.remove(changed)
        await stop(questions)
