"""Reads an OpenAPI file or a HAR recording, and tells them apart by their content."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from seatrial.core.errors import InputError
from seatrial.kube.drafts.draft import Drafts
from seatrial.kube.drafts.har.journeys import draft_from_har
from seatrial.kube.drafts.openapi.journeys import draft_from_openapi
from seatrial.kube.drafts.targets import Targets
from seatrial.kube.manifests.read import load_yaml
from seatrial.kube.system.fields import dig
from seatrial.workspace.walk import walk

_OPENAPI = re.compile(rb"""(?m)(^|")(openapi|swagger)["']?\s*:\s*["']?[23]""")
_HEAD = 4096


def draft_from_file(file: Path, targets: Targets, found: Drafts) -> None:
    try:
        document = _read(file)
        if isinstance(dig(document, "log", "entries"), list):
            draft_from_har(document, file, targets, found)
        elif dig(document, "openapi") or dig(document, "swagger"):
            draft_from_openapi(document, str(file), targets, found)
        else:
            raise InputError(
                f"{file}: this is neither an OpenAPI file, which has `openapi` or `swagger` at its top, "
                "nor a HAR recording, which has `log.entries`"
            )
    except RecursionError:
        raise InputError(f"{file}: its values are nested too deeply") from None


def files_to_draft_from(folder: Path) -> list[Path]:
    """The files that look like either kind. Only their beginnings are read."""
    found = []
    for file in walk(folder, without=lambda path: path.name in ("node_modules", "vendor")):
        if file.suffix.lower() in (".har", ".json", ".yaml", ".yml") and file.is_file():
            with suppress(OSError), file.open("rb") as opened:
                if file.suffix.lower() == ".har" or _OPENAPI.search(opened.read(_HEAD)):
                    found.append(file)
    return found


def _read(file: Path) -> Any:
    try:
        data = file.read_bytes()
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    if file.suffix.lower() not in (".json", ".har") and not data.lstrip().startswith(b"{"):
        return load_yaml(data, str(file), last_wins=True)
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise InputError(f"{file}:{error.lineno}: not valid JSON: {error.msg}") from None
    except UnicodeDecodeError:
        raise InputError(f"{file}: this is not UTF-8 text") from None
    except ValueError as error:
        raise InputError(f"{file}: not valid JSON: {error}") from None
