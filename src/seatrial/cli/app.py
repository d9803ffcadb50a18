"""The `seatrial` command. Each subcommand imports what it needs when it runs, to keep --help quick."""

import functools
import gc
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from seatrial import __version__
from seatrial.cli import (
    check,
    clean,
    compare,
    doctor,
    explore,
    export,
    in_pod,
    lab,
    merge,
    proxy,
    report,
    run,
    survey,
)
from seatrial.core.errors import SeatrialError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"seatrial {__version__}")
        raise typer.Exit


@app.callback()
def _top(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Finds how a system breaks, repairs it, and proves the repair."""


def _interruptible(command: Callable[..., None]) -> Callable[..., None]:
    """Left to typer, Ctrl-C would give an exit status that the contract does not have."""

    @functools.wraps(command)
    def guarded(**options: object) -> None:
        try:
            command(**options)
        except KeyboardInterrupt:
            raise SeatrialError(
                "interrupted. If the clean-up was cut short too, run `seatrial clean`."
            ) from None

    return guarded


_COMMANDS = (
    run.run,
    check.check,
    explore.explore,
    survey.survey,
    report.report,
    compare.compare,
    merge.merge,
    export.export,
    doctor.doctor,
    clean.clean,
)
for _command in (*_COMMANDS, proxy.proxy, proxy.guard):
    app.command()(_interruptible(_command))
app.command(hidden=True)(_interruptible(in_pod.in_pod))
app.add_typer(lab.app, name="lab")


def main() -> None:
    # At the default, a large run spends much of its time looking for garbage among its own records.
    gc.set_threshold(20_000)
    try:
        app(prog_name="seatrial")
    except (SeatrialError, OSError) as error:
        message = "".join(c if c.isprintable() or c == "\n" else " " for c in str(error))
        print(f"seatrial: {message}", file=sys.stderr)
        sys.exit(getattr(error, "exit_status", SeatrialError.exit_status))
    except Exception:
        # Python's own status for a crash, 1, would read as "check found a break".
        sys.excepthook(*sys.exc_info())
        sys.exit(SeatrialError.exit_status)
