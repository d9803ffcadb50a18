"""The Kubernetes API as plain JSON. kubernetes_asyncio does the logging in; its typed models are slow."""

import json
import os
import warnings
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp

from seatrial.core.errors import InputError, SeatrialError
from seatrial.kube.fields import Body, dig, items

PAGE = 500
_BRIEF = aiohttp.ClientTimeout(total=60, sock_connect=10)


class ApiError(SeatrialError):
    """`status` is the HTTP status, or 0 if there was no answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Address:
    kubeconfig: str
    """One path, or several as in KUBECONFIG."""
    context: str

    @classmethod
    def named(cls, context: str, kubeconfig: Path | None) -> "Address":
        paths = str(kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config").split(os.pathsep)
        return cls(os.pathsep.join(str(Path(p).expanduser().absolute()) for p in paths if p), context)


def collection(api_version: str, kind: str, namespace: str | None = None) -> str:
    root = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
    plural = kind.lower().replace("policy", "policie") + "s"
    return f"{root}/namespaces/{namespace}/{plural}" if namespace else f"{root}/{plural}"


def collection_of(body: Body) -> str:
    return collection(body["apiVersion"], body["kind"], body["metadata"].get("namespace"))


def path_of(body: Body) -> str:
    return f"{collection_of(body)}/{body['metadata']['name']}"


class Api:
    def __init__(self, configuration: Any, session: aiohttp.ClientSession) -> None:
        self._configuration = configuration
        self._session = session

    async def call(
        self, method: str, path: str, body: object = None, *, media: str = "json", **query: str
    ) -> Body:
        options = await self._options({"Content-Type": f"application/{media}"})
        data = None if body is None else json.dumps(body)
        with self._reaching():
            async with self._session.request(
                method, self._configuration.host + path, params=query, data=data, timeout=_BRIEF, **options
            ) as response:
                await _check(response)
                answer: Body = json.loads(await response.read())
                return answer

    async def text(self, path: str, **query: str) -> str:
        url, options = self._configuration.host + path, await self._options({})
        with self._reaching():
            async with self._session.get(url, params=query, timeout=_BRIEF, **options) as response:
                await _check(response)
                return await response.text(errors="replace")

    async def create(self, body: Body) -> Body:
        return await self.call("POST", collection_of(body), body, fieldValidation="Strict")

    async def patch(self, path: str, change: Body) -> Body:
        return await self.call("PATCH", path, change, media="merge-patch+json")

    async def delete(self, path: str, **query: str) -> None:
        """What is already gone counts as deleted."""
        try:
            await self.call("DELETE", path, **query)
        except ApiError as error:
            if error.status != 404:
                raise

    async def snapshot(self, path: str, **query: str) -> tuple[list[Body], str]:
        """Every object of a collection, and the version to watch it from."""
        found: list[Body] = []
        while True:
            page = await self.call("GET", path, limit=str(PAGE), **query)
            found += items(page, "items")
            if not (token := dig(page, "metadata", "continue")):
                return found, page["metadata"]["resourceVersion"]
            query["continue"] = token

    async def every(self, path: str, **query: str) -> list[Body]:
        return (await self.snapshot(path, **query))[0]

    async def watch(self, path: str, version: str) -> AsyncIterator[Body]:
        query = {"watch": "true", "resourceVersion": version, "timeoutSeconds": "240"}
        timeout = aiohttp.ClientTimeout(total=300, sock_connect=10)
        with self._reaching():
            async with self._session.get(
                self._configuration.host + path, params=query, timeout=timeout, **await self._options({})
            ) as response:
                await _check(response)
                async for line in response.content:
                    yield json.loads(line)

    async def execute(
        self, pod: str, container: str, command: Sequence[str]
    ) -> aiohttp.ClientWebSocketResponse:
        query = [("container", container), ("stdin", "true"), ("stdout", "true"), ("stderr", "true")]
        with self._reaching():
            socket: aiohttp.ClientWebSocketResponse = await self._session.ws_connect(
                f"{self._configuration.host}{pod}/exec",
                params=query + [("command", word) for word in command],
                protocols=["v4.channel.k8s.io"],
                timeout=aiohttp.ClientWSTimeout(ws_close=0.2),
                **await self._options({}),
            )
        return socket

    async def _options(self, headers: dict[str, str]) -> dict[str, Any]:
        configuration = self._configuration
        for login in (await configuration.auth_settings()).values():
            headers[login["key"]] = login["value"]
        return {
            "headers": headers,
            "proxy": configuration.proxy,
            "server_hostname": configuration.tls_server_name,
        }

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except (aiohttp.ClientError, OSError, ValueError) as error:
            reason = str(error) or "no answer in time"
            raise ApiError(0, f"cannot reach the cluster at {self._configuration.host}: {reason}") from None


async def _check(response: aiohttp.ClientResponse) -> None:
    if response.status >= 400:
        text = await response.text(errors="replace")
        try:
            text = json.loads(text)["message"]
        except (ValueError, KeyError, TypeError):
            text = text.strip()[:200]
        raise ApiError(response.status, text)


@asynccontextmanager
async def connect(address: Address) -> AsyncIterator[Api]:
    # Importing this takes a second, which commands that need no cluster should not pay.
    from kubernetes_asyncio.client import Configuration
    from kubernetes_asyncio.client.rest import RESTClientObject
    from kubernetes_asyncio.config import load_kube_config
    from kubernetes_asyncio.config.kube_config import KubeConfigMerger

    configuration = Configuration()
    try:
        with warnings.catch_warnings(action="ignore"):
            merged: Any = KubeConfigMerger(address.kubeconfig).config
        known = [context["name"] for context in merged["contexts"]] if merged and "contexts" in merged else []
        if address.context not in known:
            choice = f"It has: {', '.join(known)}." if known else "It is missing or has none."
            raise InputError(f"no context {address.context!r} in {address.kubeconfig}. {choice}")
        await load_kube_config(address.kubeconfig, address.context, configuration, persist_config=False)
        client = RESTClientObject(configuration, maxsize=0)
    except InputError:
        raise
    except Exception as error:  # The loader raises whatever the file or a login plugin makes it meet.
        raise InputError(f"cannot use context {address.context!r} of {address.kubeconfig}: {error}") from None
    try:
        yield Api(configuration, client.pool_manager)
    finally:
        await client.close()
