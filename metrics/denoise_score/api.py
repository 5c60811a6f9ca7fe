"""The Python interface. It prints nothing and changes no input."""

import inspect
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from denoise_score.cases import Target
from denoise_score.challenge import open_challenge, plan
from denoise_score.errors import DenoiseScoreError, Fault, RefusedError, SetupError, SubmissionError
from denoise_score.metrics import METRICS
from denoise_score.metrics.metric import Engine, Scope, mean
from denoise_score.readers.blocks import forget_decoded
from denoise_score.readers.npy import open_array
from denoise_score.readers.stack import Stack
from denoise_score.result import Result, column_means
from denoise_score.rules import Rules, parse_options
from denoise_score.scoring import Scorer
from denoise_score.shapes import fit
from denoise_score.submission import Image, Submission, open_submission
from denoise_score.workers import Workers

_ARGUMENTS = """

Args:
    target, prediction: Lists, NumPy arrays or CPU tensors of one shape. The last two axes are a
        plane, and a stack gives the mean over its planes.
    data_range, ssim_window, dice_threshold, axes, volumetric: As in challenge.toml.
    engine: "fast" or "reference".
    workers: How many threads to use; by default, one for each usable CPU.

Raises:
    SubmissionError: The prediction has the wrong shape or values that are not finite.
    SetupError: The target or an option cannot be used.
"""


def _scorer(engine: Engine, workers: int | None) -> Scorer:
    if engine not in get_args(Engine):
        detail = f"expected 'fast' or 'reference', found {engine!r}"
        raise SetupError(Fault("engine", "bad value", detail))
    return Scorer(engine, Workers.up_to(workers))


def score(
    submission: str | os.PathLike[str],
    ground_truth: str | os.PathLike[str],
    *,
    config: str | os.PathLike[str] | None = None,
    dataset: str | None = None,
    metrics: str | Sequence[str] | None = None,
    data_range: str | float | Sequence[float] | None = None,
    ssim_window: str | None = None,
    dice_threshold: str | float | None = None,
    axes: str | None = None,
    volumetric: bool | None = None,
    engine: Engine = "fast",
    workers: int | None = None,
) -> Result:
    """Score a folder, a zip or one file, as the command line and the server do.

    A rule that is given here overrides `config`, which is by default the ground truth's own
    challenge.toml. `dataset` scores that dataset alone.

    Raises:
        SubmissionError: The submission is at fault.
        SetupError: The targets or the rules are at fault.
    """
    overrides = parse_options(
        metrics=metrics,
        data_range=data_range,
        ssim_window=ssim_window,
        dice_threshold=dice_threshold,
        axes=axes,
        volumetric=volumetric,
    )
    scorer = _scorer(engine, workers)
    rules_file = None if config is None else Path(config)
    challenge = open_challenge(Path(ground_truth), rules_file, overrides, dataset)
    with open_submission(Path(submission), challenge.targets, scorer.workers) as opened:
        return Result.of(challenge, opened, scorer)


def _detached(values: Any) -> Any:
    """Tensors in a form that NumPy takes: without gradients, and not bfloat16."""
    if isinstance(values, list | tuple) and values and not isinstance(values[0], int | float):
        return [_detached(value) for value in values]
    if not hasattr(values, "detach"):
        return values
    tensor = values.detach().cpu()
    return tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor


def _stack(
    values: ArrayLike, name: str, blame: type[DenoiseScoreError], like: Target | None
) -> Stack:
    try:
        array = np.asarray(_detached(values))
    except ValueError as error:
        raise blame(Fault(name, "not an array", str(error))) from error
    try:
        stack = open_array(array)
        return fit(stack, like.stack, like.channels_last) if like else stack
    except RefusedError as refusal:
        raise blame(refusal.of(name)) from None


class MetricFunction:
    """A metric as a function of two arrays. They take the very path that files take."""

    def __init__(self, name: str) -> None:
        self.__name__ = name
        self.__doc__ = f"{inspect.getdoc(METRICS[name].fast)}{_ARGUMENTS}"

    def __repr__(self) -> str:
        return f"denoise_score.{self.__name__}"

    def __call__(
        self,
        target: ArrayLike,
        prediction: ArrayLike,
        *,
        data_range: str | float | Sequence[float] | None = None,
        ssim_window: str | None = None,
        dice_threshold: str | float | None = None,
        axes: str | None = None,
        volumetric: bool | None = None,
        engine: Engine = "fast",
        workers: int | None = None,
    ) -> float:
        metrics, is_movie = (self.__name__,), METRICS[self.__name__].scope is Scope.MOVIE
        options = parse_options(
            data_range=data_range,
            ssim_window=ssim_window,
            dice_threshold=dice_threshold,
            axes="TYX" if axes is None and is_movie else axes,
            volumetric=volumetric,
        )
        stack = _stack(target, "target", SetupError, None)
        ours = Target.of("", "target", stack, options.get("axes"))
        theirs = Image("prediction", _stack(prediction, "prediction", SubmissionError, ours))
        faults: list[Fault] = []
        cases, _, _ = plan([ours], Rules(metrics, **options), faults)
        if faults:
            raise SetupError(*faults)
        scores = _scorer(engine, workers).score_planes(cases, Submission({ours: theirs}), metrics)
        if ours.channels_last:
            forget_decoded()
        return mean([column_means(planes)[0] for planes in scores])
