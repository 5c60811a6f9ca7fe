import json

import numpy as np
import pytest
from pytest import approx

import denoise_score as ds
from denoise_score.metrics import METRICS
from tests.helpers import call, images, run, save


def test_samples_are_cases_and_channels_have_results(bench):
    target = np.broadcast_to(images(20, 20)[0] % 2 * 1000, (4, 3, 20, 20))
    save(bench.truth / "a.tif", target)
    save(
        bench.submission / "a.tif",
        (target + np.array([1, 10, 100])[:, None, None]).reshape(12, 20, 20),
    )
    scores = bench.scores("--axes", "SCYX", "--metrics", "psnr", "--publish-cases")
    assert scores["counts"] == {"cases": 4, "planes": 12}
    assert {c: it["psnr"]["mean"] for c, it in scores["channels"].items()} == {
        "0": 60,
        "1": 40,
        "2": 20,
    }
    assert scores["cases"][3] == {"dataset": "", "case": "a[3]", "psnr": 40}


def test_axes_in_any_order_group_the_same_planes():
    x, y = images(2, 8, 3, 2, 20, 24)  # T Z C S
    moved = [side.transpose(3, 2, 0, 1, 4, 5) for side in (x, y)]
    for metric in ("ssim", "st_snr", "micro_ssim"):
        assert call(metric, x, y, axes="TZCSYX", volumetric=True) == approx(
            call(metric, *moved, axes="SCTZYX", volumetric=True), abs=1e-12
        )


def test_each_volume_is_scored_by_itself():
    x, y = images(8, 2, 20, 24)
    apart = [ds.ssim(x[:, c], y[:, c], volumetric=True) for c in range(2)]
    assert ds.ssim(x, y, axes="ZCYX", volumetric=True) == approx(np.mean(apart))


def test_ms_ssim_of_a_volume_is_the_mean_over_planes_with_its_range():
    x, y = images(2, 176, 176)
    assert ds.ms_ssim(x, y, volumetric=True) == ds.ms_ssim(x, y, data_range=float(np.ptp(x)))


def test_micro_ssim_fits_one_gain_for_each_dataset_and_channel(bench):
    target = images(2, 2, 30, 30)[0]
    gains = {"one/a": [1, 50], "one/b": [1, 50], "two/c": [0.01, 1], "two/d": [0.02, 1]}
    for name, gain in gains.items():
        save(bench.truth / f"{name}.tif", target)
        save(bench.submission / f"{name}.tif", target * np.array(gain)[:, None, None])
    table = ds.score(bench.submission, bench.truth, metrics="micro_ssim", axes="TCYX").table
    is_inconsistent = (table.dataset == "two") & (table.plane % 2 == 0)
    assert table.micro_ssim[~is_inconsistent].to_numpy() == approx(1)
    assert table.micro_ssim[is_inconsistent].max() < 0.99


def test_a_channel_that_is_constant_throughout_has_no_result(bench):
    target, _ = bench.add()
    target[1] = 0
    save(bench.truth / "a.tif", target)
    assert bench.scores("--axes", "CYX")["channels"]["1"] == {}
    assert bench.score("--axes", "CYX", "--report", "--output", bench.output).code == 0


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric_works_in_every_interface(bench, metric):
    x, y = bench.add(shape=(2, 176, 176))
    if has_shots := "shots" in METRICS[metric].roles:
        x = np.random.default_rng(0).poisson(x, (3, *x.shape)).astype(np.uint16)
        save(bench.truth / "a.tif", x)
    expected = pytest.approx(getattr(ds, metric)(x, y), abs=5e-7, rel=0)
    bench.rules(f'metrics = ["{metric}"]\naxes = "{"R" * has_shots}TYX"')
    assert bench.scores()["aggregates"][metric]["mean"] == expected
    done = bench.score("--json", "--report", "--output", bench.output)
    assert json.loads(done.out)["aggregates"][metric]["mean"] == expected
    assert f"Distribution of {METRICS[metric].title}" in (bench.output / "report.html").read_text()
    save(bench.root / "worse/a.tif", images(2, 176, 176, noise=200)[1])
    assert (
        run("rank", bench.root, "--ground-truth", bench.truth, "--output", bench.output).code == 0
    )
    best, _ = json.loads((bench.output / "leaderboard.json").read_text())["entries"]
    assert (best["entry"], best[metric]) == ("sent", expected)
    assert metric in run("metrics").out
