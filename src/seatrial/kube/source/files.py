"""The workloads' source files, as they were when they were first read."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import pairwise
from pathlib import Path, PurePosixPath

from seatrial.core.errors import InputError
from seatrial.core.finding import Repair
from seatrial.kube.source.edits import SourceEdit, applied, edits_in
from seatrial.kube.source.settings import SourceSettings
from seatrial.workspace.patch import Files
from seatrial.workspace.test_files import is_test_file, may_configure_tests
from seatrial.workspace.walk import walk

LARGEST_FILE = 200_000
_NEVER_READ = re.compile(
    r"\..*|node_modules|__pycache__|site-packages|.*\.(env|pem|key|p12|pfx|jks|kubeconfig|tfstate)"
    r"|id_(rsa|ecdsa|ed25519).*|(secrets?|credentials?)\.(ya?ml|json|toml|ini|txt|properties)"
)
_NEEDS_A_BUILD = re.compile(
    r"\.(go|java|kt|scala|rs|c|cc|cpp|h|hpp|cs|fs|swift|ts|tsx|jsx|ex|erl|hs|pyx|proto|gradle|kts|csproj|lock)$"
    r"|(^|/)(requirements[^/]*\.(txt|in)|pyproject\.toml|setup\.(py|cfg)|Pipfile|package(-lock)?\.json"
    r"|pnpm-lock\.yaml|go\.(mod|sum)|pom\.xml|Cargo\.toml|Gemfile|composer\.json)$"
)
_RUNNER = re.compile(r"python[\d.]*|node|(ba)?sh|ruby|php|perl|pytest|unittest|mocha|jest|vitest|rspec")


@dataclass(frozen=True, kw_only=True)
class WorkloadSource:
    workload: str
    container: str
    folder: Path
    settings: SourceSettings
    place_of: Callable[[str], str | None]
    """The path in the image of a file of the folder. None if the image does not have the file as it is."""
    is_built_from: Callable[[str], bool] = lambda name: False
    """Whether some stage of the Dockerfile copies a file of the folder."""
    work_folder: str = "/"
    """Where the image's commands start."""
    image: str = ""
    """The name under which `builds` or Skaffold has its image, if either does."""

    def is_test(self, name: str) -> bool:
        """`name` is from the folder."""
        patterns = (pattern.rstrip("/") for pattern in self.settings.test_files)
        is_named = any(fnmatchcase(name, one) or fnmatchcase(name, f"{one}/*") for one in patterns)
        command = run_by(self.settings.test or "")
        return is_test_file(name) or is_named or bool({name, module_of(name)} & command)


def run_by(command: str) -> set[str]:
    """The scripts and modules that a shell command runs. What a flag or a linter only names is left out."""
    found = set()
    for part in re.split(r"[;&|]+", command):
        words = [
            os.path.normpath(word.strip("\"'()")) for word in part.split() if not re.match(r"\w+=", word)
        ]
        found.update(words[:1])
        runs_them = False
        for before, word in pairwise(words):
            runs_them = bool(_RUNNER.fullmatch(Path(before).name)) or (
                runs_them and before not in found - {words[0]}
            )
            if (
                runs_them
                and not word.startswith("-")
                and (before in ("-m", "--test") or not before.startswith("-"))
            ):
                found.add(word)
    return found


def module_of(name: str) -> str:
    """`checks.verify`, for checks/verify.py."""
    return name.removesuffix(".py").removesuffix("/__main__").replace("/", ".")


def needs_a_build(name: str) -> bool:
    """Whether it is compiled, or lists packages."""
    return bool(_NEEDS_A_BUILD.search(name))


def is_never_read(path: Path) -> bool:
    """Keys and installed packages, which are no part of the source."""
    return bool(_NEVER_READ.fullmatch(path.name)) or (path / "pyvenv.cfg").is_file()


class Sources:
    """Files are named by their paths from `root`."""

    def __init__(
        self,
        home: Path = Path(),
        sources: Iterable[WorkloadSource] = (),
        others: Collection[Path] = (),
        *,
        can_run: bool = True,
    ):
        """`others` are files that may lie among the source and are no part of it, such as manifests."""
        self.of = {source.workload: source for source in sources}
        self.root = Path(os.path.commonpath([home.resolve(), *(one.folder for one in self.of.values())]))
        self.others = frozenset(others)
        self.can_run = can_run
        """False on the simulator."""

    def __bool__(self) -> bool:
        return bool(self.of)

    @cached_property
    def texts(self) -> dict[str, str]:
        """Every file that may be shown, tests too. They are not scrubbed."""
        found = {}
        for folder in dict.fromkeys(source.folder for source in self.of.values()):
            for path in walk(folder, without=is_never_read):
                if path.is_symlink() or not path.is_file() or path in self.others:
                    continue
                try:
                    text = path.read_bytes().decode() if path.stat().st_size <= LARGEST_FILE else None
                except UnicodeDecodeError:
                    continue
                except OSError as error:
                    raise InputError(f"{path}: cannot be read: {error.strerror}") from None
                if text is not None and "\0" not in text:
                    found[path.relative_to(self.root).as_posix()] = text
        return found

    def name_in(self, source: WorkloadSource, name: str) -> str | None:
        """The file's path from the workload's own folder. None if it lies outside."""
        path = self.root / name
        is_plain = name == PurePosixPath(name).as_posix() and not {"..", "/"} & set(PurePosixPath(name).parts)
        is_inside = is_plain and path != source.folder and path.is_relative_to(source.folder)
        return path.relative_to(source.folder).as_posix() if is_inside else None

    def users_of(self, name: str) -> list[WorkloadSource]:
        """The workloads whose source has the file. Where some images are known to use it, only those."""
        around = [(one, own) for one in self.of.values() if (own := self.name_in(one, name))]
        known = [
            one for one, own in around if one.place_of(own) or (needs_a_build(own) and one.is_built_from(own))
        ]
        return known or [one for one, _ in around]

    def files_of(self, source: WorkloadSource) -> dict[str, str]:
        """By their paths from its folder."""
        return {own: text for name, text in self.texts.items() if (own := self.name_in(source, name))}

    def tests_of(self, source: WorkloadSource) -> dict[str, str]:
        """What its tests need from the original tree, by paths from its folder."""
        files = self.files_of(source).items()
        return {name: text for name, text in files if source.is_test(name) or may_configure_tests(name)}

    def edited(self, repairs: Sequence[Repair]) -> dict[str, str]:
        """The files that the repairs change. Raises InputError for an edit that does not fit."""
        by_file: dict[str, list[SourceEdit]] = {}
        for edit in edits_in(repairs):
            by_file.setdefault(edit.file, []).append(edit)
        return {name: applied(self.texts.get(name), edits) for name, edits in by_file.items()}

    def before_and_after(self, repairs: Sequence[Repair]) -> tuple[Files, Files]:
        after = self.edited(repairs)
        before = {name: self.texts[name] for name in after if name in self.texts}
        return _as_files(self.root, before), _as_files(self.root, after)


def _as_files(root: Path, texts: dict[str, str]) -> Files:
    return Files(root, {name: text.encode() for name, text in texts.items()})
