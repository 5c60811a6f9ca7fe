"""The rules of a challenge, from challenge.toml, flags or keyword arguments.

To add a rule, add a field to `Rules`. Its key, flag, keyword and signature all follow from that.
"""

import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

from denoise_score.errors import Fault, RefusedError, SetupError, collecting, nearest
from denoise_score.rules.values import (
    PRESETS,
    Crop,
    DataRange,
    Interface,
    Names,
    parse_axes,
    parse_crop,
    parse_data_range,
    parse_flag,
    parse_groups,
    parse_interface,
    parse_metric_names,
    parse_path,
    parse_pattern,
    parse_preset,
    parse_ssim_window,
    parse_threshold,
)

__all__ = [
    "RULES",
    "RULES_FILE",
    "RULES_VERSION",
    "Crop",
    "DataRange",
    "Interface",
    "Rules",
    "load_rules",
    "parse_option",
    "parse_options",
]

RULES_FILE = "challenge.toml"
RULES_VERSION = 2  # goes up when the same rules and pixels would give another score

_NO_CROP = Crop()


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
    """A value for every rule. Empty `metrics` and `rank_by` mean that no one named them.

    Attributes:
        datasets: The values that hold for single datasets.
        subset: No rule, but a mark in the signature of which cases were scored, if not all were.
    """

    metrics: Annotated[Names, Rule(parse_metric_names, "Names, such as psnr,ssim.", "always")] = ()
    data_range: Annotated[
        DataRange,
        Rule(
            parse_data_range, "plane, case, a number, or percentiles such as 3,97.", "always", True
        ),
    ] = "plane"
    ssim_window: Annotated[str, Rule(parse_ssim_window, "box or gaussian.", "always")] = "box"
    dice_threshold: Annotated[str | float, Rule(parse_threshold, "otsu or a number.", "always")] = (
        "otsu"
    )
    axes: Annotated[
        str | None, Rule(parse_axes, "The axes, as in SCYX, YXC or RYX.", "always", True)
    ] = None
    volumetric: Annotated[bool, Rule(parse_flag, "Score ZYX volumes in 3-D.", "always", True)] = (
        False
    )
    rank_by: Annotated[
        Names, Rule(parse_metric_names, "The metric or metrics to rank by.", "never")
    ] = ()
    publish_cases: Annotated[bool, Rule(parse_flag, "Put each case in metrics.json.", "never")] = (
        False
    )
    groups: Annotated[str | None, Rule(parse_groups, "A case's specimen, as in '{group}_*'.")] = (
        None
    )
    interface: Annotated[
        Interface | None,
        Rule(
            parse_interface, "A container's folders: input=images/a,output=images/b.", "never", True
        ),
    ] = None
    mask: Annotated[str | None, Rule(parse_path, "A folder of masks, or one for all.")] = None
    crop: Annotated[
        Crop, Rule(parse_crop, "Leave out at both ends, as in T=30,Y=8,X=8.", by_dataset=True)
    ] = _NO_CROP
    names: Annotated[
        str | None, Rule(parse_pattern, "The predictions' names, as in '{case}_out'.", "never")
    ] = None
    target_names: Annotated[
        str | None, Rule(parse_pattern, "The targets' names, as in 'gt_{case}'.", "never")
    ] = None
    # Its rules are copied into the fields above, so its name adds nothing to what they mean.
    preset: Annotated[
        str | None, Rule(parse_preset, "mdc24, cidc25, care, zerocost or careamics.", "never")
    ] = field(default=None, compare=False)
    datasets: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    subset: str | None = None

    def of(self, dataset: str) -> "Rules":
        """The rules that hold for one dataset."""
        return replace(self, **self.datasets[dataset]) if dataset in self.datasets else self

    def overridden(self, values: Mapping[str, Any]) -> "Rules":
        """These rules with `values` in place of theirs, and of each dataset's own.

        A preset among the values stands for its rules, which the other values override.
        """
        if preset := values.get("preset"):
            former = _preset(self.preset) if self.preset else {}
            kept = {key for key in former if getattr(self, key) == former[key]}
            bare = replace(self, **{key: getattr(Rules, key) for key in kept})
            started = replace(bare.overridden(_preset(preset)), preset=preset)
            return started.overridden({key: it for key, it in values.items() if key != "preset"})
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
                # The signature is public, and the same on every machine, so it holds no path.
                parts.append(f"{key}:{_spell(True if key == 'mask' else value)}")
        for name, own in sorted(self.datasets.items()):
            signed = sorted(key for key in own if RULES[key].signed != "never")
            parts += [f"{name}.{key}:{_spell(own[key])}" for key in signed]
        return "|".join(parts + [f"subset:{self.subset}"] * bool(self.subset))

    def as_toml(self) -> str:
        """The text of a challenge.toml that gives these rules."""
        lines = [f"{key} = {_toml(it)}" for key, it in _changed(self).items() if key != "preset"]
        for name, own in sorted(self.datasets.items()):
            lines += ["", f"[datasets.{_toml(name)}]"]
            lines += [f"{key} = {_toml(value)}" for key, value in own.items()]
        return "\n".join(lines) + "\n"


RULES: dict[str, Rule] = {
    it.name: get_args(it.type)[1] for it in fields(Rules) if it.name not in ("datasets", "subset")
}


def _changed(rules: Rules) -> dict[str, Any]:
    """The values that differ from the defaults."""
    return {key: it for key in RULES if (it := getattr(rules, key)) != getattr(Rules, key)}


def _preset(name: str) -> dict[str, Any]:
    return _changed(load_rules(PRESETS / f"{name}.toml"))


def _spell(value: object) -> str:
    if isinstance(value, Crop):
        return str(value)
    if isinstance(value, tuple):
        return ",".join(map(_spell, value))
    return value if isinstance(value, str) else str(value).lower().removesuffix(".0")


def _toml(value: Any) -> str:
    if hasattr(value, "_asdict"):
        return "{" + ", ".join(f"{key} = {_toml(it)}" for key, it in value._asdict().items()) + "}"
    text = json.dumps(value, ensure_ascii=False)  # TOML writes its other values as JSON does
    # Escaped characters are safe from the normalisation in `load_rules`.
    return re.sub("[^ -~]", lambda it: f"\\U{ord(it[0]):08X}", text)


def parse_option(key: str, value: object) -> Any:
    """One rule as a flag or a keyword gives it. Its path may start from the current folder."""
    parsed = RULES[key].parse(value)
    return os.path.abspath(parsed) if key == "mask" and os.path.exists(parsed) else parsed


def _parse(
    table: Mapping[str, object],
    keys: Iterable[str],
    place: str,
    faults: list[Fault],
    parse: Callable[[str, object], Any] = lambda key, value: RULES[key].parse(value),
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
            parsed[key] = parse(key, value)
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
        return _parse(given, RULES, "rules", faults, parse_option)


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
    return replace(Rules().overridden(values), datasets=datasets)
