"""docker, podman and buildah, behind one interface."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from seatrial.core.documents import digest
from seatrial.core.errors import SeatrialError
from seatrial.lab.artifacts import cache

_CHECK_SECONDS = 60
_BUILD_SECONDS = 3600
_LINES_QUOTED = 6
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")


class BuildFailed(SeatrialError):
    """A builder's command did not succeed."""


@dataclass(frozen=True, kw_only=True)
class Job:
    name: str
    lasting_name: str
    """The builder keeps only the last image of this name, for the next build to reuse its steps."""
    context: Path
    dockerfile: Path
    ignore_file: Path
    """Named after the Dockerfile and beside it, where docker looks."""
    args: Mapping[str, str]
    secrets: Mapping[str, Path]
    pull: bool


@dataclass(frozen=True)
class Builder:
    program: str
    options: tuple[str, ...] = ()
    spare_runtime: Path | None = None
    """Runs the steps in a container on a machine that has no runtime. Without it they get a chroot."""

    def check(self) -> None:
        self._run("info", seconds=_CHECK_SECONDS)
        if self.program == "docker":  # without BuildKit, a step can mount nothing
            self._run("buildx", "version", seconds=_CHECK_SECONDS)

    def has(self, name: str) -> bool:
        with suppress(BuildFailed):
            self._run("inspect", "--type=image", name)
            return True
        return False

    def load(self, archive: Path) -> None:
        if self.program == "buildah":
            self._run("pull", f"docker-archive:{archive.name}", cwd=archive.parent)
        else:
            self._run("load", "--input", str(archive))

    def build(self, job: Job, archive: Path, log: Path) -> None:
        # The machine's own network reaches its mirrors, and needs no bridge or firewall rule.
        options = ["--network=host", f"--tag={job.name}", f"--file={job.dockerfile}"]
        options += (f"--build-arg={name}={value}" for name, value in job.args.items())
        options += (f"--secret=id={name},src={file}" for name, file in job.secrets.items())
        if self.program == "docker":
            # The others pass these on by themselves.
            options += (
                f"--build-arg={name}" for name in _PROXIES if name in os.environ.keys() - job.args.keys()
            )
        else:
            options += ["--layers", "--force-rm", "--format=docker", f"--ignorefile={job.ignore_file}"]
            if not job.pull:
                options.append("--pull-never")
            if not (shutil.which("crun") or shutil.which("runc")):
                in_a_container = ["--isolation=oci", f"--runtime={self.spare_runtime}"]
                options += in_a_container if self.spare_runtime else ["--isolation=chroot"]
        self._run("build", *options, str(job.context), log=log)
        if self.program == "buildah":
            self._run("push", job.name, f"docker-archive:{archive.name}:{job.name}", cwd=archive.parent)
        else:
            self._run("save", "--output", str(archive), job.name)
        with suppress(BuildFailed):
            self._run("tag", job.name, job.lasting_name)
            self._run("rmi", job.name)
            if self.program != "docker":  # whose storage is the user's
                self._run(
                    *(("rmi", "--prune") if self.program == "buildah" else ("image", "prune", "--force"))
                )

    def _run(
        self, *arguments: str, seconds: int = _BUILD_SECONDS, log: Path | None = None, cwd: Path | None = None
    ) -> None:
        environment = os.environ | {"DOCKER_BUILDKIT": "1", "BUILDX_NO_DEFAULT_ATTESTATIONS": "1"}
        try:
            done = subprocess.run(
                [self.program, *self.options, *arguments],
                env=environment,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE if log else subprocess.DEVNULL,
                stderr=subprocess.STDOUT if log else subprocess.PIPE,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            raise BuildFailed(f"`{self.program} {arguments[0]}` did not end within {seconds} s") from None
        except OSError as error:
            raise BuildFailed(f"{self.program} cannot be run: {error.strerror}") from None
        said = (done.stdout if log else done.stderr).decode(errors="replace")
        if log:
            log.write_text(said, encoding="utf-8")
        if done.returncode:
            lines = [line.strip()[-300:] for line in said.splitlines() if line.strip()]
            raise BuildFailed(" | ".join(lines[-_LINES_QUOTED if log else -1 :]))


def _candidates() -> Iterator[Builder]:
    yield Builder("docker")
    for program in ("podman", "buildah"):
        # Overlays are quicker, and some file systems cannot hold them.
        for driver in ("overlay", "vfs"):
            folder = cache.folder() / "builder" / f"{program}-{driver}"
            # Podman refuses a path of more than 50 characters for its locks.
            locks = f"/run/seatrial/{digest(str(folder))}" if program == "podman" else f"{folder}/run"
            storage = [f"--root={folder}/images", f"--runroot={locks}", f"--storage-driver={driver}"]
            if driver == "overlay":  # or a command that fails leaves a mount in the cache
                storage.append("--storage-opt=overlay.skip_mount_home=true")
            yield Builder(program, tuple(storage))


def first_that_works() -> Builder:
    reasons = {}
    for builder in _candidates():
        try:
            if shutil.which(builder.program):
                builder.check()
                return builder
            reasons[builder.program] = "not installed"
        except BuildFailed as error:
            reasons[builder.program] = str(error).rstrip(".")
    listed = "; ".join(f"{program}: {reason}" for program, reason in reasons.items())
    raise SeatrialError(f"Building images needs docker, podman or buildah, and none works ({listed}).")
