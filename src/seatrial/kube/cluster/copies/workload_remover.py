"""Removes a workload and its pods from a copy, without waiting out their grace period."""

import asyncio
import time
from collections.abc import Iterable, Sequence

from seatrial.core.errors import SeatrialError
from seatrial.kube.client import marks
from seatrial.kube.client.api import Api, collection
from seatrial.kube.client.waiting import until
from seatrial.kube.cluster.copies.namespaces import Namespaces
from seatrial.kube.system.fields import Body

REMOVAL_SECONDS = 120
EXIT_SECONDS = 15
"""A pod on a node that is down never reports its exit."""
FORCED_EXIT_SECONDS = 3.0
"""After a forced delete, a program may still run and get requests for about this long."""


class WorkloadRemover:
    def __init__(self, api: Api, namespaces: Namespaces) -> None:
        self._api, self._namespaces, self._pods = api, namespaces, namespaces.pods
        self._forced_at: dict[str, float] = {}

    async def remove(self, subject: str, objects: Sequence[Body], *, wait_for_exit: bool) -> None:
        """The first of the objects is the workload itself."""
        api, namespace = self._api, objects[0]["metadata"]["namespace"]
        replica_sets = collection("apps/v1", "ReplicaSet", namespace)
        pods = collection("v1", "Pod", namespace)
        ours = f"{marks.WORKLOAD}={marks.tag(subject)}"

        def have_exited() -> bool:
            return all(pod.ended for pod in self._pods.of(subject))

        # We must delete the pods before the garbage collector does. It gives them their whole grace period,
        # and the kubelet does not shorten a stop that is under way.
        if objects[0]["kind"] == "Deployment":
            await self._namespaces.delete(objects[0], propagationPolicy="Orphan")
            await api.delete(replica_sets, labelSelector=ours, propagationPolicy="Orphan")
        await api.delete(pods, labelSelector=ours, gracePeriodSeconds="1")
        for body in objects:
            await self._namespaces.delete(body, propagationPolicy="Background")
        if wait_for_exit:
            await until(have_exited, EXIT_SECONDS)
        if not have_exited():
            self._forced_at[subject] = time.monotonic()
        # A deleted controller may still replace a pod for a moment, so repeat until none is left.
        for _ in range(REMOVAL_SECONDS):
            await api.delete(replica_sets, labelSelector=ours, propagationPolicy="Background")
            await api.delete(pods, labelSelector=ours, gracePeriodSeconds="0")
            is_gone = await until(lambda: not self._pods.of(subject), 1)
            if is_gone and not await api.every(pods, labelSelector=ours):
                return
        raise SeatrialError(f"the old pods of {subject} do not go away")

    async def wait_after_forced_deletes(self, subjects: Iterable[str]) -> None:
        if times := [self._forced_at[subject] for subject in subjects if subject in self._forced_at]:
            await asyncio.sleep(max(times) + FORCED_EXIT_SECONDS - time.monotonic())
