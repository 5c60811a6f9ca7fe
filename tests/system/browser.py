"""Pages opened offline in Chromium."""

import contextlib
import itertools
import shutil

import pytest

LOOKS = pytest.mark.parametrize(
    ("width", "theme"), list(itertools.product([1280, 390], ["light", "dark"]))
)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextlib.contextmanager
def opened(browser, path, width=1280, **options):
    """The page. Afterwards it must have asked for nothing, raised nothing, and fit its width."""
    page = browser.new_page(offline=True, viewport={"width": width, "height": 900}, **options)
    page.set_default_timeout(10_000)
    problems, requests = [], []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda asked: requests.append(asked.url))
    page.goto(path.as_uri())
    yield page
    assert problems == []
    assert len([url for url in requests if not url.startswith("data:")]) == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("[onx]").count() == 0
    page.close()
