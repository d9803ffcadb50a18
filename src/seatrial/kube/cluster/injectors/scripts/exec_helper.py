"""Beside a target's container: reads its user or sockets, lends it a shell, and writes to its volumes."""

import asyncio
import errno
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from seatrial.kube.probes.scripts.commands import Jobs, Order, reply, serve

BLOCK = 1 << 20


def processes(order: Order) -> dict[Path, list[int]]:
    """Each process's user and group, oldest first. A process's cgroup names its container."""
    found = {}
    for process in sorted(Path("/proc").glob("[0-9]*"), key=lambda path: int(path.name)):
        with suppress(OSError):
            if order["container"] in (process / "cgroup").read_text():
                status = (process / "status").read_text()
                found[process] = [int(n) for n in re.findall(r"(?m)^[UG]id:\s+(\d+)", status)]
    if not found:
        raise OSError("no process of the container can be seen")
    return found


async def users(order: Order) -> list[list[int]]:
    return list(processes(order).values())


async def user(order: Order) -> list[int]:
    return (await users(order))[0]


async def sockets(order: Order) -> list[str]:
    tables = (table for table in map(Path, order["tables"]) if table.exists())
    return [line for table in tables for line in table.read_text().splitlines()]


async def segments(order: Order) -> int:
    """The TCP segments that the pod has received."""
    lines = Path("/proc/net/snmp").read_text().splitlines()
    names, values = (line.split() for line in lines if line.startswith("Tcp:"))
    return int(values[names.index("InSegs")])


async def mark(order: Order) -> str:
    """Writes or looks for an empty file in the container's folder, through one of its processes."""
    ours = [process for process, ids in processes(order).items() if ids[0] == os.getuid()]
    if not ours:
        raise OSError(f"no process of the container runs as user {os.getuid()}")
    folder = ours[0] / ("root" if order["folder"].startswith("/") else "cwd")
    try:
        # If the process has ended, that must not be taken for the absence of the file.
        folder.stat()
        for part in Path(order["folder"].lstrip("/")).parts:
            folder /= part
            if folder.is_symlink():
                # It would be followed in this container, and not in the other.
                raise OSError(0, f"{part} is a symbolic link")
        if order["action"] == "read":
            return "kept" if (folder / order["name"]).exists() else "lost"
        (folder / order["name"]).touch()
    except OSError as error:
        raise OSError(f"user {os.getuid()}: {error.strerror}") from None
    return "written"


async def lend(order: Order) -> dict[str, list[str]]:
    """Commands by which the target's container, whose image may have nothing, runs this image's programs."""
    root, commands = f"/proc/{os.getpid()}/root", {}
    mapped = re.findall(r"/\S+", subprocess.check_output(["sh", "-c", "cat /proc/$$/maps; :"], text=True))
    folders = ":".join(dict.fromkeys(root + str(Path(path).parent) for path in mapped))
    loaders = [
        [root + path, "--library-path", folders] for path in mapped if Path(path).name.startswith("ld-")
    ]
    for name in ("sh", "sleep"):
        program = Path(shutil.which(name) or name).resolve()
        applet = [name] if program.name == "busybox" else []
        commands[name] = [*next(iter(loaders), []), f"{root}{program}", *applet]
    return commands


async def fill(order: Order) -> None:
    """Writes no more than the volume's declared size, and a block."""
    folder, size = order["folder"], order["size"]
    bounded = shutil.disk_usage(folder).total <= 1.1 * size
    if not (bounded or order["evicts"]):
        raise OSError("the volume's size is not enforced, so to fill it would fill the node's disk")
    # A file with no name goes with this process, however that ends. But the kubelet would not count it.
    make = tempfile.TemporaryFile if bounded else tempfile.NamedTemporaryFile
    with make(dir=folder, prefix=".seatrial-", buffering=0) as file, suppress(TimeoutError):
        async with asyncio.timeout(order["seconds"]):
            reply(order, result="full" if await _write(file, size + BLOCK) else "over its limit")
            while True:
                await asyncio.sleep(0.2)
                # What the program frees is taken too.
                await _write(file, size + BLOCK)


async def _write(file: IO[bytes], most: int) -> bool:
    """Whether it ran out of space."""
    try:
        while file.tell() < most:
            file.write(bytes(BLOCK))
            await asyncio.sleep(0)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        return True
    return False


if __name__ == "__main__":
    jobs: Jobs = {"user": user, "users": users, "sockets": sockets, "mark": mark, "lend": lend, "fill": fill}
    asyncio.run(serve(jobs | {"segments": segments}))
