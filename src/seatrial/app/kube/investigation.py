"""Gives an investigator its view of a Kubernetes run."""

from collections.abc import Awaitable, Callable, Iterable

from seatrial.app.kube.outside_writes import may_write_outside
from seatrial.app.kube.prepared import PreparedManifests
from seatrial.cycle.capabilities import Inspector
from seatrial.investigation.context import KubeContext
from seatrial.kube.journeys import Journey
from seatrial.kube.system.secrets import ManifestSecrets


def context_of(
    prepared: PreparedManifests,
    inspector: Inspector | None,
    consent: Callable[[str], Awaitable[bool]],
    keys: Iterable[str] = (),
    kind: type[KubeContext] = KubeContext,
) -> KubeContext:
    """`keys` are hidden as the manifests' secrets are."""

    def needs_consent(journey: Journey) -> bool:
        return may_write_outside(prepared.config.model_copy(update={"journeys": {"": journey}}), None)

    return kind(
        system=prepared.system,
        settings=prepared.config,
        record=prepared.record,
        folder=prepared.folder,
        running_system=inspector,
        secrets=ManifestSecrets(prepared.system.tree, keys),
        scripts=prepared.scripts,
        consent=consent,
        needs_consent=needs_consent,
    )
