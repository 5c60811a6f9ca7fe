"""The contracts by which a metric, a format or a rule is added."""

import json
import sys
import tarfile
import types
from dataclasses import replace

import numpy as np
import pandas
import pytest

import denoise_score as ds
from denoise_score.engine.workers import Workers
from denoise_score.evaluation import evaluate
from denoise_score.images.formats import FORMATS, Format
from denoise_score.images.formats.npy import open_array
from denoise_score.inputs.challenge import Targets, make_challenge, open_challenge
from denoise_score.metrics import METRICS
from denoise_score.metrics.metric import Metric
from denoise_score.rules import RULES
from denoise_score.scoring import Scorer
from tests.helpers import ROOT, images, run, save, zip_of

ROLES = ("target", "prediction", "mask")


@pytest.fixture
def masked_error(monkeypatch):
    def measure(planes):
        return list(planes.each(lambda x, y, mask: abs(x - y)[mask > 0].max(), ROLES))

    monkeypatch.setitem(METRICS, "masked", Metric("masked", "", "", measure, measure, ROLES))


def test_a_metric_is_refused_where_a_role_is_missing(bench, masked_error):
    bench.add()
    assert "needs the target's mask" in bench.refusal("--metrics", "masked", code=4).last_line


def test_a_metric_is_given_the_roles_that_it_declares(bench, masked_error):
    x = images(2, 8, 8)[0]
    error = np.arange(128.0).reshape(x.shape)
    save(bench.truth / "a.tif", x)
    save(bench.submission / "a.tif", x + error)
    plain = open_challenge(bench.truth).targets
    found = replace(plain.found, rules=replace(plain.found.rules, metrics=("masked",)))
    target = replace(plain.files[0], companions={"mask": open_array(error % 64 < 10)})
    challenge = make_challenge(Targets(found, [target]), [])
    (case,) = evaluate(bench.submission, challenge, Scorer("fast", Workers())).cases
    assert case.planes.tolist() == [[9], [73]]


@pytest.fixture
def folders(bench, monkeypatch):
    """A format whose image is a folder, with the pixels in a text file inside it."""

    def read_header(image):
        return open_array(np.loadtxt(image.locate(f"{image.path.name}/deep/pixels.txt")))

    monkeypatch.setitem(sys.modules, "toy", types.SimpleNamespace(read_header=read_header))
    monkeypatch.setitem(FORMATS, "toy", Format("toy", "toy", None))
    for side, pixels in ((bench.truth, "0 10\n10 0"), (bench.submission, "1 11\n11 1")):
        (side / "a.toy/deep").mkdir(parents=True)
        (side / "a.toy/deep/pixels.txt").write_text(pixels)
        save(side / "a.toy/thumbnail.tif", np.ones((2, 2)))
    bench.rules('metrics = ["psnr"]')


def test_an_image_may_be_a_folder(bench, folders):
    zipped = zip_of(bench.root / "s.zip", {"top/A.toy/deep/pixels.txt": "1 11\n11 1", "README": ""})
    for submission in (bench.submission, zipped, bench.submission / "a.toy"):
        assert bench.scores(submission=submission)["aggregates"]["psnr"]["mean"] == 20
    both = bench.submission / "a.toy", bench.truth / "a.toy"
    assert ds.score(*both, metrics="psnr").aggregates["psnr"].mean == 20


def test_a_folder_image_cannot_reach_a_target(bench, folders):
    (link := bench.submission / "a.toy/deep/pixels.txt").unlink()
    link.symlink_to(bench.truth / "a.toy/deep/pixels.txt")
    for submission in (bench.submission, bench.submission / "a.toy"):
        assert "path leaves the submission" in bench.refusal(submission=submission).err


def test_prepare_packs_a_folder_image_whole(bench, folders):
    assert run("prepare", bench.truth, "--output", bench.output).code == 0
    with tarfile.open(bench.output / "ground_truth.tar.gz") as archive:
        names = sorted(archive.getnames())
    assert names == ["a.toy/deep/pixels.txt", "a.toy/thumbnail.tif", "challenge.toml"]


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_has_a_flag_and_is_in_the_manual(rule):
    for command in (["score"], ["rank"], ["verify"], []):
        assert f"--{rule.replace('_', '-')} " in run(*command, "--help").out
    assert f"| `{rule}` |" in (ROOT / "docs/files.md").read_text(encoding="utf-8")


@pytest.mark.data
@pytest.mark.parametrize("entry", ["noisy", "bm3d", "noise2noise"])
def test_released_rules_give_the_scores_that_were_stored_with_them(data, tmp_path, entry):
    released, w2s = data / "released/e3610fd", data / "real/w2s"
    flags = "--config", released / "challenge.toml", "--output", tmp_path
    assert run("score", w2s / entry, "--ground-truth", w2s / "target", *flags).code == 0
    now, then = (
        json.loads((it / "metrics.json").read_text())
        for it in (tmp_path, released / "scores" / entry)
    )
    assert now.pop("signature") == then.pop("signature").replace("rules:1", "rules:2")
    for metric, summary in then.pop("aggregates").items():
        assert now["aggregates"].pop(metric) == pytest.approx(summary, abs=1.1e-6, rel=0)
    assert now.pop("aggregates") == {}
    assert now.pop("cases", []) == [pytest.approx(it, abs=1.1e-6) for it in then.pop("cases", [])]
    assert now == then
    now, then = (
        pandas.read_csv(it / "planes.csv") for it in (tmp_path, released / "scores" / entry)
    )
    pandas.testing.assert_frame_equal(now, then, rtol=0, atol=1e-9)
