"""Tells from Linux's /proc whether Python processes can do nothing more until another program writes to them.

Every doubt gives no answer, and the caller then waits as it would have.
"""

import platform
import signal
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

import psutil

IS_SUPPORTED = sys.platform == "linux" and platform.machine() == "x86_64"

# System calls by their numbers on x86-64, with the position of the argument that holds the timeout.
_NO_TIMEOUT = {0: "read", 45: "recvfrom", 61: "wait4", 247: "waitid"}
_MILLISECONDS = {7: 2, 232: 3, 281: 3}
"""poll, epoll_wait and epoll_pwait. A negative timeout is none."""
_POINTER = {23: 4, 202: 3, 270: 4}
"""select, futex and pselect6. A null pointer is no timeout."""

Snapshot = dict[Path, list[str]]


def asleep(processes: Iterable[psutil.Process], seconds: float, ports: Collection[int]) -> Snapshot | None:
    """If every thread waits, with no timeout within `seconds`, gives how often each has run so far.

    The threads are read one after another, so only two equal snapshots show that all waited at one time.
    The processes may have connections only to `ports`, on which the caller knows that nothing will come.
    """
    found: Snapshot = {}
    try:
        for process in processes:
            folder = Path(f"/proc/{process.pid}")
            for thread in (folder / "task").iterdir():
                if not _waits_longer((thread / "syscall").read_text(), seconds):
                    return None
                found[thread] = [one for one in (thread / "status").read_text().splitlines() if "ctxt" in one]
            # Another language may have set a timeout on a socket, which does not show here.
            if not Path(process.exe()).name.startswith("python") or _has_a_timer(folder):
                return None
            if any(not one.raddr or one.raddr.port not in ports for one in process.net_connections()):
                return None
    except (OSError, psutil.Error):
        return None
    return found or None


def _waits_longer(system_call: str, seconds: float) -> bool:
    first, *arguments = system_call.split()
    number = int(first) if first.isdigit() else -1
    if number in _MILLISECONDS:
        # The argument is a signed 32-bit number, so as an unsigned one a negative value is very large.
        return int(arguments[_MILLISECONDS[number]], 16) & 0xFFFFFFFF > 1000 * seconds
    if number in _POINTER:
        return int(arguments[_POINTER[number]], 16) == 0
    return number in _NO_TIMEOUT


def _has_a_timer(folder: Path) -> bool:
    """An alarm does not show, but its handler does."""
    handled = int((folder / "status").read_text().partition("SigCgt:")[2].split()[0], 16)
    timers = folder / "timers"
    return (
        bool(handled >> (signal.SIGALRM - 1) & 1)
        or bool(timers.exists() and timers.read_text())
        or any("timerfd" in file.readlink().name for file in (folder / "fd").iterdir())
    )
