"""Folders as format 1 wrote them. They are never made again: a later release must open these very files."""

import zipfile
from pathlib import Path

HERE = Path(__file__).parent


def unpacked(name, target):
    """Gives the run folder. What it tried is beside it, as `app`."""
    with zipfile.ZipFile(HERE / f"format-1-{name}.zip") as archive:
        archive.extractall(target)
    return target / "run"
