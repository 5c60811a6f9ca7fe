"""The tables for a paper, in Markdown and LaTeX. They name entries and datasets, but no case."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from denoise_score.outputs.page import code_of, visible
from denoise_score.ranking.boards import Board, Difference
from denoise_score.ranking.ranks import ranks_of
from denoise_score.ranking.verdict import amount

# As much as fits on a page. A table with more is split.
_MOST_SCORE_COLUMNS, _MOST_DIFFERENCE_COLUMNS, _MOST_LATEX_ROWS = 4, 2, 40
_LONGEST_LATEX_NAME = 20

_LATEX = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "[": "{[}",  # at the start of a row, this and * would belong to the \\ before it
    "*": "{*}",
    "±": r"$\pm$",
    "\N{MICRO SIGN}": r"$\mu$",
    "\N{MINUS SIGN}": "$-$",
}
# The letters beyond ASCII that pdfLaTeX sets without any package.
_LATEX_LETTERS = (
    "ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝßàáâãäåæçèéêëìíîïñòóôõöøùúûüýÿĆćČčĚěĞğŁłŃńŇňŐőŒœŘřŚśŞşŠšŮůŰűŹźŻżŽž"
)


class Cell(NamedTuple):
    """Text in a table. The best in a column is set in bold."""

    text: str
    is_best: bool = False
    is_name: bool = False


class PaperTable(NamedTuple):
    """A table with a row for each entry, and its other columns under their headings."""

    caption: str
    entries: Sequence[str]
    columns: Sequence[tuple[str, list[Cell]]]


def _split(table: PaperTable, most: int) -> Iterator[PaperTable]:
    for start in range(0, len(table.columns), most):
        yield table._replace(columns=table.columns[start : start + most])


def _signed(text: str) -> str:
    return re.sub(r"(?<!e)-(?=\d)", "\N{MINUS SIGN}", text)


def _means(board: Board, metric: str, entries: Sequence[str]) -> list[Cell]:
    """Each entry's mean, or a dash if it is not on this board. A baseline is never the best."""
    scores, column = board.shown, board.scores.columns[metric]
    ranks, cells = ranks_of(column.sign * board.scores.means[metric]), {}
    for at, entry in enumerate(scores.entries):
        text = column.format(scores.means[metric][at])
        if scores.has_cases and len(scores.cases) > 1:
            text += f" ± {column.format(scores.deviations[metric][at])}"
        cells[entry] = Cell(_signed(text), at < len(ranks) and ranks[at] == 1)
    return [cells.get(entry, Cell("-")) for entry in entries]


def _score_tables(boards: list[Board]) -> Iterator[PaperTable]:
    overall, *others = boards
    entries, columns = overall.shown.entries, overall.scores.columns
    spread = " ± standard deviation over the cases" if overall.scores.has_cases else ""
    weights = " Datasets weigh alike in the mean." if others else ""
    means = [(column.heading, _means(overall, name, entries)) for name, column in columns.items()]
    caption = f"Mean{spread}, with the best in bold.{weights}"
    yield PaperTable(caption, list(map(overall.label, entries)), means)
    labels = {it: board.label(it) for board in boards for it in board.scores.entries}
    labels |= {it: board.label(it) for board in boards for it in board.baselines}
    for name, column in columns.items() if others else ():
        caption = f"{column.heading} by dataset: mean{spread}, with the best in bold."
        means = [(board.dataset, _means(board, name, list(labels))) for board in others]
        yield PaperTable(caption, list(labels.values()), means)


def _difference_cell(found: Difference) -> Cell:
    text = amount(found.difference)
    if found.low is not None and found.high is not None:
        text += f" ({amount(found.low)} to {amount(found.high)})"
    return Cell(_signed(text))


def _difference_table(board: Board) -> PaperTable:
    first, *others = board.shown.entries
    columns = [
        (board.scores.columns[name].heading, list(map(_difference_cell, own)))
        for name, own in board.shown_differences.items()
    ]
    caption = f"Paired differences: the mean of {first} minus that of each entry"
    if any(board.differences.values()):
        caption += ", with 95% intervals that are not adjusted for their number"
    return PaperTable(f"{caption}.", list(map(board.label, others)), columns)


def _unranked_table(board: Board) -> PaperTable:
    unranked = board.scores.unranked
    causes = [Cell(why.cause, is_name=True) for why in unranked.values()]
    caption = f"Not ranked{' overall' * (len(board.scores.datasets) > 1)}."
    return PaperTable(caption, list(map(board.label, unranked)), [("Why", causes)])


def _rank_table(board: Board, ranks: Mapping[str, Sequence[int]]) -> PaperTable:
    titles = " and ".join(board.scores.columns[name].title for name in board.scores.rank_by)
    columns = [(name, [Cell(str(it), it == 1) for it in own]) for name, own in ranks.items()]
    labels = list(map(board.label, board.scores.entries))
    caption = f"Ranks by {titles} under each method."
    if len(labels) > 1 and set(ranks.get("significance", ())) == {1}:
        caption += (
            " Under significance all tie, since that test finds no difference in these cases."
        )
    return PaperTable(caption, labels, columns)


def paper_tables(boards: list[Board]) -> list[PaperTable]:
    """The means by metric and dataset, the differences, the ranks by method, and the unranked."""
    overall = boards[0]
    tables = [part for it in _score_tables(boards) for part in _split(it, _MOST_SCORE_COLUMNS)]
    if overall.scores.entries:
        tables += _split(_difference_table(overall), _MOST_DIFFERENCE_COLUMNS)
    ranks = {name: own.tolist() for name, own in overall.ranks_by_method.items()}
    tables += _rank_table(overall, ranks), _unranked_table(overall)
    return [table for table in tables if table.entries]


def _rows(table: PaperTable) -> list[list[Cell]]:
    """The headings, and then a row for each entry."""
    columns = [("Entry", [Cell(entry, is_name=True) for entry in table.entries]), *table.columns]
    return [list(row) for row in zip(*([Cell(top), *own] for top, own in columns), strict=True)]


def _markdown_text(text: str) -> str:
    # An underscore within a word is safe. A colon, an @ or "www." could make a link.
    special = r"[\\`*\[\]|~$#@]|:(?=\S)|(?<=www)\.|(?<![^\W_])_|_(?![^\W_])"
    text = re.sub(special, r"\\\g<0>", visible(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown(tables: list[PaperTable]) -> str:
    """The tables as GitHub and Pandoc read them."""
    lines = []
    for number, table in enumerate(tables, 1):
        headings, *rows = (
            " | ".join(
                ("**{}**" if it.is_best else "{}").format(_markdown_text(it.text)) for it in row
            )
            for row in _rows(table)
        )
        lines += [f"Table {number}. {_markdown_text(table.caption)}", "", f"| {headings} |"]
        lines += ["|:--|" + "--:|" * len(table.columns), *(f"| {row} |" for row in rows), ""]
    return "\n".join(lines)


def _latex_text(text: str) -> str:
    def escaped(char: str) -> str:
        is_plain = " " <= char <= "~" or char in _LATEX_LETTERS
        return _LATEX.get(char, char if is_plain else code_of(char))

    return re.sub("-(?=-)", "-{}", "".join(map(escaped, unicodedata.normalize("NFC", text))))


def _latex_cell(cell: Cell) -> str:
    if cell.is_name and len(cell.text) > _LONGEST_LATEX_NAME:  # or the numbers would leave the page
        lines = r"\\ ".join(map(_latex_text, textwrap.wrap(cell.text, _LONGEST_LATEX_NAME)))
        return r"\begin{tabular}[t]{@{}l@{}}" + lines + r"\end{tabular}"
    text = _latex_text(cell.text)
    return rf"\textbf{{{text}}}" if cell.is_best else text


def latex(tables: list[PaperTable]) -> str:
    r"""The tables as floats to \input, which need no package."""
    lines = []
    for table in tables:
        headings, *rows = (" & ".join(map(_latex_cell, row)) + r" \\" for row in _rows(table))
        for start in range(0, len(rows), _MOST_LATEX_ROWS):
            lines += [
                r"\begin{table}[htbp]",
                r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
                rf"\caption{{{_latex_text(table.caption)}{' Continued.' if start else ''}}}",
                rf"\smallskip\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
                *(r"\hline", headings, r"\hline"),
                *rows[start : start + _MOST_LATEX_ROWS],
                *(r"\hline", r"\end{tabular}", r"\end{table}", ""),
            ]
    return "\n".join(lines)
