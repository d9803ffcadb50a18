"""Takes the README's picture of the report: `python -m benchmarks.picture`. It needs chromium."""

import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import seatrial

ROOT = Path(__file__).parent.parent

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    os.chdir(folder)
    result = seatrial.run(shutil.copytree(ROOT / "examples/shop", "shop"), only=["storefront"], out="run")
    quiet = ["--disable-background-networking", "--disable-component-update"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
    page = browser.new_page(viewport={"width": 1100, "height": 930})
    page.goto(result.report.resolve().as_uri())
    page.screenshot(path=ROOT / "docs/report.png")
