"""The part of Seatrial that runs inside a Python app. The proxy's end is `proxy/inside.py`.

The app's Python may be older than ours and lack our packages, so this uses only the standard library. The
process may be forked for each task, so nothing here starts a thread or keeps the proxy's address.
"""

from __future__ import annotations

import importlib.machinery
import sys

from . import destinations, frameworks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

_PATCHES = {**frameworks.PATCHES, **destinations.PATCHES}


class _Finder:
    """Patches a library only once the app has imported it."""

    @staticmethod
    def find_spec(name: str, path: Any, target: Any = None) -> Any:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in _PATCHES else None
        if not (spec and spec.loader):
            return None
        loader: Any = spec.loader
        load = loader.exec_module

        def load_and_patch(module: ModuleType) -> None:
            load(module)
            try:  # noqa: SIM105
                _PATCHES[name](module)
            except AttributeError:
                # Another version, or the app's own module. The report lists its tools as not reached.
                pass

        loader.exec_module = load_and_patch
        return spec


def install() -> None:
    sys.meta_path.insert(0, _Finder)
    sys.addaudithook(destinations.on_audit_event)
