"""What the coding agent must not change. It can edit files, so they are compared before each use."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from seatrial.app.config import Config, is_agent_app, load_agent_config, load_config, read_file
from seatrial.app.sources import home_of, opened
from seatrial.app.spec import RunSpec
from seatrial.core.documents import digest
from seatrial.core.errors import InputError
from seatrial.kube.system.fields import items

FREE_BETWEEN_RUNS = ("faults", "only", "seed")
"""These say what to try in the copy. Any other key, a future one too, may decide what the copy can reach."""
_ONLY_ADDED_TO = ("journeys", "services")
"""The user's own entries are the bar, and only the user says what the system may do without."""
_JUDGED_BY = ("plan.yaml", "result.json", "original", "histories")


@dataclass(frozen=True)
class PinnedSettings:
    digests: dict[str, str]
    """Of each setting that takes effect, and of the files that settings name."""
    entries: dict[str, str]
    """Of each journey, and each entry under `services`."""
    optional: set[str]
    """Those of them that mark a Service as optional."""

    @classmethod
    def read(cls, spec: RunSpec) -> "PinnedSettings":
        source = opened(spec.source)
        # A tool's `only` and `faults` are no edit of the file.
        flags = spec.flags() | {"only": None, "faults": None}
        config = (load_agent_config if is_agent_app(source) else load_config)(source, flags)
        values = config.model_dump(mode="json")
        entries = {
            f"{key}.{name}": one for key in _ONLY_ADDED_TO for name, one in values.get(key, {}).items()
        }
        if isinstance(config, Config):
            values["scripts"] = [
                values["scripts"],
                *(_contents(home_of(source) / s.file) for s in config.scripts),
            ]
            files = [home_of(source) / one for one in config.override if isinstance(one, str)]
            values["override"] = [values["override"], *map(_contents, files)]
            if config.context:
                values["context"] = [config.context, _cluster_of(config.context, spec.kubeconfig)]
        return cls(
            {key: digest(value) for key, value in values.items()},
            {name: digest(entry) for name, entry in entries.items()},
            {name for name, entry in entries.items() if entry["optional"]},
        )

    def changed_in(self, now: "PinnedSettings") -> list[str]:
        if ("agents" in self.digests) != ("agents" in now.digests):
            return ["agents"]
        return [key for key, value in self.digests.items() if now.digests[key] != value]

    def check_for_a_run(self, now: "PinnedSettings") -> None:
        fixed = [key for key in self.changed_in(now) if key not in (*FREE_BETWEEN_RUNS, *_ONLY_ADDED_TO)]
        fixed += [name for name, entry in self.entries.items() if now.entries.get(name) != entry]
        if fixed := fixed + [f"{name}.optional" for name in sorted(now.optional - self.entries.keys())]:
            raise InputError(
                f"These settings changed after the server started: {', '.join(fixed)}. Only the user can "
                "change them, by starting the server again. Put seatrial.yaml, and the files that it names, "
                f"back as they were. Between runs you may change: {', '.join(FREE_BETWEEN_RUNS)}; and add "
                "journeys, and entries under `services`, that mark nothing as optional."
            )


@dataclass(frozen=True)
class PinnedRun:
    """A finished run, as a proof must find it."""

    folder: Path
    settings: PinnedSettings
    digests: dict[str, str]

    @classmethod
    def read(cls, folder: Path, settings: PinnedSettings) -> "PinnedRun":
        return cls(folder, settings, {name: _contents(folder / name) for name in _JUDGED_BY})

    def check_for_a_proof(self, now: PinnedSettings) -> None:
        if keys := self.settings.changed_in(now):
            raise InputError(
                f"These settings changed after the run started: {', '.join(keys)}. A proof repeats the run "
                "as it was, so put seatrial.yaml, and the files that it names, back as they were."
            )
        if names := [name for name, was in self.digests.items() if _contents(self.folder / name) != was]:
            raise InputError(
                f"{self.folder} was edited after the run ended: {', '.join(names)}. A proof repeats the run "
                "as it was, so put that back, or undo your fix and call `start_run` again."
            )


def _contents(path: Path) -> str:
    """The digest of a file, or of a folder's files."""
    files = (file for file in (path, *sorted(path.rglob("*"))) if file.is_file())
    return digest([(str(file), hashlib.sha256(file.read_bytes()).hexdigest()) for file in files])


def _cluster_of(context: str, kubeconfig: Path | None) -> list[Any]:
    """Where the context leads, and as whom. The credentials are left out, since they are renewed."""
    from seatrial.kube.client.api import ClusterAddress

    paths = map(Path, ClusterAddress.named(context, kubeconfig).kubeconfig.split(os.pathsep))
    files = [read_file(path) for path in paths if path.is_file()]

    def entries(kind: str, name: object) -> list[dict[str, Any]]:
        listed = (one for file in files for one in items(file, f"{kind}s"))
        return [one[kind] for one in listed if one.get("name") == name and isinstance(one.get(kind), dict)]

    return [
        (one.get("user"), [cluster.get("server") for cluster in entries("cluster", one.get("cluster"))])
        for one in entries("context", context)
    ]
