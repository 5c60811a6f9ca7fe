"""Entries as platforms export them."""

import shutil
import uuid

import pytest

import denoise_score
from denoise_score import limits
from tests.contest import Contest
from tests.helpers import as_jobs, images, run, save, zip_of

UUID = str(uuid.UUID(int=7))


def files_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def contest(tmp_path):
    contest = Contest(tmp_path)
    contest.enter("good", 10)
    contest.enter("poor", 40)
    return contest


def zipped(contest, name, **more):
    members = files_of(contest.entries / name) | more
    return zip_of(contest.truth.with_name("inner.zip"), members).read_bytes()


def test_codabenchs_bulk_download(contest, tmp_path):
    members = {"sub_12_ann.zip": zipped(contest, "good"), "ID_13_x.zip": zipped(contest, "poor")}
    expected = denoise_score.rank(contest.entries, contest.truth).table.psnr.tolist()
    more = {"sub_14_cut.zip": b"PK", "failed.txt": "sub_15", "__MACOSX/._sub_12_ann.zip": ""}
    later = {"sub_16_copy.zip": zipped(contest, "good", metadata="")}
    contest.entries = zip_of(tmp_path / "bulk_submissions.zip", members | more)
    (tmp_path / "roster.csv").write_text("entry,team\n12,Ann\n")
    assert (
        "the download lacks some entries" in contest.rank("--roster", tmp_path / "roster.csv").err
    )
    rows = contest.rows()
    assert [it["entry"] for it in rows] == ["sub_12_ann", "ID_13_x", "sub_14_cut"]
    assert [float(it["psnr"]) for it in rows[:2]] == pytest.approx(expected)
    assert (rows[0]["team"], "corrupt" in rows[2]["reason"]) == ("Ann", True)
    zip_of(contest.entries, members | later)
    assert "scored now: 1, remembered: 2" in contest.rank().err
    zip_of(contest.entries, members | {"sub_12_ann.zip": members["ID_13_x.zip"]})
    contest.rank()
    assert [it["rank"] for it in contest.rows()] == ["1", "1"]


def test_a_zip_of_zips_is_bounded_like_any_zip(contest, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ZIP_BYTES", limits.ZIP_BYTES._replace(shared=0))
    good = zipped(contest, "good")
    nested = zip_of(tmp_path / "nested.zip", {"good.zip": good}).read_bytes()
    members = {"a.zip": good, "bomb.zip": bytes(2**21), "nested.zip": nested}
    contest.entries = zip_of(tmp_path / "bulk.zip", members)
    contest.rank()
    assert [it["rank"] for it in contest.rows()] == ["1", "", ""]
    assert "over a limit" in contest.rows()[1]["reason"]
    zip_of(contest.entries, {"../a.zip": good})
    assert "path leaves" in run(*contest.arguments()).last_line


def test_codabenchs_metadata_file_draws_no_note(contest):
    for folder in (contest.entries, contest.entries / "good"):
        (folder / "metadata").write_text("description: made by Codabench")
    assert "not entries" not in contest.rank().err
    assert denoise_score.score(contest.entries / "good", contest.truth).notes[1:] == []


@pytest.mark.parametrize("flags", [[], ["--dataset", "x"]])
def test_with_one_target_an_entry_may_be_one_file_of_any_name(tmp_path, flags):
    contest = Contest(tmp_path, datasets=())
    save(contest.truth / "x/stack.tif", images(2, 24, 32)[0])

    def enter(name, noise):
        return save(contest.entries / name, images(2, 24, 32, noise=noise)[1])

    enter("a.tif", 1), enter("b.npy", 2), enter(f"c/{UUID}.tif", 3)
    enter(f"d/images/{UUID}.tif", 4).rename(contest.entries / "d/images" / UUID)
    zip_of(
        contest.entries / "e.zip", {f"{UUID}.tif": enter("t.tif", 5).read_bytes(), "metadata": ""}
    )
    enter("t.tif", 6).rename(contest.entries / UUID)
    if flags:
        save(contest.truth / "y/other.tif", images(2, 24, 32)[0])
        enter("other.tif", 1)
    contest.rank(*flags)
    assert [it["entry"] for it in contest.rows() if it["rank"]] == [*"abcde", UUID]


def test_pixels_beside_a_header_are_its_own_and_are_never_served_stale(tmp_path):
    contest = Contest(tmp_path, datasets=())
    save(contest.truth / "stack.tif", images(24, 32)[0])
    for name, noise in {"a": 1, "b": 5}.items():
        save(contest.entries / f"{name}.mhd", images(24, 32, noise=noise)[1])
    assert "not entries" not in contest.rank().err
    shutil.copy(contest.entries / "a.raw", contest.entries / "b.raw")
    contest.rank()
    assert [it["rank"] for it in contest.rows()] == ["1", "1"]
    shutil.copy(contest.entries / "a.mhd", contest.entries / "thief.mhd")
    contest.rank()
    assert "path leaves the submission" in contest.rows()[2]["reason"]


def test_a_folder_of_jobs_is_one_entry(contest):
    jobs = contest.entries / "rerun"
    as_jobs(jobs, files_of(contest.entries / "good"))
    (jobs / ".run").mkdir()
    (jobs / ".run/secret0.tif.log").write_text("done")
    contest.rank()
    assert [(it["rank"], it["entry"]) for it in contest.rows()][:2] == [
        ("1", "good"),
        ("1", "rerun"),
    ]
    contest.entries = jobs
    contest.rank()
    assert [it["entry"] for it in contest.rows()] == ["rerun"]
