"""The tables and charts that `rank` writes for a paper."""

import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas
import pytest
from markdown_it import MarkdownIt

import denoise_score

NAMES = [
    r"\input{x} $a_b^c$ 5% & #1 ~",
    "[1] *a* _b_ `c` | --d",
    '<b onx=1>"a"</b>&amp;',
    "![x](http://a.b)",
    "Zoë",
    "去噪\x01",
]


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    random, output = np.random.default_rng(0), tmp_path_factory.mktemp("paper")
    rows = [
        (name, dataset, f"secret{case}", 30 - 9 * at + random.normal(), random.normal())
        for at, name in enumerate(NAMES)
        for dataset in NAMES[:2]
        for case in range(6)
    ]
    table = pandas.DataFrame(rows, columns=["entry", "dataset", "case", "psnr", "<i>_%"])
    denoise_score.rank(table, output=output)
    return output


def test_means_and_deviations_with_the_best_in_bold(tmp_path):
    rows = [("a", 1, 30, 4), ("a", 2, 32, 6), ("b", 1, 20, 1), ("b", 2, 21, 1)]
    table = pandas.DataFrame(rows, columns=["entry", "case", "psnr", "mae"])
    denoise_score.rank(table, output=tmp_path)
    text = (tmp_path / "tables.md").read_text(encoding="utf-8")
    assert "| a | **31.00 ± 1.00** | 5.0000 ± 1.0000 |" in text
    assert "| b | 20.50 ± 0.50 | **1.0000 ± 0.0000** |" in text
    assert "| b | 10.5 | 4 |" in text
    assert r"a & \textbf{31.00 $\pm$ 1.00} & 5.0000" in (tmp_path / "tables.tex").read_text()


def test_names_stay_text_in_markdown(hostile):
    text = (hostile / "tables.md").read_text(encoding="utf-8")
    page = ElementTree.fromstring(f"<a>{MarkdownIt().enable('table').render(text)}</a>")
    names = [row[0].text for row in page.find("table/tbody")]
    assert names == [*NAMES[:-1], "去噪(U+0001)"]


def test_names_stay_text_in_every_chart(hostile):
    charts = list(hostile.glob("*.svg"))
    assert len(charts) == 5
    for path in charts:
        texts = {it.text for it in ElementTree.parse(path).iterfind(".//{*}text")}
        assert texts >= set(NAMES[:-1])


def test_the_map_marks_what_the_intervals_count(hostile):
    def slots(row, kind):
        ends = [(float(it.get("x1")), float(it.get("x2"))) for it in row if it.get("class") == kind]
        return [at for start, end in ends for at in range(round(start / 26), round(end / 26))]

    rows = ElementTree.parse(hostile / "significance.svg").findall(".//{*}g[@class='entry']")
    assert [slots(row, "itself") for row in rows] == [[at] for at in range(6)]
    assert [slots(row, "beats") for row in rows] == [list(range(at + 1, 6)) for at in range(6)]


def test_only_the_private_files_name_a_case(hostile):
    naming = {it.name for it in hostile.iterdir() if b"secret" in it.read_bytes()}
    assert naming == {"scores.csv", "audit.csv"}


def test_names_are_escaped_for_latex(hostile):
    text = (hostile / "tables.tex").read_text(encoding="utf-8")
    assert r"\textbackslash{}input\{x\} \$a\_b\textasciicircum{}c\$ 5\%" in text
    assert "(U+53BB)" in text


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_without_packages(hostile, tmp_path):
    shutil.copy(hostile / "tables.tex", tmp_path)
    source = r"\documentclass{article}\begin{document}\input{tables}\end{document}"
    (tmp_path / "paper.tex").write_text(source)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout
