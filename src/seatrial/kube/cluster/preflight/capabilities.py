"""What this cluster and this login allow, found out before anything is deployed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from seatrial.core.errors import InputError
from seatrial.kube.chaos_mesh import objects
from seatrial.kube.client import marks, permissions
from seatrial.kube.client.api import Api, ApiError, collection
from seatrial.kube.client.permissions import Right
from seatrial.kube.cluster.copies.isolation import SUPPORTING_KINDS, CopyOptions
from seatrial.kube.cluster.copies.policies import NAMESPACE_LABEL
from seatrial.kube.cluster.copies.tracking import untracked
from seatrial.kube.cluster.helpers.ephemeral import NETWORK_RIGHTS
from seatrial.kube.cluster.injectors.registry import INJECTORS, cluster_faults
from seatrial.kube.cluster.preflight.capacity import usable_nodes, zone_of
from seatrial.kube.cluster.preflight.chaos_mesh_check import INJECTABLE, IS_USED, try_chaos_mesh
from seatrial.kube.faults.catalogue import KINDS, runnable
from seatrial.kube.faults.rights import POINT_SERVICES
from seatrial.kube.manifests.read import Manifest
from seatrial.kube.overrides import Overrides
from seatrial.kube.settings import Settings
from seatrial.kube.system.fields import Body
from seatrial.kube.system.graph import System
from seatrial.kube.system.secrets import ManifestSecrets

NO_CHAOS_MESH = "needs Chaos Mesh"
_INJECTION = ("linkerd.io/inject",)


@dataclass
class ClusterCapabilities:
    settings: Settings
    lacking: list[Right]
    """The missing rights without which there can be no run."""
    rights: set[Right]
    nodes: list[Body] | None
    """None if we may not list them."""
    hindrances: dict[str, str] = field(default_factory=dict)
    """For each fault that our own injectors cannot do here, the reason."""
    only_by_relay: set[str] = field(default_factory=set)
    """The faults that go through a relay behind the called Service, since NET_ADMIN cannot be had."""
    by_chaos_mesh: set[str] = field(default_factory=set)
    failed_by_chaos_mesh: dict[tuple[str, str], str] = field(default_factory=dict)
    """Chaos Mesh's reason, for each fault and workload that went back to the built-in injector."""
    chaos_mesh: str = "is not installed"
    namespace_metadata: Body = field(default_factory=dict)
    hidden: ManifestSecrets | None = None
    notes: list[str] = field(default_factory=list)
    """Limits that only trials came upon."""
    only_by_service: set[str] = field(default_factory=set)
    """The Services whose pods do not answer at their own addresses, as under a mesh's strict mutual TLS."""

    @classmethod
    async def survey(
        cls, api: Api, settings: Settings, kinds: Collection[str] | None, context: str
    ) -> "ClusterCapabilities":
        needed = permissions.for_a_run(kinds, prepared=bool(settings.namespace))
        asked = needed + [right for name in cluster_faults() for right in permissions.for_a_fault(name)]
        asked += POINT_SERVICES
        asked += permissions.rights("create deletecollection", *permissions.OPTIONAL_KINDS.values())
        try:
            installed = settings.chaos_mesh and await api.find(f"/apis/{objects.API_VERSION}")
            asked += [
                right for name in objects.KIND_OF if installed for right in permissions.for_chaos_mesh(name)
            ]
            rights = set.intersection(
                *[await permissions.granted(api, asked, n) for n in settings.namespace or [""]]
            )
        except ApiError as error:
            if error.status in (401, 403):
                raise InputError(
                    f"the cluster does not accept the login of context {context!r}: {error}"
                ) from None
            raise
        nodes = await usable_nodes(api) if ("list", "nodes") in rights else None
        capabilities = cls(settings, [right for right in needed if right not in rights], rights, nodes)
        capabilities.hindrances = {
            name: why for name in cluster_faults() if (why := capabilities._hindrance(name))
        }
        if installed:
            capabilities.by_chaos_mesh = {
                n for n in objects.KIND_OF if rights >= set(permissions.for_chaos_mesh(n))
            }
            capabilities.chaos_mesh = (
                IS_USED if capabilities.by_chaos_mesh else "is installed, but this login may not use it"
            )
        elif not settings.chaos_mesh:
            capabilities.chaos_mesh = "is switched off in seatrial.yaml"
        if settings.labels_from and not capabilities.lacking:
            capabilities.namespace_metadata = await _metadata_of(api, settings.labels_from)
        if capabilities.by_chaos_mesh:
            capabilities.namespace_metadata.setdefault("annotations", {}).update(INJECTABLE)
        return capabilities

    @property
    def faults(self) -> set[str]:
        return (set(cluster_faults()) - set(self.hindrances)) | self.by_chaos_mesh

    @property
    def may_relay(self) -> bool:
        return self.rights >= set(POINT_SERVICES)

    @property
    def zones(self) -> int:
        return len(set(filter(None, map(zone_of, self.nodes or ()))))

    @property
    def refusal(self) -> str:
        where = f"in {', '.join(self.settings.namespace)}" if self.settings.namespace else "cluster-wide"
        hint = (
            ""
            if self.settings.namespace
            else ". With --namespace, the Role of `seatrial doctor --role` will do"
        )
        return f"lacks these permissions, {where}: {permissions.described(self.lacking)}{hint}"

    @property
    def kinds(self) -> list[str]:
        """The kinds of the objects, other than workloads, that go into a copy."""
        verbs = "create deletecollection" if self.settings.namespace else "create"

        def may_make(kind: str) -> bool:
            # In a prepared namespace it would count our own pods too.
            if kind == "ResourceQuota" and self.settings.namespace:
                return False
            resource = permissions.OPTIONAL_KINDS.get(kind)
            return not resource or self.rights >= set(permissions.rights(verbs, resource))

        return [
            *filter(may_make, SUPPORTING_KINDS),
            *(k for k in self.settings.copy_kinds if k not in SUPPORTING_KINDS),
        ]

    def copy_options(self, overrides: Overrides, borrowed: Sequence[Manifest]) -> CopyOptions:
        return CopyOptions(
            prepared=bool(self.settings.namespace),
            kinds=self.kinds,
            overrides=overrides,
            borrowed=borrowed,
            pull_secrets=self.settings.helpers.pull_secrets,
        )

    def hide(self, text: str) -> str:
        """Hides the secrets that were copied from the cluster or read from environment variables."""
        return self.hidden.scrub_known(text) if self.hidden else text

    async def try_namespace(self, api: Api, helper: Body) -> None:
        """Finds out what a copy's namespace admits, which rights cannot tell.

        `helper` is a pod that it admits.
        """
        net_helper = helper["spec"]["containers"][-1] | {"securityContext": NETWORK_RIGHTS}
        try:
            await api.create(helper | {"spec": helper["spec"] | {"containers": [net_helper]}}, dry_run=True)
        except ApiError as error:
            if error.status not in (400, 403, 422):
                raise
            said = re.search(r'PodSecurity "[^"]*"|provider restricted[\w-]*(?=:)', str(error))
            if not error.over_quota:
                self.rule_out_network_faults(
                    f"needs a container with NET_ADMIN, which is refused by {said[0] if said else error}"
                )
        if self.by_chaos_mesh:
            self.by_chaos_mesh, self.chaos_mesh = await try_chaos_mesh(api, helper, self.by_chaos_mesh)

    def rule_out_network_faults(self, why: str) -> None:
        for name in (name for name, kind in KINDS.items() if kind.needs_net_admin):
            if KINDS[name].by_relay and self.may_relay and name not in self.hindrances:
                self.only_by_relay.add(name)
            else:
                self.hindrances.setdefault(name, why)

    def _hindrance(self, name: str) -> str:
        kind = KINDS[name]
        if name not in INJECTORS:
            return NO_CHAOS_MESH
        if kind.cordons and self.settings.namespace:
            return "cordons a node, which is beyond --namespace"
        if kind.cordons and not self.settings.allow_node_faults:
            return "cordons a node, so it needs --allow-node-faults"
        if lacking := [right for right in permissions.for_a_fault(name) if right not in self.rights]:
            return f"needs the permission to {permissions.described(lacking)}"
        if not runnable({name}, len(self.nodes or ())):
            return "needs a second node, for the pods to go to"
        if kind.whole_zone and self.zones < 2:
            return "needs nodes in two zones"
        return ""


def kinds_to_make(system: System, overrides: Overrides, settings: Settings) -> set[str]:
    """The kinds that a run will create. They decide which rights it needs."""
    kinds = {manifest.kind for manifest in (*system.objects, *overrides.added)}
    return kinds | {"Secret"} if settings.copy_secret else kinds


async def borrowed_secrets(api: Api, names: Collection[str]) -> list[Manifest]:
    found = []
    for name in names:
        namespace, _, plain = name.partition("/")
        try:
            secret = await api.call("GET", f"{collection('v1', 'Secret', namespace)}/{plain}")
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            raise InputError(f"--copy-secret {name}: {error}") from None
        found.append(Manifest(secret | {"metadata": {"name": plain}}, f"--copy-secret {name}", 1))
    return found


async def _metadata_of(api: Api, namespace: str) -> Body:
    try:
        metadata = (await api.call("GET", f"/api/v1/namespaces/{namespace}"))["metadata"]
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        raise InputError(f"--labels-from {namespace}: {error}") from None
    labels = untracked(metadata.get("labels"))
    return {
        "labels": {k: v for k, v in labels.items() if k not in (NAMESPACE_LABEL, marks.RUN, marks.COPY)},
        "annotations": {k: v for k, v in (metadata.get("annotations") or {}).items() if k in _INJECTION},
    }
