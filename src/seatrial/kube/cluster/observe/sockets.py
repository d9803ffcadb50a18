"""Reads a pod's own table of TCP sockets, which needs no privilege."""

import ipaddress
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from seatrial.core.errors import SeatrialError
from seatrial.kube.client.pods import WatchedPod
from seatrial.kube.client.process import PodProcess
from seatrial.kube.cluster.copies.copy import Copy
from seatrial.kube.cluster.helpers.unprivileged import beside_workload

ANSWER_SECONDS = 10
TABLES = ("/proc/net/tcp", "/proc/net/tcp6")
_ADDRESS = r"([0-9A-F]{8}|[0-9A-F]{32}):([0-9A-F]{4})"
_ROW = re.compile(rf"\s*\d+: {_ADDRESS} {_ADDRESS} ([0-9A-F]{{2}}) ")
_HEADING = "local_address"
_ESTABLISHED, _LISTENING = "01", "0A"


class Sockets(NamedTuple):
    """Connections that are open, or that this end closed within the last minute."""

    outgoing: set[tuple[str, int]]
    """The address and the port that was called."""
    incoming: set[tuple[str, int]]
    """The caller's address, and the pod's own port."""
    open_to: set[str]
    """The addresses to which a connection is open now."""


def parse_sockets(lines: Iterable[str]) -> Sockets:
    rows = [found.groups() for found in map(_ROW.match, lines) if found]
    listening = {port for _, port, _, _, state in rows if state == _LISTENING}
    sockets = Sockets(set(), set(), set())
    for _, own_port, address, port, state in rows:
        if own_port not in listening:
            sockets.outgoing.add((_address(address), int(port, 16)))
            if state == _ESTABLISHED:
                sockets.open_to.add(_address(address))
        elif state != _LISTENING:
            sockets.incoming.add((_address(address), int(own_port, 16)))
    return sockets


def _address(text: str) -> str:
    """The kernel prints each word of four bytes in the machine's order, which is little-endian here."""
    raw = bytes.fromhex(text)
    address = ipaddress.ip_address(b"".join(raw[n : n + 4][::-1] for n in range(0, len(raw), 4)))
    return str(getattr(address, "ipv4_mapped", None) or address)


async def read_sockets(copy: Copy, subject: str, pod: WatchedPod) -> Sockets:
    """Uses the image's `cat`, or else an ephemeral container. Raises SeatrialError if neither works."""
    container = copy.workloads[subject].main["name"]
    with suppress(SeatrialError, TimeoutError):
        process = PodProcess(await copy.api.execute(pod.path, container, ["cat", *TABLES]))
        lines = await process.output(ANSWER_SECONDS)
        # The exit code says nothing, since a kernel with no IPv6 lacks the second table.
        if lines and _HEADING in lines[0]:
            return parse_sockets(lines)
    async with beside_workload(copy, subject, pod, "exec_helper") as helper:
        return parse_sockets(await helper.result("sockets", {"tables": TABLES}))
