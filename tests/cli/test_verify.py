import numpy as np
import pytest

from denoise_score import engine
from denoise_score.metrics import METRICS
from tests.helpers import run, save


def verify(bench, *flags):
    return run("verify", bench.submission, "--ground-truth", bench.truth, *flags)


@pytest.mark.reference
@pytest.mark.parametrize("is_multiscale", [False, True])
def test_the_engines_agree_on_every_metric_and_on_a_blank_plane(bench, is_multiscale):
    target, _ = bench.add(shape=(3, 176, 179) if is_multiscale else (3, 30, 33))
    shots = target + np.random.default_rng(0).integers(9, size=(2, *target.shape), dtype="u2")
    shots[:, 1] = 0
    save(bench.truth / "a.tif", shots)
    names = ",".join(name for name in METRICS if ("ms_ssim" in name) == is_multiscale)
    for rule in ("plane", "255"):
        done = verify(bench, "--metrics", names, "--axes", "RTYX", "--data-range", rule)
        assert (done.code, done.out.splitlines()[-1]) == (
            0,
            "The engines agree. Planes compared: 3.",
        )


def test_metrics_that_need_no_package_are_verified_without_the_extra(bench):
    bench.add()
    assert "The engines agree" in verify(bench, "--metrics", "mae,pearson").out


@pytest.mark.parametrize("factor", [1 + 1e-6, np.nan])
def test_a_fast_engine_that_is_a_little_wrong_fails(bench, monkeypatch, factor):
    bench.add()
    right, factors = engine.sums, iter([1, factor])
    monkeypatch.setattr(engine, "sums", lambda *a: (np.array(right(*a)) * next(factors)).tolist())
    done = verify(bench, "--metrics", "mae", "--workers", "1")
    assert (done.code, "the engines differ" in done.last_line) == (1, True)
    assert "agree" not in done.out
