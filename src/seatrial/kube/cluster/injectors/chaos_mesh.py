"""Injects faults through Chaos Mesh. It selects pods once, so each pod and replacement gets an object."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from seatrial.core.errors import SeatrialError
from seatrial.kube.chaos_mesh import objects, status
from seatrial.kube.client import marks
from seatrial.kube.client.api import path_of
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.injectors.context import AnyContext, FaultNotApplied
from seatrial.kube.cluster.injectors.registry import Inject
from seatrial.kube.cluster.injectors.reinjection import CHECK_INTERVAL, reinjecting
from seatrial.kube.faults.chaos_form import Inexpressible, Link, duration
from seatrial.kube.system.fields import Body
from seatrial.kube.system.service_map import MappedService, MappedWorkload

RECOVERY_SECONDS = 60
RETRY_SECONDS = 10
"""Chaos Mesh retries an injection that failed, so a failure counts only after this long."""


@asynccontextmanager
async def arm(context: AnyContext) -> AsyncIterator[Inject]:
    if not context.spec.lasts:
        yield partial(_once, context)
        return

    def servers() -> list[WatchedPod]:
        return [
            pod
            for link in context.links
            for backend in link.backends
            for pod in context.copy.pods.of(backend)
        ]

    async with reinjecting(context, _pod_fault, servers if _acts_at_server(context) else None) as inject:
        yield inject


def _acts_at_server(context: AnyContext) -> bool:
    return bool(context.spec.chaos_mesh and context.spec.chaos_mesh.at_server)


async def _once(context: AnyContext) -> None:
    """Chaos Mesh's record says `Injected` whatever became of the pod. So the pod is checked too."""
    pod, name = context.victim(), context.container["name"]

    def was_hit() -> bool:
        now = context.copy.pods.now(pod)
        return (
            now is None
            or now.ended
            or now.status_of(name)["restartCount"] > pod.status_of(name)["restartCount"]
        )

    async with _pod_fault(context, pod) as chaos:
        context.hit(pod, f"{context.kind}, by {await chaos.start(0)}")
        while not (effect := await chaos.effect()):
            await asyncio.sleep(CHECK_INTERVAL)
        await until(was_hit)
        context.landed(effect)


class _Chaos:
    def __init__(self, context: AnyContext, pod: WatchedPod) -> None:
        self._context, self._api, copy = context, context.copy.api, context.copy
        self._namespace = pod.body["metadata"]["namespace"]
        selector = {"namespaces": [self._namespace], "pods": {self._namespace: [pod.name]}}
        links = []
        for link in context.links if context.spec.on_link else ():
            theirs = {marks.tag(backend) for backend in link.backends}
            if pod.group in theirs or not _acts_at_server(context):
                tags = {"key": marks.WORKLOAD, "operator": "In", "values": sorted(theirs)}
                pods = {
                    "namespaces": [copy.isolation.namespace(link.manifest)],
                    "expressionSelectors": [tags],
                }
                host, probe = copy.hosts[link.subject], context.probes.get(link.subject)
                served = MappedService.of(copy.system, link, probe.port if probe else None)
                links.append(Link(pods, None if served.headless else host, served.target_port))
        mapped = MappedWorkload.of(copy.system, context.workload)
        try:
            self._specs = objects.specs(context.kind, context.params, mapped, selector, links, "all")
        except Inexpressible as error:
            raise FaultNotApplied(str(error)) from None
        if _acts_at_server(context):
            self._specs = [spec | {"selector": selector} for spec in self._specs]
        self.paths: list[str] = []
        self._pod, self._started_at = pod, 0.0

    async def start(self, seconds: float) -> str:
        kind = objects.KIND_OF[self._context.kind]
        for spec in self._specs:
            name = f"seatrial-{secrets.token_hex(4)}"
            metadata = {
                "name": name,
                "namespace": self._namespace,
                "labels": self._context.copy.isolation.labels,
            }
            timed = spec | ({"duration": duration(seconds)} if seconds else {})
            body = {"apiVersion": objects.API_VERSION, "kind": kind, "metadata": metadata, "spec": timed}
            self.paths.append(path_of(body))
            await self._api.create(body)
        self._started_at = time.monotonic()
        return f"Chaos Mesh's {kind}"

    async def effect(self) -> str:
        found = await self._objects()
        if all(map(status.is_injected, found)):
            injected = ", ".join(record["id"] for record in status.records(found[0]))
            return f"Chaos Mesh recorded its injection into {injected}"
        if time.monotonic() - self._started_at > RETRY_SECONDS:
            await self._raise_if_failed(found)
        return ""

    async def end(self) -> None:
        await self._raise_if_failed(await self._objects())
        for _ in range(int(RECOVERY_SECONDS / CHECK_INTERVAL)):
            records = [record for one in await self._objects() for record in status.records(one)]
            if all(
                one["phase"] == "Not Injected" and one["recoveredCount"] >= one["injectedCount"]
                for one in records
            ):
                return
            await asyncio.sleep(CHECK_INTERVAL)
        raise SeatrialError(f"Chaos Mesh recorded no recovery within {RECOVERY_SECONDS} s of the fault's end")

    async def _objects(self) -> list[Body]:
        return [await self._api.call("GET", path) for path in self.paths]

    async def _raise_if_failed(self, found: list[Body]) -> None:
        """Gives Chaos Mesh's reason, and leaves the next trial to the built-in injector if there is one."""
        context, capabilities = self._context, self._context.copy.capabilities
        for chaos in found:
            if status.is_injected(chaos) or not (why := await status.failure(self._api, chaos)):
                continue
            has_other_way = context.kind not in {*capabilities.hindrances, *capabilities.only_by_relay}
            if has_other_way and not context.leaving(self._pod):
                capabilities.failed_by_chaos_mesh[context.kind, context.workload.subject] = why
            raise FaultNotApplied(f"Chaos Mesh could not inject {context.kind}: {why}")


@asynccontextmanager
async def _pod_fault(context: AnyContext, pod: WatchedPod) -> AsyncIterator[_Chaos]:
    chaos = _Chaos(context, pod)
    try:
        yield chaos
    finally:
        # Deleting the object undoes the fault. If the delete fails, the fault still ends with its duration.
        for path in chaos.paths:
            with suppress(SeatrialError):
                await context.copy.api.delete(path)
