import json
import os
import shutil
import unicodedata

import pytest

import denoise_score as ds
from tests.helpers import as_jobs, images, run, save, write_jobs, zip_of


def test_files_are_found_at_any_depth_and_junk_is_ignored(bench):
    bench.add("a.tif")
    plain = bench.scores()
    deep = bench.submission / "results/epoch 9"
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


def mangled(name, form="NFC"):
    """A name as zipfile unpacks it from a zip that PowerShell or macOS made."""
    return unicodedata.normalize(form, name).replace("/", "\\").encode().decode("cp437")


needs_backslashes = pytest.mark.skipif(os.name == "nt", reason="Windows makes folders of them")


@needs_backslashes
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_names_that_a_platforms_unzip_has_mangled(bench, form):
    names = ["größe/cell_5µm.tif", "été/cell_5µm.tif", "été/b.tif", "plain/b.tif"]
    for seed, name in enumerate(names):
        bench.add(name, seed=seed)
    plain = bench.scores()
    for name in names:
        (bench.submission / name).rename(bench.submission / mangled(f"run/{name}", form))
    for junk in ("__MACOSX/run/plain/._b.tif", "__MACOSX/plain/b.tif", "run/", "run/README"):
        (bench.submission / mangled(junk)).write_text("x")
    assert bench.scores() == plain
    assert "ignored" not in bench.evaluate().err


@needs_backslashes
@pytest.mark.parametrize("packed", [False, True])
def test_a_mangled_header_finds_its_data_file(bench, packed):
    prediction = bench.add("5µm.tif")[1]
    plain = bench.scores()
    (bench.submission / "5µm.tif").unlink()
    header = save(bench.root / "a.mhd", prediction).read_text().replace("a.raw", "5µm.raw")
    members = {"run/5µm.mhd": header.encode(), "run/5µm.raw": (bench.root / "a.raw").read_bytes()}
    for name, content in members.items():
        (bench.submission / mangled(name)).write_bytes(content)
    path = zip_of(bench.root / "s.zip", members) if packed else None
    assert bench.scores(submission=path) == plain


@needs_backslashes
def test_a_true_name_wins_over_a_mended_one(bench):
    for seed, name in enumerate(["µ.tif", mangled("µ.tif"), "b.tif", "a\\b.tif"]):
        for side in (bench.truth, bench.submission):
            save(side / name, images(24, 32, seed=seed)[0])
    assert bench.scores()["aggregates"]["psnr"] == {"mean": 100, "std": 0}
    (bench.submission / "µ.tif").unlink()
    assert "µ: missing case" in bench.evaluate().last_line
