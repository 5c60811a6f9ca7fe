"""Entries that cover only some datasets, and `--dataset`."""

import json
import shutil

import pandas
import pytest
from pytest import approx

import denoise_score
from tests.contest import Contest, rank_scores, written
from tests.helpers import images, run, save


@pytest.fixture
def contest(tmp_path):
    """Both datasets have the same names of cases, and x has rules of its own."""
    contest = Contest(tmp_path, datasets=("x", "y"))
    (contest.truth / "challenge.toml").write_text("[datasets.x]\ndata_range = 255")
    contest.enter("both", 20)
    contest.enter("poor", 40)
    contest.enter("only_x", 10, ["x"])
    return contest


def orders(document):
    boards = document, *document["datasets"]
    return [[it["entry"] for it in board["entries"]] for board in boards]


def test_an_entry_is_ranked_on_the_datasets_that_it_covers(contest, tmp_path):
    done = contest.rank()
    document = contest.document()
    assert orders(document) == [["both", "poor"], ["only_x", "both", "poor"], ["both", "poor"]]
    assert document["unranked"][0]["reason"].startswith("covers only x, so it has no overall rank")
    alone = denoise_score.score(contest.entries / "only_x", contest.truth, dataset="x")
    assert document["datasets"][0]["entries"][0]["psnr"] == approx(alone.aggregates["psnr"].mean)
    assert "Dataset: x" in done.out
    files = written(contest.output)
    assert not any(b"secret" in files[name] for name in ("leaderboard.html", "tables.md"))
    assert "remembered: 3" in contest.rank().err
    assert written(contest.output) == files
    rank_scores(contest.output / "scores.csv", tmp_path / "again")
    assert written(tmp_path / "again") | {"audit.csv": 0} == files | {"audit.csv": 0}


@pytest.mark.parametrize("damage", ["remove", "truncate"])
def test_leaving_out_a_case_costs_its_whole_dataset(contest, damage):
    contest.rank()
    path = contest.entries / "both/y/secret2.tif"
    path.unlink() if damage == "remove" else path.write_bytes(path.read_bytes()[:500])
    contest.rank()
    assert orders(contest.document()) == [["poor"], ["only_x", "both", "poor"], ["poor"]]
    assert "secret2" in contest.document()["datasets"][1]["unranked"][0]["reason"]


def test_files_that_could_be_for_either_dataset_count_only_if_one_is_chosen(contest):
    shutil.move(contest.entries / "only_x/x", contest.entries / "flat")
    save(contest.truth / "z/third.tif", images(24, 32)[0])
    contest.rank()
    assert "flat" not in str(orders(contest.document()))
    assert "remembered: 0" in contest.rank("--dataset", "X").err
    assert orders(contest.document()) == [["flat", "both", "poor"]]
    assert contest.document()["dataset_names"] == ["x"]


def test_a_dataset_that_nobody_entered_leaves_no_overall_ranking(contest, tmp_path):
    for path in contest.entries.glob("*/y"):
        shutil.rmtree(path)
    assert "no overall ranking" in contest.rank("--method", "significance").out
    document = contest.document()
    assert (orders(document), document["winner"]) == ([[], ["only_x", "both", "poor"], []], None)
    again = rank_scores(contest.output / "scores.csv", tmp_path / "b", "--method", "significance")
    assert again == document


@pytest.mark.parametrize("kept", ["planes.csv", "metrics.json"])
def test_results_that_were_scored_one_dataset_at_a_time(contest, tmp_path, kept):
    for name, flags in {"both": [], "only_x": ["--dataset=x"], "poor": ["--dataset=y"]}.items():
        places = "--ground-truth", contest.truth, "--output", tmp_path / "stored" / name
        assert run("score", contest.entries / name, *places, *flags).code == 0
        if kept == "metrics.json":
            (places[-1] / "planes.csv").unlink()
    document = rank_scores(tmp_path / "stored", tmp_path / "out")
    assert orders(document) == [["both"], ["only_x", "both"], ["both", "poor"]]
    stored = tmp_path / "stored/both/metrics.json"
    assert document["signature"] == json.loads(stored.read_text())["signature"]
    stored.write_text(stored.read_text().replace("x.data_range:255", "x.data_range:9"))
    chosen = rank_scores(tmp_path / "stored", tmp_path / "out", "--dataset", "y")
    assert orders(chosen) == [["both", "poor"]]
    refused = run("rank", "--scores", tmp_path / "stored", "--output", tmp_path / "out")
    assert "different signatures" in refused.last_line


def test_each_board_takes_the_teams_best_on_it():
    levels = {("a1", "x"): 33, ("a2", "y"): 33, ("a3", "x"): 31, ("a3", "y"): 34}
    levels |= {("b", "x"): 32, ("b", "y"): 32}
    rows = [(*key, case, at + case) for key, at in levels.items() for case in range(3)]
    scores = pandas.DataFrame(rows, columns=["entry", "dataset", "case", "psnr"])
    roster = pandas.DataFrame({"entry": ["a1", "a2", "a3"], "team": "A"})
    found = denoise_score.rank(scores, roster=roster, per_team="best")
    assert [it.scores.entries for it in found.boards] == [["a3", "b"], ["a1", "b"], ["a3", "b"]]
    assert list(denoise_score.rank(scores, dataset="x").table.entry) == ["a1", "b", "a3", "a2"]
    with pytest.raises(denoise_score.SetupError, match="unknown dataset"):
        denoise_score.rank(scores, dataset=["x", "z"])
