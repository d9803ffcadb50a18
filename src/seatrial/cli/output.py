"""Results go to standard output; progress, questions and errors to standard error."""

import shutil
import sys

from rich.console import Console

from seatrial.core.record import Record
from seatrial.cycle.folder import GUARDS, RunFolder
from seatrial.report import markdown, terminal

LOG_WIDTH = 160


def console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    width = None if stream.isatty() else shutil.get_terminal_size((LOG_WIDTH, 0)).columns
    return Console(stderr=stderr, width=width, highlight=False)


def present(record: Record, folder: RunFolder, *, as_json: bool) -> None:
    folder.write("report.md", markdown.render(record))
    out = console(stderr=as_json)
    terminal.show_record(out, record)
    if record.repairs:
        terminal.say(out, f"Patch:  {folder.path / 'fixes.patch'}")
    if (folder.path / GUARDS).exists():
        terminal.say(out, f"Guards: {folder.path / GUARDS}, for `seatrial guard`")
    terminal.say(out, f"Report: {folder.path / 'report.md'}")
    if as_json:
        print(record.model_dump_json(indent=2, ensure_ascii=True))
