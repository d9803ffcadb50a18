"""Limits on repairs from a plugin or a language model. A repair's effect is checked, not its words."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from seatrial.core.documents import parse, pointer_to
from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.finding import Repair
from seatrial.kube.manifests.rearrange import check_new_file
from seatrial.kube.repairs import correction, edit, storage
from seatrial.kube.repairs.catalogue import KINDS, by_changed_workload, repaired, repaired_tree
from seatrial.kube.repairs.rules import claim
from seatrial.kube.source.limits import check_source_edits
from seatrial.kube.system.fields import Body, dig, items, selects
from seatrial.kube.system.graph import System
from seatrial.kube.system.workload import Workload

MOST_REPLICAS = 10
"""Beyond those that it has."""
_NEW_KINDS = {"ConfigMap": "v1", "PodDisruptionBudget": "policy/v1"}
_POD = r"(/spec/template)?/spec"
_CONTAINER = rf"{_POD}/containers/\d+"
_MAY_CHANGE = {
    "workload": re.compile(
        r"/spec/(replicas|strategy|updateStrategy|minReadySeconds|progressDeadlineSeconds)(/|$)"
        rf"|{_POD}/(affinity|topologySpreadConstraints|terminationGracePeriodSeconds)(/|$)"
        rf"|{_POD}/volumes/\d+/(name|configMap|emptyDir)(/|$)"
        rf"|{_CONTAINER}/(\w+Probe|lifecycle|resources|args|command)(/|$)"
        rf"|{_CONTAINER}/env/\d+/(name|value|valueFrom/configMapKeyRef)(/|$)"
        rf"|{_CONTAINER}/volumeMounts/\d+/(name|mountPath|subPath|readOnly)$"
    ),
    "ConfigMap": re.compile(r"/data(/|$)"),
    "PodDisruptionBudget": re.compile(r"/spec/(minAvailable|maxUnavailable|unhealthyPodEvictionPolicy)$"),
    "ScaledObject": re.compile(r"/spec/(minReplicaCount|maxReplicaCount|advanced)(/|$)"),
    "HorizontalPodAutoscaler": re.compile(r"/spec/(minReplicas|maxReplicas|behavior|metrics)(/|$)"),
}
_PRIVILEGE = re.compile(
    r"securityContext|host|serviceAccount|secret|priority|runtimeClass|toleration", re.IGNORECASE
)


def check_repairs(system: System, target: str, repairs: Sequence[Repair]) -> None:
    """Raises an InputError that says what must change."""
    callers = {backend for service in system.dependants(target) for backend in service.backends} | {target}
    evident = {defect.key: defect.correction for defect in system.workloads[target].defects}
    for repair in repairs:
        known = evident.get(repair.corrects) if repair.kind == correction.KIND else None
        if known and [repair.params.get(key) for key in ("path", "value")] == [list(known.path), known.value]:
            continue
        if repair.target != target or not (repair.kind in KINDS or repair.is_free_edit):
            raise InputError(
                f"a repair here has the target {target}, and is an edit or one of {', '.join(KINDS)}"
            )
        if repair.kind == edit.KIND:
            _check_edit(system, repair, callers)
        elif repair.kind == claim.KIND:
            _check_claim(system, repair)
    check_source_edits(system.sources, repairs, system.reach(callers))
    try:
        changes = [
            _check_workload(system.workloads[host], its_own)
            for host, its_own in by_changed_workload(system, repairs).items()
        ]
        if not any(changes):
            raise InputError("it changes nothing")
        after = System(repaired_tree(system, repairs))
        unreadable = [why for name, why in after.tree.untried.items() if name not in system.tree.untried]
        if refusals := [*unreadable, *(set(after.refused.values()) - set(system.refused.values()))]:
            raise InputError(refusals[0])
    except SeatrialError as error:
        raise InputError(str(error)) from None
    except (LookupError, TypeError, ValueError, AttributeError, StopIteration) as error:
        raise InputError(f"its parameters do not fit the manifests: {error!r}") from None


def _check_claim(system: System, repair: Repair) -> None:
    """Only the rule's own claim, since another name could mount someone else's data."""
    workload = system.workloads[repair.target]
    if doubt := storage.doubt(system, workload):
        raise InputError(f"{repair.target} gets no claim: {doubt}")
    if repair.params != (params := claim.params_for(system, workload)):
        raise InputError(f"the parameters of its claim must be {params}")


def _check_edit(system: System, repair: Repair, callers: set[str]) -> None:
    one, workload = parse(edit.ObjectEdit, dict(repair.params), "edit"), system.workloads[repair.target]
    kind, _, name = one.object.partition("/")
    if one.file:
        try:
            check_new_file(system.tree, one.file)
        except SeatrialError as error:
            raise InputError(str(error)) from None
    if one.action == "create":
        metadata = dig(one.value, "metadata")
        if kind not in _NEW_KINDS:
            raise InputError(f"only these can be created: {', '.join(_NEW_KINDS)}")
        if (dig(one.value, "apiVersion"), dig(one.value, "kind"), dig(metadata, "name")) != (
            _NEW_KINDS[kind],
            kind,
            name,
        ):
            raise InputError(f"the value must be the whole of {one.object}, in {_NEW_KINDS[kind]}")
        if dig(metadata, "namespace") != workload.manifest.namespace or set(metadata) - {"name", "namespace"}:
            raise InputError(f"its metadata must be a name, and the namespace of {workload.subject}")
        if kind == "PodDisruptionBudget" and not selects(dig(one.value, "spec", "selector"), workload.labels):
            raise InputError(f"the budget does not select the pods of {workload.subject}")
    elif one.action == "delete" and kind not in _NEW_KINDS:
        raise InputError(f"it removes {one.object}, which is under test")
    elif not set(edit.hosts(system, repair)) & callers:
        raise InputError(
            f"{one.object} cannot be edited. Only {repair.target}, its callers, and their ConfigMaps, "
            "budgets and autoscalers can; never a Service or a Secret"
        )


def _check_workload(original: Workload, repairs: Sequence[Repair]) -> bool:
    """Whether anything about it changes. A bare Pod is compared as the Deployment that it becomes."""
    checked_already = ("deployment", claim.KIND, correction.KIND)
    before = repaired(original, [repair for repair in repairs if repair.kind in checked_already])
    after = repaired(original, repairs)
    old = edit.objects_of(before)
    for name, body in edit.objects_of(after).items():
        for path in _differences(old.get(name, body), body):
            rule = _MAY_CHANGE["workload" if name == original.subject else name.partition("/")[0]]
            if not rule.match(path) or re.search("/(httpGet|tcpSocket)/host$", path):
                raise InputError(f"{name}: it {_offence(path)}, at {path}")
    for was, now in zip(before.containers, after.containers, strict=True):
        if removed := [key for key in was if key.endswith("Probe") and was[key] and not now.get(key)]:
            raise InputError(f"it removes the {removed[0]} of {original.subject}")
        if _guarded_mounts(before, was) != _guarded_mounts(after, now):
            raise InputError(f"it changes privileges: which volumes {now['name']} mounts, or how")
    if original.holds_state and items(before.pod_spec, "volumes") != items(after.pod_spec, "volumes"):
        raise InputError(f"it changes the volumes of {original.subject}, which holds state")
    if any(repair.kind == claim.KIND for repair in repairs) and before.strategy != after.strategy:
        raise InputError(f"it changes the strategy of {original.subject}, whose claim allows only one pod")
    _check_replicas(original, after)
    if (limit := _over_limit(after)) and not _over_limit(original):
        raise InputError(f"{original.subject} would exceed the {limit}, counting a rollout's extra pod")
    owners = (original.rollout, original.canary) != (after.rollout, after.canary)
    return owners or bool(
        after.source_edits or _differences(edit.objects_of(original), edit.objects_of(after))
    )


def _over_limit(workload: Workload) -> str:
    allowance, pods = workload.allowance, (workload.replicas or 1) + workload.surge_needed
    return allowance.out_of_range(workload.pod_spec) or allowance.exceeded(workload.pod_spec, pods)


def _guarded_mounts(workload: Workload, container: Body) -> list[tuple[Body, Body | None]]:
    """Each mount with its volume, but for those of a ConfigMap or an empty directory."""
    volumes = {volume.get("name"): volume for volume in items(workload.pod_spec, "volumes")}
    pairs = ((mount, volumes.get(mount.get("name"))) for mount in items(container, "volumeMounts"))
    return [(mount, volume) for mount, volume in pairs if not {"configMap", "emptyDir"} & set(volume or ())]


def _check_replicas(before: Workload, after: Workload) -> None:
    def most(workload: Workload) -> int:
        return workload.most_replicas or workload.replicas or 0

    added = (after.replicas or 0) - (before.replicas or 0)
    if (added > 0 or most(after) > most(before)) and before.must_be_single:
        raise InputError(f"{before.subject} must not get more replicas: {before.must_be_single}")
    if not 0 <= added <= MOST_REPLICAS:
        raise InputError(f"{before.subject} may gain up to {MOST_REPLICAS} replicas, and lose none")


def _offence(path: str) -> str:
    if path.endswith("/host"):
        return "aims a probe or a hook at another host"
    if _PRIVILEGE.search(path):
        return "changes privileges"
    if re.search(r"/image|ontainers/\d+/name$", path):
        return "changes an image, or which containers run"
    return "changes what a repair may not"


def _differences(before: Body, after: Body) -> list[str]:
    """Paths of leaves, with any privilege or image first, since that is the reason to give."""
    old, new = dict(_leaves(before, "")), dict(_leaves(after, ""))
    changed = [path for path in old | new if path not in old or path not in new or old[path] != new[path]]
    return sorted(changed, key=lambda path: "may not" in _offence(path))


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list) and value:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, path + pointer_to(key))
    # An empty one is as good as none, but for the kinds of volume and the like, which `{}` chooses.
    elif value is not None and value != [] and (value != {} or "/volumes/" in path):
        yield path, value
