"""Checks each kind of value as a user may give it: in TOML, in a flag or as a keyword."""

import contextlib
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from denoise_score import limits
from denoise_score.errors import RefusedError, nearest
from denoise_score.metrics import METRICS

PRESETS = Path(__file__).with_name("presets")

Names: TypeAlias = tuple[str, ...]
DataRange: TypeAlias = str | float | tuple[float, float]


class Interface(NamedTuple):
    """Where an algorithm's container reads below /input, and writes below /output."""

    input: str = "images/image-stack-unstructured-noise"
    output: str = "images/image-stack-denoised"


class Crop(NamedTuple):
    """How many frames, slices, rows and columns are left out at each end."""

    T: int = 0
    Z: int = 0
    Y: int = 0
    X: int = 0

    def __str__(self) -> str:
        return ",".join(f"{axis}={it}" for axis, it in self._asdict().items() if it) or "none"


def _bad(value: object, expected: str) -> RefusedError:
    return RefusedError("bad value", f"expected {expected}, found {value!r}")


def _word(value: object, choices: Iterable[str], others: str = "") -> str:
    word = str(value).strip().lower().replace("-", "_")
    if word not in choices:
        expected = f"one of {', '.join(choices)}{others}"
        raise _bad(value, f"{expected} (the nearest is {nearest(word, choices)!r})")
    return word


def _items(value: object) -> list[Any]:
    if isinstance(value, str):
        return [item for item in re.split(r"[\s,\[\]]+", value) if item]
    return list(value) if isinstance(value, Iterable) else [value]


def _table(value: object) -> object:
    """A flag's `a=1,b=2`, or a value that was parsed before, as the table that TOML gives."""
    if isinstance(value, str):
        items = _items(re.sub(r"\s*[=:]\s*", "=", value.strip("{} ")))
        pairs = [item.partition("=")[::2] for item in items]
        return dict(pairs) if len(dict(pairs)) == len(pairs) else None
    return value._asdict() if isinstance(value, Interface | Crop) else value


def _number(value: object) -> float | None:
    if isinstance(value, str | numbers.Real) and not isinstance(value, bool):
        with contextlib.suppress(ValueError, OverflowError):
            return float(value)
    return None


def parse_metric_names(value: object) -> tuple[str, ...]:
    """One or more metrics, each once."""
    if not _items(value):
        raise _bad(value, "at least one metric")
    return tuple(dict.fromkeys(_word(item, METRICS) for item in _items(value)))


def parse_data_range(value: object) -> DataRange:
    """The word "plane" or "case", a number, or two percentiles."""
    match [_number(item) for item in _items(value)]:
        case [float(number)]:
            if 1 / limits.MAGNITUDE <= number <= limits.MAGNITUDE:
                return number
            raise _bad(value, "a number above 0")
        case [float(low), float(high)]:
            if 0 <= low < high <= 100 and high > 1:  # [0, 1] surely means a minimum and a maximum
                return low, high
            raise _bad(value, "rising percentiles, such as [3, 97]; a fixed range is one number")
    return _word(value, ("plane", "case"), ", a number, or two percentiles")


def parse_threshold(value: object) -> str | float:
    """The word "otsu", or a number."""
    number = _number(value)
    if number is not None and abs(number) <= limits.MAGNITUDE:
        return number
    return _word(value, ("otsu",), " or a number")


def parse_ssim_window(value: object) -> str:
    """The name of an SSIM window."""
    return _word(value, ("box", "gaussian"))


def parse_axes(value: object) -> str:
    """Axis letters, in upper case."""
    axes = str(value).strip().upper()
    if not re.fullmatch("[SRTCZ]*YXC?", axes) or len(set(axes)) < len(axes):
        raise _bad(value, 'any of S, R, T, C and Z, once each, and then YX or YXC, as in "SCYX"')
    return axes


def parse_groups(value: object) -> str:
    """A pattern that finds the specimen in a case's name."""
    if not isinstance(value, str) or value.count("{group}") != 1 or "|" in value:
        raise _bad(value, 'a pattern with one {group} and no |, such as "{group}_*"')
    return value.strip()


def parse_interface(value: object) -> Interface:
    """A container's input and output folders."""
    table = _table(value)
    if isinstance(table, Mapping) and table and set(table) <= set(Interface._fields):
        # The platform shows these folders with /input or /output in front.
        folders = {key: str(it).removeprefix(f"/{key}/").strip("/") for key, it in table.items()}
        if all(re.fullmatch(r"[\w-]+(/[\w-]+)*", it, re.ASCII) for it in folders.values()):
            return Interface(**folders)
    raise _bad(value, 'folders such as {input = "images/noisy", output = "images/denoised"}')


def parse_flag(value: object) -> bool:
    """True or false."""
    return _word(value, ("true", "false")) == "true"


def parse_crop(value: object) -> Crop:
    """Whole numbers, by axis."""
    if isinstance(table := _table(value), Mapping):
        counts = {str(axis).upper(): _number(it) for axis, it in table.items()}
        known = {axis: it for axis, it in counts.items() if it is not None}
        whole = {axis: int(it) for axis, it in known.items() if it >= 0 and it.is_integer()}
        if len(whole) == len(table) and set(whole) <= set(Crop._fields):
            return Crop(**whole)
    raise _bad(value, "whole numbers for any of T, Z, Y and X, such as {T = 30, Y = 8, X = 8}")


def parse_path(value: object) -> str:
    """A path, which need not exist."""
    if isinstance(value, str | os.PathLike) and str(value).strip() and "\0" not in str(value):
        return str(value)
    raise _bad(value, 'a folder or a file, such as "masks"')


def parse_pattern(value: object) -> str:
    """A pattern for the names of files."""
    if not isinstance(value, str) or value.count("{case}") != 1:
        raise _bad(value, 'a pattern with one {case}, such as "denoised_{case}" or "{case}_*"')
    return value.strip().replace("\\", "/")


def parse_preset(value: object) -> str:
    """The name of a rules file that comes with the package."""
    return _word(value, sorted(file.stem for file in PRESETS.glob("*.toml")))
