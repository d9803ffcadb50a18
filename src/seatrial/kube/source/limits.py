"""Limits on edits of source: what is no part of the program, or judges it, stays as the user gave it."""

import ast
import json
import os
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from seatrial.core.errors import InputError
from seatrial.core.finding import Repair
from seatrial.kube.source.edits import SourceEdit, edits_in
from seatrial.kube.source.files import LARGEST_FILE, Sources, is_never_read
from seatrial.kube.system.secrets import HIDDEN

_BUILDS = re.compile(r"(.*\.)?(Dockerfile|Containerfile)(\..*)?|skaffold\.ya?ml")
_PARSERS: dict[str, Callable[[str], object]] = {".py": ast.parse, ".json": json.loads}


def check_source_edits(sources: Sources, repairs: Sequence[Repair], related: Collection[str]) -> None:
    """`related` are the workloads whose source may change. Raises InputError with the reason."""
    for edit in edits_in(repairs):
        _check_file(sources, edit.file, related)
        _check_text(edit)
    for name, text in sources.edited(repairs).items():
        before = sources.texts.get(name)
        if text == before:
            raise InputError(f"{name}: the edits change nothing")
        if before is None and not text:
            raise InputError(f"{name}: a patch cannot hold an empty new file, so give it one line")
        if len(text.encode()) > LARGEST_FILE:
            raise InputError(f"{name} would have more than {LARGEST_FILE:,} bytes")
        if (flaw := syntax_error(name, text)) and not (before and syntax_error(name, before)):
            raise InputError(f"{name}: {flaw}")


def _check_file(sources: Sources, name: str, related: Collection[str]) -> None:
    if not sources:
        raise InputError(
            "no workload's source is known. Name it in seatrial.yaml, under workloads.NAME.source or builds"
        )
    if not sources.can_run:
        raise InputError("the simulator runs no programs, so an edit of source needs --lab or --context")
    path, users = sources.root / name, sources.users_of(name) if name.isprintable() else []
    if not users or path.resolve() != path:
        folders = dict.fromkeys(os.path.relpath(one.folder, sources.root) for one in sources.of.values())
        raise InputError(f"{name} is outside the source, which is in {', '.join(folders)}")
    if path in sources.others or path.name.startswith("seatrial"):
        raise InputError(f"{name} is not source: it holds journeys, checks, settings or manifests")
    if any(one.is_test(sources.name_in(one, name) or "") for one in users):
        raise InputError(f"{name} belongs to the app's tests, which a repair must pass as they are")
    if _BUILDS.fullmatch(path.name):
        raise InputError(f"{name} says how the image is built, which a repair must not change")
    on_the_way = [one for one in (path, *path.parents) if users[0].folder in one.parents]
    if any(map(is_never_read, on_the_way)) or (name not in sources.texts and not _can_be_created(path)):
        raise InputError(f"{name} is not a file of source that can be read and edited")
    if not any(one.workload in related for one in users):
        raise InputError(f"{name} is the source of {users[0].workload}, which has no part in these findings")


def _can_be_created(path: Path) -> bool:
    return not os.path.lexists(path) and next(one for one in path.parents if os.path.lexists(one)).is_dir()


def _check_text(edit: SourceEdit) -> None:
    if HIDDEN in edit.old or HIDDEN in edit.new:
        raise InputError(f"{HIDDEN} stands for hidden text; replace only the text around it")
    if edit.new.lower().count("seatrial") > edit.old.lower().count("seatrial"):
        raise InputError("the app must not behave differently under test, so an edit cannot name Seatrial")
    if re.search("[\0\ud800-\udfff]", edit.new):
        raise InputError(f"{edit.file}: the new text is not valid text")


def syntax_error(name: str, text: str) -> str:
    """Empty for a language that has no parser here. Its program then fails to start, or to build."""
    try:
        _PARSERS.get(Path(name).suffix, str)(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError) as error:
        return str(error)
    return ""
