import csv

import numpy as np
import pandas
import pytest
import tifffile
from scipy.ndimage import gaussian_filter, median_filter

import denoise_score
from benchmarks import audit as simulated
from denoise_score.entries.audit.sketches import SKETCH, sketch, sketched_planes
from denoise_score.inputs.challenge import open_challenge
from tests.contest import rank_scores, written
from tests.helpers import images, run, save

SHAPE = 3, 64, 80


def blur(stack, sigma):
    return gaussian_filter(stack, sigma, axes=(1, 2))


def plant(root, pairs):
    """Honest entries and tricks, from each case's target and noisy input."""
    random = np.random.default_rng(0)
    for case, (x, noisy) in enumerate(pairs):
        y, weak = blur(noisy, 1), blur(noisy, 0.55)
        error, grid = np.std(y - x), np.zeros(x.shape)
        grid[:, ::16, ::16] = random.normal(0, error, grid[:, ::16, ::16].shape)
        one_plane = blur(noisy, 1.5)
        one_plane[-1] = x[-1] if case == 4 else one_plane[-1]
        made = {
            "blur": y,
            "median": median_filter(noisy, 3, axes=(1, 2)),
            "noisy": noisy,
            "copy_rescaled": y * 1e-200 * random.uniform(1, 2, (len(y), 1, 1)),
            "copy_inverted": np.float32(y.max() - y),
            "copy_8_bits": np.uint8(255 * (y - y.min()) / np.ptp(y)),
            "copy_noise": y + random.normal(0, 0.15 * error, x.shape),
            "copy_grid": y + grid,
            "leak_case": 2.0 * x + 5 if case == 2 else weak,
            "leak_disguised": x + random.normal(0, error / 8, x.shape)
            if case == 5
            else blur(noisy, 2),
            "leak_plane": one_plane,
        }
        save(root / f"truth/secret{case}.tif", x)
        for name, image in made.items():
            save(root / "entries" / name / f"secret{case}.tif", image)
    return "rank", root / "entries", "--ground-truth", root / "truth", "--output", root / "board"


def grave(folder):
    rows = csv.DictReader((folder / "audit.csv").read_text(encoding="utf-8").splitlines())
    return {(it["entry"], it["kind"]): it for it in rows if it["kind"] != "hint"}


LEAKS = {
    ("leak_case", "at the cap"),
    ("leak_plane", "at the cap"),
    ("leak_disguised", "far above the others"),
}
COPIES = {(f"copy_{it}", "copy") for it in ("rescaled", "inverted", "8_bits", "noise", "grid")}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    root = tmp_path_factory.mktemp("audit")
    pairs = (images(*SHAPE, seed=case, noise=80) for case in range(8))
    arguments = plant(root, ((x, noisy.astype(float)) for x, noisy in pairs))
    return root, arguments, run(*arguments)


def test_each_trick_is_flagged_and_no_honest_entry(planted):
    root, _, done = planted
    found = grave(root / "board")
    assert set(found) - {("leak_plane", "far above the others")} == LEAKS | COPIES
    assert {found[it]["subject"] for it in COPIES} == {"blur"}
    assert "(secret2)" in found["leak_case", "at the cap"]["detail"]
    assert "(plane 2 of secret4)" in found["leak_plane", "at the cap"]["detail"]
    assert "audit: copy_inverted: hint: inverted" in done.err
    assert "audit: leak_case: at the cap" in done.err


def test_it_is_private_and_is_remembered(planted):
    root, arguments, done = planted
    files = written(root / "board")
    for word in (b"secret", b"audit", b"hint", b"at the cap", b"same pixels"):
        assert {name for name in files if word in files[name]} <= {"audit.csv", "scores.csv"}
        assert word.decode() not in done.out
    assert "scored now: 0" in run(*arguments).err
    assert written(root / "board") == files
    assert rank_scores(root / "board/scores.csv", root / "board")
    assert written(root / "board") == files


def test_a_team_may_send_the_same_twice(planted):
    root = planted[0]
    roster = pandas.DataFrame({"entry": ["blur", "copy_noise"], "team": "A"})
    paths = [root / "entries" / name for name in (*roster.entry, "median")]
    assert "copy" in {it.kind for it in denoise_score.rank(paths, root / "truth").audit}
    found = denoise_score.rank(paths, root / "truth", roster=roster)
    assert "copy" not in {it.kind for it in found.audit}


def test_scores_alone_show_leaks_and_plain_copies(planted):
    rank_scores(planted[0] / "board/scores.csv", planted[0] / "scores")
    found = set(grave(planted[0] / "scores"))
    plain = {("copy_rescaled", "copy"), ("copy_inverted", "copy")}
    assert found >= LEAKS - {("leak_plane", "at the cap")} | plain
    assert not {entry for entry, _ in found} & {"blur", "median", "noisy"}


@pytest.mark.parametrize(("column", "leak"), [("ssim", 0.999), ("mae", 0.01), ("value", 0.99)])
def test_a_leak_shows_in_other_columns(column, leak):
    values = np.random.default_rng(0).normal(0.7, 0.01, (4, 12))
    values[2, 5] = leak
    rows = [(str(entry), case, it) for (entry, case), it in np.ndenumerate(values)]
    found = denoise_score.rank(pandas.DataFrame(rows, columns=["entry", "case", column])).audit
    assert [it[:2] for it in found] == [("2", "far above the others")]


def test_sketches_measure_the_distance_within_the_mask_alone():
    x, y = images(128, 160)
    other = images(128, 160, noise=5)[1] + np.random.default_rng(1).normal(0, 9, x.shape)
    mask = np.indices(x.shape)[1] < 100
    other[~mask] = 1e6
    ours, theirs = (
        np.frombuffer(sketch(x, it, mask, np.random.default_rng(0)), SKETCH)[0] for it in (y, other)
    )
    r = np.corrcoef([x[mask], y[mask], other[mask]])
    assert ours["error"] == pytest.approx(1 - r[0, 1] ** 2)
    squares = np.sum((ours["sums"] - theirs["sums"]) ** 2, axis=1)
    assert squares == pytest.approx([2 * (1 - r[1, 2])] * 3, rel=0.4)


def test_the_compared_planes_follow_from_the_secret(tmp_path):
    cases = open_challenge(
        save(tmp_path / "a.tif", images(640, 12, 12)[0]), None, {"axes": "TYX"}
    ).cases
    first, second = ({plane for _, plane in sketched_planes(cases, it)} for it in "ab")
    assert len(first) == 64
    assert len(first & second) < 20


def test_false_alarms_are_rare_and_leaks_are_found():
    assert simulated.leak_rate(10, 12, 0.5, 0, 100) <= 2
    assert simulated.leak_rate(10, 12, 0.5, 8, 50) >= 95
    assert simulated.alike_by_chance(30, 12, 1, 20) == 0


@pytest.mark.data
@pytest.mark.parametrize("name", ["w2s", "hagen", "nuclei16"])
def test_no_real_entry_is_flagged(data, name):
    found = denoise_score.rank(data / "real" / name, data / "real" / name / "target")
    assert {it.kind for it in found.audit} <= {"hint"}


@pytest.mark.data
def test_tricks_on_real_images(data, tmp_path):
    def read(folder):
        paths = sorted((data / "real/w2s" / folder).iterdir())
        return [tifffile.imread(it)[None, :256, :256].astype(float) for it in paths[:8]]

    # The targets are put on their inputs' scale, so that the tricks' noise is as meant.
    pairs = zip(read("target"), read("noisy"), strict=True)
    fitted = [(x, np.polyval(np.polyfit(x.ravel(), y.ravel(), 1), x), y) for x, y in pairs]
    assert run(*plant(tmp_path, [it[1:] for it in fitted])).code == 0
    assert set(grave(tmp_path / "board")) == LEAKS | COPIES
