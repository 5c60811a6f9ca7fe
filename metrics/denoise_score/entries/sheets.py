"""Turns a CSV file, as spreadsheets save it, or a pandas table into columns of text or numbers."""

import contextlib
import csv
import io
import itertools
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from denoise_score.arrays import Floats
from denoise_score.entries.table import plain_name
from denoise_score.errors import Fault, SetupError

_DELIMITERS = ",;\t|"
_INDEX_HEADINGS = ("X", "...1", "level_0")  # what R and pandas call an index that they read back
_MOST_TITLE_ROWS = 30
_NO_SCORE = {"", "-", "na", "n/a", "#n/a", "<na>", "null", "none"}  # float() reads "nan" and "inf"
_FORMULA_GUARD = re.compile(r"^'(?=[ ']*[-=+@\t\r\n])")  # our CSV files put it before a name


@dataclass(frozen=True)
class Sheet:
    """A table as it was written.

    Attributes:
        source: Its name, for messages.
        cells: Each column, under the plain form of its heading.
        headings: Each heading as it was written, under its plain form.
        row_numbers: Of each row, as a spreadsheet shows them.
    """

    source: str
    cells: dict[str, Sequence[Any]]
    headings: dict[str, str]
    row_numbers: Sequence[int]
    delimiter: str = ","

    def fault(self, row: int, cause: str, detail: str) -> SetupError:
        """An error that names the row at this position."""
        return SetupError(Fault(f"{self.source}, row {self.row_numbers[row]}", cause, detail))

    @property
    def listed_headings(self) -> str:
        """The headings as they were written, for a message."""
        return ", ".join(filter(None, self.headings.values()))

    def renamed(self, names: Mapping[str, str]) -> "Sheet":
        """The sheet with these columns under new names, except where it has the new name too."""
        free = {old: new for old, new in names.items() if new not in self.cells}
        return replace(self, cells={free.get(name, name): it for name, it in self.cells.items()})

    def text(self, column: str, alike: Callable[[str], str] = str) -> list[str]:
        """A column of names, which is all empty if the sheet lacks it.

        Names for which `alike` gives the same are all spelt as the first of them is.
        """
        cells = self.cells.get(column, [""] * len(self.row_numbers))
        names, spellings = {}, dict[str, str]()
        for cell in dict.fromkeys(cells):
            name = _FORMULA_GUARD.sub("", str(cell).strip())
            names[cell] = spellings.setdefault(alike(name), name)
        return [names[cell] for cell in cells]

    def has_numbers(self, column: str) -> bool:
        """Whether most of a column's filled cells are numbers."""
        filled = (it for it in self.cells[column] if str(it).strip().lower() not in _NO_SCORE)
        found = [_number(str(cell)) is not None for cell in itertools.islice(filled, 1000)]
        return 2 * sum(found) > len(found)

    def numbers(self, column: str) -> Floats:
        """A column of scores, with NaN for a missing one. It may have decimal commas."""
        with contextlib.suppress(ValueError, TypeError):
            return np.array(self.cells[column], float)
        cells = [str(cell).strip() for cell in self.cells[column]]
        numbers = [np.nan if cell.lower() in _NO_SCORE else _number(cell) for cell in cells]
        heading = self.headings[column]
        if None in numbers:
            row = numbers.index(None)
            detail = (
                f"found {cells[row]!r} under {heading}; expected a number without a unit or "
                "thousands separators, or nothing"
            )
            raise self.fault(row, "not a number", detail)
        if commas := [row for row, cell in enumerate(cells) if "," in cell]:
            may_be_thousands = self.delimiter != ";" and all(
                re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cells[row]) for row in commas
            )
            if may_be_thousands or any("." in cell for cell in cells):
                detail = (
                    f"the comma in {cells[commas[0]]!r} may mark decimals or thousands; write "
                    f"all of {heading} with decimal points, and no thousands separators"
                )
                raise self.fault(commas[0], "ambiguous number", detail)
        return np.array(numbers, float)


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def _sheet(
    source: str,
    what: str,
    header: Sequence[str],
    rows: dict[int, Sequence[Any]],
    delimiter: str = ",",
) -> Sheet:
    """Columns without a heading are dropped, and so is the index that R and pandas write."""
    names = [plain_name(re.sub(r"^Unnamed: \d+$", "", heading)) for heading in header]
    first = next((at for at, name in enumerate(names) if name), 0)
    if names and header[first].strip() in _INDEX_HEADINGS:
        names[first] = ""
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise SetupError(Fault(source, "repeated column", f"found {twice[0]!r} twice; remove one"))
    if not rows:
        raise SetupError(Fault(source, f"no {what}", "expected rows below the headings"))
    columns = itertools.zip_longest(*rows.values(), fillvalue="")
    padded = itertools.chain(columns, itertools.repeat([""] * len(rows)))
    cells: dict[str, Sequence[Any]] = {n: it for n, it in zip(names, padded, strict=False) if n}
    headings = {n: _FORMULA_GUARD.sub("", it.strip()) for n, it in zip(names, header, strict=True)}
    return Sheet(source, cells, headings, list(rows), delimiter)


def sheet_of_frame(table: Any, what: str = "scores") -> Sheet:
    """The columns of a pandas table, with those of its index that have names."""
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    table = table.reset_index(named) if named else table
    rows = table.astype(object).where(table.notna(), "").to_numpy().tolist()
    return _sheet("the table", what, list(map(str, table.columns)), dict(enumerate(rows, 1)))


@contextlib.contextmanager
def _reading(source: str, what: str) -> Iterator[None]:
    limit = csv.field_size_limit(2**31 - 1)  # one cell may hold all the frames of a movie
    try:
        yield
    except OSError as error:
        raise SetupError(Fault(source, f"unreadable {what}", str(error.strerror))) from error
    except (UnicodeDecodeError, csv.Error) as error:
        detail = f'expected a table saved as "CSV UTF-8" ({error})'
        raise SetupError(Fault(source, f"unreadable {what}", detail)) from error
    finally:
        csv.field_size_limit(limit)


def read_sheet(
    path: Path, landmarks: Collection[str], what: str = "scores", fewest_columns: int = 2
) -> Sheet:
    """Read a CSV file, whose headings are the first row that has one of the `landmarks`.

    `what` is what messages call its content.
    """
    with _reading(str(path), what):
        text = path.read_bytes().decode("utf-8-sig")
        readers = {
            it: csv.reader(io.StringIO(text, newline=""), delimiter=it, skipinitialspace=True)
            for it in _DELIMITERS
        }
        for number, delimiter in itertools.product(range(1, _MOST_TITLE_ROWS), _DELIMITERS):
            header = next(readers[delimiter], [])
            names = {plain_name(heading) for heading in header} - {""}
            if len(names) >= fewest_columns and not names.isdisjoint(landmarks):
                below = enumerate(readers[delimiter], number + 1)
                # Files that were joined end to end repeat their headings.
                rows: dict[int, Sequence[Any]] = {
                    at: row for at, row in below if "".join(row).strip() and row != header
                }
                break
        else:
            found = text.lstrip().partition("\n")[0].strip()[:100]
            detail = (
                f"expected a row with {' or '.join(landmarks)}, and commas, semicolons or tabs "
                f"between its cells; the file begins {found!r}"
            )
            raise SetupError(Fault(str(path), "no headings", detail))
    width = max(at for at, heading in enumerate(header, 1) if heading.strip())
    for at, row in rows.items():
        if len(row) > width and "".join(row[width:]).strip():
            detail = (
                f"found more than the {width} that have headings; put names that hold a "
                f"{delimiter!r} in quotes and, in R, write with row.names = FALSE"
            )
            raise SetupError(Fault(f"{path}, row {at}", "too many cells", detail))
    return _sheet(str(path), what, header, rows, delimiter)
