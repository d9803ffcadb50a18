"""Notes what the target's pods do during a trial, and asks them whether they can serve."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Coroutine
from contextlib import asynccontextmanager, suppress

from seatrial.core.concurrency import stop
from seatrial.core.errors import SeatrialError
from seatrial.core.events import EventKind
from seatrial.core.history import TrialEvent
from seatrial.kube.client import marks
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.cluster.copies.copy import ROUTING_LAG, Copy
from seatrial.kube.cluster.observe.discovery import ask_pod, probes_for_pods
from seatrial.kube.cluster.observe.kubelet_events import killed_by_probe, waits_for_volume
from seatrial.kube.cluster.recorder import Recorder
from seatrial.kube.probes.choice import Probe
from seatrial.kube.system.fields import dig

ASK_EVERY = 0.2
_NO_ROOM = ("Insufficient", "Too many pods")


@asynccontextmanager
async def timeline(
    copy: Copy, probes: dict[str, Probe], subjects: Collection[str], recorder: Recorder
) -> AsyncIterator[None]:
    tagged = {marks.tag(subject): subject for subject in subjects}
    questions: list[asyncio.Task[None]] = []

    def ask(question: Callable[[WatchedPod], Coroutine[None, None, None]], pod: WatchedPod) -> None:
        if probes_for_pods(copy, probes, tagged[pod.group]):
            questions.append(asyncio.create_task(question(pod)))

    def running_as(pod: WatchedPod | None) -> str:
        """The id of its serving container, if that runs."""
        status = pod.status_of(copy.workloads[tagged[pod.group]].serving[0]["name"]) if pod and pod.ip else {}
        return status.get("containerID", "") if dig(status, "state", "running") else ""

    async def on_running(pod: WatchedPod) -> None:
        recorder.note(EventKind.RUNNING, pod.name)
        with suppress(SeatrialError):
            while running_as(copy.pods.now(pod)) == running_as(pod):
                if await ask_pod(copy, probes, tagged[pod.group], pod) == "ok":
                    recorder.note(EventKind.ANSWERING, pod.name)
                    return
                await asyncio.sleep(ASK_EVERY)

    async def on_ready(pod: WatchedPod) -> None:
        with suppress(SeatrialError):
            result = await ask_pod(copy, probes, tagged[pod.group], pod)
            if result != "ok":
                recorder.note(EventKind.READY_EARLY, pod.name, f"marked ready, but {result} when asked")

    async def on_stopping(pod: WatchedPod) -> None:
        since = asked = recorder.now()
        with suppress(SeatrialError):
            while await ask_pod(copy, probes, tagged[pod.group], pod) == "ok":
                await asyncio.sleep(ASK_EVERY if asked - since < ROUTING_LAG else 2 * ASK_EVERY)
                asked = recorder.now()
            # A pod that is gone answers nothing, so the time of the question counts, not that of the answer.
            recorder.history.events.append(TrialEvent(at=asked, kind=EventKind.CLOSED, about=pod.name))
            if asked - since < ROUTING_LAG:
                recorder.note(
                    EventKind.CLOSED_EARLY, pod.name, "stopped answering as soon as it was told to stop"
                )

    async def on_restart(pod: WatchedPod) -> None:
        with suppress(SeatrialError):
            if words := await killed_by_probe(copy.api, pod):
                recorder.note(EventKind.PROBE_KILLED, pod.name, words)

    def changed(old: WatchedPod | None, new: WatchedPod | None) -> None:
        pod = new or old
        if pod is None or pod.group not in tagged:
            return
        subject = tagged[pod.group]
        if running_as(new) not in ("", running_as(old)):
            ask(on_running, pod)
        was_ready, is_ready = bool(old and old.ready), bool(new and new.ready)
        restarted = bool(old and new and new.restarts + new.init_restarts > old.restarts + old.init_restarts)
        if old is None:
            recorder.note(EventKind.CREATED, pod.name)
        if restarted:
            recorder.note(EventKind.RESTARTED, pod.name)
            questions.append(asyncio.create_task(on_restart(pod)))
        if new and new.out_of_memory - (old.out_of_memory if old else set()):
            recorder.note(EventKind.OUT_OF_MEMORY, pod.name, "killed at its memory limit")
        if is_ready and (restarted or not was_ready):
            recorder.note(EventKind.READY, pod.name, f"on {pod.node}")
            ask(on_ready, pod)
        if new is None:
            recorder.note(EventKind.GONE, pod.name)
        elif new.stopping and old and not old.stopping:
            recorder.note(EventKind.STOPPING, pod.name)
            ask(on_stopping, pod)
        elif was_ready and not is_ready:
            recorder.note(EventKind.UNREADY, pod.name, pod.trouble)
        if was_ready and not any(other.ready for other in copy.pods.of(subject)):
            recorder.note(EventKind.NONE_READY, subject)
        if pod.unschedulable and not (old and old.unschedulable):
            recorder.note(EventKind.UNSCHEDULABLE, pod.name, pod.unschedulable)
            if any(words in pod.unschedulable for words in _NO_ROOM):
                recorder.problem(f"the cluster had no room for {pod.name}: {pod.unschedulable}")

    async def refusals() -> dict[str, tuple[str, str]]:
        return {key: (one, why) for one in subjects for key, why in (await copy.refusals(one)).items()}

    for subject in subjects:
        services = {service.subject for service in copy.workloads[subject].services}
        if services & copy.capabilities.only_by_service and not probes_for_pods(copy, probes, subject):
            recorder.note(EventKind.NOT_ASKED, subject, "its pods refuse calls to their own addresses")
    copy.pods.listeners.append(changed)
    earlier = asyncio.create_task(refusals())
    try:
        yield
        known = await earlier
        new = {
            one: why.rpartition("forbidden: ")[2]
            for key, (one, why) in (await refusals()).items()
            if key not in known and "quota: " in why
        }
        for subject, why in new.items():
            if copy.is_over_own_quota(why):
                recorder.note(EventKind.QUOTA_EXCEEDED, subject, why)
            else:
                recorder.problem(f"the quota had no room: {why}")
        for pod in (pod for subject in subjects for pod in copy.pods.of(subject) if not pod.ip):
            if words := await waits_for_volume(copy.api, pod):
                recorder.note(EventKind.VOLUME_IN_USE, pod.name, words)
    finally:
        copy.pods.listeners.remove(changed)
        await stop([*questions, earlier])
