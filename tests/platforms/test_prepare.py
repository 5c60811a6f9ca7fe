import itertools
import json
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile

import numpy as np
import pytest

from tests.helpers import column_values, images, run, save


def prepare(bench, *flags):
    return run("prepare", bench.truth, "--output", bench.root / "upload", *flags)


def test_all_that_would_go_wrong_is_listed_at_once(bench):
    target = images(2, 170, 170)[0]
    save(bench.truth / "constant.tif", target * 0)
    save(bench.truth / "nan.tif", target * np.nan)
    save(bench.truth / "small.tif", target[:, :99])
    save(bench.truth / "twice.tif", target)
    save(bench.truth / "twice.npy", target)
    (bench.truth / "cut.tif").write_bytes((bench.truth / "twice.tif").read_bytes()[:9999])
    done = prepare(bench)
    assert done.code == 4
    for words in ("constant: target has no range", "nan: holds NaN", "cut.tif: truncated"):
        assert words in done.err
    assert "clashing names" in done.err
    assert "sides over 160" in done.err
    assert not list((bench.root / "upload").iterdir())


def test_flat_planes_are_a_fault_only_where_they_cannot_be_scored(bench):
    save(bench.truth / "a.tif", np.arange(8.0)[:, None, None] * np.ones((8, 8)))
    assert prepare(bench).code == 4
    bench.rules("volumetric = true")
    assert prepare(bench).code == 0


def test_the_archive_scores_as_the_folder_does_and_every_column_resolves(bench):
    bench.add("one.1/a.tif")
    bench.add("two/b.mhd")
    bench.rules('metrics = ["mae", "ssim"]')
    (bench.truth / "two/.DS_Store").write_text("x")
    scores, upload = bench.scores(), bench.root / "upload"
    assert "Score path (MAE, ascending): aggregates.mae.mean" in prepare(bench).out
    with tarfile.open(upload / "ground_truth.tar.gz") as archive:
        assert archive.getnames() == ["challenge.toml", "one.1/a.tif", "two/b.mhd", "two/b.raw"]
        bench.truth = bench.root / "unpacked"
        archive.extractall(bench.truth, filter="data")
    assert bench.scores() == scores
    assert [type(value) for value in column_values(upload, scores)] == [float] * 7


def test_the_codabench_program_writes_flat_scores(bench):
    bench.add()
    prepare(bench)
    with zipfile.ZipFile(bench.root / "upload/codabench_scoring_program.zip") as archive:
        archive.extractall(bench.root / "program")
    _, _, _, *flags = (bench.root / "program/metadata.yaml").read_text().split()
    places = ["--input", bench.submission, "--ground-truth", bench.truth, "--output", bench.root]
    subprocess.run(
        [sys.executable, bench.root / "program/evaluate.py", *flags, *places], check=True
    )
    means = {name: it["mean"] for name, it in bench.scores()["aggregates"].items()}
    assert json.loads((bench.root / "scores.json").read_text()) == means


def two_phases(bench):
    for name in ("first/a.tif", "first/b.tif", "final/c.tif"):
        save(bench.submission / name, bench.add(name, seed=len(name))[1], resolutionunit=2)
    rules = '[datasets.first]\naxes = "SYX"\n[datasets.final]\ndata_range = 7\n'
    (config := bench.root / "rules.toml").write_text(rules)
    return config


def on_both_platforms(bench):
    """The scores from each platform's own archive, with nothing else of the organiser's."""
    upload, scores = bench.root / "upload", []
    for platform, archive, result in (
        ("grand-challenge", "ground_truth.tar.gz", "metrics.json"),
        ("codabench", "codabench_reference_data.zip", "scores.json"),
    ):
        shutil.unpack_archive(upload / archive, truth := bench.root / platform)
        places = "--input", bench.submission, "--ground-truth", truth, "--output", bench.output
        assert run(*places, "--platform", platform).code == 0
        scores.append(json.loads((bench.output / result).read_text()))
    return scores


@pytest.mark.parametrize("phase", [[], ["--dataset=first"], ["--dataset=FINAL"]])
def test_both_platforms_score_by_the_rules_that_prepare_was_given(bench, phase):
    rules = "--config", two_phases(bench), "--ssim-window=gaussian", *phase
    local = json.loads(bench.score("--json", *rules).out)
    done = prepare(bench, *rules)
    metrics, flat = on_both_platforms(bench)
    assert metrics == local
    assert metrics["aggregates"] != json.loads(bench.score("--json", *phase).out)["aggregates"]
    keys = done.out.split("column keys: ")[1].strip().split(", ")
    expected = [it["mean"] for it in metrics["aggregates"].values()]
    expected += [it["si_psnr"]["mean"] for it in metrics["datasets"].values()] * (not phase)
    assert [flat[key] for key in keys] == expected
    assert None not in column_values(bench.root / "upload", metrics)


def test_a_phase_holds_no_other_targets_and_needs_none(bench):
    config = two_phases(bench)
    assert prepare(bench, "--config", config, "--dataset=first").code == 0
    with zipfile.ZipFile(bench.root / "upload/codabench_reference_data.zip") as archive:
        assert archive.namelist() == ["challenge.toml", "first/a.tif", "first/b.tif"]
    shutil.rmtree(bench.truth / "final")
    assert prepare(bench, "--config", config, "--dataset=first").code == 0
    assert "unknown dataset" in prepare(bench, "--config", config).last_line
    config.write_text("[datasets.firts]\ndata_range = 7\n")
    assert "unknown dataset" in prepare(bench, "--config", config, "--dataset=first").last_line


def test_many_planes_in_one_case_get_a_note(bench):
    bench.add(shape=(6, 3, 24, 32))
    assert "a has 18 planes, and counts as one case. If they" in (said := prepare(bench).err)
    assert 'axes = "SCYX"' in said
    assert "one case" not in prepare(bench, "--axes=SCYX").err


def test_the_inputs_give_a_baseline_and_a_kit_without_images(bench):
    target, noisy = bench.add(shape=(24, 32))
    save(bench.submission / "a.tif", noisy, resolutionunit=2)
    done = prepare(bench, "--inputs", bench.submission, "--data-range=255")
    baseline = f"{10 * np.log10(255**2 / np.mean((noisy - target) ** 2)):.2f}"
    kit = {it.name: it.read_text() for it in (bench.root / "upload/starter_kit").iterdir()}
    assert sorted(kit) == ["Dockerfile", "README.md", "challenge.toml", "denoise.py"]
    assert baseline in done.out
    assert f"| PSNR (dB) | {baseline} |" in kit["README.md"]
    assert tomllib.loads(kit["challenge.toml"])["data_range"] == 255
    compile(kit["denoise.py"], "denoise.py", "exec")


def test_all_that_is_wrong_with_the_inputs(bench):
    target, noisy = bench.add("leaky.tif")
    bench.add("plain.tif")
    save(bench.submission / "leaky.tif", np.stack([noisy[0], target[1] / 7 + 3]), resolutionunit=2)
    save(bench.submission / "extra.tif", noisy)
    done = prepare(bench, "--inputs", bench.submission)
    assert done.code == 4
    assert "leaky: the input is its own target: 1 of its 2 planes" in done.err
    assert "extra.tif: input without a target" in done.err
    assert "rejects a TIFF without a resolution unit (plain.tif)" in done.err
    assert not list((bench.root / "upload").iterdir())
    save(bench.submission / "plain.tif", noisy[:1])
    assert "input plain.tif: wrong shape" in prepare(bench, "--inputs", bench.submission).err


def test_a_challenge_of_uploaded_images_needs_no_import_and_no_container(bench):
    bench.add("a.npy")
    assert prepare(bench, "--inputs", bench.submission, "--files").code == 0
    kit = sorted(it.name for it in (bench.root / "upload/starter_kit").iterdir())
    assert kit == ["README.md", "challenge.toml"]


@pytest.mark.parametrize("inputs", ["{dataset}/{name}_noisy.tif", "{name}_noisy.tif"])
def test_another_phases_inputs_may_be_named_otherwise_than_their_targets(bench, inputs):
    target, noisy = images(24, 32)
    for dataset, name in itertools.product(("first", "final"), "01"):
        save(bench.truth / dataset / f"{dataset}{name}_gt.tif", target)
        place = inputs.format(dataset=dataset, name=dataset + name)
        save(bench.submission / place, noisy, resolutionunit=2)
    assert prepare(bench, "--inputs", bench.submission, "--dataset=first").code == 0


def test_a_datasets_own_folder_can_be_given_with_its_name(bench):
    config, flags = two_phases(bench), ("--json", "--dataset=final")
    whole = bench.score("--config", config, *flags).out
    bench.truth = (bench.truth / "final").rename(bench.root / "mine")
    assert bench.score("--config", config, *flags).out == whole
    assert "unknown dataset" in bench.score("--dataset=final").last_line
