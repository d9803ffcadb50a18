"""The process of one run or one proof. The server starts it with the number of its connection."""

import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection

from seatrial.app.command import as_command
from seatrial.app.config import is_agent_app
from seatrial.app.execute import execute
from seatrial.app.kube.prepared import PreparedManifests
from seatrial.app.mcp import texts
from seatrial.app.mcp.link import Link, LinkProgress, LinkPrompts
from seatrial.app.mcp.messages import Ended, Reply, Start
from seatrial.app.mcp.open_run import OpenRun
from seatrial.app.mcp.pinned import PinnedRun, PinnedSettings
from seatrial.app.mcp.run_tools import run_tools
from seatrial.app.prepared import PreparedRun
from seatrial.app.protocols import Detail
from seatrial.app.prove import prove
from seatrial.app.sources import opened
from seatrial.core.errors import SeatrialError
from seatrial.core.record import Record
from seatrial.store.run_folder import RunFolder

_NOT_FOR_A_PROOF = ("command", "source", "llm", "seed", "memory", "memory_file")


class _Observer:
    def __init__(self, link: Link, check: Callable[[], None]) -> None:
        self._link, self._check = link, check

    def progress(self, detail: Detail, redact: Callable[[str], str] = str) -> LinkProgress:
        # The run has now read its settings, and has started nothing. They may have changed while it read.
        self._check()
        self._link.scrub = redact
        return LinkProgress(self._link, each_trial=detail != "phases")

    def lab_progress(self) -> LinkProgress:
        return LinkProgress(self._link)

    def result(self, record: Record, folder: RunFolder) -> None: ...


class _CodingAgent(LinkPrompts):
    def __init__(self, link: Link, notes: list[str], *, yes: bool) -> None:
        super().__init__(link, yes=yes)
        self._notes = notes
        self.run: OpenRun | None = None

    def adviser(self, prepared: PreparedRun) -> OpenRun:
        if isinstance(prepared, PreparedManifests):
            # The source is read on first use, and by then the coding agent may have edited it.
            _ = prepared.system.sources.texts
        self.run = OpenRun(self._link, partial(run_tools, prepared, self.consent), self._notes)
        return self.run


def _run(start: Start, link: Link) -> Ended:
    settings = PinnedSettings.read(start.spec)
    start.settings.check_for_a_run(settings)

    def check() -> None:
        if settings.changed_in(PinnedSettings.read(start.spec)):
            raise SeatrialError("seatrial.yaml changed while the run was starting. Call `start_run` again.")

    changed = ", ".join(start.settings.changed_in(settings))
    notes = [f"These settings changed after the user started the server: {changed}."] if changed else []
    agent = _CodingAgent(link, notes, yes=start.spec.yes)
    if is_agent_app(opened(start.spec.source)):
        agent.allow_the_app()
    record, folder = execute(start.spec, _Observer(link, check), agent)
    has_findings = bool(agent.run and agent.run.has_findings)
    return Ended(
        Reply(texts.ending(record, folder), is_error=not has_findings),
        PinnedRun.read(folder.path.resolve(), settings) if has_findings else None,
    )


def _prove(start: Start, run: PinnedRun, link: Link) -> Ended:
    def check() -> None:
        run.check_for_a_proof(PinnedSettings.read(start.spec))

    check()
    prompts = LinkPrompts(link, yes=start.spec.yes)
    if is_agent_app(opened(start.spec.source)):
        prompts.allow_the_app()
    flags = {name: value for name, value in start.spec.flags().items() if name not in _NOT_FOR_A_PROOF}
    record, folder = prove(
        run.folder,
        start.spec.source,
        _Observer(link, check),
        prompts,
        failed_tries=start.failed_tries,
        **flags,
    )
    return Ended(Reply(texts.proof(record, folder)), broke=any(t.verdict == "broken" for t in record.trials))


def main(connection: Connection) -> None:
    # A child that kept the connection open would hide this process's end from the server.
    os.set_inheritable(connection.fileno(), False)
    link = Link(connection)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: link.end())
    try:
        with as_command():
            try:
                start = connection.recv()
                link.listen()
                ended = _prove(start, start.prove, link) if start.prove else _run(start, link)
            finally:
                signal.signal(signal.SIGINT, signal.SIG_IGN)
    except (SeatrialError, OSError, EOFError) as error:
        ended = Ended(Reply(link.scrub(str(error)), is_error=True))
    link.send(ended)


if __name__ == "__main__":
    main(Connection(int(sys.argv[1])))
