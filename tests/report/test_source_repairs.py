"""What reports say of a repair of source, and of one that only partly helped."""

import io

import pytest
from rich.console import Console

from seatrial.core.finding import Attempt, Finding, Repair
from seatrial.core.record import Record
from seatrial.report import markdown, terminal
from seatrial.report.page import render
from seatrial.store.run_folder import RunFolder


def in_the_terminal(record, folder):
    screen = io.StringIO()
    terminal.show_record(Console(file=screen, width=200), record)
    return screen.getvalue()


@pytest.mark.parametrize(
    "show",
    [
        in_the_terminal,
        lambda record, _: markdown.render(record),
        lambda record, folder: render.render(record, None, folder),
    ],
    ids=["terminal", "markdown", "page"],
)
def test_where_the_patch_applies_what_is_not_proven_and_what_was_mended(tmp_path, show):
    edit = Repair(kind="source", target="Deployment/api", summary="log more", cost="none", unproven=True)
    record = Record(
        workloads=[],
        evidence="lab",
        command="run",
        state="done",
        source="shop/deploy",
        root="shop/deploy",
        patch_folder="..",
        findings=[Finding(subject=edit.target, cause="no-timeout", status="open", explanation="", advice="")],
        repairs=[edit],
        rejected=[Attempt(repairs=[edit], reason="it still lost writes", mended=["checkout, in api crash"])],
    )
    (tmp_path / "fixes.patch").write_text("--- a/api.py\n+++ b/api.py\n@@ -1 +1 @@\n-a\n+b\n")
    text = show(record, RunFolder(tmp_path))
    assert "in shop." in text or "In shop:" in text
    assert "not proven: no trial needed this edit" in text
    assert "It did mend: checkout, in api crash." in text
