import json
import tarfile

import numpy as np
import pytest
from PIL import Image

import denoise_score as ds
from denoise_score.api.score import score_arrays
from denoise_score.inputs.challenge import open_challenge
from denoise_score.metrics import METRICS
from denoise_score.metrics.metric import Metric
from tests.helpers import images, run, save

MASK = np.random.default_rng(1).random((2, 24, 32)) < 0.5


@pytest.fixture(autouse=True)
def error_in_mask(monkeypatch):
    """A metric that shows which mask it was given."""
    roles = ("target", "prediction", "mask")

    def measure(planes):
        return list(planes.each(lambda x, y, on: abs(x - y.astype(float))[on != 0].mean(), roles))

    monkeypatch.setitem(METRICS, "inside", Metric("inside", "", "", measure, measure, roles))


def expected(x, y, mask):
    errors = np.ma.array(abs(x - y.astype(float)), mask=~np.broadcast_to(mask, x.shape))
    return pytest.approx(errors.mean(axis=(-2, -1)).mean())


def inside(bench, **rules):
    result = ds.score(bench.submission, bench.truth, metrics="inside", **rules)
    assert str(bench.root) not in result.signature
    assert "|mask:true" in result.signature
    return [case.means[0] for case in result.cases]


@pytest.mark.parametrize("wrapper", ["", "wrapper/"])
def test_masks_pair_by_name_and_are_no_dataset(bench, wrapper):
    x, y = bench.add(f"{wrapper}one/a.tif")
    bench.add(f"{wrapper}two/a.tif")
    save(bench.truth / f"{wrapper}Masks/one/a.npy", MASK * -0.5)
    (bench.truth / f"{wrapper}Masks/two").mkdir()
    picture = Image.fromarray(MASK[1]).convert("RGB")
    picture.save(bench.truth / f"{wrapper}Masks/two/a.png")
    bench.rules('mask = "masks"')
    assert inside(bench) == [expected(x, y, MASK), expected(x, y, MASK[1])]


def test_a_keyword_takes_any_path_or_an_array(bench, monkeypatch):
    x, y = bench.add()
    save(bench.truth / "masks/a.npy", MASK)
    save(bench.root / "other/a.npy", ~MASK)
    assert inside(bench, mask=bench.truth / "masks") == [expected(x, y, MASK)]
    bench.rules('mask = "masks"')
    monkeypatch.chdir(bench.root)
    for mask in ("other", "other/a.npy", ~MASK):
        assert inside(bench, mask=mask) == [expected(x, y, ~MASK)]


@pytest.mark.parametrize("mask", [MASK, MASK[0], MASK[0, 2:-2]])
def test_a_mask_is_cropped_with_its_target(bench, mask):
    x, y = bench.add()
    kept = (MASK if mask is MASK else MASK[:1])[:, 2:-2]
    assert inside(bench, mask=mask, crop="Y=2") == [expected(x[:, 2:-2], y[:, 2:-2], kept)]


@pytest.mark.parametrize(
    ("name", "mask", "said"),
    [("c.npy", MASK, "b: missing mask"), ("b.npy", MASK[:, 1:], "masks/b.npy: wrong shape")],
)
def test_a_mask_that_is_missing_or_does_not_fit(bench, name, mask, said):
    bench.add("a.tif")
    bench.add("b.tif")
    save(bench.truth / "masks/a.npy", MASK)
    save(bench.truth / "masks" / name, mask)
    assert said in bench.refusal("--mask", "masks", code=4).err


def test_a_metric_with_no_masked_form_is_refused_if_it_was_named(bench):
    bench.add(shape=(161, 161))
    save(bench.truth / "masks/a.npy", np.ones((161, 161)))
    line = bench.refusal("--mask", "masks", "--metrics", "ms_ssim", code=4).last_line
    assert "ms_ssim cannot be taken over a mask" in line


def test_check_needs_no_masks(bench):
    bench.add()
    bench.rules('mask = "masks"')
    assert run("check", bench.submission, "--like", bench.truth).code == 0


@pytest.mark.parametrize("rule", ["masks", "../elsewhere", "../elsewhere/a.mhd"])
def test_prepare_packs_the_masks(bench, rule):
    x, y = bench.add("wrapper/a.tif")
    save(bench.truth / rule.removesuffix("/a.mhd") / "a.mhd", MASK.astype(np.uint8))
    bench.rules(f'metrics = ["inside"]\nmask = "{rule}"')
    assert run("prepare", bench.truth, "--output", bench.output).code == 0
    with tarfile.open(bench.output / "ground_truth.tar.gz") as archive:
        assert b"elsewhere" not in archive.extractfile("challenge.toml").read()
        archive.extractall(bench.root / "unpacked", filter="data")
    here = json.loads(bench.score("--json").out)
    bench.truth = bench.root / "unpacked"
    assert json.loads(bench.score("--json").out) == here
    assert here["aggregates"]["inside"]["mean"] == expected(x, y, MASK)


def test_no_mask_is_read_as_a_prediction(bench):
    save(bench.truth / "a.tif", images(2, 24, 32)[0])
    mask = save(bench.submission / "masks/a.npy", MASK)
    flags = "--mask", mask.parent, "--metrics", "inside"
    assert "missing case" in bench.score(*flags).last_line
    (bench.submission / "a.npy").symlink_to(mask)
    assert "path leaves the submission" in bench.score(*flags).err
    bench.submission = mask.parent
    assert "path leaves the submission" in bench.score(*flags).err


def test_nan_outside_the_mask_is_allowed_in_a_target_but_not_in_a_submitted_file(bench):
    x, y = bench.add()
    save(bench.truth / "a.tif", np.where(MASK, x, np.nan))
    assert inside(bench, mask=MASK) == [expected(x, y, MASK)]
    save(bench.submission / "a.tif", np.where(MASK, y, np.nan))
    with pytest.raises(ds.SubmissionError, match="holds NaN"):
        inside(bench, mask=MASK)


def test_masked_arrays_keep_their_masks():
    x, y = images(2, 24, 32)
    ours, theirs = np.ma.array(x, mask=~MASK), np.ma.masked_invalid(np.where(MASK[0], y, np.nan))

    def found(*arrays, **options):
        return score_arrays("inside", *arrays, "fast", 1, **options)

    assert found(ours, y) == found(list(ours), y) == expected(x, y, MASK)
    assert found(x, theirs) == found(x, y, mask=MASK[0]) == expected(x, y, MASK[0])
    assert found(ours, theirs, mask=x > 300) == expected(x, y, MASK & MASK[0] & (x > 300))
    last = [np.moveaxis(it, 0, -1) for it in (ours, y)]
    assert found(*last, axes="YXC") == expected(x, y, MASK)


def test_an_array_that_masks_nothing_is_a_plain_one():
    x, y = images(161, 161)
    assert ds.ms_ssim(np.ma.array(x, mask=False), y) == ds.ms_ssim(x, y)


def test_only_the_chosen_datasets_need_masks(bench):
    bench.add("one/a.tif")
    bench.add("two/b.tif")
    save(bench.truth / "masks/a.npy", MASK)
    bench.rules('metrics = ["inside"]\nmask = "masks"')
    stored = open_challenge(bench.truth, datasets=["one"]).targets.stored_files()
    assert sorted(stored) == ["masks/a.npy", "one/a.tif"]


def test_a_rectangle_scores_as_a_crop_does_but_for_ms_ssim(bench):
    bench.add(shape=(170, 170))
    save(bench.truth / "masks/a_mask.npy", np.pad(np.ones((166, 164)), [(2, 2), (3, 3)]))
    masked = ds.score(bench.submission, bench.truth, mask="masks")
    (bench.truth / "masks/a_mask.npy").unlink()
    cropped = ds.score(bench.submission, bench.truth, crop="Y=2,X=3")
    assert masked.cases[0].means == pytest.approx(cropped.cases[0].means[:3], abs=1e-9)
    assert "MS-SSIM is left out: ms_ssim cannot be taken over a mask" in masked.notes[0]
