"""Runs in place of a Python command, and has its server fork a process for it.

Usage: client.py ROOT COMMAND... With no server it becomes the command, whose first run notes its imports.
It uses the standard library alone, to start quickly.
"""
# ruff: noqa: PTH102, PTH109, PTH110, PTH120, RET503

import os
import socket
import sys
import zlib
from contextlib import suppress

HERE = os.path.dirname(__file__)
RECORDING = "recording"
"""While this file is in ROOT, a command's first run notes its imports."""
_FLAGS = ("-u", "-B", "-O", "-OO")


def split(command: list[str]) -> tuple[list[str], list[str]] | None:
    """Gives the interpreter with its flags, and the script or `-m` with all that follows, if it has those."""
    count = 1
    while count < len(command) and command[count] in _FLAGS:
        count += 1
    python, rest = command[:count], command[count:]
    has_target = rest and (not rest[0].startswith("-") or (rest[0] == "-m" and rest[1:]))
    return (python, rest) if has_target and python[0].rpartition("/")[2].startswith("python") else None


def _forked(folder: str, rest: list[str]) -> int | None:
    """Gives the exit status, or None if no server listens."""
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(f"{folder}/socket")
        except OSError:
            return None
        socket.send_fds(server, [b" "], [0, 1, 2])
        server.sendall(f"{(os.getpid(), os.getcwd(), dict(os.environ), rest)!a}\n".encode())
        status = int(server.makefile().readline() or 1)
    if status < 0:
        import signal

        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    return status


def main(root: str, command: list[str]) -> int:
    if parts := split(command):
        python, rest = parts
        target = rest[:2] if rest[0] == "-m" else rest[:1]
        folder = f"{root}/{zlib.crc32(ascii([python, target]).encode()):x}"
        if (status := _forked(folder, rest)) is not None:
            return status
        # This fails if it is not the command's first run.
        with suppress(OSError):
            if os.path.exists(f"{root}/{RECORDING}"):
                os.mkdir(folder)
                command = [*python, f"{HERE}/server.py", folder, ascii(python), *rest]
    os.execvp(command[0], command)


if __name__ == "__main__":
    os._exit(main(sys.argv[1], sys.argv[2:]))
