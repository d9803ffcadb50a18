"""Guards the protocol's streams until the transport takes them over. Extensions and renderers run earlier."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def off_the_protocol() -> Iterator[None]:
    """Within it, standard input is empty and standard output goes to standard error, for children too."""
    stdin, stdout = os.dup(0), os.dup(1)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        for number, kept in enumerate((stdin, stdout)):
            os.dup2(kept, number)
            os.close(kept)
