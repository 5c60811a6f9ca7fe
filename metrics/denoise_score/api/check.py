"""Checks a submission from Python, with no targets."""

from __future__ import annotations  # so that `help` shows the short names of types

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from denoise_score.api.score import AnyPath, as_names, is_path, require_files, targets_of
from denoise_score.engine.workers import Workers
from denoise_score.inputs.arrays import Images, array_submission
from denoise_score.rules import parse_options

if TYPE_CHECKING:
    from denoise_score.platforms.check import Checked


def check(
    submission: AnyPath | Images,
    like: AnyPath | Images,
    *,
    algorithm: bool | None = None,
    config: AnyPath | None = None,
    dataset: str | Sequence[str] | None = None,
    workers: int | None = None,
    **rules: object,
) -> Checked:
    """Find what would fail after an upload, and what looks like a mistake, as `check` does.

    Args:
        submission: The denoised images, in any form that `score` takes.
        like: The noisy inputs, in any form that `score` takes for the targets.
        algorithm: Whether `submission` is a container's /output. By default, its layout says.
        config, dataset, workers, rules: As for `score`.

    Returns:
        A result with `warnings` and `notes`, each a list of sentences.

    Raises:
        SubmissionError: The submission cannot be scored. Its `faults` say why.
        SetupError: The inputs or the rules are at fault.

    Example:
        >>> import numpy as np
        >>> noisy = np.random.default_rng(0).random((32, 32))
        >>> check(noisy, noisy).warnings[0].split(".")[0]
        'the input unchanged'
    """
    from denoise_score.platforms.check import Checked, check_submission, pixel_warnings
    from denoise_score.platforms.noisy_inputs import open_inputs

    overrides, threads = parse_options(**rules), Workers.up_to(workers)
    if is_path(like):
        rules_file = None if config is None else Path(config)
        inputs = open_inputs(Path(like), rules_file, overrides, as_names(dataset))
    else:
        require_files(submission=is_path(submission), dataset=dataset)
        inputs = targets_of(like, config, overrides, are_inputs=True)
    if is_path(submission):
        return check_submission(Path(submission), inputs, threads, algorithm)
    advice = pixel_warnings(array_submission(inputs, submission), threads)
    return Checked(False, len(inputs.files), [], list(map(str, advice)))
