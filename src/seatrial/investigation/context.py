"""A Kubernetes run as an investigator sees it: a compact map, and whole objects on request. No secret."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from seatrial.core.documents import near, pointer_to
from seatrial.core.errors import InputError
from seatrial.core.plan import SteadyState
from seatrial.core.record import Record
from seatrial.cycle.capabilities import Inspector
from seatrial.cycle.runner import TrialRunner
from seatrial.investigation.tools.source import SourceReader
from seatrial.kube.copy_access import CopyAccess, OffersCopyAccess
from seatrial.kube.journeys import Journey
from seatrial.kube.manifests.read import Manifest
from seatrial.kube.planning.baseline import KubeBaseline
from seatrial.kube.settings import Settings
from seatrial.kube.system.fields import Body, dig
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
    needs_consent: Callable[[Journey], bool] = lambda journey: journey.may_change_something
    """Whether a journey's writes could reach outside the copy."""
    attached: TrialRunner | None = None
    later_baseline: KubeBaseline | None = None
    """The baseline as it was measured again, with journeys that were added."""
    _answers: dict[str, bool] = field(default_factory=dict)
    _asking: asyncio.Lock = field(default_factory=asyncio.Lock)

    def attach(self, runner: TrialRunner) -> None:
        self.attached = runner

    @property
    def runner(self) -> TrialRunner:
        if self.attached is None:
            raise InputError("there is no plan yet, so no trial has been run, and none can be")
        return self.attached

    @property
    def baseline(self) -> KubeBaseline:
        if not (baseline := self.later_baseline or self.runner.baseline):
            raise InputError("this run repeats a saved plan, so it can neither add scenarios nor repair")
        return baseline

    @property
    def copy(self) -> CopyAccess | None:
        return self.running_system.copy_access if isinstance(self.running_system, OffersCopyAccess) else None

    async def agreed(self, question: str) -> bool:
        """The user is asked once in a run."""
        async with self._asking:
            if question not in self._answers:
                self._answers[question] = await self.consent(question)
        return self._answers[question]

    def workload(self, name: str) -> Workload:
        """By its Kind/name, or by its name alone."""
        workloads = self.system.workloads
        found = [one for subject, one in workloads.items() if name in (subject, one.manifest.name)]
        if len(found) != 1:
            listed = ", ".join(list(workloads)[:MOST_LINES])
            raise InputError(f"{name} is not one workload{near(name, workloads)}; the system has {listed}")
        return found[0]

    @cached_property
    def source(self) -> SourceReader:
        return SourceReader(lambda: self.system.sources.texts, self.secrets.scrub_known, self._remark_on)

    def is_test(self, file: str) -> bool:
        sources = self.system.sources
        return any(one.is_test(sources.name_in(one, file) or "") for one in sources.users_of(file))

    def _remark_on(self, file: str) -> str:
        if self.is_test(file):
            return "a test, which cannot be edited"
        return f"of {', '.join(one.workload for one in self.system.sources.users_of(file))}"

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

    def whole_object(self, name: str) -> str:
        if (found := self._find(name)) is None:
            names = (f"{manifest.kind}/{manifest.name}" for manifest in self.system.objects)
            raise InputError(f"there is no object {name}{near(name, names)}; name one as Kind/name")
        if found.kind == "Secret":
            raise InputError("a Secret is never shown")
        return self.text_of(found)

    def text_of(self, manifest: Manifest) -> str:
        """A ConfigMap's files follow it as they are, since YAML would indent or escape the text to edit."""
        body = self._shown(manifest)
        entries = body.get("data") if manifest.kind == "ConfigMap" else None
        if not isinstance(entries, dict):
            return as_yaml(body)
        files = {key: text for key, text in entries.items() if "\n" in str(text)}
        body["data"] = {key: text for key, text in entries.items() if key not in files}
        texts = (
            f"--- the text at {pointer_to('data', key)}\n{text.rstrip()}\n" for key, text in files.items()
        )
        return as_yaml(body) + "".join(texts)

    def _find(self, name: str) -> Manifest | None:
        parts = self.system.workloads | self.system.services
        objects = {f"{manifest.kind}/{manifest.name}".lower(): manifest for manifest in self.system.objects}
        return parts[name].manifest if name in parts else objects.get(name.lower())

    def _shown(self, manifest: Manifest) -> Body:
        body = {key: value for key, value in manifest.body.items() if key != "status"}
        metadata = {
            key: value for key, value in body["metadata"].items() if key in ("name", "namespace", "labels")
        }
        return dict(self.secrets.shown(body | {"metadata": metadata}))

    def _object(self, name: str) -> str:
        found = self._find(name)
        if found is None or found.kind == "Secret":
            return f"# {name}: " + ("a Secret is never shown" if found else "no such object")
        text = as_yaml(self._shown(found)).rstrip()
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
