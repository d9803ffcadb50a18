"""The shape of the fields that we read, checked once so that the rest can trust it.

The API server checks everything else when the copy is made.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model
from pydantic.alias_generators import to_camel

from seatrial.core.documents import parse
from seatrial.kube.manifests.read import Manifest

Mapping = dict[str, Any] | None
Labels = dict[str, str] | None


class _Shape(BaseModel):
    model_config = ConfigDict(strict=True, alias_generator=to_camel)


class _Metadata(_Shape):
    namespace: str | None = None
    labels: Labels = None
    annotations: Labels = None


class _Requirement(_Shape):
    key: str
    operator: Literal["In", "NotIn", "Exists", "DoesNotExist"]
    values: list[str] | None = None


class _Selector(_Shape):
    match_labels: Labels = None
    match_expressions: list[_Requirement] | None = None


class _Port(_Shape):
    container_port: int
    name: str | None = None


class _Get(_Shape):
    port: int | str
    path: str | None = None


class _Probe(_Shape):
    http_get: _Get | None = None
    initial_delay_seconds: int | None = None
    period_seconds: int | None = None
    failure_threshold: int | None = None


class _Container(_Shape):
    name: str
    image: str
    ports: list[_Port] | None = None
    env: list[dict[str, Any]] | None = None
    env_from: list[dict[str, Any]] | None = None
    volume_mounts: list[dict[str, Any]] | None = None
    readiness_probe: _Probe | None = None
    liveness_probe: _Probe | None = None
    startup_probe: _Probe | None = None
    lifecycle: Mapping = None


class _PodSpec(_Shape):
    containers: list[_Container] = Field(min_length=1)
    init_containers: list[_Container] | None = None
    volumes: list[dict[str, Any]] | None = None
    termination_grace_period_seconds: int | None = None
    topology_spread_constraints: list[dict[str, Any]] | None = None


class _Template(_Shape):
    metadata: _Metadata
    spec: _PodSpec


class _ControllerSpec(_Shape):
    replicas: int | None = Field(default=None, ge=0)
    min_ready_seconds: int | None = None
    selector: _Selector
    template: _Template
    volume_claim_templates: list[dict[str, Any]] | None = None


class _ServicePort(_Shape):
    port: int
    name: str | None = None
    app_protocol: str | None = None
    target_port: int | str | None = None


class _ServiceSpec(_Shape):
    selector: Labels = None
    ports: list[_ServicePort] | None = None


class _AutoscalerSpec(_Shape):
    scale_target_ref: dict[str, str]
    min_replicas: int | None = None
    max_replicas: int


class _BudgetSpec(_Shape):
    selector: _Selector | None = None


class _PolicySpec(_Shape):
    policy_types: list[str] | None = None
    ingress: list[dict[str, Any]] | None = None


class _Object(_Shape):
    metadata: _Metadata


class _Data(_Object):
    data: Labels = None


class _Binding(_Object):
    subjects: list[dict[str, Any]] | None = None


_SPECS = {
    "Pod": _PodSpec,
    "Deployment": _ControllerSpec,
    "StatefulSet": _ControllerSpec,
    "DaemonSet": _ControllerSpec,
    "Service": _ServiceSpec,
    "HorizontalPodAutoscaler": _AutoscalerSpec,
    "PodDisruptionBudget": _BudgetSpec,
    "NetworkPolicy": _PolicySpec,
    "PersistentVolumeClaim": _Shape,
}
_SHAPES: dict[str, type[BaseModel]] = {
    "ConfigMap": _Data,
    "Secret": _Data,
    "RoleBinding": _Binding,
    **{kind: create_model(kind, __base__=_Object, spec=(spec, ...)) for kind, spec in _SPECS.items()},
}


def is_built_in(manifest: Manifest) -> bool:
    """False for a custom resource, which may share a kind's name, as Knative's Service does."""
    group = str(manifest.body["apiVersion"]).rpartition("/")[0]
    return "." not in group or group.endswith(".k8s.io")


def check_shape(manifest: Manifest) -> None:
    shape = _SHAPES.get(manifest.kind, _Object) if is_built_in(manifest) else _Object
    body = {key: value for key, value in manifest.body.items() if key != "format"}
    parse(shape, body, f"{manifest.where}: {manifest.kind}/{manifest.name}")
