"""Runs in the app's own Python as it starts, and sets up `_seatrial_startup` there."""

import importlib.machinery
import importlib.util
import os
import sys


def _run_the_other_sitecustomize() -> None:
    """This file hides one that the app or its Python may have."""
    here = os.path.dirname(__file__)  # noqa: PTH120
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [one for one in sys.path if one != here])
    if spec and spec.loader:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    # An app may start any Python, and the patches need 3.9.
    if os.environ.get("SEATRIAL_TOOLS") and sys.version_info >= (3, 9):
        importlib.import_module("_seatrial_startup").install()
    _run_the_other_sitecustomize()
