"""The system map: which Service selects what, who calls whom, and where users come in."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from seatrial.core.errors import InputError
from seatrial.kube.addresses import Addresses
from seatrial.kube.fields import dig, items, selects, strings
from seatrial.kube.manifests.read import Manifest, Tree
from seatrial.kube.shapes import check_shape, is_built_in
from seatrial.kube.state import holds_state
from seatrial.kube.workload import KINDS, Service, Workload

_HOOKS = ("helm.sh/hook", "argocd.argoproj.io/hook")
_ROUTES = ("Ingress", "HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "Route", "VirtualService")


class System:
    def __init__(self, tree: Tree) -> None:
        for manifest in tree.manifests:
            check_shape(manifest)
        self.tree = tree
        self.objects = [m for m in tree.manifests if is_built_in(m) and not _is_hook(m)]
        self._repeated = Counter((m.kind, m.name) for m in self.objects)
        self.services = {s.subject: s for s in (Service(m, self._subject(m)) for m in self._of("Service"))}
        self.addresses = Addresses(self.services.values(), (m.namespace for m in self.objects))
        workloads = (self._workload(manifest) for manifest in self._of(*KINDS))
        self.workloads = {w.subject: w for w in workloads if not _runs_once(w)}
        if not self.workloads:
            kinds = ", ".join(sorted({m.kind for m in tree.manifests})) or "no Kubernetes objects"
            raise InputError(
                f"{tree.root}: no workloads to try. Seatrial needs a Deployment, StatefulSet, DaemonSet or "
                f"long-running Pod, and found {kinds}."
            )

    def find(self, target: str) -> Workload | None:
        """A plan made before a bare Pod was repaired still finds it."""
        return self.workloads.get(target) or self.workloads.get(target.replace("Pod/", "Deployment/", 1))

    def reach(self, subjects: Iterable[str]) -> set[str]:
        """The workloads that requests to these Services or workloads may touch, by declared calls."""
        reached: set[str] = set()
        todo = list(subjects)
        while todo:
            subject = todo.pop()
            if subject in self.services:
                todo += self.services[subject].backends
            elif (workload := self.find(subject)) and workload.subject not in reached:
                reached.add(workload.subject)
                todo += [service.subject for service in workload.calls]
        return reached

    def dependants(self, subject: str) -> list[Service]:
        """The Services whose users would notice the loss of this workload, its own first."""
        found = [s for s in self.services.values() if subject in self.reach([s.subject])]
        return sorted(found, key=lambda service: subject not in service.backends)

    @property
    def entry_points(self) -> list[str]:
        routed = {
            (text.split(".")[0], route.namespace)
            for route in self.tree.manifests
            if route.kind in _ROUTES
            for text in _backends(route.body.get("spec"))
        }
        return [
            subject
            for subject, service in self.services.items()
            if service.spec.get("type") in ("NodePort", "LoadBalancer")
            or (service.manifest.name, service.manifest.namespace) in routed
        ]

    def _of(self, *kinds: str) -> list[Manifest]:
        return [manifest for manifest in self.objects if manifest.kind in kinds]

    def _beside(self, manifest: Manifest, kind: str) -> list[Manifest]:
        return [other for other in self._of(kind) if self.home(other) == self.home(manifest)]

    def home(self, manifest: Manifest) -> str:
        return manifest.namespace or "default"

    def _subject(self, manifest: Manifest) -> str:
        ambiguous = self._repeated[manifest.kind, manifest.name] > 1
        return f"{manifest.kind}/{manifest.name}" + (f"@{self.home(manifest)}" if ambiguous else "")

    def _workload(self, manifest: Manifest) -> Workload:
        workload = Workload(manifest, self._subject(manifest), manifest.body)
        for service in self.services.values():
            selector = service.spec.get("selector")
            near = self.home(service.manifest) == self.home(manifest)
            if selector and near and selects({"matchLabels": selector}, workload.labels):
                workload.services.append(service)
                service.backends.append(workload.subject)
        for scaler in self._beside(manifest, "HorizontalPodAutoscaler"):
            target = scaler.body["spec"]["scaleTargetRef"]
            if (target.get("kind"), target.get("name")) == (manifest.kind, manifest.name):
                workload.autoscaler, workload.autoscaler_manifest = scaler.body, scaler
        workload.budgets = [
            budget.body
            for budget in self._beside(manifest, "PodDisruptionBudget")
            if selects(dig(budget.body, "spec", "selector"), workload.labels)
        ]
        called = (
            service
            for label, text in self._configuration(workload)
            for service in self.addresses.named_in(text, manifest.namespace, label=label)
        )
        workload.calls = [service for service in dict.fromkeys(called) if service not in workload.services]
        workload.holds_state = holds_state(workload)
        return workload

    def _configuration(self, workload: Workload) -> Iterator[tuple[str, str]]:
        """Each text that the workload is configured with, and the name that it goes by."""
        maps = {m.name: m.body.get("data") or {} for m in self._beside(workload.manifest, "ConfigMap")}
        volumes = items(workload.pod_spec, "volumes")
        sources = volumes + [source for volume in volumes for source in items(volume, "projected", "sources")]
        consumed = [dig(source, "configMap", "name") for source in sources]
        for container in workload.containers + items(workload.pod_spec, "initContainers"):
            yield "", " ".join(strings([container.get("command"), container.get("args")]))
            consumed += [dig(source, "configMapRef", "name") for source in items(container, "envFrom")]
            for variable in items(container, "env"):
                key = dig(variable, "valueFrom", "configMapKeyRef")
                value = dig(maps, str(dig(key, "name")), str(dig(key, "key"))) or variable.get("value")
                yield str(variable.get("name")), str(value or "")
        for name in consumed:
            # A file's name says nothing of each word in it, as a variable's does.
            yield from (("" if "\n" in text else key, text) for key, text in maps.get(str(name), {}).items())


def _is_hook(manifest: Manifest) -> bool:
    return any(hook in (dig(manifest.body, "metadata", "annotations") or {}) for hook in _HOOKS)


def _runs_once(workload: Workload) -> bool:
    """A Pod that serves nothing and is not restarted is a job in all but name."""
    serves = workload.services or any(container.get("ports") for container in workload.containers)
    return workload.pod_spec.get("restartPolicy") in ("Never", "OnFailure") and not serves


def _backends(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for inner in value:
            yield from _backends(inner)
    elif isinstance(value, dict):
        for key, inner in value.items():
            is_backend = key in ("backend", "defaultBackend", "backendRefs", "to", "destination")
            yield from strings(inner) if is_backend else _backends(inner)
