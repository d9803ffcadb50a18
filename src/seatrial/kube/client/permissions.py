"""The rights that a run needs, and which of them we have."""

from collections.abc import Collection, Iterable

from seatrial.core.concurrency import together
from seatrial.kube.chaos_mesh import objects
from seatrial.kube.client.api import Api, collection
from seatrial.kube.faults.catalogue import KINDS
from seatrial.kube.faults.rights import EPHEMERAL_CONTAINERS, EVICT
from seatrial.kube.system.fields import Body, dig

Right = tuple[str, str]
"""A verb, and a resource as kubectl writes it: deployments.apps, pods/exec."""


def rights(verbs: str, *resources: str) -> list[Right]:
    return [(verb, resource) for resource in resources for verb in verbs.split()]


_ALWAYS = [
    *rights("create list watch delete deletecollection", "pods"),
    *rights("create get", "pods/exec"),
    *rights("list", "events"),
    *rights("create delete", "configmaps"),
    *rights("create", "networkpolicies.networking.k8s.io"),
    *rights("create patch delete", "deployments.apps"),
    *rights("deletecollection", "replicasets.apps"),
    *rights("create delete", "poddisruptionbudgets.policy"),
]
_OWN_NAMESPACES = [
    *rights("create list delete", "namespaces"),
    *rights("create patch", "serviceaccounts"),
    *rights("list", "nodes"),
]
_PREPARED = [
    *rights("list", "resourcequotas", "limitranges", "services", "persistentvolumeclaims"),
    *rights("list delete", "networkpolicies.networking.k8s.io"),
    *rights("get", "secrets", "serviceaccounts"),
]
_FOR_KINDS = {
    "Service": rights("create", "services"),
    "Secret": rights("create", "secrets"),
    "ServiceAccount": rights("create", "serviceaccounts"),
    "PersistentVolumeClaim": rights("create list delete", "persistentvolumeclaims"),
    "StatefulSet": rights("create patch delete", "statefulsets.apps")
    + rights("list delete", "persistentvolumeclaims"),
    "DaemonSet": rights("create get patch delete", "daemonsets.apps"),
    "HorizontalPodAutoscaler": rights("create patch delete", "horizontalpodautoscalers.autoscaling"),
}
OPTIONAL_KINDS = {
    "LimitRange": "limitranges",
    "ResourceQuota": "resourcequotas",
    "Role": "roles.rbac.authorization.k8s.io",
    "RoleBinding": "rolebindings.rbac.authorization.k8s.io",
}
"""Without the right to make these, they are left out of the copy."""
FOR_LIVE = [
    *rights("get", "namespaces", "deployments.apps", "services", "configmaps"),
    *rights("list", "services", "events", "replicationcontrollers"),
    *rights("list", "replicasets.apps", "statefulsets.apps", "daemonsets.apps"),
    *rights("create list watch deletecollection", "pods"),
    *rights("patch", "pods/status"),
    *EPHEMERAL_CONTAINERS,
    *rights("create", "configmaps"),
    *rights("create list patch deletecollection", "jobs.batch"),
    *rights("create get update patch", "leases.coordination.k8s.io"),
]
_CLUSTER_WIDE = ("nodes", "namespaces", "clusterrole")


def for_a_run(kinds: Collection[str] | None, *, prepared: bool) -> list[Right]:
    """The rights needed for manifests of these kinds, or of any kind if None.

    A namespace of our own needs fewer, because deleting it deletes all that it holds.
    """
    needed = _ALWAYS + (_PREPARED if prepared else _OWN_NAMESPACES)
    needed += [right for kind, some in _FOR_KINDS.items() if kinds is None or kind in kinds for right in some]
    if prepared:
        made = (resource for verb, resource in list(needed) if verb == "create" and "/" not in resource)
        needed += [
            *rights("get deletecollection", *made),
            *rights("deletecollection", "persistentvolumeclaims"),
        ]
    return list(dict.fromkeys(needed))


def for_a_fault(name: str) -> list[Right]:
    return list(KINDS[name].rights)


def for_chaos_mesh(name: str) -> list[Right]:
    plural = collection(objects.API_VERSION, objects.KIND_OF[name]).rpartition("/")[2]
    return rights("create get delete deletecollection", f"{plural}.{objects.GROUP}")


def is_cluster_wide(right: Right) -> bool:
    return right[1].startswith(_CLUSTER_WIDE)


def described(some: Iterable[Right]) -> str:
    return "; ".join(f"{', '.join(verbs)} {resource}" for resource, verbs in _by_resource(some).items())


def for_a_prepared_namespace(kinds: Collection[str] | None) -> list[Right]:
    """Adds the rights for built-in faults that stay in a namespace, for logs, and for what repairs change."""
    edits = rights("patch", "services") if kinds is None or "Service" in kinds else []
    return [
        *for_a_run(kinds, prepared=True),
        *EPHEMERAL_CONTAINERS,
        *EVICT,
        *rights("get", "pods/log"),
        *edits,
        # A repair may add a claim to manifests that have none.
        *rights("create get delete", "persistentvolumeclaims"),
    ]


def role(kinds: Collection[str] | None) -> Body:
    return role_with(for_a_prepared_namespace(kinds), "seatrial")


def role_with(wanted: Iterable[Right], called: str) -> Body:
    rules: dict[tuple[str, ...], list[str]] = {}
    for resource, verbs in _by_resource(wanted).items():
        name, _, group = resource.partition(".")
        rules.setdefault((group, *sorted(verbs)), []).append(name)
    return {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": "Role",
        "metadata": {"name": called},
        "rules": [
            {"apiGroups": [group], "resources": resources, "verbs": verbs}
            for (group, *verbs), resources in sorted(rules.items())
        ],
    }


async def granted(api: Api, asked: Iterable[Right], namespace: str) -> set[Right]:
    """The asked rights that we have. With no namespace, they must hold in every namespace."""
    asked = list(dict.fromkeys(asked))
    answers = await together(
        _is_allowed(api, right, "" if is_cluster_wide(right) else namespace) for right in asked
    )
    return {right for right, allowed in zip(asked, answers, strict=True) if allowed}


def _by_resource(some: Iterable[Right]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for verb, resource in dict.fromkeys(some):
        found.setdefault(resource, []).append(verb)
    return found


async def _is_allowed(api: Api, right: Right, namespace: str) -> bool:
    name, _, group = right[1].partition(".")
    resource, _, subresource = name.partition("/")
    attributes = {"verb": right[0], "group": group, "resource": resource, "subresource": subresource}
    review = await api.create(
        {
            "apiVersion": "authorization.k8s.io/v1",
            "kind": "SelfSubjectAccessReview",
            "metadata": {},
            "spec": {"resourceAttributes": attributes | {"namespace": namespace}},
        }
    )
    return bool(dig(review, "status", "allowed"))
