"""Takes one run's objects out of a cluster. Only what carries that run's mark is touched."""

import asyncio
import time

from seatrial.core.errors import SeatrialError
from seatrial.kube.cluster import marks
from seatrial.kube.cluster.api import Api, ApiError, collection, connect
from seatrial.kube.cluster.ledger import Entry
from seatrial.kube.fields import dig

RBAC = "rbac.authorization.k8s.io/v1"
REMOVAL_SECONDS = 300


async def uncordon(api: Api, node: str, run: str) -> None:
    path = f"/api/v1/nodes/{node}"
    try:
        if dig(await api.call("GET", path), "metadata", "annotations", marks.CORDONED_BY) == run:
            mark = {"annotations": {marks.CORDONED_BY: None}}
            await api.patch(path, {"metadata": mark, "spec": {"unschedulable": None}})
    except ApiError as error:
        if error.status != 404:
            raise


async def remove(api: Api, entry: Entry) -> None:
    ours = f"{marks.RUN}={entry.run}"
    for node in entry.cordoned:
        await uncordon(api, node, entry.run)
    for kind in ("ClusterRoleBinding", "ClusterRole"):
        try:
            await api.delete(collection(RBAC, kind), labelSelector=ours)
        except ApiError as error:
            # Only node faults need such rights, and these objects also go with their namespace.
            if error.status != 403:
                raise
    deadline = time.monotonic() + REMOVAL_SECONDS
    while left := await api.every("/api/v1/namespaces", labelSelector=ours):
        names = [namespace["metadata"]["name"] for namespace in left]
        if time.monotonic() > deadline:
            raise SeatrialError(
                f"namespace {', '.join(names)} is still terminating; run `seatrial clean` later"
            )
        for name, namespace in zip(names, left, strict=True):
            if not dig(namespace, "metadata", "deletionTimestamp"):
                await api.delete(f"/api/v1/namespaces/{name}")
                # Left to itself, the namespace would wait out the longest grace period before looking again.
                await api.delete(collection("v1", "Pod", name), gracePeriodSeconds="1")
        await asyncio.sleep(0.5)
    entry.forget()


async def remove_abandoned(entry: Entry) -> None:
    async with connect(entry.address) as api:
        await remove(api, entry)
