"""Seatrial finds how a system breaks, repairs it, and proves the repair.

The names here, `seatrial.extend` and the command line are public. Every other module is private.
"""

from typing import TYPE_CHECKING

from seatrial.core.errors import InputError, SeatrialError
from seatrial.core.version import VERSION as _VERSION

if TYPE_CHECKING:
    from seatrial.library import Finding, Result, Trial, check, load, run
    from seatrial.tool_guards.decorator import tool

__all__ = [
    "Finding",
    "InputError",
    "Result",
    "SeatrialError",
    "Trial",
    "__version__",
    "check",
    "load",
    "run",
    "tool",
]
__version__ = _VERSION

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """On first use, so that the command line starts quickly and `tool` loads no other package."""
        if name not in __all__:
            raise AttributeError(f"module 'seatrial' has no attribute {name!r}")
        if name == "tool":
            from seatrial.tool_guards.decorator import tool

            return tool
        from seatrial import library

        return getattr(library, name)
