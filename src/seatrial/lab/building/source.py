"""What an image is built from, and a digest that changes whenever the result could."""

import hashlib
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from seatrial.core.documents import digest
from seatrial.core.errors import InputError
from seatrial.lab import references
from seatrial.lab.references import Reference
from seatrial.store.run_folder import MARKER

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@dataclass(frozen=True, kw_only=True)
class ImageSource:
    image: str
    """With no tag, it stands for every tag."""
    context: Path
    dockerfile: Path
    target: str = ""
    args: Mapping[str, str] = field(default_factory=dict)
    requires: tuple["ImageSource", ...] = ()
    """Those that its Dockerfile may name."""

    def provides(self, reference: Reference) -> bool:
        return references.covers(self.image, reference)

    def ignore_rules(self) -> str:
        own = self.dockerfile.with_name(f"{self.dockerfile.name}.dockerignore")
        files = (own, self.context / ".dockerignore", self.context / ".containerignore")
        return next((f.read_text("utf-8-sig", errors="replace") for f in files if f.is_file()), "")

    def files(self) -> Iterator[Path]:
        """Those of the context that a build gets."""
        return _files(self.context, "", _rules(self.ignore_rules()))

    def digest(self) -> str:
        try:
            files = [(path.relative_to(self.context).as_posix(), _content(path)) for path in self.files()]
            dockerfile = _content(self.dockerfile.resolve())
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from None
        return digest(
            files, dockerfile, self.target, dict(self.args), [one.digest() for one in self.requires]
        )


def _content(path: Path) -> str:
    if path.is_symlink():
        return f"link to {path.readlink()}"
    with path.open("rb") as file:
        return f"{path.stat().st_mode:o} {hashlib.file_digest(file, 'sha256').hexdigest()}"


_Rule = tuple[re.Pattern[str], bool]
"""A line of .dockerignore, and whether it ignores what it matches."""


def _rules(text: str) -> list[_Rule]:
    rules = []
    for line in (line.strip() for line in text.splitlines() if line.strip() and not line.startswith("#")):
        pattern = posixpath.normpath(line.removeprefix("!").strip()).lstrip("/")
        parts = re.findall(r"\*\*/?|\[[^]]+\]|\\.|.", pattern)
        regex = "".join(
            _WILDCARDS.get(p) or (p if p[0] == "[" and p[1:] else re.escape(p[-1])) for p in parts
        )
        try:
            rules.append((re.compile(f"{regex}(?:/.*)?"), not line.startswith("!")))
        except re.error:
            raise InputError(f".dockerignore: cannot read the pattern {line}") from None
    return rules


def _files(folder: Path, prefix: str, rules: list[_Rule]) -> Iterator[Path]:
    """Git's folder and run folders change between runs, and are no part of a program."""
    has_exceptions = not all(ignores for _, ignores in rules)
    for path in sorted(folder.iterdir()):
        name = prefix + path.name
        ignored = next((ignores for rule, ignores in reversed(rules) if rule.fullmatch(name)), False)
        if path.is_dir() and not path.is_symlink():
            if path.name != ".git" and not (path / MARKER).is_file() and (has_exceptions or not ignored):
                yield from _files(path, f"{name}/", rules)
        elif not ignored and (path.is_symlink() or path.is_file()):
            yield path
