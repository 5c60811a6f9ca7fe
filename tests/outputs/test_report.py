"""What the report and the page of `check` hold. tests/system/test_report_page.py uses them."""

import base64
import io
import json
import re

import numpy as np
import pytest
from PIL import Image
from scipy import fft, ndimage

from denoise_score import demo
from denoise_score.advice.pair import Pair
from denoise_score.advice.preflight import warnings
from denoise_score.advice.residual import Residual, autocorrelation, power_spectrum
from denoise_score.engine.workers import Workers
from denoise_score.outputs import viewer
from denoise_score.outputs.check_report import check_report_html
from denoise_score.outputs.report import report_html
from denoise_score.rules import Crop
from tests.advice.planted import scene, scored, submission, targets
from tests.helpers import HOSTILE, images

TARGET, NOISY, GOOD = scene(128, 128)
WHITE = 247  # the colour of no error


def page_of(*arrays, **options):
    return report_html(*scored(*arrays, **options)[:3], None, [], Workers())


def figure(page, title):
    return re.search(f'data-title="{title}">(.*?)</figure>', page, re.DOTALL)[1]


def decoded(url):
    return np.array(Image.open(io.BytesIO(base64.b64decode(url))).convert("RGB"), float)


def overview(page, title):
    return decoded(re.search('base64,(.*?)"', figure(page, title))[1])


def first_spot(page):
    words, row, column = re.search(
        r"<figcaption><strong>(\w+)</strong> by.*?y&nbsp;(\d+), x&nbsp;(\d+)", page, re.DOTALL
    ).groups()
    return words, pytest.approx(int(row), abs=1), pytest.approx(int(column), abs=1)


def spot(row, column, side=128):
    rows, columns = np.ogrid[:side, :side]
    return np.exp(-((rows - row) ** 2 + (columns - column) ** 2) / 8)


@pytest.mark.parametrize("shape", [(64, 64), (37, 90)])
def test_the_bands_follow_their_definition_and_sum_to_the_variance(shape):
    x, noisy = (it.astype(float) for it in images(*shape))
    y = 0.9 * ndimage.gaussian_filter(noisy, 1) + 7
    dct_x, dct_y = (fft.dctn(it - it.mean(), norm="ortho") / np.ptp(x) for it in (x, y))
    cycles = np.hypot(*np.meshgrid(*(np.arange(n) / 2 / n for n in shape), indexing="ij"))
    edges = [0, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1]
    masks = [(cycles >= edges[i]) & (cycles < edges[i + 1]) for i in range(5)]
    xx, yy, xy = (
        np.array([(a * b)[mask].sum() / x.size for mask in masks])
        for a, b in ((dct_x, dct_x), (dct_y, dct_y), (dct_x, dct_y))
    )
    bands = Residual.of(Pair(x, y)).bands()
    assert bands.kept == pytest.approx(xy / xx, rel=1e-4)
    assert bands.lost == pytest.approx((1 - xy / xx) ** 2 * xx, rel=1e-4)
    assert bands.added == pytest.approx(yy - xy**2 / xx, rel=1e-4)
    assert sum(bands.lost + bands.added) == pytest.approx(np.var(y - x) / np.ptp(x) ** 2, rel=1e-5)
    mask = x > np.median(x)
    bands = Residual.of(Pair(x, y, mask)).bands()
    expected = np.var((y - x)[mask]) / np.ptp(x[mask]) ** 2
    assert sum(bands.lost + bands.added) == pytest.approx(expected, rel=1e-5)


def test_the_top_peak_is_that_of_the_difference_of_gaussians():
    y = 3 * (GOOD + 15 * spot(40, 90)) - 50
    error = np.polyval(np.polyfit(y.ravel(), TARGET.ravel(), 1), y) - TARGET
    local = ndimage.gaussian_filter(error, 1.5) - ndimage.gaussian_filter(error, 6)
    (peak,) = Residual.of(Pair(TARGET, y)).peaks(1)
    assert peak[:2] == np.unravel_index(np.abs(local).argmax(), local.shape)
    assert peak.height == pytest.approx(local[peak[:2]] / np.ptp(TARGET), rel=1e-3)


def test_the_autocorrelation_of_sums_of_two_neighbours_is_a_half():
    noise = np.random.default_rng(0).normal(size=(400, 401))
    lags = autocorrelation(power_spectrum(noise[:, 1:] + noise[:, :-1]))
    assert lags[11:14, 11:14] == pytest.approx(np.outer([0, 1, 0], [0.5, 1, 0.5]), abs=0.03)


@pytest.mark.parametrize(
    ("prediction", "verdict"),
    [
        (demo.blur(TARGET.astype(float), 2), "More over-smoothed than noisy"),
        (NOISY, "More noisy than over-smoothed"),
        (NOISY / 1000, "More noisy than over-smoothed"),
        (TARGET + 5.0, "Neither"),
    ],
)
def test_the_verdict_on_the_bands(prediction, verdict):
    assert verdict in page_of([TARGET], [prediction])


@pytest.mark.parametrize(("size", "word"), [(25, "Brighter"), (-25, "Darker")])
def test_a_planted_spot_leads_the_gallery_unless_it_is_masked(size, word):
    planted = GOOD + size * spot(40, 90)
    assert first_spot(page_of([TARGET] * 9, [GOOD] * 8 + [planted])) == (word, 40, 90)
    masked = page_of([TARGET], [planted], mask=spot(40, 90) < 1e-4)
    assert first_spot(masked)[1:] != (40, 90)
    assert np.ptp(overview(masked, "Target")[40, 90]) > 20  # tinted, and so not grey
    assert np.ptp(overview(masked, "Target")[100, 20]) == 0


def test_places_are_those_in_the_file_before_a_crop(bench):
    target, _, good = scene(9, 128, 128)
    good[6] += 60 * spot(40, 90)
    np.save(bench.truth / "a.npy", target)
    np.save(bench.submission / "a.npy", good)
    flags = "--axes", "TYX", "--crop", Crop(T=2, Y=5, X=9), "--report", "--output", bench.output
    assert bench.score(*flags).code == 0
    page = (bench.output / "report.html").read_text("utf-8")
    assert first_spot(page) == ("Brighter", 40, 90)
    assert "<bdi>a (frame 6)</bdi>, y" in page


def test_stripes_are_not_averaged_away():
    target, prediction = images(1400, 1400, noise=1)
    page = page_of([target], [prediction + np.resize([10, -10], (1400, 1))])
    red, _, blue = overview(page, "Error").transpose(2, 0, 1)
    assert np.all(red[::2].mean(axis=1) > blue[::2].mean(axis=1) + 50)
    assert np.all(blue[1::2].mean(axis=1) > red[1::2].mean(axis=1) + 50)


def test_a_large_plane_is_shown_whole_and_its_worst_tiles_fill_the_room(monkeypatch):
    monkeypatch.setattr(viewer, "_PAGE_BYTES", 1_500_000)
    target, prediction = images(1024, 1024)
    prediction[:200] = 0
    page = page_of([target], [prediction])
    error = overview(page, "Error")[..., 0]
    assert error[: len(error) // 6].mean() < WHITE - 100 < WHITE - 30 < error[-100:].mean()
    tops = re.findall(r'data-top="(\d+)"', figure(page, "Target"))
    assert tops[:4] == ["0"] * 4
    assert len(tops) < 16
    assert 'data-landing="128 ' in page
    assert len(page) < 1_500_000


def test_tiles_hold_the_true_pixels():
    target = np.random.default_rng(0).integers(0, 2, (500, 450)).astype(np.uint8)
    page = page_of([target], [target + 0.01 * images(500, 450)[1] / 1000])
    whole = np.full(target.shape, np.nan)
    tiles = re.findall(r'top="(\d+)" data-left="(\d+)".*?base64,(.*?)"', figure(page, "Target"))
    for top, left, url in tiles:
        whole[int(top) : int(top) + 256, int(left) : int(left) + 256] = decoded(url)[..., 0]
    assert np.array_equal(np.rint(whole / 255), target)


def test_a_prediction_on_another_scale_is_drawn_on_its_own():
    page = page_of([TARGET], [GOOD / 1000])
    assert overview(page, "Prediction").std() > 20
    assert "after the best gain and offset" in figure(page, "Error")


def test_all_cases_are_listed_and_the_worst_is_shown_first():
    target, noise = images(16, 16)[0], np.random.default_rng(0).normal(size=(16, 16))
    sizes = 1 + (np.arange(200) + 62) % 200 / 10
    page = page_of([target] * 200, [target + size * noise for size in sizes])
    assert re.findall(r'class="link"><bdi>(c\d+)<', page) == [f"c{i}" for i in np.argsort(-sizes)]
    assert re.search("<option.*?>(.*?)<", page)[1] == "Worst case: c137"


def test_a_long_course_keeps_its_worst_frame():
    target = np.resize([0.0, 100], (2500, 2, 2))
    errors = np.where(np.arange(2500) == 1234, 10, 1)[:, None, None]
    page = page_of([target], [target + errors], axes="TYX", metrics=("psnr", "mae"))
    course = json.loads(re.search('application/json">(.*?)<', page)[1])["courses"]["0"]
    assert course["axis"] == "frame (worst of 3 frames)"
    assert [line[0][411] for line in course["lines"]] == [20, 10]


def test_the_page_of_check_shows_the_warnings_and_an_erased_feature():
    noisy = NOISY + 40 * spot(70, 30)
    sent = submission(targets([noisy, NOISY]), [GOOD, GOOD / 1000])
    page = check_report_html(sent, warnings(sent, Workers()), Workers(), HOSTILE)
    assert first_spot(page) == ("Removed", 70, 30)
    assert "On another scale.</strong> In c1," in page
    assert overview(page, "Its autocorrelation").shape == (25, 25, 3)
    assert "<b onx" not in page
