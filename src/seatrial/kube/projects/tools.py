"""The real helm and kustomize."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from seatrial.core.errors import InputError

SECONDS = 120
_HOW_TO_GET = {
    "helm": "https://helm.sh/docs/intro/install/",
    "kustomize": "https://kubectl.docs.kubernetes.io/installation/kustomize/; kubectl will do too",
}


class Missing(InputError):
    """The program is not installed, as against its having refused the input."""


def helm(about: str, arguments: Sequence[str], scratch: Path) -> bytes:
    return _run(about, "helm", [shutil.which("helm"), "template", *arguments], scratch)


def kustomize(about: str, folder: Path, scratch: Path) -> bytes:
    own = shutil.which("kustomize")
    start = [own, "build"] if own else [shutil.which("kubectl"), "kustomize"]
    return _run(about, "kustomize", [*start, str(folder)], scratch)


def _run(about: str, name: str, command: Sequence[str | None], scratch: Path) -> bytes:
    if command[0] is None:
        raise Missing(
            f"{about}: this needs {name}, which is not on the PATH. Get it from {_HOW_TO_GET[name]}"
        )
    try:
        done = subprocess.run(
            list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        raise InputError(f"{about}: {name} did not finish in {SECONDS} s") from None
    if done.returncode:
        # The scratch copy has each file under its whole real path.
        said = done.stderr.decode(errors="replace").replace(str(scratch), "")
        lines = (line for line in said.splitlines() if "--debug" not in line and "Warning:" not in line)
        raise InputError(f"{about}: {name} cannot render it: {' '.join(' '.join(lines).split())[:600]}")
    return done.stdout
