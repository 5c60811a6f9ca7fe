"""The kernels on each width of register, and at the ends of a plane."""

import numpy as np
import pytest
from pytest import approx

import denoise_score as ds
from denoise_score import engine
from denoise_score.engine import exact, loader
from tests.helpers import call, images

X86 = pytest.mark.skipif(len(loader.CPU_FAMILIES) == 1, reason="needs x86-64")
V3 = ["avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe"]
V4 = ["avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"]


@X86
@pytest.mark.parametrize(
    ("features", "family", "lanes"),
    [([], "v2", 4), (V4, "v2", 4), (V3, "v3", 4), (V3 + V4[:1], "v3", 4), (V3 + V4, "v4", 8)],
)
def test_a_cpu_gets_only_code_that_it_can_run(features, family, lanes, monkeypatch):
    monkeypatch.setattr(loader.llvm, "get_host_cpu_features", lambda: dict.fromkeys(features, True))
    assert loader.host_family() == f"x86-64-{family}"
    assert loader.lanes_of(loader.host_family()) == lanes


def everything():
    scores = []
    for shape in [(11, 11), (18, 19), (29, 262), (20, 267), (177, 523), (470, 455)]:
        x, y = images(*shape)
        mask = np.indices(shape).sum(axis=0) < max(21, min(shape))
        names = ["si_psnr", "mae", "dice", "micro_ssim"]
        names += ["ms_ssim", "ri_ms_ssim"] * (min(shape) > 176)
        scores += [call(name, x, y, workers=2) for name in names]
        scores.append(ds.micro_ssim(x, y, mask=mask))
        for window in ("box", "gaussian"):
            scores += [ds.ssim(x, y, ssim_window=window, mask=it) for it in (None, mask)]
            scores += ds.ssim_map(x, y, ssim_window=window).compressed().tolist()
    for window in ("box", "gaussian"):
        scores.append(ds.ssim(*images(12, 21, 270), ssim_window=window, volumetric=True))
    return np.array(scores)


@pytest.mark.system
def test_four_and_eight_lanes_give_the_same_scores(monkeypatch):
    """LLVM splits eight lanes for a CPU without AVX-512, so this runs anywhere."""
    monkeypatch.delattr(exact, "_tile_ssim")  # or it could make up for a broken kernel
    family, usual = loader.host_family(), everything()
    other = {4: 8, 8: 4}[loader.lanes_of(family)]
    monkeypatch.setattr(loader, "lanes_of", lambda _: other)
    code = loader._engine.__wrapped__(family)
    monkeypatch.setattr(loader, "_engine", lambda _: code)
    monkeypatch.setattr(engine, "_loaded", loader.load(family))
    assert np.abs(everything() - usual).max() == approx(0, abs=1e-11)


@pytest.mark.parametrize("kind", ["f4", "f8"])
@pytest.mark.parametrize("size", [1, 7, 33, 200])
@pytest.mark.parametrize("value", [-9.5, 9.5, np.inf, -np.inf, np.nan, -np.nan])
def test_the_largest_magnitude_is_found_wherever_it_lies(kind, size, value):
    assert engine.compiled()
    for at in {0, size // 2, size - 1}:
        plane = np.linspace(-9, 9, size, dtype=kind)[None]
        plane[0, at] = value
        assert engine.largest_magnitude(plane) == approx(abs(value), nan_ok=True)


@pytest.mark.parametrize("has_kernels", [False, True])
def test_float32_may_hold_its_nearest_value_to_the_limit(has_kernels, monkeypatch):
    monkeypatch.setattr(engine, "_loaded", engine.compiled() if has_kernels else {})
    x, limit = np.eye(2), np.float32(1e30)  # which is a little over 1e30
    assert ds.mae(x, np.full((2, 2), limit)) == approx(1e30)
    with pytest.raises(ds.SubmissionError, match="huge values"):
        ds.mae(x, np.full((2, 2), np.nextafter(limit, np.float32(np.inf))))
