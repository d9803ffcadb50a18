"""Turns the user's objects into a copy's, which can neither reach nor disturb the original."""

import base64
import binascii
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from seatrial.core.errors import InputError
from seatrial.kube.client import marks
from seatrial.kube.cluster.copies import policies
from seatrial.kube.cluster.copies.policies import NAMESPACE_LABEL
from seatrial.kube.cluster.copies.tracking import untracked
from seatrial.kube.cluster.source.deployer import SourceDeployer
from seatrial.kube.manifests.read import Manifest
from seatrial.kube.overrides import Overrides
from seatrial.kube.scaling.state import LASTING_VOLUMES
from seatrial.kube.source.files import Sources
from seatrial.kube.system.fields import Body, dig, items, strings
from seatrial.kube.system.graph import System
from seatrial.kube.system.locality import misses_some_nodes
from seatrial.kube.system.sidecars import joining_the_mesh
from seatrial.kube.system.workload import Workload

# In the order in which they are applied. Custom kinds that the user names follow, then workloads.
SUPPORTING_KINDS = (
    "LimitRange",
    "ResourceQuota",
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
SERVICE_FIELDS = (
    "selector",
    "ports",
    "sessionAffinity",
    "sessionAffinityConfig",
    "publishNotReadyAddresses",
    "internalTrafficPolicy",
    "trafficDistribution",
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


def left_out(system: System, kinds: Collection[str] = SUPPORTING_KINDS) -> list[Manifest]:
    copied = {id(manifest) for manifest in _supporting(system, kinds)}
    copied |= set(map(id, deployed_with_workloads(system)))
    return [m for m in system.tree.manifests if id(m) not in copied and m.kind != "Namespace"]


def deployed_with_workloads(system: System) -> list[Manifest]:
    """The workloads' own manifests. Those of custom kinds run as built-in objects, and need no operator."""
    found = (
        m for w in system.workloads.values() for m in (w.manifest, w.autoscaler_manifest, w.rollout_manifest)
    )
    return [manifest for manifest in found if manifest]


def _supporting(system: System, kinds: Collection[str]) -> Iterator[Manifest]:
    custom = [manifest for manifest in system.tree.manifests if is_custom(manifest)]
    for kind in kinds:
        for manifest in (
            m for m in (system.objects if kind in SUPPORTING_KINDS else custom) if m.kind == kind
        ):
            # A cluster's role can grant, in the copy's namespace, more than these files show.
            grants_more = dig(manifest.body, "roleRef", "kind") == "ClusterRole"
            if not (grants_more or _counts_by_priority(manifest)):
                yield manifest


def _counts_by_priority(manifest: Manifest) -> bool:
    """The copy's pods have no priority class, so such a quota would count the wrong ones."""
    scopes = [dig(manifest.body, "spec", key) for key in ("scopes", "scopeSelector")]
    return manifest.kind == "ResourceQuota" and "PriorityClass" in strings(scopes)


def is_custom(manifest: Manifest) -> bool:
    group = manifest.body["apiVersion"].rpartition("/")[0]
    return "." in group and not re.fullmatch(
        r"(?!gateway|snapshot)(\w+\.)+k8s\.io(?<!autoscaling\.k8s\.io)", group
    )


@dataclass(frozen=True, kw_only=True)
class CopyOptions:
    """How every copy of one run differs from the manifests."""

    prepared: bool = False
    """Whether each copy goes into one namespace that the user prepared."""
    kinds: Sequence[str] = SUPPORTING_KINDS
    overrides: Overrides | None = None
    borrowed: Sequence[Manifest] = ()
    """Secrets from the cluster."""
    pull_secrets: Sequence[str] = ()
    deployer: SourceDeployer = field(default_factory=lambda: SourceDeployer(Sources()))


class Isolation:
    def __init__(self, system: System, run: str, name: str, options: CopyOptions) -> None:
        self._system, self.options = system, options
        self.shared_processes: set[str] = set()
        """The workloads whose pods share their process namespace, each for one trial of a crash."""
        self.name = name
        self.labels = {marks.RUN: run, marks.COPY: name}
        self._own = list(_supporting(system, self.options.kinds))
        used = [*self._own, *(workload.manifest for workload in system.workloads.values())]
        self._homes = sorted({system.home(manifest) for manifest in used})
        names = {
            h: f"{name}-{i}" if i and not self.options.prepared else name for i, h in enumerate(self._homes)
        }
        is_limited = not options.prepared and any(
            m.kind in ("ResourceQuota", "LimitRange") for m in self._own
        )
        self.helper_namespace = f"{name}-probes" if is_limited else name
        """Where our own pods run, so that the manifests' quotas and limit ranges do not apply to them."""
        self.namespaces = list(dict.fromkeys([*names.values(), self.helper_namespace]))
        self._namespace_of_home = names
        self._with_canaries = [workload for workload in system.workloads.values() if workload.primary_label]
        self._renamed = _renamings(used, names, name)
        self._selected_by = {key for manifest in system.objects for key in _selector_keys(manifest.body)}
        self.opened_policies: list[str] = []
        if self.options.prepared:
            for (kind, plain), count in Counter((m.kind, m.name) for m in used).items():
                if count > 1:
                    raise InputError(
                        f"--namespace puts the whole copy in one, and {kind}/{plain} is in {count}"
                    )

    @property
    def probe_pod_metadata(self) -> Body:
        """A mesh may refuse calls from outside itself, so a probe pod joins the one that the app does."""
        templates = (workload.template for workload in self._system.workloads.values())
        return joining_the_mesh({"namespace": self.helper_namespace, "labels": self.labels}, templates)

    def namespace(self, manifest: Manifest) -> str:
        return self._namespace_of_home.get(manifest.home) or self._renaming(manifest.scope).get(
            manifest.namespace, self.name
        )

    def copies(self, manifest: Manifest) -> bool:
        """Whether it is among the supporting objects."""
        return any(manifest is own for own in self._own)

    def supporting(self) -> Iterator[tuple[Manifest, Body]]:
        options = self.options
        extra = [*options.borrowed, *(options.overrides.added if options.overrides else ())]
        # A Secret that was asked for takes the place of the manifests' own, which is often a blank.
        replaced = {(manifest.kind, manifest.name) for manifest in options.borrowed}
        own = [m for m in self._own if (m.kind, m.name) not in replaced]
        for manifest, namespace in [
            *((m, n) for m in extra for n in self._namespaces_for_extra(m)),
            *((m, self.namespace(m)) for m in own),
        ]:
            if body := self.supporting_object(manifest, manifest.body):
                body["metadata"]["namespace"] = namespace
                yield manifest, body

    def supporting_object(self, manifest: Manifest, written: Body) -> Body | None:
        """The copy's version of it, as written or as a repair edited it. None if it has no place there."""
        body = self.move(written, manifest)
        if manifest.kind == "Service":
            _make_internal(body)
            service = next((s for s in self._system.services.values() if s.manifest is manifest), None)
            if service and misses_some_nodes(self._system, service):
                body["spec"].pop("internalTrafficPolicy", None)
            self._select_the_template(body["spec"].get("selector"), manifest)
        elif manifest.kind == "PodDisruptionBudget":
            self._select_the_template(dig(body, "spec", "selector", "matchLabels"), manifest)
        elif manifest.kind == "PersistentVolumeClaim":
            _unbind(body.get("spec") or {})
        elif manifest.kind == "Secret":
            data = body.get("data") or {}
            body["data"] = {key: self._remap_encoded(text, manifest.scope) for key, text in data.items()}
        elif manifest.kind == "RoleBinding":
            body["subjects"] = [s for s in items(body, "subjects") if s.get("kind") == "ServiceAccount"]
        elif manifest.kind == "ResourceQuota":
            # Our own NetworkPolicy would count against it.
            (dig(body, "spec", "hard") or {}).pop("count/networkpolicies.networking.k8s.io", None)
        elif manifest.kind == "NetworkPolicy":
            # Policies add up, so the app's egress rules would let traffic out of the copy.
            if not policies.limits_ingress(spec := body["spec"]):
                return None
            spec.pop("egress", None)
            users = (workload.manifest for workload in self._system.workloads.values())
            policies.admit_own_namespaces(
                self._system, spec, {(self.namespace(m), m.namespace) for m in users}
            )
            probe_ingress = self.probe_ingress(manifest.name, spec, [manifest.home])
            spec.update(policyTypes=["Ingress"], ingress=items(spec, "ingress") + probe_ingress)
        return body

    def _select_the_template(self, labels: Body | None, manifest: Manifest) -> None:
        """No Flagger runs in the copy, so a workload's own pods take the place of its primary's."""
        for workload in self._with_canaries:
            key, primary = workload.primary_label or ("", "")
            # With a budget for each, the same pods would have two, and could never be evicted.
            would_double = manifest.kind == "PodDisruptionBudget" and len(workload.budgets) > 1
            if (
                labels
                and labels.get(key) == primary
                and workload.manifest.home == manifest.home
                and not would_double
            ):
                labels[key] = workload.labels[key]

    def _namespaces_for_extra(self, manifest: Manifest) -> list[str]:
        """An override or a borrowed Secret belongs to no one overlay, so each gets it."""
        if not manifest.namespace:
            return self.namespaces
        return list(dict.fromkeys(new.get(manifest.namespace, self.name) for new in self._renamed.values()))

    def probe_ingress(self, name: str, spec: Body, homes: list[str] | None = None) -> list[Body]:
        """The ingress rules that let the probe pod through this policy."""
        rules = policies.for_the_probe(
            self._system, spec, homes or self._homes, self.labels, prepared=self.options.prepared
        )
        for rule in rules:
            line = f"NetworkPolicy/{name} (port {', '.join(str(port['port']) for port in rule['ports'])})"
            if line not in self.opened_policies:
                self.opened_policies.append(line)
        return rules

    def workload(self, workload: Workload) -> list[Body]:
        """The workload, then the objects that come and go with it."""
        (written, scaler), scaler_manifest = workload.built_in_objects(), workload.autoscaler_manifest
        main = self.move(written, workload.manifest)
        others = [self.move(scaler, scaler_manifest or workload.manifest)] if scaler else []
        others += [self.move(body, workload.manifest) for body in workload.added]
        template = main if main["kind"] == "Pod" else main["spec"]["template"]
        metadata, spec = template["metadata"], template["spec"]
        ours = self.labels | {marks.WORKLOAD: marks.tag(workload.subject)}
        metadata["labels"] = (
            untracked(workload.labels | (metadata.get("labels") or {}), self._selected_by) | ours
        )
        if metadata.get("annotations"):
            metadata["annotations"] = untracked(metadata["annotations"])
        _detach_from_host(spec)
        place = {"namespace": main["metadata"]["namespace"], "labels": self.labels}
        others += self.options.deployer.apply(workload, spec, place)
        if workload.subject in self.shared_processes:
            spec["shareProcessNamespace"] = True
        # An ephemeral container is pulled with its pod's secrets.
        for name in self.options.pull_secrets:
            if {"name": name} not in items(spec, "imagePullSecrets"):
                spec["imagePullSecrets"] = [*items(spec, "imagePullSecrets"), {"name": name}]
        if main["kind"] in ("Deployment", "StatefulSet"):
            main["spec"]["replicas"] = workload.replicas
        for claim in items(main, "spec", "volumeClaimTemplates"):
            _unbind(claim.get("spec") or {})
            labels = untracked(dig(claim, "metadata", "labels")) | self.labels
            claim["metadata"] = {"name": dig(claim, "metadata", "name"), "labels": labels}
        return [main, *others]

    def move(self, body: Body, manifest: Manifest) -> Body:
        body = self.options.overrides.applied(manifest, body) if self.options.overrides else body
        moved: Body = self._remap(
            {key: value for key, value in body.items() if key not in ("metadata", "status")}, manifest.scope
        )
        # Owners, finalizers and annotations would bind the copy to whatever manages the original.
        moved["metadata"] = {
            "name": body["metadata"]["name"],
            "namespace": self.namespace(manifest),
            "labels": untracked(dig(body, "metadata", "labels")) | self.labels,
        }
        if body["kind"] in ("Pod", "Secret"):
            moved["metadata"]["annotations"] = self._remap(
                untracked(dig(body, "metadata", "annotations")), manifest.scope
            )
        return moved

    def _remap(self, value: Any, scope: str, key: str = "") -> Any:
        if isinstance(value, dict):
            if value.get("key") == NAMESPACE_LABEL:
                return value | {"values": self._remap(value.get("values"), scope, NAMESPACE_LABEL)}
            # A label is never an address or a namespace, whatever it is called.
            if key in ("labels", "matchLabels", "selector") and all(
                isinstance(v, str) for v in value.values()
            ):
                return {k: self._remap(v, scope, k) if k == NAMESPACE_LABEL else v for k, v in value.items()}
            # The user's own keys, such as `namespace` in a ConfigMap, do not mean what they do in a spec.
            own_keys = key in ("data", "stringData", "annotations")
            return {
                name: self._remap(inner, scope, "" if own_keys else name) for name, inner in value.items()
            }
        if isinstance(value, list):
            return [self._remap(inner, scope, key) for inner in value]
        if not isinstance(value, str) or key in ("image", "name"):
            return value
        if key in ("namespace", "namespaces", NAMESPACE_LABEL):
            return self._renaming(scope).get(value, value)
        return self.readdress(value, scope)

    def readdress(self, text: str, scope: str = "") -> str:
        return self._system.addresses.remap(text, self._renaming(scope))

    def _remap_encoded(self, encoded: str, scope: str) -> str:
        try:
            text = base64.b64decode(encoded, validate=True).decode()
        except (binascii.Error, ValueError):
            return encoded
        return base64.b64encode(self.readdress(text, scope).encode()).decode()

    def _renaming(self, scope: str) -> dict[str | None, str]:
        return self._renamed.get(scope) or next(iter(self._renamed.values()))


def _renamings(
    used: Sequence[Manifest], of_home: dict[str, str], first: str
) -> dict[str, dict[str | None, str]]:
    """For each scope, the copy's name for each namespace.

    A namespace that a scope lacks maps to another scope's.
    """
    anywhere: dict[str | None, str] = {m.namespace or "default": of_home[m.home] for m in reversed(used)}
    found: dict[str, dict[str | None, str]] = {}
    for manifest in used:
        found.setdefault(manifest.scope, {**anywhere})[manifest.namespace or "default"] = of_home[
            manifest.home
        ]
    return {scope: new | {None: new.get("default", first)} for scope, new in found.items()}


def _selector_keys(value: Any, within: bool = False) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if within and isinstance(inner, str):
                yield inner if key == "key" else key
            yield from _selector_keys(inner, within or key.lower().endswith("selector"))
    elif isinstance(value, list):
        for inner in value:
            yield from _selector_keys(inner, within)


def _make_internal(service: Body) -> None:
    spec = service["spec"]
    if spec.get("type") == "ExternalName":
        return
    service["spec"] = {key: spec[key] for key in SERVICE_FIELDS if key in spec}
    if spec.get("clusterIP") == "None":
        service["spec"]["clusterIP"] = "None"
    for port in items(spec, "ports"):
        port.pop("nodePort", None)


def _unbind(claim_spec: Body) -> None:
    """So that the claim gets a new volume, not the original's."""
    for key in ("volumeName", "selector"):
        claim_spec.pop(key, None)


def _detach_from_host(pod_spec: Body) -> None:
    for key in _POD_FIELDS_LEFT_OUT:
        pod_spec.pop(key, None)
    for container in items(pod_spec, "containers") + items(pod_spec, "initContainers"):
        for port in items(container, "ports"):
            port.pop("hostPort", None)
    for volume in items(pod_spec, "volumes"):
        for kind in (*LASTING_VOLUMES, "csi"):
            if kind != "persistentVolumeClaim" and volume.pop(kind, None) is not None:
                volume["emptyDir"] = {}
