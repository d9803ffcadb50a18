"""SARIF 2.1.0: a result for each finding, at its subject's line."""

import json
import posixpath
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from seatrial import __version__
from seatrial.core.documents import digest
from seatrial.core.finding import Finding
from seatrial.core.record import Part, Record
from seatrial.report import facts

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def render(record: Record) -> str:
    parts = {part.subject: part for part in record.workloads}
    firsts = {finding.cause: finding for finding in reversed(record.findings)}
    rules = [
        {
            "id": cause,
            "shortDescription": {"text": _text(cause.replace("-", " ").capitalize())},
            "fullDescription": {"text": _text(finding.explanation)},
            "help": {"text": _text(finding.advice)},
            "properties": {"tags": ["reliability"]},
        }
        for cause, finding in sorted(firsts.items())
    ]
    gaps = [*facts.lost_shards(record), *facts.unsettled(record), *facts.skipped(record)]
    invocation = {
        "executionSuccessful": record.state == "done",
        "toolExecutionNotifications": [{"level": "warning", "message": {"text": _text(gap)}} for gap in gaps],
    }
    run = {
        "tool": {"driver": {"name": "Seatrial", "version": __version__, "rules": rules}},
        "invocations": [invocation],
        "results": [_result(record, finding, parts.get(finding.subject)) for finding in record.findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _text(text: str) -> str:
    """In a message, brackets make a link and braces a blank."""
    return re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", facts.plain(text)))


def _result(record: Record, finding: Finding, part: Part | None) -> dict[str, Any]:
    before, _ = facts.before_and_after(record, [finding])
    known = (
        f"{facts.how_known(record)}: {before}."
        if finding.scenarios
        else "Read from the files, and not tried."
    )
    said = f"{finding.subject}: {finding.explanation} {known} {facts.remedy(record, finding)}"
    location: dict[str, Any] = {"logicalLocations": [{"name": facts.plain(finding.subject)}]}
    written = part or finding
    if record.root and written.file:
        path = posixpath.normpath(posixpath.join(record.root, written.file))
        uri = Path(path).as_uri() if Path(path).is_absolute() else quote(path, errors="replace")
        location["physicalLocation"] = {
            "artifactLocation": {"uri": uri},
            "region": {"startLine": written.line or 1},
        }
    result = {
        "ruleId": finding.cause,
        "level": "error" if finding.fails_a_check else "note" if finding.status == "suspected" else "warning",
        "message": {"text": _text(said)},
        "locations": [location],
        "partialFingerprints": {"seatrial/v1": digest(finding.subject, finding.cause)},
        "properties": {"status": finding.standing, "evidence": record.evidence},
    }
    if record.baseline:
        result["baselineState"] = "unchanged" if finding.known else "new"
    if finding.accepted:
        result["suppressions"] = [{"kind": "external", "justification": facts.plain(finding.accepted)}]
    return result
