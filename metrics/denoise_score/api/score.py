"""Scores files or arrays from Python. Nothing is printed, and no input is changed."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from numpy.typing import ArrayLike

from denoise_score.engine.workers import Workers
from denoise_score.errors import Fault, SetupError, collecting
from denoise_score.evaluation import evaluate
from denoise_score.inputs.arrays import open_arrays, with_array_mask
from denoise_score.inputs.challenge import Targets, make_challenge, open_targets
from denoise_score.inputs.ground_truth import GroundTruth
from denoise_score.inputs.submission import Submission
from denoise_score.inputs.subset import relaxed
from denoise_score.metrics.metric import Engine, mean
from denoise_score.result import Result
from denoise_score.rules import Rules, parse_options
from denoise_score.scoring import Scorer


def make_scorer(engine: Engine, workers: int | None) -> Scorer:
    """A scorer from the keywords that every function takes, once they are checked."""
    if engine not in get_args(Engine):
        detail = f"expected 'fast' or 'reference', found {engine!r}"
        raise SetupError(Fault("engine", "bad value", detail))
    return Scorer(engine, Workers.up_to(workers))


def score(
    submission: str | os.PathLike[str],
    ground_truth: str | os.PathLike[str],
    *,
    config: str | os.PathLike[str] | None = None,
    dataset: str | Sequence[str] | None = None,
    mask: str | os.PathLike[str] | ArrayLike | None = None,
    subset: bool = False,
    follow_links: bool = False,
    engine: Engine = "fast",
    workers: int | None = None,
    **rules: object,
) -> Result:
    """Score a folder, a zip or one image, as the command line and the server do.

    Args:
        config: A rules file to use in place of the ground truth's own challenge.toml.
        dataset: The dataset or datasets to score; by default, all.
        mask: A folder of masks, or one mask for all the targets as a file or an array. Pixels
            count where it is not 0.
        subset: Whether to score just the cases that the submission has. The signature says so.
        follow_links: Whether links may lead out of the submission, though never to a target.
        engine: "fast", or "reference" for the packages that define the metrics.
        workers: How many threads to use; by default, one for each usable CPU.
        rules: Any key of challenge.toml, such as `metrics=["psnr"]` or `data_range=255`. These
            override the file.

    Raises:
        SubmissionError: The submission is at fault.
        SetupError: The targets or the rules are at fault.
    """
    path, array = (mask, None) if isinstance(mask, str | os.PathLike) else (None, mask)
    overrides, scorer = parse_options(mask=path, **rules), make_scorer(engine, workers)
    rules_file = None if config is None else Path(config)
    datasets = [dataset] if isinstance(dataset, str) else dataset or ()
    with collecting(SetupError) as faults:
        targets = open_targets(Path(ground_truth), faults, rules_file, overrides, datasets)
        if array is not None:
            targets = with_array_mask(targets, array, faults)
        challenge = make_challenge(targets, faults)
    challenge = relaxed(challenge, Path(submission), subset=subset, follow_links=follow_links)
    return evaluate(Path(submission), challenge, scorer)


def score_arrays(
    metric: str,
    target: ArrayLike,
    prediction: ArrayLike,
    engine: Engine,
    workers: int | None,
    mask: ArrayLike | None = None,
    **options: object,
) -> float:
    """One metric of two arrays, as a challenge with one target."""
    given = {key: value for key, value in options.items() if value is not getattr(Rules, key)}
    rules = Rules((metric,), **parse_options(**given))
    ours, theirs = open_arrays(target, prediction, mask, rules)
    with collecting(SetupError) as faults:
        challenge = make_challenge(Targets(GroundTruth(rules), [ours]), faults)
    result = evaluate(Submission({ours: theirs}), challenge, make_scorer(engine, workers))
    return mean([case.means[0] for case in result.cases])
