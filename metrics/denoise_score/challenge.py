"""A challenge: targets whose headers have been read, and rules that are known to fit them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from denoise_score.cases import Case, Target, split_cases
from denoise_score.errors import Fault, RefusedError, SetupError
from denoise_score.files.ground_truth import (
    GroundTruth,
    TargetFile,
    find_ground_truth,
    unknown_dataset,
)
from denoise_score.files.listing import shared_folders
from denoise_score.files.names import fold
from denoise_score.metrics import METRICS
from denoise_score.metrics.metric import Metric, Scope
from denoise_score.readers import open_stack
from denoise_score.rules import DEFAULT_METRICS, Rules


@dataclass(frozen=True)
class Targets:
    """Opened targets. Pairing a submission and checking it needs no more than this."""

    found: GroundTruth
    files: list[Target]


@dataclass(frozen=True)
class Challenge:
    """Its rules name the metrics and `rank_by`, whether or not the organiser did."""

    targets: Targets
    cases: list[Case]
    rules: Rules
    notes: list[str]


def _select(found: GroundTruth, dataset: str | None) -> list[TargetFile]:
    if dataset is None:
        return found.targets
    names = found.datasets or [*shared_folders(it.file.parts for it in found.targets)]
    if fold(dataset) not in map(fold, names):
        raise SetupError(unknown_dataset("--dataset", dataset, names))
    return [target for target in found.targets if fold(target.dataset) in (fold(dataset), "")]


def open_targets(
    path: Path,
    faults: list[Fault],
    config: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    dataset: str | None = None,
) -> Targets:
    """Find the targets and read their headers, with what is wrong added to `faults`."""
    found = find_ground_truth(path, config, overrides or {}, faults)
    targets = []
    for target in _select(found, dataset):
        try:
            stack, axes = open_stack(target.file.path), found.rules.of(target.dataset).axes
            targets.append(Target.of(target.dataset, target.name, stack, axes))
        except RefusedError as refusal:
            faults.append(refusal.of(target.file.label))
    return Targets(found, targets)


def unmet_needs(metric: Metric, case: Case) -> Iterator[str]:
    least = metric.window(case.rules.ssim_window == "gaussian")
    sides, depth = case.target.stack.sides, case.grid.shape[-1]
    if min(sides) < least:
        yield f"{metric.name} needs sides over {least - 1} pixels, but a target has {sides}"
    if metric.deep_window and case.rules.volumetric and depth < least:
        yield f"volumetric {metric.name} needs {least} planes, but a volume has {depth}"
    if metric.scope is Scope.MOVIE and "T" not in (case.rules.axes or ""):
        yield f'{metric.name} needs a T axis, as in axes = "TYX"'


def plan(
    targets: list[Target], rules: Rules, faults: list[Fault]
) -> tuple[list[Case], Rules, list[str]]:
    """The cases, the rules with their defaults settled, and notes on what that changed."""
    cases, one_per_file, notes = [], [], []
    for target in targets:
        try:
            cases += split_cases(target, rules.of(target.dataset))
            one_per_file.append(cases[-1])
        except RefusedError as refusal:
            faults.append(refusal.of(target.label))
    metrics = list(rules.metrics or DEFAULT_METRICS)
    for name in list(metrics):
        unmet = [(c, need) for c in one_per_file for need in unmet_needs(METRICS[name], c)]
        if unmet and name == "ms_ssim" and name not in rules.metrics + rules.rank_by:
            metrics.remove(name)
            notes.append(f"MS-SSIM is left out: {unmet[0][1]}")
        else:
            faults += [Fault(c.target.label, "metric does not fit", need) for c, need in unmet]
    rank_by = rules.rank_by or ("si_psnr" if "si_psnr" in metrics else metrics[0],)
    if unscored := [name for name in rank_by if name not in metrics]:
        detail = f"for rank_by, expected one of {', '.join(metrics)}, found {unscored[0]!r}"
        faults.append(Fault("rules", "bad value", detail))
    return cases, replace(rules, metrics=tuple(metrics), rank_by=rank_by), notes


def inspect_challenge(targets: Targets, faults: list[Fault]) -> Challenge:
    """The challenge as far as it makes sense, with what does not added to `faults`."""
    cases, rules, notes = plan(targets.files, targets.found.rules, faults)
    return Challenge(targets, cases, rules, targets.found.notes + notes)


def open_challenge(
    path: Path,
    config: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    dataset: str | None = None,
) -> Challenge:
    faults: list[Fault] = []
    challenge = inspect_challenge(open_targets(path, faults, config, overrides, dataset), faults)
    if faults:
        raise SetupError(*faults)
    return challenge
