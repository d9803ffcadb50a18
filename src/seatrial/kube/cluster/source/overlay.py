"""Lays files over a container's image, from ConfigMaps. That needs no registry."""

from collections.abc import Mapping

from seatrial.core.documents import digest
from seatrial.kube.system.fields import Body, items

LARGEST_MAP = 900_000
"""In bytes. Kubernetes allows a ConfigMap 1 MiB."""
_EXECUTABLE = 0o755


def lay_over(pod_spec: Body, containers: list[Body], files: Mapping[str, str], metadata: Body) -> list[Body]:
    """Mounts each file at its path. Gives the ConfigMaps, whose names start with the one in `metadata`."""
    maps = []
    for part in _in_parts(files):
        name, volume = f"{metadata['name']}-{digest(part)}", f"seatrial-{digest(metadata['name'], part)}"
        data = {digest(path): text for path, text in part.items()}
        maps.append(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata | {"name": name}, "data": data}
        )
        source = {"name": volume, "configMap": {"name": name, "defaultMode": _EXECUTABLE}}
        pod_spec["volumes"] = [*items(pod_spec, "volumes"), source]
        for container in containers:
            others = [one for one in items(container, "volumeMounts") if one.get("mountPath") not in part]
            ours = [{"name": volume, "mountPath": path, "subPath": digest(path)} for path in part]
            container["volumeMounts"] = others + ours
    return maps


def _in_parts(files: Mapping[str, str]) -> list[dict[str, str]]:
    parts: list[dict[str, str]] = []
    room = 0
    for path, text in sorted(files.items()):
        size = len(text.encode()) + 100
        if size > room:
            parts.append({})
            room = LARGEST_MAP
        parts[-1][path] = text
        room -= size
    return parts
