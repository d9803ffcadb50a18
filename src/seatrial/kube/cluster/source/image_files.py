"""Compares a file of the source with the one in a running container."""

from typing import Literal

from seatrial.core.errors import SeatrialError
from seatrial.kube.client.process import PodProcess
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.source.files import WorkloadSource

ANSWER_SECONDS = 10

Likeness = Literal["same", "different", "missing", "unknown"]


async def compare_with_image(copy: Copy, source: WorkloadSource, path: str, text: str) -> Likeness:
    """It is unknown if the image has no `cat`."""
    if not (pod := next((pod for pod in copy.pods.of(source.workload) if pod.ready), None)):
        return "unknown"
    try:
        process = PodProcess(await copy.api.execute(pod.path, source.container, ["cat", path]))
        lines = await process.output(ANSWER_SECONDS)
    except (SeatrialError, TimeoutError):
        return "unknown"
    if process.succeeded:
        # A checkout on Windows has other line endings than the image that CI built.
        is_same = "\n".join(lines).replace("\r", "").rstrip("\n") == text.replace("\r", "").rstrip("\n")
        return "same" if is_same else "different"
    said = " ".join(process.complaints)
    return "missing" if path in said and "No such file" in said else "unknown"
