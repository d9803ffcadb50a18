"""Reads the end of a container's log, with secrets hidden."""

import math
from contextlib import suppress

from seatrial.core.errors import SeatrialError
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.system.fields import dig
from seatrial.kube.system.secrets import ManifestSecrets

LONGEST_LINE = 300
_BYTES_A_LINE = 2000


async def read_log(
    copy: Copy,
    pod: WatchedPod,
    container: str,
    lines: int,
    *,
    of_last_run: bool = False,
    seconds: float | None = None,
) -> list[str] | None:
    """With `seconds`, only what is no older than that. None if it could not be read."""
    query = {"container": container, "tailLines": str(lines), "limitBytes": str(lines * _BYTES_A_LINE)}
    if seconds is not None:
        query["sinceSeconds"] = str(math.ceil(seconds) + 1)
    runs_again = of_last_run and dig(pod.status_of(container), "state", "running")
    for previous in ("true", "false") if runs_again else ("false", "true"):
        with suppress(SeatrialError):
            text = await copy.api.text(f"{pod.path}/log", previous=previous, **query)
            # The kubelet answers so, with a 200, for a run whose container it has removed.
            if not text.startswith("unable to retrieve container logs"):
                kept = scrubbed(copy, text).splitlines()
                return [line.rstrip()[:LONGEST_LINE] for line in kept if line.strip()]
    return None


def scrubbed(copy: Copy, text: str) -> str:
    """A program that fails often prints its settings."""
    return ManifestSecrets(copy.system.tree).scrub(copy.capabilities.hide(text))
