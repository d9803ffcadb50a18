"""Decides how changed files reach a running program: laid over its image, or built into a new one."""

from collections.abc import Collection

from seatrial.kube.source.files import WorkloadSource, needs_a_build


def why_no_overlay(source: WorkloadSource, names: Collection[str]) -> str:
    """Empty if these files of its folder can be laid over the image."""
    if source.settings.how == "build":
        return f"the source of {source.workload} has `how: build`"
    for name in sorted(names):
        if source.place_of(name) is None:
            return f"the Dockerfile does not copy {name} into the image of {source.workload} as it is"
        if source.settings.how is None and needs_a_build(name):
            return f"{name} takes effect only in a build"
    return ""
