"""Tells from Linux's /proc whether Python processes can do nothing more until another program writes to them.

Every doubt gives no answer, and the caller then waits as it would have.
"""

import platform
import signal
import socket
import struct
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

_SOCK_DIAG, _BY_FAMILY, _SHOW_PEER, _PEER = 4, 20, 4, 2

Snapshot = dict[Path, list[str]]


def asleep(processes: Iterable[psutil.Process], seconds: float, ports: Collection[int]) -> Snapshot | None:
    """If every thread waits, with no timeout within `seconds`, gives how often each has run so far.

    The threads are read one after another, so only two equal snapshots show that all waited at one time.
    The processes may have connections only to `ports`, on which the caller knows that nothing will come.
    """
    found: Snapshot = {}
    files: set[str] = set()
    try:
        for process in processes:
            folder = Path(f"/proc/{process.pid}")
            for thread in (folder / "task").iterdir():
                if not _waits_longer((thread / "syscall").read_text(), seconds):
                    return None
                found[thread] = [one for one in (thread / "status").read_text().splitlines() if "ctxt" in one]
            files |= {str(file.readlink()) for file in (folder / "fd").iterdir()}
            # Another language may have set a timeout on a socket, which does not show here.
            if not Path(process.exe()).name.startswith("python") or _has_a_timer(folder):
                return None
            if any(not one.raddr or one.raddr.port not in ports for one in process.net_connections()):
                return None
        sockets = {int(name[8:-1]) for name in files if name.startswith("socket:[")}
        if any("timerfd" in name for name in files) or not _peers_of_unix_sockets(sockets) <= sockets:
            return None
    except (OSError, psutil.Error):
        return None
    return found or None


def _peers_of_unix_sockets(sockets: set[int]) -> set[int]:
    """Takes and gives inodes. /proc does not show a Unix socket's other end, so the kernel is asked."""
    listed = {line.split()[6] for line in Path("/proc/net/unix").read_text(errors="replace").splitlines()[1:]}
    peers = set()
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _SOCK_DIAG) as kernel:
        for inode in (one for one in sockets if str(one) in listed):
            # A netlink header, and `unix_diag_req` for one socket in any state: see sock_diag(7).
            header = struct.pack("=IHHII", 40, _BY_FAMILY, 1, 0, 0)
            kernel.send(header + struct.pack("=BBHiIIq", socket.AF_UNIX, 0, 0, -1, inode, _SHOW_PEER, -1))
            _, kind, peer = struct.unpack_from("=HHI", kernel.recv(4096).ljust(40, b"\0"), 32)
            # A socket that only listens has none, and anyone may connect to it.
            peers.add(peer if kind == _PEER else 0)
    return peers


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
    return bool(handled >> (signal.SIGALRM - 1) & 1) or bool(timers.exists() and timers.read_text())
