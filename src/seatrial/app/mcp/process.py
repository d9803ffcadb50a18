"""The server's side of a worker: the process in which one run, or one proof, takes place.

A client gives a server only seconds to exit, and then kills its process group. Removing a copy takes longer.
So the worker has a session of its own, and cleans up when its connection closes, however the server ended.
"""

import asyncio
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path

from seatrial.app.mcp.jobs import Job
from seatrial.app.mcp.messages import (
    Answer,
    Call,
    Cancel,
    End,
    Ended,
    Progress,
    Question,
    Reply,
    Report,
    Request,
    Start,
)


class Worker:
    def __init__(self, home: Path) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            # -P keeps the user's folder off the module path.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "seatrial.app.mcp.worker", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=sys.stderr,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                cwd=home,
            )
        self.ended: Ended | None = None
        """Set once the process has exited."""
        self._reports: asyncio.Queue[Report] = asyncio.Queue()
        threading.Thread(target=self._read, args=[asyncio.get_running_loop()], daemon=True).start()

    async def request(self, message: Start | Call, job: Job) -> Reply:
        """If it is cancelled, it returns only when the worker has stopped that work, and cleaned up."""
        self._send(message)
        try:
            return await self._reply(job)
        except asyncio.CancelledError:
            if isinstance(message, Start):
                await self.end(job)
            else:
                self._send(Cancel())
                await self._reply(job)
            raise

    async def end(self, job: Job) -> Reply:
        self._send(End())
        while not self.ended:
            # A clean-up that has begun is always waited for.
            with suppress(asyncio.CancelledError):
                await self._reply(job)
        return self.ended.reply

    async def _reply(self, job: Job) -> Reply:
        while not (self.ended and self._reports.empty()):
            match await self._reports.get():
                case Progress(text):
                    job.report(text)
                case Question() as question:
                    self._send(Answer(question.number, await job.ask(question)))
                case Reply() as reply:
                    return reply
        return self.ended.reply

    def _send(self, message: Request) -> None:
        # A worker that has exited is noticed by the reader.
        with suppress(OSError):
            self._connection.send(message)

    def _read(self, loop: asyncio.AbstractEventLoop) -> None:
        last = None
        with suppress(EOFError, OSError):
            while not isinstance(report := self._connection.recv(), Ended):
                loop.call_soon_threadsafe(self._reports.put_nowait, report)
            last = report
        status = self._process.wait()
        crash = f"The run's process exited with status {status}. If it left a copy, run `seatrial clean`."
        loop.call_soon_threadsafe(self._exited, last or Ended(Reply(crash, is_error=True)))

    def _exited(self, ended: Ended) -> None:
        self._connection.close()
        self.ended = ended
        self._reports.put_nowait(ended)
