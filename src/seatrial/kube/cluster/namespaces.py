"""Namespaces of our own, and the watch on their pods."""

import asyncio

from seatrial.core.tasks import stop
from seatrial.kube.cluster.api import Api, ApiError, path_of
from seatrial.kube.cluster.pods import Pods
from seatrial.kube.fields import Body


class Namespaces:
    def __init__(self, api: Api, names: list[str], labels: dict[str, str]) -> None:
        self._api, self._names, self._labels = api, names, labels
        self._watches: list[asyncio.Task[None]] = []
        self.pods = Pods(api)
        self.uids: list[str] = []

    async def open(self) -> None:
        for name in self._names:
            metadata = {"name": name, "labels": self._labels}
            made = await self._api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
            self.uids.append(made["metadata"]["uid"])
            # A controller makes this one too, but a pod that came before it would be refused.
            account = {"name": "default", "namespace": name}
            await self.put({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account})
            self._watches.append(asyncio.create_task(self.pods.follow(name)))

    async def put(self, body: Body) -> Body:
        assert body["metadata"]["namespace"] in self._names, "only our own objects may be overwritten"
        try:
            return await self._api.create(body)
        except ApiError as error:
            if error.status != 409:
                raise
            return await self._api.patch(path_of(body), body)

    async def close(self) -> None:
        await stop(self._watches)
