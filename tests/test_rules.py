import pytest

import denoise_score as ds
from denoise_score.rules import RULES, Rules, load_rules, parse_options
from tests.helpers import ROOT, images, rows, save


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('metric = ["psnr"]', "found 'metric'; the nearest valid one is 'metrics'"),
        ('metrics = ["pnsr"]', "the nearest is 'psnr'"),
        ("metrics = []", "at least one metric"),
        ('ssim_window = "gauss"', "the nearest is 'gaussian'"),
        ("data_range = 0", "a number above 0"),
        ("data_range = nan", "a number above 0"),
        ("data_range = true", "a number, or two percentiles"),
        ("data_range = [0, 255]", "a fixed range is one number"),
        ("data_range = [0, 1]", "a fixed range is one number"),
        ('axes = "YXT"', "and then YX"),
        ('axes = "CYXC"', "once each"),
        ('axes = "SCYX"', "names 4 axes, but a target is (2, 24, 32)"),
        ('axes = "TYX"\nvolumetric = true', "needs a Z axis"),
        ("volumetric = true", "volumetric ssim needs 7 planes"),
        ('metrics = ["ms_ssim"]', "ms_ssim needs sides over 160 pixels"),
        ('metrics = ["st_snr"]', "needs a T axis"),
        ("crop = 8", "whole numbers for any of T, Z, Y and X"),
        ("crop = {Y = -1}", "whole numbers"),
        ("crop = {Y = 1.5}", "whole numbers"),
        ("crop = {Y = inf}", "whole numbers"),
        ("crop = {C = 1}", "whole numbers"),
        ('crop = "Y=1,Y=2"', "whole numbers"),
        ("crop = {Y = 12}", "12 at both ends of Y leaves none of its 24"),
        ('axes = "CYX"\ncrop = {T = 1}', "has no T axis"),
        ("mask = true", "a folder or a file"),
        ('mask = "masks"', "no masks"),
        ('mask = "."', "no masks"),
        ('rank_by = "dice"', "for rank_by, expected one of"),
        ("[datasets.other]\ndata_range = 1", "unknown dataset"),
        ('[datasets.x]\nmetrics = ["psnr"]', "move it above the first [table]"),
        ("metrics = \u201cpsnr\u201d", "straight quotes"),
    ],
)
def test_bad_rules_are_a_set_up_error(bench, text, said):
    bench.add()
    bench.rules(text)
    assert said in bench.refusal(code=4).last_line


def test_every_bad_rule_is_listed(bench):
    bench.add()
    bench.rules('metric = 1\nssim_window = "x"')
    assert "2 faults" in bench.refusal(code=4).last_line


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffmetrics = ["si_psnr", "ssim"]\r\ndata_range = 255.0\r\n',
        'metrics\u00a0= "SI-PSNR, SSIM"\ndata_range = "255"',
    ],
)
def test_rules_as_people_type_them(bench, text):
    bench.add()
    clean = bench.scores("--metrics", "si_psnr,ssim", "--data-range", "255")
    bench.rules(text)
    assert bench.scores() == clean


@pytest.mark.parametrize("name", ["challenge.toml.txt", "notes/challenge.toml"])
def test_rules_that_would_be_overlooked_are_an_error(bench, name):
    bench.add()
    (bench.truth / "notes").mkdir()
    (bench.truth / name).write_text("data_range = 255")
    assert "misplaced rules" in bench.refusal(code=4).last_line


def test_a_dataset_overrides_the_file_and_a_flag_overrides_both(bench):
    target = images(20, 20)[0] % 2
    for name in ("one/a.tif", "two/b.tif"):
        save(bench.truth / name, target)
        save(bench.submission / name, target + 1)
    bench.rules('metrics = ["psnr"]\ndata_range = 10\n[datasets.two]\ndata_range = 100')
    scores = bench.scores()
    assert [it["psnr"]["mean"] for it in scores["datasets"].values()] == [20, 40]
    assert "data_range:10|" in scores["signature"]
    assert scores["signature"].endswith("|two.data_range:100")
    assert bench.scores("--data-range", "1000")["aggregates"]["psnr"] == {"mean": 60, "std": 0}


def test_fewer_metrics_than_the_rules_rank_by_can_be_asked_for(bench):
    bench.add()
    bench.rules('rank_by = "si_psnr"')
    assert list(bench.scores("--metrics", "mae")["aggregates"]) == ["mae"]


def test_a_bad_flag_is_wrong_usage(bench):
    bench.add()
    done = bench.evaluate("--metrics", "pnsr")
    assert (done.code, "the nearest is 'psnr'" in done.last_line) == (2, True)


def test_ms_ssim_is_dropped_with_a_note_if_no_one_named_it(bench):
    bench.add(shape=(160, 200))
    assert list(bench.scores()["aggregates"]) == ["psnr", "si_psnr", "ssim"]
    assert "note: MS-SSIM is left out" in bench.evaluate().err


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["a.tif", "A.npy"], "clashing names"),
        (["v1.2/a.tif", "v1_2/b.tif"], "clashing names"),
        (["a.tif", "set/b.tif"], "targets outside any dataset"),
        ([], "no targets"),
    ],
)
def test_targets_that_cannot_be_told_apart(bench, names, cause):
    for name in names:
        bench.add(name)
    assert cause in bench.refusal(code=4).last_line


def test_a_lost_target_is_not_a_case_less(bench):
    bench.add()
    (bench.truth / "b.tif").symlink_to("gone.tif")
    assert "unreadable file" in bench.refusal(code=4).last_line


def test_an_output_folder_that_cannot_be_made(bench):
    bench.add()
    bench.output.write_text("a file")
    assert "cannot write the results" in bench.refusal(code=4).last_line


@pytest.mark.parametrize(("example", "cases"), [("mdc24", 2 + 2 + 2 + 1), ("calcium", 1)])
def test_the_example_rules_score(bench, example, cases):
    config = ROOT / f"examples/{example}.toml"
    datasets = load_rules(config).datasets or {"": {"axes": "TYX"}}
    for name, own in datasets.items():
        bench.add(f"{name or '.'}/{name}a.tif", (*[2] * (len(own["axes"]) - 2), 161, 161))
    assert len(ds.score(bench.submission, bench.truth, config=config).cases) == cases


EVERY_RULE = {
    "preset": "care",
    "metrics": "psnr,mae",
    "data_range": "0.1,99.9",
    "ssim_window": "gaussian",
    "dice_threshold": 1e-7,
    "axes": "TYX",
    "volumetric": True,
    "rank_by": "mae",
    "publish_cases": True,
    "groups": "{group}_µ*",
    "interface": "input=images/a",
    "mask": 'no "such"\\folder',
    "crop": "t=30, Y=8",
    "names": "Result of {case}*",
    "target_names": "{case}/gt.tif",
}


@pytest.mark.parametrize(
    "dataset", ["plain", "v1.2 b", 'a"b\\c', "5µm", "e\u0301\uff02\xa0", "\x7f\n", "\U0001f52c"]
)
def test_every_rule_is_written_as_it_is_read(tmp_path, dataset):
    assert set(EVERY_RULE) == set(RULES)
    values = parse_options(**EVERY_RULE)
    own = {key: getattr(Rules, key) for key in ("crop", "volumetric", "data_range")}
    rules = Rules(**values, datasets={dataset: own | {"axes": "SYXC"}, "empty": {}})
    (tmp_path / "r.toml").write_text(rules.as_toml(), encoding="utf-8")
    assert load_rules(tmp_path / "r.toml") == rules


@pytest.mark.parametrize(
    ("text", "flags", "signed"),
    [
        ('preset = "ZeroCost"', {}, "si_psnr,si_ssim|data_range:0.1,99.9|ssim_window:gaussian"),
        ('data_range = "plane"\npreset = "care"', {}, "si_psnr,si_ssim|data_range:plane|"),
        ('preset = "cidc25"\nmetrics = ["mae"]', {}, "mae|data_range:3,97|"),
        ('preset = "zerocost"', {"preset": "care"}, "|data_range:0.1,99.9|ssim_window:box"),
        ('metrics = ["mae"]\nrank_by = "mae"', {"preset": "care"}, "metrics:si_psnr,si_ssim|"),
        ("", {"preset": "cidc25", "metrics": "mae", "data_range": 9}, "mae|data_range:9|"),
    ],
)
def test_other_rules_override_a_preset(bench, text, flags, signed):
    bench.add()
    bench.rules(text)
    result = ds.score(bench.submission, bench.truth, **flags)
    assert signed in result.signature
    bench.rules(result.rules.as_toml())
    assert load_rules(bench.truth / "challenge.toml") == result.rules


@pytest.mark.data
@pytest.mark.parametrize(
    ("preset", "columns"),
    [
        ("care", {"si_psnr": "care_psnr", "si_ssim": "care_ssim"}),
        ("zerocost", {"si_psnr": "care_psnr", "si_ssim": "zerocost_ssim"}),
        ("careamics", {"ri_ms_ssim": "ri_ms_ssim"}),
    ],
)
def test_presets_give_the_numbers_of_their_namesakes(data, preset, columns):
    for row in rows(data / "conventions.tsv"):
        found = ds.score(data / row["prediction"], data / row["target"], preset=preset).aggregates
        for metric, column in columns.items():
            assert found[metric].mean == pytest.approx(float(row[column]), abs=1e-4, rel=0)
