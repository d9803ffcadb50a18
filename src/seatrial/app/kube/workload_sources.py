"""Finds each workload's source: where `seatrial.yaml` says it is, or where its image is built from."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from seatrial.app.config import Config
from seatrial.core.errors import InputError
from seatrial.kube.scaling.source_folders import repository_of
from seatrial.kube.source.files import Sources, WorkloadSource
from seatrial.kube.source.settings import SourceSettings
from seatrial.kube.system.fields import Body
from seatrial.kube.system.graph import System
from seatrial.kube.system.names import Names
from seatrial.kube.system.workload import Workload
from seatrial.lab import references
from seatrial.lab.building.dockerfile import Dockerfile
from seatrial.lab.building.placement import Placement
from seatrial.lab.building.source import ImageSource


def find_sources(system: System, config: Config, home: Path, images: Sequence[ImageSource]) -> Sources:
    names, given = Names(system.workloads), dict[str, tuple[str, SourceSettings]]()
    for name, settings in config.workloads.items():
        if settings.source:
            where = f"seatrial.yaml: workloads.{name}"
            given[names.one(name, f"{where}: no such workload")] = (f"{where}.source", settings.source)
    found = (
        _source_of(workload, *given.get(subject, ("", SourceSettings())), home, images)
        for subject, workload in system.workloads.items()
    )
    sources = [source for source in found if source]
    sources += list(_running_the_same(system, sources))
    others = _not_source(system, config, home) if sources else ()
    return Sources(home, sources, others, can_run=bool(config.lab or config.context))


def _not_source(system: System, config: Config, home: Path) -> set[Path]:
    tree = system.tree
    settings = ["seatrial.yaml", *(script.file for script in config.scripts), *config.values]
    settings += [one for one in config.override if isinstance(one, str)]
    manifests = (tree.root / manifest.file for manifest in tree.manifests)
    return {path.resolve() for path in (*manifests, *(home / name for name in settings))}


def _source_of(
    workload: Workload, where: str, settings: SourceSettings, home: Path, images: Sequence[ImageSource]
) -> WorkloadSource | None:
    """`where` is empty if the user said nothing of this workload's source."""

    def image_of(container: Body) -> ImageSource | None:
        reference = references.parse(container["image"])
        return next((one for one in images if reference and one.provides(reference)), None)

    built = next(filter(image_of, [workload.main, *workload.containers]), workload.main)
    if not (container := workload.container(settings.container) if settings.container else built):
        raise InputError(f"{where}.container: {workload.subject} has none named {settings.container}")
    image = image_of(container)
    if settings.path is not None:
        folder = _folder(home, settings.path, f"{where}.path")
    elif image:
        folder = image.context
    elif where:
        raise InputError(f"{where}: give `path`, since neither `builds` nor Skaffold has its image")
    else:
        return None
    if image and not folder.is_relative_to(image.context):
        raise InputError(f"{where}.path: it is outside {image.context}, from which the image is built")
    if settings.how == "build" and not image:
        raise InputError(f"{where}.how: a build needs the image under `builds`, or in skaffold.yaml")
    source = WorkloadSource(
        workload=workload.subject,
        container=container["name"],
        folder=folder,
        settings=settings,
        place_of=lambda name: None,
        image=image.image if image else "",
    )
    return _placed(source, image, where)


def _running_the_same(system: System, sources: Sequence[WorkloadSource]) -> Iterator[WorkloadSource]:
    """A worker often runs the API's image, and an edit reaches it too. The tests need to run only once."""
    by_image = {
        container["image"]: source
        for source in sources
        if (container := system.workloads[source.workload].container(source.container))
    }
    known = {source.workload for source in sources}
    for subject, workload in system.workloads.items():
        container = next((one for one in workload.containers if one["image"] in by_image), None)
        if container and subject not in known:
            source = by_image[container["image"]]
            settings = source.settings.model_copy(update={"test": None})
            yield replace(source, workload=subject, container=container["name"], settings=settings)


def _folder(home: Path, given: str, where: str) -> Path:
    folder, repository = (home / given).resolve(), repository_of(home)
    # A file from a stranger must not show the rest of this machine to a provider.
    if not folder.is_relative_to(repository):
        raise InputError(f"{where}: {folder} is outside the project, {repository}")
    if not folder.is_dir():
        raise InputError(f"{where}: {folder} is not a folder")
    return folder


def _placed(source: WorkloadSource, image: ImageSource | None, where: str) -> WorkloadSource:
    """Adds where its files are in the image, and the folder in which its tests run."""
    folder = source.folder
    if in_image := source.settings.in_image:
        return replace(source, place_of=lambda name: posixpath.join(in_image, name), work_folder=in_image)
    image = image or ImageSource(image="", context=folder, dockerfile=folder / "Dockerfile")
    try:
        placement = Placement(Dockerfile(image.dockerfile.read_text("utf-8"), image.args, image.target))
    except (InputError, OSError, UnicodeError) as error:
        if not where:
            # A run that edits no source must not stop for this. A build says what is wrong.
            return source
        why = getattr(error, "strerror", error)
        raise InputError(f"{where}: give `in_image`, since {image.dockerfile} cannot say: {why}") from None
    inside = folder.relative_to(image.context)
    return replace(
        source,
        place_of=lambda name: placement.place_of((inside / name).as_posix()),
        is_built_from=lambda name: placement.is_built_from((inside / name).as_posix()),
        work_folder=placement.work_folder,
    )
