import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (
        program := next(
            filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
        )
    ):
        if os.environ.get("CI"):
            pytest.fail("In CI the browser's tests must run, but there is no chromium.", pytrace=False)
        pytest.skip("there is no chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, "--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a run's page. The test fails if the page says anything, opens anything, or asks for anything."""
    troubles, contexts = [], []

    def open_(folder, **options):
        contexts.append(browser.new_context(viewport={"width": 1280, "height": 800}, **options))
        page, address = contexts[-1].new_page(), (folder / "report.html").resolve().as_uri()
        page.on("console", lambda message: troubles.append(message.text))
        for event in ("pageerror", "dialog", "popup"):
            page.on(event, lambda what: troubles.append(str(what)))
        page.on(
            "request",
            lambda request: request.url.partition("#")[0] == address or troubles.append(request.url),
        )
        page.goto(address)
        return page

    yield open_
    for context in contexts:
        context.close()
    assert not troubles
