"""One copy of the system: its namespaces, its probe pod and its workloads."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from seatrial.core.errors import InputError, SeatrialError
from seatrial.kube.client.api import Api, ApiError, collection, collection_of, path_of
from seatrial.kube.cluster.copies import policies
from seatrial.kube.cluster.copies.isolation import SERVICE_FIELDS, Isolation, is_custom
from seatrial.kube.cluster.copies.namespaces import Namespaces
from seatrial.kube.cluster.copies.workload_remover import REMOVAL_SECONDS, WorkloadRemover
from seatrial.kube.cluster.helpers.helper_pod import HelperPod, container
from seatrial.kube.cluster.helpers.probers import Probers
from seatrial.kube.cluster.helpers.script_pod import ScriptPod
from seatrial.kube.cluster.observe.exits import Exits
from seatrial.kube.cluster.preflight.capabilities import ClusterCapabilities
from seatrial.kube.manifests.read import Manifest
from seatrial.kube.system.fields import Body, dig, items
from seatrial.kube.system.graph import System
from seatrial.kube.system.workload import Workload

QUOTA_SECONDS = 30
CATCH_UP_SECONDS = 60
ROUTING_LAG = 1.0
"""kube-proxy rewrites its rules at most once a second by default."""


class Copy:
    def __init__(
        self, api: Api, system: System, isolation: Isolation, capabilities: ClusterCapabilities
    ) -> None:
        self.api, self.system, self.isolation, self.capabilities = api, system, isolation, capabilities
        self._namespaces = Namespaces(
            api, isolation.namespaces, isolation.labels, prepared=isolation.options.prepared
        )
        self.images, helpers = capabilities.settings.helper_images, capabilities.settings.helpers
        self.pods = self._namespaces.pods
        self.exits = Exits(self.pods)
        self.remover = WorkloadRemover(api, self._namespaces)
        containers = [
            container("k6", self.images.k6, cpu="100m", memory="256Mi"),
            container("python", self.images.python, cpu="50m", memory="48Mi"),
        ]
        metadata = isolation.probe_pod_metadata
        self.new_prober = partial(
            HelperPod, api, self.pods, "probe", metadata, {"containers": containers}, helpers
        )
        self.prober = Probers(self.new_prober)
        self.script_runner = Probers(
            lambda: ScriptPod(api, self.pods, isolation, containers, helpers, self.prober)
        )
        self.hosts: dict[str, str] = {}
        """Each Service's ClusterIP, which is steadier to probe than its name; the name if it has none."""
        self.workloads: dict[str, Workload] = {}
        self.unkillable: set[str] = set()
        """The workloads that were seen to survive a crash, because their program is PID 1."""
        self._objects: dict[str, list[Body]] = {}
        self._claims: dict[str, Body] = {}
        self._added_claims: dict[str, list[str]] = {}
        """For each workload, the paths of the claims that were made for its repairs."""
        self._daemons: dict[str, int] = {}
        self._quotas: set[str] = set()
        self._interruptions_at_deploy: dict[str, int] = {}

    @property
    def interruptions(self) -> int:
        """How often the API server, or the watch on the pods, has been lost."""
        return self.pods.lapses + self.api.absences

    async def open(self) -> None:
        """Opens its namespaces. The helpers' pull secrets go in now, since a helper starts first."""
        await self._namespaces.open(self.capabilities.namespace_metadata)
        for secret in self.pull_secrets:
            await self._namespaces.put(secret)
            if (helpers := self.isolation.helper_namespace) != self.isolation.name:
                await self._namespaces.put(secret | {"metadata": secret["metadata"] | {"namespace": helpers}})

    @property
    def pull_secrets(self) -> list[Body]:
        wanted = self.isolation.options.pull_secrets
        bodies = (body for manifest, body in self.isolation.supporting() if manifest.kind == "Secret")
        return [body for body in bodies if body["metadata"]["name"] in wanted] if wanted else []

    @property
    def kept(self) -> list[str]:
        return list(self._namespaces.kept.values())

    async def fence(self) -> None:
        isolation, prepared = self.isolation, self.isolation.options.prepared
        theirs = (
            await self.api.every(collection(policies.API_VERSION, "NetworkPolicy", isolation.name))
            if prepared
            else []
        )
        for namespace in isolation.namespaces:
            await self._namespaces.put(policies.fence(namespace, isolation.labels, prepared=prepared))
        for number, one in enumerate(one for one in theirs if policies.limits_ingress(one["spec"])):
            if ingress := isolation.probe_ingress(one["metadata"]["name"], one["spec"]):
                spec = {"podSelector": one["spec"]["podSelector"], "ingress": ingress}
                await self._namespaces.put(
                    policies.policy(f"seatrial-probe-{number}", isolation.name, isolation.labels, spec)
                )

    async def create_supporting_objects(self, custom: Callable[[Body], str | None]) -> None:
        """Makes everything but the workloads. `custom` gives a custom object's collection, if any."""
        services = {id(service.manifest): subject for subject, service in self.system.services.items()}
        made_already = self.pull_secrets
        for manifest, body in self.isolation.supporting():
            at = custom(body) if is_custom(manifest) else ""
            if at is None or body in made_already:
                continue
            made = await self._put(manifest, body, at)
            if manifest.kind == "PersistentVolumeClaim":
                self._claims[path_of(body)] = body
            if manifest.kind == "ResourceQuota":
                self._quotas.add(manifest.name)
                await self._wait_until_counted(body)
            if subject := services.get(id(manifest)):
                address = made["spec"].get("clusterIP", "None")
                name = f"{manifest.name}.{self.isolation.namespace(manifest)}.svc"
                self.hosts[subject] = name if address == "None" else address

    async def _wait_until_counted(self, quota: Body) -> None:
        """A new quota is unreliable until its controller has counted what the namespace holds."""
        if not dig(quota, "spec", "hard"):
            return
        for _ in range(5 * QUOTA_SECONDS):
            named = f"metadata.name={quota['metadata']['name']}"
            if any(
                dig(one, "status", "hard")
                for one in await self.api.every(collection_of(quota), fieldSelector=named)
            ):
                return
            await asyncio.sleep(0.2)

    def is_over_own_quota(self, refusal: str) -> bool:
        """Whether a quota of the manifests refused a pod, and not one that the cluster put on the copy."""
        named = re.search(r"(?:exceeded|failed) quota: ([\w.-]+)", refusal)
        return bool(named and named[1] in self._quotas)

    async def close(self) -> None:
        await self.prober.close()
        await self.script_runner.close()
        await self._namespaces.close()

    def path(self, subject: str) -> str:
        return path_of(self._objects[subject][0])

    def wanted(self, subject: str) -> int:
        replicas = self.workloads[subject].replicas
        return self._daemons.get(subject, 1) if replicas is None else replicas

    def whole(self, subject: str) -> bool:
        """All the pods that it should have are ready, and none is on its way in or out."""
        pods = [pod for pod in self.pods.of(subject) if not pod.ended]
        return len(pods) >= self.wanted(subject) and all(pod.ready for pod in pods)

    def running(self, subject: str) -> bool:
        return sum(
            dig(pod.body, "status", "phase") == "Running" for pod in self.pods.of(subject)
        ) >= self.wanted(subject)

    async def make(self, workload: Workload) -> None:
        await self.isolation.options.deployer.build_if_needed(workload)
        await self._reconfigure(workload)
        self.workloads[workload.subject] = workload
        self._interruptions_at_deploy[workload.subject] = self.interruptions
        bodies = self.isolation.workload(workload)
        claims = [body for body in bodies if body["kind"] == "PersistentVolumeClaim"]
        self._objects[workload.subject] = [body for body in bodies if body not in claims]
        # A claim comes before its pod, which would be unschedulable. One that the cluster refused is not
        # noted, since we may lack the right to delete it too.
        for claim in claims:
            await self._put(workload.manifest, claim, quota_tries=QUOTA_SECONDS)
            self._added_claims.setdefault(workload.subject, []).append(path_of(claim))
        # So does a ConfigMap, for which the kubelet would look again only after a while.
        for body in sorted(self._objects[workload.subject], key=lambda body: body["kind"] != "ConfigMap"):
            quota_tries = QUOTA_SECONDS if body["kind"] == "Pod" else 0
            await self._put(workload.manifest, body, quota_tries=quota_tries)
        if workload.kind == "DaemonSet":
            await self._count_daemons(workload.subject)

    @asynccontextmanager
    async def for_a_while(self, body: Body) -> AsyncIterator[None]:
        """Makes an object that belongs to no workload, and deletes it afterwards."""
        await self._namespaces.put(body)
        try:
            yield
        finally:
            with suppress(ApiError):
                await self._namespaces.delete(body)

    async def rebuild(self, workload: Workload, *, wait_for_exit: bool = False) -> None:
        """Deploys the workload afresh, with none of its old pods and none of their data."""
        subject = workload.subject
        if subject in self.workloads:
            await self.unmake(self.workloads[subject], wait_for_exit=wait_for_exit)
        was_interrupted = self._interruptions_at_deploy.get(subject, self.interruptions) != self.interruptions
        await self.make(workload)
        if was_interrupted and workload.kind != "Pod":
            # For a while after the API server's return, controllers act on what they saw before. So they
            # may bring back the pods of the deleted workload, which would serve beside the new ones.
            await self._wait_for_controllers(subject)
            await self.unmake(workload, wait_for_exit=wait_for_exit)
            await self.make(workload)

    async def _wait_for_controllers(self, subject: str) -> None:
        """Until they have made a pod for the workload, which shows that they have caught up."""
        for _ in range(5 * CATCH_UP_SECONDS):
            status = dig(await self.api.call("GET", self.path(subject)), "status")
            if dig(status, "replicas") or dig(status, "currentNumberScheduled"):
                return
            await asyncio.sleep(0.2)

    def body(self, subject: str) -> Body:
        return self._objects[subject][0]

    async def scale(self, subject: str, replicas: int) -> None:
        await self.api.patch(self.path(subject), {"spec": {"replicas": replicas}})

    async def trouble(self, subject: str) -> str:
        """Why the workload is not whole."""
        for pod in sorted(self.pods.of(subject), key=lambda pod: not pod.hopeless):
            if not pod.ready:
                return self.capabilities.hide(pod.trouble)
        refusals = await self.refusals(subject)
        return next(
            iter(refusals.values()), f"it has {len(self.pods.of(subject))} of {self.wanted(subject)} pods"
        )

    async def refusals(self, subject: str) -> dict[str, str]:
        """Why its controller could not create pods. Each new refusal has a new key."""
        manifest, events = self.workloads[subject].manifest, []
        with suppress(ApiError):
            path = collection("v1", "Event", self.isolation.namespace(manifest))
            events = await self.api.every(path, fieldSelector="reason=FailedCreate")
        its_own = re.compile(re.escape(manifest.name) + "(-[a-z0-9]+)?")
        return {
            event["metadata"]["resourceVersion"]: str(event["message"])
            for event in events
            if its_own.fullmatch(event["involvedObject"]["name"])
        }

    async def _reconfigure(self, workload: Workload) -> None:
        """Updates the objects that its repairs edit, and restores those that they no longer edit."""
        earlier = self.workloads[workload.subject].edited if workload.subject in self.workloads else {}
        for name in earlier | workload.edited:
            kind, _, plain = name.partition("/")
            original = self.system.named(kind, self.system.home(workload.manifest), plain)
            # A webhook configuration, say, is edited in the patch and has no place in the copy.
            if not (original and self.isolation.copies(original)):
                continue
            written = workload.edited.get(name, original.body)
            body = self.isolation.supporting_object(original, written) if written else None
            if body and kind == "Service":
                await self._edit_service(original, body)
                continue
            # Delete it first, because a merge would keep the keys that the edit removed.
            await self._namespaces.delete(self.isolation.move(original.body, original))
            if body:
                await self._put(original, body)

    async def _edit_service(self, manifest: Manifest, body: Body) -> None:
        """Edits the Service in place, since the probes and the running pods know its ClusterIP."""
        change = [
            {"op": "add", "path": f"/spec/{key}", "value": body["spec"].get(key)} for key in SERVICE_FIELDS
        ]
        try:
            await self.api.call("PATCH", path_of(body), change, media="json-patch+json")
        except ApiError as error:
            raise SeatrialError(
                f"{manifest.where}: the cluster refuses the edit of Service/{manifest.name}: {error}"
            ) from None

    async def _put(self, manifest: Manifest, body: Body, at: str = "", *, quota_tries: int = 0) -> Body:
        try:
            return await self._namespaces.put(body, at)
        except ApiError as error:
            # A quota is slow to give back what a deleted pod had, and no controller retries a bare Pod.
            if error.over_quota and quota_tries:
                await asyncio.sleep(1)
                return await self._put(manifest, body, at, quota_tries=quota_tries - 1)
            if error.status not in (400, 403, 404, 422):
                raise
            why = f"it does not serve {body['apiVersion']}" if error.status == 404 else error
            raise InputError(
                f"{manifest.where}: the cluster refuses {body['kind']}/{manifest.name}: {why}"
            ) from None

    async def _count_daemons(self, subject: str) -> None:
        for _ in range(30):
            status = dig(await self.api.call("GET", self.path(subject)), "status")
            if dig(status, "observedGeneration"):
                self._daemons[subject] = status["desiredNumberScheduled"]
                return
            await asyncio.sleep(0.3)

    async def unmake(self, workload: Workload, *, wait_for_exit: bool = False) -> None:
        """Without `wait_for_exit` it is quicker, but the old programs may still answer when it returns."""
        subject, namespace = workload.subject, self.isolation.namespace(workload.manifest)
        claims = collection("v1", "PersistentVolumeClaim", namespace)
        used = {
            f"{claims}/{name}"
            for pod in self.pods.of(subject)
            for volume in items(pod.body, "spec", "volumes")
            if (name := dig(volume, "persistentVolumeClaim", "claimName"))
        }
        await self.remover.remove(subject, self._objects[subject], wait_for_exit=wait_for_exit)
        mounted = {
            f"{claims}/{dig(volume, 'persistentVolumeClaim', 'claimName')}"
            for pod in self.pods.all()
            for volume in items(pod.body, "spec", "volumes")
        }
        # A repair's claim goes even if no pod came to use it. `make` brings a new one if the repair stays.
        for claim in sorted((used - mounted) | set(self._added_claims.get(subject, ()))):
            await self._renew(claim)
        self._added_claims.pop(subject, None)

    async def _renew(self, claim: str) -> None:
        await self.api.delete(claim)
        folder, _, name = claim.rpartition("/")
        for _ in range(REMOVAL_SECONDS):
            if not await self.api.every(folder, fieldSelector=f"metadata.name={name}"):
                # A StatefulSet makes its own claims again.
                if claim in self._claims:
                    await self.api.create(self._claims[claim])
                return
            await asyncio.sleep(1)
        raise SeatrialError(f"PersistentVolumeClaim/{name} of the copy does not go away")
