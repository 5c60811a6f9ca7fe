import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import denoise_score
from denoise_score.entries import cache
from tests.contest import Contest, rank_scores, written
from tests.helpers import HOSTILE, ROOT, images, run, save, zip_of


@pytest.fixture
def contest(tmp_path):
    contest = Contest(tmp_path)
    contest.enter("good", 10)
    contest.enter("poor", 40)
    return contest


def test_a_copy_ties_and_a_faulty_entry_is_listed_unranked(contest):
    zip_of(
        contest.entries / "copy.zip",
        {p.name: p.read_bytes() for p in contest.entries.glob("good/*")},
    )
    contest.enter("broken", 1)
    (contest.entries / "broken/secret3.tif").unlink()
    contest.rank()
    rows = contest.rows()
    assert list(rows[0])[:5] == ["rank", "entry", "psnr", "si_psnr", "ssim"]
    assert [(row["rank"], row["entry"]) for row in rows] == [
        ("1", "copy"),
        ("1", "good"),
        ("3", "poor"),
        ("", "broken"),
    ]
    assert "secret3: missing case" in rows[3]["reason"]
    files = written(contest.output)
    assert b"missing case" in files["leaderboard.html"]
    private = {name for name, content in files.items() if b"secret" in content}
    assert private == {"leaderboard.csv", "leaderboard.json", "scores.csv"}


def test_no_entry_is_lost_in_silence(contest):
    for name in ("good.zip", "good.zip.zip", "team.tar.gz"):
        zip_of(contest.entries / name, {})
    assert "not entries: team.tar.gz" in contest.rank().err
    assert [row["entry"] for row in contest.rows()] == ["good", "poor", "good.zip", "good.zip.zip"]


def test_with_no_ranked_entry_it_fails_and_earlier_results_stay(contest):
    contest.rank()
    before = written(contest.output)
    for path in contest.entries.glob("*/secret0.tif"):
        path.unlink()
    done = run(*contest.arguments())
    assert (done.code, written(contest.output)) == (3, before)
    assert "poor: not ranked: secret0: missing case" in done.err


def test_an_entry_that_links_to_the_targets_is_not_ranked(contest):
    (contest.entries / "cheat").symlink_to(contest.truth)
    contest.rank()
    assert "path leaves the submission" in contest.rows()[2]["reason"]


def test_hostile_entry_names_stay_text(contest):
    contest.enter(HOSTILE, 5)
    (contest.entries / "@<script>").mkdir()
    contest.rank()
    assert [contest.rows()[at]["entry"] for at in (0, 3)] == [f"'{HOSTILE}", "'@<script>"]
    page = contest.files()["leaderboard.html"].decode()
    assert (page.count("<script"), "<b onx" in page) == (1, False)


def test_only_what_is_new_is_scored(contest):
    contest.rank()
    contest.enter("new", 20)
    assert "scored now: 1, remembered: 2" in contest.rank().err
    contest.rank(output=contest.output / "afresh")
    assert contest.files() == contest.files(contest.output / "afresh")
    assert "scored now: 0" in contest.rank("--method", "median", "--rank-by", "ssim").err
    assert "scored now: 3" in contest.rank("--data-range", "255").err


@pytest.mark.parametrize(("changed", "scored"), [("entries/good", 1), ("truth", 2)])
def test_a_changed_file_is_never_served_stale(contest, monkeypatch, changed, scored):
    monkeypatch.setattr(cache, "_SETTLED_NANOSECONDS", 0)
    contest.rank()
    path = contest.truth.parent / changed / "secret0.tif"
    before, content = path.stat(), bytearray(path.read_bytes())
    content[-2] ^= 64
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert f"scored now: {scored}" in contest.rank().err


def test_untouched_entries_are_not_read_again(contest, monkeypatch):
    monkeypatch.setattr(cache, "_SETTLED_NANOSECONDS", 0)
    contest.rank()
    monkeypatch.delattr(cache, "_content")
    assert "remembered: 2" in contest.rank().err


def test_several_paths_are_one_entry_each(contest, tmp_path):
    other = shutil.copytree(contest.entries / "poor", tmp_path / "late/good")
    zipped = zip_of(tmp_path / "z.zip", {p.name: p.read_bytes() for p in other.iterdir()})
    flags = contest.arguments()[2:]
    assert run("rank", contest.entries / "good", other, zipped, contest.truth, *flags).code == 0
    assert [row["entry"] for row in contest.rows()] == ["entries/good", "late/good", "z"]
    assert "no such entry" in run("rank", other, tmp_path / "typo", *flags).last_line


@pytest.mark.parametrize(
    "flags",
    [[], ["entries"], ["entries", "--scores", "a"], ["--scores", "a", "--ground-truth", "b"]],
)
def test_it_wants_entries_with_targets_or_scores_alone(tmp_path, flags):
    assert run("rank", *flags, "--output", tmp_path).code == 2


def test_python_gives_what_the_command_writes(contest, tmp_path):
    (contest.entries / "empty").mkdir()
    contest.rank("--data-range", "255")
    found = denoise_score.rank(contest.entries, contest.truth, data_range=255)
    assert (found.winner, found.verdict) == ("good", contest.document()["verdict"])
    assert list(found.table.columns) == list(contest.rows()[0])
    assert list(found.table.entry) == ["good", "poor", "empty"]
    assert found.table.psnr[0] == approx(float(contest.rows()[0]["psnr"]))
    paths = list(map(str, contest.entries.iterdir()))
    denoise_score.rank(paths, contest.truth, data_range=255, output=tmp_path / "python")
    assert written(tmp_path / "python") == written(contest.output)


def test_importing_the_package_loads_nothing_heavy():
    heavy = "{'pandas', 'scipy', 'matplotlib'}"
    code = f"import sys, denoise_score.cli; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_digest_follows_the_targets_and_not_their_place(contest, tmp_path):
    contest.rank()
    first = contest.document()
    assert first["version"] == version("denoise-score")
    shutil.copytree(contest.truth, tmp_path / "moved/wrapper")
    contest.truth = tmp_path / "moved"
    contest.rank()
    assert contest.document()["targets"] == first["targets"]
    save(contest.truth / "wrapper/secret0.tif", images(24, 32, seed=9)[0])
    contest.rank()
    assert contest.document()["targets"] != first["targets"]


def test_groups_are_tested_and_cost_no_rescoring(contest):
    for folder in (contest.truth, *contest.entries.iterdir()):
        for case, mouse in enumerate("aabbcc"):
            (folder / f"secret{case}.tif").rename(folder / f"{mouse}_field_{case}.tif")
    contest.rank()
    assert "groups" not in contest.document()["signature"]
    (contest.truth / "challenge.toml").write_text('groups = "{group}_*"')
    assert "scored now: 0" in contest.rank().err
    document = contest.document()
    assert (document["units"], document["signature"][-17:]) == (3, "|groups:{group}_*")
    good, poor = (
        denoise_score.score(entry, contest.truth).table.si_psnr.to_numpy().reshape(3, 2).mean(1)
        for entry in sorted(contest.entries.iterdir())
    )
    found = next(it for it in document["differences"] if it["metric"] == "si_psnr")
    expected = stats.ttest_rel(good, poor).confidence_interval()
    assert (found["low"], found["high"]) == approx(expected, abs=1e-5)
    assert "too few" in contest.rank("--groups", "*_{group}_*").out
    assert (contest.document()["units"], contest.document()["winner"]) == (1, None)
    assert "fits no case" in run(*contest.arguments(), "--groups", "x{group}").last_line
    assert run(*contest.arguments(), "--groups", "mouse_*").code == 2


def stacks(root, shapes, blank=None):
    """A contest with one file in each dataset, and the entries good and poor."""
    contest = Contest(root)
    shutil.rmtree(contest.truth)
    for dataset, shape in shapes.items():
        target = images(*shape)[0]
        if blank:
            target[blank] = 7
        save(contest.truth / dataset / "secret.tif", target)
        for seed, (name, noise) in enumerate({"good": 10, "poor": 20}.items()):
            errors = np.random.default_rng(seed).normal(0, noise, shape)
            save(contest.entries / name / dataset / "secret.tif", np.float32(target + errors))
    return contest


def test_mdc24_with_its_one_movie_gets_a_verdict_in_the_platforms_order(tmp_path):
    sizes = {"hagen": (6,), "w2s": (5, 3), "jump": (5, 2), "support": (9,)}
    contest = stacks(tmp_path, {name: (*size, 161, 161) for name, size in sizes.items()})
    (contest.entries / "empty").mkdir()
    rules = "--config", ROOT / "examples/mdc24.toml"
    contest.rank(*rules)
    document = contest.document()
    assert [board["winner"] for board in (document, *document["datasets"])] == ["good"] * 5
    for row in document["entries"]:
        places = "--ground-truth", contest.truth, "--output", tmp_path / "stored" / row["entry"]
        run("score", contest.entries / row["entry"], *places, *rules)
        theirs = json.loads((places[-1] / "metrics.json").read_text())
        assert row["score"] == theirs["aggregates"]["si_psnr"]["mean"]
    stored = rank_scores(tmp_path / "stored", tmp_path / "from stored")
    assert (stored["entries"], stored["verdict"]) == (document["entries"], document["verdict"])
    rank_scores(contest.output / "scores.csv", tmp_path / "again")
    assert written(tmp_path / "again") == written(contest.output)


@pytest.mark.parametrize(
    ("axes", "shape", "blank", "frames"),
    [
        ("TCYX", (8, 3), None, 8),
        ("CTYX", (3, 8), None, 8),
        ("TCYX", (8, 3), np.s_[:2], 6),
        ("TCYX", (8, 3), np.s_[:4, 1], 8),
        (None, (3, 8), None, 8),
    ],
)
def test_a_frame_holds_all_its_channels_and_a_blank_one_is_left_out(
    tmp_path, axes, shape, blank, frames
):
    contest = stacks(tmp_path, {"": (*shape, 24, 32)}, blank)
    board = denoise_score.rank(contest.entries, contest.truth, axes=axes).boards[0]
    assert (board.design.observations, board.winner) == (frames, "good")
    result = denoise_score.score(contest.entries / "good", contest.truth, axes=axes)
    assert board.standing.values[0, 0] == approx(result.aggregates["si_psnr"].mean, abs=1e-9)
    if axes:
        for name in ("good", "poor"):
            places = "--ground-truth", contest.truth, "--output", tmp_path / "stored" / name
            run("score", contest.entries / name, *places, "--axes", axes)
        assert denoise_score.rank(tmp_path / "stored").boards[0].leads[0].p == approx(
            board.leads[0].p
        )


@pytest.mark.parametrize("rules", [{"volumetric": True}, {"axes": "TYX", "metrics": "t_snr"}])
def test_one_score_for_a_whole_stack_is_not_many_frames(tmp_path, rules):
    contest = stacks(tmp_path, {"": (12, 24, 32)})
    found = denoise_score.rank(contest.entries, contest.truth, **rules)
    assert found.winner is None
    assert "with 1 case, at least 5" in found.verdict
