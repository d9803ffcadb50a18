"""Seatrial finds how a system breaks, repairs it, and proves the repair.

The command line is the public interface. Every module below this one is private.
"""

__all__ = ["__version__"]
__version__ = "0.1.0"
