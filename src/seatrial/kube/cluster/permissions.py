"""Asks the cluster what we may do, before anything is made."""

from seatrial.core.errors import InputError
from seatrial.core.tasks import together
from seatrial.kube.cluster.api import Api, ApiError, collection
from seatrial.kube.cluster.isolation import SUPPORTING_KINDS
from seatrial.kube.faults import KINDS, ON_CLUSTERS
from seatrial.kube.fields import dig
from seatrial.kube.settings import Settings
from seatrial.kube.system import System

Right = tuple[str, str]
"""A verb, and a resource as kubectl writes it: deployments.apps, pods/exec."""


def _rights(verbs: str, *resources: str) -> list[Right]:
    return [(verb, resource) for resource in resources for verb in verbs.split()]


_ALWAYS = [
    *_rights("create list delete", "namespaces"),
    *_rights("create list watch delete deletecollection", "pods"),
    *_rights("create get", "pods/exec"),
    *_rights("create", "configmaps", "networkpolicies.networking.k8s.io"),
    *_rights("create patch", "serviceaccounts"),
    *_rights("create patch delete", "deployments.apps"),
    *_rights("deletecollection", "replicasets.apps"),
    *_rights("list", "nodes", "events"),
]
_NODE_FAULTS = [
    *_rights("get patch", "nodes"),
    *_rights(
        "create", "clusterroles.rbac.authorization.k8s.io", "clusterrolebindings.rbac.authorization.k8s.io"
    ),
]
_OPTIONAL = {
    "crash": ("patch", "pods/ephemeralcontainers"),
    "eviction": ("create", "pods/eviction"),
    "drain": ("create", "pods/eviction"),
    "node-rotation": ("create", "pods/eviction"),
}


async def permitted_faults(api: Api, system: System, settings: Settings, context: str) -> set[str]:
    """Raises InputError, naming every missing right at once, if no run is possible."""
    needed = _ALWAYS + _NODE_FAULTS * settings.allow_node_faults
    for manifest in system.objects:
        api_version = manifest.body["apiVersion"]
        resource = (
            f"{collection(api_version, manifest.kind).rpartition('/')[2]}.{api_version.rpartition('/')[0]}"
        )
        if manifest.kind in SUPPORTING_KINDS:
            needed += _rights("create", resource.rstrip("."))
        elif manifest.kind in ("StatefulSet", "DaemonSet", "HorizontalPodAutoscaler"):
            needed += _rights("create get patch delete", resource)
    asked = list(dict.fromkeys([*needed, *_OPTIONAL.values()]))
    try:
        allowed = dict(zip(asked, await together(_may(api, right) for right in asked), strict=True))
    except ApiError as error:
        if error.status in (401, 403):
            raise InputError(
                f"the cluster does not accept the login of context {context!r}: {error}"
            ) from None
        raise
    missing: dict[str, list[str]] = {}
    for verb, resource in (right for right in asked if right in needed and not allowed[right]):
        missing.setdefault(resource, []).append(verb)
    if missing:
        lacks = "; ".join(f"{', '.join(verbs)} {resource}" for resource, verbs in missing.items())
        raise InputError(f"context {context!r} lacks these permissions, cluster-wide: {lacks}")
    faults = {kind for kind in ON_CLUSTERS if kind not in _OPTIONAL or allowed[_OPTIONAL[kind]]}
    return {kind for kind in faults if settings.allow_node_faults or not KINDS[kind].cordons}


async def _may(api: Api, right: Right) -> bool:
    name, _, group = right[1].partition(".")
    resource, _, subresource = name.partition("/")
    attributes = {"verb": right[0], "group": group, "resource": resource, "subresource": subresource}
    review = await api.create(
        {
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "metadata": {},
            "spec": {"resourceAttributes": attributes},
        }
    )
    return bool(dig(review, "status", "allowed"))
