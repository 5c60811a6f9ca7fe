"""JSON and CSV in which numbers are plain and names stay text."""

import csv
import io
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

DECIMALS = 6
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def rounded(value: Any) -> Any:
    """Every number in a document to 6 decimals, or to 6 significant digits if that is more."""
    if isinstance(value, Mapping):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rounded(item) for item in value]
    if not isinstance(value, float):
        return value
    return float(f"{value:.{DECIMALS}{'g' if abs(value) < 1 else 'f'}}") + 0.0  # never -0.0


def to_json(document: object) -> str:
    """Strict JSON, with its numbers rounded."""
    return json.dumps(rounded(document), indent=2, allow_nan=False) + "\n"


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip(" '").startswith(_FORMULA_STARTS):
        return f"'{value}"  # or a spreadsheet would run it
    return None if isinstance(value, float) and math.isnan(value) else value


def to_csv(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """CSV in which NaN is an empty cell, and no name can run as a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([columns, *(map(_cell, row) for row in rows)])
    return text.getvalue()


def csv_line(cells: Iterable[object]) -> str:
    """One row as `to_csv` writes it, without the line's end."""
    return to_csv([], [cells]).strip("\r\n")
