"""A Kubernetes run as an investigator sees it: a compact map, and whole objects on request. No secret."""

from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from seatrial.core.errors import InputError
from seatrial.core.plan import SteadyState
from seatrial.core.record import Record
from seatrial.cycle.capabilities import Inspector
from seatrial.cycle.runner import TrialRunner
from seatrial.investigation.tools.source import SourceReader
from seatrial.kube.settings import Settings
from seatrial.kube.system.fields import dig
from seatrial.kube.system.graph import System
from seatrial.kube.system.secrets import ManifestSecrets
from seatrial.kube.system.workload import Workload, pause_of
from seatrial.store.run_folder import RunFolder, as_yaml

MOST_LINES = 150
MOST_OBJECTS = 6
LONGEST_OBJECT = 6000


@dataclass(kw_only=True)
class KubeContext:
    system: System
    settings: Settings
    record: Record
    folder: RunFolder
    running_system: Inspector | None
    """None in the simulator and on live traffic, where no request can be sent."""
    secrets: ManifestSecrets
    scripts: Sequence[SteadyState]
    """The steady states that the user's own scripts define."""
    consent: Callable[[str], Awaitable[bool]]
    attached: TrialRunner | None = None

    def attach(self, runner: TrialRunner) -> None:
        self.attached = runner

    @property
    def runner(self) -> TrialRunner:
        if self.attached is None:
            raise InputError("there is no plan yet, so no trial has been run, and none can be")
        return self.attached

    @cached_property
    def source(self) -> SourceReader:
        return SourceReader(lambda: self.system.sources.texts, self.secrets.scrub, self._remark_on)

    def _remark_on(self, name: str) -> str:
        sources = self.system.sources
        users = sources.users_of(name)
        if any(one.is_test(sources.name_in(one, name) or "") for one in users):
            return "a test, which cannot be edited"
        return f"of {', '.join(one.workload for one in users)}"

    def logs(self, target: str) -> list[str]:
        return self.running_system.logs(target) if self.running_system else []

    async def loosen(self, threshold: str) -> str:
        """Asks the user to allow a looser threshold.

        Returns the note for the record, or raises InputError.
        """
        if not await self.consent(f"The model asks for a looser threshold: {threshold}. Allow it?"):
            raise InputError(f"{threshold}, which is looser than the user allows")
        return f"Looser than the default, by consent: {threshold}."

    def map(self, subjects: Collection[str] | None = None) -> str:
        chosen = [w for w in self.system.workloads.values() if subjects is None or w.subject in subjects]
        entries = set(self.record.entry_points)
        lines = [f"{w.subject}: {'; '.join(_traits(w, entries))}" for w in chosen[:MOST_LINES]]
        if len(chosen) > MOST_LINES:
            lines.append(f"and {len(chosen) - MOST_LINES} more workloads")
        return self.secrets.scrub_known("\n".join(lines))

    def read(self, names: Sequence[str]) -> str:
        """Objects are serialised afresh, so the files' comments never reach the language model."""
        return "\n---\n".join(self._object(name) for name in names[:MOST_OBJECTS])

    def _object(self, name: str) -> str:
        parts = self.system.workloads | self.system.services
        objects = {f"{manifest.kind}/{manifest.name}".lower(): manifest for manifest in self.system.objects}
        found = parts[name].manifest if name in parts else objects.get(name.lower())
        if found is None or found.kind == "Secret":
            return f"# {name}: " + ("a Secret is never shown" if found else "no such object")
        metadata = {
            key: value
            for key, value in found.body["metadata"].items()
            if key in ("name", "namespace", "labels")
        }
        body = {key: value for key, value in found.body.items() if key != "status"} | {"metadata": metadata}
        text = as_yaml(self.secrets.shown(body)).rstrip()
        return f"{text[:LONGEST_OBJECT]}\n# cut" if len(text) > LONGEST_OBJECT else text


def _traits(workload: Workload, entries: set[str]) -> Iterator[str]:
    yield ",".join(
        container["image"].rpartition("/")[2].partition("@")[0] for container in workload.containers
    )
    yield f"replicas {'per node' if workload.replicas is None else workload.replicas}"
    for service in workload.services:
        ports = ",".join(str(port["port"]) for port in service.tcp_ports)
        entry = " (entry)" if service.subject in entries else ""
        yield f"{service.subject}:{ports}{entry}"
    if workload.calls:
        yield f"calls {','.join(service.manifest.name for service in workload.calls)}"
    features = {
        "holds state": workload.holds_state,
        "readiness": workload.has_readiness_probe,
        f"delay {workload.declared_delay}s": workload.declared_delay,
        f"preStop {pause_of(workload.serving[0]):g}s": workload.pauses_before_stopping,
        "Recreate": dig(workload.body, "spec", "strategy", "type") == "Recreate",
    }
    yield from (feature for feature, present in features.items() if present)
    for body in filter(
        None, (workload.autoscaler, *workload.budgets, *(m.body for m in workload.config_maps))
    ):
        yield f"{body['kind']}/{body['metadata']['name']}"
