"""`score` and `check` on arrays, and what their results show."""

import html

import numpy as np
import pandas
import pytest
from pytest import approx

import denoise_score
from denoise_score import SetupError, SubmissionError, check, score
from tests.helpers import HOSTILE, images, save
from tests.oracle import exact

PAIRS = [images(24, 32), images(2, 40, 16, seed=1), images(9, 9, seed=2)]
TARGETS, PREDICTIONS = map(list, zip(*PAIRS, strict=True))


def mean_psnr(target, prediction):
    planes = (it.reshape(-1, *it.shape[-2:]) for it in (target, prediction))
    return np.mean([exact("psnr", x, y) for x, y in zip(*planes, strict=True)])


def test_lists_and_dictionaries_give_a_row_for_each_image():
    expected = [mean_psnr(*pair) for pair in PAIRS]
    table = score(PREDICTIONS, TARGETS).case_table
    assert (table["case"].tolist(), table["psnr"].tolist()) == (["0", "1", "2"], approx(expected))
    by_name = {"b": PREDICTIONS[1], "a": PREDICTIONS[0]}, {"a": TARGETS[0], "b": TARGETS[1]}
    assert score(*by_name).case_table["psnr"].tolist() == approx(expected[:2])


def test_arrays_against_files_keep_the_folders_rules_and_masks(bench):
    target, prediction = bench.add("one/a.tif", shape=(24, 32))
    bench.add("two/a.tif", seed=1)
    inside = np.zeros((24, 32), np.uint8)
    inside[4:, 8:] = 1
    save(bench.truth / "mask.tif", inside)
    bench.rules('mask = "mask.tif"\nmetrics = "psnr"')
    hidden = np.ma.masked_array(prediction, np.indices((24, 32))[0] >= 20)
    result = score({"a": hidden}, bench.truth, dataset="one")
    assert result.aggregates["psnr"].mean == approx(
        mean_psnr(target[4:20, 8:], hidden.data[4:20, 8:])
    )
    with pytest.raises(SubmissionError, match="one/a, two/a; found a"):
        score({"a": prediction}, bench.truth)


def test_a_mask_for_each_image():
    masks = [np.indices(it.shape[-2:])[1] < 8 for it in TARGETS]
    result = score(PREDICTIONS, TARGETS, mask=masks, metrics="psnr")
    expected = [mean_psnr(x[..., :8], y[..., :8]) for x, y in PAIRS]
    assert result.case_table["psnr"].tolist() == approx(expected)
    assert "mask:true" in result.signature


@pytest.mark.parametrize(
    ("error", "arguments", "options"),
    [
        (SubmissionError, (PREDICTIONS[:2], TARGETS), {}),
        (SubmissionError, (PREDICTIONS[0], TARGETS), {}),
        (SubmissionError, (PREDICTIONS[::-1], TARGETS), {}),
        (SetupError, ([], []), {}),
        (SetupError, ({}, {}), {}),
        (SetupError, ("folder", TARGETS), {}),
        (SetupError, (PREDICTIONS, TARGETS), {"subset": True}),
        (SetupError, (PREDICTIONS, TARGETS), {"baseline": PREDICTIONS[:1]}),
    ],
)
def test_arrays_that_do_not_match_are_refused(error, arguments, options):
    with pytest.raises(error):
        score(*arguments, **options)


def test_the_result_has_the_baseline_and_the_hints_and_a_notebook_shows_them():
    target, noisy = images(64, 64, noise=40)
    halfway = (target + noisy) / 2
    result = score(halfway, target, baseline=noisy, metrics="psnr,mae")
    assert result.gain == approx(
        {"psnr": 20 * np.log10(2), "mae": np.abs(noisy - target).mean() / 2}
    )
    assert (result.summary.loc["gain", "psnr"], result.hints) == (result.gain["psnr"], [])
    flipped = score({HOSTILE: halfway[::-1]}, {HOSTILE: target})
    assert [hint.title for hint in flipped.hints] == ["flipped or transposed"]
    page = flipped._repr_html_()
    assert ("<table" in page, html.escape(HOSTILE) in page, HOSTILE in page) == (True, True, False)


def test_the_table_of_planes_says_where_each_one_is(bench):
    target = images(5, 2, 3, 16, 16)[0]
    frame, channel, depth = np.indices((5, 2, 3, 1, 1))[:3]
    save(bench.truth / "a.tif", target)
    save(bench.submission / "a.tif", target + 100.0 * frame + 10 * channel + depth)
    flags = "--axes=TCZYX", "--crop=T=1", "--metrics=mae", "--output", bench.output / "entry"
    assert bench.score(*flags).code == 0
    table = pandas.read_csv(bench.output / "entry/planes.csv")
    assert list(table) == ["dataset", "case", "plane", "mae", "channel", "frame", "slice"]
    assert len(table) == 18
    assert (table["mae"] == 100 * table["frame"] + 10 * table["channel"] + table["slice"]).all()
    assert "frame" not in denoise_score.rank(bench.output).table


def test_check_on_arrays_and_on_files(bench):
    target, noisy = bench.add(shape=(64, 64))
    assert check(target, noisy).warnings == []
    assert "flipped" in check([target[::-1]], like=[noisy])._repr_html_()
    assert check(bench.truth, bench.submission, algorithm=False).files == 1
    with pytest.raises(SubmissionError, match="holds NaN"):
        check({"a": noisy * np.nan}, bench.submission)


def test_the_baseline_may_share_a_folder_with_both_other_sides(tmp_path):
    for name, (target, noisy) in zip("ab", PAIRS, strict=False):
        for role, image in (("gt", target), ("noisy", noisy), ("ours", (target + noisy) / 2)):
            save(tmp_path / f"{name}_{role}.tif", image)
    names = {"names": "{case}_ours", "target_names": "{case}_gt"}
    result = score(tmp_path, tmp_path, baseline=tmp_path, **names)
    assert result.gain["psnr"] == approx(20 * np.log10(2))
    assert "equal the targets" in score(PREDICTIONS, TARGETS, baseline=TARGETS).notes[-1]
