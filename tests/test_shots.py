"""Challenges whose targets are repeated shots: the layouts, the intervals and the refusals."""

import json
import tracemalloc

import numpy as np
import pytest
import tifffile
from pytest import approx

import denoise_score as ds
from tests.cameras import NOISES, changed, denoise, expose, refusal, scene, trial
from tests.helpers import run, save
from tests.oracle import exact_from_shots
from tests.pitfalls import SHOT_METRICS

TRUTH = scene(128)


def exposed(count, noise=NOISES[0], seed=0, truth=TRUTH):
    """An input, and so many shots."""
    images = expose([truth] * (count + 1), noise, np.random.default_rng(seed))
    return images[0], images[1:]


def means(scores):
    return [scores["aggregates"][name]["mean"] for name in SHOT_METRICS]


@pytest.fixture
def field(bench):
    """One case with three shots, its input in noisy, and a blur of that as the submission."""
    noisy, shots = (it.astype(np.float32) for it in exposed(3))
    save(bench.truth / "a.tif", shots)
    save(bench.root / "noisy/a.tif", noisy)
    save(bench.submission / "a.tif", denoise(noisy))
    bench.rules('axes = "RYX"')
    return noisy, shots


def prepare(bench, *flags):
    return run("prepare", bench.truth, "--output", bench.root / "upload", *flags)


@pytest.mark.parametrize("axes", ["RCYX", "CRYX", "RYXC", "SRYX", "RSYX", "RTYX", "RZYX"])
def test_the_shots_may_lie_along_any_axis_with_a_crop_and_a_mask(bench, axes):
    y, shots = exposed(3, truth=np.array([TRUTH[:14, :15], TRUTH[50:64, 50:65]]))
    mask = np.random.default_rng(0).random((14, 15)) < 0.8
    shots[1][:, ~mask] = np.nan
    stored = np.moveaxis(shots, 1, -1) if axes == "RYXC" else shots.swapaxes(0, axes.index("R"))
    save(bench.truth / "a.npy", stored)
    save(bench.root / "mask.npy", mask)
    save(bench.submission / "a.npy", np.moveaxis(y, 0, -1) if axes == "RYXC" else y)
    is_volume, inner = "Z" in axes, np.s_[..., 2:-2, 1:-1]
    bench.rules(f'axes = "{axes}"\ncrop = {{Y = 2, X = 1}}\nvolumetric = {str(is_volume).lower()}')
    given = np.nan_to_num(shots)[inner], y[inner], "plane", is_volume, mask[inner]
    expected = approx([exact_from_shots(name, *given) for name in SHOT_METRICS], abs=1e-6)
    assert (
        means(json.loads(bench.score("--json", "--mask", bench.root / "mask.npy").out)) == expected
    )
    assert prepare(bench, "--mask", bench.root / "mask.npy").code == 0


def test_a_folder_of_frames_a_colour_file_and_a_list_are_shots_too(bench, field):
    noisy, shots = field
    expected = approx(means(bench.scores()), abs=1e-6)
    save(bench.truth / "a.tif", shots, photometric="rgb", planarconfig="separate")
    assert means(bench.scores()) == expected
    (bench.truth / "a.tif").unlink()
    for at, shot in enumerate(shots):
        save(bench.truth / f"a/shot_{at}.tif", shot)
    assert means(json.loads(bench.score("--json").out)) == expected
    result = ds.score(denoise(noisy), list(shots), axes="RYX")
    assert [it.mean for it in result.aggregates.values()] == expected
    assert result.rules.rank_by == ("u_si_psnr",)


def test_other_metrics_are_taken_against_the_mean(field):
    noisy, shots = field
    found = ds.score(noisy, shots, axes="RYX", metrics="mae").aggregates["mae"].mean
    assert found == approx(abs(noisy - shots.mean(0, float)).mean())


def test_a_pixel_that_one_shot_hides_does_not_count():
    y, shots = exposed(2, truth=TRUTH[:9, :9])
    hidden = np.random.default_rng(0).random(shots.shape) < 0.2
    expected = exact_from_shots("u_psnr", shots, y, mask=~hidden.any(0))
    assert ds.u_psnr(np.ma.array(shots, mask=hidden), y) == approx(expected)


def test_targets_without_shots_are_refused(bench):
    bench.add(shape=(24, 32))
    assert "too few shots" in bench.refusal("--axes", "RYX", code=4).last_line
    assert "along an R axis" in bench.refusal("--metrics", "u_psnr", code=4).last_line


def test_memory_does_not_grow_with_the_shots(bench):
    noisy, shots = exposed(48, truth=np.tile(TRUTH, (2, 2)))
    save(bench.submission / "a.tif", denoise(noisy))
    peaks = []
    for count in (6, 6, 48):  # the first run imports
        save(bench.truth / "a.tif", shots[:count])
        tracemalloc.start()
        ds.score(bench.submission, bench.truth, axes="RYX", workers=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < shots[6:].nbytes / 8


def test_intervals_are_shown_everywhere_but_on_the_server(bench, field):
    public = bench.scores()
    done = bench.score("--json", "--report", "--output", bench.output)
    found = json.loads(done.out)["intervals"]["u_psnr"]
    assert found["low"] < public["aggregates"]["u_psnr"]["mean"] < found["high"] < found["low"] + 1
    assert (found["at_floor"], found["shots_needed"]) == (0, None)
    assert json.loads((bench.output / "metrics.json").read_text()) == public
    assert "intervals" not in public
    assert f"{found['low']:.2f}" in (bench.output / "report.html").read_text()
    assert f"{found['high']:.2f}" in bench.score().out


@pytest.mark.parametrize("noise", NOISES)
def test_the_score_is_unbiased_and_its_interval_is_honest(noise):
    random = np.random.default_rng(0)
    found = np.array([trial(TRUTH, noise, 2 + at % 2, random) for at in range(24)])
    errors, covered, widths = found.reshape(-1, 3).T
    assert abs(errors.mean()) < errors.std() * 3 / 24**0.5
    assert covered.mean() > 0.87
    assert 3 < widths.mean() / errors.std() < 8


def test_a_score_at_the_floor_says_how_many_shots_would_resolve_it():
    y = TRUTH + np.random.default_rng(1).normal(0, 0.3, TRUTH.shape)
    needed = ds.score(y, exposed(2)[1], axes="RYX").intervals["u_psnr"].shots_needed
    assert 4 < needed < 30
    assert not ds.score(y, exposed(3 * needed)[1], axes="RYX").intervals["u_psnr"].shots_needed
    shots = exposed(2)[1]
    result = ds.score(shots.mean(0), shots, axes="RYX")
    assert result.intervals["u_psnr"][1:3] == (100, 1)
    assert result.hints[0].title == "at the floor"
    assert "shots would resolve" in result.notes[0]


def test_the_audit_finds_an_entry_that_mixes_in_the_shots(bench, field):
    noisy, shots = field
    save(bench.root / "entries/honest/a.tif", denoise(noisy))
    save(bench.root / "entries/cheat/a.tif", 0.4 * denoise(noisy) + 0.6 * shots.mean(0))
    done = run(
        "rank", bench.root / "entries", "--ground-truth", bench.truth, "--output", bench.output
    )
    assert done.code == 0
    assert "cheat: at the floor" in done.err + done.out
    assert "honest: at the floor" not in done.err + done.out


RESAVED = {
    "as it is": lambda it: it,
    "in 8 bits": lambda it: (it * 0.7).clip(0, 60).astype(np.uint8),
    "from 0 to 1": lambda it: ((it - it.min()) / np.ptp(it)).astype(np.float32),
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
@pytest.mark.parametrize(("count", "first", "second"), [(2, 0, 1), (6, 1, 4)])
def test_a_repeat_is_refused_at_any_position(count, first, second, resave):
    noisy, shots = exposed(count)
    found = refusal(shots, denoise(noisy), baseline=resave(shots[second]))
    assert f"the input and shot {second} " in found
    shots[second] = resave(shots[first])
    assert f"shots {first} and {second} " in refusal(shots, denoise(noisy))


@pytest.mark.parametrize("noise", [*NOISES, "flicker", "low counts", "saturated"])
@pytest.mark.parametrize("count", [2, 5])
def test_honest_shots_pass_but_not_with_a_repeat(noise, count):
    noisy, shots = exposed(count, noise)
    assert refusal(shots, denoise(noisy), baseline=noisy) == ""
    if noise != "saturated":  # of which hardly a pixel is noisy
        assert "repeated shot" in refusal(shots[[*range(count), 0]], denoise(noisy))


def test_a_noise_free_plane_and_a_blank_one_are_no_repeats():
    noisy, shots = exposed(3, truth=np.array([TRUTH] * 3))
    shots[:, 1], shots[:, 2] = TRUTH, 7
    found = ds.score(denoise(noisy), shots, axes="RCYX", data_range=100).intervals
    assert all(0 < it.high - it.low < 1 for it in found.values())
    assert "repeated shot" in refusal(shots[:, 1], denoise(noisy[1]))


@pytest.mark.parametrize("change", ["moves", "fades", "lives"])
@pytest.mark.parametrize("count", [2, 6])
def test_a_sample_that_changes_is_refused(count, change):
    truths = changed([scene(256)] * (count + 1), change)
    noisy, *shots = expose(truths, NOISES[0], np.random.default_rng(0))
    assert f"the sample {change.replace('lives', '')}" in refusal(shots, denoise(noisy))


@pytest.mark.parametrize("side", [2, 5, 16, 32])
def test_small_planes_are_not_refused_by_chance(side):
    noisy, shots = exposed(2, "row", truth=np.array([TRUTH[:side, :side]] * 40))
    assert refusal(shots, denoise(noisy), axes="RSYX", workers=1) == ""


def test_a_clear_change_that_hardly_moves_the_score_passes():
    noisy, shots = exposed(2, truth=np.tile(TRUTH, (4, 4)))
    assert refusal([shots[0], shots[1] * 0.98], denoise(noisy)) == ""


@pytest.mark.data
@pytest.mark.parametrize("count", [2, 3, 19])
def test_real_shots_pass_unless_they_are_moved_or_bleached(data, count):
    frames = tifffile.imread(data / "repeats/eb3.tif")
    y, shots = denoise(frames[0]), frames[1 : count + 1]
    assert refusal(shots, y, baseline=frames[0]) == ""
    steps = np.linspace(0, 2, count).round().astype(int)
    assert "moves" in refusal([np.roll(*it, 1) for it in zip(shots, steps, strict=True)], y)
    assert "fades" in refusal(changed(shots, "fades"), y)


def test_prepare_refuses_what_score_does_and_the_server_says_nothing(bench, field):
    noisy, shots = field
    for cause, bad in (
        ("repeated shot", shots[[0, 1, 0]]),
        ("shots drift or bleach", changed(shots, "moves")),
        ("a shot is the input", np.array([*shots, noisy])),
    ):
        save(bench.truth / "a.tif", bad)
        refused = [prepare(bench, "--inputs", bench.root / "noisy")]
        refused += [bench.score("--baseline", bench.root / "noisy")]
        refused += [] if "input" in cause else [prepare(bench)]
        assert all((it.code, cause in it.last_line) == (4, True) for it in refused)
        assert bench.evaluate().err == ""
    assert not list(bench.root.glob("upload/*"))


def test_rank_refuses_unfit_shots(bench, field):
    save(bench.truth / "a.tif", field[1][[0, 1, 0]])
    places = "--ground-truth", bench.truth, "--output", bench.output
    done = run("rank", bench.submission, bench.root / "noisy", *places)
    assert (done.code, "repeated shot" in done.last_line) == (4, True)


def test_the_kits_rules_fit_numbered_inputs_that_have_no_shots(bench):
    for at in (1, 2):
        noisy, shots = (it.astype(np.float32) for it in exposed(2, seed=at))
        save(bench.truth / f"field_{at}.tif", shots)
        save(bench.root / f"noisy/field_{at}.tif", noisy)
        save(bench.submission / f"field_{at}.tif", denoise(noisy))
    assert prepare(bench, "--inputs", bench.root / "noisy", "--files", "--axes", "RYX").code == 0
    kit = bench.root / "upload/starter_kit"
    assert "no clean targets" in (kit / "README.md").read_text()
    checked = ds.check(bench.submission, bench.root / "noisy", config=kit / "challenge.toml")
    assert checked.files == 2


@pytest.mark.reference
def test_a_batch_of_shots_in_a_validation_loop():
    import torch

    from denoise_score.torch import DenoiseScore

    y, shots = exposed(3, truth=np.array([TRUTH[:9, :9], TRUTH[9:18, :9]]))
    mask = np.tri(9) > 0
    batch = y[:, None], shots.swapaxes(0, 1)[:, :, None], mask
    expected = exact_from_shots("u_si_psnr", shots, y, mask=mask)
    for metric in (DenoiseScore("u_si_psnr"), DenoiseScore(axes="RCYX")):
        assert metric(*map(torch.tensor, batch)).item() == approx(expected)
