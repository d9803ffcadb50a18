"""Turns the user's objects into a copy's, which can neither reach nor disturb the original."""

import base64
import binascii
from collections.abc import Iterator
from typing import Any

from seatrial.kube.cluster import marks
from seatrial.kube.fields import Body, dig, items
from seatrial.kube.manifests.read import Manifest
from seatrial.kube.state import LASTING_VOLUMES
from seatrial.kube.system import System
from seatrial.kube.workload import Workload

# In the order in which they are applied. Workloads and their autoscalers follow; nothing else ever does.
SUPPORTING_KINDS = (
    "LimitRange",
    "ServiceAccount",
    "Role",
    "RoleBinding",
    "ConfigMap",
    "Secret",
    "PersistentVolumeClaim",
    "NetworkPolicy",
    "Service",
    "PodDisruptionBudget",
)
_NAMESPACE_LABEL = "kubernetes.io/metadata.name"
_SERVICE_FIELDS = (
    "selector",
    "ports",
    "sessionAffinity",
    "sessionAffinityConfig",
    "publishNotReadyAddresses",
)
# The node's network escapes policy, its processes are not ours to crash, and a priority evicts others.
_POD_FIELDS_LEFT_OUT = (
    "hostNetwork",
    "hostPID",
    "hostIPC",
    "priorityClassName",
    "priority",
    "ephemeralContainers",
)


def left_out(system: System) -> list[Manifest]:
    copied = {id(manifest) for manifest in _supporting(system)}
    copied |= {id(m) for w in system.workloads.values() for m in (w.manifest, w.autoscaler_manifest)}
    return [m for m in system.tree.manifests if id(m) not in copied and m.kind != "Namespace"]


def _supporting(system: System) -> Iterator[Manifest]:
    for kind in SUPPORTING_KINDS:
        for manifest in (manifest for manifest in system.objects if manifest.kind == kind):
            # A cluster's role can grant, in the copy's namespace, more than these files show.
            if dig(manifest.body, "roleRef", "kind") != "ClusterRole":
                yield manifest


class Isolation:
    def __init__(self, system: System, run: str, name: str, *, share_processes: bool) -> None:
        self._system = system
        self._share_processes = share_processes
        self.name = name
        self.labels = {marks.RUN: run, marks.COPY: name}
        used = [*_supporting(system), *(workload.manifest for workload in system.workloads.values())]
        homes = sorted({system.home(manifest) for manifest in used})
        names = {home: f"{name}-{index}" if index else name for index, home in enumerate(homes)}
        self.namespaces = list(names.values())
        self._new: dict[str | None, str] = {None: names.get("default", name)}
        self._new.update(names.items())

    def namespace(self, manifest: Manifest) -> str:
        return self._new[manifest.namespace]

    def fence(self, namespace: str) -> Body:
        """Lets traffic go only to the copy's own pods, and to DNS."""
        egress = [
            {"to": [{"namespaceSelector": {"matchLabels": self.labels}}]},
            {"ports": [{"port": 53, "protocol": protocol} for protocol in ("UDP", "TCP")]},
        ]
        return {
            "apiVersion": "networking.k8s.io/v1",
            "kind": "NetworkPolicy",
            "metadata": {"name": "seatrial-fence", "namespace": namespace, "labels": self.labels},
            "spec": {"podSelector": {}, "policyTypes": ["Egress"], "egress": egress},
        }

    def supporting(self) -> Iterator[tuple[Manifest, Body]]:
        for manifest in _supporting(self._system):
            body = self.move(manifest.body, manifest)
            if manifest.kind == "Service":
                _make_internal(body)
            elif manifest.kind == "PersistentVolumeClaim":
                _unbind(body["spec"])
            elif manifest.kind == "Secret":
                body["data"] = {
                    key: self._remap_encoded(text) for key, text in (body.get("data") or {}).items()
                }
            elif manifest.kind == "RoleBinding":
                body["subjects"] = [s for s in items(body, "subjects") if s.get("kind") == "ServiceAccount"]
            elif manifest.kind == "NetworkPolicy" and not self._keep_ingress_only(body["spec"]):
                continue
            yield manifest, body

    def workload(self, workload: Workload) -> list[Body]:
        """The workload, then the objects that come and go with it."""
        bodies = (workload.body, workload.autoscaler, *workload.added)
        main, *others = [self.move(body, workload.manifest) for body in bodies if body]
        template = main if workload.kind == "Pod" else main["spec"]["template"]
        template["metadata"]["labels"] = (
            workload.labels | self.labels | {marks.WORKLOAD: marks.tag(workload.subject)}
        )
        _leave_the_host(template["spec"])
        if self._share_processes:
            template["spec"]["shareProcessNamespace"] = True
        if workload.kind in ("Deployment", "StatefulSet"):
            main["spec"]["replicas"] = workload.replicas
        for claim in items(main, "spec", "volumeClaimTemplates"):
            _unbind(claim.get("spec") or {})
        return [main, *others]

    def move(self, body: Body, manifest: Manifest) -> Body:
        moved: Body = self._remap(
            {key: value for key, value in body.items() if key not in ("metadata", "status")}
        )
        # Owners, finalizers and annotations would bind the copy to whatever manages the original.
        moved["metadata"] = {
            "name": body["metadata"]["name"],
            "namespace": self.namespace(manifest),
            "labels": (dig(body, "metadata", "labels") or {}) | self.labels,
        }
        if body["kind"] in ("Pod", "Secret"):
            moved["metadata"]["annotations"] = self._remap(dig(body, "metadata", "annotations") or {})
        return moved

    def _remap(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            if value.get("key") == _NAMESPACE_LABEL:
                return value | {"values": self._remap(value.get("values"), _NAMESPACE_LABEL)}
            # A label is no address and no namespace, whatever it is called.
            if key in ("labels", "matchLabels", "selector") and all(
                isinstance(v, str) for v in value.values()
            ):
                return {k: self._remap(v, k) if k == _NAMESPACE_LABEL else v for k, v in value.items()}
            # Nor do the user's own keys mean what the same words do in a spec.
            own_keys = key in ("data", "stringData", "annotations")
            return {name: self._remap(inner, "" if own_keys else name) for name, inner in value.items()}
        if isinstance(value, list):
            return [self._remap(inner, key) for inner in value]
        if not isinstance(value, str) or key in ("image", "name"):
            return value
        if key in ("namespace", "namespaces", _NAMESPACE_LABEL):
            return self._new.get(value, value)
        return self.readdress(value)

    def readdress(self, text: str) -> str:
        return self._system.addresses.remap(text, self._new)

    def _remap_encoded(self, encoded: str) -> str:
        try:
            text = base64.b64decode(encoded, validate=True).decode()
        except (binascii.Error, ValueError):
            return encoded
        return base64.b64encode(self.readdress(text).encode()).decode()

    def _keep_ingress_only(self, spec: Body) -> bool:
        """Policies add up, so the app's egress allowances would be holes in the fence."""
        if "Ingress" not in (spec.get("policyTypes") or ["Ingress"]):
            return False
        prober = {
            "namespaceSelector": {"matchLabels": self.labels},
            "podSelector": {"matchLabels": {marks.HELPER: "probe"}},
        }
        spec.pop("egress", None)
        spec.update(policyTypes=["Ingress"], ingress=[*items(spec, "ingress"), {"from": [prober]}])
        return True


def _make_internal(service: Body) -> None:
    spec = service["spec"]
    if spec.get("type") == "ExternalName":
        return
    service["spec"] = {key: spec[key] for key in _SERVICE_FIELDS if key in spec}
    if spec.get("clusterIP") == "None":
        service["spec"]["clusterIP"] = "None"
    for port in items(spec, "ports"):
        port.pop("nodePort", None)


def _unbind(claim_spec: Body) -> None:
    """So that the claim gets a new volume, not the original's."""
    for field in ("volumeName", "selector"):
        claim_spec.pop(field, None)


def _leave_the_host(pod_spec: Body) -> None:
    for field in _POD_FIELDS_LEFT_OUT:
        pod_spec.pop(field, None)
    for container in items(pod_spec, "containers") + items(pod_spec, "initContainers"):
        for port in items(container, "ports"):
            port.pop("hostPort", None)
    for volume in items(pod_spec, "volumes"):
        for kind in (*LASTING_VOLUMES, "csi"):
            if kind != "persistentVolumeClaim" and volume.pop(kind, None) is not None:
                volume["emptyDir"] = {}
