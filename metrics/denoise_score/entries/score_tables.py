"""Reads all entries' scores from one table: the organiser's own, challengeR's, or scores.csv."""

import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.entries.sheets import Sheet, read_sheet, sheet_of_frame
from denoise_score.entries.table import (
    Gathered,
    frame_scores,
    mean_of_planes,
    plain_name,
    require_one,
)
from denoise_score.errors import Fault, SetupError
from denoise_score.inputs.names import fold, some_of
from denoise_score.metrics import METRICS
from denoise_score.outputs.leaderboard import INTERVALS
from denoise_score.ranking.table import BY_FRAME, Case, Unranked
from denoise_score.result import PLACE_COLUMNS

_CHALLENGER = {"alg_name": "entry", "task": "dataset"}
_NAMES = ("entry", "dataset", "case", "group", "plane", "id", "index", *PLACE_COLUMNS)
_PLACES = ("rank", *INTERVALS)  # of leaderboard.csv
_FACTS = ("signature", "targets", "rank_by", "lower_is_better", "cause", "reason")  # of scores.csv


def metric_columns(sheet: Sheet, notes: list[str]) -> dict[str, str]:
    """The name of the metric in each column that holds scores."""
    ours = {plain_name(it.title): name for name, it in METRICS.items()} | {n: n for n in METRICS}
    others = [
        column
        for column in sheet.cells
        if column not in _NAMES + _PLACES + _FACTS and not sheet.headings[column].endswith(BY_FRAME)
    ]
    found = [column for column in others if column in ours or sheet.has_numbers(column)]
    if words := [sheet.headings[column] for column in others if column not in found]:
        if not found:
            sheet.numbers(others[-1])  # names the first cell that is no number, if there is one
        notes.append(f"not numbers, so not scores: {some_of(words)}")
    if not found:
        raise SetupError(Fault(sheet.source, "no scores", "expected a column for each metric"))
    return {column: ours.get(column, sheet.headings[column]) for column in found}


def _fact(sheet: Sheet, column: str, what: str, entries: list[str]) -> str | None:
    """What scores.csv says once for each entry, which must be the same for all."""
    holders: dict[str, list[str]] = defaultdict(list)
    if column in sheet.cells:
        for value, entry in dict.fromkeys(zip(sheet.text(column), entries, strict=True)):
            if value:
                holders[value].append(entry)
    return require_one(what, holders)


def _cases(sheet: Sheet, rows: list[int]) -> dict[int, Case]:
    """The case in each of these rows. Its group need be given in only one of its rows."""
    datasets, names, groups = (sheet.text(it, fold) for it in ("dataset", "case", "group"))
    for column, cells in (("dataset", datasets), ("case", names)):
        if any(cells) and (blank := [row for row in rows if not cells[row]]):
            detail = f"other rows name their {column}; fill it in, or remove the row"
            raise sheet.fault(blank[0], f"no {column}", detail)
    known: dict[tuple[str, str], str] = {}
    for row in rows:
        group = known[datasets[row], names[row]] = (
            known.get((datasets[row], names[row])) or groups[row]
        )
        if names[row] and groups[row] not in ("", group):
            detail = f"{names[row]} is in {groups[row]!r} here, and in {group!r} above"
            raise sheet.fault(row, "two groups for one case", detail)
    cases = {key: Case(*key, group) for key, group in known.items()}
    return {row: cases[datasets[row], names[row]] for row in rows}


def _read_frames(sheet: Sheet, columns: list[str], row: int) -> Floats:
    try:
        return np.array([str(sheet.cells[column][row]).split() for column in columns], float).T
    except ValueError as error:
        detail = "expected as many numbers for each metric, with spaces between; was a cell cut?"
        raise sheet.fault(row, "damaged scores by frame", detail) from error


def _add_rows(gathered: Gathered, sheet: Sheet, entries: list[str], columns: list[str]) -> None:
    values = np.column_stack([sheet.numbers(column) for column in columns])
    causes, reasons, is_blank = sheet.text("cause"), sheet.text("reason"), np.isnan(values).all(1)
    excused = {row for row in np.flatnonzero(is_blank).tolist() if reasons[row]}
    datasets, names = sheet.text("dataset", fold), sheet.text("case")
    for row in excused:
        why = Unranked(causes[row] or "no scores", reasons[row])
        if datasets[row] and (names[row] or not any(names)):
            gathered.gaps[entries[row], datasets[row]] = why
        else:
            gathered.unranked[entries[row]] = why
    rows_of = defaultdict(list)
    scored = [row for row, entry in enumerate(entries) if entry not in gathered.unranked]
    for row, case in _cases(sheet, scored).items():
        rows_of[entries[row], case].append(row)
    by_frame = [plain_name(sheet.headings[column] + BY_FRAME) for column in columns]
    has_frames, listed = set(by_frame) <= set(sheet.cells), values.tolist()
    planes = (
        np.nan_to_num(sheet.numbers("plane"), nan=-1)
        if "plane" in sheet.cells
        else np.zeros(len(entries))
    )
    for (entry, case), rows in rows_of.items():
        scores = listed[rows[0]]
        if "plane" in sheet.cells:
            gathered.note_planes(entry, case, planes[rows], values[rows])
        if len(rows) > 1:
            if len(set(planes[rows])) < len(rows):
                detail = (
                    f"{entry} also has row {sheet.row_numbers[rows[0]]}; expected one row for each "
                    "entry and case, in columns called entry, case and, if needed, dataset"
                )
                raise sheet.fault(rows[-1], "repeated case", detail)
            stack = gathered.by_plane[entry, case] = values[rows][np.argsort(planes[rows])]
            scores = mean_of_planes(stack).tolist()
            gathered.frames[entry, case] = frame_scores(stack, np.arange(len(stack)))
        elif has_frames and sheet.cells[by_frame[0]][rows[0]]:
            gathered.frames[entry, case] = _read_frames(sheet, by_frame, rows[0])
        gathered.rows.setdefault(entry, {})[case] = scores


def read_score_table(source: Any, notes: list[str]) -> Gathered:
    """The scores in a CSV file, given by its path, or in a pandas table."""
    is_file = isinstance(source, Path)
    sheet = read_sheet(source, ("entry", "alg_name")) if is_file else sheet_of_frame(source)
    sheet = sheet.renamed(_CHALLENGER)
    if "entry" not in sheet.cells:
        found = sheet.listed_headings
        detail = f"expected a row for each entry and case, and a column called entry; found {found}"
        raise SetupError(Fault(sheet.source, "no headings", detail))
    entries = sheet.text("entry", lambda name: unicodedata.normalize("NFC", name))
    if "" in entries:
        raise sheet.fault(entries.index(""), "no entry", "name it in every row, or remove the row")
    columns = metric_columns(sheet, notes)

    def names(column: str) -> list[str]:
        return [name for name in (_fact(sheet, column, column, entries) or "").split("|") if name]

    gathered = Gathered(
        list(columns.values()),
        signature=_fact(sheet, "signature", "signatures", entries),
        targets=_fact(sheet, "targets", "targets", entries),
        rank_by=names("rank_by"),
        lower_is_better=names("lower_is_better"),
    )
    _add_rows(gathered, sheet, entries, list(columns))
    return gathered
