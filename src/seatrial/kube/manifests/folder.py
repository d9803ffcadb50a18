"""Which files of a folder belong to the user's system."""

from collections.abc import Iterator
from pathlib import Path

from seatrial.core.errors import InputError

RUN_MARKER = ".seatrial-run"


def walk(root: Path, *, without: Path | None = None) -> Iterator[Path]:
    """Files and links in sorted order, apart from hidden folders and run folders. Links are not followed."""
    try:
        for entry in sorted(root.iterdir()):
            if not entry.is_dir():
                yield entry
            elif entry.name.startswith(".") or entry == without or (entry / RUN_MARKER).is_file():
                continue
            elif entry.is_symlink():
                yield entry
            else:
                yield from walk(entry, without=without)
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from None
