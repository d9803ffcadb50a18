"""Gives the copy's pods the edited source of their workload."""

from collections.abc import Awaitable, Callable, Mapping

from seatrial.core.documents import digest
from seatrial.core.errors import InputError
from seatrial.kube.client import marks
from seatrial.kube.cluster.source.overlay import lay_over
from seatrial.kube.source.delivery import why_no_overlay
from seatrial.kube.source.files import Sources, WorkloadSource
from seatrial.kube.system.fields import Body, items
from seatrial.kube.system.workload import Workload

Builder = Callable[[WorkloadSource, Mapping[str, str]], Awaitable[str]]
"""Builds the workload's image with these files changed. Gives a name under which the nodes have it."""
Consent = Callable[[str, str], Awaitable[bool]]
"""Takes a question, and the text that it is about."""

QUESTION = "Run this change of the source in the copy, with what the copy's pods can reach?"
NO_CONSENT = "changed source runs only with your consent; with no terminal, give it with --yes"


class SourceDeployer:
    def __init__(
        self, sources: Sources, consent: Consent | None = None, builder: Builder | None = None
    ) -> None:
        self._sources, self._consent, self._builder = sources, consent, builder
        self._images: dict[str, str] = {}
        self.not_in_image: dict[str, dict[str, str]] = {}
        """For each workload, files that the user changed after its image was built."""

    def changed_files(self, workload: Workload) -> dict[str, str]:
        """By their paths from its source's folder."""
        sources, subject = self._sources, workload.subject
        edited = sources.edited(workload.source_edits).items()
        own = {sources.name_in(sources.of[subject], name) or name: text for name, text in edited}
        return self.not_in_image.get(subject, {}) | own

    async def ask_consent(self, change: str) -> None:
        """Raises InputError unless the user gives it."""
        if not (self._consent and await self._consent(QUESTION, change)):
            raise InputError(NO_CONSENT)

    def builds(self, source: WorkloadSource) -> bool:
        """Whether this run has built the image from the source as it stands."""
        return bool(self._builder and source.image)

    def is_built(self, image: str) -> bool:
        return image in self._images.values()

    def check(self, workload: Workload) -> None:
        """Raises InputError if its edits can be neither laid over its image nor built."""
        source = self._sources.of[workload.subject]
        why = why_no_overlay(source, self.changed_files(workload))
        if why and not self.builds(source):
            needs = "--lab --build" if source.image else "the image under `builds`, and --lab --build"
            raise InputError(f"{why}, and a build needs {needs}")

    async def build_if_needed(self, workload: Workload) -> None:
        if not (files := self.changed_files(workload)):
            return
        source = self._sources.of[workload.subject]
        if why_no_overlay(source, files) and (key := digest(source.image, files)) not in self._images:
            self.check(workload)
            assert self._builder
            self._images[key] = await self._builder(source, files)

    def apply(self, workload: Workload, pod_spec: Body, metadata: Body) -> list[Body]:
        """Changes the spec of its pods. Gives the ConfigMaps that they then need, made with `metadata`."""
        if not (files := self.changed_files(workload)):
            return []
        source = self._sources.of[workload.subject]
        containers = running_the_program(pod_spec, source)
        if why_no_overlay(source, files):
            for container in containers:
                container["image"] = self._images[digest(source.image, files)]
            return []
        placed = {source.place_of(name) or name: text for name, text in files.items()}
        name = f"seatrial-source-{marks.tag(workload.subject)}"
        return lay_over(pod_spec, containers, placed, metadata | {"name": name})


def running_the_program(pod_spec: Body, source: WorkloadSource) -> list[Body]:
    """The source's container, and any other with its image, such as one that migrates a database first."""
    containers = items(pod_spec, "containers") + items(pod_spec, "initContainers")
    images = {one["image"] for one in containers if one["name"] == source.container}
    return [one for one in containers if one["image"] in images]
