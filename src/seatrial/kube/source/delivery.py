"""Decides how changed files reach a running program: laid over its image, or built into a new one."""

import re
from collections.abc import Collection

from seatrial.kube.source.files import WorkloadSource

_NEEDS_A_BUILD = re.compile(
    r"\.(go|java|kt|scala|rs|c|cc|cpp|h|hpp|cs|fs|swift|ts|tsx|jsx|ex|erl|hs|pyx|proto|gradle|kts|csproj|lock)$"
    r"|(^|/)(requirements[^/]*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile|package(-lock)?\.json"
    r"|pnpm-lock\.yaml|go\.(mod|sum)|pom\.xml|Cargo\.toml|Gemfile|composer\.json)$"
)


def why_no_overlay(source: WorkloadSource, names: Collection[str]) -> str:
    """Empty if these files of its folder can be laid over the image."""
    if source.settings.how == "build":
        return f"the source of {source.workload} has `how: build`"
    for name in sorted(names):
        if source.place_of(name) is None:
            return f"the Dockerfile does not copy {name} into the image of {source.workload} as it is"
        if source.settings.how is None and _NEEDS_A_BUILD.search(name):
            return f"{name} takes effect only in a build"
    return ""
