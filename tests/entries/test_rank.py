import json
import os
import shutil

import pytest

from denoise_score.entries import cache
from tests.contest import Contest
from tests.helpers import HOSTILE, images, save, zip_of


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
    page = contest.files()["leaderboard.html"].decode()
    assert "missing case" in page
    assert "secret" not in page


def test_no_entry_is_lost_in_silence(contest):
    for name in ("good.zip", "good.zip.zip", "team.tar.gz"):
        zip_of(contest.entries / name, {})
    assert "not entries: team.tar.gz" in contest.rank().err
    assert [row["entry"] for row in contest.rows()] == ["good", "poor", "good.zip", "good.zip.zip"]


def test_no_entry_need_be_rankable(contest):
    for path in contest.entries.glob("*/secret0.tif"):
        path.unlink()
    contest.rank()
    assert [row["rank"] for row in contest.rows()] == ["", ""]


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
    assert (page.count("<script>"), "<b onx" in page) == (1, False)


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


def test_one_file_of_samples_gets_intervals_and_one_of_planes_does_not(tmp_path):
    contest = Contest(tmp_path)
    shutil.rmtree(contest.truth)
    save(contest.truth / "all.tif", images(8, 3, 24, 32)[0])
    for noise in (10, 20):
        save(contest.entries / str(noise) / "all.tif", images(8, 3, 24, 32, noise=noise)[1])
    assert "too few cases" in contest.rank().out
    assert contest.rows()[0]["score_low"] == ""
    contest.rank("--axes", "SCYX")
    best = json.loads(contest.files()["leaderboard.json"])["entries"][0]
    assert best["score_low"] < best["si_psnr"] < best["score_high"]
