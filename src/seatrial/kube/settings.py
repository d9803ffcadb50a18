"""What a user can set about Kubernetes trials."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, JsonValue, ValidationInfo, field_validator

from seatrial.core import extensions
from seatrial.core.documents import near
from seatrial.core.plan import Budget, Frozen
from seatrial.core.units import one_or_several
from seatrial.kube.destination import Destination
from seatrial.kube.faults.catalogue import CHECKS, CHOOSABLE
from seatrial.kube.journeys import Headers, Journey
from seatrial.kube.source.settings import SourceOrPath
from seatrial.kube.system.quantities import quantity

OLDEST_MINOR = 21


def minor_version(version: str) -> int:
    """30, for 1.30.2. Zero if it is no version."""
    return int(found[1]) if (found := re.fullmatch(r"v?1\.([0-9]{1,3})(\.[0-9]+\S*)?", version)) else 0


Protocol = Literal["http", "https", "grpc", "grpcs", "tls", "tcp"]
_SecretName = Annotated[str, Field(pattern=r"^[-a-z0-9]+/[-a-z0-9.]+$")]
_JourneyName = Annotated[str, Field(pattern=r"^[\w.-]{1,60}$")]
_Name = Annotated[str, Field(pattern=r"^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$")]


class ProbeRequest(Frozen):
    port: int | None = None
    path: str | None = Field(default=None, pattern=r"^/\S*$")
    """For gRPC, the method: /package.Service/Method."""
    method: str | None = Field(default=None, pattern=r"^[A-Z]+$")
    headers: Headers | None = None
    body: str | None = Field(default=None, max_length=16_000)
    """For gRPC, the message in base64."""
    contains: str | None = Field(default=None, min_length=1)
    keep_alive: bool | None = None


class ServiceSettings(ProbeRequest):
    protocol: Protocol | None = None
    optional: bool = False
    """Its callers should answer without it."""


class WorkloadSettings(Frozen):
    scale: Literal["safe", "unsafe"] | None = None
    accept: dict[str, Annotated[str, Field(pattern=r"\S")]] = Field(default_factory=dict)
    """For a cause, the reason to live with it."""
    source: SourceOrPath | None = None


class Script(Frozen):
    """A user's own steady state."""

    file: str = Field(pattern=r"\.(js|py)$")
    service: str
    rate: float = Field(default=10, ge=1, le=200)


class Images(Frozen):
    """The defaults name their registry, because CRI-O 1.34 and later refuse short names."""

    k6: str = "docker.io/grafana/k6:1.2.3"
    python: str = "docker.io/library/python:3.12.11-alpine3.22"
    network: str = "docker.io/nicolaka/netshoot:v0.14"


NOBODY = 65532


class Helpers(Frozen):
    """For our own pods and containers."""

    registry: str | None = Field(default=None, pattern=r"^[\w.-]+(:\d+)?(/[\w.-]+)*/?$")
    """A mirror of Docker Hub, for the images that are not set."""
    pull_secrets: tuple[str, ...] = ()
    tolerations: tuple[dict[str, str | int], ...] = ()
    node_selector: dict[str, str] = Field(default_factory=dict)
    user: Annotated[int, Field(ge=1, lt=2**31)] | Literal["assigned"] = NOBODY
    """With "assigned" the pods name no user, for a cluster that chooses one, as OpenShift does."""


class Budgets(Frozen):
    sudden: Budget = Budget(outage=0.5, lost_seconds=1.5)
    planned: Budget = Budget(lost_seconds=0.1)

    @field_validator("sudden", "planned")
    @classmethod
    def _keep_other_limits(cls, given: Budget, info: ValidationInfo) -> Budget:
        """Setting one limit must not silently lift the other."""
        default: Budget = cls.model_fields[str(info.field_name)].default
        return default.model_copy(update=given.model_dump(exclude_unset=True))


class ProgramTimings(Frozen):
    start_seconds: float | None = Field(default=None, ge=0, le=86_400)
    """From the start of a container until its program answers."""
    stop_seconds: float | None = Field(default=None, ge=0, le=86_400)
    """How long the program goes on answering after SIGTERM."""


class WorkloadAssumptions(ProgramTimings):
    calls: tuple[str, ...] = ()
    demand: float | None = Field(default=None, ge=0, le=1000)
    """For its autoscaler: how many pods the traffic would keep exactly at the target."""


class Assumptions(ProgramTimings):
    """What the manifests cannot tell. What is left out is tried both ways."""

    nodes: int | None = Field(default=None, ge=1, le=5000)
    zones: int | None = Field(default=None, ge=1, le=100)
    node_cpu: float | str | None = None
    node_memory: float | str | None = None
    churn: Literal["quiet", "busy"] | None = None
    """Whether other Services' pods change all the time, which makes every change of routing wait its turn."""
    volumes: Literal["local", "network"] | None = None
    workloads: dict[str, WorkloadAssumptions] = Field(default_factory=dict)

    @field_validator("node_cpu", "node_memory")
    @classmethod
    def _is_a_quantity(cls, given: float | str | None) -> float | str | None:
        if given is not None and quantity(given) <= 0:
            raise ValueError(f"{given!r} is not a quantity such as 4, 3500m or 16Gi")
        return given


class Settings(Frozen):
    assume: Literal["plausible", "worst"] = "plausible"
    assumptions: Assumptions = Assumptions()
    services: dict[str, ServiceSettings] = Field(default_factory=dict)
    workloads: dict[str, WorkloadSettings] = Field(default_factory=dict)
    scripts: tuple[Script, ...] = ()
    journeys: dict[_JourneyName, Journey] = Field(default_factory=dict)
    images: Images = Images()
    budgets: Budgets = Budgets()
    rate: float = Field(default=30, ge=10, le=200)
    start_timeout: float = Field(default=120, gt=0)
    copies: int = Field(default=3, ge=1, le=16)
    faults: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()
    """Checks from plugins, which every trial must also pass."""
    helpers: Helpers = Helpers()
    namespace: Annotated[tuple[_Name, ...], one_or_several(str)] = ()
    labels_from: _Name | None = None
    copy_secret: Annotated[tuple[_SecretName, ...], one_or_several(str)] = ()
    copy_kinds: Annotated[tuple[str, ...], one_or_several(str)] = ()
    override: Annotated[tuple[str | dict[str, JsonValue], ...], one_or_several(str | dict[str, Any])] = ()
    """Objects, or files of them."""
    chaos_mesh: bool = True
    allow_egress: bool = False
    """Go on without testing that the fence holds. It is applied all the same."""
    allowed_destinations: tuple[Destination, ...] = ()
    allow_node_faults: bool = False
    values: tuple[str, ...] = ()
    set: tuple[str, ...] = ()
    release: str | None = Field(default=None, pattern=r"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
    kube_version: str | None = None

    def has_request_for(self, service: str) -> bool:
        """Whether the user has an entry for the Service that does more than mark it as optional."""
        return service in self.services and self.services[service] != ServiceSettings(optional=True)

    @property
    def helper_images(self) -> Images:
        mirror, usual = self.helpers.registry, Images()
        moved = {
            role: f"{mirror.rstrip('/')}/{image.removeprefix('docker.io/')}"
            for role, image in self.images
            if mirror and image == getattr(usual, role)
        }
        return self.images.model_copy(update=moved)

    @field_validator("kube_version", mode="before")
    @classmethod
    def _is_a_version(cls, given: Any) -> Any:
        # Unquoted, YAML would make 1.30 into 1.3.
        if given is not None and (not isinstance(given, str) or minor_version(given) < OLDEST_MINOR):
            raise ValueError(f'give a version from 1.{OLDEST_MINOR} on, in quotes, such as "1.30"')
        return given

    @field_validator("faults")
    @classmethod
    def _known_faults(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if name not in (known := [*CHOOSABLE, *CHECKS]) and name != "all":
                raise ValueError(
                    f"{name!r} is not a fault{near(name, known)}; choose from {', '.join(known)} or all"
                )
        return names

    @field_validator("checks")
    @classmethod
    def _known_checks(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(extensions.named("kube_check", name).name for name in names)
