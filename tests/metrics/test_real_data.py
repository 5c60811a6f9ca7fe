"""Outside images, against the reference packages' values and published ones."""

import csv

import numpy as np
import pytest
import SimpleITK
import tifffile
from pytest import approx

import denoise_score as ds
from denoise_score.images.formats import open_stack
from tests.helpers import rows, run

pytestmark = pytest.mark.data
ENGINES = pytest.mark.parametrize(
    "engine", ["fast", pytest.param("reference", marks=pytest.mark.reference)]
)


def mean_scores(prediction, target, **options):
    return {
        name: it.mean for name, it in ds.score(prediction, target, **options).aggregates.items()
    }


def pixels(path):
    stack = open_stack(path)
    return np.reshape([stack.plane(index) for index in range(stack.count)], stack.shape)


@ENGINES
def test_expected_scores(data, engine):
    for row in rows(data / "expected.tsv"):
        files = data / row.pop("prediction"), data / row.pop("target")
        expected = {name: float(value) for name, value in row.items() if value}
        found = mean_scores(*files, metrics=list(expected), engine=engine)
        assert found == approx(expected, abs=1e-6, rel=0), files


@ENGINES
@pytest.mark.parametrize("entry", ["noisy", "noise2noise"])
def test_published_w2s_psnr(data, entry, engine):
    w2s = data / "real/w2s"
    table = ds.score(
        w2s / entry, w2s / "target", metrics="psnr", data_range=255, engine=engine
    ).table
    published = {
        row["case"]: float(row[entry]) for row in rows(w2s / "published_psnr_range255.tsv")
    }
    assert dict(zip(table.case, table.psnr, strict=True)) == approx(published, abs=1e-6, rel=0)


@ENGINES
def test_wangs_einstein_values(data, engine):
    folder = data / "einstein"
    options = {"data_range": 255, "ssim_window": "gaussian", "metrics": "ssim", "engine": engine}
    for row in rows(folder / "published_ssim_gaussian_range255.tsv"):
        found = mean_scores(folder / f"{row['image']}.bmp", folder / "einstein.bmp", **options)
        assert f"{found['ssim']:.3f}" == row["ssim"]


@pytest.mark.reference
def test_micro_ssim_matches_its_package_on_single_planes(data):
    from microssim import micro_structural_similarity

    for row in rows(data / "expected.tsv"):
        if row["target"].startswith(("real/hagen", "real/w2s", "real/nuclei16")):
            x, y = (pixels(data / row[side]).astype(float) for side in ("target", "prediction"))
            assert ds.micro_ssim(x, y) == approx(micro_structural_similarity(x, y), abs=1e-4), row


@pytest.mark.reference
def test_verify_finds_the_engines_equal(data):
    done = run("verify", data / "real/hagen/denoised", "--ground-truth", data / "real/hagen/target")
    assert (done.code, "The engines agree" in done.out) == (0, True)


def test_every_format_sample_is_read_as_its_own_library_reads_it(data):
    paths = [path for path in (data / "formats").rglob("*.*") if "raw" not in path.suffix]
    assert len(paths) >= 25
    for path in paths:
        if path.suffix in (".mha", ".mhd"):
            image = SimpleITK.ReadImage(str(path))
            expected = SimpleITK.GetArrayFromImage(image)
            is_interleaved = image.GetNumberOfComponentsPerPixel() > 1
        else:
            with tifffile.TiffFile(path) as tiff:
                is_one_of_a_set = path.name.startswith(("multifile", "TSeries"))
                source = tiff.pages.first if is_one_of_a_set else tiff.series[0]
                expected, is_interleaved = source.asarray(), source.axes.endswith("S")
        expected = np.moveaxis(expected, -1, -3) if is_interleaved else expected
        assert np.array_equal(pixels(path), expected), path.name


@pytest.mark.parametrize(
    ("folder", "entry", "title"),
    [
        ("real/mdc24", "unit_scaled", "wrong scale or offset"),
        ("real/nuclei16", "denoised", "wrong scale or offset"),
        ("pitfalls/inverted", "prediction", "inverted"),
    ],
)
def test_real_mistakes_get_their_hint(data, folder, entry, title):
    done = run("score", data / folder / entry, "--ground-truth", data / folder / "target")
    assert f"hint: {title}." in done.err


def test_no_false_hint_on_any_real_pair(data):
    for row in rows(data / "expected.tsv"):
        if row["target"].startswith(("real/hagen", "real/w2s")):
            done = run("score", data / row["prediction"], "--ground-truth", data / row["target"])
            assert done.code == 0
            for title in ("shifted", "flipped", "frames or channels", "inverted"):
                assert f"hint: {title}" not in done.err, row


@pytest.mark.parametrize(
    ("metric", "order"),
    [("si_psnr", ["bm3d", "noise2noise", "noisy"]), ("psnr", ["noise2noise", "bm3d", "noisy"])],
)
def test_w2s_ranking(data, tmp_path, metric, order):
    w2s = data / "real/w2s"
    flags = "--ground-truth", w2s / "target", "--output", tmp_path, "--rank-by", metric
    assert run("rank", w2s, *flags).code == 0
    board = list(csv.DictReader((tmp_path / "leaderboard.csv").read_text().splitlines()))
    assert [row["entry"] for row in board] == order
    for row in board:
        own = [r for r in rows(data / "expected.tsv") if f"w2s/{row['entry']}/" in r["prediction"]]
        assert float(row[metric]) == approx(np.mean([float(r[metric]) for r in own]), abs=1e-6)
