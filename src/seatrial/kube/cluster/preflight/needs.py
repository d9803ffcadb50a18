"""What the manifests refer to and neither bring nor find in the cluster."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from seatrial.kube.client.api import Api, ApiError, collection
from seatrial.kube.cluster.copies.isolation import Isolation, deployed_with_workloads, is_custom
from seatrial.kube.system.fields import Body, dig, items, strings
from seatrial.kube.system.graph import System

ANY_CLASS = "seatrial.dev/any-class"
"""An annotation on a storage class: this cluster makes whichever class is asked for, as the lab does."""
_DEFAULT_CLASS = "storageclass.kubernetes.io/is-default-class"
_IN_EVERY_NAMESPACE = {("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt")}
_REFERENCES = {
    "secretKeyRef": "Secret",
    "secretRef": "Secret",
    "secret": "Secret",
    "configMapKeyRef": "ConfigMap",
    "configMapRef": "ConfigMap",
    "configMap": "ConfigMap",
    "persistentVolumeClaim": "PersistentVolumeClaim",
}


@dataclass
class MissingObject:
    needed_by: dict[str, list[str]] = field(default_factory=dict)
    """For each missing thing, the workloads that cannot start without it, if any."""
    paths: dict[tuple[str, str], str] = field(default_factory=dict)
    """For each custom kind that the cluster does serve, its collection, with {} for the namespace."""

    @property
    def message(self) -> str:
        lines = (
            f"{thing} (for {', '.join(users)})" if users else thing for thing, users in self.needed_by.items()
        )
        ways = "--override, --copy-secret or a prepared --namespace"
        return f"The copy lacks: {'; '.join(lines)}. Supply them with {ways}"

    def of(self, subject: str) -> list[str]:
        return [thing for thing, users in self.needed_by.items() if subject in users]

    def add(self, thing: str, *users: str) -> None:
        self.needed_by[thing] = list(dict.fromkeys([*self.needed_by.get(thing, ()), *users]))


async def find_missing(api: Api, system: System, isolation: Isolation) -> MissingObject:
    missing = MissingObject()
    await _find_custom_kinds(api, system, missing)
    brought = {
        (b["kind"], b["metadata"]["namespace"], b["metadata"]["name"]): b for _, b in isolation.supporting()
    }
    # An operator may make a Secret from a custom object, under a name that the object has or mentions.
    promised = {
        word for b in brought.values() if (b["apiVersion"], b["kind"]) in missing.paths for word in strings(b)
    }
    classes = await api.visible("/apis/storage.k8s.io/v1/storageclasses")

    async def exists(kind: str, namespace: str, name: str) -> bool:
        if (kind, namespace, name) in brought or (kind, name) in _IN_EVERY_NAMESPACE or name in promised:
            return True
        return isolation.options.prepared and bool(
            await api.find(f"{collection('v1', kind, namespace)}/{name}")
        )

    for subject, workload in system.workloads.items():
        body, *its_own = isolation.workload(workload)
        brought |= {(b["kind"], b["metadata"]["namespace"], b["metadata"]["name"]): b for b in its_own}
        namespace, spec = body["metadata"]["namespace"], dig(body, "spec", "template", "spec") or body["spec"]
        claims = [*items(body, "spec", "volumeClaimTemplates")]
        for kind, name in dict.fromkeys(references(spec)) if workload.replicas != 0 else ():
            if not await exists(kind, namespace, name):
                missing.add(f"{kind}/{name}", subject)
            elif kind == "PersistentVolumeClaim":
                claims.append(brought.get((kind, namespace, name), {}))
        for thing in lacking_classes(claims, classes):
            missing.add(thing, subject)
        # The image may be public, or on the nodes already.
        for name in (str(one.get("name")) for one in items(spec, "imagePullSecrets")):
            if not await exists("Secret", namespace, name):
                missing.add(f"the pull secret {name}")
    return missing


def references(pod_spec: Body) -> Iterator[tuple[str, str]]:
    """The objects without which its pods do not start."""
    if account := pod_spec.get("serviceAccountName") or pod_spec.get("serviceAccount"):
        yield "ServiceAccount", account
    volumes = items(pod_spec, "volumes")
    holders = volumes + [source for volume in volumes for source in items(volume, "projected", "sources")]
    for container in items(pod_spec, "containers") + items(pod_spec, "initContainers"):
        holders += items(container, "envFrom") + [dig(one, "valueFrom") for one in items(container, "env")]
    for holder in holders:
        for key, kind in _REFERENCES.items():
            if isinstance(found := dig(holder, key), dict) and not found.get("optional"):
                yield kind, str(found.get("name") or found.get("secretName") or found.get("claimName"))


def lacking_classes(claims: Sequence[Body], classes: Sequence[Body] | None) -> Iterator[str]:
    marks: Mapping[str, Body] = {
        one["metadata"]["name"]: one["metadata"].get("annotations") or {} for one in classes or ()
    }
    if classes is None or any(ANY_CLASS in one for one in marks.values()):
        return
    for name in (dig(claim, "spec", "storageClassName") for claim in claims if claim):
        if name is None and not any(one.get(_DEFAULT_CLASS) == "true" for one in marks.values()):
            yield "a default StorageClass"
        elif name and name not in marks:
            yield f"StorageClass/{name}"


async def _find_custom_kinds(api: Api, system: System, missing: MissingObject) -> None:
    replaced = set(map(id, deployed_with_workloads(system)))
    for version, kind in dict.fromkeys(
        (m.body["apiVersion"], m.kind)
        for m in system.tree.manifests
        if is_custom(m) and id(m) not in replaced
    ):
        with suppress(ApiError):
            served = [r for r in items(await api.find(f"/apis/{version}"), "resources") if r["kind"] == kind]
            if not served:
                missing.add(f"the CRD of {kind} in {version}")
            for resource in (one for one in served if one["namespaced"] and "/" not in one["name"]):
                missing.paths[version, kind] = f"/apis/{version}/namespaces/{{}}/{resource['name']}"
