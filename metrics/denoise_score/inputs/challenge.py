"""A challenge: targets whose headers have been read, and rules that are known to fit them."""

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from denoise_score.errors import Fault, SetupError, collecting, noting
from denoise_score.images.formats import open_stack
from denoise_score.inputs.cases import Case, Target, split_cases
from denoise_score.inputs.ground_truth import GroundTruth, find_ground_truth
from denoise_score.inputs.listing import all_files, real_path
from denoise_score.metrics import DEFAULT_METRICS, METRICS
from denoise_score.metrics.comparison import USUAL_ROLES
from denoise_score.metrics.metric import Metric, Scope
from denoise_score.rules import Rules


@dataclass(frozen=True)
class Targets:
    """Opened targets. Checking a submission needs only these, and no rules for scoring."""

    found: GroundTruth
    files: list[Target]

    def stored_files(self) -> dict[str, Path]:
        """Every file that holds a part of a target, by its path within the ground truth."""
        stored: dict[str, Path] = {}
        for place, target in zip(self.found.chosen, self.files, strict=True):
            own = dict(all_files(real_path(place.file.path)))
            if data := target.stack.data_file:
                own[Path(os.path.relpath(data, place.file.path)).as_posix()] = data
            stored |= {posixpath.normpath(f"{place.file.label}/{it}"): own[it] for it in own}
        return stored


@dataclass(frozen=True)
class Challenge:
    """All that is needed to score a submission. Its rules always name `metrics` and `rank_by`."""

    targets: Targets
    cases: list[Case]
    rules: Rules
    notes: list[str]


def open_targets(
    path: Path,
    faults: list[Fault],
    config: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    datasets: Sequence[str] = (),
) -> Targets:
    """Find the targets and read their headers, with what is wrong added to `faults`."""
    found = find_ground_truth(path, config, overrides or {}, datasets, faults)
    targets = []
    for target in found.chosen:
        with noting(faults, target.file.label):
            stack, axes = open_stack(target.file.path), found.rules.of(target.dataset).axes
            targets.append(Target.of(target.dataset, target.name, stack, axes))
    return Targets(found, targets)


def unmet_needs(metric: Metric, case: Case) -> Iterator[str]:
    """What a metric needs, and this case does not have."""
    for role in metric.roles:
        if role not in (*USUAL_ROLES, *case.target.companions):
            yield f"{metric.name} needs the target's {role}"
    least = metric.window(case.rules.ssim_window == "gaussian")
    sides, depth = case.target.stack.sides, case.grid.shape[-1]
    if min(sides) < least:
        yield f"{metric.name} needs sides over {least - 1} pixels, but a target has {sides}"
    if metric.deep_window and case.rules.volumetric and depth < least:
        yield f"volumetric {metric.name} needs {least} planes, but a volume has {depth}"
    if metric.scope is Scope.MOVIE and "T" not in (case.rules.axes or ""):
        yield f'{metric.name} needs a T axis, as in axes = "TYX"'


def make_challenge(targets: Targets, faults: list[Fault]) -> Challenge:
    """Split the targets into cases, and settle the metrics. What does not fit goes in `faults`."""
    rules, notes = targets.found.rules, list(targets.found.notes)
    cases, one_per_file = [], []
    for target in targets.files:
        with noting(faults, target.label):
            cases += split_cases(target, rules.of(target.dataset))
            one_per_file.append(cases[-1])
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
    return Challenge(targets, cases, replace(rules, metrics=tuple(metrics), rank_by=rank_by), notes)


def open_challenge(
    path: Path,
    config: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    datasets: Sequence[str] = (),
) -> Challenge:
    """Find the targets and the rules, and read the targets' headers.

    `config` replaces the ground truth's own rules file, `overrides` replaces single rules, and
    `datasets` leaves out the other datasets. A SetupError lists all that is wrong.
    """
    with collecting(SetupError) as faults:
        return make_challenge(open_targets(path, faults, config, overrides, datasets), faults)
