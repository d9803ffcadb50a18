"""Overrides change only the copy under trial. They are never part of a patch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from seatrial.core.documents import digest
from seatrial.core.errors import InputError
from seatrial.kube.manifests.read import Manifest
from seatrial.kube.manifests.source import FileText
from seatrial.kube.manifests.syntax import parse
from seatrial.kube.system.fields import Body, dig
from seatrial.kube.system.graph import System
from seatrial.kube.system.schema import check_schema

ADDABLE = ("ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim", "Service")


class Overrides:
    def __init__(self, system: System, given: Sequence[str | Body] = ()) -> None:
        self._changes: dict[int, list[Body]] = {}
        self.added: list[Manifest] = []
        self.names: list[str] = []
        for one in given:
            for file, line, body in (
                _read(system, one) if isinstance(one, str) else [("seatrial.yaml", 1, one)]
            ):
                self._take(system, Manifest(body, file, line))

    @property
    def merged_in(self) -> dict[str, str]:
        """For each change of an object of the manifests, by its digest: the object's name."""
        changes = (body for some in self._changes.values() for body in some)
        return {digest(body): f"{body['kind']}/{body['metadata']['name']}" for body in changes}

    def applied(self, manifest: Manifest, body: Body) -> Body:
        for change in (
            self._changes.get(id(manifest), []) if body["metadata"]["name"] == manifest.name else []
        ):
            # A repair may bring another object of the same name, or make a Deployment of a Pod.
            if body["kind"] == manifest.kind:
                body = merged(body, change)
            elif (manifest.kind, body["kind"]) == ("Pod", "Deployment"):
                body = merged(body, {"spec": {"template": {"spec": change.get("spec") or {}}}})
        return body

    def _take(self, system: System, override: Manifest) -> None:
        body, place = override.body, f"{override.file}: override"
        if not (isinstance(dig(body, "kind"), str) and isinstance(dig(body, "metadata", "name"), str)):
            raise InputError(f"{place}: each needs a kind and a metadata.name")
        name = f"{override.kind}/{override.name}"
        alike = (m for m in system.tree.manifests if (m.kind, m.name) == (override.kind, override.name))
        found = [m for m in alike if override.namespace in (None, system.home(m))]
        if "replicas" in (body["spec"] if isinstance(body.get("spec"), dict) else ()):
            raise InputError(
                f"{place} of {name}: the number of replicas is on trial, so it cannot be overridden"
            )
        if not found and override.kind not in ADDABLE:
            raise InputError(
                f"{place}: the manifests have no {name}, and only these can be added: {', '.join(ADDABLE)}"
            )
        for manifest in found:
            self._changes.setdefault(id(manifest), []).append(body)
            check_schema(replace(override, body=self.applied(manifest, manifest.body)))
        if not found:
            self.added.append(replace(override, body={"apiVersion": "v1"} | body))
            check_schema(self.added[-1])
        self.names.append(name)


def merged(old: Any, change: Any) -> Any:
    """Mappings merge, null removes, and lists whose items have names merge by name."""
    if isinstance(change, dict):
        result = dict(old) if isinstance(old, dict) else {}
        # A variable has one or the other.
        for given, other in (("value", "valueFrom"), ("valueFrom", "value")):
            if given in change and "name" in change:
                result.pop(other, None)
        result |= {key: merged(result.get(key), value) for key, value in change.items()}
        return {key: value for key, value in result.items() if change.get(key, True) is not None}
    if (
        isinstance(old, list)
        and isinstance(change, list)
        and change
        and all(dig(i, "name") for i in old + change)
    ):
        changes, names = {str(item["name"]): item for item in change}, {str(item["name"]) for item in old}
        kept = [merged(item, changes.get(str(item["name"]), {})) for item in old]
        return kept + [merged({}, item) for name, item in changes.items() if name not in names]
    return change


def _read(system: System, name: str) -> list[tuple[str, int, Body]]:
    path = (system.tree.root / name).resolve()
    if any(path == system.tree.root / file for file in system.tree.files):
        raise InputError(
            f"{name} is read as one of the manifests; keep overrides outside PATH, or in a hidden folder"
        )
    try:
        source = FileText.decode(path.read_bytes(), name)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None
    if not (roots := parse(source)):
        raise InputError(f"{name}: there is no override in it")
    return [(name, source.line(root.start), root.value) for root in roots]
