"""Ranking from scores alone: CSV files, pandas tables and folders of stored results."""

import doctest
import io
import json
import re
import shlex
import shutil

import pandas
import pytest
from pytest import approx

import denoise_score
from tests.contest import Contest, rank_scores, written
from tests.helpers import ROOT, run

SCORES = {"a": [31.5, 28.25, 33.5, 30.5, 29.0, 27.25], "b": [30.5, 27.0, 32.25, 29.0, 28.5, 26.25]}
ROWS = "".join(f"{n},c{at},{it}\n" for n in SCORES for at, it in enumerate(SCORES[n]))
CLEAN = f"entry,case,psnr\n{ROWS}"


@pytest.fixture
def table(tmp_path):
    def saved(text):
        (tmp_path / "table.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "table.csv"

    return saved


def order(document):
    return [(it["entry"], it["score"]) for it in document["entries"]]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("b,c", "b,C"),
        CLEAN.replace(",", " , "),
        "\ufeffsep=,\r\n" + CLEAN.replace("\n", ",,\r\n") + ",,,,\r\n",
        f"Final results, phase 2\n\nEntry,CASE,PSNR (dB)\n{ROWS}",
        "entry,case,psnr\n" + "".join(reversed(ROWS.splitlines(True))),
        *(
            f"{index},entry,case,psnr\n"
            + "".join(f"{i},{it}\n" for i, it in enumerate(ROWS.split()))
            for index in ("X", "...1", "level_0")
        ),
        CLEAN.replace("b,c0", "entry,case,psnr\nb,c0"),
        ",entry,case,psnr,by\n" + "".join(f"{i},{it},me\n" for i, it in enumerate(ROWS.split())),
    ],
)
def test_a_csv_works_as_spreadsheets_save_it(table, tmp_path, text):
    document = rank_scores(table(text), tmp_path / "found")
    assert (order(document), document["winner"]) == ([("a", 30), ("b", approx(173.5 / 6))], "a")
    rank_scores(table(CLEAN), tmp_path / "clean")
    assert written(tmp_path / "found") == written(tmp_path / "clean")


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        (CLEAN.replace("entry", "team"), [], "no headings: expected a row with entry"),
        (CLEAN.replace("case", "image"), [], "row 7: repeated case"),
        (CLEAN.replace("33.5", "33.5 dB"), [], "row 4: not a number"),
        (CLEAN.replace("33.5", "33,5"), [], "row 4: too many cells"),
        (CLEAN.replace("33.5", '"33,5"'), [], "row 4: ambiguous number"),
        ('entry,case,mae\na,1,"1,234"\n', [], "ambiguous number"),
        (CLEAN + "a,c1,3\n", [], "row 14: repeated case: a also has row 3"),
        (CLEAN + "Mean,,29\n", [], "row 14: no case"),
        (CLEAN + ",c1,29\n", [], "row 14: no entry"),
        ("entry,case,psnr,PSNR\na,1,2,3", [], "repeated column"),
        ("entry,case,SI-PSNR,sipsnr,group\na,1,2,3,x\nb,1,2,3,y", [], "two groups"),
        ("entry,case,psnr\n", [], "no scores"),
        ("entry,case\na,1", [], "no scores"),
        (CLEAN.encode("utf-16"), [], "CSV UTF-8"),
        (CLEAN, ["--rank-by", "snr"], "the nearest is 'psnr'"),
        (CLEAN, ["--lower-is-better", "psnr"], "is better high"),
        (CLEAN, ["--data-range", "255"], "not a rule of ranking"),
        ("entry,psnr\na,1", ["--method", "median"], "only means"),
        ("entry,psnr,signature\na,1,rules:1\nb,2,rules:2", [], "different signatures"),
    ],
)
def test_what_cannot_be_read_names_its_cause(table, tmp_path, text, flags, words):
    done = run("rank", "--scores", table(text), "--output", tmp_path / "out", *flags)
    assert (done.code, (tmp_path / "out").exists()) == (4, False)
    assert words in done.last_line


@pytest.mark.parametrize("row", ["", "a,c2,\n", "a,c2,NA\n", "a,c2,inf\n", "a,c2,1.79e308\n"])
def test_a_missing_case_unranks_its_entry(table, tmp_path, row):
    document = rank_scores(table(CLEAN.replace("a,c2,33.5\n", row)), tmp_path)
    assert [name for name, _ in order(document)] == ["b"]
    assert document["unranked"][0]["reason"].startswith("c2: missing case")


def test_names_stay_text_and_come_back_from_scores_csv(table, tmp_path):
    names = ["001", "1", "NA", "1e3", "=1+1", "-x", "'tis", "a;b"]
    rows = [f"{n},{case},{at}\n" for at, n in enumerate(names) for case in ("01", "1", "nan", "@")]
    document = rank_scores(
        table("entry,case,-error\n" + "".join(rows)),
        tmp_path / "first",
        "--lower-is-better",
        "error",
    )
    assert ([name for name, _ in order(document)], document["cases"]) == (names, 4)
    assert "\n'=1+1,,'@," in (tmp_path / "first/scores.csv").read_text()
    rank_scores(tmp_path / "first/scores.csv", tmp_path / "second")
    assert written(tmp_path / "first") == written(tmp_path / "second")


def test_challengers_layout_and_a_column_that_is_better_low(table, tmp_path):
    rows = [f'"{task}",{row}\n' for task in ("T1", "T2") for row in ROWS.split()]
    path = table('"task","alg_name","case","value"\n' + "".join(rows))
    assert rank_scores(path, tmp_path)["winner"] == "a"
    document = rank_scores(path, tmp_path, "--lower-is-better", "value", "--rank-by", "Value")
    assert (document["winner"], [it["dataset"] for it in document["datasets"]]) == (
        "b",
        ["T1", "T2"],
    )


def test_a_column_called_score_keeps_its_mean(table):
    found = denoise_score.rank(table(CLEAN.replace("psnr", "score")), method="mean-rank").table
    assert (found.mean_score[0], found.score[0]) == (30, 1)


def test_means_alone_are_ranked_without_a_claim(table, tmp_path):
    document = rank_scores(table("entry,psnr\nb,20\na,40\n"), tmp_path)
    assert (order(document), document["winner"]) == ([("a", 40), ("b", 20)], None)
    assert "Means alone" in document["verdict"]


def test_the_input_is_never_overwritten(tmp_path):
    (tmp_path / "scores.csv").write_text(CLEAN)
    rank_scores(tmp_path / "scores.csv", tmp_path)
    assert (tmp_path / "scores.csv").read_text() == CLEAN


def test_a_pandas_table_is_ranked_as_its_csv_and_is_not_changed(table):
    frame = pandas.read_csv(io.StringIO(CLEAN)).assign(group=[1, 1, 2, 2, 3, 3] * 2)
    expected = denoise_score.rank(table(frame.to_csv())).table
    for given in (frame, frame.set_index(["entry", "case"]), frame.convert_dtypes()):
        before = given.copy()
        found = denoise_score.rank(given)
        assert "3 groups" in found.verdict
        pandas.testing.assert_frame_equal(found.table, expected)
        pandas.testing.assert_frame_equal(given, before)
    with pytest.raises(denoise_score.SetupError, match="method"):
        denoise_score.rank(frame, method="best")


def test_the_docstrings_example_runs():
    (example,) = doctest.DocTestFinder().find(denoise_score.rank)
    assert doctest.DocTestRunner().run(example).failed == 0


def test_the_examples_in_the_docs_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/ranking.md").read_text(encoding="utf-8")
    shell, python = re.findall(r"```(?:sh|python)\n(.*?)```", page, re.DOTALL)
    runs = [run(*shlex.split(line)[1:]) for line in ["denoise-score demo", *shell.splitlines()]]
    assert {done.code for done in runs} == {0}
    assert " ".join(re.findall(r"(?m)^> (.*)", page)) in runs[1].out
    exec(python, {})
    assert (tmp_path / "by_ranks/leaderboard.html").exists()


@pytest.fixture
def stored(tmp_path):
    """Each entry's metrics.json and planes.csv."""
    contest = Contest(tmp_path)
    for name, noise in (("good", 10), ("poor", 40)):
        contest.enter(name, noise)
        places = "--ground-truth", contest.truth, "--output", tmp_path / "stored" / name
        assert run("score", contest.entries / name, *places).code == 0
    return tmp_path / "stored"


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


def test_stored_results_with_different_signatures_are_refused(stored, tmp_path):
    edit(stored / "poor/metrics.json", lambda it: it.update(signature="denoise-score rules:0"))
    done = run("rank", "--scores", stored, "--output", tmp_path / "out")
    assert done.code == 4
    assert "poor: denoise-score rules:0" in done.last_line


def test_stored_results_that_are_damaged_or_stale_are_unranked(stored, tmp_path):
    (stored / "empty").mkdir()
    (stored / "cut.json").write_text('{"aggreg')
    shutil.copytree(stored / "poor", stored / "stale")
    shutil.copy(stored / "good/planes.csv", stored / "stale")
    for _ in range(2):  # the output folder is no entry the second time
        document = rank_scores(stored, stored / "board")
    causes = {it["entry"]: it["reason"].split(": ")[1] for it in document["unranked"]}
    assert causes == {
        "cut": "unreadable scores",
        "empty": "no scores",
        "stale": "results of two runs",
    }
    assert document["winner"] == "good"


def test_an_entry_with_only_aggregates_leaves_an_order_without_a_claim(stored, tmp_path):
    full = rank_scores(stored, tmp_path / "out")
    (stored / "poor/planes.csv").unlink()
    document = rank_scores(stored, tmp_path / "out")
    assert (order(document), document["winner"]) == (order(full), None)
    edit(stored / "poor/metrics.json", lambda it: it["counts"].update(cases=5))
    assert "missing case" in rank_scores(stored, tmp_path / "out")["unranked"][0]["reason"]


@pytest.mark.data
@pytest.mark.parametrize("without", ["nothing", "planes.csv", "metrics.json"])
def test_released_results_rank_as_their_stored_leaderboard(data, tmp_path, without):
    released = data / "released/e3610fd"
    shutil.copytree(released / "scores", tmp_path / "in", ignore=shutil.ignore_patterns(without))
    found = rank_scores(tmp_path / "in", tmp_path / "out")
    expected = json.loads((released / "leaderboard/leaderboard.json").read_text())
    assert set(found) >= set(expected)
    for ours, theirs in zip(found["entries"], expected["entries"], strict=True):
        assert list(ours) == list(theirs)
        ends = {key: approx(theirs[key], abs=0.5) for key in ("score_low", "score_high")}
        assert ours == {key: approx(it, abs=2e-6) for key, it in theirs.items()} | ends


@pytest.mark.parametrize("hard_plane", ["", "shy,c{0},0,\n"])
def test_an_entry_that_lacks_a_plane_is_unranked(table, tmp_path, hard_plane):
    rows = hard_plane + "shy,c{0},1,30\nall,c{0},0,10\nall,c{0},1,31\nall,c{0},2,\n"
    text = "entry,case,plane,psnr\n" + "".join(map(rows.format, range(5)))
    document = rank_scores(table(text), tmp_path / "board")
    assert order(document) == [("all", 20.5)]
    assert "missing case" in document["unranked"][0]["reason"]


def test_a_planes_csv_that_lacks_a_plane_is_unranked(tmp_path):
    for entry, rows in (("shy", "c,0,30\n"), ("all", "c,0,31\nc,1,10\n")):
        (tmp_path / "in" / entry).mkdir(parents=True)
        (tmp_path / "in" / entry / "planes.csv").write_text(f"case,plane,psnr\n{rows}")
    assert order(rank_scores(tmp_path / "in", tmp_path / "board")) == [("all", 20.5)]


def test_names_that_look_like_our_guard_read_back(tmp_path):
    frame = pandas.DataFrame({"entry": ["=x", "''=x"], "case": "c", "SI.PSNR": [1.0, 2.0]})
    first = denoise_score.rank(frame, output=tmp_path).table
    assert (len(first), "si_psnr" in first) == (2, True)
    assert denoise_score.rank(tmp_path / "scores.csv").table.equals(first)


def test_a_columns_name_is_no_markup_on_the_screen(table, tmp_path):
    done = run("rank", "--scores", table(CLEAN.replace("psnr", "[/x]")), "--output", tmp_path / "o")
    assert (done.code, "[/x]" in done.out.splitlines()[0]) == (0, True)
