"""Reads the roster: each entry's team, when it was submitted, and whether it competes."""

import difflib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from denoise_score.entries.sheets import Sheet, read_sheet, sheet_of_frame
from denoise_score.entries.times import Moment, day_orders, read_time
from denoise_score.errors import Fault, RefusedError, SetupError
from denoise_score.inputs.names import case_name, fold, some_of
from denoise_score.ranking.lineup import Lineup
from denoise_score.ranking.table import Unranked

_COLUMNS = ("entry", "team", "submitted", "status", "reason")
_OTHER_HEADINGS = {"team_name": "team", "submitted_at": "submitted", "submitted_on": "submitted"}
_BLANK = ("", "-", "n/a", "#n/a", "<na>")
_COMPETING = ("na", "none", "null", "ok", "active", "competing", "ranked")
_LATE = Unranked("submitted after the deadline", "submitted after the deadline", "late")
_CODABENCH_ID = re.compile(r"(?:sub|ID|pred_res)_(\d+)_")  # how its bulk download names an entry


class _Row(NamedTuple):
    at: int
    entry: str
    team: str
    submitted: str
    status: str
    reason: str


def _plain(name: str) -> str:
    """What a name keeps when it is retyped. A spreadsheet also turns 007 into 7."""
    name = " ".join(fold(name).split())
    return re.sub(r"^0+(?=\d+$)", "", name)


def _read_rows(sheet: Sheet) -> list[_Row]:
    entries, *others = (sheet.text(it, _plain if it == "team" else str) for it in _COLUMNS)
    rows = []
    for at, (entry, *cells) in enumerate(zip(entries, *others, strict=True)):
        team, submitted, status, reason = ("" if fold(it) in _BLANK else it for it in cells)
        status = "" if fold(status) in _COMPETING else fold(status)
        if status not in ("", "baseline", "disqualified"):
            detail = f"expected baseline, disqualified or nothing, found {status!r}"
            raise sheet.fault(at, "unknown status", detail)
        if entry:
            rows.append(_Row(at, entry, team, submitted, status, " ".join(reason.split())))
        elif team or submitted or status:
            raise sheet.fault(at, "no entry", "name it in every row, or remove the row")
    return rows


def _match(sheet: Sheet, names: Collection[str], notes: list[str]) -> dict[str, _Row]:
    """Each entry's row. A row may spell its name loosely, add its suffix or give its number."""
    known = defaultdict(list)
    for name in names:
        known[_plain(name)].append(name)
        if number := _CODABENCH_ID.match(name):
            known[number[1]].append(name)
    rows, strays = dict[str, _Row](), []
    for row in _read_rows(sheet):
        stem = case_name(fold(row.entry).removesuffix(".zip").rstrip("/"))
        fits = (
            [row.entry] if row.entry in names else known[_plain(row.entry)] or known[_plain(stem)]
        )
        if len(fits) > 1:
            detail = f"{row.entry!r} may be any of {some_of(fits)}; spell it as one of those"
            raise sheet.fault(row.at, "ambiguous entry", detail)
        if not fits:
            strays.append(row)
        elif (first := rows.setdefault(fits[0], row))[2:] != row[2:]:
            detail = f"{fits[0]} also has row {sheet.row_numbers[first.at]}; keep one"
            raise sheet.fault(row.at, "repeated entry", detail)
    unlisted = [name for name in names if name not in rows]
    for row in strays:
        # A misspelt name must not let a baseline or a disqualified entry compete.
        if row.status and (near := difflib.get_close_matches(row.entry, unlisted, 1)):
            detail = f"found {row.entry!r}; if that is not {near[0]!r}, give that entry a row too"
            raise sheet.fault(row.at, "no such entry", detail)
    if strays:
        notes.append(
            f"in the roster, but not among the entries: {some_of([r.entry for r in strays])}"
        )
    if unlisted:
        notes.append(f"not in the roster, so each competes with no team: {some_of(unlisted)}")
    return rows


@dataclass(frozen=True)
class Roster:
    """A roster and the rules that go with it. Make one with `Roster.read`."""

    sheet: Sheet
    per_team: str | None
    deadline: Moment | None

    @classmethod
    def read(
        cls, source: Any, per_team: str | None, deadline: str | None, notes: list[str]
    ) -> "Roster":
        """The roster in a CSV file, given by its path, or in a pandas table."""
        if isinstance(source, Path):
            sheet = read_sheet(source, ("entry",), "roster", fewest_columns=1)
        else:
            sheet = sheet_of_frame(source, "roster")
        sheet = sheet.renamed(_OTHER_HEADINGS)
        others = [sheet.headings[name] for name in sheet.cells if name not in _COLUMNS]
        needs = {"entry": True, "team": per_team, "submitted": deadline or per_team == "last"}
        # Under another heading, a disqualification would be missed.
        needs["status"] = any(
            {"baseline", "disqualified"} & set(map(fold, sheet.text(name)))
            for name in sheet.cells
            if name not in _COLUMNS
        )
        if lacking := [name for name, need in needs.items() if need and name not in sheet.cells]:
            detail = f"expected one called {lacking[0]}, found {sheet.listed_headings}"
            raise SetupError(Fault(sheet.source, "missing column", detail))
        if others:
            notes.append(f"these columns of the roster are ignored: {some_of(others)}")
        try:
            end = None if deadline is None else read_time(deadline, set()).latest
        except RefusedError as refusal:
            raise SetupError(refusal.of("deadline")) from refusal
        return cls(sheet, per_team, Moment(end, end) if end else None)

    def _times(self, rows: dict[str, _Row], entries: Sequence[str]) -> dict[str, Moment]:
        if lacking := [it for it in entries if it not in rows or not rows[it].submitted]:
            detail = f"expected a row with the time in submitted for {some_of(lacking)}"
            raise SetupError(Fault(self.sheet.source, "no time", detail))
        times, orders = {}, day_orders(self.sheet.text("submitted"))
        for entry in entries:
            try:
                times[entry] = read_time(rows[entry].submitted, orders)
            except RefusedError as refusal:
                raise self.sheet.fault(rows[entry].at, refusal.cause, refusal.detail) from refusal
        return times

    def _unclear(self, row: _Row, other: str) -> SetupError:
        detail = (
            f"{row.submitted!r} may be before or after {other}; give both with the time of day, "
            "and both or neither with a zone, as in 2025-03-14 17:30:05 +01:00"
        )
        return self.sheet.fault(row.at, "ambiguous time", detail)

    def apply(self, names: Collection[str], notes: list[str]) -> tuple[dict[str, Unranked], Lineup]:
        """The entries that are disqualified or late, and how the others stand."""
        rows, excluded = _match(self.sheet, names, notes), {}
        for entry, row in rows.items():
            if row.status == "disqualified":
                why = ": ".join(filter(None, (row.status, row.reason)))
                excluded[entry] = Unranked(why, why, row.status)
        rivals = [entry for entry in names if entry not in rows or not rows[entry].status]
        if self.deadline:
            for entry, time in self._times(rows, rivals).items():
                if (is_late := time.is_after(self.deadline)) is None:
                    raise self._unclear(rows[entry], "the deadline")
                if is_late:
                    excluded[entry] = _LATE
        teams = {entry: row.team for entry, row in rows.items() if row.team}
        sizes = Counter(teams[it] for it in rivals if it in teams and it not in excluded)
        if not self.per_team and (several := [team for team, size in sizes.items() if size > 1]):
            notes.append(f"without --per-team, all entries of these compete: {some_of(several)}")
        if self.per_team and (alone := [it for it in rivals if it in rows and it not in teams]):
            notes.append(f"no team in the roster, so each competes alone: {some_of(alone)}")

        def last_of(entries: Sequence[str]) -> str:
            last, *others = entries
            times = self._times(rows, entries) if others else {}
            for entry in others:
                last = entry if times[entry].is_after(times[last]) else last
            for entry in entries:
                if entry != last and not times[last].is_after(times[entry]):
                    raise self._unclear(rows[last], f"the time of {entry}")
            return last

        baselines = [entry for entry, row in rows.items() if row.status == "baseline"]
        return excluded, Lineup(teams, baselines, self.per_team, last_of)
