import json
import shutil

import pytest

import denoise_score as ds
from tests.helpers import as_jobs, images, run, save, write_jobs, zip_of


def test_files_are_found_at_any_depth_and_junk_is_ignored(bench):
    bench.add("a.tif")
    plain = bench.scores()
    deep = bench.submission / "images/image-stack-denoised"
    deep.mkdir(parents=True)
    (bench.submission / "a.tif").rename(deep / "A.tiff")
    for side in (bench.truth, bench.submission):
        (side / "__MACOSX").mkdir()
        for junk in ("._a.tif", "__MACOSX/a.tif", "Thumbs.db", "inputs.json"):
            (side / junk).write_text("x")
    assert bench.scores() == plain
    assert "ignored" not in bench.evaluate().err


def test_other_files_get_a_note(bench):
    bench.add()
    (bench.submission / "model.pt").write_text("x")
    assert "match no case and are ignored: model.pt" in bench.evaluate().err


def test_datasets_count_equally_and_decide_between_equal_names(bench):
    target = images(20, 20)[0] % 2 * 100
    for name, error in (("one/a.tif", 1), ("one/b.tif", 0.1), ("two.2/a.tif", 10)):
        save(bench.truth / "wrapper" / name, target)
        save(bench.submission / "one" / name, target + error)
    scores = bench.scores("--metrics", "psnr")
    assert scores["datasets"] == {
        "one": {"psnr": {"mean": 50, "std": 10}},
        "two_2": {"psnr": {"mean": 20, "std": 0}},
    }
    assert scores["aggregates"]["psnr"] == {"mean": 35, "std": pytest.approx((800 / 3) ** 0.5)}
    assert scores["counts"] == {"cases": 3, "planes": 3}


def test_a_lone_wrapper_is_no_dataset(bench):
    bench.add("wrapper/inner/a.tif")
    (bench.truth / "wrapper/challenge.toml").write_text('metrics = ["mae"]')
    scores = bench.scores()
    assert ("datasets" in scores, list(scores["aggregates"])) == (False, ["mae"])


def test_one_dataset_can_be_scored_alone(bench):
    bench.add("one/a.tif")
    pair = bench.add("two/a.tif", seed=1)
    shutil.rmtree(bench.submission / "one")
    scores = json.loads(bench.score("--dataset", "two", "--json").out)
    assert scores["aggregates"]["psnr"]["mean"] == round(ds.psnr(*pair), 6)
    assert bench.score("--dataset", "one").code == 3
    assert "the nearest is 'two'" in bench.score("--dataset", "twoo").last_line


def test_two_single_files_pair_whatever_their_names(tmp_path):
    x, y = images(20, 20)
    result = ds.score(save(tmp_path / "out.npy", y), save(tmp_path / "clean.tif", x))
    assert result.aggregates["psnr"].mean == ds.psnr(x, y)


@pytest.mark.parametrize("socket", ["interface", "socket"])
def test_grand_challenge_jobs_are_named_by_their_inputs(bench, socket):
    for seed, name in enumerate("abc"):
        bench.add(f"{name}.tif", seed=seed, noise=10 + 10 * seed)
    plain, folder = bench.scores(), bench.root / "jobs"
    outputs = {f"{name}.mha": (bench.submission / f"{name}.tif").read_bytes() for name in "cab"}
    jobs = as_jobs(folder, outputs, socket)
    jobs[0]["outputs"].append({"image": None, "value": 3, socket: {"relative_path": "x.json"}})
    jobs[1]["new key"] = {}
    write_jobs(folder, jobs)
    first = next(folder.rglob("*.tif"))
    first.rename(first.with_suffix(""))
    (bench.root / "input").symlink_to(folder)
    assert bench.scores(submission=bench.root / "input") == plain
    members = {
        f"top/{p.relative_to(folder)}": p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }
    assert bench.scores(submission=zip_of(bench.root / "jobs.zip", members)) == plain


def test_a_link_within_the_submission_is_followed(bench):
    bench.add()
    plain = bench.scores()
    (bench.submission / "a.tif").rename(bench.submission / "latest.bin")
    (bench.submission / "a.tif").symlink_to("latest.bin")
    (bench.submission / "loop").symlink_to(".")
    assert bench.scores() == plain


def test_targets_that_lie_inside_the_submission_are_not_taken_for_predictions(tmp_path):
    save(tmp_path / "truth/a.tif", images(20, 20)[0])
    done = run("score", tmp_path, "--ground-truth", tmp_path / "truth")
    assert (done.code, "missing case" in done.last_line) == (3, True)
