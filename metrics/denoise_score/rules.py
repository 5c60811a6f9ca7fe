"""The rules of a challenge, from challenge.toml, flags or keyword arguments."""

import contextlib
import numbers
import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

from denoise_score import limits
from denoise_score.errors import Fault, RefusedError, SetupError, nearest
from denoise_score.metrics import METRICS

RULES_FILE = "challenge.toml"
RULES_VERSION = 2  # goes up when the same rules and pixels would give another score
DEFAULT_METRICS = ("psnr", "si_psnr", "ssim", "ms_ssim")
DATASET_KEYS = ("axes", "volumetric", "data_range")

DataRange: TypeAlias = str | float | tuple[float, float]


@dataclass(frozen=True)
class Rules:
    """Empty `metrics` and `rank_by` mean that no one named them."""

    metrics: tuple[str, ...] = ()
    data_range: DataRange = "plane"
    ssim_window: str = "box"
    dice_threshold: str | float = "otsu"
    axes: str | None = None
    volumetric: bool = False
    rank_by: tuple[str, ...] = ()
    publish_cases: bool = False
    datasets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def of(self, dataset: str) -> "Rules":
        return replace(self, **self.datasets[dataset]) if dataset in self.datasets else self

    def overridden(self, values: Mapping[str, Any]) -> "Rules":
        """These rules with others laid over them, over each dataset's own too."""
        datasets = {
            name: {key: value for key, value in own.items() if key not in values}
            for name, own in self.datasets.items()
        }
        scored = values.get("metrics", self.rank_by)
        rank_by = tuple(name for name in self.rank_by if name in scored)
        return replace(self, datasets=datasets, **{"rank_by": rank_by, **values})

    @property
    def signature(self) -> str:
        """One line that names every rule that affects a score."""
        keys = ("metrics", "data_range", "ssim_window", "dice_threshold", "axes", "volumetric")
        parts = [f"denoise-score rules:{RULES_VERSION}"]
        parts += [f"{key}:{_spell(getattr(self, key))}" for key in keys]
        for name, own in sorted(self.datasets.items()):
            parts += [f"{name}.{key}:{_spell(value)}" for key, value in sorted(own.items())]
        return "|".join(parts)


def _spell(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_spell, value))
    return value if isinstance(value, str) else str(value).lower().removesuffix(".0")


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


def _number(value: object) -> float | None:
    if isinstance(value, str | numbers.Real) and not isinstance(value, bool):
        with contextlib.suppress(ValueError, OverflowError):
            return float(value)
    return None


def _metric_names(value: object) -> tuple[str, ...]:
    if not _items(value):
        raise _bad(value, "at least one metric")
    return tuple(dict.fromkeys(_word(item, METRICS) for item in _items(value)))


def _data_range(value: object) -> DataRange:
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


def _dice_threshold(value: object) -> str | float:
    number = _number(value)
    if number is not None and abs(number) <= limits.MAGNITUDE:
        return number
    return _word(value, ("otsu",), " or a number")


def _axes(value: object) -> str:
    axes = str(value).strip().upper()
    if not re.fullmatch("[STCZ]*YXC?", axes) or len(set(axes)) < len(axes):
        raise _bad(value, 'any of S, T, C and Z, once each, and then YX or YXC, such as "SCYX"')
    return axes


def _flag(value: object) -> bool:
    return _word(value, ("true", "false")) == "true"


PARSERS: dict[str, Callable[[object], Any]] = {
    "metrics": _metric_names,
    "data_range": _data_range,
    "ssim_window": lambda value: _word(value, ("box", "gaussian")),
    "dice_threshold": _dice_threshold,
    "axes": _axes,
    "volumetric": _flag,
    "rank_by": _metric_names,
    "publish_cases": _flag,
}


def _parse(
    table: Mapping[str, object], keys: Iterable[str], place: str, faults: list[Fault]
) -> dict[str, Any]:
    parsed = {}
    for key, value in table.items():
        if key not in keys:
            advice = f"the nearest valid one is {nearest(key, keys)!r}"
            if key in PARSERS:
                advice = "it holds for all datasets, so move it above the first [table]"
            faults.append(Fault(place, "unknown key", f"found {key!r}; {advice}"))
            continue
        try:
            parsed[key] = PARSERS[key](value)
        except RefusedError as refusal:
            faults.append(Fault(place, refusal.cause, f"for {key}, {refusal.detail}"))
    return parsed


def parse_options(**options: object) -> dict[str, Any]:
    """Rules given as keyword arguments, checked. None means that one was not given."""
    faults: list[Fault] = []
    given = {
        key: value.tolist() if hasattr(value, "tolist") else value  # as arrays and tensors have
        for key, value in options.items()
        if value is not None
    }
    parsed = _parse(given, PARSERS, "rules", faults)
    if faults:
        raise SetupError(*faults)
    return parsed


def load_rules(path: Path) -> Rules:
    try:
        # Text pasted from a web page may hold no-break spaces, which NFKC makes plain.
        table = tomllib.loads(unicodedata.normalize("NFKC", path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise SetupError(Fault(path.name, "unreadable rules", str(error.strerror))) from error
    except ValueError as error:
        detail = f"expected TOML saved as UTF-8, with straight quotes around text ({error})"
        raise SetupError(Fault(path.name, "unreadable rules", detail)) from error
    faults: list[Fault] = []
    tables = table.pop("datasets", {})
    values = _parse(table, [*PARSERS, "datasets"], path.name, faults)
    if not isinstance(tables, dict) or not all(isinstance(own, dict) for own in tables.values()):
        faults.append(
            Fault(path.name, "bad value", "for datasets, expected [datasets.NAME] tables")
        )
        tables = {}
    datasets = {
        name: _parse(own, DATASET_KEYS, f"{path.name}, [datasets.{name}]", faults)
        for name, own in tables.items()
    }
    if faults:
        raise SetupError(*faults)
    return Rules(**values, datasets=datasets)
