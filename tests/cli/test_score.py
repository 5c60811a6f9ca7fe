"""What `score` and `evaluate.py` write and show."""

import csv
import json
import re
import sys

import numpy as np
import pytest

import denoise_score as ds
from denoise_score import cli
from tests.helpers import HOSTILE, images, run, save


def keys_of(document):
    if isinstance(document, list):
        return [key for item in document for key in keys_of(item)]
    if isinstance(document, dict):
        return [*document, *keys_of(list(document.values()))]
    return []


def test_metrics_json_holds_what_is_promised_and_no_more(bench):
    target = images(20, 20)[0] % 2 * 10
    save(bench.truth / "a.tif", target)
    save(bench.submission / "a.tif", target + 3)
    assert bench.scores("--metrics", "psnr") == {
        "schema": 1,
        "aggregates": {"psnr": {"mean": 10.457575, "std": 0}},
        "counts": {"cases": 1, "planes": 1},
        "signature": "denoise-score rules:2|metrics:psnr|data_range:plane|ssim_window:box"
        "|dice_threshold:otsu|axes:none|volumetric:false",
    }


def test_no_key_holds_a_dot(bench):
    bench.add("v1.0/a.b.tif")
    bench.add("v2.0/c.d.tif")
    assert "." not in "".join(keys_of(bench.scores("--publish-cases")))


def test_the_bytes_do_not_depend_on_the_workers(bench):
    for seed in range(6):
        bench.add(f"{seed}.tif", (3, 400, 420), seed=seed)
    written = []
    for workers in (1, 2, 5):
        assert bench.score("--output", bench.output, "--workers", workers).code == 0
        written.append({path.name: path.read_bytes() for path in bench.output.iterdir()})
    assert written[0] == written[1] == written[2]
    assert sorted(written[0]) == ["metrics.json", "planes.csv"]


def test_planes_csv_has_full_precision_and_gaps_for_planes_left_out(bench):
    target, prediction = bench.add()
    target[1] = 0
    save(bench.truth / "a.tif", target)
    bench.score("--output", bench.output, "--metrics", "psnr")
    assert list(csv.reader((bench.output / "planes.csv").read_text().splitlines())) == [
        ["dataset", "case", "plane", "psnr"],
        ["", "a", "0", repr(ds.psnr(target[0], prediction[0]))],
        ["", "a", "1", ""],
    ]


def test_the_gain_over_a_baseline_is_positive_when_better(bench):
    target = images(20, 20)[0] % 2 * 100
    for folder, error in ((bench.truth, 0), (bench.submission, 1), (bench.root / "noisy", 10)):
        save(folder / "a.tif", target + error)
    flags = "--baseline", bench.root / "noisy", "--metrics", "psnr,mae"
    assert json.loads(bench.score(*flags, "--json").out)["gain"] == {"psnr": 20, "mae": 9}
    assert re.search(r"gain +\+20.00 +\+9.0000", bench.score(*flags).out)
    assert bench.score("--baseline", bench.root / "nothing").code == 4


def test_the_worst_case_comes_first(bench):
    bench.add("good.tif", noise=5)
    bench.add("poor.tif", noise=50)
    shown = bench.score().out
    assert shown.index("poor") < shown.index("good")


def test_hostile_names_stay_text(bench):
    bench.add(f"{HOSTILE}.tif")
    bench.add("[bold]\x1b[31m$x^$\udcff.tif")
    done = bench.score("--output", bench.output, "--report")
    assert HOSTILE in done.out
    assert r"[bold]\x1b[31m$x^$\udcff" in done.out
    page = (bench.output / "report.html").read_text()
    assert "=&lt;b onx=1&gt;a" in page
    assert "<b onx" not in page
    assert f",'{HOSTILE}," in (bench.output / "planes.csv").read_text()


def test_the_report_is_private_and_small_for_2000_planes_of_noise(bench):
    bench.add("many.tif", (1997, 16, 16), noise=50)
    random = np.random.default_rng(0)
    for noise in (1, 60, 1000):  # the best, the median or near it, and the worst
        target = random.integers(0, 1000, (512, 512)).astype(np.uint16)
        save(bench.truth / f"{noise}.tif", target)
        save(bench.submission / f"{noise}.tif", target + random.normal(0, noise, target.shape))
    assert bench.score("--output", bench.output, "--report").code == 0
    page = (bench.output / "report.html").read_text()
    assert "This page shows target pixels" in page
    assert len(page) < 10e6
    assert not re.search(r"""(src|href)=["'](?!data:)""", page)


def test_asking_for_the_reference_engine_uninstalled_says_how_to_install_it(bench, monkeypatch):
    bench.add()
    monkeypatch.setitem(sys.modules, "skimage.metrics", None)
    assert 'pip install ".[reference]"' in bench.refusal("--engine", "reference", code=4).last_line


@pytest.mark.parametrize("command", [*cli.commands.commands, None])
def test_each_help_has_an_example(command):
    done = run(command, "--help") if command else run("--help")
    assert done.code == 0
    assert (
        f"Example:\n    {f'denoise-score {command}' if command else 'python evaluate.py'}"
        in done.out
    )


def test_the_list_of_commands_leads_with_scoring(capsys):
    assert cli.run(["--help"], False, None) == 0
    about, listed = capsys.readouterr().out.split("Commands:")
    assert "Example:\n    denoise-score score " in about
    assert listed.split()[0] == "score"


def test_the_demo_ends_with_a_leaderboard_and_can_be_run_again(tmp_path):
    for _ in range(2):
        assert run("demo", "--output", tmp_path).code == 0
    entries = json.loads((tmp_path / "leaderboard/leaderboard.json").read_text())["entries"]
    assert entries[-1]["entry"] == "do_nothing"
    assert (tmp_path / "scores/report.html").exists()


def test_the_demo_leaves_real_targets_alone(tmp_path):
    (tmp_path / "ground_truth").mkdir()
    assert run("demo", "--output", tmp_path).code == 4
    assert [path.name for path in tmp_path.rglob("*")] == ["ground_truth"]


@pytest.mark.parametrize(
    ("error", "written"),
    [(4.1234567e-8, 4.12346e-8), (0.012345678, 0.0123457), (0.5, 0.5), (123.4567891, 123.456789)],
)
def test_a_number_keeps_6_decimals_or_6_significant_digits(bench, error, written):
    for name, size in (("a.tif", 0), ("b.tif", 2 * error)):
        save(bench.truth / name, np.zeros((8, 8)))
        save(bench.submission / name, np.full((8, 8), size))
    assert bench.scores("--metrics", "mae")["aggregates"]["mae"] == {
        "mean": written,
        "std": written,
    }
    assert f"mae={written}" in bench.evaluate("--metrics", "mae").out


def test_a_title_is_text_and_needs_a_report(bench):
    bench.add()
    assert bench.score("--title", HOSTILE).code == 2
    assert bench.score("--title", HOSTILE, "--report", "--output", bench.output).code == 0
    assert "<title>=&lt;b onx=1&gt;a</title>" in (bench.output / "report.html").read_text("utf-8")


def test_a_subset_gets_its_baseline_and_its_report(bench):
    bench.add("absent.tif")
    bench.add("present.tif")
    (bench.submission / "absent.tif").unlink()
    assert bench.score().code == 3
    flags = "--subset", "--baseline", bench.truth.with_name("noisy"), "--report"
    save(bench.truth.with_name("noisy") / "present.tif", images(2, 24, 32, noise=50)[1])
    assert "cases: 1," in bench.score(*flags, "--output", bench.output).out
    assert "present (plane" in (bench.output / "report.html").read_text("utf-8")
