"""Sends the steps of journeys and probes one at a time, and keeps their answers."""

import asyncio
import re
import time
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from seatrial.core.errors import SeatrialError
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.helpers.channel import ANSWER_SECONDS, request_for
from seatrial.kube.cluster.vetting.answers import STATUS, Parts, parts_of
from seatrial.kube.probes.choice import Probe
from seatrial.kube.system.fields import Body
from seatrial.kube.system.secrets import ManifestSecrets

HEALTHY_SECONDS = 3.0
TRIES = 4
PAUSE = 0.5


class Step(NamedTuple):
    name: str
    probe: Probe
    place: int
    """Its place in its journey. Reading the write back comes after the last step."""

    @property
    def reads_back(self) -> bool:
        return bool(self.probe.journey and self.place == len(self.probe.journey.steps))


class Answer(NamedTuple):
    status: int
    """Zero if there was no answer."""
    body: str
    """With the run's own id replaced by a fixed one."""
    problem: str
    """Empty if it is what the journey or the probe asks for."""
    run: Body | None
    """A journey's saved values and cookies, after the step."""


class StepFails(SeatrialError):
    def __init__(self, step: Step, answer: Answer) -> None:
        super().__init__(f"{step.name}: {answer.problem}")
        self.step = step


def steps_of(requests: Mapping[str, Probe]) -> Iterator[list[Step]]:
    """Each request's steps. Journeys come first, so that what they write is there for the others to read."""
    for name, probe in sorted(requests.items(), key=lambda one: not one[1].journey):
        if not (journey := probe.journey):
            yield [Step(f"{name} {probe.wire_path}", probe, 0)]
            continue
        several = len(journey.steps) > 1
        names = [
            f"{f'step {n}, ' if several else ''}{s.method} {s.path}" for n, s in enumerate(journey.steps, 1)
        ]
        names += [f"reading back {journey.verify.path}"] if journey.verify else []
        yield [Step(f"{name}, {what}", probe, place) for place, what in enumerate(names)]


async def send(copy: Copy, step: Step, run: Body | None, seconds: float = HEALTHY_SECONDS) -> Answer:
    order = request_for(step.probe, copy.hosts[step.probe.target])
    order |= {"step": step.place, "run": run, "timeout": seconds}
    channel = await copy.prober.channel()
    return Answer(**await channel.result("answer", order, seconds + ANSWER_SECONDS))


async def run_through(copy: Copy, steps: list[Step]) -> list[Answer]:
    """Starts afresh a few times, since a first run may be slow. Then raises StepFails."""
    for tries_left in reversed(range(TRIES)):
        answers: list[Answer] = []
        for step in steps:
            answers.append(await _send_when_healthy(copy, step, answers[-1].run if answers else None))
            if answers[-1].problem:
                break
        if not (answers and answers[-1].problem):
            break
        if not tries_left or step.reads_back:
            raise StepFails(step, answers[-1])
        await asyncio.sleep(PAUSE)
    return answers


async def _send_when_healthy(copy: Copy, step: Step, run: Body | None) -> Answer:
    verify = step.probe.journey.verify if step.reads_back and step.probe.journey else None
    deadline = time.monotonic() + (verify.within if verify else 0)
    while (answer := await send(copy, step, run)).problem and time.monotonic() < deadline:
        await asyncio.sleep(PAUSE)
    return answer


def parts_in(copy: Copy, step: Step, answer: Answer) -> Parts:
    if step.probe.is_shallow:
        return {STATUS: str(answer.status)}
    secrets, body = ManifestSecrets(copy.system.tree), answer.body
    # These differ in another copy, and after any workload has been deployed again.
    names = {*copy.isolation.namespaces, *copy.hosts.values()}
    names |= {name for pod in copy.pods.all() for name in (pod.name, pod.ip, pod.node) if name}
    for name in sorted(names, key=len, reverse=True):
        body = re.sub(rf"(?<![\w-]){re.escape(name)}(?![\w-])", "name-in-the-copy", body)
    return parts_of(answer.status, body, lambda text: secrets.scrub(copy.capabilities.hide(text)))
