import shutil

import pytest

from tests.contest import Contest
from tests.helpers import HOSTILE

pytestmark = pytest.mark.system


@pytest.fixture(params=[1280, 390], ids=["desktop", "phone"])
def show(request):
    """Opens a file offline, and afterwards checks that it asked for nothing and raised nothing."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True, viewport={"width": request.param, "height": 800})
        problems, requests = [], []
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda asked: requests.append(asked.url))

        def opened(path):
            page.goto(path.as_uri())
            return page

        yield opened
        assert problems == []
        assert len([url for url in requests if not url.startswith("data:")]) == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= request.param
        assert page.locator("[onx]").count() == 0


def test_the_report_shows_all_its_pictures(bench, show):
    bench.add(f"{HOSTILE}.tif", (3, 170, 200))
    bench.score("--report", "--output", bench.output)
    page = show(bench.output / "report.html")
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == 3 * 5 * 2 + 4 * 2  # planes by panels with their bars, and the charts
    assert min(widths) > 0
    assert page.get_by_text(f"Worst: {HOSTILE}, plane").is_visible()


def test_the_leaderboard_sorts(tmp_path, show):
    contest = Contest(tmp_path)
    for name, noise in (("b", 2), (HOSTILE, 20), ("a" * 90, 400)):
        contest.enter(name, noise)
    contest.rank()
    page = show(contest.output / "leaderboard.html")
    names = page.locator(".sortable td.name")
    assert names.all_text_contents() == ["b", HOSTILE, "a" * 90]
    page.get_by_role("button", name="SI-PSNR").click()
    assert names.all_text_contents() == ["a" * 90, HOSTILE, "b"]
    page.get_by_role("button", name="SI-PSNR").click()
    assert names.all_text_contents() == ["b", HOSTILE, "a" * 90]
    page.get_by_role("button", name="Entry").click()
    assert names.all_text_contents() == [HOSTILE, "a" * 90, "b"]
