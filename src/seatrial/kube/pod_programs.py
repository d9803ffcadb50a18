"""Makes one text of a program that runs in a pod, and of the modules of ours that it imports."""

import re
from functools import cache
from importlib import resources

_OURS = re.compile(r"^from (seatrial[\w.]+) import (?:\([^)]*\)|.*)\n", re.MULTILINE)


@cache
def bundle(module: str) -> str:
    """They share one namespace there, so no two of them may define the same name."""
    included: set[str] = set()

    def source(wanted: str) -> str:
        if wanted in included:
            return ""
        included.add(wanted)
        package, _, name = wanted.rpartition(".")
        text = (resources.files(package) / f"{name}.py").read_text(encoding="utf-8")
        return _OURS.sub(lambda found: source(found[1]), text)

    return source(module)


def literal(word: str) -> str:
    """For a container's command, in which Kubernetes would expand $(NAME) and halve $$."""
    return word.replace("$", "$$")
