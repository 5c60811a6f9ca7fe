"""The report and the page of `check`, used as a reader would."""

import re

import numpy as np
import pytest

from denoise_score.engine.workers import Workers
from denoise_score.outputs.check_report import check_report_html
from tests.advice.planted import scene, submission, targets
from tests.helpers import HOSTILE, Bench, save
from tests.system.browser import LOOKS, chromium, opened

pytestmark = pytest.mark.system
LONG = "w" * 120
MIDDLE_PIXELS = """canvas => [...canvas.getContext("2d")
    .getImageData(canvas.width / 2, canvas.height / 2 - 4, 1, 8).data]
    .filter((_, i) => i % 4 == 0)"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """30 cases that get worse with their number, and a worst one that is large and striped."""
    bench = Bench(tmp_path_factory.mktemp("report"))
    target, noisy, _ = scene(3, 50, 50)
    cases = {
        f"case{i}": (target, noisy, target + (noisy - 1.0 * target) * i / 40) for i in range(2, 30)
    }
    cases[LONG] = target, noisy, target + (noisy - 1.0 * target) / 40
    target, noisy = (np.tile(it[:2], (1, 12, 12)) for it in (target, noisy))
    cases[HOSTILE] = target, noisy, target + np.resize([9.0, -9.0], (600, 1))
    for name, images in cases.items():
        for folder, image in zip(("hidden", "noisy", "sent"), images, strict=True):
            save(bench.root / folder / f"{name}.tif", image)
    flags = "--baseline", bench.root / "noisy", "--axes", "TYX", "--title", HOSTILE
    assert bench.score("--report", "--output", bench.output, *flags).code == 0
    return bench.output / "report.html"


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def pictures(page):
    return page.locator("canvas:visible").evaluate_all("all => all.map(it => it.toDataURL())")


@LOOKS
def test_the_table_sorts_and_filters_with_the_charts(browser, report, width, theme):
    with opened(browser, report, width, color_scheme=theme) as page:
        names, dots = page.locator("#cases tbody th"), page.locator("#by-case .dots.on").first
        assert names.all_text_contents()[:3] == [HOSTILE, "case29", "case28"]
        page.locator("#cases").get_by_role("button", name="SI-PSNR (dB)").click()
        assert names.all_text_contents()[:2] == [LONG, "case2"]
        button(page, "Case").press("Enter")
        button(page, "Next page").click()
        assert names.first.text_content() == "case13"
        page.get_by_role("searchbox").fill("SE1")
        assert names.all_text_contents() == [f"case{i}" for i in range(10, 20)]
        assert dots.get_attribute("d").count("M") == 10
        button(page, "Clear filters").click()
        page.locator("#by-case [data-bin]").nth(-1).click()  # the best bin of the last metric
        assert LONG in names.all_text_contents()
        assert "among 30 cases" in page.get_by_role("status").text_content()
        button(page, "case2").click()
        assert page.locator("#by-plane h3").text_content() == "Plane by plane: case2"
        chart = page.locator("#by-case svg").first
        ring = (
            chart.locator(".chosen").get_attribute("cx"),
            chart.locator(".chosen").get_attribute("cy"),
        )
        chart.press("ArrowRight")
        assert page.locator("[aria-current] th").text_content() != "case2"
        scale = chart.bounding_box()["width"] / 320
        chart.click(position=dict(zip("xy", (scale * float(it) for it in ring), strict=True)))
        assert page.locator("[aria-current] th").text_content() == "case2"


@LOOKS
def test_the_viewer_zooms_pans_and_flips(browser, report, width, theme):
    with opened(browser, report, width, color_scheme=theme) as page:
        assert page.title() == HOSTILE
        canvases, status = page.locator("canvas:visible"), page.locator("#viewer-status")
        button(page, "1:1").click()
        page.evaluate("Promise.all([...document.querySelectorAll('[src]')].map(it => it.decode()))")
        button(page, "1:1").click()  # which draws the tiles that have now loaded
        assert status.text_content() == "Zoom 100%"
        error = canvases.nth(3).evaluate(MIDDLE_PIXELS)
        assert error[::2] == [error[0]] * 4 != error[1::2] == [error[1]] * 4  # stripes, row by row
        before = pictures(page)
        canvases.first.press("ArrowRight")
        after = pictures(page)
        assert [a != b for a, b in zip(before, after, strict=True)][:3] == [True] * 3
        box = canvases.first.bounding_box()
        page.mouse.move(box["x"] + 20, box["y"] + 20)
        page.mouse.down()
        page.mouse.move(box["x"] + 68, box["y"] + 20)
        page.mouse.up()
        page.mouse.move(0, 0)
        assert pictures(page) == before
        page.keyboard.press("+")
        assert status.text_content() == "Zoom 200%"
        shown = []
        for key in ("f", "Space", "Space", "Space"):
            page.keyboard.press(key)
            shown += page.locator(".pictures strong:visible").all_text_contents()
        assert shown == ["Input", "Prediction", "Target", "Input"]
        assert canvases.bounding_box()["width"] > 0.9 * width
        page.keyboard.press("]")
        assert HOSTILE not in page.locator(".plane:visible h3").text_content()
        button(page, "Show that plane").click()
        assert page.locator(".plane:visible h3").text_content().startswith(f"Worst case: {HOSTILE}")
        spot = page.locator(".gallery button").first
        spot.click()
        assert spot.text_content().startswith(page.locator(".plane:visible bdi").text_content())


def test_the_theme_switches_and_paper_holds_everything(browser, report):
    with opened(browser, report, 688, color_scheme="dark") as page:  # A4 less its margins

        def is_white():
            return (
                page.evaluate("getComputedStyle(document.body).backgroundColor").count("255") == 3
            )

        assert not is_white()
        button(page, "Dark theme").click()
        assert is_white()
        button(page, "Dark theme").click()
        page.evaluate(
            "addEventListener('beforeprint', () => printed = cases.querySelectorAll('tr').length)"
        )
        pdf = page.pdf(prefer_css_page_size=True)
        assert re.search(rb"/MediaBox \[0 0 59[45][.\d]* 84[12]", pdf)
        assert page.evaluate("printed") == 31
        page.emulate_media(media="print")
        assert is_white()
        assert page.locator(".plane:visible").count() >= 3
        assert page.locator(".control:visible, canvas:visible").count() == 0
        assert page.evaluate("cases.querySelector('table').offsetWidth <= cases.offsetWidth")


@LOOKS
def test_the_page_of_check_has_a_working_viewer(browser, tmp_path, width, theme):
    _, noisy, good = scene(2, 64, 64)
    html = check_report_html(submission(targets([noisy]), [good]), [], Workers())
    (tmp_path / "check.html").write_text(html, "utf-8")
    with opened(browser, tmp_path / "check.html", width, color_scheme=theme) as page:
        before = pictures(page)
        button(page, "Next plane").click()
        assert len({*before, *pictures(page)}) == 6
