import pytest

from tests.contest import Contest
from tests.helpers import HOSTILE
from tests.system.browser import chromium, opened

pytestmark = pytest.mark.system


@pytest.mark.parametrize("width", [1280, 390])
def test_the_leaderboard_sorts(tmp_path, width):
    contest = Contest(tmp_path)
    for name, noise in (("b", 2), (HOSTILE, 20), ("a" * 90, 400)):
        contest.enter(name, noise)
    contest.rank()
    with chromium() as browser, opened(browser, contest.output / "leaderboard.html", width) as page:
        names = page.locator(".sortable td.name")
        assert names.all_text_contents() == ["b", HOSTILE, "a" * 90]
        page.get_by_role("button", name="SI-PSNR").click()
        assert names.all_text_contents() == ["a" * 90, HOSTILE, "b"]
        page.get_by_role("button", name="SI-PSNR").click()
        assert names.all_text_contents() == ["b", HOSTILE, "a" * 90]
        page.get_by_role("button", name="Entry").click()
        assert names.all_text_contents() == [HOSTILE, "a" * 90, "b"]
