"""Puts a relay behind a Service of the copy, for faults on links that need no NET_ADMIN."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

from seatrial.core.concurrency import together
from seatrial.core.errors import SeatrialError
from seatrial.kube.client.api import ApiError, collection, path_of
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.cluster.copies import policies
from seatrial.kube.cluster.copies.copy import ROUTING_LAG, Copy
from seatrial.kube.cluster.helpers.channel import HelperChannel
from seatrial.kube.cluster.helpers.unprivileged import beside_workload
from seatrial.kube.cluster.injectors.network import addresses_of
from seatrial.kube.cluster.observe.sockets import read_sockets
from seatrial.kube.system.fields import Body, selects
from seatrial.kube.system.sidecars import mesh_of
from seatrial.kube.system.workload import Service

RESTORE_TRIES = 5


def obstacle(copy: Copy, service: Service) -> str:
    """Why the Service cannot be pointed at a relay, if it cannot."""
    if service.spec.get("clusterIP") == "None":
        return "the Service is headless"
    if any(mesh_of(pod.body) for backend in service.backends for pod in copy.pods.of(backend)):
        return "a mesh hides which pod is calling"
    return ""


@dataclass(frozen=True)
class ServiceRelays:
    """One in each of a Service's pods."""

    channels: list[HelperChannel]
    are_intact: Callable[[], bool]
    """False once one has ended, or a pod without one has joined the Service, as an autoscaler's would."""


@asynccontextmanager
async def behind(copy: Copy, service: Service, fault: Body) -> AsyncIterator[ServiceRelays]:
    """The relays do no harm until they are started."""
    if why := obstacle(copy, service):
        raise SeatrialError(f"the link to {service.subject} needs NET_ADMIN, since {why}")
    namespace = copy.isolation.namespace(service.manifest)
    path = f"{collection('v1', 'Service', namespace)}/{service.manifest.name}"
    written: list[Body] = (await copy.api.call("GET", path))["spec"]["ports"]
    tcp = [port for port in written if port["protocol"] == "TCP"]
    pods = [(one, pod) for one in service.backends if one in copy.workloads for pod in copy.pods.of(one)]

    async def set_ports(ports: list[Body]) -> None:
        change = [{"op": "replace", "path": "/spec/ports", "value": ports}]
        await copy.api.call("PATCH", path, change, media="json-patch+json")

    async def restore() -> None:
        """If this fails for good, later trials in this copy have no healthy control, and say so."""
        for _ in range(RESTORE_TRIES):
            with suppress(SeatrialError):
                await set_ports(written)
                return
            await asyncio.sleep(1)

    def are_intact() -> bool:
        ready = {pod.uid for backend in service.backends for pod in copy.pods.of(backend) if pod.ready}
        return ready <= {pod.uid for _, pod in pods} and all(relay.alive for relay in relays)

    async with AsyncExitStack() as stack:
        relays = await together(
            stack.enter_async_context(beside_workload(copy, *pair, "service_relay")) for pair in pods
        )
        # The first pod takes free ports. The others take the same, since a Service has one for all its pods.
        ours = [0] * len(tcp)
        for (backend, pod), relay in zip(pods, relays, strict=True):
            theirs = [copy.workloads[backend].endpoint(port)[1] for port in tcp]
            order = fault | {"address": pod.ip, "ports": list(zip(theirs, ours, strict=True))}
            ours = await relay.result("listen", order)
        for policy in await _policies_for(copy, namespace, [pod for _, pod in pods], ours):
            await copy.api.create(policy)
            stack.push_async_callback(_remove, copy, policy)
        stack.push_async_callback(restore)
        relayed = [port | {"targetPort": number} for port, number in zip(tcp, ours, strict=True)]
        await set_ports(relayed + [port for port in written if port not in tcp])
        await asyncio.sleep(2 * ROUTING_LAG)
        yield ServiceRelays(relays, are_intact)


async def has_open_connections(copy: Copy, caller: str, links: list[Service]) -> bool:
    """Those that were open before the relay go past it. If the sockets cannot be read, there may be some."""
    addresses = set(addresses_of(copy, links))
    try:
        tables = await together(read_sockets(copy, caller, pod) for pod in copy.pods.of(caller))
    except SeatrialError:
        return True
    return any(addresses & table.open_to for table in tables)


async def _policies_for(copy: Copy, namespace: str, pods: list[WatchedPod], ports: list[int]) -> list[Body]:
    """Opens the relay's ports to the copy, wherever a policy has closed the pods."""
    isolation, prepared = copy.isolation, copy.isolation.options.prepared
    if prepared:
        present = await copy.api.every(collection(policies.API_VERSION, "NetworkPolicy", namespace))
    else:
        made = (body for manifest, body in isolation.supporting() if manifest.kind == "NetworkPolicy")
        present = [body for body in made if body["metadata"]["namespace"] == namespace]
    callers = policies.own_pods(isolation.labels, prepared=prepared)
    ingress = [{"from": [callers], "ports": [{"port": port} for port in ports]}]
    selectors = (
        one["spec"].get("podSelector") or {} for one in present if policies.limits_ingress(one["spec"])
    )
    return [
        policies.policy(
            f"seatrial-relay-{secrets.token_hex(3)}",
            namespace,
            isolation.labels,
            {"podSelector": selector, "ingress": ingress},
        )
        for selector in selectors
        if any(selects(selector, pod.labels) for pod in pods)
    ]


async def _remove(copy: Copy, policy: Body) -> None:
    """A login may lack the right. The policy then goes with the copy, and until then opens a closed port."""
    with suppress(ApiError):
        await copy.api.delete(path_of(policy))
