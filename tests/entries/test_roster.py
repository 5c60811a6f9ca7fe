import csv
import datetime
import json

import numpy as np
import pandas
import pytest
from pytest import approx

import denoise_score
from denoise_score import SetupError
from tests.contest import Contest, rank_scores, written
from tests.helpers import HOSTILE, run

LEVELS = {"base": 40, "cheat": 36, "a1": 34, "a2": 32, "b1": 30, "late": 35, "007": 28}
ROSTER = """entry,team,submitted,status,reason
base,,,baseline,
cheat,C,2025-03-01 10:00,disqualified,trained on the targets
a1,A,2025-03-02 10:00,,
a2,a ,2025-03-13 10:00,,
b1,B,2025-03-14 23:00,,
late,B,2025-03-15 00:01,,
7,D,2025-03-04 09:00,,
"""
RULES = "--per-team", "best", "--deadline", "2025-03-14"


@pytest.fixture(scope="module")
def scores():
    random = np.random.default_rng(0)
    rows = [(n, c, at + c + random.normal(0, 0.2)) for n, at in LEVELS.items() for c in range(8)]
    return pandas.DataFrame(rows, columns=["entry", "case", "psnr"])


@pytest.fixture
def ranked(scores, tmp_path):
    def ranked(text=ROSTER, **options):
        (tmp_path / "roster.csv").write_text(text, encoding="utf-8")
        return denoise_score.rank(scores, roster=tmp_path / "roster.csv", **options)

    return ranked


def statuses(found):
    return dict(zip(found.table.entry, found.table.status, strict=True))


def test_every_output_shows_the_roster(scores, tmp_path):
    scores.to_csv(tmp_path / "in.csv")
    (tmp_path / "roster.csv").write_text(ROSTER)
    flags = "--roster", tmp_path / "roster.csv", *RULES
    done = run("rank", "--scores", tmp_path / "in.csv", "--output", tmp_path / "out", *flags)
    files = {name: it.decode() for name, it in written(tmp_path / "out").items()}
    rows = list(csv.DictReader(files["leaderboard.csv"].splitlines()))
    assert [(it["rank"], it["entry"], it["team"], it["status"]) for it in rows] == [
        ("1", "a1", "A", "ranked"),
        ("2", "b1", "B", "ranked"),
        ("3", "007", "D", "ranked"),
        ("", "base", "", "baseline"),
        ("", "a2", "A", "superseded"),
        ("", "cheat", "C", "disqualified"),
        ("", "late", "B", "late"),
    ]
    means = scores.groupby("entry").psnr.mean()
    document = json.loads(files["leaderboard.json"])
    assert (document["winner"], len(document["entries"]), len(document["p_values"])) == ("a1", 3, 3)
    assert document["baselines"][0]["score"] == approx(means["base"])
    assert document["baseline_differences"][0]["difference"] == approx(means.a1 - means.base)
    assert "a1 is behind the baseline base" in done.out
    assert "baseline   base" in done.out
    for text in (done.err, *(files[it] for it in ("leaderboard.html", "tables.md"))):
        assert "disqualified: trained on the targets" in text
    for name in ("tables.md", "tables.tex", "scores.svg", "differences.svg"):
        assert "base (baseline)" in files[name]
    assert "a1 (A)" in files["ranks.svg"]
    assert "baseline" not in files["ranks.svg"]
    rank_scores(tmp_path / "out/scores.csv", tmp_path / "again", *flags)
    assert written(tmp_path / "again") == written(tmp_path / "out")


@pytest.mark.parametrize("method", ["mean", "mean-rank", "significance"])
def test_those_who_do_not_compete_change_nothing(scores, ranked, method):
    found = ranked(method=method, per_team="last", deadline="2025-03-14")
    alone = denoise_score.rank(scores[scores.entry.isin(["a2", "b1", "007"])], method=method)
    columns = list(alone.table.columns[:-1])
    pandas.testing.assert_frame_equal(found.table[columns][:3], alone.table[columns])
    assert found.winner == alone.winner
    assert found.table.score.isna()[3] == (method != "mean")


def test_without_per_team_all_compete_and_a_note_says_so(ranked):
    found = ranked()
    assert list(found.table.entry[:5]) == ["late", "a1", "a2", "b1", "007"]
    assert "without --per-team, all entries of these compete: A, B" in found.notes


@pytest.mark.parametrize(
    ("submitted", "deadline", "is_late"),
    [
        ("2025-03-14 12:00", "2025-03-14 12:00", False),
        ("2025-03-14 12:00:01", "2025-03-14T12:00", True),
        ("2025-03-14 23:59:59", datetime.date(2025, 3, 14), False),
        ("2025-03-14", "2025-03-14", False),
        ("2025-03-14T13:30:00+02:00", "2025-03-14 12:00 UTC", False),
        ("2025-03-14 13:30 UTC+2", "2025-03-14T11:00:00Z", True),
        ("2025-03-14 13:30 UTC+2", "2025-03-14T12:00:00Z", False),
        ("2025-03-14 08:00:00.25-0500", "2025-03-14 12:00 GMT", True),
        ("2025-03-15 11:59 UTC", "2025-03-14 AoE", False),
        ("2025-03-15 12:01 UTC", "2025-03-14 (AoE)", True),
        ("2025-07-01 10:30Z", "2025-07-01 12:00 Europe/Berlin", True),
        ("2025-03-10 08:00 UTC", "2025-03-14 12:00", False),
        ("3/14/25 1:00 PM", "14/03/2025 12:00", True),
        ("01.04.2025 09:00", "2025-03-14", True),
        ("March 14, 2025, 11:00 a.m.", "14 Mar 2025 12:00", False),
        ("2025/04/03 09:00", "2025-03-14", True),
    ],
)
def test_the_deadline(scores, submitted, deadline, is_late):
    roster = pandas.DataFrame({"entry": ["a1", "b1"], "submitted": [submitted, "2020-01-01"]})
    two = scores[scores.entry.isin(roster.entry)]
    found = denoise_score.rank(two, roster=roster, deadline=deadline)
    assert statuses(found)["a1"] == ("late" if is_late else "ranked")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("2025-03-02 10:00", "02/03/2025 10:00", "row 4: ambiguous date"),
        ("2025-03-02 10:00", "2025-03-14 20:00 UTC", "row 4: ambiguous time"),
        ("2025-03-02 10:00", "2025-03-13 10:00", "ambiguous time"),
        ("2025-03-02 10:00", "2025-03-02 10:00 CST", "not a time"),
        ("2025-03-02 10:00", "45718.4", "not a time"),
        ("2025-03-02 10:00", "March 2", "not a time"),
        ("2025-03-02 10:00", "", "no time: expected a row with the time in submitted for a1"),
        ("a1,", "someone,", "no time"),
        ("cheat,", "cheet,", "row 3: no such entry"),
        ("disqualified", "disqualifed", "unknown status"),
        ("status", "state", "expected one called status"),
        ("team", "group", "expected one called team"),
        ("a2,", "A1.zip,", "row 5: repeated entry"),
    ],
)
def test_what_is_unclear_is_refused(ranked, old, new, words):
    with pytest.raises(SetupError, match=words):
        ranked(ROSTER.replace(old, new), per_team="last", deadline="2025-03-14")


def test_one_day_past_12_settles_the_order_of_a_column(ranked):
    rows = "a1;A;02/04/2025 10:00\na2;A;04/03/2025 10:00\nb1;B;{}/2025 10:00\n"
    for third, last in (("13/03", "a1"), ("03/13", "a2")):
        text = "\ufeffOur teams\n\nEntry;Team name;Submitted\n" + rows.format(third)
        assert statuses(ranked(text, per_team="last"))[last] == "ranked"


def test_entries_that_are_missing_on_either_side_are_named(ranked):
    found = ranked("entry\nA1\nghost\n")
    assert set(statuses(found).values()) == {"ranked"}
    assert "in the roster, but not among the entries: ghost" in found.notes
    assert any(it.startswith("not in the roster") and "a1" not in it for it in found.notes)


def test_its_rules_need_a_roster(scores, tmp_path):
    assert run("rank", "--scores", "a", "--output", tmp_path, "--per-team", "best").code == 2
    with pytest.raises(SetupError, match="need one"):
        denoise_score.rank(scores, deadline="2025-03-14")


def test_a_disqualified_entry_has_no_say_in_the_cases(scores):
    extra = pandas.concat([scores, pandas.DataFrame([("cheat", 99, 50.0)], columns=scores.columns)])
    roster = pandas.DataFrame({"entry": ["cheat"], "status": ["Disqualified"]})
    assert denoise_score.rank(extra, roster=roster).winner == "base"


def test_with_images_the_excluded_are_not_scored_and_names_stay_text(tmp_path):
    contest = Contest(tmp_path)
    for name, noise in {"good": 10, "poor": 40, "out": 5}.items():
        contest.enter(name, noise)
    roster = tmp_path / "roster.csv"
    roster.write_text(f"entry,team,status,reason\ngood,{HOSTILE},,\nout,,disqualified,{HOSTILE}")
    assert "scored now: 2" in contest.rank("--roster", roster).err
    assert contest.rows()[0]["team"] == f"'{HOSTILE}"
    for name, content in written(contest.output).items():
        assert b"<b onx" not in content or name.endswith((".csv", ".json"))
