"""A challenge: targets whose headers have been read, and rules that are known to fit them."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from denoise_score.errors import Fault, SetupError, collecting, noting
from denoise_score.images.formats import folder_format, open_stack
from denoise_score.images.stack import Stack
from denoise_score.inputs.cases import Case, Target, split_cases
from denoise_score.inputs.frames import open_frames
from denoise_score.inputs.ground_truth import GroundTruth, find_ground_truth
from denoise_score.inputs.listing import Boundary, File, all_files, real_path
from denoise_score.inputs.masks import fit_mask, with_mask
from denoise_score.inputs.matcher import Choices, Offer, members
from denoise_score.inputs.matching import match_files
from denoise_score.inputs.names import some_of
from denoise_score.limits import Budget
from denoise_score.metrics import DEFAULT_METRICS, METRICS, SHOT_METRICS
from denoise_score.metrics.comparison import USUAL_ROLES
from denoise_score.metrics.metric import Metric, Scope
from denoise_score.rules import Rules

ARRAY_MASK = "\0"  # the rule `mask`, where the masks are arrays; no path holds this character


def _real_paths(files: list[File]) -> list[Path]:
    """Where these images lie. The listing has followed all links, except those to stores."""
    return [
        real_path(it.path) if folder_format(it.whole.name) else it.path for it in members(files)
    ]


@dataclass(frozen=True)
class Targets:
    """Opened targets. Checking a submission needs only these, and no rules for scoring.

    Attributes:
        opened: The files of the targets and masks, each with the file of its pixels if it has one.
        follows_links: Whether a submission's links may lead out of it, though never to a target.
        hidden: Other files that are no part of a submission, wherever they lie.
    """

    found: GroundTruth
    files: list[Target]
    opened: Mapping[File, Path | None] = field(default_factory=dict)
    follows_links: bool = False
    hidden: Sequence[Path] = ()

    @property
    def has_shots(self) -> bool:
        """Whether any target is a set of repeated noisy shots."""
        return any(target.shots for target in self.files)

    def budget(self) -> Budget:
        """What one submission may cost to read. It may hold files for unscored targets too."""
        unscored = [(1, 1)] * (len(self.found.targets) - len(self.files))
        return Budget(*(target.whole.shape for target in self.files), *unscored)

    def for_noisy_inputs(self, predictions: Sequence[Path] = ()) -> "Targets":
        """These targets, to be matched with inputs. The rule `names` is about predictions alone.

        Where it chose the `predictions`, the inputs may lie beside them.
        """
        found = replace(self.found, rules=replace(self.found.rules, names=None))
        return replace(self, found=found, hidden=predictions if self.found.rules.names else ())

    def choices(self, targets: Sequence[Target], names: str | None) -> Choices:
        """How files are matched with these targets, under this pattern for their names."""
        chosen = set(self.found.chosen)
        unscored = [target for target in self.found.targets if target not in chosen]
        return Choices(names, {target for target in targets if target.whole.count > 1}, unscored)

    def stored_files(self) -> dict[str, Path]:
        """Every file that holds a part of a target or a mask, by its path in the ground truth."""
        stored: dict[str, Path] = {}
        for file, data in self.opened.items():
            own = dict(all_files(real_path(file.path)))
            if data:
                own[Path(os.path.relpath(data, file.path)).as_posix()] = data
            stored |= {posixpath.normpath(f"{file.label}/{it}"): own[it] for it in own}
        return stored

    def boundary(self, root: Path, submission: Path) -> Boundary:
        """What a submission in this folder may refer to: never a mask, and no target.

        The exception is a folder or store that is scored against itself, with no `target_names`
        to say which of its files are the targets.
        """
        found, root = self.found, real_path(root)
        secrets = _real_paths([target.file for target in found.targets])
        secrets += [real_path(data) for data in self.opened.values() if data]
        truth = real_path(found.path)
        if not (root.is_relative_to(truth) or real_path(submission) == truth):
            secrets.append(truth)
        elif not found.rules.target_names:
            secrets = []
        if found.masks:
            secrets += [real_path(found.masks.path), *_real_paths(found.masks.files)]
        return Boundary(root, frozenset(map(str, [*secrets, *self.hidden])), self.follows_links)


@dataclass(frozen=True)
class Challenge:
    """All that is needed to score a submission. Its rules always name `metrics` and `rank_by`."""

    targets: Targets
    cases: list[Case]
    rules: Rules
    notes: list[str]

    def only(self, kept: Set[Target]) -> "Challenge":
        """The challenge with just these targets, under the metrics that were settled for all."""
        labels, found = {target.label for target in kept}, self.targets.found
        found = replace(found, chosen=[it for it in found.chosen if it.label in labels])
        files = [target for target in self.targets.files if target in kept]
        cases = [case for case in self.cases if case.target in kept]
        return replace(self, targets=replace(self.targets, found=found, files=files), cases=cases)


def _each_once(faults: list[Fault]) -> list[Fault]:
    """One fault for all the targets that a rule misses in the same way."""
    subjects = defaultdict(list)
    for fault in faults:
        subjects[fault.cause, fault.detail].append(fault.subject)
    return [Fault(some_of(own), *what) for what, own in subjects.items()]


def _open(file: File, opened: dict[File, Path | None]) -> Stack:
    """A target or a mask, whose files are added to `opened`."""
    if file.frames:
        return open_frames(file, lambda frame: _open(frame, opened))
    stack = open_stack(file.path)
    opened[file.whole] = stack.data_file
    return stack


def open_targets(
    path: Path,
    faults: list[Fault],
    config: Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    datasets: Sequence[str] = (),
    are_inputs: bool = False,
) -> Targets:
    """Find the targets and read their headers, with what is wrong added to `faults`.

    `are_inputs` means that noisy inputs stand in for them, which have no R axis.
    """
    found = find_ground_truth(path, config, overrides or {}, datasets, faults, are_inputs)
    as_target = Target.of_input if are_inputs else Target.of
    targets = []
    opened: dict[File, Path | None] = {}
    misfits: list[Fault] = []
    for target in found.chosen:
        with noting(faults, target.file.label):
            stack, rules = _open(target.file, opened), found.rules.of(target.dataset)
            with noting(misfits, target.file.label):
                whole = as_target(target.dataset, target.name, stack, rules.axes)
                targets.append(whole.cropped(rules))
    faults += _each_once(misfits)
    return Targets(found, targets, opened)


def with_masks(targets: Targets, faults: list[Fault]) -> Targets:
    """The targets, each with the mask that the rules give it."""
    found = targets.found
    if not found.rules.mask or found.rules.mask == ARRAY_MASK:
        return targets
    if not (masks := found.masks):
        detail = "expected a subfolder of the ground truth or the path of the masks, found neither"
        faults.append(Fault(found.rules.mask, "no masks", detail))
        return targets
    files: Sequence[File | None] = masks.files * len(targets.files)
    if not masks.is_shared:
        unmatched: list[Fault] = []
        how = targets.choices(targets.files, None)
        offers = [Offer(file.name, file) for file in masks.files]
        files, _ = match_files(targets.files, found.datasets, offers, [], unmatched, how)
        faults += [replace(it, cause=it.cause.replace("case", "mask")) for it in unmatched]
    masked, opened = list(targets.files), dict(targets.opened)
    for at, (target, file) in enumerate(zip(targets.files, files, strict=True)):
        if file:
            with noting(faults, file.label):
                masked[at] = with_mask(target, fit_mask(_open(file, opened), target))
    return replace(targets, files=masked, opened=opened)


def unmet_needs(metric: Metric, case: Case) -> Iterator[str]:
    """What a metric needs, and this case does not have."""
    for role in metric.roles:
        if role == "shots":
            if not case.target.shots:
                yield f'{metric.name} needs repeated shots along an R axis, as in axes = "RYX"'
        elif role not in (*USUAL_ROLES, *case.target.companions):
            yield f"{metric.name} needs the target's {role}"
    if "mask" in case.target.companions and not (metric.has_masked_form or "mask" in metric.roles):
        yield f"{metric.name} cannot be taken over a mask; the rule crop works with every metric"
    least = metric.window(case.rules.ssim_window == "gaussian")
    sides, depth = case.target.stack.sides, case.grid.shape[-1]
    if min(sides) < least:
        yield f"{metric.name} needs sides over {least - 1} pixels, but a target has {sides}"
    if metric.deep_window and case.rules.volumetric and depth < least:
        yield f"volumetric {metric.name} needs {least} planes, but a volume has {depth}"
    if metric.scope is Scope.MOVIE and "T" not in (case.rules.axes or ""):
        yield f'{metric.name} needs a T axis, as in axes = "TYX"'


def make_challenge(targets: Targets, faults: list[Fault]) -> Challenge:
    """Add the masks, split the targets into cases, and settle the metrics.

    What does not fit goes in `faults`.
    """
    targets = with_masks(targets, faults)
    rules, notes = targets.found.rules, list(targets.found.notes)
    cases, one_per_file = [], []
    for target in targets.files:
        with noting(faults, target.label):
            cases += split_cases(target, rules.of(target.dataset))
            one_per_file.append(cases[-1])
    has_shots = {"R" in (rules.of(it.dataset).axes or "") for it in targets.found.chosen}
    has_shots = has_shots or {bool(it.shots) for it in targets.files}
    metrics = list(rules.metrics or (SHOT_METRICS if has_shots == {True} else DEFAULT_METRICS))
    if len(has_shots) > 1 and not rules.metrics:
        detail = (
            "only some datasets have an R axis; score them apart with --dataset, or name metrics "
            "such as psnr, which are then taken against the shots' noisy mean"
        )
        faults.append(Fault("rules", "no default metrics", detail))
    for name in list(metrics):
        unmet = [(c, need) for c in one_per_file for need in unmet_needs(METRICS[name], c)]
        if unmet and name == "ms_ssim" and name not in rules.metrics + rules.rank_by:
            metrics.remove(name)
            notes.append(f"MS-SSIM is left out: {unmet[0][1]}")
        else:
            misfits = [Fault(c.target.label, "metric does not fit", need) for c, need in unmet]
            faults += _each_once(misfits)
    usual = next((name for name in ("u_si_psnr", "si_psnr") if name in metrics), metrics[0])
    rank_by = rules.rank_by or (usual,)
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
