"""The rules of a challenge, from challenge.toml, flags or keyword arguments.

To add a rule, add a field to `Rules`. Its key, flag, keyword and signature all follow from that.
"""

import contextlib
import json
import numbers
import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, get_args

from denoise_score import limits
from denoise_score.errors import Fault, RefusedError, SetupError, collecting, nearest
from denoise_score.metrics import METRICS

RULES_FILE = "challenge.toml"
RULES_VERSION = 2  # goes up when the same rules and pixels would give another score

Names: TypeAlias = tuple[str, ...]
DataRange: TypeAlias = str | float | tuple[float, float]


class Interface(NamedTuple):
    """Where an algorithm's container reads below /input, and writes below /output."""

    input: str = "images/image-stack-unstructured-noise"
    output: str = "images/image-stack-denoised"


_MDC24_INTERFACE = Interface()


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


def _threshold(value: object) -> str | float:
    number = _number(value)
    if number is not None and abs(number) <= limits.MAGNITUDE:
        return number
    return _word(value, ("otsu",), " or a number")


def _ssim_window(value: object) -> str:
    return _word(value, ("box", "gaussian"))


def _axes(value: object) -> str:
    axes = str(value).strip().upper()
    if not re.fullmatch("[STCZ]*YXC?", axes) or len(set(axes)) < len(axes):
        raise _bad(value, 'any of S, T, C and Z, once each, and then YX or YXC, such as "SCYX"')
    return axes


def _groups(value: object) -> str:
    if not isinstance(value, str) or value.count("{group}") != 1 or "|" in value:
        raise _bad(value, 'a pattern with one {group} and no |, such as "{group}_*"')
    return value.strip()


def _interface(value: object) -> Interface:
    table = value._asdict() if isinstance(value, Interface) else value
    if isinstance(table, str):
        table = dict(item.partition("=")[::2] for item in _items(re.sub(r"\s*=\s*", "=", table)))
    if isinstance(table, Mapping) and table and set(table) <= set(Interface._fields):
        # The platform shows these folders with /input or /output in front.
        folders = {key: str(it).removeprefix(f"/{key}/").strip("/") for key, it in table.items()}
        if all(re.fullmatch(r"[\w-]+(/[\w-]+)*", it, re.ASCII) for it in folders.values()):
            return Interface(**folders)
    raise _bad(value, 'folders such as {input = "images/noisy", output = "images/denoised"}')


def _flag(value: object) -> bool:
    return _word(value, ("true", "false")) == "true"


class Rule(NamedTuple):
    """How one rule is read, explained and signed.

    Attributes:
        parse: Checks a value as a user gave it, and returns it or raises RefusedError.
        help: What `--help` says of its flag.
        signed: When the signature names it. "if set" keeps older signatures as they were.
        by_dataset: Whether a dataset may have a value of its own.
    """

    parse: Callable[[object], Any]
    help: str
    signed: Literal["always", "if set", "never"] = "if set"
    by_dataset: bool = False


@dataclass(frozen=True)
class Rules:
    """A value for every rule. Empty `metrics` and `rank_by` mean that no one named them."""

    metrics: Annotated[Names, Rule(_metric_names, "Names, such as psnr,ssim.", "always")] = ()
    data_range: Annotated[
        DataRange,
        Rule(_data_range, "plane, case, a number, or percentiles such as 3,97.", "always", True),
    ] = "plane"
    ssim_window: Annotated[str, Rule(_ssim_window, "box or gaussian.", "always")] = "box"
    dice_threshold: Annotated[str | float, Rule(_threshold, "otsu or a number.", "always")] = "otsu"
    axes: Annotated[str | None, Rule(_axes, "The axes, as in SCYX or YXC.", "always", True)] = None
    volumetric: Annotated[bool, Rule(_flag, "Score ZYX volumes in 3-D.", "always", True)] = False
    rank_by: Annotated[
        Names, Rule(_metric_names, "The metric or metrics to rank by.", "never")
    ] = ()
    publish_cases: Annotated[bool, Rule(_flag, "Put each case in metrics.json.", "never")] = False
    groups: Annotated[str | None, Rule(_groups, "A case's specimen, as in '{group}_*'.")] = None
    interface: Annotated[
        Interface,
        Rule(_interface, "A container's folders: input=images/a,output=images/b.", "never", True),
    ] = _MDC24_INTERFACE
    datasets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    def of(self, dataset: str) -> "Rules":
        """The rules that hold for one dataset."""
        return replace(self, **self.datasets[dataset]) if dataset in self.datasets else self

    def overridden(self, values: Mapping[str, Any]) -> "Rules":
        """These rules with `values` in place of theirs, and of each dataset's own."""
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
        parts = [f"denoise-score rules:{RULES_VERSION}"]
        for key, rule in RULES.items():
            value = getattr(self, key)
            if rule.signed == "always" or (
                rule.signed == "if set" and value != getattr(Rules, key)
            ):
                parts.append(f"{key}:{_spell(value)}")
        for name, own in sorted(self.datasets.items()):
            signed = sorted(key for key in own if RULES[key].signed != "never")
            parts += [f"{name}.{key}:{_spell(own[key])}" for key in signed]
        return "|".join(parts)

    def as_toml(self) -> str:
        """The text of a challenge.toml that gives these rules."""
        changed = {key: it for key in RULES if (it := getattr(self, key)) != getattr(Rules, key)}
        lines = [f"{key} = {_toml(value)}" for key, value in changed.items()]
        for name, own in sorted(self.datasets.items()):
            lines += ["", f"[datasets.{_toml(name)}]"]
            lines += [f"{key} = {_toml(value)}" for key, value in own.items()]
        return "\n".join(lines) + "\n"


RULES: dict[str, Rule] = {
    it.name: get_args(it.type)[1] for it in fields(Rules) if it.name != "datasets"
}


def _spell(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_spell, value))
    return value if isinstance(value, str) else str(value).lower().removesuffix(".0")


def _toml(value: Any) -> str:
    if hasattr(value, "_asdict"):
        return "{" + ", ".join(f"{key} = {_toml(it)}" for key, it in value._asdict().items()) + "}"
    return json.dumps(value, ensure_ascii=False)  # TOML writes its other values as JSON does


def _parse(
    table: Mapping[str, object], keys: Iterable[str], place: str, faults: list[Fault]
) -> dict[str, Any]:
    parsed = {}
    for key, value in table.items():
        if key not in keys:
            advice = f"the nearest valid one is {nearest(key, keys)!r}"
            if key in RULES:
                advice = "it holds for all datasets, so move it above the first [table]"
            faults.append(Fault(place, "unknown key", f"found {key!r}; {advice}"))
            continue
        try:
            parsed[key] = RULES[key].parse(value)
        except RefusedError as refusal:
            faults.append(Fault(place, refusal.cause, f"for {key}, {refusal.detail}"))
    return parsed


def parse_options(**options: object) -> dict[str, Any]:
    """Rules given as keyword arguments, checked. None means that one was not given."""
    given = {
        key: value.tolist() if hasattr(value, "tolist") else value  # as arrays and tensors have
        for key, value in options.items()
        if value is not None
    }
    with collecting(SetupError) as faults:
        return _parse(given, RULES, "rules", faults)


def load_rules(path: Path) -> Rules:
    """The rules in a TOML file. A SetupError lists all that is wrong with it."""
    try:
        # Text pasted from a web page may hold no-break spaces, which NFKC makes plain.
        table = tomllib.loads(unicodedata.normalize("NFKC", path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise SetupError(Fault(path.name, "unreadable rules", str(error.strerror))) from error
    except ValueError as error:
        detail = f"expected TOML saved as UTF-8, with straight quotes around text ({error})"
        raise SetupError(Fault(path.name, "unreadable rules", detail)) from error
    tables, datasets = table.pop("datasets", {}), {}
    own_keys = [name for name, rule in RULES.items() if rule.by_dataset]
    with collecting(SetupError) as faults:
        values = _parse(table, [*RULES, "datasets"], path.name, faults)
        if isinstance(tables, dict) and all(isinstance(own, dict) for own in tables.values()):
            for name, own in tables.items():
                datasets[name] = _parse(own, own_keys, f"{path.name}, [datasets.{name}]", faults)
        else:
            detail = "for datasets, expected [datasets.NAME] tables"
            faults.append(Fault(path.name, "bad value", detail))
    return Rules(**values, datasets=datasets)
