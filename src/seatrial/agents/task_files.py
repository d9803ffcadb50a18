"""Reads tasks from an evaluation set in JSON Lines or CSV."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seatrial.agents.settings import Task, TaskFile
from seatrial.core.documents import near, parse
from seatrial.core.errors import InputError

Row = dict[str, Any]
_COLUMN = re.compile(r"\{([^\W\d][\w .-]*)\}")
_STRUCTURED = ("calls", "json", "command")
"""The checks that take more than a text. In CSV their cells hold JSON."""


def with_tasks_read(tasks: Any, folder: Path, name: str) -> Any:
    """Replaces each entry of `agents.tasks` that names a file with that file's tasks."""
    if isinstance(tasks, str):
        tasks = {"file": tasks}
    if _names_a_file(tasks):
        tasks = [tasks]
    if not isinstance(tasks, list):
        return tasks
    return [
        task
        for one in tasks
        for task in (
            _read(parse(TaskFile, one, f"{name}: agents.tasks"), folder) if _names_a_file(one) else [one]
        )
    ]


def _names_a_file(entry: Any) -> bool:
    return isinstance(entry, dict) and "file" in entry


def _read(given: TaskFile, folder: Path) -> list[Task]:
    try:
        text = (folder / given.file).read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{given.file}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{given.file}: it is not UTF-8 text; save it as that") from None
    is_csv = given.file.lower().endswith(".csv")
    tasks: list[Task] = []
    for line, row in (_csv_rows if is_csv else _json_rows)(text, given.file):
        where = f"{given.file}, line {line}"
        asked = _filled("{input}" if given.input is None else given.input, row, where)
        expect = _own_checks(row) if given.expect is None else _filled(given.expect, row, where)
        tasks.append(parse(Task, {"input": asked, "expect": _tidied(expect, where, is_csv=is_csv)}, where))
        if len(tasks) == given.limit:
            break
    if not tasks:
        raise InputError(f"{given.file}: it has no rows")
    return tasks


def _json_rows(text: str, name: str) -> Iterator[tuple[int, Row]]:
    # Not `splitlines`, which also splits at characters that JSON allows inside a string.
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{name}, line {number}: it is not JSON: {getattr(error, 'msg', error)}"
            ) from None
        if not isinstance(row, dict):
            raise InputError(f"{name}, line {number}: expected a JSON object")
        yield number, row


def _csv_rows(text: str, name: str) -> Iterator[tuple[int, Row]]:
    reader = csv.reader(io.StringIO(text, newline=""), strict=True)
    try:
        rows = (cells for cells in reader if any(cells))
        columns = [column.strip() for column in next(rows, [])]
        if twice := next((one for one in columns if one and columns.count(one) > 1), None):
            raise InputError(f"{name}: it has two columns named {twice!r}")
        for cells in rows:
            if len(cells) != len(columns):
                raise InputError(
                    f"{name}, line {reader.line_num}: it has {len(cells)} cells, for {len(columns)} columns"
                )
            yield reader.line_num, dict(zip(columns, cells, strict=True))
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}") from None


def _own_checks(row: Row) -> Any:
    """A row is a task as it stands, or has a column for each check. Other columns are the team's own."""
    checks = ("contains", "lacks", "equals", "matches", "judge", "python", "check", *_STRUCTURED)
    return row.get("expect", {name: row[name] for name in checks if name in row})


def _filled(template: Any, row: Row, where: str) -> Any:
    """A text that is only a column's name takes that column's value, which may be a list or an object."""

    def value_of(column: str) -> Any:
        if column not in row:
            raise InputError(
                f"{where}: there is no column {column!r}{near(column, row)}. It has {', '.join(row)}"
            )
        return row[column]

    if isinstance(template, dict):
        return {key: _filled(value, row, where) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, row, where) for value in template]
    if not isinstance(template, str):
        return template
    if whole := _COLUMN.fullmatch(template):
        return value_of(whole[1])
    return _COLUMN.sub(lambda found: _as_text(value_of(found[1])), template)


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _tidied(expect: Any, where: str, *, is_csv: bool) -> Any:
    """Leaves out empty cells, reads JSON in a cell, and takes a number for its text."""
    if not isinstance(expect, dict):
        return expect
    tidied = {}
    for check, value in expect.items():
        if value is None or value == "":
            continue
        if (
            is_csv
            and check in _STRUCTURED
            and isinstance(value, str)
            and (check == "json" or value[0] in "[{")
        ):
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                raise InputError(f"{where}: the cell for `{check}` is not JSON") from None
        is_number = check not in _STRUCTURED and type(value) in (int, float)
        tidied[check] = _as_text(value) if is_number else value
    return tidied
