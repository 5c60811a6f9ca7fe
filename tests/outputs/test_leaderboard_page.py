"""What the leaderboard's page says, read without a browser."""

import html
import re
from xml.etree import ElementTree

import pandas
import pytest

import denoise_score
from denoise_score.metrics import METRICS
from denoise_score.outputs.glossary import metric_meaning
from tests.contest import rank_scores, spaced_scores
from tests.helpers import HOSTILE


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def page_of(scores, folder, **options):
    denoise_score.rank(scores, output=folder, **options)
    return (folder / "leaderboard.html").read_text("utf-8")


def table_of(page, number=0):
    """The headings, and the rows."""
    head, body = page.split(f'id="table-{number}"')[1].split("</table>")[0].split("<tbody>")
    rows = [re.findall(r"<t[dh].*?</t[dh]>", row) for row in body.split("</tr>")[:-1]]
    headings = re.findall(r"<button>(.*?)</button>", head)
    return list(map(words, headings)), [list(map(words, row)) for row in rows]


@pytest.fixture(scope="module")
def contest():
    scores = spaced_scores(["part", "a", "a2", "b", "base", "cheat", "late", "broken"])
    scores = scores[(scores.entry != "part") | (scores.dataset == "cells")]
    scores = scores[(scores.entry != "broken") | (scores.case != "secret1")]
    roster = pandas.DataFrame(
        [
            ("a", "Ann", "2025-01-01", "", ""),
            ("a2", "Ann", "2025-01-01", "", ""),
            *((name, "", "2025-01-01", "", "") for name in ("b", "part", "broken")),
            ("base", "", "", "baseline", ""),
            ("cheat", "", "", "disqualified", HOSTILE),
            ("late", "", "2025-03-01", "", ""),
        ],
        columns=["entry", "team", "submitted", "status", "reason"],
    )
    return scores, {"roster": roster, "per_team": "best", "deadline": "2025-02-01"}


def test_the_table_has_teams_baselines_and_each_datasets_mean_and_rank(contest, tmp_path):
    headings, rows = table_of(page_of(contest[0], tmp_path, **contest[1]))
    assert headings[2:7] == ["Mean PSNR (dB)", "Possible ranks", "cells", "nuclei", "MAE"]
    assert [row[:7] for row in rows] == [
        ["1", "a Ann", "44.00", "1", "39.00 (2)", "49.00 (1)", "199.0000"],
        ["2", "b", "42.00", "2", "37.00 (3)", "47.00 (2)", "197.0000"],
        ["\N{EN DASH}", "base baseline", "41.00", "\N{EN DASH}", "36.00", "46.00", "196.0000"],
    ]


def test_the_unranked_come_before_the_table_and_name_no_case(contest, tmp_path):
    page = page_of(contest[0], tmp_path, **contest[1])
    top = words(page.split("<main>")[1].split("<table")[0])
    for text in (
        "a (Ann) wins.",
        "1 disqualified, 1 faulty or incomplete, 1 late, 1 with only some datasets, 1 replaced",
        f"cheat: disqualified: {HOSTILE}",
        "late: submitted after the deadline",
        "part: covers only cells; ranked 1 of 3 in cells",
        "a2 Ann: its team's best entry is a",
    ):
        assert text in top
    assert "secret1" in (tmp_path / "leaderboard.csv").read_text()
    assert "secret" not in page


def test_the_audit_leaves_no_trace(tmp_path):
    scores = spaced_scores(["a", "b"])
    found = denoise_score.rank(
        pandas.concat([scores, scores[scores.entry == "a"].assign(entry="twin")]), output=tmp_path
    )
    assert found.audit
    for text in ((tmp_path / "leaderboard.html").read_text("utf-8"), found._repr_html_()):
        assert not any(it in text for it in ("audit", "secret", found.audit[0][-1]))


@pytest.mark.parametrize(
    ("options", "overall", "dataset"),
    [
        ({"overall": "mean-rank"}, "Mean rank over datasets", "Mean PSNR (dB)"),
        ({"method": "median", "rank_by": "mae"}, "Median MAE", "Median MAE"),
        ({"method": "significance"}, "Significant wins by PSNR", "Significant wins by PSNR"),
    ],
)
def test_every_column_says_what_it_holds_and_is_explained(tmp_path, options, overall, dataset):
    page = page_of(spaced_scores("abc"), tmp_path, **options)
    first, second = table_of(page)[0], table_of(page, 1)[0]
    assert (first[2], second[2]) == (overall, dataset)
    legend = dict(re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", page))
    assert {*first, *second} - set(legend) == {"Entry", "cells", "nuclei"}
    assert legend["MAE"].endswith("Lower is better.")
    assert legend["PSNR (dB)"].endswith("Higher is better.")


def test_every_metric_has_words_of_its_own():
    assert [name for name in METRICS if metric_meaning(name).startswith("As defined")] == []


def test_close_entries_get_the_digits_that_tell_them_apart(tmp_path):
    page = page_of(pandas.DataFrame({"entry": ["a", "b"], "psnr": [30.0012, 30.0004]}), tmp_path)
    assert table_of(page) == (
        ["Rank", "Entry", "Mean PSNR (dB)"],
        [["1", "a", "30.001"], ["2", "b", "30.000"]],
    )
    assert "Means alone cannot show" in page
    assert "Possible ranks" not in page


def test_an_empty_overall_board_leads_to_the_datasets(tmp_path):
    scores = spaced_scores("ab")
    page = page_of(scores[(scores.entry == "a") == (scores.dataset == "cells")], tmp_path)
    assert "There is no overall ranking." in page
    assert 'id="table-0"' not in page
    assert [table_of(page, number)[1][0][1] for number in (1, 2)] == ["a", "b"]


def test_a_chart_file_keeps_all_of_a_long_name(tmp_path):
    names = [f"{'x' * 40}{at}{'y' * 40}" for at in range(3)]
    denoise_score.rank(spaced_scores(names), output=tmp_path)
    text = "".join(it.text or "" for it in ElementTree.parse(tmp_path / "ranks.svg").iter())
    assert all(name in text for name in names)


def test_titles_and_names_stay_text_on_the_page_and_in_a_notebook(tmp_path):
    scores = spaced_scores([HOSTILE, "b\u202e"], [HOSTILE, "</script>"])
    scores = scores.rename(columns={"mae": "<b onx=2>"})
    scores.to_csv(tmp_path / "in.csv", index=False)
    rank_scores(tmp_path / "in.csv", tmp_path, "--title", f"The {HOSTILE}")
    page = (tmp_path / "leaderboard.html").read_text("utf-8")
    cell = denoise_score.rank(scores, title=f"The {HOSTILE}")._repr_html_()
    assert (page.count("</script>"), cell.count("</script>")) == (1, 0)
    for text in (page, cell):
        assert not re.search("<b onx|\u202e", text)
        assert all(it in words(text) for it in (f"The {HOSTILE}", "b(U+202E)", "45.00"))
