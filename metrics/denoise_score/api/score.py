"""Scores files or arrays from Python. Nothing is printed, and no input is changed."""

from __future__ import annotations  # so that `help` shows the short names of types

import functools
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from denoise_score.api.plain_planes import is_plain, plain_rules, plain_score
from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, SetupError, collecting, organisers_files
from denoise_score.evaluation import evaluate
from denoise_score.images.stack import Shape
from denoise_score.inputs import arrays
from denoise_score.inputs.arrays import Images
from denoise_score.inputs.challenge import (
    Challenge,
    Targets,
    make_challenge,
    open_targets,
    with_masks,
)
from denoise_score.inputs.shots import FIRST_AXIS
from denoise_score.inputs.submission import Submission
from denoise_score.inputs.subset import relaxed
from denoise_score.metrics import SHOT_METRICS
from denoise_score.metrics.metric import Engine, mean
from denoise_score.result import Result
from denoise_score.rules import Rules, load_rules, parse_options
from denoise_score.scoring import Scorer

if TYPE_CHECKING:
    from typing_extensions import TypeIs

AnyPath: TypeAlias = str | os.PathLike[str]

_SCALARS = {str, float, int, bool, type(None)}  # immutable, so safe as the keys of a cache


def is_path(value: object) -> TypeIs[AnyPath]:
    """Whether this names a file or a folder, and is no array."""
    return isinstance(value, str | os.PathLike)


def as_names(dataset: str | Sequence[str] | None) -> Sequence[str]:
    """The keyword `dataset` as a list."""
    return [dataset] if isinstance(dataset, str) else dataset or ()


def make_scorer(engine: Engine, workers: int | None) -> Scorer:
    """A scorer from the keywords that every function takes, once they are checked."""
    if engine not in get_args(Engine):
        detail = f"expected 'fast' or 'reference', found {engine!r}"
        raise SetupError(Fault("engine", "bad value", detail))
    return Scorer(engine, Workers.up_to(workers))


def targets_of(
    images: Images, config: AnyPath | None, overrides: dict[str, object], are_inputs: bool = False
) -> Targets:
    """One array, or a list or dictionary of them, as targets under these rules."""
    rules = (Rules() if config is None else load_rules(Path(config))).overridden(overrides)
    by_name = arrays.named_arrays(images)
    axes = rules.axes or ""
    if by_name and axes.startswith("R") and not (are_inputs or isinstance(images, Mapping)):
        by_name = by_name if np.ndim(by_name["0"]) >= len(axes) else None  # or a list of shots
    by_name = {"target": cast(ArrayLike, images)} if by_name is None else by_name
    return arrays.array_targets(by_name, rules, are_inputs=are_inputs)


def open_arrays(
    targets: Targets, predictions: Images, masks: Images | None
) -> tuple[Challenge, Submission]:
    """The challenge for predictions that are arrays, and those as its submission."""
    targets = targets if masks is None else arrays.with_array_masks(targets, masks)
    targets = arrays.with_prediction_masks(targets, predictions)
    with collecting(SetupError) as faults:
        challenge = make_challenge(targets, faults)
    return challenge, arrays.array_submission(challenge.targets, predictions)


def require_files(**given: object) -> None:
    """Refuse those of these arguments that are set, since they make no sense with arrays."""
    if names := [name for name, value in given.items() if value]:
        detail = "this needs files, but the targets or the predictions are arrays"
        raise SetupError(*(Fault(name, "bad value", detail) for name in names))


def score(
    submission: AnyPath | Images,
    ground_truth: AnyPath | Images,
    *,
    baseline: AnyPath | Images | None = None,
    config: AnyPath | None = None,
    dataset: str | Sequence[str] | None = None,
    mask: AnyPath | Images | None = None,
    subset: bool = False,
    follow_links: bool = False,
    engine: Engine = "fast",
    workers: int | None = None,
    **rules: object,
) -> Result:
    """Score files or arrays, as the command line and the server do. The predictions come first.

    Args:
        submission: A folder, a zip or one image; or one array, or a list or dictionary with an
            array for each case. Against targets that are files, the keys are their names.
        ground_truth: The targets: a folder or one image; or arrays, as `submission` has them.
        baseline: The noisy inputs, in any such form. The result then has `baseline` and `gain`.
        config: A rules file to use in place of the ground truth's own challenge.toml.
        dataset: The dataset or datasets to score; by default, all.
        mask: A folder of masks, one mask for all the targets as a file or an array, or a list or
            dictionary with an array for each. Pixels count where it is not 0.
        subset: Whether to score just the cases that the submission has. The signature says so.
        follow_links: Whether links may lead out of the submission, though never to a target.
        engine: "fast", or "reference" for the packages that define the metrics.
        workers: How many threads to use; by default, one for each usable CPU.
        rules: Any key of challenge.toml, such as `metrics=["psnr"]` or `data_range=255`. These
            override the file.

    Raises:
        SubmissionError: The submission is at fault.
        SetupError: The targets or the rules are at fault.

    Example:
        >>> targets = [[[0, 10], [10, 0]], [[0, 100, 0], [100, 0, 0]]]
        >>> predictions = [[[1, 11], [11, 1]], [[1, 101, 1], [101, 1, 1]]]
        >>> score(predictions, targets, metrics="psnr").case_table["psnr"].tolist()
        [20.0, 40.0]
    """
    from denoise_score.explanation import explain

    overrides = parse_options(mask=mask if is_path(mask) else None, **rules)
    scorer, masks = make_scorer(engine, workers), None if is_path(mask) else mask
    if is_path(ground_truth):
        rules_file = None if config is None else Path(config)
        with collecting(SetupError) as faults:
            targets = open_targets(
                Path(ground_truth), faults, rules_file, overrides, as_names(dataset)
            )
            if masks is None and not is_path(submission):  # before an array's own mask is added
                targets = with_masks(targets, faults)
    else:
        paths = {"submission": submission, "baseline": baseline, "mask": mask}
        require_files(dataset=dataset, **{name: is_path(it) for name, it in paths.items()})
        targets = targets_of(ground_truth, config, overrides)

    source: Path | Submission
    if is_path(submission):
        targets = targets if masks is None else arrays.with_array_masks(targets, masks)
        with collecting(SetupError) as faults:
            challenge = make_challenge(targets, faults)
        source = Path(submission)
        challenge = relaxed(challenge, source, subset=subset, follow_links=follow_links)
    else:
        require_files(subset=subset, follow_links=follow_links)
        challenge, source = open_arrays(targets, submission, masks)
    return explain(source, _inputs(baseline, challenge), challenge, scorer)


def _inputs(baseline: AnyPath | Images | None, challenge: Challenge) -> Path | Submission | None:
    if baseline is None or is_path(baseline):
        return None if baseline is None else Path(baseline)
    with organisers_files("baseline"):
        return arrays.array_submission(challenge.targets, baseline)


def open_pair(
    metric: str, target: ArrayLike, prediction: ArrayLike, mask: ArrayLike | None, **options: object
) -> tuple[Challenge, Submission]:
    """Two arrays as a challenge with one target and one metric. A list is one array here."""
    given = {key: value for key, value in options.items() if value is not getattr(Rules, key)}
    rules, axes = Rules((metric,), **parse_options(**given)), None
    if metric in SHOT_METRICS:
        axes = FIRST_AXIS
        rules = replace(rules, axes=rules.axes and "R" * ("R" not in rules.axes) + rules.axes)
    targets = arrays.array_targets({"target": target}, rules, axes)
    return open_arrays(targets, {"target": prediction}, None if mask is None else {"target": mask})


@functools.lru_cache(maxsize=64, typed=True)
def _plain_rules(metric: str, shape: Shape, **options: object) -> Mapping[str, Any] | None:
    """`plain_rules` for a call like this one. It raises what that call would."""
    blank = np.broadcast_to(np.uint8(0), shape)
    return plain_rules(open_pair(metric, blank, blank, None, **options)[0], shape)


def score_arrays(
    metric: str,
    target: ArrayLike,
    prediction: ArrayLike,
    engine: Engine,
    workers: int | None,
    mask: ArrayLike | None = None,
    **options: object,
) -> float:
    """One metric of two arrays."""
    if engine == "fast" and mask is None and is_plain(target) and is_plain(prediction):
        is_simple = target.shape == prediction.shape and {*map(type, options.values())} <= _SCALARS
        if is_simple and (rules := _plain_rules(metric, target.shape, **options)):
            value = plain_score(target, prediction, rules, Workers.up_to(workers))
            if not math.isnan(value):
                return value
    challenge, submission = open_pair(metric, target, prediction, mask, **options)
    result = evaluate(submission, challenge, make_scorer(engine, workers))
    return mean([case.means[0] for case in result.cases])
