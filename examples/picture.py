"""Remakes docs/report.png: the top of the report on the articles in this folder."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

import mean_ray

HERE, WIDTH = Path(__file__).parent, 1200

with TemporaryDirectory() as folder, sync_playwright() as playwright:
    model = mean_ray.load("leaning", knowledge=HERE / "names.csv")
    report, *_ = mean_ray.report(model, HERE / "news.csv", Path(folder) / "news.html")
    browser = playwright.chromium.launch(
        executable_path=shutil.which("chromium"), args=["--disable-gpu"]
    )
    page = browser.new_page(viewport={"width": WIDTH, "height": 900})
    page.goto(Path(report).as_uri())
    last_row = page.locator(".grid tbody tr").nth(3)
    height = last_row.evaluate("row => row.getBoundingClientRect().bottom + 2")
    top = {"x": 0, "y": 0, "width": WIDTH, "height": height}
    page.screenshot(path=HERE.parent / "docs" / "report.png", full_page=True, clip=top)
