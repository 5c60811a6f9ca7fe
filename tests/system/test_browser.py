"""The leaderboard's page, used as a visitor would."""

import re

import pandas
import pytest

import denoise_score
from tests.contest import spaced_scores
from tests.helpers import HOSTILE
from tests.system.browser import LOOKS, chromium, opened

pytestmark = pytest.mark.system
RANKED = [HOSTILE, *(f"{'a_long_name_' * 3}{at}_{'w' * 30}" for at in range(1, 40))]
A4 = 688  # pixels, less the margins
IS_UNCOVERED = """cell => {
    const { left, right, top, bottom } = cell.getBoundingClientRect();
    return [left + 3, right - 3].every(
        x => cell.contains(document.elementFromPoint(x, (top + bottom) / 2)));
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    """40 ranked entries, whose MAE is the better the lower they rank, and a baseline."""
    output = tmp_path_factory.mktemp("board")
    roster = pandas.DataFrame({"entry": ["base", "cheat"], "status": ["baseline", "disqualified"]})
    scores = spaced_scores(["base", *RANKED, "cheat"])
    denoise_score.rank(scores, roster=roster, output=output, title=HOSTILE)
    return output / "leaderboard.html"


def names(page, within="#table-0"):
    return page.locator(f"{within} tbody th:visible > bdi").all_text_contents()


def lightness(locator, style):
    colour = locator.evaluate(f"it => getComputedStyle(it).{style}")
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


@LOOKS
def test_the_leaderboard_sorts_and_filters_by_mouse_and_keyboard(browser, board, width, theme):
    with opened(browser, board, width, color_scheme=theme) as page:
        assert page.title() == HOSTILE
        table, chart = page.locator("#table-0"), "#board-0 .chart[open]"
        assert names(page) == names(page, chart) == [*RANKED, "base"]
        assert page.get_by_text("cheat").bounding_box()["y"] < table.bounding_box()["y"] < 900
        background = lightness(page.locator("body"), "backgroundColor")
        assert (background > 128) == (theme == "light")
        assert abs(lightness(page.locator(".median").first, "stroke") - background) > 120

        for heading, best in (("MAE", RANKED[-1]), ("nuclei", "base"), ("Rank", HOSTILE)):
            table.get_by_text(heading, exact=True).click()
            assert names(page)[0] == best
        page.keyboard.press("Enter")
        assert names(page) == [*RANKED[::-1], "base"]
        page.keyboard.press("Tab")
        page.keyboard.press("Tab")
        page.keyboard.press("Space")  # on the number that is ranked
        assert names(page) == ["base", *RANKED]

        table.locator("input").fill("NAME_17_")
        assert names(page) == names(page, chart) == [RANKED[17]]
        last = table.locator("tbody td").last
        last.scroll_into_view_if_needed()
        assert last.evaluate(IS_UNCOVERED)
        assert table.locator("tbody th").evaluate(IS_UNCOVERED)
        assert table.locator("tbody th").evaluate("it => it.scrollWidth <= it.clientWidth")

        detail = page.locator(".verdict details").first
        assert not detail.locator("p").is_visible()
        detail.locator("summary").press("Enter")
        assert "paired t-test" in detail.inner_text()
        assert page.locator("[title], svg title").count() == 0  # nothing only under a mouse


def test_the_leaderboard_needs_no_script(browser, board):
    with opened(browser, board, 390, java_script_enabled=False) as page:
        assert names(page) == names(page, "#board-0 .chart[open]") == [*RANKED, "base"]
        assert page.locator(".control:visible").count() == 0
        page.locator("#board-1 .standings summary").click()
        assert names(page, "#table-1") == [*RANKED, "base"]


@pytest.mark.parametrize("more_metrics", [7, 20])  # the most that make one part, and more
def test_paper_holds_every_column_at_a_size_to_read(browser, tmp_path, more_metrics):
    scores = spaced_scores(RANKED[:16])
    metrics = {f"metric {at}": scores.mae / 7 for at in range(more_metrics - 1)}
    denoise_score.rank(scores.assign(**metrics), output=tmp_path, dataset="cells")
    with opened(browser, tmp_path / "leaderboard.html", A4, color_scheme="dark") as page:
        headings = page.locator("#table-0 [data-first] button").all_text_contents()
        assert re.search(
            rb"/MediaBox \[0 0 59[45][.\d]* 84[12]", page.pdf(prefer_css_page_size=True)
        )
        page.emulate_media(media="print")
        assert lightness(page.locator("body"), "backgroundColor") == 255
        assert page.locator(".verdict details p").is_visible()
        printed = page.locator("[data-first]:visible button").all_text_contents()
        assert set(printed) == set(headings) > set(metrics)
        for table in page.locator("table:visible").all():
            assert table.bounding_box()["width"] <= A4
            assert table.evaluate("it => parseFloat(getComputedStyle(it).fontSize)") > 7
